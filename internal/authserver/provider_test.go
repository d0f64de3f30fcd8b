package authserver_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

type claims = map[string]any

// openID is a provider that signs its one person in without a question, and takes each code or refresh token once.
type openID struct {
	url string
	key ed25519.PrivateKey

	mu        sync.Mutex
	person    claims
	userInfo  claims
	expiresIn int
	isDown    bool
	refusal   string
	open      map[string]url.Values // by code or refresh token
	issued    int
	// namesIssuer is only what the metadata says. The answers never have iss.
	namesIssuer   bool
	userInfoReads int
}

func newOpenID(t *testing.T) *openID {
	_, key, _ := ed25519.GenerateKey(nil)
	p := &openID{key: key, person: claims{"sub": "ann"}, expiresIn: 3600, refusal: "invalid_grant", open: map[string]url.Values{}}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *openID) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *openID) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var answer any
	switch r.URL.Path {
	case "/authorize":
		code, query := rand.Text(), r.URL.Query()
		p.open[code] = query
		http.Redirect(w, r, query.Get("redirect_uri")+"?code="+code+"&state="+query.Get("state"), http.StatusFound)
		return
	case "/token":
		answer = p.token(w, r)
	case "/keys":
		answer = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: p.key.Public()}}}
	case "/userinfo":
		p.userInfoReads++
		answer = p.userInfo
	default:
		answer = claims{
			"issuer": p.url, "authorization_endpoint": p.url + "/authorize", "token_endpoint": p.url + "/token",
			"jwks_uri": p.url + "/keys", "userinfo_endpoint": p.url + "/userinfo",
			"authorization_response_iss_parameter_supported": p.namesIssuer,
		}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (p *openID) token(w http.ResponseWriter, r *http.Request) claims {
	if p.isDown {
		w.WriteHeader(http.StatusBadGateway)
		return nil
	}
	name := r.FormValue("code") + r.FormValue("refresh_token")
	request := p.open[name]
	delete(p.open, name)
	isVerified := request.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
	if _, secret, _ := r.BasicAuth(); request == nil || secret != "secret-7731" || (r.Form.Has("code") && !isVerified) {
		w.WriteHeader(http.StatusBadRequest)
		return claims{"error": p.refusal, "error_description": "not " + name}
	}
	idToken := claims{"iss": p.url, "aud": "toolgate", "exp": time.Now().Add(time.Hour).Unix(), "nonce": request.Get("nonce")}
	maps.Copy(idToken, p.person)
	payload, _ := json.Marshal(idToken)
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: p.key}, nil)
	signed, _ := signer.Sign(payload)
	compact, _ := signed.CompactSerialize()
	p.issued++
	refresh := "upstream-refresh-" + rand.Text()
	p.open[refresh] = request
	return claims{
		"access_token": fmt.Sprintf("upstream-%s-%d", p.person["sub"], p.issued), "token_type": "bearer",
		"refresh_token": refresh, "expires_in": p.expiresIn, "id_token": compact,
	}
}

const asPerson = "  oauth: {grant: login, scopes: [tasks]}\n"

// settings returns a profile's tools and server. Further keys of the login follow a comma.
func (p *openID) settings(more string) string {
	return tools + `server:
  approvals: {wait: 0s}
  oauth:
    resource: ` + resource + `
    login: {issuer: "` + p.url + `", client_id: toolgate, client_secret: secret-7731` + more + "}\n"
}

// toProvider has the person consent, and returns the provider's address.
func (c *client) toProvider(b *authtest.Browser) string {
	return b.Submit(b.Open(c.address()), "", url.Values{"action": {"provider"}}).Location()
}

// throughProvider returns toolgate's answer to the browser that comes back from the provider.
func (c *client) throughProvider() *authtest.Page {
	b := c.site.browser()
	return b.Open(b.Open(c.toProvider(b)).Location())
}

func TestEachPersonActsAsThemselves(t *testing.T) {
	p := newOpenID(t)
	s := newSite(t, asPerson+p.settings(""))
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		rig.JSON(http.StatusOK, `{"note":"you sent `+strings.Fields(r.Header.Get("Authorization"))[1]+`"}`)(w, r)
	})
	c := s.register()
	rig.Holds(t, c.toProvider(s.browser()), "scope=openid+profile+email+tasks", "code_challenge_method=S256", "!client.example")
	ann := c.redeem(c.throughProvider())
	p.set(func() { p.person = claims{"sub": "bob"} })
	bob := c.redeem(c.throughProvider())

	seen := ann.text + bob.text + s.call(ann.Access, "list") + s.call(bob.Access, "list")
	rig.Holds(t, seen+s.Log.String(), "you sent", "!upstream-", "oauth:ann", "oauth:bob")
	rig.Holds(t, fmt.Sprint(s.API.Take()), "Bearer upstream-ann-1", "Bearer upstream-bob-2", "!tga_")
	rig.Holds(t, s.list("upstream-ann-1"), badToken)

	s.restart(asPerson + newOpenID(t).settings(""))
	rig.Holds(t, s.list(ann.Access), badToken)
}

func TestOneClientCannotRideOnAnothersConsent(t *testing.T) {
	p := newOpenID(t)
	s := newSite(t, asPerson+p.settings(""))
	person, stranger := s.browser(), s.browser()
	mine, theirs := s.register(), s.register()
	ownReturn := person.Open(mine.toProvider(person)).Location()

	// The stranger consents in their own browser, and has the person open the provider's address.
	lured := person.Open(person.Open(theirs.toProvider(stranger)).Location())
	rig.Holds(t, shown(lured), "status 403", "another browser", noRedirect)

	// Nor does the person's code work in the stranger's own trip.
	code := person.Open(mine.toProvider(person)).Answer().Get("code")
	state := stranger.Open(theirs.toProvider(stranger)).Answer().Get("state")
	rig.Holds(t, shown(stranger.Open(issuer+"/oauth/callback?code="+code+"&state="+state)), "status 403", noRedirect)

	back := person.Open(ownReturn)
	rig.Holds(t, theirs.redeem(back, "code_verifier", mine.verifier).text, invalidGrant)
	rig.Holds(t, mine.redeem(back).text, ok)
	rig.Holds(t, shown(person.Open(ownReturn)), "status 403", noRedirect)
	rig.Holds(t, shown(person.Open(theirs.address())), "<form", noRedirect)

	mixedUp := person.Open(mine.toProvider(person)).Location() + "&iss=https://other.example"
	rig.Holds(t, shown(person.Open(mixedUp)), "another provider", noRedirect)
}

func TestConsentShowsTheRedirectURIAndTheProvidersScopes(t *testing.T) {
	s := newSite(t, asPerson+newOpenID(t).settings(""))
	rig.Holds(t, s.browser().Open(s.register().address()).Text, callback, "<code>openid</code>", "<code>tasks</code>")
}

func TestATripsCookieCannotBeRead(t *testing.T) {
	s := newSite(t, asPerson+newOpenID(t).settings(""))
	b := s.browser()
	longest := s.register().address("state", strings.Repeat("s", 1500))
	leaving := b.Submit(b.Open(longest), "", url.Values{"action": {"provider"}})
	cookie := leaving.Header.Get("Set-Cookie")
	readable := []byte(cookie)
	for part := range strings.SplitSeq(cookie, ".") {
		decoded, _ := base64.RawURLEncoding.DecodeString(part)
		readable = append(readable, decoded...)
	}
	sent := leaving.Answer()
	rig.Holds(t, string(readable), "toolgate-trip", "!verifier", "!"+sent.Get("state"), "!"+sent.Get("nonce"))
	rig.Holds(t, b.Open(b.Open(leaving.Location()).Location()).Location(), callback+"&code=")
}

func TestAnAnswerCountsOnlyFromTheProviderThatWasAsked(t *testing.T) {
	p := newOpenID(t)
	s := newSite(t, asPerson+p.settings(""))
	c, b := s.register(), s.browser()
	answer := func() string { return b.Open(c.toProvider(b)).Location() }
	rig.Holds(t, shown(b.Open(answer()+"&iss="+p.url+"/")), "another provider", noRedirect)
	rig.Holds(t, shown(b.Open(answer()+"&error=access_denied&iss=https://other.example")), "another provider", "!<a ")
	rig.Holds(t, shown(b.Open(answer()+"&error=access_denied")), "error=access_denied", noRedirect)

	p.set(func() { p.namesIssuer = true })
	s.restart(asPerson + p.settings(""))
	rig.Holds(t, shown(b.Open(answer())), "another provider", noRedirect)
	rig.Holds(t, b.Open(answer()+"&iss="+p.url).Location(), callback+"&code=")

	late := answer()
	s.restart(asPerson + (&openID{url: p.url + "/other"}).settings(""))
	rig.Holds(t, shown(b.Open(late)), "start again", noRedirect)
}

func TestTokensOfAnotherTripAreUsedForNothing(t *testing.T) {
	p := newOpenID(t)
	p.set(func() { p.person = claims{"sub": "ann", "nonce": "other"} })
	s := newSite(t, p.settings(", users: [{claim: groups, values: [dev]}]"))
	rig.Holds(t, shown(s.register().throughProvider()), "start again", noRedirect)
	p.set(func() {
		if p.userInfoReads != 0 {
			t.Error("the access token was used before the nonce was checked")
		}
	})
}

func TestAProvidersTokenReachesNoClientLogOrAuditLine(t *testing.T) {
	p := newOpenID(t)
	file := filepath.Join(t.TempDir(), "audit.jsonl")
	s := newSite(t, asPerson+p.settings("")+"  audit: '"+file+"'\n")
	c := s.register()
	back := c.throughProvider()
	got := c.redeem(back)
	seen := []string{shown(back), got.text}
	for _, status := range []int{200, 302, 400, 401, 500} {
		s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
			token := strings.Fields(r.Header.Get("Authorization"))[1]
			w.Header().Set("Location", "gone:"+token)
			w.Header().Set("X-Request-Id", token)
			rig.JSON(status, `{"message":"you sent `+token+`"}`)(w, r)
		})
		seen = append(seen, s.call(got.Access, "create"))
	}

	// The provider quotes the refresh token as it refuses to renew.
	p.set(func() { p.expiresIn = -1 })
	expired := c.redeem(c.throughProvider())
	p.set(func() { clear(p.open); p.refusal = "invalid_client" })
	seen = append(seen, s.list(expired.Access))

	audit, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	rig.Holds(t, strings.Join(seen, "\n"), "you sent", "status 503", "!upstream-")
	rig.Holds(t, s.Log.String(), "not renewed", "!upstream-")
	rig.Holds(t, string(audit), "oauth:ann", "!upstream-", "!tga_")
}

func TestWhoMaySignInWithWhichRights(t *testing.T) {
	p := newOpenID(t)
	s := newSite(t, p.settings(`, users: [{subject: 7}, {claim: groups, values: [dev], read_only: true},
      {claim: email, values: ann@corp.example}, {claim: realm.roles, values: [ops], groups: [admin]}]`))
	c := s.register()
	for _, tt := range []struct {
		name             string
		person, userInfo claims
		want             []string // nil if they are refused
	}{
		{"a subject", claims{"sub": "7"}, nil, []string{`"create"`}},
		{"a group", claims{"sub": "8", "groups": []string{"x", "dev"}}, nil, []string{`"list"`, `!"create"`}},
		{"a nested claim", claims{"sub": "8", "realm": claims{"roles": "ops"}}, nil, []string{`"export"`, `!"list"`}},
		{"a group in the user info", claims{"sub": "8"}, claims{"sub": "8", "groups": "dev"}, []string{`"list"`}},
		{"a verified address", claims{"sub": "8", "email": "ann@corp.example", "email_verified": true}, nil, []string{`"create"`}},
		{"an address that is not verified", claims{"sub": "8", "email": "ann@corp.example"}, nil, nil},
		{"another's user info", claims{"sub": "8"}, claims{"sub": "9", "groups": "dev"}, nil},
		{"a like group", claims{"sub": "8", "groups": []string{"devs", "Dev"}}, nil, nil},
		{"an ID token for another client", claims{"sub": "7", "aud": "other"}, nil, nil},
		{"an ID token of another issuer", claims{"sub": "7", "iss": "https://other.example"}, nil, nil},
		{"an ID token of another trip", claims{"sub": "7", "nonce": "other"}, nil, nil},
		{"an expired ID token", claims{"sub": "7", "exp": 1}, nil, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p.set(func() { p.person, p.userInfo = tt.person, tt.userInfo })
			back := c.throughProvider()
			if tt.want == nil {
				rig.Holds(t, shown(back), "Not signed in", noRedirect)
				return
			}
			rig.Holds(t, s.list(c.redeem(back).Access), tt.want...)
		})
	}
	p.set(func() { p.person = claims{"sub": "7"} })
	got := c.redeem(c.throughProvider())
	rig.Holds(t, s.call(got.Access, "list"), "!isError")
	rig.Holds(t, fmt.Sprint(s.API.Take()), "/tasks", "!upstream-")
	s.restart(p.settings(", users: [{subject: 8}]"))
	rig.Holds(t, s.list(got.Access), badToken)
	rig.Holds(t, c.refresh(got.Refresh).text, invalidGrant)
}

func TestAPersonsTokenIsRenewedOnce(t *testing.T) {
	p := newOpenID(t)
	s := newSite(t, asPerson+p.settings(", users: [{claim: groups, values: [dev]}]"))
	c := s.register()
	withExpiredToken := func() tokens {
		p.set(func() { p.expiresIn, p.isDown, p.person = -1, false, claims{"sub": "ann", "groups": "dev"} })
		defer p.set(func() { p.expiresIn = 3600 })
		return c.redeem(c.throughProvider())
	}
	got := withExpiredToken()
	var calls sync.WaitGroup
	for range 12 {
		calls.Go(func() { rig.Holds(t, s.call(got.Access, "list"), ok, "!isError") })
	}
	calls.Wait()
	if count := strings.Count(fmt.Sprint(s.API.Take()), "Bearer upstream-ann-2"); count != 12 {
		t.Errorf("%d of 12 calls had the renewed token", count)
	}

	got = withExpiredToken()
	p.set(func() { p.isDown = true })
	rig.Holds(t, s.list(got.Access), "status 503")
	rig.Holds(t, c.refresh(got.Refresh).text, ok)

	for _, refusal := range []string{"invalid_grant", "unauthorized_client"} {
		got = withExpiredToken()
		p.set(func() { clear(p.open); p.refusal = refusal })
		rig.Holds(t, s.list(got.Access), badToken, "provider has ended")
		rig.Holds(t, c.refresh(got.Refresh).text, invalidGrant)
	}

	got = withExpiredToken()
	p.set(func() { p.person = claims{"sub": "ann", "groups": "alumni"} })
	rig.Holds(t, s.list(got.Access), badToken)
}

func TestAnApproverSignsIn(t *testing.T) {
	p := newOpenID(t)
	settings := asPerson + p.settings(", approvers: [{subject: ann}]")
	s := newSite(t, settings)
	c := s.register()
	agent := c.redeem(c.throughProvider()).Access
	rig.Holds(t, s.call(agent, "clear"), issuer+"/approvals")
	rig.Holds(t, s.send("GET", "/approvals", agent, ""), "status 403", `"sign_in":"`+issuer+`/oauth/approver"`)
	rig.Holds(t, s.send("POST", "/approvals/session", agent, ""), "status 401")

	signIn := func() *authtest.Page {
		b := s.browser()
		return b.Open(b.Open(b.Open(issuer + "/oauth/approver").Location()).Location())
	}
	startSession := func() string {
		ticket := strings.TrimPrefix(signIn().Location(), issuer+"/approvals#ticket=")
		rig.Holds(t, s.send("GET", "/approvals", ticket, ""), "status 401")
		_, session, _ := strings.Cut(s.send("POST", "/approvals/session", ticket, ""), `"session":"`)
		rig.Holds(t, s.send("POST", "/approvals/session", ticket, ""), "status 401")
		return strings.TrimSuffix(session, "\"}\n")
	}
	session := startSession()
	rig.Holds(t, s.list(session), badToken)
	rig.Holds(t, s.approveFirst(session), ok, "approver:ann")
	rig.Holds(t, s.call(agent, "clear"), "!isError")
	rig.Holds(t, s.send("DELETE", "/approvals/session", session, ""), "status 204")
	rig.Holds(t, s.send("GET", "/approvals", session, ""), "status 401")

	session = startSession()
	s.restart(strings.Replace(settings, "subject: ann", "subject: bob", 1))
	rig.Holds(t, s.send("GET", "/approvals", session, ""), "status 401")
	rig.Holds(t, shown(signIn()), "status 403", "subject ann", noRedirect)
}

func TestAProviderForApproversAloneAdmitsNoCaller(t *testing.T) {
	s := newSite(t, newOpenID(t).settings(", approvers: [{subject: ann}]"))
	b := s.browser()
	page := b.Open(s.register().address())
	rig.Holds(t, shown(b.Submit(page, "", url.Values{"action": {"provider"}})), "status 403", noRedirect)
}

func TestSettingsThatStopTheStart(t *testing.T) {
	p := &openID{url: "http://127.0.0.1:1"}
	for _, tt := range []struct{ name, settings, want string }{
		{"a shared credential for anyone", "  headers: {X-Key: k-7731}\n" + p.settings(""), "login.users"},
		{"an empty list of users", asPerson + p.settings(", users: []"), "login.users"},
		{"a user who is nobody", p.settings(", users: [{read_only: true}]"), "either subject"},
		{"a claim without values", p.settings(", users: [{claim: groups}]"), "either subject"},
		{"a blank subject", p.settings(`, users: [{subject: "${WHO:-}"}]`), "subject"},
		{"a blank list", asPerson + p.settings(", users: "), "users"},
		{"anyone as approver", asPerson + p.settings(", approvers: [{anyone: true}]"), "cannot approve"},
		{"the login grant without a login", asPerson + tools, "login.issuer"},
		{"the login grant with keys alone", asPerson + withKeys, "login.issuer"},
		{"an exchange of our tokens", "  oauth: {grant: token_exchange, token_url: " + p.url + "}\n" + withKeys, "exchanged"},
		{"no keys", tools + "server: {oauth: {resource: " + resource + ", login: {keys: true}}}", "server.keys"},
		{"an empty login", strings.Replace(withKeys, "keys: true", "", 1), "no issuer"},
		{"no TLS", strings.Replace(withKeys, "https:", "http:", 1), "must be an https URL"},
		{"two issuers", withKeys + "    issuer: " + p.url, "issues the tokens itself"},
		{"a browser's scheme", asPerson + p.settings(", app_schemes: [javascript]"), "app_schemes"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := (&site{Rig: rig.New(t, paths, tt.settings)}).newReplica()
			rig.Holds(t, fmt.Sprint(err), tt.want)
		})
	}
}
