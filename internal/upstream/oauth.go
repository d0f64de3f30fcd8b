package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// tokens gets and keeps the API's access tokens: one for each caller's token, or under "" toolgate's own.
type tokens struct {
	settings profile.OAuthClient
	client   *http.Client
	fetching singleflight.Group

	mu   sync.Mutex
	kept map[string]token
}

type token struct {
	value   string
	renewAt time.Time
}

func newTokens(settings profile.OAuthClient, transport http.RoundTripper) *tokens {
	return &tokens{settings: settings, kept: map[string]token{}, client: &http.Client{
		Transport: transport, Timeout: 30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (t *tokens) add(ctx context.Context, credentials *Credentials, subject string, pretend bool) error {
	if pretend {
		credentials.header.Set("Authorization", "Bearer")
		return nil
	}
	t.mu.Lock()
	current := t.kept[subject]
	t.mu.Unlock()
	if time.Now().After(current.renewAt) {
		// One caller's cancellation must not fail the others who wait for the same token.
		fetched := t.fetching.DoChan(subject, func() (any, error) { return t.fetch(context.WithoutCancel(ctx), subject) })
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case result := <-fetched:
			if result.Err != nil {
				return result.Err
			}
			current = result.Val.(token)
		}
	}
	credentials.header.Set("Authorization", "Bearer "+current.value)
	credentials.Secrets = append(credentials.Secrets, current.value)
	credentials.refused = func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.kept[subject] == current {
			delete(t.kept, subject)
		}
	}
	return nil
}

func (t *tokens) fetch(ctx context.Context, subject string) (token, error) {
	s, form := t.settings, url.Values{}
	if subject != "" {
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		form.Set("subject_token", subject)
		form.Set("subject_token_type", "urn:ietf:params:oauth:token-type:access_token")
	}
	for name, value := range map[string]string{"audience": s.Audience, "resource": s.Resource} {
		if value != "" {
			form.Set(name, value)
		}
	}
	config := clientcredentials.Config{ClientID: s.ClientID, ClientSecret: s.ClientSecret, TokenURL: s.TokenURL, Scopes: s.Scopes, EndpointParams: form}
	got, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text holds the reply, which may echo a secret
		return token{}, fmt.Errorf("the token endpoint answered %d %s; the operator should check api.oauth", refusal.Response.StatusCode, plain.Clip(plain.Line(refusal.ErrorCode), 40))
	} else if err != nil {
		return token{}, fmt.Errorf("no token could be had: %w; the operator should check api.oauth.token_url", err)
	}
	const unstatedLife, mostKept = 5 * time.Minute, 10000
	life := time.Until(cmp.Or(got.Expiry, time.Now().Add(unstatedLife)))
	fresh := token{got.AccessToken, time.Now().Add(life - min(life/5, time.Minute))}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.kept) >= mostKept {
		clear(t.kept)
	}
	t.kept[subject] = fresh
	return fresh, nil
}
