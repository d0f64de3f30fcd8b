package access

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// KeyVariable holds a bearer key for a server whose profile names no callers.
const KeyVariable = "TOOLGATE_KEY"

// Door checks callers against one version of the server's settings.
type Door struct {
	keys   map[[sha256.Size]byte]profile.Key // hashed, so that a lookup's time tells nothing
	issuer *issuer
	// ownHeaders carry callers' own credentials for the API.
	ownHeaders       []string
	admits, needsOwn bool
}

// Denial is a caller who is not let in.
type Denial struct {
	Status int
	// Code is RFC 6750's error code, if any.
	Code, Reason string
}

func (d *Denial) Error() string { return d.Reason }

// NewDoor returns the door for a server's settings and its profiles.
func NewDoor(server *profile.Server, profiles []*profile.Profile) (*Door, error) {
	d := &Door{keys: map[[sha256.Size]byte]profile.Key{}, admits: server.AdmitCredential, needsOwn: true}
	for _, key := range server.Keys {
		if key.Key == "" {
			return nil, fmt.Errorf("%s: the key of %q is empty; give it a long random value", key.At, key.Name)
		}
		d.keys[sha256.Sum256([]byte(key.Key))] = key
	}
	for _, p := range profiles {
		d.needsOwn = d.needsOwn && p.API.CallerCredential.Header != "" && !p.API.CallerCredential.Optional
		if name := p.API.CallerCredential.Header; name != "" {
			d.ownHeaders = append(d.ownHeaders, name)
		}
	}
	if o := server.OAuth; o.Issuer != "" {
		d.issuer = &issuer{settings: o}
	}
	return d, nil
}

// IsOpen reports whether anyone who can connect is let in.
func (d *Door) IsOpen() bool { return len(d.keys) == 0 && d.issuer == nil && !d.admits }

// OwnHeaders returns the headers in which callers send their own credentials.
func (d *Door) OwnHeaders() []string { return d.ownHeaders }

func (d *Door) askForOwn() *Denial {
	return &Denial{http.StatusUnauthorized, "", "send your own credential for the API in the header " + strings.Join(d.ownHeaders, " or ")}
}

// Admit returns the caller of a request, or why there is none.
func (d *Door) Admit(r *http.Request) (*Caller, *Denial) {
	c := &Caller{ID: "anonymous", Grants: []profile.Rights{{}}, Remote: true, Header: r.Header}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.Bearer = strings.TrimSpace(token)
	}
	var own string
	for _, name := range d.ownHeaders {
		if value := strings.TrimSpace(r.Header.Get(name)); value != "" {
			own += name + ":" + value + "\n"
		}
	}
	key, isKey := d.keys[sha256.Sum256([]byte(c.Bearer))]
	switch {
	case d.IsOpen():
		c.Metrics = true
	case isKey:
		c.ID, c.Grants[0], c.Metrics = "key:"+key.Name, key.Rights, key.Metrics
	case c.Bearer != "" && d.issuer != nil:
		if denial := d.issuer.admit(r.Context(), c); denial != nil {
			return nil, denial
		}
	case d.admits && own != "" && (c.Bearer == "" || len(d.keys) == 0):
		c.ID, c.Unverified = "credential", true
	case c.Bearer != "":
		return nil, &Denial{http.StatusUnauthorized, "invalid_token", "the bearer key is not one of this server's; check the client's Authorization header"}
	case len(d.keys) == 0 && d.issuer == nil:
		return nil, d.askForOwn()
	default:
		return nil, &Denial{http.StatusUnauthorized, "", "send the header Authorization: Bearer, with a key or token for this server"}
	}
	if own == "" && d.needsOwn && !d.IsOpen() && r.URL.Path != "/metrics" {
		return nil, d.askForOwn()
	} else if own != "" { // people who share a key are still not one caller
		sum := sha256.Sum256([]byte(own))
		c.Sponsor, c.ID = c.ID, c.ID+"+"+hex.EncodeToString(sum[:12])
	}
	return c, nil
}
