package authserver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	"github.com/toolgate-mcp/toolgate/internal/serve"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	issuer   = "https://mcp.example"
	resource = issuer + "/mcp"
	callback = "https://client.example/back?app=1"

	ownerKey  = "owner-5f1c9a7e-0b3d4c11"
	readerKey = "read-20d4"

	paths = `
  /tasks:
    get: {operationId: list, tags: [tasks]}
    post: {operationId: create, tags: [tasks]}
    delete: {operationId: clear, tags: [tasks]}
  /export:
    get: {operationId: export, tags: [admin]}
`
	tools = `tools:
  - match: {}
  - {operation: DELETE /tasks, approve: true}
`
	withKeys = tools + `server:
  approvals: {wait: 0s}
  keys:
    - {name: owner, key: ` + ownerKey + `, approves: true, metrics: true}
    - {name: reader, key: ` + readerKey + `, groups: [tasks], read_only: true}
  oauth:
    resource: ` + resource + `
    login: {keys: true}
`
)

// site is toolgate at https://mcp.example, in this process. Its replicas share a state folder and take turns,
// so that every test also shows that no step depends on the replica which served the one before.
type site struct {
	*rig.Rig
	t        *testing.T
	replicas []http.Handler
	turn     atomic.Int64
}

func newSite(t *testing.T, settings string) *site {
	s := &site{Rig: rig.New(t, paths, settings), t: t}
	s.restart(settings)
	return s
}

func (s *site) restart(settings string) {
	s.t.Helper()
	s.SetProfile(settings)
	s.replicas = nil
	for range 2 {
		replica, err := s.newReplica()
		if err != nil {
			s.t.Fatal(err)
		}
		s.replicas = append(s.replicas, replica)
	}
}

func (s *site) newReplica() (http.Handler, error) {
	if err := s.TryOpen(); err != nil {
		return nil, err
	}
	config, _ := s.Load()
	server := serve.New(config, s.Services)
	server.Use(s.Gateway)
	return server.Handler()
}

// RoundTrip sends only what is for this machine through the network.
func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Hostname() == "127.0.0.1" {
		return http.DefaultTransport.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	r.RemoteAddr = "192.0.2.1:4000"
	recorder := httptest.NewRecorder()
	s.replicas[int(s.turn.Add(1))%len(s.replicas)].ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func (s *site) browser() *authtest.Browser { return authtest.NewBrowser(s.t, s) }

// shown returns a page as text for [rig.Holds].
func shown(p *authtest.Page) string {
	return fmt.Sprintf("status %d %v %s", p.Status, p.Header, p.Text)
}

func (s *site) send(method, path, bearer, body string) string {
	return shown(s.browser().Send(method, issuer+path, body, "Authorization", "Bearer "+bearer,
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream"))
}

func (s *site) list(token string) string {
	return s.send("POST", "/mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
}

func (s *site) call(token, tool string) string {
	return s.send("POST", "/mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`"}}`)
}

// client is an MCP client.
type client struct {
	site     *site
	ID       string `json:"client_id"`
	Secret   string `json:"client_secret"`
	verifier string
}

func (s *site) tryRegister(metadata string) *authtest.Page {
	return s.browser().Send("POST", issuer+"/oauth/register", metadata, "Content-Type", "application/json")
}

func (s *site) registerAs(metadata string) *client {
	s.t.Helper()
	c := &client{site: s, verifier: oauth2.GenerateVerifier()}
	reply := s.tryRegister(metadata)
	if err := json.Unmarshal([]byte(reply.Text), c); err != nil || reply.Status != http.StatusCreated {
		s.t.Fatal(shown(reply))
	}
	return c
}

func (s *site) register() *client {
	return s.registerAs(`{"client_name":"Notes","redirect_uris":["` + callback + `","http://127.0.0.1/back"]}`)
}

// with returns parameters with some changed. An empty value takes one out.
func with(parameters url.Values, changes ...string) url.Values {
	changed := maps.Clone(parameters)
	for i := 0; i < len(changes); i += 2 {
		changed.Set(changes[i], changes[i+1])
		if changes[i+1] == "" {
			changed.Del(changes[i])
		}
	}
	return changed
}

func (c *client) address(changes ...string) string {
	return issuer + "/oauth/authorize?" + with(url.Values{
		"response_type":         {"code"},
		"client_id":             {c.ID},
		"redirect_uri":          {callback},
		"state":                 {"a b&c"},
		"resource":              {resource},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(c.verifier)},
		"code_challenge_method": {"S256"},
	}, changes...).Encode()
}

// enter has a person enter a key on the consent page.
func (c *client) enter(key string, changes ...string) *authtest.Page {
	b := c.site.browser()
	return b.Submit(b.Open(c.address(changes...)), "/oauth/authorize", url.Values{"key": {key}})
}

// tokens is an answer of the token endpoint.
type tokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	text    string
}

func (c *client) post(path string, form url.Values, changes ...string) tokens {
	form = with(with(form, "client_id", c.ID, "client_secret", c.Secret), changes...)
	reply := c.site.browser().Send("POST", issuer+path, form.Encode())
	got := tokens{text: shown(reply)}
	if err := json.Unmarshal([]byte(reply.Text), &got); err != nil {
		c.site.t.Fatal(got.text)
	}
	return got
}

func (c *client) redeem(back *authtest.Page, changes ...string) tokens {
	return c.post("/oauth/token", url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {back.Answer().Get("code")},
		"code_verifier": {c.verifier},
		"redirect_uri":  {callback},
		"resource":      {resource},
	}, changes...)
}

func (c *client) refresh(token string, changes ...string) tokens {
	return c.post("/oauth/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {token}}, changes...)
}

func (c *client) signIn(key string, changes ...string) tokens {
	c.site.t.Helper()
	got := c.redeem(c.enter(key, changes...))
	if got.Access == "" {
		c.site.t.Fatal(got.text)
	}
	return got
}
