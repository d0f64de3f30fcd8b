package authserver

import (
	"context"
	"errors"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const (
	// unconfirmedLife is how long a sign-in counts when the provider gives no way to ask about it again.
	unconfirmedLife = 24 * time.Hour
	// longestRenewal is the longest time between two renewals, each of which shows that the person still has
	// their account and their claims.
	longestRenewal = time.Hour
	// renewalMargin is how long before its end a token is renewed, so that it outlasts the call that it is given to.
	renewalMargin = 5 * time.Minute
	// renewalRetry is the pause after a renewal that failed.
	renewalRetry = 10 * time.Second
	// renewalTimeout leaves time to store the new tokens within [store.LongestChange].
	renewalTimeout = store.LongestChange * 2 / 3
)

var errProviderSilent = errors.New("a person's token has expired, and the provider does not renew it")

// upstreamTokens are the provider's tokens for a person. No client ever gets them.
type upstreamTokens struct {
	// Access is kept only if an API is called with it.
	Access  string `json:"access,omitempty"`
	Refresh string `json:"refresh,omitempty"`
	// RenewAt is when to use Refresh, and Expires is when the sign-in stops counting if that has not worked.
	RenewAt time.Time `json:"renew_at"`
	Expires time.Time `json:"expires"`
}

func (s *Server) keepUpstream(tokens *oauth2.Token) *upstreamTokens {
	now := time.Now()
	life := unconfirmedLife
	if !tokens.Expiry.IsZero() {
		life = tokens.Expiry.Sub(now)
	}
	kept := &upstreamTokens{
		Refresh: tokens.RefreshToken,
		RenewAt: now.Add(min(life-min(renewalMargin, life/2), longestRenewal)),
		Expires: now.Add(unconfirmedLife),
	}
	if s.callsAsPerson {
		kept.Access = tokens.AccessToken
		kept.Expires = now.Add(life)
	}
	return kept
}

// isDue reports whether the tokens should be renewed before a call. A grant of a key has none.
func (u *upstreamTokens) isDue() bool {
	if u == nil || u.Refresh == "" {
		return false
	}
	return !time.Now().Before(u.RenewAt) || u.hasExpired()
}

func (u *upstreamTokens) hasExpired() bool { return !time.Now().Before(u.Expires) }

// canUse reports whether a person's tokens give what calls need, now or after a renewal.
func (s *Server) canUse(u *upstreamTokens) bool {
	// The person has consented before the settings had an API called in their name.
	if s.callsAsPerson && u.Access == "" {
		return false
	}
	return u.Refresh != "" || !u.hasExpired()
}

// renewUpstream renews a grant's tokens at the provider. Of all the calls that find them due, on any replica,
// one asks and the others wait for its result, since the provider may take a refresh token only once.
func (s *Server) renewUpstream(ctx context.Context, id string) (*grant, error) {
	// The new tokens must be stored even if the caller hangs up.
	ctx = context.WithoutCancel(ctx)
	var renewed *grant
	err := s.grants.change(ctx, id, func(g *grant) error {
		renewed = g
		if time.Now().Before(g.Upstream.RenewAt) {
			return store.ErrUnchanged
		}
		return s.askProviderAgain(ctx, g)
	})
	if err != nil && !errors.Is(err, store.ErrUnchanged) {
		return nil, err
	}
	if renewed.Upstream.hasExpired() {
		return nil, errProviderSilent
	}
	return renewed, nil
}

// askProviderAgain gives a grant new tokens and the person's present claims.
// While the provider is down, the old ones serve until they expire.
func (s *Server) askProviderAgain(ctx context.Context, g *grant) error {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	tokens, err := s.provider.client.Refresh(ctx, g.Upstream.Refresh)
	if errors.Is(err, credential.ErrGrantEnded) {
		return errProvider
	}
	if err != nil {
		s.log.Warn("a person's token was not renewed", "caller", g.callerID(), "error", err)
		g.Upstream.RenewAt = time.Now().Add(renewalRetry)
		return nil
	}
	g.Upstream = s.keepUpstream(tokens)

	who, err := s.provider.identifyAgain(ctx, tokens)
	switch {
	case errors.Is(err, errNoIDToken): // A provider need not send one again.
	case err != nil:
		s.log.Warn("a person's claims were not renewed", "caller", g.callerID(), "error", err)
	case who.Subject != g.Person.Subject:
		return errProvider
	default:
		g.Person = who
	}
	return nil
}
