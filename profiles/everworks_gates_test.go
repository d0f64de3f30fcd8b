package profiles_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// closedFields are the fields that would pass a gate, by tool, each with a value that the API takes.
func closedFields() map[string]object {
	task := object{"requireAllApprovers": false, "acceptanceChecks": []any{}, "maxGateAttempts": 5}
	mission := object{"guardrailsOverride": object{"requireApprovalBeforeCreate": false}}
	return map[string]object{
		"transition_task": {"force": true},
		"create_task":     task, "update_task": task,
		"create_mission": mission, "update_mission": mission,
		"update_work": {"mergePolicy": object{"requireHumanApproval": false}, "checksPolicy": "off", "checkDefaults": []any{}, "maxGateAttempts": 5},
		"create_goal": {"dodCriteria": []any{object{"id": "a", "text": "a", "status": "done"}}},
		"update_goal": {"outcome": "achieved"},
	}
}

func TestEverWorksGates(t *testing.T) {
	for name, s := range map[string]session{
		"today's document": openWorks(t, fullDocument(t), false),
		"a later document": openWorks(t, laterDocument(t), false),
		"lenient":          openWorks(t, laterDocument(t), true),
	} {
		t.Run(name, func(t *testing.T) {
			schemas := s.schemas(t)
			with := func(tool string, changes object) object {
				arguments := schemas[tool].sample(false).(object)
				maps.Copy(arguments, changes)
				return arguments
			}
			for tool, fields := range closedFields() {
				for field, value := range fields {
					s.refuses(t, tool, with(tool, object{field: value}), field)
					s.refuses(t, tool, with(tool, object{strings.ToUpper(field): value}), "")
				}
			}
			for _, r := range toolRows(t) {
				if !r.readOnly {
					s.refuses(t, r.tool, with(r.tool, object{"skipReview": true}), "skipReview")
				}
			}
			for _, status := range []any{"done", "DONE", []string{"done"}} {
				s.refuses(t, "create_task", with("create_task", object{"status": status}), "status")
			}
			for _, text := range []string{"@bot yes", "go ahead, @bot", "one\n@bot\ntwo", "@@bot", "@ @bot", "mail ada@bot.example"} {
				s.refuses(t, "post_task_chat_message", with("post_task_chat_message", object{"body": text}), "body")
			}
			s.send(t, "post_task_chat_message", with("post_task_chat_message", object{"body": "Two lines,\n3 @ 5 each."}))
			for field, value := range (object{"proposed": false, "source": "operator"}) {
				s.refuses(t, "propose_goal_dod", object{"id": someID, "criteria": []any{object{"id": "a", "text": "a", "status": "open", field: value}}}, field)
			}
			for _, dots := range []string{".", ".."} {
				s.refuses(t, "detach_work_from_mission", object{"id": someID, "workId": dots, "relation": dots}, "workId")
			}
			s.refuses(t, "get_work", object{"id": "stats"}, "/api/works/stats")
			s.refuses(t, "archive_inbox_item", object{"id": someID + "/../" + someID + "/reply"}, "id:")
			s.refuses(t, "update_goal", object{"id": someID + "/dod/docs"}, "for people only")
		})
	}
}

func TestEverWorksSaysWhereAPersonDecides(t *testing.T) {
	gated := append(slices.Collect(maps.Keys(closedFields())), "post_task_chat_message", "propose_goal_dod", "list_inbox", "get_inbox_item",
		"list_task_escalations", "list_agent_plugin_packages")
	for _, tool := range loadWorks(t, nil).Tools {
		if slices.Contains(gated, tool.Name) {
			contains(t, tool.Description, "does not", "a person", "in the app")
		}
		if !strings.HasPrefix(tool.Operation, "GET ") && (tool.Only == nil || tool.Group == "Agent Plugins") {
			t.Errorf("%s writes, and is not held to a list of fields or is an Agent Plugins tool", tool.Name)
		}
	}
}

func loadWorks(t *testing.T, variables env) *profile.Profile {
	t.Helper()
	p, err := profile.Load("ever-works", profile.Options{Env: lookup(variables)})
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
		POST /api/agents/{id}/runs/{runId}/steer, POST /api/agents/{id}/runs/{runId}/resume, PATCH /api/works/{id}, POST /api/auth/api-keys`, ",") {
		path := write(t, t.TempDir(), "mine.yaml", "extends: ever-works\ntools:\n  - name: mine\n    operation: "+strings.TrimSpace(route))
		if _, err := profile.Load(path, profile.Options{Env: lookup(nil)}); err == nil || !strings.Contains(err.Error(), "never route") {
			t.Errorf("%s: got %v; want a refusal", route, err)
		}
	}
}

func TestEverWorksAdvisesAgainstForce(t *testing.T) {
	s := openWorks(t, fullDocument(t), false)
	s.answer(http.StatusConflict, `{"message":"pass force=true"}`)
	result, _ := s.send(t, "transition_task", object{"id": someID, "to": "done"})
	lead, _ := split(result)
	contains(t, lead, "cannot be forced", "in the app")
}

func TestEverWorksDocsExtension(t *testing.T) {
	_, example, _ := strings.Cut(read(t, "../docs/ever-works.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	a := startAPI(t)
	s := open(t, a, toolgate.Options{Profiles: []string{write(t, t.TempDir(), "mine.yaml", example)}}, worksEnv(t, a, fullDocument(t)))
	if _, r := s.send(t, "get_work_stats", nil); r.RequestURI != "/api/works/stats" {
		t.Errorf("got %s", r.RequestURI)
	}
	s.refuses(t, "delete_work", object{"id": someID}, "delete_work")
	s.refuses(t, "update_goal_limits", object{"id": someID, "spendCapCents": nil}, "spendCapCents")
	s.refuses(t, "update_goal", object{"id": someID, "outcome": "achieved"}, "outcome")
	s.send(t, "update_goal_limits", object{"id": someID, "workerModelHint": "small"})
}
