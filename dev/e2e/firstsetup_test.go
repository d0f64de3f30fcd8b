//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// runToolgateIn runs a command that must succeed, with these variables and no others, and returns all that it printed.
func runToolgateIn(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), args...)
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("toolgate %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestFromGiteasDocumentToAnInstalledCall(t *testing.T) {
	g, dir := gitea.Start(t), t.TempDir()
	repo := newGiteaRepo(g.User)
	g.API(t, "POST", "/user/repos", map[string]any{"name": repo.name, "private": true}, nil)
	run := func(args ...string) string { return runToolgateIn(t, dir, nil, args...) }
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}

	rig.Holds(t, run("init", "--spec", g.Spec(), "--tag", "issue"), "Calls go to "+g.URL+"/api/v1", "GITEA_AUTHORIZATION")
	rig.Holds(t, run("check", "toolgate.yaml"), "Errors: 0")
	edited := strings.NewReplacer("# - {name: issue_create_issue,", "- {name: issue_create_issue, only: [title],", "# lock:", "lock:").Replace(read("toolgate.yaml"))
	if err := os.WriteFile(filepath.Join(dir, "toolgate.yaml"), []byte(edited), 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Holds(t, run("check", "toolgate.yaml", "--update"), "Wrote", "Errors: 0")
	run("docs", "toolgate.yaml", "--out", "review.html")
	rig.Holds(t, read("review.html"), `id="tool-issue_create_issue"`, `!id="tool-issue_delete"`, "toolgate.lock")
	credential := "token " + g.Token
	runToolgateIn(t, dir, []string{"GITEA_AUTHORIZATION=" + credential}, "install", "claude-code", "toolgate.yaml", "--scope", "project")
	rig.Holds(t, read(".mcp.json")+read("toolgate.yaml")+read("toolgate.lock"), "!"+g.Token)

	var settings struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	if err := json.Unmarshal([]byte(read(".mcp.json")), &settings); err != nil {
		t.Fatal(err)
	}
	entry := settings.MCPServers["gitea"]
	server := exec.Command(entry.Command, entry.Args...)
	server.Dir, server.Env = t.TempDir(), []string{}
	for name, value := range entry.Env { // the client fills in ${NAME} and ${NAME:-}
		server.Env = append(server.Env, name+"="+os.Expand(value, func(reference string) string {
			return map[string]string{"GITEA_AUTHORIZATION": credential}[strings.TrimSuffix(reference, ":-")]
		}))
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatalf("the entry %+v does not start: %v", entry, err)
	}
	defer func() { _ = session.Close() }()
	create := func(arguments map[string]any) *mcp.CallToolResult {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "issue_create_issue", Arguments: repo.with(arguments)})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if result := create(map[string]any{"title": "Filed by an agent"}); result.IsError {
		t.Fatalf("the call failed: %+v", result.Content[0])
	}
	if !create(map[string]any{"title": "Closed at once", "closed": true}).IsError {
		t.Error("a field outside only was accepted")
	}
	var issues []struct{ Title string }
	if g.API(t, "GET", repo.path()+"/issues?state=all", nil, &issues); len(issues) != 1 || issues[0].Title != "Filed by an agent" {
		t.Errorf("Gitea has the issues %+v", issues)
	}
}
