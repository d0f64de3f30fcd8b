package profiles_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const worksKey = "ew_live_6b2f80d41c97"

// fullDocument returns the API's document with all 127 routes.
func fullDocument(t *testing.T) object {
	t.Helper()
	document := decode[object](t, sharedData(t, "openapi.json"))
	maps.Copy(at(document, "paths"), decode[object](t, sharedData(t, "later-paths.json")))
	return document
}

func at(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func worksEnv(t *testing.T, a *api, document object) env {
	t.Helper()
	return env{"EVER_WORKS_API_KEY": worksKey, "EVER_WORKS_API_URL": a.url,
		"EVER_WORKS_OPENAPI_SPEC_PATH": write(t, t.TempDir(), "openapi.json", encode(t, document))}
}

func openWorks(t *testing.T, document object, lenient bool) session {
	t.Helper()
	a := startAPI(t)
	return open(t, a, toolgate.Options{Profiles: []string{"ever-works"}, Lenient: lenient}, worksEnv(t, a, document))
}

func (s session) schemas(t *testing.T) map[string]*schema {
	t.Helper()
	schemas := map[string]*schema{}
	for _, tool := range s.Tools() {
		if tool.Route != "" {
			schemas[tool.Name] = decode[*schema](t, tool.InputSchema)
		}
	}
	return schemas
}

// command returns the binary's command with only these variables.
func command(t *testing.T, variables env, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), arguments...)
	cmd.Env = []string{}
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func TestEverWorksHasTheOriginalsTools(t *testing.T) {
	variables := worksEnv(t, startAPI(t), fullDocument(t))
	delete(variables, "EVER_WORKS_API_KEY")
	output, err := command(t, variables, "tools", "ever-works", "--json").Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []row
	for _, tool := range decode[[]struct {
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
			s := openWorks(t, document, false)
			if s.warnings.Len() > 0 {
				t.Errorf("the log has warnings:\n%s", s.warnings)
			}
			schemas := s.schemas(t)
			for _, r := range toolRows(t) {
				if schemas[r.tool] == nil {
					t.Fatalf("%s is not listed", r.tool)
				}
				route := routes[r.tool]
				s.handle(route.ServeHTTP)
				for _, all := range []bool{false, true} {
					arguments := schemas[r.tool].sample(all).(object)
					result, request := s.send(t, r.tool, arguments)
					sent := len(route.PathParams) + len(request.URL.Query()) + len(decode[object](t, cmp.Or(string(request.body), "{}")))
					if result.IsError || sent != len(arguments) || request.Header.Get("x-api-key") != worksKey {
						t.Errorf("%s %s: sent %s %s, got %s", r.tool, encode(t, arguments), request.URL, request.body, result.Text)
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
	for name := range closedFields()[tool] {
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
		if tool == "create_task" && name == "status" {
			values = slices.Insert(values, slices.Index(field.Enum, "done"), "done")
		}
		if field.Enum != nil && !slices.Equal(values, field.Enum) {
			t.Errorf("%s.%s offers %v; want %v", tool, name, values, field.Enum)
		}
	}
}

// laterDocument needs no repairs, and has a new field in every body that a tool sends.
func laterDocument(t *testing.T) object {
	t.Helper()
	document := fullDocument(t)
	for _, route := range decode[map[string]object](t, sharedData(t, "accepted-fields.json")) {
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
	offered := openWorks(t, document, false).schemas(t)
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
	s := openWorks(t, fullDocument(t), false)
	if _, r := s.send(t, "list_ideas", object{"statuses": []string{"pending", "failed"}}); r.URL.RawQuery != "statuses=pending&statuses=failed" {
		t.Errorf("the query is %s", r.URL.RawQuery)
	}
	for tool, fields := range map[string][]string{
		"update_task": {"description", "labels", "workId", "scheduledAt", "isolationMode"}, "update_goal_limits": {"spendCapCents", "assignedAgentId"},
		"update_work": {"committerName", "organizationId"}, "update_mission": {"schedule", "outstandingIdeasCap"}, "update_goal": {"deadline", "baselineValue"},
	} {
		for _, field := range fields {
			if _, r := s.send(t, tool, object{"id": someID, field: nil}); string(r.body) != `{"`+field+`":null}` {
				t.Errorf("%s with a null %s sent %s", tool, field, r.body)
			}
		}
	}
}

func TestEverWorksFetchesItsDocument(t *testing.T) {
	a := startAPI(t)
	a.answer(http.StatusOK, encode(t, fullDocument(t)))
	for _, suffix := range []string{"", "/", "/api", "/api/"} {
		variables := env{"EVER_WORKS_API_KEY": " " + worksKey + "\n", "EVER_WORKS_API_URL": a.url + suffix, "EVER_WORKS_SCOPE_SLUG": "@personal"}
		s := open(t, a, toolgate.Options{Profiles: []string{"ever-works"}}, variables)
		if fetches := a.take(); len(fetches) != 1 || fetches[0].RequestURI != "/api/openapi.json" {
			t.Fatalf("%q: the document was fetched by %v", suffix, fetches)
		}
		_, r := s.send(t, "list_works", nil)
		if got := []string{r.RequestURI, r.Header.Get("x-api-key"), r.Header.Get("x-scope-slug")}; !slices.Equal(got, []string{"/api/works", worksKey, "@personal"}) {
			t.Errorf("%q: got %q", suffix, got)
		}
	}
}

// Each recorded reply must reach the model with its secrets removed, and nothing else.
func TestEverWorksCleansRecordedReplies(t *testing.T) {
	s := openWorks(t, fullDocument(t), false)
	schemas, removed := s.schemas(t), map[string]bool{}
	for line := range strings.Lines(sharedData(t, "recorded.jsonl")) {
		recorded := decode[struct {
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
		s.answer(recorded.Response.Status, string(recorded.Response.Body))
		result, _ := s.send(t, tool, schemas[tool].sample(false).(object))
		_, data := split(result)
		if result.IsError != (recorded.Response.Status >= 400) {
			t.Errorf("%s: got %s", recorded.Name, result.Text)
		}
		differences("", decode[any](t, recorded.Response.Body), decode[any](t, data), removed)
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

func TestEverWorksRemovesEveryKnownSecretKey(t *testing.T) {
	s := openWorks(t, fullDocument(t), false)
	for key := range strings.FieldsSeq(`accessToken apiKey apiToken authToken backupCodes bearerToken clientSecret emailVerificationExpires
		emailVerificationToken encryptedKey encryptedSecret hashedPassword idToken jwt jwtToken lastLoginIp oauthToken otp password passwordHash
		passwordResetExpires passwordResetToken privateKey refreshToken salt secret sessionToken token totpSecret twoFactorBackupCodes twoFactorSecret
		verificationToken magicLinkToken platformSyncSecretEncrypted webhookSecretEncrypted deployAuthSecretEncrypted deployCookieSecretEncrypted
		deployDatabaseUrlEncrypted secretKey accessKey secretAccessKey customConnectionString secretSettings`) {
		for _, spelling := range []string{key, strings.ToUpper(key), strings.ToLower(key)} {
			s.answer(http.StatusOK, encode(t, object{"work": object{spelling: "zebra 4471", "maxSkillContextTokens": 8000}}))
			result, _ := s.send(t, "get_work", object{"id": someID})
			lacks(t, result.Text, "zebra")
			contains(t, result.Text, "8000")
		}
	}
}
