package store

import (
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// ticketBytes bounds the open confirmations.
const ticketBytes = 32 << 20

// Stores are the stores of one server.
type Stores struct {
	// Replies holds the replies that read_result pages through.
	Replies Cache
	// Tickets holds the confirmations that are still open.
	Tickets Cache
	Rates   Rates
	// State holds what must outlive a restart.
	State Store
	// SigningKey is the same on every replica. Without a shared store, it lasts as long as the process.
	SigningKey []byte

	redis *redisClient // nil without a shared store
}

// Open returns the stores that a server's settings ask for: in Redis if they name one, and else in
// memory and in the user's state folder. It makes no connection and no file.
func Open(server *profile.Server, log *slog.Logger) (*Stores, error) {
	localReplies := NewMemoryCache(server.KeptBytes)
	if server.Store == "" {
		return &Stores{
			Replies:    localReplies,
			Tickets:    NewMemoryCache(ticketBytes),
			Rates:      newMemoryRates(),
			State:      NewFileStore(server.StateDir),
			SigningKey: []byte(rand.Text()),
		}, nil
	}

	const keyLength = 32
	keys, err := hkdf.Key(sha256.New, []byte(server.StateKey), nil, "toolgate state", 3*keyLength)
	if err != nil {
		return nil, err
	}
	encryptionKey := keys[:keyLength]
	signingKey := keys[keyLength : 2*keyLength]
	// Servers with other state keys may use the same store, and must not take room from this one's caches.
	serverID := hex.EncodeToString(keys[2*keyLength:])
	client, err := newRedisClient(server, encryptionKey, log)
	if err != nil {
		return nil, err
	}
	sharedReplies := newRedisCache(client, "replies "+serverID, server.KeptBytes)
	return &Stores{
		Replies:    fallbackCache{shared: sharedReplies, local: localReplies},
		Tickets:    newRedisCache(client, "tickets "+serverID, ticketBytes),
		Rates:      redisRates{client: client, local: newMemoryRates()},
		State:      redisStore{client},
		SigningKey: signingKey,
		redis:      client,
	}, nil
}

// Check tries every command that toolgate gives the shared store, if there is one. It fails if the
// store refuses one, or the password, or has a certificate that is not trusted. A store that is only down is
// no failure, since it may come back.
func (s *Stores) Check(ctx context.Context) error {
	if s.redis == nil {
		return nil
	}
	return s.redis.check(ctx)
}

// Close ends the connections to the shared store.
func (s *Stores) Close() error {
	if s.redis == nil {
		return nil
	}
	return s.redis.nodes.close()
}
