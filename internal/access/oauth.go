package access

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// mostRemembered bounds the tokens whose signatures need no second check.
const mostRemembered = 10000

// resourceServer checks the JWT access tokens of the operator's authorization server.
type resourceServer struct {
	settings profile.OAuthServer
	audience string
	keys     *issuerKeys

	mu sync.Mutex
	// remembered has the tokens that have passed, since a signature costs more than the rest of a call.
	remembered map[string]accessToken
}

// accessToken is what a valid token says.
type accessToken struct {
	subject string
	scopes  []string // as the settings name them
	// checkAt is when the token expires, or the keys that signed it are next read.
	checkAt time.Time
}

func newResourceServer(settings profile.OAuthServer) *resourceServer {
	s := &resourceServer{
		settings:   settings,
		audience:   settings.Audience,
		keys:       &issuerKeys{source: keySource{issuer: settings.Issuer, url: settings.JWKSURL}},
		remembered: map[string]accessToken{},
	}
	if s.audience == "" {
		s.audience = settings.Resource
	}
	return s
}

// signIn gives a caller the ID and the rights of their token.
func (s *resourceServer) signIn(ctx context.Context, caller *Caller) *Denial {
	token, denial := s.recallOrVerify(ctx, caller.Bearer)
	if denial != nil {
		return denial
	}
	caller.ID = PersonID(token.subject)
	caller.IsOAuth = true
	if len(s.settings.Scopes) == 0 {
		caller.Grants = []profile.Rights{{}}
		return nil
	}
	if len(token.scopes) == 0 {
		return insufficientScope("the token has none of this server's scopes; ask the issuer for one", s.scopeNames())
	}
	caller.Scopes = token.scopes
	for _, scope := range token.scopes {
		caller.Grants = append(caller.Grants, s.settings.Scopes[scope])
	}
	return nil
}

func (s *resourceServer) recallOrVerify(ctx context.Context, bearer string) (accessToken, *Denial) {
	s.mu.Lock()
	token := s.remembered[bearer]
	s.mu.Unlock()
	if time.Now().Before(token.checkAt) {
		return token, nil
	}
	token, denial := s.verify(ctx, bearer)
	if denial != nil {
		return accessToken{}, denial
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.remembered) >= mostRemembered {
		clear(s.remembered)
	}
	s.remembered[bearer] = token
	return token, nil
}

func signInAgain(reason string) *Denial { return invalidToken(reason + "; sign in again") }

func (s *resourceServer) verify(ctx context.Context, bearer string) (accessToken, *Denial) {
	const notOurs = "the token is not signed by this server's issuer for this server's audience"
	signed, err := jose.ParseSignedCompact(bearer, publicKeyAlgorithms())
	if err != nil {
		return accessToken{}, signInAgain(notOurs)
	}
	payload, err := s.keys.verify(signed)
	if errors.Is(err, errBadSignature) {
		return accessToken{}, signInAgain(notOurs)
	}
	if err != nil {
		// The token may be good. A 401 would make the client throw it away and ask its user to sign in.
		reason := "the issuer's keys cannot be found: " + err.Error()
		return accessToken{}, &Denial{Status: http.StatusServiceUnavailable, Reason: reason}
	}

	header := signed.Signatures[0].Protected
	config := &oidc.Config{ClientID: s.audience, SupportedSigningAlgs: []string{header.Algorithm}}
	checked, err := oidc.NewVerifier(s.settings.Issuer, verifiedPayload(payload), config).Verify(ctx, bearer)
	if errors.As(err, new(*oidc.TokenExpiredError)) {
		return accessToken{}, signInAgain("the token has expired")
	}
	if err != nil {
		return accessToken{}, signInAgain(notOurs)
	}

	claims, err := jsontree.Parse(payload, jsontree.MaxDepth)
	if err != nil {
		return accessToken{}, signInAgain(notOurs)
	}
	mediaType, _ := header.ExtraHeaders[jose.HeaderType].(string)
	if !s.isAccessToken(mediaType, claims) {
		return accessToken{}, invalidToken("the token is an ID token or another that gives no access; send the access token")
	}
	token := accessToken{subject: checked.Subject, scopes: s.scopesOf(claims), checkAt: checked.Expiry}
	if token.subject == "" {
		token.subject = claims.Get("client_id").Text()
	}
	if token.subject == "" {
		return accessToken{}, signInAgain("the token names no subject")
	}
	if renewAt := s.keys.current().renewAt; renewAt.Before(token.checkAt) {
		token.checkAt = renewAt
	}
	return token, nil
}

// verifiedPayload is the [oidc.KeySet] for one token whose signature has passed, which leaves the library
// the issuer, the audience and the times to check. The library's own key set cannot tell a forged token from
// an outage of the keys' URL, except in the words of its error.
type verifiedPayload []byte

func (p verifiedPayload) VerifySignature(context.Context, string) ([]byte, error) { return p, nil }
