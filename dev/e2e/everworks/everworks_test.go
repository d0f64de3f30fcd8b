//go:build e2e

// These tests hold the ever-works profile to the API's real document, validators and replies.
// Those are not ours to publish, so the tests are skipped without the shared folder.
package everworks_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

type object = map[string]any

// fullDocument returns the API's document with all 127 routes.
func fullDocument(t *testing.T) object {
	t.Helper()
	document := builtin.Decode[object](t, sharedData(t, "openapi.json"))
	maps.Copy(at(document, "paths"), builtin.Decode[object](t, sharedData(t, "later-paths.json")))
	return document
}

func at(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func TestEverWorksHasTheOriginalsTools(t *testing.T) {
	variables := builtin.WorksEnv(t, rig.NewAPI(t), fullDocument(t))
	delete(variables, "EVER_WORKS_API_KEY")
	output, err := variables.Command(t, "tools", "ever-works", "--json").Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []row
	for _, tool := range builtin.Decode[[]struct {
		Name, Group, Method, Path string
		Annotations               struct{ ReadOnlyHint, DestructiveHint *bool }
	}](t, output) {
		// Both hints have the protocol's default when absent.
		readOnly, destructive := *cmp.Or(tool.Annotations.ReadOnlyHint, new(false)), *cmp.Or(tool.Annotations.DestructiveHint, new(true))
		got = append(got, row{tool.Group, tool.Name, tool.Method, tool.Path, readOnly, destructive && !readOnly})
	}
	if want := toolRows(t); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestEverWorksCallsEveryTool(t *testing.T) {
	routes := acceptedByTool(t)
	for name, document := range map[string]object{"today's document": fullDocument(t), "a later document": laterDocument(t)} {
		t.Run(name, func(t *testing.T) {
			s := builtin.OpenWorks(t, document)
			if s.Warnings.String() != "" {
				t.Errorf("the log has warnings:\n%s", s.Warnings.String())
			}
			schemas := offeredSchemas(t, s)
			for _, r := range toolRows(t) {
				if schemas[r.tool] == nil {
					t.Fatalf("%s is not listed", r.tool)
				}
				route := routes[r.tool]
				s.API.Answer(route.ServeHTTP)
				for _, all := range []bool{false, true} {
					arguments := schemas[r.tool].sample(all).(object)
					result, request := s.Send(t, r.tool, arguments)
					query, _ := url.ParseQuery(request.Query)
					sent := len(route.PathParams) + len(query) + len(builtin.Decode[object](t, cmp.Or(request.Body, "{}")))
					if result.IsError || sent != len(arguments) || request.Header.Get("x-api-key") != builtin.WorksKey {
						t.Errorf("%s %s: sent %s %s, got %s", r.tool, builtin.Encode(t, arguments), request.Query, request.Body, result.Text)
					}
				}
				offersWhatIsAccepted(t, r.tool, schemas[r.tool], route)
			}
		})
	}
}

// offersWhatIsAccepted holds a tool's arguments to its route's fields, less the closed ones.
func offersWhatIsAccepted(t *testing.T, tool string, offered *schema, route accepted) {
	t.Helper()
	fields, required := route.fields(), slices.Collect(maps.Keys(route.PathParams))
	for name := range builtin.ClosedFields(t)[tool] {
		delete(fields, name)
	}
	if route.Body != nil {
		required = append(required, route.Body.Required...)
	}
	names := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	got, want := slices.Sorted(maps.Keys(offered.Properties)), names(slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(route.PathParams)))
	if !slices.Equal(got, want) || !slices.Equal(names(offered.Required), names(required)) {
		t.Errorf("%s offers %q and requires %q; want %q and %q", tool, got, offered.Required, want, required)
		return
	}
	for name, field := range fields {
		values := slices.DeleteFunc(slices.Clone(offered.Properties[name].Enum), func(v any) bool { return v == nil })
		open := slices.DeleteFunc(slices.Clone(field.Enum), func(v any) bool { return isClosedValue(tool, name, v) })
		if field.Enum != nil && !slices.Equal(values, open) {
			t.Errorf("%s.%s offers %v; want %v", tool, name, values, open)
		}
	}
}

// isClosedValue reports whether the profile refuses a value that the API takes.
func isClosedValue(tool, field string, value any) bool {
	switch field {
	case "status":
		return tool == "create_task" && value == "done"
	case "isolationMode", "taskIsolation":
		return value == "off"
	}
	return false
}

// laterDocument needs no repairs, and has a new field in every body that a tool sends.
func laterDocument(t *testing.T) object {
	t.Helper()
	document := fullDocument(t)
	for _, route := range builtin.Decode[map[string]object](t, sharedData(t, "accepted-fields.json")) {
		operation := at(document, "paths", route["path"].(string), strings.ToLower(route["method"].(string)))
		parameters, _ := operation["parameters"].([]any)
		for _, p := range parameters {
			p.(object)["required"] = p.(object)["in"] == "path"
		}
		if route["queryFieldsAbsentFromSpec"] != nil {
			for name, s := range at(route, "query", "properties") {
				parameters = append(parameters, object{"name": name, "in": "query", "schema": s})
			}
			operation["parameters"] = parameters
		}
		if body := at(route, "body"); body != nil {
			name := strings.TrimPrefix(at(operation, "requestBody", "content", "application/json", "schema")["$ref"].(string), "#/components/schemas/")
			at(body, "properties")["skipReview"] = object{"type": "boolean"}
			at(document, "components", "schemas")[name] = body
		}
	}
	at(document, "components", "schemas", "CreateGoalDto", "properties")["dodCriteria"] = object{"type": "array", "items": object{"type": "object"}}
	return document
}

func TestEverWorksRepairsYieldToALaterDocument(t *testing.T) {
	document := laterDocument(t)
	schemas := at(document, "components", "schemas")
	at(schemas, "CreateTaskDto", "properties", "title")["maxLength"] = 500
	delete(at(schemas, "AddRelationDto", "properties"), "relatedTaskId") // described only in part
	offered := offeredSchemas(t, builtin.OpenWorks(t, document))
	if got := *offered["create_task"].Properties["title"].MaxLength; got != 500 {
		t.Errorf("a title's limit is %d; want the document's 500", got)
	}
	offersWhatIsAccepted(t, "add_task_relation", offered["add_task_relation"], acceptedByTool(t)["add_task_relation"])
}

func TestStandInRefusesAsTheAPIDoes(t *testing.T) {
	routes := acceptedByTool(t)
	for _, tt := range []struct{ tool, target, body, want string }{
		{"create_task", "/api/tasks", `{"title":"x","bogus":1}`, "bogus is unknown"},
		{"create_task", "/api/tasks", ``, "title is missing"},
		{"create_task", "/api/tasks", `{"title":"x","priority":"urgent"}`, "priority"},
		{"update_goal_limits", "/api/me/goals/" + someID + "/limits", `{"spendCapCents":{}}`, "spendCapCents"},
		{"set_agent_node_affinity", "/api/fleet/agents/" + someID + "/node-affinity", `{}`, "nodeId is missing"},
		{"get_task", "/api/tasks/1", ``, "not a valid"},
		{"list_ideas", "/api/me/work-proposals?statuses=pending,failed", ``, "statuses"},
		{"list_inbox", "/api/inbox?limit=101", ``, "limit"},
	} {
		reply := httptest.NewRecorder()
		routes[tt.tool].ServeHTTP(reply, httptest.NewRequest(routes[tt.tool].Method, tt.target, strings.NewReader(tt.body)))
		if reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), tt.want) {
			t.Errorf("%s %s: got %d %s", tt.target, tt.body, reply.Code, reply.Body)
		}
	}
}

func TestEverWorksSendsListsAndNulls(t *testing.T) {
	s := builtin.OpenWorks(t, fullDocument(t))
	if _, r := s.Send(t, "list_ideas", object{"statuses": []string{"pending", "failed"}}); r.Query != "statuses=pending&statuses=failed" {
		t.Errorf("the query is %s", r.Query)
	}
	for tool, fields := range map[string][]string{
		"update_task": {"description", "labels", "agentId", "scheduledAt"}, "update_goal_limits": {"spendCapCents", "assignedAgentId"},
		"update_work": {"committerName"}, "update_mission": {"schedule", "outstandingIdeasCap"}, "update_goal": {"description", "baselineValue"},
	} {
		for _, field := range fields {
			if _, r := s.Send(t, tool, object{"id": someID, field: nil}); r.Body != `{"`+field+`":null}` {
				t.Errorf("%s with a null %s sent %s", tool, field, r.Body)
			}
		}
	}
}

// Each recorded reply must reach the model with its secrets removed, and nothing else.
func TestEverWorksCleansRecordedReplies(t *testing.T) {
	s := builtin.OpenWorks(t, fullDocument(t))
	schemas, removed := offeredSchemas(t, s), map[string]bool{}
	for line := range strings.Lines(sharedData(t, "recorded.jsonl")) {
		recorded := builtin.Decode[struct {
			Name     string
			Request  struct{ Method, Path string }
			Response struct {
				Status int
				Body   json.RawMessage
			}
		}](t, line)
		tool := toolOn(t, recorded.Request.Method, recorded.Request.Path)
		if tool == "" || recorded.Response.Body == nil {
			continue
		}
		s.API.Answer(rig.JSON(recorded.Response.Status, string(recorded.Response.Body)))
		result, _ := s.Send(t, tool, schemas[tool].sample(false).(object))
		data := rig.Fenced(result.Text)
		if result.IsError != (recorded.Response.Status >= 400) {
			t.Errorf("%s: got %s", recorded.Name, result.Text)
		}
		differences("", builtin.Decode[any](t, recorded.Response.Body), builtin.Decode[any](t, data), removed)
	}
	want := []string{"settings.apiKey", "user.emailVerificationExpires", "user.emailVerificationToken", "user.password"}
	if got := slices.Sorted(maps.Keys(removed)); !slices.Equal(got, want) {
		t.Errorf("changed %q; want %q", got, want)
	}
}

// toolOn returns the tool of a request, or "".
func toolOn(t *testing.T, method, target string) (tool string) {
	t.Helper()
	path, _, _ := strings.Cut(target, "?")
	fits := func(template, segment string) bool { return template == segment || strings.HasPrefix(template, "{") }
	for _, r := range toolRows(t) {
		if r.method == method && (r.path == path || tool == "" && slices.EqualFunc(strings.Split(r.path, "/"), strings.Split(path, "/"), fits)) {
			tool = r.tool
		}
	}
	return tool
}

// differences notes the last two keys of each value that is not shown as it came.
func differences(path string, came, shown any, found map[string]bool) {
	fields, isObject := came.(object)
	shownFields, staysObject := shown.(object)
	items, _ := came.([]any)
	shownItems, _ := shown.([]any)
	switch {
	case isObject && staysObject:
		for key, value := range fields {
			differences(path[strings.LastIndexByte(path, '.')+1:]+"."+key, value, shownFields[key], found)
		}
	case len(items) > 0 && len(items) == len(shownItems):
		for i := range items {
			differences(path, items[i], shownItems[i], found)
		}
	case !reflect.DeepEqual(came, shown):
		found[path] = true
	}
}

func offeredSchemas(t *testing.T, s builtin.Session) map[string]*schema {
	t.Helper()
	schemas := map[string]*schema{}
	for _, tool := range s.Tools() {
		if tool.Route != "" {
			schemas[tool.Name] = builtin.Decode[*schema](t, tool.InputSchema)
		}
	}
	return schemas
}

func TestEverWorksRepairsLeaveALaterDocumentAlone(t *testing.T) {
	repairs, err := overlay.Parse("repairs", []byte(builtin.Read(t, filepath.Join(testkit.Root(t), "profiles/ever-works/repairs.yaml"))))
	if err != nil {
		t.Fatal(err)
	}
	later := laterDocument(t)
	delete(at(later, "components", "schemas"), "GoalDoDCriterionDto") // no body refers to it any more
	document := jsontree.MustParse(builtin.Encode(t, later))
	before := document.String()
	if _, err := repairs.Apply(document); err != nil || document.String() != before {
		t.Errorf("the repairs changed a document that needs none; error %v", err)
	}
}

func TestEverWorksPassesCheck(t *testing.T) {
	for name, document := range map[string]object{
		"without the later routes": builtin.Decode[object](t, sharedData(t, "openapi.json")),
		"with them":                fullDocument(t),
		"with no faults":           laterDocument(t),
	} {
		if output, err := builtin.WorksEnv(t, rig.NewAPI(t), document).Command(t, "check", "ever-works").CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}
