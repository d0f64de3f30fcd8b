//go:build e2e && linux

package signin_test

import (
	"bufio"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/e2e/clients"
	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	_ "github.com/toolgate-mcp/toolgate/internal/cli" // so that a change to the binary ends a cached result
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// server is toolgate on loopback.
type server struct {
	t          *testing.T
	port, home string
	log        rig.Buffer
}

func newServer(t *testing.T) *server {
	return &server{t: t, port: loopback.FreePort(t), home: t.TempDir()}
}

func (s *server) origin() string { return "http://127.0.0.1:" + s.port }

func (s *server) write(name, text string) string {
	path := filepath.Join(s.home, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *server) start(source string, env ...string) {
	command := exec.CommandContext(s.t.Context(), clients.Toolgate(s.t), "serve", "--http", s.port, source)
	command.Env = slices.Concat(env, []string{"XDG_STATE_HOME=" + s.home})
	command.Stderr = &s.log
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		_ = command.Wait() // The test's end has killed it.
		if s.t.Failed() {
			s.t.Log(s.log.String())
		}
	})
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.log.String(), "msg=ready"); {
		if time.Now().After(deadline) {
			s.t.Fatal("toolgate did not start")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// startForGitea serves Gitea's API to whoever signs in there. Further keys of the login follow a comma.
func (s *server) startForGitea(g *gitea.Server, more string, env ...string) {
	var application struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	g.API(s.t, "POST", "/user/applications/oauth2", map[string]any{
		"name": "toolgate", "confidential_client": true, "redirect_uris": []string{s.origin() + "/oauth/callback"},
	}, &application)
	s.start(s.write("gitea.yaml", fmt.Sprintf(`name: gitea
api: {spec: %q, url: "%s/api/v1", oauth: {grant: login}}
tools:
  - {name: me, operation: GET /user}
  - {name: create_repo, operation: POST /user/repos}
  - {name: get_repo, operation: "GET /repos/{owner}/{repo}"}
server:
  oauth:
    resource: %s/mcp
    login: {issuer: %[2]q, client_id: %[4]s, client_secret: %s%s}
`, g.Spec(), g.URL, s.origin(), application.ID, application.Secret, more)), env...)
}

// giteaTokens returns the access and refresh tokens that toolgate holds.
func (s *server) giteaTokens() []string {
	grants, err := store.NewFileStore(filepath.Join(s.home, "toolgate")).List(s.t.Context(), "login-grants")
	if err != nil {
		s.t.Fatal(err)
	}
	var tokens []string
	for _, grant := range grants {
		tokens = append(tokens, regexp.MustCompile(`eyJ[\w.-]+`).FindAllString(string(grant), -1)...)
	}
	return tokens
}

// A person takes a browser from a client's address to the one that leads back to the client.
type person func(address string) (back string)

func atGitea(t *testing.T, account gitea.Account) person {
	return func(address string) string {
		b := authtest.NewBrowser(t, nil)
		login := url.Values{"user_name": {account.User}, "password": {account.Password}}
		b.Submit(b.Open(account.URL+"/user/login"), "/user/login", login)
		page := b.Open(wantRedirect(t, b.Submit(b.Open(address), "/oauth/authorize", nil)))
		// Gitea asks only the first time.
		if page.Location() == "" {
			page = b.Submit(page, "/login/oauth/grant", url.Values{"granted": {"true"}})
		}
		return wantRedirect(t, b.Open(wantRedirect(t, page)))
	}
}

func withKey(t *testing.T, key string) person {
	return func(address string) string {
		b := authtest.NewBrowser(t, nil)
		return wantRedirect(t, b.Submit(b.Open(address), "/oauth/authorize", url.Values{"key": {key}}))
	}
}

func wantRedirect(t *testing.T, page *authtest.Page) string {
	t.Helper()
	if page.Location() == "" {
		t.Fatalf("%s answered %d: %.1500s", page.URL.Path, page.Status, page.Text)
	}
	return page.Location()
}

// runTypeScript has the official client sign in and make calls, and returns all that it was sent.
func runTypeScript(t *testing.T, serverURL, documentURL string, signIn person, calls string) string {
	command := exec.CommandContext(t.Context(), testkit.Program(t, "node"), "testdata/client.mjs",
		testkit.NPM(t, "@modelcontextprotocol/client/package.json"), serverURL, documentURL, calls)
	var problems rig.Buffer
	command.Stderr = &problems
	input, inputErr := command.StdinPipe()
	pipe, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	if address, err := output.ReadString('\n'); err == nil {
		_, _ = fmt.Fprintln(input, signIn(strings.TrimSpace(address)))
	}
	_ = input.Close()
	received, _ := io.ReadAll(output)
	if err := command.Wait(); err != nil {
		t.Fatalf("%v: %s", err, problems.String())
	}
	return string(received)
}

// logIn has a real client add the server and sign in.
func logIn(t *testing.T, name, serverURL string, signIn person) *clients.Client {
	client := clients.New(t, name)
	opened := client.Browser()
	client.Install("--url", serverURL)
	var output rig.Buffer
	login := client.Command("mcp", "login", clients.ServerName)
	login.Stdout, login.Stderr = &output, &output
	// Claude Code signs in only at a terminal, which script gives it for as long as the input stays open.
	line := "'" + strings.Join(login.Args, "' '") + "'"
	login.Path = testkit.Program(t, "script")
	login.Args = []string{"script", "--quiet", "--return", "--command", line, os.DevNull}
	_, inputErr := login.StdinPipe()
	if err := errors.Join(inputErr, login.Start()); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- login.Wait() }()
	select {
	case address := <-opened:
		authtest.NewBrowser(t, nil).Open(signIn(address))
	case err := <-ended:
		t.Fatalf("no browser was opened: %v: %s", err, output.String())
	}
	if err := <-ended; err != nil {
		t.Fatalf("%v: %s", err, output.String())
	}
	return client
}

func TestTwoPeopleActAsThemselvesThroughTheTypeScriptClient(t *testing.T) {
	clients.Isolate(t, func(t *testing.T) {
		g, s := gitea.Start(t), newServer(t)
		ann, bob := g.AddUser(t, "ann"), g.AddUser(t, "bob")
		documents := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"client_id":"https://%s/notes.json","client_name":"Notes",
				"redirect_uris":["http://127.0.0.1/back"]}`, r.Host)
		}))
		defer documents.Close()
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: documents.Certificate().Raw})
		s.startForGitea(g, ", allow_ips: [127.0.0.1]", "SSL_CERT_FILE="+s.write("ca.pem", string(certificate)))

		annGot := runTypeScript(t, s.origin()+"/mcp", "", atGitea(t, ann),
			`[{"name":"me"},{"name":"create_repo","arguments":{"name":"diary","private":true}}]`)
		rig.Holds(t, annGot, "/oauth/register 201", `\"login\":\"ann\"`, "!isError")
		ann.API(t, "GET", "/repos/ann/diary", nil, nil)

		bobGot := runTypeScript(t, s.origin()+"/mcp", documents.URL+"/notes.json", atGitea(t, bob),
			`[{"name":"me"},{"name":"get_repo","arguments":{"owner":"ann","repo":"diary"}}]`)
		rig.Holds(t, bobGot, "!/oauth/register 201", `\"login\":\"bob\"`, "isError", "404")
		if count := strings.Count(annGot+bobGot, "/oauth/token 200"); count != 6 {
			t.Errorf("tokens were issued %d times, want two codes and four refreshes", count)
		}

		tokens := s.giteaTokens()
		if len(tokens) != 4 {
			t.Fatalf("toolgate holds %d of Gitea's tokens", len(tokens))
		}
		for _, token := range tokens {
			rig.Holds(t, annGot+bobGot+s.log.String(), "!"+token)
		}
	})
}

func TestRealClientsSignInAtGitea(t *testing.T) {
	clients.Isolate(t, func(t *testing.T) {
		g, s := gitea.Start(t), newServer(t)
		// The clients' own metadata documents are on the internet.
		s.startForGitea(g, ", client_documents: false")
		for _, name := range []string{clients.Codex, clients.ClaudeCode} {
			account := g.AddUser(t, "uses-"+name)
			client := logIn(t, name, s.origin()+"/mcp", atGitea(t, account))
			shown := client.Converse(clients.Call("me", "{}"), clients.Call("create_repo", `{"name":"mine"}`))
			rig.Holds(t, shown[0], account.User)
			account.API(t, "GET", "/repos/"+account.User+"/mine", nil, nil)
		}
	})
}

func TestEverWorksNeedsOnlyItsKey(t *testing.T) {
	clients.Isolate(t, func(t *testing.T) {
		const key = "ew_live_5f1c9a7e0b3d4c11"
		api, s := rig.NewAPI(t), newServer(t)
		api.Answer(rig.JSON(http.StatusOK, `{"works":[{"name":"Garden tools"}]}`))
		const document = `{"openapi":"3.0.0","info":{"title":"Works","version":"1"},"paths":{"/api/works":{"get":{}}}}`
		s.start("ever-works", "EVER_WORKS_MCP_AUTH_MODE=sign-in", "EVER_WORKS_MCP_PORT="+s.port,
			"EVER_WORKS_API_KEY="+key, "EVER_WORKS_API_URL="+api.URL,
			"EVER_WORKS_OPENAPI_SPEC_PATH="+s.write("openapi.json", document))

		received := runTypeScript(t, "http://localhost:"+s.port+"/mcp", "", withKey(t, key), `[{"name":"list_works"}]`)
		rig.Holds(t, received, "Garden tools", "!"+key)
		sent := api.Take()
		if len(sent) != 1 || sent[0].Header.Get("X-Api-Key") != key || sent[0].Header.Get("Authorization") != "" {
			t.Errorf("the API got %v", sent)
		}
	})
}
