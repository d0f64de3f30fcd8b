package access_test

import (
	"crypto/ed25519"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	issuerName = "https://login.example"
	resource   = "https://mcp.example/mcp"
	clientID   = "7c1f-app"
)

type claims = map[string]any

// issuer publishes one key on loopback, or answers 500 while it is down.
type issuer struct {
	url    string
	key    atomic.Pointer[jose.JSONWebKey]
	isDown atomic.Bool
}

func newKey(id string) *jose.JSONWebKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return &jose.JSONWebKey{Key: key, KeyID: id}
}

func startIssuer(t *testing.T) *issuer {
	i := &issuer{}
	i.key.Store(newKey("first"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close") // an idle connection would keep a test's clock from moving
		if i.isDown.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(claims{"keys": []any{claims{"kty": "of the future"}, i.key.Load().Public()}})
	}))
	t.Cleanup(server.Close)
	i.url = server.URL
	return i
}

func (i *issuer) settings(audience string, scopes map[string]profile.Rights) profile.Server {
	oauth := profile.OAuthServer{Issuer: issuerName, Resource: resource, Audience: audience, JWKSURL: i.url, Scopes: scopes}
	return profile.Server{OAuth: oauth}
}

// signed returns a request with a good token, but for the changes to its claims.
func signed(t *testing.T, key *jose.JSONWebKey, mediaType string, changes claims) *http.Request {
	t.Helper()
	all := claims{"iss": issuerName, "aud": []string{resource, clientID}, "sub": "ann", "exp": time.Now().Add(24 * time.Hour).Unix()}
	maps.Copy(all, changes)
	payload, _ := json.Marshal(all)
	options := new(jose.SignerOptions).WithType(jose.ContentType(mediaType))
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, options)
	if err != nil {
		t.Fatal(err)
	}
	token, err := signer.Sign(payload)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := token.CompactSerialize()
	return request("Bearer " + text)
}

func TestOnlyAnAccessTokenGivesAccess(t *testing.T) {
	i := startIssuer(t)
	for _, tt := range []struct {
		name, audience, mediaType string
		claims                    claims
		want                      string
	}{
		{"a plain token", clientID, "JWT", nil, "oauth:ann"},
		{"a labelled one", clientID, "at+jwt", claims{"nonce": "n"}, "oauth:ann"},
		{"one with a scope and a nonce", clientID, "JWT", claims{"scp": "x", "nonce": "n", "name": "Ann"}, "oauth:ann"},
		{"one for this URL that names a person", "", "JWT", claims{"email": "a@example.com"}, "oauth:ann"},
		{"an application's, from Entra", clientID, "JWT", claims{"uti": "u", "azp": "c", "roles": []string{"x"}}, "oauth:ann"},
		{"an ID token with a nonce", "", "JWT", claims{"nonce": "n"}, "401"},
		{"one with a hash", clientID, "JWT", claims{"at_hash": "h", "scope": "x"}, "401"},
		{"one that names a person", clientID, "JWT", claims{"email": "a@example.com", "azp": clientID}, "401"},
		{"one from Entra", clientID, "JWT", claims{"uti": "u", "roles": []string{"x"}}, "401"},
		{"one from Cognito", clientID, "JWT", claims{"token_use": "id"}, "401"},
		{"a refresh token from Keycloak", clientID, "JWT", claims{"typ": "Refresh", "scope": "x"}, "401"},
		{"a logout token", clientID, "logout+jwt", nil, "401"},
		{"an expired token", "", "at+jwt", claims{"exp": 1}, "401"},
		{"one for another audience", "", "at+jwt", claims{"aud": clientID}, "401"},
		{"one of another issuer", "", "at+jwt", claims{"iss": issuerName + "/"}, "401"},
	} {
		a := newAuthenticator(t, i.settings(tt.audience, nil), &profile.Profile{})
		if got := verdict(a, signed(t, i.key.Load(), tt.mediaType, tt.claims)); got != tt.want {
			t.Errorf("%s: got %s; want %s", tt.name, got, tt.want)
		}
	}
}

func TestScopesAndRoles(t *testing.T) {
	i := startIssuer(t)
	scopes := map[string]profile.Rights{
		"api://app/read": {ReadOnly: true}, "api://app/write": {}, "plain": {}, "api://a/twin": {}, "api://b/twin": {},
	}
	a := newAuthenticator(t, i.settings("", scopes), &profile.Profile{})
	for _, tt := range []struct {
		claims claims
		want   string
	}{
		{claims{"scope": "openid plain api://app/read"}, "plain api://app/read"},
		{claims{"scp": []string{"plain"}}, "plain"},
		{claims{"scp": "read other"}, "api://app/read"},
		{claims{"roles": []string{"write", "plain"}}, "api://app/write plain"},
		{claims{"scp": "read", "roles": []string{"write"}}, "api://app/read"},
		{claims{"scp": "twin app app/read"}, ""},
		{claims{"scope": "write"}, ""},
	} {
		caller, denial := a.Authenticate(signed(t, i.key.Load(), "JWT", tt.claims))
		if denial != nil && (tt.want != "" || denial.Status != http.StatusForbidden) {
			t.Errorf("%v: got %v", tt.claims, denial)
		}
		if denial == nil && strings.Join(caller.Scopes, " ") != tt.want {
			t.Errorf("%v: got %q; want %q", tt.claims, caller.Scopes, tt.want)
		}
	}
}

func TestChallengesAskForTheLeast(t *testing.T) {
	i := startIssuer(t)
	read, all := profile.Rights{ReadOnly: true}, profile.Rights{}
	groups := func(names ...string) profile.Rights { return profile.Rights{Groups: append([]string{}, names...)} }
	for want, scopes := range map[string]map[string]profile.Rights{
		"read":         {"all": all, "issues": groups("issues"), "read": read},
		"issues repos": {"all": all, "both": groups("issues", "repos"), "issues": groups("issues"), "repos": groups("repos")},
		"all":          {"all": all, "also-all": all, "none": groups()},
	} {
		a := newAuthenticator(t, i.settings("", scopes), &profile.Profile{})
		_, denial := a.Authenticate(request(""))
		if got := a.Challenge(denial); !strings.HasSuffix(got, ` scope="`+want+`"`) {
			t.Errorf("got %s; want the scope %s", got, want)
		}
	}
	a := newAuthenticator(t, i.settings("", map[string]profile.Rights{"all": all, "issues": groups("issues"), "read": read}), &profile.Profile{})
	caller, _ := a.Authenticate(signed(t, i.key.Load(), "JWT", claims{"scope": "read"}))
	if got := a.Challenge(a.DenyTool(caller, "issues", false)); !strings.HasSuffix(got, ` scope="read issues"`) {
		t.Errorf("for a write, got %s", got)
	}
}

func TestKeysThroughOutagesAndRotation(t *testing.T) {
	i := startIssuer(t)
	synctest.Test(t, func(t *testing.T) {
		settings := i.settings("", nil)
		a := newAuthenticator(t, settings, &profile.Profile{})
		first, second := i.key.Load(), newKey("second")
		expect := func(when string, key *jose.JSONWebKey, want string) {
			t.Helper()
			if got := verdict(a, signed(t, key, "JWT", claims{"exp": 1 << 40})); got != want {
				t.Errorf("%s: got %s; want %s", when, got, want)
			}
		}
		i.isDown.Store(true)
		expect("with the keys down from the start", first, "503")
		i.isDown.Store(false)
		time.Sleep(time.Second)
		expect("a second after they are back", first, "oauth:ann")
		expect("with an unknown key", second, "401")

		i.isDown.Store(true)
		time.Sleep(20 * time.Minute)
		a, _ = access.NewAuthenticator(&settings, []*profile.Profile{{}}, a)
		expect("in an outage and after a reload, with a known key", first, "oauth:ann")
		expect("in an outage, with a forgery under a known key's id", newKey("first"), "401")
		expect("in an outage, with an unknown key", second, "503")
		time.Sleep(time.Hour)
		expect("after an hour of outage", first, "503")

		i.isDown.Store(false)
		time.Sleep(time.Second)
		expect("after the outage", first, "oauth:ann")
		i.key.Store(second)
		expect("with a new key", second, "oauth:ann")
		time.Sleep(15 * time.Minute)
		expect("with a withdrawn key", first, "401")
	})
}
