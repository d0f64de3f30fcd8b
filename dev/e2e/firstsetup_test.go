//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
	"github.com/toolgate-mcp/toolgate/dev/services/vault"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// runToolgateIn runs a command that must succeed, with these variables and no others, and returns all that it printed.
func runToolgateIn(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	output, err := tryToolgateIn(t, dir, env, args...)
	if err != nil {
		t.Fatalf("toolgate %q: %v\n%s", args, err, output)
	}
	return output
}

// failToolgateIn is like runToolgateIn, for a command that must fail.
func failToolgateIn(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	output, err := tryToolgateIn(t, dir, env, args...)
	if err == nil {
		t.Errorf("toolgate %q succeeded:\n%s", args, output)
	}
	return output
}

func tryToolgateIn(t *testing.T, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"HOME=" + dir}, env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// editFile changes a file's text, and returns what it was.
func editFile(t *testing.T, path string, edit func(string) string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(edit(string(data))), 0o600); err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// draftKubernetes writes toolgate.yaml in a folder from a cluster's own document. It needs the token as TOKEN.
func draftKubernetes(t *testing.T, cluster *kubernetes.Cluster, dir string, flags ...string) {
	t.Helper()
	args := []string{"init", "--spec", cluster.Spec(), "--set", "api.tls.ca=" + cluster.CAFile,
		"--header", "Authorization: Bearer ${TOKEN}"}
	runToolgateIn(t, dir, []string{"TOKEN=" + cluster.Token}, append(args, flags...)...)
}

// toolsOn returns the lines of a draft's tools that are switched on.
func toolsOn(draft string) string {
	return strings.Join(regexp.MustCompile(`(?m)^  - \{.*\}`).FindAllString(draft, -1), "\n")
}

func wantShortDraft(t *testing.T, draft string) {
	t.Helper()
	if lines := strings.Count(draft, "\n"); lines > 150 {
		t.Errorf("the draft has %d lines", lines)
	}
}

const webDeployment = `"metadata": {"name": "web"}, "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}},
	"template": {"metadata": {"labels": {"app": "web"}},
		"spec": {"containers": [{"name": "web", "image": "web:1", "readinessProbe": {"httpGet": {"port": 8080}}}]}}}`

func TestFromKubernetesDocumentToADeployment(t *testing.T) {
	cluster, dir := kubernetes.Start(t), t.TempDir()
	env := []string{"TOKEN=" + cluster.Token}
	rig.Holds(t, failToolgateIn(t, dir, env, "init", "--spec", cluster.Spec()), "api.tls.ca")
	draftKubernetes(t, cluster, dir)
	runToolgateIn(t, dir, env, "check", "toolgate.yaml")
	create := []string{"call", "toolgate.yaml", "create_deployment", `{"namespace": "default", ` + webDeployment + `}`}
	failToolgateIn(t, dir, env, create...)

	draft := editFile(t, filepath.Join(dir, "toolgate.yaml"), func(draft string) string {
		return strings.Replace(draft, "# - {name: create_deployment,", "- {name: create_deployment,", 1)
	})
	wantShortDraft(t, draft)
	rig.Holds(t, toolsOn(draft), "name: list_pod,", "name: read_pod_log,", "name: list_event,", "name: list_node,")
	runToolgateIn(t, dir, env, create...)
	var stored json.RawMessage
	cluster.API(t, "GET", "/apis/apps/v1/namespaces/default/deployments/web", nil, &stored)
	rig.Holds(t, string(stored), `"replicas":2`, `"port":8080`)
	rig.Holds(t, runToolgateIn(t, dir, env, "call", "toolgate.yaml", "list_deployment", `{"namespace":"default"}`), `"name":"web"`)

	draftKubernetes(t, cluster, dir, "--all", "--out", "all.yaml")
	runToolgateIn(t, dir, env, "check", "all.yaml")
	whole := editFile(t, filepath.Join(dir, "all.yaml"), strings.Clone)
	rig.Holds(t, whole, "/exec", "/secrets", "!"+cluster.Token)
	rig.Holds(t, toolsOn(whole), "/jobs", "!/exec", "!/attach\"", "!/proxy", "!/portforward", "!/secrets", "!/watch/")
}

func TestFromVaultsDocumentToASecretsMetadata(t *testing.T) {
	server, dir := vault.Start(t), t.TempDir()
	server.PutSecret(t, "team/db", map[string]any{"dsn": "the-value"})
	env := []string{"TOKEN=" + server.Token}
	run := func(args ...string) string { return runToolgateIn(t, dir, env, args...) }
	draft := []string{"init", "--spec", server.Spec(), "--header", "X-Vault-Token: ${TOKEN}"}

	rig.Holds(t, run(draft...), "Calls go to "+server.BaseURL()+".")
	run("check", "toolgate.yaml")
	wantShortDraft(t, editFile(t, filepath.Join(dir, "toolgate.yaml"), strings.Clone))
	rig.Holds(t, run("call", "toolgate.yaml", "kv_v2_list", `{"path":"team"}`), `"keys":["db"]`)
	rig.Holds(t, run("call", "toolgate.yaml", "kv_v2_read_metadata", `{"path":"team/db"}`), `"current_version":1`, "!the-value")

	whole := run(append(draft, "--all", "--out", "-")...)
	rig.Holds(t, whole, "GET /secret/data/", "GET /cubbyhole/", "GET /sys/raw/")
	rig.Holds(t, toolsOn(whole), "/sys/health", "!/secret/data/", "!/cubbyhole/", "!/sys/raw/", "!/generate\"",
		"!/oidc/token/", "!/pprof", "!backup")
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
