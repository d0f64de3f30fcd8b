package credential

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// ErrGrantEnded means that the authorization server takes a code or a refresh token no longer.
var ErrGrantEnded = errors.New("the provider has ended the sign-in")

// LoginClient is toolgate as a client of the provider in server.oauth.login. It is safe for concurrent use.
type LoginClient struct{ server *authServer }

// NewLoginClient returns the client for a profile's login. It sends nothing until it is used.
func NewLoginClient(p *profile.Profile) *LoginClient {
	login := &p.Server.OAuth.Login
	settings := &profile.OAuthClient{
		Grant:        profile.GrantAuthorizationCode,
		Issuer:       login.Issuer,
		ClientID:     login.ClientID,
		ClientSecret: login.ClientSecret,
	}
	server := &authServer{profile: p, section: "server.oauth.login", settings: settings, transport: http.DefaultTransport}
	return &LoginClient{server: server}
}

// HTTP returns a client for the provider's other endpoints, which follows no redirect.
func (c *LoginClient) HTTP() *http.Client { return c.server.client() }

// Metadata returns what the provider publishes about itself, which is read once.
func (c *LoginClient) Metadata(ctx context.Context) (*Metadata, error) { return c.server.metadata(ctx) }

// Exchange trades a code for tokens.
func (c *LoginClient) Exchange(ctx context.Context, code, verifier, redirectURI string) (*oauth2.Token, error) {
	return c.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		config.RedirectURL = redirectURI
		return config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	})
}

// Refresh trades a refresh token for new tokens. They have the old refresh token if the provider sends none.
func (c *LoginClient) Refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	got, err := c.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		return config.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	})
	// Providers have other codes too for a token that is over, such as unauthorized_client and
	// interaction_required. Taking those for an outage would leave the person with no way to sign in again.
	refusal, _ := errors.AsType[oauthRefusal](err)
	isAboutToken := refusal.code != "" && refusal.code != "invalid_client" && refusal.code != "temporarily_unavailable"
	if refusal.status == http.StatusBadRequest && isAboutToken {
		return nil, ErrGrantEnded
	}
	return got, err
}

func (c *LoginClient) request(ctx context.Context, grant grantFunc) (*oauth2.Token, error) {
	got, err := c.server.request(ctx, grant)
	if refusal, ok := errors.AsType[oauthRefusal](err); ok && refusal.code == invalidGrant {
		return nil, ErrGrantEnded
	}
	return got, err
}
