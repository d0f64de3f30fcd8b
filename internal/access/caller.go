// Package access tells who is calling over HTTP, and what they may use.
//
// An [Authenticator] turns a request into a [Caller] or a [Denial], by a bearer key, an OAuth access token or
// the caller's own credential for the API. A caller has only the rights that the settings give that key or
// that token's scopes. The package does not enforce them: the gateway asks [Caller.May] on every call.
// Another issuer's tokens are checked by their signature alone, so one that is revoked works until it expires.
package access

import (
	"net/http"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Caller is whoever makes a call.
type Caller struct {
	// ID tells callers apart in rate limits, kept replies, confirmations and the audit log.
	ID string
	// BaseID is the ID of the key or token alone, for a caller who also sends their own credential for the API.
	// For any other caller it is "".
	BaseID string
	// Grants are alternatives. A caller with none may use nothing.
	Grants []profile.Rights
	// IsSession says that the ID names only a session, which its client can start anew at will.
	IsSession bool
	// Remote says that the caller came over HTTP.
	Remote bool
	// Unverified says that only the API can judge the caller's credential.
	Unverified bool
	// Bearer is the key or token presented, and IsOAuth says which.
	Bearer  string
	IsOAuth bool
	// Upstream is the API's token of a person who signed in through this server's provider, or "".
	Upstream string
	// Scopes are those of the server's scopes that the token has.
	Scopes []string
	// Metrics says that the caller may read /metrics.
	Metrics bool
	// Approves says that the caller may decide on others' requests. An agent's token never has this right.
	Approves bool
	// Header is the header of the caller's HTTP request.
	Header http.Header
}

// LocalID is the ID of [Local].
const LocalID = "local"

// Local returns the operator, on stdio or the command line.
func Local() *Caller { return &Caller{ID: LocalID, Grants: []profile.Rights{{}}} }

// May reports whether the caller may use a tool of this group.
func (c *Caller) May(group string, readOnly bool) bool {
	return slices.ContainsFunc(c.Grants, func(r profile.Rights) bool { return Allows(r, group, readOnly) })
}

// Allows reports whether rights cover a tool of this group.
func Allows(r profile.Rights, group string, readOnly bool) bool {
	if r.ReadOnly && !readOnly {
		return false
	}
	if r.Groups == nil {
		return true
	}
	return slices.ContainsFunc(r.Groups, func(g string) bool { return SameGroup(g, group) })
}

// SameGroup compares groups' names in any letter case and with any separators.
func SameGroup(a, b string) bool {
	if a == b {
		return true
	}
	folded := words.Fold(a)
	return folded != "" && folded == words.Fold(b)
}
