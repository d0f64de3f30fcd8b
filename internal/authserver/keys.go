package authserver

import (
	"crypto/rand"
	"net/http"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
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
	if !s.guesses.Admit(r.RemoteAddr, entered, key != nil) {
		w.Header().Set("Retry-After", access.GuessRetryAfter)
		const problem = "Too many wrong keys have come from your address. Check yours, and try again in a minute."
		return s.showConsent(w, r, request, http.StatusTooManyRequests, problem)
	}
	if key == nil {
		s.log.Warn("a wrong key was entered on the consent page", "from", r.RemoteAddr)
		return s.showConsent(w, r, request, http.StatusForbidden, "That is not one of this server's keys.")
	}
	return s.grantAccess(w, r, request, &grant{Key: proofOf(key)})
}
