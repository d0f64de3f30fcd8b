package gate_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

const depot = `
  /crates:
    parameters:
      - {name: ids, in: query, schema: {type: array, items: {type: integer}}}
      - {name: yard, in: query, schema: {type: string}}
      - {name: yards, in: query, schema: {type: array, items: {type: string}}}
      - {name: limit, in: query, schema: {type: integer, default: 500}}
      - {name: more, in: query, schema: {type: object}}
      - {name: where, in: query, style: deepObject, schema: {type: object}}
    get: {operationId: list}
    delete: {operationId: purge}
    post:
      operationId: add
      requestBody: &crate
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: string}
                note: {type: [string, "null"]}
                force: {type: boolean}
                size: {type: integer}
                audience: {type: string, default: world}
                options: {type: [object, "null"], default: {speed: 9}, properties: {speed: {}, force: {}}}
                steps: {type: array, items: {type: object, properties: {force: {}, mode: {default: fast}}}}
                extra: {}
    put: {operationId: replace, requestBody: *crate}
  /scale:
    patch:
      operationId: scale
      requestBody: {content: {application/merge-patch+json: {schema: {type: object}}}}
  /form:
    post:
      operationId: form
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
  /files/{path}:
    get: {operationId: readFile}
    delete: {operationId: deleteFile}
  /files:
    delete: {operationId: deleteAllFiles}
  /scopes/{id}:
    delete:
      operationId: deleteByID
      parameters: [{name: id, in: path, required: true, x-ms-skip-url-encoding: true, schema: {type: string}}]
  /scopes/{scope}/budgets/{name}:
    delete:
      operationId: deleteBudget
      parameters: [{name: scope, in: path, required: true, x-ms-skip-url-encoding: true, schema: {type: string}}]
`

// admit builds a call of the tool "it" without the document's checks, so that only the gate can refuse it.
func admit(t *testing.T, api *tooltest.API, arguments string) (*gate.Decision, error) {
	t.Helper()
	built, err := request.Build(api.Tool(t, "it"), jsontree.MustParse(arguments), true)
	if err != nil {
		return nil, err
	}
	return gate.New(api.Set.Never, api.Document.Operations, api.Set.Tools).Admit(built, func(*tool.Tool) bool { return true })
}

func manyKeys(count int) string {
	var keys []string
	for i := range count {
		keys = append(keys, fmt.Sprintf(`"k%d":1`, i))
	}
	return strings.Join(keys, ",")
}

func TestRules(t *testing.T) {
	for _, tt := range []struct {
		name, entry, reason string
		pass, refused       []string
	}{
		{
			name:    "null cannot remove a bounded field",
			entry:   "operation: scale, arguments: {spec.replicas: {minimum: 1}}",
			reason:  "spec.replicas",
			pass:    []string{`{"body":{"spec":{"replicas":1}}}`, `{"body":{"spec":{"paused":null}}}`, `{"body":{"status":null}}`},
			refused: []string{`{"body":{"spec":null}}`, `{"body":{"SPEC":null}}`, `{"body":{"spec":{"replicas":null}}}`},
		},
		{
			name:    "a patch cannot replace what holds a bounded field",
			entry:   "operation: scale, arguments: {spec.replicas: {minimum: 1}}",
			reason:  "replaced",
			refused: []string{`{"body":{"spec":""}}`, `{"body":{"spec":0}}`, `{"body":{"spec":[]}}`, `{"body":{"spec":[null]}}`},
		},
		{
			name:   "a patch directive is refused at and above a guarded field",
			entry:  "operation: scale, arguments: {spec.replicas: {minimum: 1}, meta.labels: {maxProperties: 3}}",
			reason: "could change",
			pass:   []string{`{"body":{"spec":{"template":{"$patch":"replace"}}}}`, `{"body":{"$schema":"a"}}`},
			refused: []string{
				`{"body":{"$patch":"replace"}}`, `{"body":{"spec":{"$patch":"delete"}}}`, `{"body":{"spec":{"$retainKeys":[]}}}`,
				`{"body":{"$unset":{"spec":1}}}`, `{"body":{"meta":{"labels":{"$patch":"replace"}}}}`, `{"body":{"$new":1}}`,
			},
		},
		{
			name:    "a patch cannot erase a fixed or an omitted field",
			entry:   "operation: scale, fixed: {spec.paused: false}, omit: [meta.owner]",
			reason:  "operator's profile",
			pass:    []string{`{"body":{"meta":{"name":null}}}`},
			refused: []string{`{"body":{"spec":null}}`, `{"body":{"spec":{"$patch":"delete"}}}`, `{"body":{"meta":null}}`},
		},
		{
			name:    "null passes only where the guard names it",
			entry:   "operation: add, arguments: {note: {maxLength: 5, nullable: true}, extra: {not: {const: a}}}",
			reason:  "cannot be null",
			pass:    []string{`{"note":null}`},
			refused: []string{`{"extra":null}`},
		},
		{
			name:    "a filter that is narrowed to some values is required",
			entry:   "operation: list, arguments: {yard: {pattern: '^(test)?$'}, yards: {enum: [a]}}",
			reason:  "is required",
			pass:    []string{`{"yard":"test","yards":["a"]}`},
			refused: []string{`{"yards":["a"]}`, `{"yard":null,"yards":["a"]}`, `{"yard":"test"}`, `{"more":{"Yard":"test"},"yards":["a"]}`},
		},
		{
			name:    "a filter inside an object is required too",
			entry:   "operation: purge, arguments: {where.owner: {const: me}}",
			reason:  "is required",
			pass:    []string{`{"where":{"owner":"me"}}`},
			refused: []string{`{}`, `{"where":{"age":1}}`, `{"where":{"OWNER":"me"}}`},
		},
		{
			name:    "a default that breaks a bound makes its field required",
			entry:   "operation: add, arguments: {audience: {enum: [team]}, options.speed: {maximum: 5}, steps.mode: {const: slow}}",
			reason:  "is required",
			pass:    []string{`{"audience":"team","options":{"speed":1}}`, `{"audience":"team","options":{"speed":1},"steps":[]}`},
			refused: []string{`{}`, `{"audience":"team"}`, `{"audience":"team","options":{"speed":1},"steps":[{"mode":"slow"},{}]}`},
		},
		{
			name:    "a ceiling is required only below the default",
			entry:   "operation: list, arguments: {limit: {maximum: 50}, ids: {maxItems: 2}}",
			reason:  "limit: is required",
			pass:    []string{`{"limit":50}`},
			refused: []string{`{}`},
		},
		{
			name:  "the guard's own default is sent",
			entry: "operation: list, arguments: {limit: {maximum: 50, default: 20}}",
			pass:  []string{`{}`},
		},
		{
			name:    "a PUT needs a number that may not be 0",
			entry:   "operation: replace, arguments: {size: {minimum: 1}, title: {enum: [a]}}",
			reason:  "size: is required",
			pass:    []string{`{"size":1}`},
			refused: []string{`{"title":"a"}`},
		},
		{
			name:    "required decides it either way",
			entry:   "operation: add, arguments: {yard: {enum: [a], required: false}, title: {required: true}}",
			reason:  "title: is required",
			pass:    []string{`{"title":"a"}`},
			refused: []string{`{}`, `{"title":null}`},
		},
		{
			name:    "a refusal gives the guard's description",
			entry:   "operation: list, arguments: {yards: {pattern: '^t-', description: Test yards only.}}",
			reason:  "Test yards only",
			refused: []string{`{}`, `{"yards":["live"]}`},
		},
		{
			name:   "a plain name in omit holds at every depth",
			entry:  "operation: add, omit: [force]",
			reason: "force",
			pass:   []string{`{"title":"force","extra":{"forced":1,"a":["force"]}}`},
			refused: []string{
				`{"steps":[{},{"force":true}]}`, `{"extra":{"a":[{"b":{"FORCE":null}}]}}`, `{"extra":{"a[0][force]":1}}`,
				`{"extra":"{\"a\":{\"force\":1}}"}`, `{"where":{"force":1}}`, `{"more":{"a.force":1}}`,
			},
		},
		{
			name:    "a name after body. is one place",
			entry:   "operation: add, omit: [body.force]",
			reason:  "does not let an agent set",
			pass:    []string{`{"steps":[{"force":true}]}`},
			refused: []string{`{"more":{"Force":true}}`},
		},
		{
			name:    "the operator may fix an omitted name further down",
			entry:   "operation: add, omit: [force], fixed: {options.force: false}",
			reason:  "force",
			pass:    []string{`{}`},
			refused: []string{`{"options":{"force":true}}`, `{"steps":[{"force":false}]}`},
		},
		{
			name:    "a key cannot hold a control character",
			entry:   "operation: form",
			reason:  "control character",
			pass:    []string{`{"body":{"a":"x\u0000y"}}`},
			refused: []string{`{"body":{"_method\u0000x":1}}`, `{"body":{"a":{"b\u0000":1}}}`, `{"body":{"a\n":1}}`},
		},
		{
			name:    "a guarded JSON body cannot hold NUL in a key",
			entry:   "operation: add, omit: [body.force]",
			reason:  "control character",
			pass:    []string{`{"extra":{"a\nb":1}}`},
			refused: []string{`{"force\u0000x":true}`},
		},
		{
			name:    "PHP's other spellings of _method are refused",
			entry:   "operation: form",
			reason:  "method",
			pass:    []string{`{"body":{"method":"card","a[_method]":1}}`},
			refused: []string{`{"body":{".method":"PUT"}}`, `{"body":{" _method":"PUT"}}`, `{"body":{"_method[]":"PUT"}}`},
		},
		{
			name:    "a required key cannot be pushed past what a server reads of a query",
			entry:   "operation: purge, arguments: {where.owner: {const: me}}",
			reason:  "over 1000 parameters",
			pass:    []string{`{"more":{` + manyKeys(1500) + `},"where":{"owner":"me"}}`},
			refused: []string{`{"where":{` + manyKeys(1000) + `,"owner":"me"}}`},
		},
		{
			name:    "or of a form",
			entry:   "operation: form, fixed: {user.role: guest}",
			reason:  "over 1000 parameters",
			pass:    []string{`{"body":{` + manyKeys(1500) + `}}`},
			refused: []string{`{"body":{"user":{` + manyKeys(1000) + `}}}`},
		},
		{
			name:    "the last segment may be empty where the profile says so",
			entry:   "operation: readFile, empty_last_segment: true",
			reason:  "..",
			pass:    []string{`{"path":""}`},
			refused: []string{`{"path":".."}`},
		},
		{
			name:    "but not to reach another operation",
			entry:   "operation: deleteFile, empty_last_segment: true",
			reason:  "DELETE /files,",
			refused: []string{`{"path":""}`, `{"path":"/"}`},
		},
		{
			name:    "slashes cannot reach a route whose middle takes slashes",
			entry:   "operation: deleteByID",
			reason:  "/budgets/{name}",
			pass:    []string{`{"id":"a/b/disks/x"}`},
			refused: []string{`{"id":"a/budgets/x"}`, `{"id":"a/b/c/Budgets/x"}`},
		},
		{
			name:  "a wider route that takes slashes is no rival",
			entry: "operation: deleteBudget",
			pass:  []string{`{"scope":"a/b/c","name":"x"}`},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			api := tooltest.New(t, depot, "tools: [{name: it, "+tt.entry+"}]")
			for _, arguments := range tt.pass {
				if _, err := admit(t, api, arguments); err != nil {
					t.Errorf("%.100s: %v", arguments, err)
				}
			}
			for _, arguments := range tt.refused {
				_, err := admit(t, api, arguments)
				if !errors.As(err, new(gate.Refusal)) || !strings.Contains(err.Error(), tt.reason) || strings.Contains(err.Error(), "^t-") {
					t.Errorf("%.100s: got %v; want the gate to refuse with %q", arguments, err, tt.reason)
				}
			}
		})
	}
}

func TestANeverRouteHoldsInsideAValue(t *testing.T) {
	const settings = "  url: http://127.0.0.1:9/v1\ntools: [{name: it, operation: deleteFile}]\nnever: ['DELETE /v1/files/*/prod/**']"
	api := tooltest.New(t, depot, settings)
	if _, err := admit(t, api, `{"path":"app/dev/key"}`); err != nil || api.Set.Faults != nil {
		t.Errorf("got %v, and the faults %q", err, api.Set.Faults)
	}
	_, err := admit(t, api, `{"path":"app/prod/key"}`)
	rig.Holds(t, fmt.Sprint(err), "people only")
}

func TestRedirectsKeepWhatWasJudged(t *testing.T) {
	for _, tt := range []struct{ entry, arguments, location, want string }{
		{"operation: list, arguments: {yard: {enum: [a]}}", `{"yard":"a"}`, "/crates/?yard=a&limit=1", "<nil>"},
		{"operation: list, arguments: {yard: {enum: [a]}}", `{"yard":"a"}`, "/crates/", "drops yard"},
		{"operation: list, arguments: {yard: {enum: [a]}}", `{"yard":"a"}`, "/crates/?yard=b", "yard"},
		{"operation: list", `{}`, "/crates?.method=DELETE", ".method"},
		{"operation: list, rules: [{require: 'true'}]", `{"yard":"a"}`, "/crates/?yard=a", "<nil>"},
		{"operation: list, rules: [{require: 'true'}]", `{"yard":"a"}`, "/crates?yard=b", "rules judged"},
		{"operation: readFile, rules: [{require: 'true'}]", `{"path":"a"}`, "/files/b", "rules judged"},
		{"operation: readFile, approve: true", `{"path":"a"}`, "/files/b", "confirmed"},
	} {
		decision, err := admit(t, tooltest.New(t, depot, "tools: [{name: it, "+tt.entry+"}]"), tt.arguments)
		if err != nil {
			t.Fatal(err)
		}
		target, _ := url.Parse(tt.location)
		rig.Holds(t, fmt.Sprint(decision.Redirect("GET", target, "")), tt.want)
	}
}

func TestABudgetCannotBeDodgedThroughAPathValue(t *testing.T) {
	const tools = "tools: [{name: it, operation: deleteByID}, {name: budget, operation: deleteBudget}]\n"
	if _, err := admit(t, tooltest.New(t, depot, tools), `{"id":"a/budgets/x"}`); err != nil {
		t.Errorf("an unguarded tool's route was refused: %v", err)
	}
	_, err := admit(t, tooltest.New(t, depot, tools+"budgets: [{tools: [budget], max: 1, per: 1h}]"), `{"id":"a/budgets/x"}`)
	rig.Holds(t, fmt.Sprint(err), "not this tool's to call")
}
