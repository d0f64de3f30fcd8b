package serve_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	// grantFolder holds a file for each sign-in, and a key has at most mostGrants of them.
	grantFolder = "login-grants"
	mostGrants  = 200
	// soakCallback is never visited, since the code is read from the redirect.
	soakCallback = "http://127.0.0.1/back"
)

type loginCounts struct{ signedIn, refreshed, expired, revoked, abandoned atomic.Int64 }

func (c *loginCounts) String() string {
	return fmt.Sprintf("%d sign-ins to toolgate, %d refreshed, %d expired, %d revoked, %d abandoned",
		c.signedIn.Load(), c.refreshed.Load(), c.expired.Load(), c.revoked.Load(), c.abandoned.Load())
}

// soakLogin is a client that has registered and signed in. It belongs to one goroutine.
type soakLogin struct {
	*soak
	clientID, access, refresh string
}

// signIn registers a new client, and has a person enter a key for it.
func (s *soak) signIn(key string) *soakLogin {
	registered := s.request("POST", s.address("/oauth/register"), "", `{"redirect_uris":["`+soakCallback+`"]}`)
	l := &soakLogin{soak: s, clientID: registered.Get("client_id").Text()}
	verifier := oauth2.GenerateVerifier()
	browser := authtest.NewBrowser(s.t, s.client.Transport)
	consent := browser.Open(s.address("/oauth/authorize?") + url.Values{
		"response_type":         {"code"},
		"client_id":             {l.clientID},
		"code_challenge":        {oauth2.S256ChallengeFromVerifier(verifier)},
		"code_challenge_method": {"S256"},
	}.Encode())
	code := browser.Submit(consent, "/oauth/authorize", url.Values{"key": {key}}).Answer().Get("code")
	l.takeTokens(l.post("/oauth/token", url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier},
	}))
	s.logins.signedIn.Add(1)
	return l
}

func (l *soakLogin) post(path string, form url.Values) *jsontree.Node {
	form.Set("client_id", l.clientID)
	page := authtest.NewBrowser(l.t, l.client.Transport).Send("POST", l.address(path), form.Encode())
	answer, _ := jsontree.Parse([]byte(page.Text), jsontree.MaxDepth)
	return answer
}

func (l *soakLogin) takeTokens(answer *jsontree.Node) {
	l.access = answer.Get("access_token").Text()
	l.refresh = answer.Get("refresh_token").Text()
	if l.access == "" {
		l.t.Errorf("the token endpoint answered %s", answer)
	}
}

func (l *soakLogin) redeem(refreshToken string) *jsontree.Node {
	return l.post("/oauth/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}})
}

func (l *soakLogin) renew() {
	l.takeTokens(l.redeem(l.refresh))
	l.logins.refreshed.Add(1)
}

// send makes a call, and repeats it with a new token for as long as it is turned away with an expired one.
func (l *soakLogin) send(params string) *jsontree.Node {
	for {
		answer := l.callAs(l.access, params)
		if !strings.Contains(answer.Get("error").Text(), "access token has expired") || l.t.Failed() {
			return answer
		}
		l.logins.expired.Add(1)
		l.renew()
	}
}

// changeTokens does one of the things that become of a sign-in.
func (l *soakLogin) changeTokens(random *rand.Rand) {
	switch random.IntN(4) {
	case 0:
		l.renew()
	case 1:
		l.post("/oauth/revoke", url.Values{"token": {l.refresh}})
		l.replaceRevoked()
	case 2:
		used := l.refresh
		l.renew()
		rig.Holds(l.t, l.redeem(used).String(), "had been used before")
		l.replaceRevoked()
	default:
		l.signIn(soakVisitorKey)
		l.logins.abandoned.Add(1)
	}
}

// replaceRevoked signs in anew. The write that it tries first is in no tally, so the soak fails if that arrives.
func (l *soakLogin) replaceRevoked() {
	rig.Holds(l.t, l.callAs(l.access, `{"name":"create","arguments":{"n":"revoked"}}`).String(), "been revoked")
	l.logins.revoked.Add(1)
	*l = *l.signIn(soakMemberKey)
}

// checkGrants wants one stored sign-in for each member, and no more abandoned ones than a key may have.
func (s *soak) checkGrants(stateDir string, members int) {
	stored, _ := filepath.Glob(filepath.Join(stateDir, grantFolder, "*.json"))
	if want := members + min(int(s.logins.abandoned.Load()), mostGrants); len(stored) != want {
		s.t.Errorf("the store has %d sign-ins; want %d", len(stored), want)
	}
}
