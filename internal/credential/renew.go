package credential

import (
	"context"
	"net/http"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Renew looks at the reply to a request that carried c. If the API has refused the credentials, it renews
// whichever of them can be, changes c, and reports true. An error says why a token could not be renewed.
func (p *Provider) Renew(ctx context.Context, c *Credentials, reply *http.Response) (renewed bool, err error) {
	isUnauthorized := reply.StatusCode == http.StatusUnauthorized
	if !isUnauthorized && !c.sessionMayHaveEnded(reply.StatusCode) {
		return false, nil
	}
	hasNewFile := c.static != nil && p.rereadFiles() != c.static
	hasNewChallenge := c.digest != nil && p.challenge.accept(reply.Header)
	// Under the login grant, the token is the caller's and not ours to renew.
	canRenewToken := c.token != nil && p.grant() != profile.GrantLogin
	if !hasNewFile && !hasNewChallenge && !canRenewToken {
		return false, nil
	}

	next := p.withoutToken(c.operation, c.caller)
	if c.token != nil {
		if err := p.addToken(ctx, next, c.token); err != nil {
			return false, err
		}
	}
	next.Secrets = slices.Concat(c.Secrets, next.Secrets)
	*c = *next
	return true, nil
}

// sessionMayHaveEnded reports whether a status other than 401 may mean that a session is over. Many APIs with
// a login request answer 403 to an expired token or CSRF token, just as to a missing right.
func (c *Credentials) sessionMayHaveEnded(status int) bool {
	isSession := c.token != nil && c.token.jar != nil
	return isSession && status == http.StatusForbidden && !c.isNewToken
}

// rereadFiles reads each ${file:PATH} again, and returns the values that calls get from now on.
func (p *Provider) rereadFiles() *static {
	before := p.static.Load()
	p.static.CompareAndSwap(before, before.withFilesReread(p.profile))
	return p.static.Load()
}
