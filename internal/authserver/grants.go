package authserver

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
)

const (
	codeLife = 2 * time.Minute
	// A grant ends when its client has not refreshed for idleLife, and in any case after longestLife.
	idleLife    = 30 * 24 * time.Hour
	longestLife = 90 * 24 * time.Hour
	// mostGrants bounds the grants of one key or person. A further one ends the oldest.
	mostGrants = 200
)

// grant is one person's consent to one client, with all the tokens that have come of it.
type grant struct {
	// Client is the digest of the client's ID.
	Client string   `json:"client"`
	Scopes []string `json:"scopes,omitempty"`
	// Either Key is set, or Person and Upstream are.
	Key      *keyProof       `json:"key,omitempty"`
	Person   *person         `json:"person,omitempty"`
	Upstream *upstreamTokens `json:"upstream,omitempty"`

	// Code is the code's digest. It stays after the code's use, so that a replay is recognised.
	Code        string `json:"code"`
	Challenge   string `json:"challenge"`
	RedirectURI string `json:"redirect_uri"`

	// Family is the digest of the part that all the grant's refresh tokens share. It is "" until the code is used.
	Family string `json:"family,omitempty"`
	// Refresh is the digest of the one refresh token that has not been used.
	Refresh string `json:"refresh,omitempty"`
	// Access has the newest access token and the one before it, with which calls may still be on their way.
	Access []accessToken `json:"access,omitempty"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

type accessToken struct {
	Digest  string    `json:"digest"`
	Scopes  []string  `json:"scopes,omitempty"`
	Expires time.Time `json:"expires"`
}

func (g *grant) callerID() string {
	if g.Key != nil {
		return access.KeyID(g.Key.Name)
	}
	return access.PersonID(g.Person.Subject)
}

// findAccess returns the grant's record of an access token, or nil. The token may have expired.
func (g *grant) findAccess(text string) *accessToken {
	for i := range g.Access {
		if hasDigest(text, g.Access[i].Digest) {
			return &g.Access[i]
		}
	}
	return nil
}

// The kinds of token. The prefix lets a scanner or a person recognise one that has leaked.
const (
	codeKind    = "tgc"
	accessKind  = "tga"
	refreshKind = "tgr"
)

// token is a code, an access token or a refresh token. Its text is its fields, with underscores between them.
type token struct {
	kind    string
	grantID string
	// family is "" except in a refresh token. A token that has the grant's family, but is not its newest,
	// has been used before. Whoever has seen only a code or an access token cannot make up such a one.
	family string
	secret string
}

func newToken(kind, grantID, family string) string {
	return token{kind: kind, grantID: grantID, family: family, secret: rand.Text()}.String()
}

func (t token) String() string {
	if t.kind == refreshKind {
		return strings.Join([]string{t.kind, t.grantID, t.family, t.secret}, "_")
	}
	return strings.Join([]string{t.kind, t.grantID, t.secret}, "_")
}

// parseToken returns the zero token for a text that is none of ours.
func parseToken(text string) token {
	const longestToken = 200
	if len(text) > longestToken {
		return token{}
	}
	parts := strings.Split(text, "_")
	switch kind := parts[0]; {
	case kind == refreshKind && len(parts) == 4:
		return token{kind: kind, grantID: parts[1], family: parts[2], secret: parts[3]}
	case (kind == codeKind || kind == accessKind) && len(parts) == 3:
		return token{kind: kind, grantID: parts[1], secret: parts[2]}
	}
	return token{}
}

// grants keeps the grants in the store.
type grants struct{ records records }

// create stores a grant for the key or person that it names, and returns its code.
func (s grants) create(ctx context.Context, request *authorization, g *grant) (code string, err error) {
	id := rand.Text()
	code = newToken(codeKind, id, "")
	g.Client = request.Client
	g.Scopes = request.Scopes
	g.Code = digestOf(code)
	g.Challenge = request.Challenge
	g.RedirectURI = request.RedirectURI
	g.Created = time.Now()
	g.Expires = g.Created.Add(codeLife)
	if err := save(ctx, s.records, grantBucket, id, g, codeLife); err != nil {
		return "", err
	}
	return code, s.count(ctx, g.callerID(), id)
}

// count adds a grant to its holder's, and ends their oldest if they now have too many.
func (s grants) count(ctx context.Context, holder, id string) error {
	var oldest string
	err := update(ctx, s.records, holderBucket, holder, func(old *[]string) (*[]string, time.Duration, error) {
		var ids []string
		if old != nil {
			ids = *old
		}
		if len(ids) >= mostGrants {
			ids = slices.DeleteFunc(ids, func(id string) bool { return s.hasEnded(ctx, id) })
		}
		if len(ids) >= mostGrants {
			oldest = ids[0]
			ids = ids[1:]
		}
		ids = append(ids, id)
		return &ids, longestLife, nil
	})
	if err != nil || oldest == "" {
		return err
	}
	return s.end(ctx, oldest)
}

func (s grants) hasEnded(ctx context.Context, id string) bool {
	g, err := s.find(ctx, id)
	return g == nil && err == nil
}

// find returns a grant, or nil.
func (s grants) find(ctx context.Context, id string) (*grant, error) {
	return load[grant](ctx, s.records, grantBucket, id)
}

func (s grants) end(ctx context.Context, id string) error {
	return s.records.delete(ctx, grantBucket, id)
}

// change lets edit change a grant while nothing else can, on any replica. An [ending] from edit removes the grant,
// and any other error leaves it as it was. If there is no such grant, the error is an ending too.
func (s grants) change(ctx context.Context, id string, edit func(*grant) error) error {
	// A made-up ID takes no lock, for which real grants would have to wait.
	if s.hasEnded(ctx, id) {
		return errNoGrant
	}
	var outcome error
	err := update(ctx, s.records, grantBucket, id, func(g *grant) (*grant, time.Duration, error) {
		if g == nil {
			return nil, 0, errNoGrant
		}
		outcome = edit(g)
		if isEnding(outcome) {
			return nil, 0, nil
		}
		return g, time.Until(g.Expires), outcome
	})
	if err != nil {
		return err
	}
	return outcome
}

// An ending says why a grant or one of its tokens is of no more use.
type ending string

func (e ending) Error() string { return string(e) + "; sign in again" }

func isEnding(err error) bool { return errors.As(err, new(ending)) }

const (
	errNoGrant   ending = "the sign-in has expired or been revoked, or is not this server's"
	errExpired   ending = "the access token has expired and was not refreshed"
	errReplayed  ending = "the code or refresh token had been used before, so all tokens of its sign-in are revoked"
	errWithdrawn ending = "the key or account behind the sign-in may no longer call"
	errProvider  ending = "the sign-in at the provider has ended"
)
