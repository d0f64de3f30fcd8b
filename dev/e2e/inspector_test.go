//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// giteaSource serves every operation of Gitea's live document, with the token in GITEA_TOKEN.
func giteaSource(g *gitea.Server) []string {
	return []string{"--spec", g.Spec(), "--all", "--mode", "list", "--header", "Authorization: token ${GITEA_TOKEN}"}
}

// giteaRepo names a repository that no other test has.
type giteaRepo struct{ owner, name string }

func newGiteaRepo(owner string) giteaRepo { return giteaRepo{owner, "repo-" + rand.Text()[:8]} }

func (r giteaRepo) path() string { return "/repos/" + r.owner + "/" + r.name }

// with returns a call's arguments for the repository.
func (r giteaRepo) with(more map[string]any) map[string]any {
	arguments := map[string]any{"owner": r.owner, "repo": r.name}
	maps.Copy(arguments, more)
	return arguments
}

func (r giteaRepo) create(t *testing.T, as gitea.Account) {
	as.API(t, "POST", "/user/repos", map[string]any{"name": r.name, "auto_init": true, "default_branch": "main"}, nil)
}

// commit adds a file to main, or to a new branch from it.
func (r giteaRepo) commit(t *testing.T, as gitea.Account, newBranch, path string, content []byte) {
	as.API(t, "POST", r.path()+"/contents/"+path, map[string]any{"content": base64.StdEncoding.EncodeToString(content), "new_branch": newBranch}, nil)
}

// inspector is the arguments that point the Inspector CLI at a server.
type inspector []string

func (i inspector) run(t *testing.T, result any, args ...string) (status int) {
	t.Helper()
	cmd := npmProgram(t, "mcp-inspector", slices.Concat([]string{"--cli"}, i, args, []string{"--format", "json"})...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, failure := cmd.Output()
	if err := json.Unmarshal(output, &struct{ Result any }{result}); err != nil {
		t.Fatalf("the Inspector ended with %v:\n%s\n%s", failure, output, &stderr)
	}
	return cmd.ProcessState.ExitCode()
}

func (i inspector) call(t *testing.T, tool string, arguments map[string]any) (answer toolAnswer) {
	t.Helper()
	encoded, err := json.Marshal(arguments)
	if err != nil {
		t.Fatal(err)
	}
	i.run(t, &answer, "--method", "tools/call", "--tool-name", tool, "--tool-args-json", string(encoded))
	return answer
}

func TestInspectorWorksInGitea(t *testing.T) {
	g := gitea.Start(t)
	token := "GITEA_TOKEN=" + g.Token
	t.Run("stdio, older protocol", func(t *testing.T) {
		t.Parallel()
		workInGitea(t, g, slices.Concat([]string{testkit.Binary(t), "serve"}, giteaSource(g), []string{"--", "-e", token, "--protocol-era", "legacy"}))
	})
	t.Run("HTTP, current protocol", func(t *testing.T) {
		t.Parallel()
		const key = "a-key-for-the-inspector"
		server := startHTTPGateway(t, []string{token, "TOOLGATE_KEY=" + key}, giteaSource(g)...)
		workInGitea(t, g, inspector{server.url, "--header", "Authorization: Bearer " + key, "--protocol-era", "modern"})
	})
}

func workInGitea(t *testing.T, g *gitea.Server, client inspector) {
	var list struct{ Tools []struct{ Name string } }
	if status := client.run(t, &list, "--method", "tools/list", "--strict"); status != 0 || len(list.Tools) < 467 {
		t.Errorf("a strict listing gave %d tools and status %d; want all 467 operations and 0", len(list.Tools), status)
	}

	repo := newGiteaRepo(g.User)
	var created struct{ Name string }
	client.call(t, "create_current_user_repo", map[string]any{"name": repo.name, "auto_init": true}).decode(t, &created)
	if created.Name != repo.name {
		t.Fatalf("created %q; want %q", created.Name, repo.name)
	}

	type issue struct {
		Number             int
		Title, Body, State string
	}
	want := issue{1, `Crème & "quotes" <b>`, "Line one.\nLine two: 100% ✓", "open"}
	expect := func(step string, shown issue) {
		t.Helper()
		var stored issue
		if g.API(t, "GET", repo.path()+"/issues/1", nil, &stored); shown != want || stored != want {
			t.Errorf("after %s the model sees %+v and Gitea has %+v; want %+v", step, shown, stored, want)
		}
	}
	change := func(step, tool string, arguments map[string]any) {
		t.Helper()
		var shown issue
		client.call(t, tool, repo.with(arguments)).decode(t, &shown)
		expect(step, shown)
	}
	change("opening", "issue_create_issue", map[string]any{"title": want.Title, "body": want.Body})
	var listed []issue
	if client.call(t, "issue_list_issues", repo.with(map[string]any{"state": "open"})).decode(t, &listed); len(listed) != 1 {
		t.Fatalf("listed %+v; want the one issue", listed)
	}
	expect("listing", listed[0])
	want.Title = "A better title"
	change("editing", "issue_edit_issue", map[string]any{"index": 1, "title": want.Title})
	want.State = "closed"
	change("closing", "issue_edit_issue", map[string]any{"index": 1, "state": "closed"})

	const text = "Read me from two folders down."
	repo.commit(t, g.Account, "", "docs/first%20steps/intro.txt", []byte(text))
	if got := client.call(t, "repo_get_raw_file", repo.with(map[string]any{"filepath": "docs/first steps/intro.txt"})); got.IsError || got.fenced() != text {
		t.Errorf("a file in a subfolder: got %q; want %q", got.text(), text)
	}

	var cause struct{ Message string }
	_, direct := g.Try(t, "GET", repo.path()+"/issues/99", nil)
	if err := json.Unmarshal(direct, &cause); err != nil || cause.Message == "" {
		t.Fatalf("Gitea's own 404 is %s (%v)", direct, err)
	}
	missing := client.call(t, "issue_get_issue", repo.with(map[string]any{"index": 99}))
	if !missing.IsError || !strings.Contains(missing.text(), "404") || !strings.Contains(missing.fenced(), cause.Message) {
		t.Errorf("a missing issue: got %q; want an error with the status and %q", missing.text(), cause.Message)
	}
}
