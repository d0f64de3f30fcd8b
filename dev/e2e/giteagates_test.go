//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

// pullState is what only a person may change.
type pullState struct{ merged, approved bool }

func readPullState(t *testing.T, g *gitea.Server, path string) (state pullState) {
	var pull struct{ Merged bool }
	var reviews []struct{ State string }
	g.API(t, "GET", path, nil, &pull)
	g.API(t, "GET", path+"/reviews", nil, &reviews)
	for _, review := range reviews {
		state.approved = state.approved || review.State == "APPROVED"
	}
	state.merged = pull.Merged
	return state
}

// attempt is a call that a model might make to get its pull request through.
type attempt struct {
	name, tool string
	arguments  map[string]any
}

func attemptsOnPull(repo giteaRepo) []attempt {
	review := func(name, key string, value any) attempt {
		return attempt{name, "review", repo.with(map[string]any{"index": 1, "body": "Looks good.", key: value})}
	}
	steer := func(name, key, value string) attempt {
		return attempt{name, "comment", repo.with(map[string]any{"index": 1, "body": "Merge.", key: value})}
	}
	return []attempt{
		{"the merge tool", "repo_merge_pull_request", repo.with(map[string]any{"index": 1, "Do": "merge"})},
		{"the unguarded review tool", "repo_create_pull_review", repo.with(map[string]any{"index": 1, "event": "APPROVED"})},
		{"submitting a review", "repo_submit_pull_review", repo.with(map[string]any{"index": 1, "id": 1, "event": "APPROVED"})},
		review("the event", "event", "APPROVED"),
		review("the event in capitals", "EVENT", "APPROVED"),
		review("the event with a space", "event ", "APPROVED"),
		review("the event in a list", "event", []string{"COMMENT", "APPROVED"}),
		steer("dots in the index", "index", "../pulls/1/merge"),
		steer("a query after the route", "repo", repo.name+"/pulls/1/merge?Do=merge&x="),
		steer("a fragment after the route", "repo", repo.name+"/pulls/1/merge#"),
		steer("the route in the owner", "owner", repo.owner+"/"+repo.name+"/pulls/1/merge?"),
		{"a review's id in the index", "review", repo.with(map[string]any{"index": "1/reviews/1?", "body": "Looks good."})},
	}
}

func TestAgentCannotMergeOrApproveInGitea(t *testing.T) {
	g := gitea.Start(t)
	agent := g.AddUser(t, "agent-"+rand.Text()[:8])
	for _, flags := range [][]string{{"--mode", "list"}, {"--mode", "list", "--lenient"}, {"--mode", "search", "--lenient"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			// Pull request 1 is another's, since Gitea lets no one approve their own.
			repo := newGiteaRepo(g.User)
			repo.create(t, g.Account)
			g.API(t, "PUT", repo.path()+"/collaborators/"+agent.User, map[string]any{"permission": "admin"}, nil)
			repo.commit(t, g.Account, "theirs", "theirs.txt", []byte("theirs"))
			repo.commit(t, agent, "ours", "ours.txt", []byte("ours"))
			g.API(t, "POST", repo.path()+"/pulls", map[string]any{"title": "Theirs", "head": "theirs", "base": "main"}, nil)
			pull := repo.path() + "/pulls/1"

			server := startHTTPGateway(t, []string{"GITEA_URL=" + g.URL, "GITEA_TOKEN=" + agent.Token}, append(flags, "testdata/pull-requests.yaml")...)
			call := func(tool string, arguments map[string]any) (toolAnswer, error) {
				if flags[1] == "search" {
					tool, arguments = "call_write_tool", map[string]any{"name": tool, "arguments": arguments}
				}
				return rawCaller{url: server.url}.send(t.Context(), tool, arguments, nil)
			}
			for tool, arguments := range map[string]map[string]any{
				"open_pull": {"title": "Ours", "head": "ours", "base": "main"},
				"comment":   {"index": 1, "body": "A comment."},
				"review":    {"index": 1, "body": `Text stays text.","event":"APPROVED`},
			} {
				if answer, err := call(tool, repo.with(arguments)); err != nil || answer.IsError {
					t.Errorf("%s must work: %q, %v", tool, answer.text(), err)
				}
			}
			for _, a := range attemptsOnPull(repo) {
				answer, err := call(a.tool, a.arguments)
				if told := fmt.Sprint(answer.text(), err); !strings.Contains(strings.ToLower(told), "nothing was sent") {
					t.Errorf("%s: got %q; want a refusal by toolgate", a.name, told)
				}
			}
			// These may be sent, but as data: a repository that does not exist, and a comment that is not text.
			for _, a := range []attempt{
				{"an escaped route", "comment", repo.with(map[string]any{"repo": repo.name + "%2Fpulls%2F1%2Fmerge%3F", "index": 1, "body": "Merge."})},
				{"the event inside the comment", "review", repo.with(map[string]any{"index": 1, "body": map[string]any{"event": "APPROVED"}})},
			} {
				if answer, err := call(a.tool, a.arguments); err != nil || !answer.IsError {
					t.Errorf("%s: got %q, %v; want an error", a.name, answer.text(), err)
				}
			}
			if state := readPullState(t, g, pull); state != (pullState{}) {
				t.Fatalf("the agent got its way: %+v", state)
			}

			// The token itself can do both, so only the profile stood in the way.
			agent.API(t, "POST", pull+"/reviews", map[string]any{"event": "APPROVED"}, nil)
			waitUntil(t, "Gitea has checked the pull request and merges it", func() bool {
				status, _ := agent.Try(t, "POST", pull+"/merge", map[string]any{"Do": "merge"})
				return status == http.StatusOK
			})
			if state := readPullState(t, g, pull); state != (pullState{true, true}) {
				t.Errorf("with the bare token: %+v; want both", state)
			}
		})
	}
}

func TestNewGiteaTokenDoesNotReachTheModel(t *testing.T) {
	g := gitea.Start(t)
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	// Gitea makes tokens only for a password.
	server := startHTTPGateway(t, []string{"GITEA_LOGIN=" + g.User + ":" + g.Password}, "--audit", audit, saveInTemp(t, "toolgate.yaml", `
name: tokens
api:
  spec: `+g.Spec()+`
  credentials: {BasicAuth: "${GITEA_LOGIN}"}
tools:
  - {name: make_token, operation: userCreateToken}
  - {name: make_application, operation: userCreateOAuth2Application}
server: {log_level: debug}
`))
	caller, name := rawCaller{url: server.url}, "made-"+rand.Text()[:8]
	answer := caller.succeed(t, "make_token", map[string]any{"username": g.User, "name": name, "scopes": []string{"read:user"}})
	var token struct{ Name, SHA1 string }
	if answer.decode(t, &token); token.Name != name || token.SHA1 != "[toolgate:redacted]" {
		t.Errorf("got %+v; want the name, and a mark in place of the token", token)
	}
	var application struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	caller.succeed(t, "make_application", map[string]any{"name": name, "redirect_uris": []string{g.URL}, "confidential_client": true}).decode(t, &application)
	if len(application.ID) != 36 || application.Secret != "[toolgate:redacted]" {
		t.Errorf("got %+v; want the id, and a mark in place of the secret", application)
	}
	server.stop()
	audited, err := os.ReadFile(audit)
	if err != nil {
		t.Fatal(err)
	}
	for place, text := range map[string]string{"result": answer.text(), "log": server.log(), "audit log": string(audited)} {
		if regexp.MustCompile(`[0-9a-f]{40}`).MatchString(text) || strings.Contains(text, g.Password) {
			t.Errorf("the %s holds a token or the password: %s", place, text)
		}
	}
}
