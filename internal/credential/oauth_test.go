package credential_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// issuer is an authorization server that replaces each refresh token, and refuses an old one.
type issuer struct {
	*rig.API

	mu        sync.Mutex
	issued    int
	challenge string
	revoked   string
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{API: rig.NewAPI(t)}
	i.Answer(i.serve)
	return i
}

func (i *issuer) serve(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	status, body := http.StatusOK, "{}"
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		status = http.StatusNotFound
	case "/.well-known/oauth-authorization-server":
		body = fmt.Sprintf(`{"issuer":"%[1]s","token_endpoint":"%[1]s/token","authorization_endpoint":"%[1]s/authorize",
			"device_authorization_endpoint":"%[1]s/device","revocation_endpoint":"%[1]s/revoke"}`, i.URL)
	case "/authorize":
		i.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=the-code&state="+r.FormValue("state"), http.StatusFound)
		return
	case "/device":
		body = `{"device_code":"the-device","user_code":"WDJB","verification_uri":"` + i.URL + `/enter","interval":1}`
	case "/revoke":
		i.revoked = r.FormValue("token")
	case "/token":
		status, body = http.StatusBadRequest, `{"error":"invalid_grant"}`
		if i.grants(r) {
			i.issued++
			status = http.StatusOK
			body = fmt.Sprintf(`{"access_token":"access-%[1]d","refresh_token":"refresh-%[1]d","expires_in":3600}`, i.issued)
		}
	}
	rig.JSON(status, body)(w, r)
}

func (i *issuer) grants(r *http.Request) bool {
	switch r.FormValue("grant_type") {
	case "refresh_token":
		return r.FormValue("refresh_token") == "refresh-"+strconv.Itoa(i.issued)
	case "authorization_code":
		return r.FormValue("code") == "the-code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge
	case "urn:ietf:params:oauth:grant-type:device_code":
		return r.FormValue("device_code") == "the-device"
	}
	return true
}

// rigFor returns a rig whose profile has an OAuth client of the issuer, with these further keys.
func (i *issuer) rigFor(t *testing.T, keys string) *rig.Rig {
	return newRig(t, "  oauth: {issuer: '"+i.URL+"', client_id: toolgate, "+keys+"}")
}

func load(t *testing.T, r *rig.Rig) *profile.Profile {
	t.Helper()
	p, err := profile.Load(r.Profile(), profile.Options{Env: r.LookUp})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// authorization returns the Authorization header that a new provider gives a caller, or the error.
func authorization(t *testing.T, r *rig.Rig, cache *credential.Cache, caller credential.Identity) string {
	t.Helper()
	provider, err := credential.NewProvider(load(t, r), credential.Options{Cache: cache, Network: http.DefaultTransport})
	if err != nil {
		t.Fatal(err)
	}
	credentials, err := provider.For(t.Context(), nil, caller)
	if err != nil {
		return err.Error()
	}
	request := &http.Request{Header: http.Header{}}
	credentials.AddTo(request)
	return request.Header.Get("Authorization")
}

func TestTokenOutlivesAReloadUnlessItsSettingsChange(t *testing.T) {
	i := newIssuer(t)
	cache := credential.NewCache(store.NewMemoryStore())
	for _, step := range []struct{ keys, caller, want string }{
		{"client_secret: a", "", "Bearer access-1"},
		{"client_secret: a", "", "Bearer access-1"},
		{"client_secret: a, scopes: [admin]", "", "Bearer access-2"},
		{"client_secret: b", "", "Bearer access-3"},
		{"client_secret: a, grant: token_exchange", "ann", "Bearer access-4"},
		{"client_secret: a, grant: token_exchange", "bob", "Bearer access-5"},
		{"client_secret: a, grant: token_exchange", "ann", "Bearer access-4"},
		{"client_secret: a, grant: token_exchange", "", "must sign in"},
	} {
		rig.Holds(t, authorization(t, i.rigFor(t, step.keys), cache, credential.Identity{Token: step.caller}), step.want)
	}
}

func TestLoginGrantUsesOnlyTheCallersToken(t *testing.T) {
	p := load(t, newRig(t, ""))
	p.API.OAuth.Grant = profile.GrantLogin
	provider, err := credential.NewProvider(p, credential.Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = provider.For(t.Context(), nil, credential.Identity{Token: "for-toolgate"})
	rig.Holds(t, fmt.Sprint(err), "must sign in")
	credentials, err := provider.For(t.Context(), nil, credential.Identity{Token: "for-toolgate", Upstream: "for-the-api"})
	if err != nil {
		t.Fatal(err)
	}
	request := &http.Request{Header: http.Header{}}
	credentials.AddTo(request)
	rig.Holds(t, fmt.Sprint(request.Header, credentials.Secrets), "[Bearer for-the-api]", "[for-the-api]", "!for-toolgate")
}

func TestReadIsRepeatedOnceAndAWriteNever(t *testing.T) {
	r := newIssuer(t).rigFor(t, "client_secret: s3cr3t-77").Open()
	r.API.Answer(accepting("Authorization", "Bearer access-2"))
	expect(t, r, "list", false, 2, "!access-")
	r.API.Answer(accepting("Authorization", "Bearer access-3"))
	expect(t, r, "create", true, 1, "can be made again", "!access-")
	expect(t, r, "create", false, 1)
	r.API.Answer(accepting("Authorization", "never"))
	expect(t, r, "list", true, 2, "401", "!access-")
}

func TestClientSecretReachesEachKindOfProvider(t *testing.T) {
	const secret = "a+b/c=="
	for name, secretOf := range map[string]func(*http.Request) string{
		"one that unescapes Basic": func(r *http.Request) string {
			_, password, _ := r.BasicAuth()
			password, _ = url.QueryUnescape(password)
			return password
		},
		"one that does not":       func(r *http.Request) string { _, password, _ := r.BasicAuth(); return password },
		"one that reads the form": func(r *http.Request) string { return r.FormValue("client_secret") },
	} {
		t.Run(name, func(t *testing.T) {
			i := newIssuer(t)
			i.Answer(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/token" && secretOf(r) != secret {
					rig.JSON(http.StatusUnauthorized, `{"error":"invalid_client"}`)(w, r)
					return
				}
				i.serve(w, r)
			})
			rig.Holds(t, authorization(t, i.rigFor(t, "client_secret: '"+secret+"'"), nil, credential.Identity{}), "Bearer access-1")
		})
	}
}

// Each rig stands for a process: they share only the state folder.
func TestRefreshTokenIsSpentOnceByManyCallsAndProcesses(t *testing.T) {
	i, state := newIssuer(t), t.TempDir()
	start := func() *rig.Rig {
		r := i.rigFor(t, "grant: refresh_token, refresh_token: refresh-0")
		r.Env["XDG_STATE_HOME"] = state
		return r.Open()
	}
	processes := []*rig.Rig{start(), start(), start()}
	for round := 1; round <= 3; round++ {
		var calls sync.WaitGroup
		for _, r := range processes {
			r.API.Answer(accepting("Authorization", "Bearer access-"+strconv.Itoa(round)))
			for range 4 {
				calls.Go(func() {
					if out := r.Call("list", "{}"); out.IsError {
						t.Errorf("round %d: %s", round, out.Text)
					}
				})
			}
		}
		calls.Wait()
	}
	restarted := start()
	restarted.API.Answer(rig.JSON(http.StatusOK, `{"seen":"access-3 refresh-3"}`))
	rig.Holds(t, expect(t, restarted, "list", false, 1, "!-3")[0].Header.Get("Authorization"), "access-3")

	err := filepath.Walk(filepath.Join(state, "toolgate"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others may use %s: %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestRefreshTokenIsNotSentAgainAfterALostReply(t *testing.T) {
	i := newIssuer(t)
	i.Answer(rig.JSON(http.StatusBadGateway, "{}"))
	r := i.rigFor(t, "grant: refresh_token, refresh_token: refresh-0, client_secret: a+b, token_url: '"+i.URL+"/token'")
	expect(t, r.Open(), "list", true, 0, "502")
	if requests := i.Take(); len(requests) != 1 {
		t.Errorf("the issuer got %d requests", len(requests))
	}
}

// visit plays the browser, and returns the last status.
func visit(t *testing.T, address string) int {
	t.Helper()
	reply, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestLoginByBrowserUntilLogout(t *testing.T) {
	i := newIssuer(t)
	r := i.rigFor(t, "grant: authorization_code, scopes: [read]").Open()
	expect(t, r, "list", true, 0, "toolgate login "+r.Profile())

	err := credential.Login(t.Context(), load(t, r), http.DefaultTransport, func(address, _ string) {
		rig.Holds(t, address, "code_challenge_method=S256", "scope=read")
		u, _ := url.Parse(address)
		if status := visit(t, u.Query().Get("redirect_uri")+"?code=planted&state=guessed"); status != http.StatusBadRequest {
			t.Errorf("an answer with another state got %d", status)
		}
		visit(t, address)
	})
	if err != nil {
		t.Fatal(err)
	}
	r.API.Answer(accepting("Authorization", "Bearer access-1"))
	expect(t, r, "list", false, 1, "!access-1")
	r.API.Answer(accepting("Authorization", "Bearer access-2"))
	expect(t, r, "list", false, 2)

	wasSignedIn, err := credential.Logout(t.Context(), load(t, r), http.DefaultTransport)
	i.mu.Lock()
	defer i.mu.Unlock()
	if !wasSignedIn || err != nil || i.revoked != "refresh-2" {
		t.Errorf("logout gave %v, %v, and revoked %q", wasSignedIn, err, i.revoked)
	}
	expect(t, r, "list", true, 0, "toolgate login")
}

func TestLoginRefusesABadAnswer(t *testing.T) {
	for query, want := range map[string]string{
		"code=the-code&iss=https://other.test": "another issuer",
		"error=access_denied":                  "denied",
		"error=invalid_scope":                  "invalid_scope",
		"code=another-code":                    "invalid_grant",
	} {
		r := newIssuer(t).rigFor(t, "grant: authorization_code")
		err := credential.Login(t.Context(), load(t, r), http.DefaultTransport, func(address, _ string) {
			u, _ := url.Parse(address)
			visit(t, u.Query().Get("redirect_uri")+"?state="+u.Query().Get("state")+"&"+query)
		})
		rig.Holds(t, fmt.Sprint(err), want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	p := load(t, newIssuer(t).rigFor(t, "grant: authorization_code"))
	if err := credential.Login(ctx, p, http.DefaultTransport, func(_, _ string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted login gave %v", err)
	}
}

func TestLoginByDeviceCodeUntilItIsWithdrawn(t *testing.T) {
	i := newIssuer(t)
	r := i.rigFor(t, "grant: device_code").Open()
	var shown string
	if err := credential.Login(t.Context(), load(t, r), http.DefaultTransport, func(address, code string) {
		shown = address + " " + code
	}); err != nil {
		t.Fatal(err)
	}
	rig.Holds(t, shown, "/enter WDJB")
	rig.Holds(t, expect(t, r, "list", false, 1)[0].Header.Get("Authorization"), "access-1")

	i.mu.Lock()
	i.issued = 100
	i.mu.Unlock()
	r.API.Answer(accepting("Authorization", "never"))
	expect(t, r, "list", true, 1, "withdrawn", "toolgate login")
	i.Take()
	expect(t, r, "list", true, 0, "toolgate login")
	if requests := i.Take(); requests != nil {
		t.Errorf("the dead token was tried again: %v", requests)
	}
}
