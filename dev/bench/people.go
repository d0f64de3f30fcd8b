package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
)

// The keys of peopleProfile are made up.
const (
	agentKey    = "agent-3f9c1e7b5a2d8046"
	approverKey = "approver-8b1d4f6a9c3e7025"
)

// peopleProfile has the features that need a server for people to come to.
// It takes the document, the API's URL, the server's own origin and the two keys.
const peopleProfile = `
name: people
api:
  spec: %q
  url: %q
  headers: {Authorization: "Bearer ${BENCH_TOKEN}"}
server:
  oauth: {resource: "%s/mcp", login: {keys: true}}
  approvals: {wait: 0s}
  keys:
    - {name: agent, key: %s}
    - {name: approver, key: %s, approves: true}
tools:
  - {name: issues_get, operation: issues_get}
  - {name: send_records, operation: send_records, approve: true}
`

// site is a server with peopleProfile, as a browser sees it.
type site struct {
	origin  string
	browser *authtest.Browser
}

func timePeople(b *bench) {
	web := site{browser: authtest.NewBrowser(b, nil)}
	p := b.serving()
	p.bearer = agentKey
	p.listen = func(port string) []string {
		web.origin = "http://127.0.0.1:" + port
		profile := b.file("people.yaml", func() []byte {
			return fmt.Appendf(nil, peopleProfile, b.ownDocument(), b.api.URL, web.origin, agentKey, approverKey)
		})
		return []string{profile, "--http", port}
	}
	s := b.onHTTP(p, 1)
	withKey := s.client
	p.bearer = web.signIn(agentKey)
	signedIn := &client{transport: newHTTPTransport(b.Scope, web.origin+"/mcp", p), server: s}
	signedIn.greet()

	approving := func(tool string, arguments any) string {
		wantIn(string(withKey.ask("tools/call", object{"name": tool, "arguments": arguments})), "nobody has decided")
		web.approveTheOpenRequest()
		return withKey.call(tool, arguments)
	}
	trials := []trial{
		b.timing(withKey.call)(b.reading("A 2 KB read, with a key", issueTool)),
		b.timing(signedIn.call)(b.reading("The same after signing in", issueTool)),
		b.timing(approving)(writing("A 2 KB write that is held, approved and repeated", "send_records", 2*kb)),
	}
	table("Time on HTTP", "ms")
	for i, spent := range b.medians(trials...) {
		row(trials[i].name, ms(spent.time))
	}
}

// signIn registers a client, enters a key for it, and returns its access token.
func (s site) signIn(key string) string {
	// The callback is never visited, since the code is read from the redirect.
	const registration = `{"redirect_uris":["http://127.0.0.1/back"]}`
	registered := s.browser.Send(http.MethodPost, s.origin+"/oauth/register", registration, "Content-Type", "application/json")
	clientID := stringIn(registered, "client_id")
	verifier := oauth2.GenerateVerifier()
	authorization := url.Values{
		"response_type":         {"code"},
		"client_id":             {clientID},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
		"code_challenge_method": {"S256"},
	}
	consent := s.browser.Open(s.origin + "/oauth/authorize?" + authorization.Encode())
	answer := s.browser.Submit(consent, "/oauth/authorize", url.Values{"key": {key}}).Answer()
	exchange := url.Values{
		"grant_type":    {"authorization_code"},
		"client_id":     {clientID},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
	}
	return stringIn(s.browser.Send(http.MethodPost, s.origin+"/oauth/token", exchange.Encode()), "access_token")
}

func stringIn(page *authtest.Page, field string) string {
	return decode[string](decode[map[string]json.RawMessage]([]byte(page.Text))[field])
}

func (s site) approveTheOpenRequest() {
	const asJSON = "application/json"
	header := []string{"Authorization", "Bearer " + approverKey, "Accept", asJSON, "Content-Type", asJSON}
	list := s.browser.Send(http.MethodGet, s.origin+"/approvals", "", header...)
	open := decode[[]struct{ ID string }]([]byte(list.Text))
	if len(open) != 1 {
		failf("%d requests are open; want 1", len(open))
	}
	s.browser.Send(http.MethodPost, s.origin+"/approvals/"+open[0].ID, `{"decision":"approve"}`, header...)
}
