package access

import (
	"context"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// OwnIssuer is the authorization server that toolgate runs itself, under server.oauth.login.
type OwnIssuer interface {
	// URL returns the issuer's identifier.
	URL() string
	// Verify returns whom an access token stands for, or why it is refused.
	Verify(ctx context.Context, token string) (*Holder, *Denial)
}

// Holder is the key or person that an access token of the [OwnIssuer] stands for.
type Holder struct {
	// ID is as in [Caller]. A token that was made with a key has that key's.
	ID string
	// Grants are the holder's own rights, which the token's scopes may narrow.
	Grants []profile.Rights
	// Scopes are those to which the person consented.
	Scopes []string
	// Upstream is as in [Caller].
	Upstream string
}

// KeyID returns the ID of the caller who has a key.
func KeyID(name string) string { return "key:" + name }

// PersonID returns the ID of the caller whose token has a subject.
func PersonID(subject string) string { return "oauth:" + subject }

// UseOwnIssuer has the authenticator take that issuer's tokens, and name it to clients.
// It must be called before the authenticator's first use.
func (a *Authenticator) UseOwnIssuer(issuer OwnIssuer, settings profile.OAuthServer) {
	settings.Issuer = issuer.URL()
	a.oauth = newResourceServer(settings)
	a.own = issuer
}

// signInWithOwnToken gives a caller what both the token's holder and its scopes allow.
// A key's rights to approve and to read metrics never pass to a token.
func (a *Authenticator) signInWithOwnToken(ctx context.Context, caller *Caller) *Denial {
	holder, denial := a.own.Verify(ctx, caller.Bearer)
	if denial != nil {
		return denial
	}
	caller.ID = holder.ID
	caller.IsOAuth = true
	caller.Upstream = holder.Upstream
	scopes := a.oauth.settings.Scopes
	if len(scopes) == 0 {
		caller.Grants = holder.Grants
		return nil
	}
	for _, name := range holder.Scopes {
		scope, isListed := scopes[name]
		if !isListed {
			continue
		}
		caller.Scopes = append(caller.Scopes, name)
		for _, rights := range holder.Grants {
			caller.Grants = append(caller.Grants, commonRights(rights, scope))
		}
	}
	if len(caller.Scopes) == 0 {
		return insufficientScope("the token has none of this server's scopes; sign in again", nil)
	}
	return nil
}

// commonRights returns what both a and b allow.
func commonRights(a, b profile.Rights) profile.Rights {
	common := profile.Rights{ReadOnly: a.ReadOnly || b.ReadOnly}
	if a.Groups == nil {
		common.Groups = b.Groups
		return common
	}
	// A clone of a list that is not nil is not nil either, so no common group never reads as all groups.
	common.Groups = slices.DeleteFunc(slices.Clone(a.Groups), func(group string) bool { return !Allows(b, group, true) })
	return common
}
