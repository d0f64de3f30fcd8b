package tool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

const yards = `
  /yards/{name}:
    get: {operationId: getYard}
    put: {operationId: putYard, requestBody: {content: {application/json: {schema: {type: object}}}}}
  /yards/{yard}/crates:
    get:
      operationId: listCrates
      parameters:
        - {name: state, in: query, schema: {type: string, default: open}}
        - {name: sort, in: query, required: true, schema: {type: string}}
    post:
      operationId: addCrate
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [title, owner]
              properties:
                title: {type: string}
                owner: {type: string}
                colour: {type: string}
                lid: {type: object, required: [size], properties: {size: {}, kind: {}, skipReview: {}}}
  /yards/main/gate:
    post: {operationId: openGate}
  /tasks/{id}/approve:
    post: {operationId: approve}
  /pump:
    get: {operationId: pump}
`

func names(set *tool.Set) string {
	var all []string
	for _, t := range set.Tools {
		all = append(all, t.Name)
	}
	return strings.Join(all, " ")
}

func TestNeverRoutes(t *testing.T) {
	for _, tt := range []struct{ never, fault string }{
		{"POST /tasks/{id}/approve", ""},
		{"POST /api/v1/tasks/{id}/approve", ""},
		{"POST /v1/tasks/**", ""},
		{"POST /tasks/{id}/aprove", "is close to"},
		{"POST /task/{id}/approve", "is close to"},
		{"PUT /tasks/{id}/approve", "is close to"},
		{"POST /tasks/approve", "is close to"},
		{"POST /rest/tasks/{id}/approve", "is close to"},
		{"POST /api/v1/tasks/{id}/aprove", "is close to"},
	} {
		set := tooltest.New(t, yards, "  url: http://127.0.0.1:9/api/v1\ntools: [{match: {}}]\nnever: ['"+tt.never+"']").Set
		rig.Holds(t, names(set), "pump", "add_crate", "!approve")
		if faults := strings.Join(set.Faults, "\n"); !strings.Contains(faults, tt.fault) || tt.fault == "" && faults != "" {
			t.Errorf("%s: got the faults %q; want %q", tt.never, faults, tt.fault)
		}
	}
}

func TestFindings(t *testing.T) {
	const crate = "tools: [{operation: addCrate, "
	for _, tt := range []struct{ name, settings, tools, fault, advice string }{
		{
			name:     "a listed tool is not taken for a slip of a never route's method",
			settings: "tools: [{operation: putYard}]\nnever: ['PATCH /yards/{id}']",
			tools:    "put_yard", fault: "matches no operation of the document; check",
		},
		{
			name:     "a never route may hold only for values",
			settings: "tools: [{operation: putYard}]\nnever: ['PUT /yards/*/prod/**']",
			tools:    "put_yard", advice: "holds for the values of PUT /yards/{name}",
		},
		{
			name:     "an except route holds with the base path",
			settings: "  url: http://127.0.0.1:9/v1\ntools: [{match: {methods: [POST], except: ['* /v1/yards/**']}}]",
			tools:    "approve",
		},
		{
			name:     "an optional tool may be absent, and its never routes with it",
			settings: "tools: [{operation: GET /later, optional: true}]\nnever: ['POST /later/**']",
			advice:   "optional tool",
		},
		{
			name:     "only may not drop a required field in silence",
			settings: crate + "only: [title]}]",
			tools:    "add_crate", fault: "only leaves out owner, which the API requires", advice: "only leaves out colour, lid;",
		},
		{
			name:     "nor a nested one",
			settings: crate + "only: [title, owner, colour, lid.kind, lid.skipReview]}]",
			tools:    "add_crate", fault: "lid.size",
		},
		{
			name:     "fields that omit or fixed name have been looked at",
			settings: crate + "only: [title], fixed: {owner: me}, omit: [colour, lid]}]",
			tools:    "add_crate",
		},
		{
			name:     "a name that is only nested can be omitted",
			settings: crate + "omit: [skipReview]}]",
			tools:    "add_crate",
		},
		{
			name:     "the tools that a match's guard misses are named",
			settings: "tools: [{match: {methods: [GET]}, omit: [state]}]",
			tools:    "get_yard list_crates pump", advice: "state does not reach these tools, which have no such field: get_yard, pump",
		},
		{
			name:     "a literal in a guarded placeholder's place must meet the guard",
			settings: "tools: [{match: {routes: ['POST /yards/{yard}/**']}, arguments: {yard: {enum: [test]}}}]",
			tools:    "add_crate", fault: `open_gate is withheld: arguments: its path has "main"`,
		},
		{
			name:     "and then passes",
			settings: "tools: [{match: {routes: ['POST /yards/:yard/**']}, fixed: {yard: main}}]",
			tools:    "add_crate open_gate",
		},
		{
			name:     "a narrowed filter cannot be omitted",
			settings: "tools: [{match: {ids: [listCrates]}, arguments: {state: {enum: [done]}}}, {operation: listCrates, omit: [state]}]",
			fault:    "holds only if state is sent",
		},
		{
			name:     "a resource under a match that asks a person is withheld aloud",
			settings: "tools: [{match: {ids: [pump]}, confirm: true}]\nresources: [{uri: 'a://pump', operation: pump}]",
			tools:    "pump", fault: "the resource a://pump is withheld",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			set := tooltest.New(t, yards, tt.settings).Set
			if names(set) != tt.tools || (set.Faults == nil) != (tt.fault == "") || (set.Advice == nil) != (tt.advice == "") {
				t.Errorf("got the tools %q, the faults %q and the advice %q", names(set), set.Faults, set.Advice)
			}
			rig.Holds(t, strings.Join(set.Faults, "\n"), tt.fault)
			rig.Holds(t, strings.Join(set.Advice, "\n"), tt.advice)
		})
	}
}

func TestSchemasShowTheGuards(t *testing.T) {
	for _, tt := range []struct {
		entry string
		want  []string
	}{
		{"operation: listCrates, arguments: {state: {enum: [done]}}", []string{`"required":["state","sort","yard"]`, "!default"}},
		{"operation: listCrates, arguments: {state: {enum: [open]}}", []string{`"required":["sort","yard"]`, `"default":"open"`}},
		{"operation: listCrates, arguments: {sort: {required: false}}", []string{`"required":["yard"]`}},
		{"operation: addCrate, arguments: {lid.kind: {required: true}}", []string{`"required":["size","kind"]`, `"required":["yard","lid"]`}},
		{"operation: addCrate, omit: [skipReview]", []string{"kind", "!skipReview"}},
	} {
		it := tooltest.New(t, yards, "tools: [{name: it, "+tt.entry+"}]").Tool(t, "it")
		rig.Holds(t, string(it.InputSchema(schema.Style{Budget: 8000})), tt.want...)
	}
}

func TestAFixedPlaceholderGoesOnlyToItsPosition(t *testing.T) {
	it := tooltest.New(t, yards, "tools: [{match: {routes: ['PUT /yards/{yard}']}, fixed: {yard: test}}]").Tool(t, "put_yard")
	var places []string
	for place := range it.Rules.MustArrive {
		places = append(places, fmt.Sprint(place.In, " ", place.Name(), "=", place.Value.Text()))
	}
	if got := fmt.Sprint(it.ArgumentNames(), places); got != "[body] [path name=test]" {
		t.Errorf("got %s", got)
	}
}

func TestExtendsKeepsHintsAndResultPrograms(t *testing.T) {
	const strict = "hints: {read_only: false, open_world: true}, result: {jq: del(.key), screen: true}, redact: {keys: [pin]}"
	const loose = "hints: {read_only: true, open_world: false}, result: {jq: .data, summary: .name}, redact: {keys: [tan]}"
	for name, chain := range map[string][]string{
		"the same name":   {"tools: [{name: it, operation: pump, " + strict + "}]", "tools: [{name: it, " + loose + "}]"},
		"another name":    {"tools: [{operation: pump, " + strict + "}]", "tools: [{name: it, operation: pump, " + loose + "}]"},
		"from a match":    {"tools: [{match: {}, " + strict + "}]", "tools: [{name: it, operation: pump, " + loose + "}]"},
		"dropped and new": {"tools: [{name: it, operation: pump, " + strict + "}]", "drop: [it]\ntools: [{name: it, operation: pump, " + loose + "}]"},
		"through a layer": {"tools: [{name: it, operation: pump, " + strict + "}]", "tools: [{name: it, title: Pump}]", "tools: [{name: it, " + loose + "}]"},
		"twice renamed": {
			"tools: [{name: old, operation: pump, " + strict + "}]", "tools: [{name: it, operation: pump}]", "tools: [{name: it, " + loose + "}]",
		},
	} {
		it := tooltest.New(t, yards, chain...).Tool(t, "it")
		result := it.Entry.Result
		got := fmt.Sprint(it.Hints.ReadOnly, *it.Hints.OpenWorld, strings.Fields(result.JQ), result.Screen, it.Entry.Redact.Keys, result.Summary)
		if want := "false true [(del(.key) ) | (.data )] true [pin tan].name"; got != want {
			t.Errorf("%s: got %s; want %s", name, got, want)
		}
	}
}

func TestGuardsOutlastAnyChainOfNames(t *testing.T) {
	const base = "tools: [{name: old, operation: addCrate, omit: [colour]}]"
	for _, middle := range []string{
		"tools: [{name: it, operation: addCrate}]",
		"tools: [{name: it, operation: addCrate, omit: [lid]}]",
		"tools: [{name: other, operation: addCrate}]",
		"drop: [old]\ntools: [{match: {}}]",
	} {
		it := tooltest.New(t, yards, base, middle, "tools: [{name: it, operation: addCrate, title: New}]").Tool(t, "it")
		if !it.Hides("colour") {
			t.Errorf("after %q the tool offers %v", middle, it.ArgumentNames())
		}
	}
}

func TestAGetThatIsNamedAsAChangeIsAWrite(t *testing.T) {
	for _, tt := range []struct {
		path, id, summary string
		isWrite           bool
	}{
		{"/tasks/{id}/delete", "", "", true},
		{"/tasks/{id}/delete", "get_tasks_id_delete", "", true},
		{"/tasks/{id}", "deleteTask", "", true},
		{"/tasks/{id}", "Tasks_Delete", "", true},
		{"/tasks/{id}", "", "Deletes a task", true},
		{"/device:reboot", "", "", true},
		{"/chat.remove", "", "", true},
		{"/pods/{name}/exec", "connectCoreV1GetNamespacedPodExec", "", true},
		{"/pods/{name}/proxy/{path}", "connectCoreV1GetNamespacedPodProxyWithPath", "", true},
		{"/pump/start", "startPump", "", true},
		{"/tasks/deleted", "listDeletedTasks", "List deleted tasks", false},
		{"/exec/{id}/json", "ExecInspect", "Inspect an exec instance", false},
		{"/settings/proxy", "getProxy", "", false},
		{"/password/reset", "", "Get the reset form", false},
		{"/delete-requests", "getDeleteRequests", "", false},
		{"/updates", "", "Updates since a date", false},
		{"/reports/{id}/run", "getReportRun", "Returns the last run", false},
	} {
		paths := fmt.Sprintf("  %q: {get: {operationId: %q, summary: %q}}", tt.path, tt.id, tt.summary)
		implied := tooltest.New(t, paths, "tools: [{match: {}}]").Set.Tools[0]
		stated := tooltest.New(t, paths, "tools: [{match: {}, hints: {read_only: true}}]").Set.Tools[0]
		if implied.Hints.ReadOnly == tt.isWrite || !stated.Hints.ReadOnly {
			t.Errorf("%+v: read-only is %v, and with a hint %v", tt, implied.Hints.ReadOnly, stated.Hints.ReadOnly)
		}
	}
}
