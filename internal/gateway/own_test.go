package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestListOffersDescribeToolBesideACollapsedSchema(t *testing.T) {
	var fields []string
	for i := range 300 {
		fields = append(fields, fmt.Sprintf("field%d: {type: string}", i))
	}
	const small = "  /beds: {get: {operationId: listBeds}}\n"
	large := `  /plans:
    post:
      operationId: addPlan
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {plan: {type: object, properties: {` + strings.Join(fields, ", ") + "}}}}\n"
	var fillers strings.Builder
	for i := range 125 {
		fmt.Fprintf(&fillers, "  /p%d: {get: {}}\n", i)
	}
	for _, tt := range []struct {
		name, paths string
		want        bool
	}{
		{"whole schemas", small, false},
		{"a collapsed one", small + large, true},
		{"but no room", fillers.String() + large, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, tt.paths, "tools: [match: {}]\n").Open()
			if got := r.Gateway.Lists(access.Local(), "describe_tool"); got != tt.want {
				t.Fatalf("describe_tool is listed: %t", got)
			}
			if tt.want {
				rig.Holds(t, r.Call("describe_tool", `{"name":"add_plan"}`).Text, "field299")
			}
		})
	}
}

func TestOneSearchCarriesSeveralQueries(t *testing.T) {
	r := openScripts(t, "mode: search\n")
	for _, query := range []string{`"list people; create a note;"`, `["list people","create a note"]`} {
		answers := strings.Split(r.Call("search_tools", `{"query":`+query+`}`).Text, "\n\n")
		if len(answers) != 2 || !strings.HasPrefix(answers[0], "list_people(") || !strings.HasPrefix(answers[1], "create_note(") {
			t.Errorf("%s gave %q", query, answers)
		}
	}
	r.Refused("search_tools", `{"query":"`+strings.Repeat("a;", 11)+`"}`, "at most 10")
}
