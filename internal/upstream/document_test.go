package upstream_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const documentHead = "openapi: 3.1.0\ninfo: {title: Tracker, version: '1'}\npaths:"

func TestWhereAReferenceMayLead(t *testing.T) {
	const parameter = "{name: shared, in: query, schema: {type: string}}"
	other := rig.NewAPI(t)
	for _, tt := range []struct{ name, reference, refusal string }{
		{"below the document", "parts/a.txt", ""},
		{"a sibling folder below the profile", "../common/a.yaml", ""},
		{"above the profile", "../../../outside.yaml", "outside the document's folder"},
		{"a hidden folder beside the profile", "../../.private/a.yaml", "outside the document's folder"},
		{"a file of another kind", "../../key.txt", "outside the document's folder"},
		{"a link out of the document's folder", "link.yaml", "escapes"},
		{"a link out of the profile's folder", "../common/link.yaml", "escapes"},
		{"another origin", other.URL + "/a.yaml", "api.origins"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, "", "")
			r.Write("project/toolgate.yaml", "name: t\napi: {spec: specs/v1/api.yaml, url: '${API}'}\ntools: [match: {}]")
			r.Write("project/specs/v1/api.yaml",
				documentHead+fmt.Sprintf("\n  /a: {get: {operationId: a, parameters: [$ref: %q]}}", tt.reference))
			for _, name := range []string{"specs/v1/parts/a.txt", "specs/common/a.yaml", ".private/a.yaml", "key.txt"} {
				r.Write("project/"+name, parameter)
			}
			outside := r.Write("outside.yaml", parameter)
			for _, link := range []string{"project/specs/v1/link.yaml", "project/specs/common/link.yaml"} {
				if err := os.Symlink(outside, filepath.Join(r.Dir, link)); err != nil {
					t.Skip("the system makes no links:", err)
				}
			}
			r.Open("project/toolgate.yaml")
			if tt.refusal == "" {
				rig.Holds(t, r.Sent("a", `{"shared":"x"}`).Query, "shared=x")
				return
			}
			rig.Holds(t, r.Log.String(), tt.refusal)
			if out := r.Call("a", `{"shared":"x"}`); !out.IsError || other.Take() != nil {
				t.Errorf("the reference was read: %s", out.Text)
			}
		})
	}
}

func TestDocumentsHostGetsCredentialsOnlyWhenItAsks(t *testing.T) {
	whole := rig.JSON(http.StatusOK, documentHead+tasks)
	for name, toStrangers := range map[string]http.HandlerFunc{
		"it does not ask":     whole,
		"by 401":              rig.JSON(http.StatusUnauthorized, "{}"),
		"by a login page":     rig.JSON(http.StatusFound, "", "Location", "/login"),
		"by hiding its paths": rig.JSON(http.StatusOK, documentHead+" {}"),
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, "", "")
			r.Write("toolgate.yaml", "name: t\napi: {spec: '${API}/spec', headers: {x-key: s3cr3t-77}}\ntools: [match: {}]")
			r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
				switch {
				case request.URL.Path == "/login":
					_, _ = fmt.Fprint(w, "\n<!DOCTYPE html>")
				case request.Header.Get("X-Key") != "":
					whole(w, request)
				default:
					toStrangers(w, request)
				}
			})
			rig.Holds(t, r.Open().Names(), "create")
			requests := r.API.Take()
			if requests[0].Header.Get("X-Key") != "" || (len(requests) == 1) != (name == "it does not ask") {
				t.Errorf("the host got %v", requests)
			}
		})
	}
}
