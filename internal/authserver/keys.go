package authserver

import (
	"crypto/rand"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	// An address may enter mostGuesses wrong keys in each guessPeriod, on each replica.
	mostGuesses = 10
	guessPeriod = time.Minute
	// mostGuessers bounds the addresses that are counted. Further ones have no guesses left.
	mostGuessers = 10000
	// unguessableLength is the length from which a key is taken whatever its address has tried. People behind one
	// proxy share an address, and a stranger among them could otherwise keep them all out.
	unguessableLength = 16
)

// keyProof ties a grant to the very key that was entered, so that the grant ends when the key changes.
type keyProof struct {
	Name   string `json:"name"`
	Salt   string `json:"salt"`
	Digest string `json:"digest"`
}

func proofOf(key *profile.Key) *keyProof {
	salt := rand.Text()
	return &keyProof{Name: key.Name, Salt: salt, Digest: digestOf(salt + key.Key)}
}

// provenKey returns the key of a proof, or nil if it has been withdrawn or changed.
func (s *Server) provenKey(proof *keyProof) *profile.Key {
	if !s.login.Keys {
		return nil
	}
	for i, key := range s.settings.Keys {
		if key.Name == proof.Name && hasDigest(proof.Salt+key.Key, proof.Digest) {
			return &s.settings.Keys[i]
		}
	}
	return nil
}

// enteredKey returns the server's key with a value, or nil.
func (s *Server) enteredKey(value string) *profile.Key {
	digest := digestOf(value)
	for i, key := range s.settings.Keys {
		if key.Key != "" && hasDigest(key.Key, digest) {
			return &s.settings.Keys[i]
		}
	}
	return nil
}

func (s *Server) signInWithKey(w http.ResponseWriter, r *http.Request, request *authorization, entered string) error {
	key := s.enteredKey(entered)
	isUnguessable := key != nil && len(entered) >= unguessableLength
	if !isUnguessable && !s.guesses.admit(networkOf(r.RemoteAddr), key == nil) {
		w.Header().Set("Retry-After", "60")
		const problem = "Too many wrong keys have come from your address. Check yours, and try again in a minute."
		return s.showConsent(w, r, request, http.StatusTooManyRequests, problem)
	}
	if key == nil {
		s.log.Warn("a wrong key was entered on the consent page", "from", r.RemoteAddr)
		return s.showConsent(w, r, request, http.StatusForbidden, "That is not one of this server's keys.")
	}
	return s.grantAccess(w, r, request, &grant{Key: proofOf(key)})
}

// guesses counts the wrong keys of each network in the current period.
type guesses struct {
	mu    sync.Mutex
	since time.Time
	wrong map[netip.Prefix]int
}

// admit reports whether a network may be told how its try went, and counts the try if it was wrong.
func (g *guesses) admit(from netip.Prefix, isWrong bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.since) >= guessPeriod {
		g.since = time.Now()
		g.wrong = map[netip.Prefix]int{}
	}
	if g.wrong[from] >= mostGuesses || len(g.wrong) >= mostGuessers {
		return false
	}
	if isWrong {
		g.wrong[from]++
	}
	return true
}

// networkOf returns a peer's IPv4 address, or the /64 of its IPv6 address, all of which one machine may have.
// Peers without an address count as one.
func networkOf(remoteAddress string) netip.Prefix {
	const ipv6Network = 64
	peer, _ := netip.ParseAddrPort(remoteAddress)
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), ipv6Network))
	return network
}
