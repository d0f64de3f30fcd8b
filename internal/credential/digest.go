package credential

import (
	"net/http"
	"strings"
	"sync"

	"github.com/icholy/digest"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

func isDigest(scheme openapi.Scheme) bool {
	return strings.EqualFold(scheme.AuthScheme, "digest")
}

// digestChallenge is the API's latest challenge (RFC 7616). It is used until the API sends another,
// so that most requests need no 401 first.
type digestChallenge struct {
	mu     sync.Mutex
	latest *digest.Challenge
	uses   int
}

// accept keeps the challenge of a 401, and reports whether it had one that can be answered.
func (d *digestChallenge) accept(header http.Header) bool {
	challenge, err := digest.FindChallenge(header)
	if err != nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.latest == nil || d.latest.Nonce != challenge.Nonce {
		d.uses = 0
	}
	d.latest = challenge
	return true
}

// use returns the challenge, or nil, and how often it has now been used.
func (d *digestChallenge) use() (*digest.Challenge, int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.uses++
	return d.latest, d.uses
}

// digestLogin answers challenges. The password itself is never sent.
type digestLogin struct {
	pair      string // user:password
	challenge *digestChallenge
	hasSigned bool
}

// sign sets the Authorization header. If it cannot, the request goes without, and its 401 brings a challenge.
func (d *digestLogin) sign(r *http.Request) {
	challenge, count := d.challenge.use()
	if challenge == nil {
		return
	}
	user, password, _ := strings.Cut(d.pair, ":")
	answer, err := digest.Digest(challenge, digest.Options{
		Method:   r.Method,
		URI:      r.URL.RequestURI(),
		GetBody:  r.GetBody,
		Count:    count,
		Username: user,
		Password: password,
	})
	if err == nil {
		r.Header.Set("Authorization", answer.String())
		d.hasSigned = true
	}
}

// AwaitsChallenge reports whether the request went without a login, as the first one of a digest scheme must.
// The 401 that answers it is then a step of the scheme, and no refusal.
func (c *Credentials) AwaitsChallenge() bool {
	return c.digest != nil && !c.digest.hasSigned && c.token == nil && len(c.header) == 0
}
