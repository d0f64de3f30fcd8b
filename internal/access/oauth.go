package access

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// MetadataPath is where RFC 9728 puts a resource's metadata.
const MetadataPath = "/.well-known/oauth-protected-resource"

// issuer checks the JWT access tokens of the operator's authorization server.
type issuer struct {
	settings profile.OAuthServer

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	renewAt  time.Time // so that a key which the issuer has withdrawn stops counting
	failure  error
	verified map[string]claims // a signature costs more than the rest of a call
}

type claims struct {
	subject string
	scopes  []string
	expires time.Time
}

func (i *issuer) admit(ctx context.Context, c *Caller) *Denial {
	found, denial := i.verify(ctx, c.Bearer)
	if denial != nil {
		return denial
	}
	c.ID, c.IsOAuth = "oauth:"+found.subject, true
	if len(i.settings.Scopes) > 0 {
		c.Grants = nil
	}
	for _, scope := range found.scopes {
		if rights, ok := i.settings.Scopes[scope]; ok {
			c.Grants = append(c.Grants, rights)
		}
	}
	if c.Grants == nil {
		return &Denial{http.StatusForbidden, "insufficient_scope", "the token has none of this server's scopes; ask the issuer for one"}
	}
	return nil
}

func (i *issuer) verify(ctx context.Context, token string) (claims, *Denial) {
	invalid := func(reason string) *Denial {
		return &Denial{http.StatusUnauthorized, "invalid_token", reason + "; sign in again"}
	}
	verifier, known, err := i.lookUp(token)
	if err != nil {
		return claims{}, &Denial{http.StatusServiceUnavailable, "", "the issuer's keys cannot be found: " + err.Error()}
	} else if time.Now().Before(known.expires) {
		return known, nil
	}
	checked, err := verifier.Verify(ctx, token)
	var payload json.RawMessage
	if errors.As(err, new(*oidc.TokenExpiredError)) {
		return claims{}, invalid("the token has expired")
	} else if err != nil || checked.Claims(&payload) != nil {
		return claims{}, invalid("the token is not signed by this server's issuer for this server's audience")
	}
	all, _ := jsontree.Parse(payload, jsontree.MaxDepth)
	found := claims{cmp.Or(checked.Subject, all.Get("client_id").Text()), strings.Fields(strings.Join(cmp.Or(all.Get("scope"), all.Get("scp")).Texts(), " ")), checked.Expiry}
	if found.subject == "" {
		return claims{}, invalid("the token names no subject")
	}
	const mostKept = 10000
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.verified) >= mostKept {
		clear(i.verified)
	}
	i.verified[token] = found
	return found, nil
}

func (i *issuer) lookUp(token string) (*oidc.IDTokenVerifier, claims, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if time.Now().After(i.renewAt) {
		client := &http.Client{Timeout: 5 * time.Second}
		var keys string
		if keys, i.failure = i.keysURL(client); i.failure == nil {
			i.verifier = oidc.NewVerifier(i.settings.Issuer, oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), client), keys), &oidc.Config{
				ClientID:             cmp.Or(i.settings.Audience, i.settings.Resource),
				SupportedSigningAlgs: []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA},
			})
			i.verified, i.renewAt = map[string]claims{}, time.Now().Add(15*time.Minute)
		} else if i.renewAt = time.Now().Add(time.Second); i.verifier != nil {
			i.renewAt = time.Now().Add(time.Minute)
		}
	}
	if i.verifier == nil {
		return nil, claims{}, i.failure
	}
	return i.verifier, i.verified[token], nil
}

// keysURL reads the issuer's metadata, where OpenID Connect or RFC 8414 puts it.
func (i *issuer) keysURL(client *http.Client) (string, error) {
	if i.settings.JWKSURL != "" {
		return i.settings.JWKSURL, nil
	}
	u, _ := url.Parse(strings.TrimSuffix(i.settings.Issuer, "/")) // the profile has checked it
	for _, path := range []string{u.Path + "/.well-known/openid-configuration", "/.well-known/oauth-authorization-server" + u.Path} {
		reply, err := client.Get(u.Scheme + "://" + u.Host + path)
		if err != nil {
			return "", errors.New("the issuer does not answer; try again shortly")
		}
		var metadata struct {
			Issuer string `json:"issuer"`
			Keys   string `json:"jwks_uri"`
		}
		err = errors.Join(json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&metadata), reply.Body.Close())
		if err == nil && metadata.Issuer == i.settings.Issuer && metadata.Keys != "" {
			return metadata.Keys, nil
		}
	}
	return "", errors.New("it publishes no metadata under exactly that name; the operator should check server.oauth.issuer, or set jwks_url")
}

// Metadata returns the protected resource's metadata, or nil without OAuth.
func (d *Door) Metadata() map[string]any {
	if d.issuer == nil {
		return nil
	}
	s := d.issuer.settings
	metadata := map[string]any{"resource": s.Resource, "authorization_servers": []string{s.Issuer}, "bearer_methods_supported": []string{"header"}}
	if len(s.Scopes) > 0 {
		metadata["scopes_supported"] = slices.Sorted(maps.Keys(s.Scopes))
	}
	return metadata
}

// Challenge returns the WWW-Authenticate header for a denial. It names the scopes whose rights would help; nil means all.
func (d *Door) Challenge(denial *Denial, helps func(profile.Rights) bool) string {
	parts := []string{`realm="toolgate"`}
	if denial.Code != "" {
		parts = append(parts, fmt.Sprintf("error=%q, error_description=%q", denial.Code, denial.Reason))
	}
	if d.issuer != nil {
		s := d.issuer.settings
		u, _ := url.Parse(s.Resource) // the profile has checked it
		parts = append(parts, fmt.Sprintf("resource_metadata=%q", u.Scheme+"://"+u.Host+MetadataPath+strings.TrimSuffix(u.EscapedPath(), "/")))
		scopes := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Scopes)), func(scope string) bool { return helps != nil && !helps(s.Scopes[scope]) })
		if len(scopes) > 0 {
			parts = append(parts, fmt.Sprintf("scope=%q", strings.Join(scopes, " ")))
		}
	}
	return "Bearer " + strings.Join(parts, ", ")
}
