package store

import (
	"context"
	"time"
)

// Values keeps values for a time. It is safe for concurrent use.
type Values interface {
	// Put keeps a value, which the caller must not change afterwards.
	Put(ctx context.Context, key string, value []byte, life time.Duration) error
	// Get returns a value, or nil.
	Get(ctx context.Context, key string) ([]byte, error)
}
