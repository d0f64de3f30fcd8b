//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/authserver/authtest"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// signInSite is two replicas that share a real Redis, behind a proxy that sends each request to the other one.
type signInSite struct {
	origin   string
	api      *notesAPI
	redis    *storeServer
	replicas [2]httpGateway
}

// startSignInSite takes further keys of api, and the value of server.oauth.login.
func startSignInSite(t *testing.T, apiKeys, login string) *signInSite {
	s := &signInSite{api: startNotesAPI(t), redis: startStore(t, "redis", "")}
	s.redis.command(t, documentedStoreUser(t)...)
	var requests atomic.Uint32
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host = s.replicas[requests.Add(1)%2].address()
	}})
	t.Cleanup(proxy.Close)
	s.origin = "http://" + proxy.Listener.Addr().String()
	profile := s.api.profile(t, apiKeys+fmt.Sprintf(`server:
  keys: [{name: ann, key: %s}]
  store: redis://toolgate:PASSWORD@127.0.0.1:%s
  state_key: %s
  oauth: {resource: %s/mcp, login: %s}
`, firstTeamKey, s.redis.port, storeStateKey, s.origin, login))
	for i := range s.replicas {
		s.replicas[i] = startHTTPGateway(t, []string{"XDG_STATE_HOME=" + t.TempDir()}, profile)
	}
	proxy.Start()
	return s
}

// documentedStoreUser returns the command with which the manual gives toolgate its least rights.
func documentedStoreUser(t *testing.T) []string {
	page, err := os.ReadFile(filepath.Join(testkit.Root(t), "docs", "team.md"))
	command := regexp.MustCompile(`ACL SETUSER .*`).Find(page)
	if command == nil {
		t.Fatalf("docs/team.md has no ACL SETUSER: %v", err)
	}
	return strings.Fields(string(command))
}

// signIn registers a client, has a person fill in the consent page, and redeems the code.
func (s *signInSite) signIn(t *testing.T, entered url.Values) (*oauth2.Config, *oauth2.Token) {
	t.Helper()
	const redirect = "http://127.0.0.1/back" // Nothing connects to it.
	browser := authtest.NewBrowser(t, nil)
	page := browser.Send(http.MethodPost, s.origin+"/oauth/register",
		`{"redirect_uris":["`+redirect+`"],"token_endpoint_auth_method":"none"}`, "Content-Type", "application/json")
	var registered struct {
		ID string `json:"client_id"`
	}
	if err := json.Unmarshal([]byte(page.Text), &registered); err != nil || registered.ID == "" {
		t.Fatalf("registering: %d %s", page.Status, page.Text)
	}
	client := &oauth2.Config{ClientID: registered.ID, RedirectURL: redirect, Endpoint: oauth2.Endpoint{
		AuthURL: s.origin + "/oauth/authorize", TokenURL: s.origin + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
	verifier := oauth2.GenerateVerifier()
	page = browser.Open(client.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)))
	page = browser.Submit(page, "/oauth/authorize", entered)
	for !strings.HasPrefix(page.Location(), redirect) {
		if page.Location() == "" {
			t.Fatalf("%s answered %d: %s", page.URL.Path, page.Status, page.Text)
		}
		page = browser.Open(page.Location())
	}
	token, err := client.Exchange(t.Context(), page.Answer().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(err)
	}
	return client, token
}

// wantStatus makes a call on each replica.
func (s *signInSite) wantStatus(t *testing.T, bearer string, want int) {
	t.Helper()
	for i, replica := range s.replicas {
		answer, err := rawCaller{replica.url, bearer}.send(t.Context(), "get_note", map[string]any{"id": 1}, nil)
		if answer.status != want || answer.IsError {
			t.Errorf("replica %d answered %d %q (%v); want %d", i, answer.status, answer.text(), err, want)
		}
	}
}

// stored returns all that Redis holds, as it would write it to disk.
func (s *signInSite) stored(t *testing.T) string {
	s.redis.command(t, "CONFIG", "SET", "rdbcompression", "no")
	path := filepath.Join(t.TempDir(), "dump.rdb")
	s.redis.command(t, "CONFIG", "SET", "repl-diskless-sync-delay", "0")
	s.redis.command(t, "--rdb", path)
	dump, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(dump)
}

func refreshToken(t *testing.T, client *oauth2.Config, token *oauth2.Token) (*oauth2.Token, error) {
	return client.TokenSource(t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
}

func TestReplicasShareASignInWithAKey(t *testing.T) {
	s := startSignInSite(t, "", "{keys: true}")
	withKey := url.Values{"key": {firstTeamKey}}
	client, first := s.signIn(t, withKey)
	s.wantStatus(t, first.AccessToken, http.StatusOK)
	rig.Holds(t, s.stored(t), "toolgate:", "!"+firstTeamKey, "!"+first.AccessToken, "!"+first.RefreshToken)

	second, err := refreshToken(t, client, first)
	if err != nil {
		t.Fatal(err)
	}
	s.wantStatus(t, second.AccessToken, http.StatusOK)
	if _, err := refreshToken(t, client, first); err == nil {
		t.Error("a refresh token counted twice")
	}
	s.wantStatus(t, second.AccessToken, http.StatusUnauthorized)

	client, revoked := s.signIn(t, withKey)
	revocation := url.Values{"client_id": {client.ClientID}, "token": {revoked.RefreshToken}}
	authtest.NewBrowser(t, nil).Send(http.MethodPost, s.origin+"/oauth/revoke", revocation.Encode())
	s.wantStatus(t, revoked.AccessToken, http.StatusUnauthorized)

	_, last := s.signIn(t, withKey)
	s.redis.stop()
	s.wantStatus(t, last.AccessToken, http.StatusServiceUnavailable)
	s.wantStatus(t, firstTeamKey, http.StatusOK)
}

// startHastyProvider starts an OpenID provider whose first token for a person has already expired.
// It counts the tokens that it renews.
func startHastyProvider(t *testing.T, renewals *atomic.Int32) *mockoidc.MockOIDC {
	provider, err := mockoidc.NewServer(nil)
	if err != nil {
		t.Fatal(err)
	}
	lifetime := regexp.MustCompile(`"expires_in":\d+`)
	_ = provider.AddMiddleware(func(next http.Handler) http.Handler { // It fails only after Start.
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != mockoidc.TokenEndpoint {
				next.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			seconds := "-1"
			if r.FormValue("grant_type") == "refresh_token" && answer.Code == http.StatusOK {
				renewals.Add(1)
				seconds = "600"
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(answer.Code)
			fmt.Fprint(w, lifetime.ReplaceAllString(answer.Body.String(), `"expires_in":`+seconds))
		})
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := provider.Start(listener, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Shutdown() })
	return provider
}

func TestReplicasShareASignInAtAProviderAndRenewItOnce(t *testing.T) {
	var renewals atomic.Int32
	provider := startHastyProvider(t, &renewals)
	s := startSignInSite(t, "  oauth: {grant: login}\n", fmt.Sprintf("{issuer: %q, client_id: %q, client_secret: %q}",
		provider.Issuer(), provider.ClientID, provider.ClientSecret))
	_, token := s.signIn(t, url.Values{"action": {"provider"}})

	var calls sync.WaitGroup
	for range 6 {
		calls.Go(func() { s.wantStatus(t, token.AccessToken, http.StatusOK) })
	}
	calls.Wait()
	sent := s.api.requests("GET /notes/1")
	if len(sent) != 12 || renewals.Load() != 1 {
		t.Fatalf("12 calls made %d requests and %d renewals; want 12 and 1", len(sent), renewals.Load())
	}

	authorization := sent[0].header.Get("Authorization")
	person := authtest.NewBrowser(t, nil).Send(http.MethodGet, provider.UserinfoEndpoint(), "", "Authorization", authorization)
	rig.Holds(t, person.Text, mockoidc.DefaultUser().Email)
	exposed := s.stored(t) + s.replicas[0].log() + s.replicas[1].log()
	rig.Holds(t, exposed, "!"+strings.TrimPrefix(authorization, "Bearer "))
}
