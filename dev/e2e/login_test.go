//go:build e2e

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/dev/services/vault"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// grantOnGitea does what a person does in the browser: signs in, opens the address, and grants access.
func grantOnGitea(t *testing.T, person gitea.Account, address string) {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	hidden := regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)
	hiddenFields := func(reply *http.Response, err error) url.Values {
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		page, _ := io.ReadAll(reply.Body)
		if reply.StatusCode != http.StatusOK {
			t.Fatalf("%s answered %d: %.500s", reply.Request.URL.Path, reply.StatusCode, page)
		}
		fields := url.Values{}
		for _, field := range hidden.FindAllStringSubmatch(string(page), -1) {
			fields.Set(field[1], html.UnescapeString(field[2]))
		}
		return fields
	}
	submit := func(page, action string, entered map[string]string) {
		fields := hiddenFields(browser.Get(page)) //nolint:bodyclose // hiddenFields does
		for name, value := range entered {
			fields.Set(name, value)
		}
		hiddenFields(browser.PostForm(person.URL+action, fields)) //nolint:bodyclose // hiddenFields does
	}
	submit(person.URL+"/user/login", "/user/login", map[string]string{"user_name": person.User, "password": person.Password})
	submit(address, "/login/oauth/grant", map[string]string{"granted": "true"})
}

func TestLoginToGitea(t *testing.T) {
	g, home := gitea.Start(t), t.TempDir()
	person := g.AddUser(t, "signs-in")
	var application struct {
		ClientID string `json:"client_id"`
	}
	g.API(t, "POST", "/user/applications/oauth2", map[string]any{
		"name": "toolgate-login", "confidential_client": false, "redirect_uris": []string{"http://127.0.0.1/"},
	}, &application)
	err := os.WriteFile(filepath.Join(home, "gitea.yaml"), fmt.Appendf(nil, `name: gitea
api:
  spec: %s
  url: %s/api/v1
  oauth: {grant: authorization_code, issuer: %[2]s, client_id: %s}
tools:
  - {name: me, operation: GET /user}
  - {name: create_repo, operation: POST /user/repos}
`, g.Spec(), g.URL, application.ClientID), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), testkit.Binary(t), args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home}
		return cmd
	}
	run := func(args ...string) string {
		output, _ := command(args...).CombinedOutput() // The words are checked, for a failure too.
		return string(output)
	}
	rig.Holds(t, run("call", "gitea.yaml", "me"), "toolgate login", "gitea.yaml")

	login := command("login", "gitea.yaml", "--no-browser")
	messages, err := login.StderrPipe()
	if err := errors.Join(err, login.Start()); err != nil {
		t.Fatal(err)
	}
	var said string
	for lines := bufio.NewScanner(messages); lines.Scan(); said += lines.Text() {
		if address := strings.TrimSpace(lines.Text()); strings.HasPrefix(address, g.URL) {
			grantOnGitea(t, person, address)
		}
	}
	if err := login.Wait(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	rig.Holds(t, run("call", "gitea.yaml", "me"), `"login":"signs-in"`)
	run("call", "gitea.yaml", "create_repo", `{"name":"by-login"}`)
	person.API(t, "GET", "/repos/signs-in/by-login", nil, nil)

	// Gitea refuses an access token that is not its own, and the stored refresh token gets another.
	spoilAccessToken(t, filepath.Join(home, ".local", "state", "toolgate"))
	rig.Holds(t, run("call", "gitea.yaml", "me"), `"login":"signs-in"`)

	rig.Holds(t, run("logout", "gitea.yaml"), "Signed out of gitea")
	rig.Holds(t, run("call", "gitea.yaml", "me"), "toolgate login")
}

func spoilAccessToken(t *testing.T, stateDir string) {
	t.Helper()
	state := store.NewFileStore(stateDir)
	logins, err := state.List(t.Context(), "tokens")
	if err != nil || len(logins) != 1 {
		t.Fatalf("%d logins are stored: %v", len(logins), err)
	}
	for key, value := range logins {
		spoilt := regexp.MustCompile(`"access_token":"[^"]+"`).ReplaceAllString(string(value), `"access_token":"spoilt-7731"`)
		if err := state.Put(t.Context(), "tokens", key, []byte(spoilt), store.Forever); err != nil || spoilt == string(value) {
			t.Fatalf("the token was not replaced: %v", err)
		}
	}
}

func TestSessionWithVaultsAppRole(t *testing.T) {
	v := vault.Start(t)
	role := v.AddAppRole(t, "agent", `path "secret/*" { capabilities = ["read", "create", "update"] }`)
	v.API(t, "POST", "/auth/approle/role/agent", map[string]any{"token_ttl": "3s", "token_max_ttl": "3s"}, nil)
	r := rig.New(t, `
  /auth/token/lookup-self: {get: {operationId: me}}
  /secret/data/note:
    post:
      operationId: save
      requestBody: {content: {application/json: {schema: {type: object, properties: {data: {type: object}}}}}}
`, `  session:
    path: /auth/approle/login
    json: {role_id: "${ROLE_ID}", secret_id: "${SECRET_ID}"}
    token: .auth.client_token
    header: X-Vault-Token
tools: [match: {}]`)
	r.Env["API"], r.Env["ROLE_ID"], r.Env["SECRET_ID"] = v.BaseURL(), role.RoleID, role.SecretID
	r.Open()

	// Vault lists each live token, the root token among them.
	awaitExpiry := func() {
		for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			var reply struct{ Data struct{ Keys []string } }
			v.API(t, "GET", "/auth/token/accessors?list=true", nil, &reply)
			if len(reply.Data.Keys) == 1 {
				return
			}
		}
		t.Fatal("the token did not expire")
	}
	rig.Holds(t, r.Call("me", "{}").Text, `"role_name":"agent"`, "!hvs.")
	awaitExpiry()
	rig.Holds(t, r.Call("me", "{}").Text, `"role_name":"agent"`, "!hvs.")

	awaitExpiry()
	rig.Holds(t, r.Call("save", `{"data":{"text":"a"}}`).Text, "403", "can be made again")
	if status, _ := v.Try(t, "GET", "/secret/data/note", nil); status != http.StatusNotFound {
		t.Errorf("the refused write was repeated: Vault answers %d", status)
	}
	rig.Holds(t, r.Call("save", `{"data":{"text":"a"}}`).Text, `"version":1`)
	rig.Holds(t, fmt.Sprint(v.Secret(t, "note")), "text:a")
}

// Vault shows a stranger a document with no operations.
func TestVaultsDocumentIsFetchedWithTheToken(t *testing.T) {
	v := vault.Start(t)
	tools := runToolgateIn(t, t.TempDir(), []string{"TOKEN=" + v.Token},
		"tools", "--spec", v.Spec(), "--header", "X-Vault-Token: ${TOKEN}")
	rig.Holds(t, tools, "/sys/health")
}
