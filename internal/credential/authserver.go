package credential

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// A clientAuth is a way to present the client's secret to the token endpoint.
type clientAuth int32

// The ways, in the order in which they are tried.
const (
	// basicEscaped is HTTP Basic with the id and secret percent-encoded first, as RFC 6749 asks.
	basicEscaped clientAuth = iota
	// inForm sends them among the form's fields.
	inForm
	// basicRaw is HTTP Basic for the providers that do not undo the percent-encoding, and so refuse + / and =.
	basicRaw
)

// authServer makes requests to an authorization server. It is safe for concurrent use.
type authServer struct {
	profile   *profile.Profile
	section   string // where the profile has the settings, such as api.oauth
	settings  *profile.OAuthClient
	transport http.RoundTripper
	// accepted is the clientAuth that last worked.
	accepted atomic.Int32

	mu         sync.Mutex
	discovered *Metadata
}

func newAuthServer(p *profile.Profile, transport http.RoundTripper) *authServer {
	return &authServer{profile: p, section: "api.oauth", settings: &p.API.OAuth, transport: transport}
}

// key returns what tells this client's tokens from any other's.
func (a *authServer) key(more ...string) string {
	s := a.settings
	settings := []string{s.Issuer, s.TokenURL, s.ClientID, fmt.Sprintf("%q", s.Scopes), s.Audience, s.Resource}
	return keyOf(append(settings, more...)...)
}

// targets returns the parameters that say which API a token is for.
func (a *authServer) targets() url.Values {
	form := url.Values{}
	if a.settings.Audience != "" {
		form.Set("audience", a.settings.Audience)
	}
	if a.settings.Resource != "" {
		form.Set("resource", a.settings.Resource)
	}
	return form
}

// clientSecret reads a ${file:PATH} again, since the secret may have been replaced.
func (a *authServer) clientSecret() string {
	secret, _ := a.profile.Reread(a.section+".client_secret", a.settings.ClientSecret)
	return secret
}

// config returns the client's settings for package oauth2, with the issuer's endpoints where the profile has none.
func (a *authServer) config(ctx context.Context) (*oauth2.Config, error) {
	s := a.settings
	config := &oauth2.Config{
		ClientID:     s.ClientID,
		ClientSecret: a.clientSecret(),
		Scopes:       s.Scopes,
		Endpoint:     oauth2.Endpoint{TokenURL: s.TokenURL, AuthURL: s.AuthorizationURL, DeviceAuthURL: s.DeviceURL},
	}
	lacksAuthorization := s.Grant == profile.GrantAuthorizationCode && s.AuthorizationURL == ""
	lacksDevice := s.Grant == profile.GrantDeviceCode && s.DeviceURL == ""
	if s.TokenURL != "" && !lacksAuthorization && !lacksDevice {
		return config, nil
	}
	metadata, err := a.metadata(ctx)
	if err != nil {
		return nil, err
	}
	if s.TokenURL == "" {
		config.Endpoint.TokenURL = metadata.TokenURL
	}
	if lacksAuthorization {
		config.Endpoint.AuthURL = metadata.AuthorizationURL
	}
	if lacksDevice {
		config.Endpoint.DeviceAuthURL = metadata.DeviceURL
	}
	return config, nil
}

func (a *authServer) metadata(ctx context.Context) (*Metadata, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.discovered != nil {
		return a.discovered, nil
	}
	metadata, err := Discover(ctx, a.client(), a.settings.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w; the operator should check %s.issuer", err, a.section)
	}
	a.discovered = metadata
	return metadata, nil
}

// client returns a client that follows no redirect, which would take the secret elsewhere.
func (a *authServer) client() *http.Client {
	return &http.Client{
		Transport:     a.transport,
		Timeout:       fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// rawBasic replaces the Authorization header that package oauth2 has set.
type rawBasic struct {
	next       http.RoundTripper
	id, secret string
}

func (t rawBasic) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth(t.id, t.secret)
	return t.next.RoundTrip(r)
}

// grantFunc asks the token endpoint for a token, through the client in ctx.
type grantFunc func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error)

// request runs a grant, with one way to present the client after another while the endpoint refuses the client.
// Package oauth2 would try again after any failure, and could so spend a code or a refresh token twice.
func (a *authServer) request(ctx context.Context, grant grantFunc) (*oauth2.Token, error) {
	config, err := a.config(ctx)
	if err != nil {
		return nil, err
	}
	for _, way := range a.ways(config) {
		client := a.client()
		config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
		switch way {
		case inForm:
			config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		case basicRaw:
			client.Transport = rawBasic{next: a.transport, id: config.ClientID, secret: config.ClientSecret}
		}
		var got *oauth2.Token
		got, err = grant(context.WithValue(ctx, oauth2.HTTPClient, client), config)
		if err == nil {
			a.accepted.Store(int32(way))
			return got, nil
		}
		if !mayRefuseClient(err) {
			break
		}
	}
	return nil, a.explain(err)
}

// ways returns the ways to try, the last that worked first.
func (a *authServer) ways(config *oauth2.Config) []clientAuth {
	if config.ClientSecret == "" {
		return []clientAuth{inForm, basicEscaped} // A public client names itself in the form.
	}
	pair := config.ClientID + config.ClientSecret
	escapingMatters := url.QueryEscape(pair) != pair
	first := clientAuth(a.accepted.Load())
	ways := []clientAuth{first}
	for _, way := range []clientAuth{basicEscaped, inForm, basicRaw} {
		if way != first && (way != basicRaw || escapingMatters) {
			ways = append(ways, way)
		}
	}
	return ways
}

// mayRefuseClient reports whether the token endpoint did nothing, perhaps because it did not recognise the client.
func mayRefuseClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || refusal.Response.StatusCode >= http.StatusInternalServerError {
		return false
	}
	switch refusal.ErrorCode {
	case invalidGrant, "invalid_scope", "invalid_target", "access_denied", "expired_token":
		return false
	}
	return refusal.Response.StatusCode != http.StatusTooManyRequests
}

// invalidGrant is the code for a code or refresh token that is expired, withdrawn or used (RFC 6749, section 5.2).
const invalidGrant = "invalid_grant"

// oauthRefusal is the authorization server's refusal, without its reply, which may echo a secret.
type oauthRefusal struct {
	status  int
	code    string
	section string
}

func (r oauthRefusal) Error() string {
	const longestCode = 40
	return fmt.Sprintf("the token endpoint answered %d %s; the operator should check %s",
		r.status, plain.Clip(plain.Line(r.code), longestCode), r.section)
}

func (a *authServer) explain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return oauthRefusal{status: refusal.Response.StatusCode, code: refusal.ErrorCode, section: a.section}
	}
	setting := a.section + ".token_url"
	if a.settings.TokenURL == "" {
		setting = a.section + ".issuer"
	}
	return fmt.Errorf("no token could be had: %w; the operator should check %s", err, setting)
}

// lifeOf returns how long an access token lasts from now.
func lifeOf(got *oauth2.Token) time.Duration {
	if got.Expiry.IsZero() {
		return unstatedLife
	}
	return time.Until(got.Expiry)
}
