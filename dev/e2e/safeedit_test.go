//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
	"github.com/toolgate-mcp/toolgate/dev/services/vault"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	editedSecret   = "Hq4tW9bK2mZr"
	editedSettings = "DEBUG=0\nDB_PASSWORD=" + editedSecret + "\nREGION=north\n"
)

// A blindEditor is an agent whose results must never show editedSecret.
type blindEditor struct {
	t       *testing.T
	session *mcp.ClientSession
}

// newBlindEditor serves a profile, which takes its credential from ${KEY}.
func newBlindEditor(t *testing.T, key, profile string) blindEditor {
	server := exec.Command(testkit.Binary(t), "serve", saveInTemp(t, "toolgate.yaml", "name: edits\n"+profile))
	server.Env = append(os.Environ(), "KEY="+key)
	server.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "edits"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return blindEditor{t, session}
}

func (e blindEditor) call(tool string, arguments map[string]any, wantsError bool) string {
	e.t.Helper()
	result, err := e.session.CallTool(e.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		e.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != wantsError || redact.New(redact.Rules{Values: []string{editedSecret}}).Holds(text) {
		e.t.Fatalf("%s gave %s", tool, text)
	}
	return text
}

func (e blindEditor) read(tool string, arguments map[string]any) map[string]any {
	e.t.Helper()
	var reply map[string]any
	if err := json.Unmarshal([]byte(rig.Fenced(e.call(tool, arguments, false))), &reply); err != nil {
		e.t.Fatal(err)
	}
	return reply
}

func TestAConfigMapIsEditedWithItsSecretIntact(t *testing.T) {
	const route = "/api/v1/namespaces/{namespace}/configmaps/{name}"
	cluster := kubernetes.Start(t)
	cluster.API(t, "POST", "/api/v1/namespaces/default/configmaps", map[string]any{
		"metadata": map[string]any{"name": "app"},
		"data":     map[string]any{"app.env": editedSettings, "api_key": editedSecret + "2"},
	}, nil)
	editor := newBlindEditor(t, cluster.Token, `api:
  spec: `+cluster.Spec()+`
  url: `+cluster.URL+`
  headers: {Authorization: "Bearer ${KEY}"}
  tls: {ca: `+cluster.CAFile+`}
tools: [{name: get, operation: "GET `+route+`"}, {name: put, operation: "PUT `+route+`"}]`)
	edit := func(old, replacement string) map[string]any {
		configMap := editor.read("get", map[string]any{"namespace": "default", "name": "app"})
		data := configMap["data"].(map[string]any)
		data["app.env"] = strings.Replace(data["app.env"].(string), old, replacement, 1)
		configMap["namespace"] = "default"
		configMap["name"] = "app"
		return configMap
	}

	editor.call("put", edit("DEBUG=0", "DEBUG=1"), false)
	rig.Holds(t, editor.call("put", edit("DB_PASSWORD", "NOTE"), true), "line 2 of data.app.env")

	var stored struct{ Data map[string]string }
	cluster.API(t, "GET", "/api/v1/namespaces/default/configmaps/app", nil, &stored)
	if stored.Data["app.env"] != strings.Replace(editedSettings, "=0", "=1", 1) || stored.Data["api_key"] != editedSecret+"2" {
		t.Errorf("the cluster has %q", stored.Data)
	}
}

func TestAFileOnGiteaIsEditedWithItsSecretIntact(t *testing.T) {
	const route = "/repos/{owner}/{repo}/contents/{filepath}"
	g := gitea.Start(t)
	repo := newGiteaRepo(g.User)
	repo.create(t, g.Account)
	repo.commit(t, g.Account, "next", "app.env", []byte(editedSettings))
	editor := newBlindEditor(t, g.Token, `api:
  spec: `+g.Spec()+`
  headers: {Authorization: "token ${KEY}"}
tools:
  - {name: get, operation: "GET `+route+`"}
  - {name: put, operation: "PUT `+route+`"}
  - {name: diff, operation: repoDownloadCommitDiffOrPatch}`)

	file := editor.read("get", repo.with(map[string]any{"filepath": "app.env", "ref": "next"}))
	shown, _ := base64.StdEncoding.DecodeString(file["content"].(string))
	edited := base64.StdEncoding.EncodeToString([]byte(strings.Replace(string(shown), "=0", "=1", 1)))
	written := editor.read("put", repo.with(map[string]any{"filepath": "app.env", "branch": "next", "sha": file["sha"], "content": edited}))
	commit := written["commit"].(map[string]any)["sha"]
	rig.Holds(t, editor.call("diff", repo.with(map[string]any{"sha": commit, "diffType": "diff"}), false), "+DEBUG=1", " DB_PASSWORD=", " REGION=north")

	if _, stored := g.Try(t, "GET", repo.path()+"/raw/app.env?ref=next", nil); string(stored) != strings.Replace(editedSettings, "=0", "=1", 1) {
		t.Errorf("Gitea has %q", stored)
	}
}

func TestASecretInVaultGainsAFieldUnseen(t *testing.T) {
	v := vault.Start(t)
	v.PutSecret(t, "yard", map[string]any{"door": editedSecret})
	editor := newBlindEditor(t, v.Token, `api:
  spec: `+v.Spec()+`
  url: `+v.BaseURL()+`
  headers: {X-Vault-Token: "${KEY}"}
tools: [{name: get, operation: "GET /secret/data/{path}"}, {name: put, operation: "POST /secret/data/{path}"}]`)

	rig.Holds(t, editor.call("get", map[string]any{"path": "yard"}, false), `"door":"`+redact.Marker, `"version":1`)
	written := editor.call("put", map[string]any{"path": "yard", "data": map[string]any{"door": redact.Marker, "gate": "open"}}, false)
	rig.Holds(t, written, `"version":2`, "!"+redact.Marker)
	if stored := v.Secret(t, "yard"); stored["door"] != editedSecret || stored["gate"] != "open" {
		t.Errorf("Vault has %v", stored)
	}
}
