package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// KeyVariable holds a bearer key for a server whose profile names no callers.
const KeyVariable = "TOOLGATE_KEY"

// Authenticator checks callers against one version of the server's settings.
type Authenticator struct {
	keys  map[[sha256.Size]byte]profile.Key // hashed, so that a lookup's time tells nothing
	oauth *resourceServer                   // nil without OAuth
	// guesses outlive a reload.
	guesses *Guesses
	// own checks the tokens that this server issues itself. It is nil without server.oauth.login.
	own OwnIssuer
	// credentialHeaders carry callers' own credentials for the API.
	credentialHeaders []string
	// admitsCredential says that such a credential alone lets a caller in.
	admitsCredential bool
	// needsCredential says that no API can be called without one.
	needsCredential bool
}

// Denial says why a caller is not let in.
type Denial struct {
	Status int
	// Code is RFC 6750's error code, if any.
	Code   string
	Reason string
	// Scopes are those that the client should ask for. Nil means the least that the server has.
	Scopes []string
}

func unauthorized(reason string) *Denial {
	return &Denial{Status: http.StatusUnauthorized, Reason: reason}
}

func invalidToken(reason string) *Denial {
	return &Denial{Status: http.StatusUnauthorized, Code: "invalid_token", Reason: reason}
}

// NewAuthenticator returns the authenticator for a server's settings and its profiles. After a reload,
// previous is the one that it replaces, whose issuer's keys and count of wrong keys it keeps. Otherwise that is nil.
func NewAuthenticator(server *profile.Server, profiles []*profile.Profile, previous *Authenticator) (*Authenticator, error) {
	a := &Authenticator{
		keys:             map[[sha256.Size]byte]profile.Key{},
		admitsCredential: server.AdmitCredential,
		needsCredential:  true,
		guesses:          &Guesses{},
	}
	if previous != nil {
		a.guesses = previous.guesses
	}
	for _, key := range server.Keys {
		if key.Key == "" {
			return nil, fmt.Errorf("%s: the key of %q is empty; give it a long random value", key.At, key.Name)
		}
		a.keys[sha256.Sum256([]byte(key.Key))] = key
	}
	for _, p := range profiles {
		credential := p.API.CallerCredential
		if credential.Header != "" {
			a.credentialHeaders = append(a.credentialHeaders, credential.Header)
		}
		if credential.Header == "" || credential.Optional {
			a.needsCredential = false
		}
	}
	if server.OAuth.Issuer == "" {
		return a, nil
	}
	a.oauth = newResourceServer(server.OAuth)
	if previous != nil && previous.oauth != nil && previous.oauth.keys.source == a.oauth.keys.source {
		a.oauth.keys = previous.oauth.keys
	}
	return a, nil
}

// IsOpen reports whether anyone who can connect is let in.
func (a *Authenticator) IsOpen() bool { return !a.takesBearer() && !a.admitsCredential }

func (a *Authenticator) takesBearer() bool { return len(a.keys) > 0 || a.oauth != nil }

// CredentialHeaders returns the headers in which callers send their own credentials for the API.
func (a *Authenticator) CredentialHeaders() []string { return a.credentialHeaders }

// Authenticate returns the caller of an MCP request, or why there is none.
func (a *Authenticator) Authenticate(r *http.Request) (*Caller, *Denial) {
	caller, denial := a.Identify(r)
	if denial != nil {
		return nil, denial
	}
	if caller.BaseID == "" && a.needsCredential && !a.IsOpen() {
		return nil, a.askForCredential()
	}
	return caller, nil
}

// Identify is like [Authenticator.Authenticate], for a page that calls no API and so needs no credential for one.
func (a *Authenticator) Identify(r *http.Request) (*Caller, *Denial) {
	caller := &Caller{Remote: true, Header: r.Header, Bearer: BearerOf(r.Header)}
	digest := a.credentialDigest(r.Header)
	denial := a.signIn(r.Context(), caller, digest != "")
	if a.mayBeGuess(caller.Bearer) && !a.guesses.Admit(r.RemoteAddr, caller.Bearer, denial == nil) {
		const reason = "too many wrong keys have come from your address; check yours, and try again in a minute"
		return nil, &Denial{Status: http.StatusTooManyRequests, Reason: reason}
	}
	if denial != nil {
		return nil, denial
	}
	if digest != "" {
		// People who share a key are still not one caller.
		caller.BaseID = caller.ID
		caller.ID += "+" + digest
	}
	return caller, nil
}

// mayBeGuess reports whether a bearer may be a try at one of the keys. Where there are tokens, a long one
// is taken for a token: its client must hear that it has expired, or it would never sign in again.
func (a *Authenticator) mayBeGuess(bearer string) bool {
	mayBeToken := a.oauth != nil && len(bearer) >= UnguessableLength
	return bearer != "" && len(a.keys) > 0 && !mayBeToken
}

// signIn gives a caller their ID and rights, by the first way that fits.
func (a *Authenticator) signIn(ctx context.Context, caller *Caller, hasCredential bool) *Denial {
	everything := []profile.Rights{{}}
	if a.IsOpen() {
		caller.ID = "anonymous"
		caller.Grants = everything
		caller.Metrics = true
		return nil
	}
	if key, ok := a.keys[sha256.Sum256([]byte(caller.Bearer))]; ok {
		caller.ID = KeyID(key.Name)
		caller.Grants = []profile.Rights{key.Rights}
		caller.Metrics = key.Metrics
		caller.Approves = key.Approves
		return nil
	}
	if caller.Bearer != "" && a.own != nil {
		return a.signInWithOwnToken(ctx, caller)
	}
	if caller.Bearer != "" && a.oauth != nil {
		return a.oauth.signIn(ctx, caller)
	}
	// On a server without keys, a bearer may be the caller's own credential. On any other it is a wrong key.
	isWrongKey := caller.Bearer != "" && len(a.keys) > 0
	if a.admitsCredential && hasCredential && !isWrongKey {
		caller.ID = "credential"
		caller.Grants = everything
		caller.Unverified = true
		return nil
	}
	if caller.Bearer != "" {
		return invalidToken("the bearer key is not one of this server's; check the client's Authorization header")
	}
	if !a.takesBearer() {
		return a.askForCredential()
	}
	return unauthorized("send the header Authorization: Bearer, with a key or token for this server")
}

func (a *Authenticator) askForCredential() *Denial {
	return unauthorized("send your own credential for the API in the header " + strings.Join(a.credentialHeaders, " or "))
}

// BearerOf returns the key or token in a request's Authorization header, or "".
func BearerOf(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// credentialDigest returns a name for the caller's own credentials that does not give them away, or "" for none.
func (a *Authenticator) credentialDigest(header http.Header) string {
	var credentials []byte
	for _, name := range a.credentialHeaders {
		if value := strings.TrimSpace(header.Get(name)); value != "" {
			credentials = fmt.Appendf(credentials, "%s:%s\n", name, value)
		}
	}
	if credentials == nil {
		return ""
	}
	sum := sha256.Sum256(credentials)
	return hex.EncodeToString(sum[:12])
}
