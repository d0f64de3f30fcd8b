package authserver

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// The lengths of a PKCE verifier (RFC 7636, section 4.1).
const (
	shortestVerifier = 43
	longestVerifier  = 128
)

// tokenReply is the answer of the token endpoint.
type tokenReply struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope,omitempty"`
}

func invalidGrant(reason string) *refusal { return badRequest("invalid_grant", reason) }

// issueTokens serves the token endpoint.
func (s *Server) issueTokens(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	var redeem func(ctx context.Context, clientID string, form url.Values) (*tokenReply, error)
	switch form.Get("grant_type") {
	case "authorization_code":
		redeem = s.redeemCode
	case "refresh_token":
		redeem = s.redeemRefreshToken
	default:
		return badRequest("unsupported_grant_type", "send a form with grant_type authorization_code or refresh_token")
	}
	clientID, err := s.authenticateClient(r, form)
	if err != nil {
		return err
	}
	if refused := s.checkResource(form); refused != nil {
		return refused
	}
	reply, err := redeem(r.Context(), clientID, form)
	if errors.Is(err, errReplayed) {
		s.log.Warn("a code or refresh token was used twice, so its sign-in is revoked", "from", r.RemoteAddr)
	}
	if isEnding(err) {
		return invalidGrant(err.Error())
	}
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, reply)
	return nil
}

func (s *Server) redeemCode(ctx context.Context, clientID string, form url.Values) (*tokenReply, error) {
	code := form.Get("code")
	id := parseToken(code).grantID
	var reply *tokenReply
	err := s.grants.change(ctx, id, func(g *grant) error {
		// These come first, so that someone who has only seen the code can revoke nothing with it.
		if err := checkCode(g, clientID, form); err != nil {
			return err
		}
		if g.Family != "" {
			return errReplayed
		}
		if len(s.rightsBehind(g)) == 0 {
			return errWithdrawn
		}
		reply = s.rotate(g, id, rand.Text(), g.Scopes)
		return nil
	})
	return reply, err
}

func checkCode(g *grant, clientID string, form url.Values) error {
	if !hasDigest(form.Get("code"), g.Code) || !hasDigest(clientID, g.Client) {
		return invalidGrant("the code was not issued to this client")
	}
	verifier := form.Get("code_verifier")
	if len(verifier) < shortestVerifier || len(verifier) > longestVerifier || !hasDigest(verifier, g.Challenge) {
		return invalidGrant("the code_verifier must have 43 to 128 characters, and match the code_challenge")
	}
	// OAuth 2.1 lets a client leave it out here, since PKCE does its job.
	if uri := form.Get("redirect_uri"); uri != "" && uri != g.RedirectURI {
		return invalidGrant("the redirect_uri is not that of the authorization request")
	}
	return nil
}

func (s *Server) redeemRefreshToken(ctx context.Context, clientID string, form url.Values) (*tokenReply, error) {
	text := form.Get("refresh_token")
	given := parseToken(text)
	var reply *tokenReply
	err := s.grants.change(ctx, given.grantID, func(g *grant) error {
		if !hasDigest(given.family, g.Family) || !hasDigest(clientID, g.Client) {
			return invalidGrant("the refresh token was not issued to this client")
		}
		if !hasDigest(text, g.Refresh) {
			return errReplayed
		}
		if len(s.rightsBehind(g)) == 0 {
			return errWithdrawn
		}
		scopes, err := s.narrowScopes(g.Scopes, form.Get("scope"))
		if err != nil {
			return err
		}
		reply = s.rotate(g, given.grantID, given.family, scopes)
		return nil
	})
	return reply, err
}

// narrowScopes returns the scopes of a refreshed token, which are never more than the person consented to.
func (s *Server) narrowScopes(granted []string, asked string) ([]string, error) {
	var scopes []string
	for name := range strings.FieldsSeq(asked) {
		if _, isOurs := s.settings.OAuth.Scopes[name]; !isOurs || slices.Contains(scopes, name) {
			continue
		}
		if !slices.Contains(granted, name) {
			return nil, badRequest("invalid_scope", "a refresh cannot add a scope; sign in again, and ask for it then")
		}
		scopes = append(scopes, name)
	}
	if scopes == nil {
		return granted, nil
	}
	return scopes, nil
}

// rotate gives a grant a new access token, and a refresh token in place of its last one.
func (s *Server) rotate(g *grant, id, family string, scopes []string) *tokenReply {
	now := time.Now()
	reply := &tokenReply{
		AccessToken:  newToken(accessKind, id, ""),
		TokenType:    "Bearer",
		ExpiresIn:    int(s.login.TokenLife.Seconds()),
		RefreshToken: newToken(refreshKind, id, family),
		Scope:        strings.Join(scopes, " "),
	}
	kept := []accessToken{{Digest: digestOf(reply.AccessToken), Scopes: scopes, Expires: now.Add(s.login.TokenLife)}}
	if len(g.Access) > 0 {
		kept = append(kept, g.Access[0])
	}
	g.Access = kept
	g.Family = digestOf(family)
	g.Refresh = digestOf(reply.RefreshToken)
	g.Expires = now.Add(min(idleLife, longestLife-now.Sub(g.Created)))
	return reply
}

// rightsBehind returns what the settings now allow a grant's key or person. With none, the grant is of no use.
func (s *Server) rightsBehind(g *grant) []profile.Rights {
	// Settings with no scopes narrow no token, so it would get more than the person has consented to.
	if len(g.Scopes) > 0 && len(s.settings.OAuth.Scopes) == 0 {
		return nil
	}
	if g.Person != nil {
		if !s.canUse(g.Upstream) {
			return nil
		}
		return s.rightsOf(g.Person)
	}
	if key := s.provenKey(g.Key); key != nil {
		return []profile.Rights{key.Rights}
	}
	return nil
}

// revoke serves the revocation endpoint (RFC 7009). Either kind of token ends its whole grant.
func (s *Server) revoke(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	clientID, err := s.authenticateClient(r, form)
	if err != nil {
		return err
	}
	text := form.Get("token")
	if text == "" {
		return badRequest("invalid_request", "send the token to revoke")
	}
	given := parseToken(text)
	g, err := s.grants.find(r.Context(), given.grantID)
	if err != nil {
		return err
	}
	// A token that is not valid needs no revoking, and its sender learns nothing of it.
	isOurs := g != nil && (hasDigest(given.family, g.Family) || g.findAccess(text) != nil)
	if isOurs && !hasDigest(clientID, g.Client) {
		return invalidGrant("the token was not issued to this client")
	}
	if isOurs {
		if err := s.grants.end(r.Context(), given.grantID); err != nil {
			return err
		}
	}
	writeJSON(w, http.StatusOK, struct{}{})
	return nil
}

// Verify implements [access.OwnIssuer].
func (s *Server) Verify(ctx context.Context, text string) (*access.Holder, *access.Denial) {
	holder, err := s.holderOf(ctx, text)
	if err != nil {
		return nil, s.denialFor(err)
	}
	return holder, nil
}

func (s *Server) denialFor(err error) *access.Denial {
	if isEnding(err) {
		return &access.Denial{Status: http.StatusUnauthorized, Code: "invalid_token", Reason: err.Error()}
	}
	// The token may be good. A 401 would make the client throw it away.
	refused := s.refusalFor(err)
	return &access.Denial{Status: refused.status, Reason: refused.reason}
}

func (s *Server) holderOf(ctx context.Context, text string) (*access.Holder, error) {
	given := parseToken(text)
	if given.kind != accessKind {
		return nil, ending("the bearer is neither a key nor an access token of this server")
	}
	g, err := s.grants.find(ctx, given.grantID)
	if err != nil {
		return nil, err
	}
	if g == nil {
		return nil, errNoGrant
	}
	issued := g.findAccess(text)
	if issued == nil || !time.Now().Before(issued.Expires) {
		return nil, errExpired
	}
	// A token is renewed only at the provider that issued it, and only for someone who may still call.
	if len(s.rightsBehind(g)) > 0 && g.Upstream.isDue() {
		g, err = s.renewUpstream(ctx, given.grantID)
		if err != nil {
			return nil, err
		}
	}
	holder := &access.Holder{ID: g.callerID(), Grants: s.rightsBehind(g), Scopes: issued.Scopes}
	if len(holder.Grants) == 0 {
		return nil, errWithdrawn
	}
	if g.Upstream != nil {
		holder.Upstream = g.Upstream.Access
	}
	return holder, nil
}
