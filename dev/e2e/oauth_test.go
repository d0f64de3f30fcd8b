package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"golang.org/x/oauth2"
)

// oauthResource stands for the server's public URL. Nothing connects to it.
const oauthResource = "https://notes.example.com/mcp"

// oauthSetup is toolgate as a resource server, between a real issuer and the API.
type oauthSetup struct {
	issuer *mockoidc.MockOIDC
	api    *notesAPI
	httpGateway
}

func startOAuthSetup(t *testing.T, scopes string) oauthSetup {
	issuer, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = issuer.Shutdown() })
	api := startNotesAPI(t)
	// This issuer names the client as a token's audience.
	profile := api.profile(t, fmt.Sprintf("server:\n  oauth: {issuer: %q, resource: %q, audience: %q, %s}", issuer.Issuer(), oauthResource, issuer.ClientID, scopes))
	return oauthSetup{issuer, api, startHTTPGateway(t, nil, profile)}
}

// claims returns those of a good token, with changes.
func (s oauthSetup) claims(changes jwt.MapClaims) jwt.MapClaims {
	claims := jwt.MapClaims{"iss": s.issuer.Issuer(), "aud": s.issuer.ClientID, "sub": "subject", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

// discoverIssuer follows the challenge to the metadata, as a client does that knows only the server's URL.
func (s oauthSetup) discoverIssuer(t *testing.T) string {
	denied, _ := rawCaller{url: s.url}.send(t.Context(), "get_note", map[string]any{"id": 1}, nil)
	link := regexp.MustCompile(`^Bearer .*resource_metadata="https://notes\.example\.com(/.+?)"`).FindStringSubmatch(denied.header.Get("WWW-Authenticate"))
	if denied.status != http.StatusUnauthorized || link == nil {
		t.Fatalf("with no token: got %d and %v; want 401 and a link to the metadata", denied.status, denied.header)
	}
	response, err := oneShotClient().Get(strings.TrimSuffix(s.url, "/mcp") + link[1])
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var metadata struct {
		Resource string   `json:"resource"`
		Issuers  []string `json:"authorization_servers"`
	}
	if err := json.NewDecoder(response.Body).Decode(&metadata); err != nil || metadata.Resource != oauthResource || len(metadata.Issuers) != 1 {
		t.Fatalf("the metadata is %+v (%v)", metadata, err)
	}
	return metadata.Issuers[0]
}

// signIn runs the authorization code flow with PKCE.
func (s oauthSetup) signIn(t *testing.T, issuer string) string {
	provider, err := oidc.NewProvider(t.Context(), issuer)
	if err != nil {
		t.Fatal(err)
	}
	config := oauth2.Config{ClientID: s.issuer.ClientID, ClientSecret: s.issuer.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: s.api.url + "/callback", Scopes: []string{"openid"}}
	verifier, browser := oauth2.GenerateVerifier(), oneShotClient()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := browser.Get(config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", oauthResource)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	callback, err := url.Parse(response.Header.Get("Location"))
	if err != nil {
		t.Fatal(err)
	}
	token, err := config.Exchange(t.Context(), callback.Query().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(err)
	}
	return token.AccessToken
}

func TestOAuthClientSignsInAndCalls(t *testing.T) {
	s := startOAuthSetup(t, "")
	token := s.signIn(t, s.discoverIssuer(t))
	rawCaller{s.url, token}.succeed(t, "add_note", map[string]any{"text": "signed in"})
	received := s.api.requests("POST /notes")
	if len(received) != 1 || received[0].text != "signed in" {
		t.Fatalf("the API received %+v; want the one note", received)
	}
	if strings.Contains(fmt.Sprint(received[0].header), token) || strings.Contains(s.log(), token) {
		t.Error("the client's token reached the API or the log")
	}
}

func TestOAuthRefusesBadTokens(t *testing.T) {
	s := startOAuthSetup(t, "")
	must := func(token string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	signed := func(changes jwt.MapClaims) string { return must(s.issuer.Keypair.SignJWT(s.claims(changes))) }
	stranger, err := mockoidc.RandomKeypair(2048)
	if err != nil {
		t.Fatal(err)
	}
	stranger.Kid = must(s.issuer.Keypair.KeyID())
	good := signed(nil)
	rawCaller{s.url, good}.succeed(t, "get_note", map[string]any{"id": 1})
	for name, token := range map[string]string{
		"expired":             signed(jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"no expiry":           signed(jwt.MapClaims{"exp": nil}),
		"not valid yet":       signed(jwt.MapClaims{"nbf": time.Now().Add(30 * time.Minute).Unix()}),
		"wrong audience":      signed(jwt.MapClaims{"aud": "https://other.example.com/mcp"}),
		"no audience":         signed(jwt.MapClaims{"aud": nil}),
		"wrong issuer":        signed(jwt.MapClaims{"iss": s.api.url}),
		"no subject":          signed(jwt.MapClaims{"sub": nil}),
		"unsigned":            must(jwt.NewWithClaims(jwt.SigningMethodNone, s.claims(nil)).SignedString(jwt.UnsafeAllowNoneSignatureType)),
		"signature cut off":   good[:strings.LastIndexByte(good, '.')+1],
		"another party's key": must(stranger.SignJWT(s.claims(nil))),
		"shared-secret JWT":   must(jwt.NewWithClaims(jwt.SigningMethodHS256, s.claims(nil)).SignedString([]byte(s.issuer.ClientSecret))),
		"not a JWT":           "opaque",
	} {
		t.Run(name, func(t *testing.T) {
			answer, _ := rawCaller{s.url, token}.send(t.Context(), "add_note", map[string]any{"text": name}, nil)
			if challenge := answer.header.Get("WWW-Authenticate"); answer.status != http.StatusUnauthorized || !strings.Contains(challenge, `error="invalid_token"`) {
				t.Errorf("got %d with %q; want 401 with invalid_token", answer.status, challenge)
			}
		})
	}
	if received := s.api.requests("POST /notes"); len(received) > 0 {
		t.Errorf("the API received %+v", received)
	}
}

func TestOAuthScopesBoundTheTools(t *testing.T) {
	s := startOAuthSetup(t, "scopes: {notes.read: {read_only: true}, notes.write: {}}")
	for _, tt := range []struct {
		scope, tool string
		arguments   map[string]any
		want        int
	}{
		{"notes.read", "get_note", map[string]any{"id": 1}, http.StatusOK},
		{"notes.read", "add_note", map[string]any{"text": "refused"}, http.StatusForbidden},
		{"openid notes.write", "add_note", map[string]any{"text": "allowed"}, http.StatusOK},
		{"openid", "get_note", map[string]any{"id": 1}, http.StatusForbidden},
	} {
		token, err := s.issuer.Keypair.SignJWT(s.claims(jwt.MapClaims{"scope": tt.scope}))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := rawCaller{s.url, token}.send(t.Context(), tt.tool, tt.arguments, nil)
		challenge := answer.header.Get("WWW-Authenticate")
		asksForMore := strings.Contains(challenge, `error="insufficient_scope"`) && strings.Contains(challenge, "notes.write")
		if answer.status != tt.want || answer.IsError || asksForMore != (tt.want == http.StatusForbidden) {
			t.Errorf("%s with %q: got %d, %q and %q; want %d", tt.tool, tt.scope, answer.status, answer.text(), challenge, tt.want)
		}
	}
	if received := s.api.requests("POST /notes"); len(received) != 1 || received[0].text != "allowed" {
		t.Errorf("the API received %+v; want only the allowed note", received)
	}
}
