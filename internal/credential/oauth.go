package credential

import (
	"context"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// newOAuthSource returns the source for the profile's grant.
func newOAuthSource(p *profile.Profile, options Options) source {
	server := newAuthServer(p, options.Network)
	switch p.API.OAuth.Grant {
	case profile.GrantLogin:
		return callerSource{}
	case profile.GrantTokenExchange:
		return &exchangeSource{server: server, cache: options.Cache}
	case profile.GrantRefreshToken:
		return newRefreshSource(server, options.Cache.state)
	case profile.GrantAuthorizationCode, profile.GrantDeviceCode:
		return newLoginSource(server)
	}
	return &clientSource{
		server: server,
		cache:  options.Cache,
		key:    server.key(profile.GrantClientCredentials, p.API.OAuth.ClientSecret),
	}
}

// callerSource hands on the token that a caller got by signing in through toolgate.
type callerSource struct{}

func (callerSource) token(_ context.Context, caller Identity, _ *token) (*token, error) {
	return &token{value: caller.Upstream}, nil
}

// clientSource gets toolgate's own token, by the client credentials grant.
type clientSource struct {
	server *authServer
	cache  *Cache
	key    string
}

func (s *clientSource) token(ctx context.Context, _ Identity, refused *token) (*token, error) {
	return s.cache.get(ctx, s.key, refused, func(ctx context.Context) (*token, error) {
		return s.server.requestAsClient(ctx, s.server.targets())
	})
}

// exchangeSource trades each caller's token, or their own credential, for one of the API's (RFC 8693).
type exchangeSource struct {
	server *authServer
	cache  *Cache
}

func (s *exchangeSource) token(ctx context.Context, caller Identity, refused *token) (*token, error) {
	subject := caller.Own
	if subject == "" {
		subject = caller.Token
	}
	key := s.server.key(profile.GrantTokenExchange, s.server.settings.ClientSecret, subject)
	return s.cache.get(ctx, key, refused, func(ctx context.Context) (*token, error) {
		form := s.server.targets()
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		form.Set("subject_token", subject)
		form.Set("subject_token_type", "urn:ietf:params:oauth:token-type:access_token")
		return s.server.requestAsClient(ctx, form)
	})
}

// requestAsClient posts a form to the token endpoint. Its grant is client_credentials unless it names another.
func (a *authServer) requestAsClient(ctx context.Context, form url.Values) (*token, error) {
	got, err := a.request(ctx, func(ctx context.Context, config *oauth2.Config) (*oauth2.Token, error) {
		grant := clientcredentials.Config{
			ClientID:       config.ClientID,
			ClientSecret:   config.ClientSecret,
			TokenURL:       config.Endpoint.TokenURL,
			AuthStyle:      config.Endpoint.AuthStyle,
			Scopes:         config.Scopes,
			EndpointParams: form,
		}
		return grant.Token(ctx)
	})
	if err != nil {
		return nil, err
	}
	return &token{value: got.AccessToken, renewAt: renewalTime(lifeOf(got))}, nil
}
