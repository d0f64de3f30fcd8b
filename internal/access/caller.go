// Package access tells who is calling over HTTP, and what they may use.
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
	// Sponsor is the ID without the caller's own credential for the API, or "" if they bring none.
	Sponsor string
	// Grants are alternatives. A caller with none may use nothing.
	Grants []profile.Rights
	// Remote says that the caller came over HTTP.
	Remote bool
	// Unverified says that only the API can judge the caller's credential.
	Unverified bool
	// Bearer is the key or token presented, and IsOAuth says which.
	Bearer  string
	IsOAuth bool
	// Metrics says that the caller may read /metrics.
	Metrics bool
	Header  http.Header
}

// Local returns the operator, on stdio or the command line.
func Local() *Caller { return &Caller{ID: "local", Grants: []profile.Rights{{}}} }

// May reports whether the caller may use a tool of this group.
func (c *Caller) May(group string, readOnly bool) bool {
	return slices.ContainsFunc(c.Grants, func(r profile.Rights) bool { return Allows(r, group, readOnly) })
}

// Allows reports whether rights cover a tool of this group.
func Allows(r profile.Rights, group string, readOnly bool) bool {
	return (readOnly || !r.ReadOnly) && (r.Groups == nil || slices.ContainsFunc(r.Groups, func(g string) bool { return SameGroup(g, group) }))
}

// SameGroup compares groups' names in any letter case and with any separators.
func SameGroup(a, b string) bool {
	return a == b || words.Fold(a) == words.Fold(b) && words.Fold(a) != ""
}
