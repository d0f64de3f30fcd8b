package access

import (
	"crypto/sha256"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// UnguessableLength is the length from which a right key is taken whatever its address has tried. People behind
	// one proxy share an address, and a stranger among them could otherwise keep them all out.
	UnguessableLength = 16
	// GuessRetryAfter is the Retry-After header for a try that [Guesses] refuses.
	GuessRetryAfter = "60"

	// A guesser may try mostGuesses different wrong keys in each guessPeriod.
	mostGuesses = 10
	guessPeriod = time.Minute
	// mostGuessers bounds those that are counted. Further ones have no guesses left.
	mostGuessers = 10000
)

// Guesses limits how fast one process lets keys be guessed. The zero value is ready.
//
// Past the limit a right short key is refused too, or the answer would still tell the guesser that it is right.
// So only what brings a guesser nearer to that key counts against it: a wrong key of the same length that
// is new. A client that keeps sending a withdrawn key locks nobody out.
type Guesses struct {
	mu    sync.Mutex
	since time.Time
	wrong map[guesser][][sha256.Size]byte
}

// guesser is a network that tries keys of one length. All the unguessable lengths count as one.
type guesser struct {
	network netip.Prefix
	length  int
}

// Admit reports whether a peer may be told how its try of a key went, and counts the try if it was wrong.
func (g *Guesses) Admit(remoteAddress, key string, isRight bool) bool {
	if isRight && len(key) >= UnguessableLength {
		return true
	}
	from := guesser{network: networkOf(remoteAddress), length: min(len(key), UnguessableLength)}
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.since) >= guessPeriod {
		g.since = time.Now()
		g.wrong = map[guesser][][sha256.Size]byte{}
	}
	tried := g.wrong[from]
	if len(tried) >= mostGuesses || len(g.wrong) >= mostGuessers {
		return false
	}
	if isRight {
		return true
	}
	digest := sha256.Sum256([]byte(key))
	if !slices.Contains(tried, digest) {
		g.wrong[from] = append(tried, digest)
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
