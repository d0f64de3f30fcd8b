// Package store holds what outlives a call: rate counts, open confirmations and kept replies.
// It is in memory for one process, and in Redis or Valkey for replicas.
package store

import (
	"context"
	"errors"
	"time"
)

// ErrTooLarge is a value that the store has no room for.
var ErrTooLarge = errors.New("too large to keep")

// Values keeps values for a time. It is safe for concurrent use.
type Values interface {
	// Put keeps a value, which the caller must not change afterwards.
	Put(ctx context.Context, key string, value []byte, life time.Duration) error
	// Get returns a value, or nil.
	Get(ctx context.Context, key string) ([]byte, error)
}

// Tickets are values that count once.
type Tickets interface {
	Values
	// Take removes a value. Of any number of callers, at most one is told that it was there.
	Take(ctx context.Context, key string) (bool, error)
}

// Rates counts calls.
type Rates interface {
	// Admit counts a call under a key that may make rate calls a second, and as many at once.
	// It returns 0, or how long to wait before trying again.
	Admit(ctx context.Context, key string, rate int) time.Duration
}
