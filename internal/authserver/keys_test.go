package authserver_test

import (
	"encoding/base64"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	ok           = "status 200"
	badToken     = `error="invalid_token"`
	invalidGrant = `"error":"invalid_grant"`
	noRedirect   = "!Location:"
)

// inBubble runs a test on a clock of its own. The API's listener stays outside, and is not called.
func inBubble(t *testing.T, settings string, test func(*testing.T, *site)) {
	r := rig.New(t, paths, settings)
	synctest.Test(t, func(t *testing.T) {
		s := &site{Rig: r, t: t}
		s.restart(settings)
		test(t, s)
	})
}

func TestAClientFindsItsWayAndSignsInWithAKey(t *testing.T) {
	s := newSite(t, withKeys)
	rig.Holds(t, s.list(""), "status 401", `resource_metadata="`+issuer+`/.well-known/oauth-protected-resource/mcp"`)
	rig.Holds(t, s.send("GET", "/.well-known/oauth-protected-resource/mcp", "", ""),
		`"authorization_servers":["`+issuer+`"]`, `"resource":"`+resource+`"`)
	rig.Holds(t, s.send("GET", "/.well-known/oauth-authorization-server", "", ""),
		`"issuer":"`+issuer+`"`, `"code_challenge_methods_supported":["S256"]`, `iss_parameter_supported":true`)

	c := s.register()
	back := c.enter(" " + readerKey + "\n")
	rig.Holds(t, shown(back), "status 303", "Location:["+callback+"&code=", "!"+readerKey)
	if answer := back.Answer(); answer.Get("state") != "a b&c" || answer.Get("iss") != issuer {
		t.Errorf("the answer is %v", answer)
	}
	got := c.redeem(back)
	rig.Holds(t, got.text, "no-store", `"expires_in":900`, `"token_type":"Bearer"`)
	rig.Holds(t, s.list(got.Access), `"list"`, `!"create"`, `!"export"`)
	rig.Holds(t, s.call(got.Access, "list"), ok, "!isError")
	// Signing in again would not help, so the client is not asked to.
	rig.Holds(t, s.call(got.Access, "create"), "no tool", "!insufficient_scope")
	if sent := s.API.Take(); len(sent) != 1 || sent[0].Header.Get("Authorization") != "" {
		t.Errorf("the API got %v", sent)
	}
	rig.Holds(t, s.list(readerKey), ok)
	rig.Holds(t, s.list(got.Refresh), badToken)
	rig.Holds(t, s.list(back.Answer().Get("code")), badToken)

	grants, _ := store.NewFileStore(filepath.Join(s.Env["XDG_STATE_HOME"], "toolgate")).List(t.Context(), "login-grants")
	if len(grants) != 1 {
		t.Fatalf("%d grants are stored", len(grants))
	}
	for _, stored := range grants {
		refresh, access := strings.Split(got.Refresh, "_"), strings.Split(got.Access, "_")
		for _, secret := range []string{refresh[2], refresh[3], access[2], readerKey} {
			rig.Holds(t, string(stored)+s.Log.String(), "!"+secret)
		}
	}
}

func TestACodeIsBoundToItsRequest(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	back := c.enter(ownerKey)
	code := back.Answer().Get("code")
	for _, tt := range []struct{ name, parameter, value, want string }{
		{"a wrong verifier", "code_verifier", oauth2.GenerateVerifier(), invalidGrant},
		{"no verifier", "code_verifier", "", invalidGrant},
		{"the challenge as verifier", "code_verifier", oauth2.S256ChallengeFromVerifier(c.verifier), invalidGrant},
		{"another of the client's redirect URIs", "redirect_uri", "http://127.0.0.1/back", invalidGrant},
		{"a client that registered alike", "client_id", s.register().ID, invalidGrant},
		{"a client with a document", "client_id", "https://client.example/id.json", invalidGrant},
		{"an unknown client", "client_id", "notes", "invalid_client"},
		{"another resource", "resource", "https://other.example/mcp", "invalid_target"},
		{"another resource on this host", "resource", issuer + "/other/mcp", "invalid_target"},
		{"a changed code", "code", code + "A", invalidGrant},
		{"no code", "code", "", invalidGrant},
		{"a password", "grant_type", "password", "unsupported_grant_type"},
	} {
		t.Run(tt.name, func(t *testing.T) { rig.Holds(t, c.redeem(back, tt.parameter, tt.value).text, tt.want) })
	}
	got := c.redeem(back, "resource", "HTTPS://MCP.example:443/mcp/")
	// Someone who has only seen the code cannot end the sign-in with it.
	rig.Holds(t, c.redeem(back, "code_verifier", oauth2.GenerateVerifier()).text, invalidGrant)
	rig.Holds(t, s.list(got.Access), ok)

	rig.Holds(t, c.redeem(back).text, invalidGrant, "used before")
	rig.Holds(t, s.list(got.Access), badToken)
	rig.Holds(t, c.refresh(got.Refresh).text, invalidGrant)
}

func TestAReusedRefreshTokenEndsItsSignIn(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	first, unrelated := c.signIn(ownerKey), c.signIn(ownerKey)
	second := c.refresh(first.Refresh)
	rig.Holds(t, s.list(first.Access), ok)
	third := c.refresh(second.Refresh)

	// None of these is a reuse.
	rig.Holds(t, s.register().refresh(third.Refresh).text, invalidGrant)
	rig.Holds(t, c.refresh(third.Access).text, invalidGrant)
	rig.Holds(t, c.refresh("tgr_"+strings.Split(third.Access, "_")[1]+"_A_A").text, invalidGrant)
	rig.Holds(t, s.list(third.Access), ok)

	rig.Holds(t, c.refresh(first.Refresh).text, invalidGrant, "used before")
	rig.Holds(t, s.list(third.Access), badToken)
	rig.Holds(t, c.refresh(third.Refresh).text, invalidGrant)
	rig.Holds(t, s.list(unrelated.Access), ok)
}

func TestOfManyTriesAtOnceOneGetsTokens(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	back, got := c.enter(ownerKey), c.signIn(ownerKey)
	for name, try := range map[string]func() tokens{
		"code":          func() tokens { return c.redeem(back) },
		"refresh token": func() tokens { return c.refresh(got.Refresh) },
	} {
		var issued atomic.Int32
		var tries sync.WaitGroup
		for range 8 {
			tries.Go(func() {
				if try().Access != "" {
					issued.Add(1)
				}
			})
		}
		tries.Wait()
		if issued.Load() != 1 {
			t.Errorf("one %s gave tokens %d times", name, issued.Load())
		}
	}
}

func TestEverythingExpires(t *testing.T) {
	inBubble(t, withKeys, func(t *testing.T, s *site) {
		const day = 24 * time.Hour
		c, b := s.register(), s.browser()
		page, back := b.Open(c.address()), c.enter(ownerKey)
		busy, idle := c.signIn(ownerKey), c.signIn(ownerKey)
		time.Sleep(2 * time.Minute)
		rig.Holds(t, c.redeem(back).text, invalidGrant)
		rig.Holds(t, s.list(busy.Access), ok)
		time.Sleep(13 * time.Minute)
		rig.Holds(t, s.list(busy.Access), badToken, "expired")
		rig.Holds(t, shown(b.Submit(page, "", url.Values{"key": {ownerKey}})), "start again", noRedirect)
		for range 3 {
			time.Sleep(29 * day)
			busy = c.refresh(busy.Refresh)
			rig.Holds(t, s.list(busy.Access), ok)
		}
		rig.Holds(t, c.refresh(idle.Refresh).text, invalidGrant)
		time.Sleep(3 * day)
		rig.Holds(t, c.refresh(busy.Refresh).text, invalidGrant)
		rig.Holds(t, s.list(c.signIn(ownerKey).Access), ok)
	})
}

func TestTokensFollowTheSettings(t *testing.T) {
	for _, tt := range []struct{ name, old, new, want, wantRefresh string }{
		{"a restart", "", "", `"create"`, ok},
		{"a narrower key", "approves: true", "read_only: true", `!"create"`, ok},
		{"a changed key", ownerKey, ownerKey + "2", badToken, invalidGrant},
		{"a withdrawn key", "- {name: owner", "# {name: owner", badToken, invalidGrant},
		{"another resource with the same keys and store", "/mcp\n", "/other/mcp\n", badToken, "invalid_client"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := newSite(t, withKeys)
			c := s.register()
			got := c.signIn(ownerKey)
			s.restart(strings.Replace(withKeys, tt.old, tt.new, 1))
			rig.Holds(t, s.list(got.Access), tt.want)
			rig.Holds(t, c.refresh(got.Refresh).text, tt.wantRefresh)
		})
	}
}

func TestRevocation(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	revoke := func(c *client, token string) string {
		return c.post("/oauth/revoke", url.Values{"token": {token}}).text
	}
	first, second := c.signIn(ownerKey), c.signIn(ownerKey)
	rig.Holds(t, revoke(s.register(), first.Refresh), invalidGrant)
	rig.Holds(t, revoke(c, first.Access+"A"), ok)
	rig.Holds(t, s.list(first.Access), ok)
	rig.Holds(t, revoke(c, first.Refresh), ok)
	rig.Holds(t, s.list(first.Access), badToken)
	rig.Holds(t, revoke(c, second.Access), ok)
	rig.Holds(t, c.refresh(second.Refresh).text, invalidGrant)
}

func TestAuthorizationRequestsThatAreRefused(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	for _, uri := range []string{
		"https://other.example/back?app=1", callback + "&more=1", "https://client.example/back", "",
		"https://client.example:444/back?app=1", "https://CLIENT.example/back?app=1", callback + "#",
		"http://127.0.0.1:9/back/", "http://localhost:9/back", "http://127.0.0.1:9@other.example/back",
	} {
		rig.Holds(t, shown(s.browser().Open(c.address("redirect_uri", uri))), "status 400", noRedirect, "!<a ", "!<form")
	}
	rig.Holds(t, shown(s.browser().Open(c.address()+"&redirect_uri=x")), "twice", noRedirect)
	rig.Holds(t, shown(s.browser().Open(c.address("client_id", c.ID[1:]))), "not registered", noRedirect)

	const native = "http://127.0.0.1:51234/back"
	for _, tt := range []struct{ parameter, value, want string }{
		{"code_challenge", "", "invalid_request"},
		{"code_challenge", "short", "invalid_request"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"code_challenge_method", "", "invalid_request"},
		{"response_type", "token", "unsupported_response_type"},
		{"resource", "https://other.example/mcp", "invalid_target"},
	} {
		// A link to this server must not lead to a stranger's site by itself.
		rig.Holds(t, shown(s.browser().Open(c.address(tt.parameter, tt.value))), "status 400", noRedirect, "error="+tt.want)
		back := s.browser().Open(c.address(tt.parameter, tt.value, "redirect_uri", native))
		rig.Holds(t, back.Location(), native+"?error="+tt.want, "iss=", "state=", "!code=t")
	}
	rig.Holds(t, c.redeem(c.enter(ownerKey, "redirect_uri", native), "redirect_uri", native).text, ok)
}

func TestConsentIsForOneClientInOneBrowser(t *testing.T) {
	s := newSite(t, withKeys)
	mine := s.register()
	other := s.registerAs(`{"redirect_uris":["https://other.example/back"]}`)
	key := url.Values{"key": {ownerKey}}
	b := s.browser()
	page := b.Open(mine.address())
	rig.Holds(t, shown(page), "X-Frame-Options:[DENY]", "frame-ancestors 'none'", "__Host-", "HttpOnly; Secure", "!<script")

	// Having allowed one client, the person is asked again for the next, and for the same.
	rig.Holds(t, b.Submit(page, "", key).Location(), callback+"&code=")
	rig.Holds(t, shown(b.Open(other.address("redirect_uri", ""))), "other.example", "<form", noRedirect)
	rig.Holds(t, shown(b.Open(mine.address())), "<form", noRedirect)

	foreign := s.browser().Open(other.address("redirect_uri", ""))
	rig.Holds(t, shown(b.Submit(foreign, "", key)), "another browser", noRedirect)
	rig.Holds(t, shown(s.browser().Submit(page, "", key)), "another browser", noRedirect)
	rig.Holds(t, shown(b.Submit(page, "", key, "Sec-Fetch-Site", "same-site")), "status 403", noRedirect)
	rig.Holds(t, shown(b.Submit(page, "", key, "Origin", "https://other.example")), "status 403", noRedirect)
	rig.Holds(t, shown(b.Submit(page, "", with(key, "request", other.ID))), "status 403", noRedirect)
	// Only the signed field counts.
	swapped := with(key, "client_id", other.ID, "redirect_uri", "https://other.example/back")
	rig.Holds(t, b.Submit(page, "", swapped).Location(), callback+"&code=")
}

func TestDecliningLeadsToNoStrangersSite(t *testing.T) {
	s := newSite(t, withKeys)
	c, b := s.register(), s.browser()
	cancel := url.Values{"action": {"cancel"}}
	rig.Holds(t, shown(b.Submit(b.Open(c.address()), "", cancel)), noRedirect, "<a ", "error=access_denied", "!code=")
	native := b.Open(c.address("redirect_uri", "http://127.0.0.1:7/back"))
	rig.Holds(t, b.Submit(native, "", cancel).Location(), "http://127.0.0.1:7/back?error=access_denied", "!code=")
}

func TestRemovingTheScopesWidensNoToken(t *testing.T) {
	s := newSite(t, withKeys+"    scopes: {read: {read_only: true}, write: {}}\n")
	c := s.register()
	read := c.signIn(ownerKey, "scope", "read")
	s.restart(withKeys)
	rig.Holds(t, s.call(read.Access, "create"), badToken)
	rig.Holds(t, c.refresh(read.Refresh).text, invalidGrant)
}

func TestAStrangerLearnsNoAddressFromADocument(t *testing.T) {
	s := newSite(t, withKeys)
	own, _ := url.Parse(s.API.URL)
	page := s.browser().Open(s.register().address("client_id", "https://"+own.Host+"/id.json"))
	rig.Holds(t, shown(page), "status 400", "cannot be read", "!127.0.0.1")
	rig.Holds(t, s.Log.String(), "127.0.0.1")
}

func TestAClientsWordsStayText(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.registerAs(`{"client_name":"<b>A&B\u202e\"` + strings.Repeat("x", 500) + `","redirect_uris":["http://localhost/"]}`)
	rig.Holds(t, s.browser().Open(c.address("redirect_uri", "http://localhost:7/")).Text,
		"&lt;b&gt;A&amp;B", "!<b>", "!\u202e", "!"+strings.Repeat("x", 100), "localhost:7", "your own computer")
}

func TestRegistration(t *testing.T) {
	s := newSite(t, strings.Replace(withKeys, "keys: true", "keys: true, app_schemes: [com.example.app]", 1))
	for _, uri := range []string{
		"http://client.example/", "http://localhost.example/", "javascript:alert(1)", "other.app:/back", "/back", "https:///",
		"https://a@client.example/", "https://client.example/#", "https://clíent.example/", "https://cl%C3%ADent.example/",
	} {
		rig.Holds(t, shown(s.tryRegister(`{"redirect_uris":["`+uri+`"]}`)), "status 400", "invalid_redirect_uri")
	}
	many := `{"redirect_uris":[` + strings.Repeat(`"https://client.example/back",`, 200) + `"https://a.example"]}`
	for _, metadata := range []string{"", "[]", "{}", `{"redirect_uris":"x"}`, many, strings.Repeat(" ", 20000) + "{}"} {
		rig.Holds(t, shown(s.tryRegister(metadata)), "status 400")
	}
	rig.Holds(t, s.tryRegister(`{"redirect_uris":["other.app:/back","com.example.app:/back"]}`).Text,
		`"redirect_uris":["com.example.app:/back"]`, "!client_secret")

	// Whatever strangers register and begin, the store holds only the signing key.
	for range 50 {
		s.browser().Open(s.register().address())
	}
	var stored []string
	err := fs.WalkDir(os.DirFS(s.Env["XDG_STATE_HOME"]), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".json") {
			stored = append(stored, path)
		}
		return err
	})
	if err != nil || len(stored) != 1 {
		t.Errorf("stored %v: %v", stored, err)
	}
}

func TestAClientWithASecretMustShowIt(t *testing.T) {
	s := newSite(t, withKeys)
	const metadata = `{"token_endpoint_auth_method":"client_secret_post","redirect_uris":["` + callback + `"]}`
	c := s.registerAs(metadata)
	back := c.enter(ownerKey)
	for _, secret := range []string{"", c.ID, s.registerAs(metadata).Secret} {
		rig.Holds(t, c.redeem(back, "client_secret", secret).text, "status 401", "invalid_client")
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.redeem(back).Refresh}}
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(c.ID+":"+c.Secret))
	rig.Holds(t, shown(s.browser().Send("POST", issuer+"/oauth/token", form.Encode(), "Authorization", basic)), ok)
}

func TestGuessingIsBoundedAndLocksNoLongKeyOut(t *testing.T) {
	inBubble(t, withKeys, func(t *testing.T, s *site) {
		s.replicas = s.replicas[:1]
		c := s.register()
		for range 15 {
			c.signIn(readerKey)
		}
		for _, digit := range "0123456789" {
			rig.Holds(t, shown(c.enter("a-guess-"+string(digit))), "status 403", "not one of", "<form", "!a-guess")
		}
		rig.Holds(t, shown(c.enter("a-guess-x")), "status 429")
		rig.Holds(t, shown(c.enter(readerKey)), "status 429")
		c.signIn(ownerKey)
		time.Sleep(time.Minute)
		c.signIn(readerKey)
	})
}

func TestATokenCountsAsItsKeyAndApprovesNothing(t *testing.T) {
	s := newSite(t, withKeys+"budgets: [{tools: [create], max: 1, per: 1h}]\n")
	token := s.register().signIn(ownerKey).Access
	rig.Holds(t, s.call(token, "create"), "!isError")
	rig.Holds(t, s.call(ownerKey, "create"), "budget")
	rig.Holds(t, s.call(s.register().signIn(ownerKey).Access, "create"), "budget")

	rig.Holds(t, s.call(token, "clear"), issuer+"/approvals")
	rig.Holds(t, s.send("GET", "/approvals", token, ""), "status 403")
	rig.Holds(t, s.send("GET", "/metrics", token, ""), "status 403")
	rig.Holds(t, s.approveFirst(ownerKey), "status 403")
	if sent := s.API.Take(); len(sent) != 1 {
		t.Errorf("the API got %v", sent)
	}
}

func (s *site) approveFirst(bearer string) string {
	s.t.Helper()
	open := s.send("GET", "/approvals", bearer, "")
	id := regexp.MustCompile(`"id":"([^"]+)"`).FindStringSubmatch(open)
	if id == nil {
		s.t.Fatal(open)
	}
	return s.send("POST", "/approvals/"+id[1], bearer, `{"decision":"approve"}`)
}

func TestScopesNarrowAndNeverWiden(t *testing.T) {
	s := newSite(t, withKeys+"    scopes: {read: {read_only: true}, write: {}, admin: {groups: [admin]}}\n")
	rig.Holds(t, s.list(""), `scope="read"`)
	c := s.register()
	read := c.signIn(ownerKey, "scope", "read offline_access")
	rig.Holds(t, read.text, `"scope":"read"`)
	rig.Holds(t, s.list(read.Access), `"export"`, `!"create"`)
	rig.Holds(t, s.call(read.Access, "create"), "status 403", `scope="read write"`)
	rig.Holds(t, c.refresh(read.Refresh, "scope", "write").text, "invalid_scope")

	rig.Holds(t, s.list(c.signIn(readerKey, "scope", "write").Access), `"list"`, `!"create"`, `!"export"`)
	rig.Holds(t, s.list(c.signIn(readerKey, "scope", "admin").Access), ok, `!"list"`, `!"export"`)

	// The person adds a scope that the client would not know to ask for.
	b := s.browser()
	page := b.Open(c.address("scope", "read"))
	rig.Holds(t, page.Text, `name="scope:write"`, "!checked")
	both := c.redeem(b.Submit(page, "", url.Values{"key": {ownerKey}, "scope:write": {"on"}}))
	rig.Holds(t, s.list(both.Access), `"create"`)
	rig.Holds(t, s.list(c.refresh(both.Refresh, "scope", "read").Access), `"list"`, `!"create"`)
}

func TestAStoreThatFailsIsNoReasonToSignInAgain(t *testing.T) {
	s := newSite(t, withKeys)
	c := s.register()
	got := c.signIn(ownerKey)
	grants, _ := filepath.Glob(filepath.Join(s.Env["XDG_STATE_HOME"], "toolgate", "login-grants", "*.json"))
	if err := os.WriteFile(grants[0], []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Holds(t, s.list(got.Access), "status 503", "!Www-Authenticate", "!"+s.Env["XDG_STATE_HOME"])
	rig.Holds(t, c.refresh(got.Refresh).text, "status 503")
}
