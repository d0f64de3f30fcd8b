// Package store holds what outlives a call, in three kinds:
//
//   - A [Store] keeps each value for its whole life, or refuses it. It is for what must not be forgotten,
//     such as a budget or a token, and lives in memory, in files or in Redis.
//   - A [Cache] may lose a value early. It is for kept replies and open confirmations, where a loss
//     can only cause a refusal.
//   - [Rates] count calls.
//
// [Open] picks the implementations that a server's settings ask for. Redis, or Valkey, sees only hashed
// keys and encrypted values. Files are protected by their permissions alone.
package store

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrTooLarge means that a value is larger than a whole cache.
	ErrTooLarge = errors.New("too large to keep")
	// ErrFull means that a store has no room until some of its values expire.
	ErrFull = errors.New("the store is full")
	// ErrDown means that the shared store does not answer.
	ErrDown = errors.New("the shared store is down")
	// ErrUnchanged is what a [Change] returns to leave a value and its life as they are. It is no failure.
	ErrUnchanged = errors.New("the value is unchanged")
)

// Forever is the life of a value that only a deletion ends.
const Forever = 100 * 365 * 24 * time.Hour

// LongestChange is how long a [Change] may take. Past it, Redis refuses the result.
const LongestChange = 30 * time.Second

// longestLockWait is how long a write waits for the writes of the same key before it.
const longestLockWait = 2 * LongestChange

// Store keeps values under keys, in buckets. It is safe for concurrent use.
//
// A bucket is a name in the code, such as "approvals". A key is any text. An empty value counts as
// none, and so does one whose life is not positive.
type Store interface {
	// Get returns a value, or nil.
	Get(ctx context.Context, bucket, key string) ([]byte, error)
	// Put keeps a value for a time, in place of any earlier one.
	Put(ctx context.Context, bucket, key string, value []byte, life time.Duration) error
	// Delete removes a value, if there is one.
	Delete(ctx context.Context, bucket, key string) error
	// Update calls change once, and keeps what it returns. Every other write of the key waits meanwhile,
	// in this process and in others. If change fails, Update writes nothing and returns its error.
	Update(ctx context.Context, bucket, key string, change Change) error
	// List returns the values of a bucket by their keys.
	List(ctx context.Context, bucket string) (map[string][]byte, error)
}

// A Change is given a key's value, or nil, and returns the next value and its life. A nil value deletes the key.
// It may call another server, within [LongestChange], but must not write to the store.
type Change func(old []byte) (value []byte, life time.Duration, err error)

// setTo returns the change that ignores the old value.
func setTo(value []byte, life time.Duration) Change {
	return func([]byte) ([]byte, time.Duration, error) { return value, life, nil }
}

func isDeletion(value []byte, life time.Duration) bool {
	return len(value) == 0 || life <= 0
}

// Cache keeps values for a time, but may lose them early. It is safe for concurrent use.
type Cache interface {
	// Put keeps a value, which the caller must not change afterwards. The owner is whose share it counts against.
	Put(ctx context.Context, owner, key string, value []byte, life time.Duration) error
	// Get returns a value, which the caller must not change, or nil.
	Get(ctx context.Context, key string) ([]byte, error)
	// Take removes a value. Of any number of callers, at most one is told that it was there.
	Take(ctx context.Context, key string) (bool, error)
}

// Rates counts calls. It is safe for concurrent use.
type Rates interface {
	// Admit counts a call under a key that may make rate calls a second, and as many at once.
	// It returns 0, or how long to wait before trying again.
	Admit(ctx context.Context, key string, rate int) time.Duration
}
