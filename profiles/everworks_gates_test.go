package profiles_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// pathArguments returns an id for each placeholder of each tool's route.
func pathArguments(t *testing.T) map[string]object {
	t.Helper()
	byTool := map[string]object{}
	for _, entry := range loadWorks(t, nil).Tools {
		byTool[entry.Name] = object{}
		for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(entry.Operation, -1) {
			byTool[entry.Name][match[1]] = someID
		}
	}
	return byTool
}

func TestEverWorksGates(t *testing.T) {
	inPath := pathArguments(t)
	with := func(tool string, changes object) object {
		arguments := maps.Clone(inPath[tool])
		maps.Copy(arguments, changes)
		return arguments
	}
	api := rig.NewAPI(t)
	lenient := toolgate.Options{Profiles: []string{"ever-works"}, Lenient: true}
	for name, s := range map[string]builtin.Session{
		"strict":  builtin.OpenWorks(t, ownDocument(t)),
		"lenient": builtin.Open(t, api, lenient, builtin.WorksEnv(t, api, ownDocument(t))),
	} {
		t.Run(name, func(t *testing.T) {
			for tool, fields := range builtin.ClosedFields(t) {
				for field, value := range fields {
					s.Refuses(t, tool, with(tool, object{field: value}), field)
					s.Refuses(t, tool, with(tool, object{strings.ToUpper(field): value}), "")
				}
			}
			for _, entry := range loadWorks(t, nil).Tools {
				s.Send(t, entry.Name, with(entry.Name, nil))
				if !strings.HasPrefix(entry.Operation, "GET ") {
					s.Refuses(t, entry.Name, with(entry.Name, object{"skipReview": true}), "skipReview")
				}
			}
			for _, tt := range []struct{ tool, field, isolated string }{
				{"update_work", "taskIsolation", "worktree"},
				{"create_task", "isolationMode", "on"},
				{"update_task", "isolationMode", "on"},
			} {
				s.Refuses(t, tt.tool, with(tt.tool, object{tt.field: "off"}), tt.field)
				s.Send(t, tt.tool, with(tt.tool, object{tt.field: tt.isolated}))
			}
			s.Refuses(t, "update_task", with("update_task", object{"isolationMode": nil}), "isolationMode")
			for _, tool := range []string{"enable_plugin", "disable_plugin", "update_plugin_settings"} {
				s.Refuses(t, tool, object{"pluginId": "custom-http-metrics"}, "pluginId")
				s.Send(t, tool, object{"pluginId": "github"})
			}
			for _, status := range []any{"done", "DONE", []string{"done"}} {
				s.Refuses(t, "create_task", with("create_task", object{"status": status}), "status")
			}
			for _, text := range []string{"@bot yes", "go ahead, @bot", "one\n@bot\ntwo", "@@bot", "@ @bot", "mail ada@bot.example"} {
				s.Refuses(t, "post_task_chat_message", with("post_task_chat_message", object{"body": text}), "body")
			}
			s.Send(t, "post_task_chat_message", with("post_task_chat_message", object{"body": "Two lines,\n3 @ 5 each."}))
			for field, value := range (object{"proposed": false, "source": "operator", "status": "done"}) {
				s.Refuses(t, "propose_goal_dod", object{"id": someID, "criteria": []any{object{"id": "a", field: value}}}, field)
			}
			s.Send(t, "propose_goal_dod", object{"id": someID, "criteria": []any{object{"id": "a", "text": "a", "status": "open"}}})
			for _, dots := range []string{".", ".."} {
				s.Refuses(t, "detach_work_from_mission", object{"id": someID, "workId": dots, "relation": dots}, "workId")
			}
			s.Refuses(t, "get_work", object{"id": "stats"}, "/api/works/stats")
			s.Refuses(t, "archive_inbox_item", object{"id": someID + "/../" + someID + "/reply"}, "id:")
			s.Refuses(t, "update_goal", object{"id": someID + "/dod/docs"}, "for people only")
		})
	}
}

func TestEverWorksSaysWhereAPersonDecides(t *testing.T) {
	gated := append(slices.Collect(maps.Keys(builtin.ClosedFields(t))), "post_task_chat_message", "propose_goal_dod", "list_inbox", "get_inbox_item",
		"list_task_escalations", "list_agent_plugin_packages", "enable_plugin", "disable_plugin", "update_plugin_settings")
	for _, tool := range loadWorks(t, nil).Tools {
		if slices.Contains(gated, tool.Name) {
			rig.Holds(t, tool.Description, "does not", "a person", "in the app")
		}
		if !strings.HasPrefix(tool.Operation, "GET ") && (tool.Only == nil || tool.Group == "Agent Plugins") {
			t.Errorf("%s writes, and is not held to a list of fields or is an Agent Plugins tool", tool.Name)
		}
	}
}

func loadWorks(t *testing.T, variables env) *profile.Profile {
	t.Helper()
	p, err := profile.Load("ever-works", profile.Options{Env: variables.LookUp})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEverWorksNeverRoutesHoldInAnExtension(t *testing.T) {
	for route := range strings.SplitSeq(`POST /api/inbox/{id}/reply, POST /api/tasks/{id}/escalations/{escalationId}/resolve,
		POST /api/me/goals/{id}/dod/approve, POST /api/agent-approvals/{id}/approve, POST /api/agent-approvals/approve-all,
		POST /api/escalations/{id}/resolve, PUT /api/me/goals/{id}/dod, PATCH /api/me/goals/{id}/dod/{criterionId},
		POST /api/agent-plugins, POST /api/agent-plugins/install, POST /api/agent-plugins/{id}/resync, POST /api/agent-plugins/allowlist,
		PATCH /api/agent-plugins/allowlist/{id}, DELETE /api/agent-plugins/allowlist/{id}, POST /api/admin/plugins/allowlist,
		POST /api/fleet/enroll, POST /api/fleet/heartbeat, POST /api/fleet/jobs/lease, POST /api/fleet/jobs/{id}/heartbeat,
		POST /api/fleet/nodes/enrollment-token, GET /api/fleet/enrollment-tokens, DELETE /api/fleet/enrollment-tokens/{id},
		POST /api/agents/{id}/runs/{runId}/steer, POST /api/agents/{id}/runs/{runId}/resume, PATCH /api/works/{id}, POST /api/auth/api-keys,
		PATCH /api/organizations/{id}, PATCH /api/agents/{id}, PATCH /api/task-chat-messages/{id}, POST /api/account/import/apply`, ",") {
		path := builtin.Write(t, t.TempDir(), "mine.yaml", "extends: ever-works\ntools:\n  - name: mine\n    operation: "+strings.TrimSpace(route))
		if _, err := profile.Load(path, profile.Options{Env: env{}.LookUp}); err == nil || !strings.Contains(err.Error(), "never route") {
			t.Errorf("%s: got %v; want a refusal", route, err)
		}
	}
}

func TestEverWorksAdvisesAgainstForce(t *testing.T) {
	s := builtin.OpenWorks(t, ownDocument(t))
	s.API.Answer(rig.JSON(http.StatusConflict, `{"message":"pass force=true"}`))
	result, _ := s.Send(t, "transition_task", object{"id": someID, "to": "done"})
	lead, _ := split(result)
	rig.Holds(t, lead, "cannot be forced", "in the app")
}

func TestEverWorksDocsExtension(t *testing.T) {
	_, example, _ := strings.Cut(builtin.Read(t, "../docs/ever-works.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	a := rig.NewAPI(t)
	s := builtin.Open(t, a, toolgate.Options{Profiles: []string{builtin.Write(t, t.TempDir(), "mine.yaml", example)}}, builtin.WorksEnv(t, a, ownDocument(t)))
	if _, r := s.Send(t, "get_work_stats", nil); target(r) != "/api/works/stats" {
		t.Errorf("got %s", target(r))
	}
	s.Refuses(t, "delete_work", object{"id": someID}, "delete_work")
	s.Refuses(t, "update_goal_limits", object{"id": someID, "spendCapCents": nil}, "spendCapCents")
	s.Refuses(t, "update_goal", object{"id": someID, "outcome": "achieved"}, "outcome")
	s.Send(t, "update_goal_limits", object{"id": someID, "workerModelHint": "small"})
}
