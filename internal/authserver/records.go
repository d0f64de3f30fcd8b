package authserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

// format is the version of all that this package stores or signs.
const format = 1

// The buckets in the store.
const (
	signingKeyBucket = "login-keys"
	grantBucket      = "login-grants"
	holderBucket     = "login-holders"
	ticketBucket     = "login-tickets"
	sessionBucket    = "login-sessions"
)

// records keeps one server's values in the store, as JSON with a version.
type records struct {
	store    store.Store
	resource string
}

type versioned[T any] struct {
	Format int `json:"v"`
	Value  *T  `json:"value"`
}

func (r records) key(name string) string { return r.resource + " " + name }

func (r records) delete(ctx context.Context, bucket, name string) error {
	return r.store.Delete(ctx, bucket, r.key(name))
}

// load returns a record, or nil.
func load[T any](ctx context.Context, r records, bucket, name string) (*T, error) {
	data, err := r.store.Get(ctx, bucket, r.key(name))
	if err != nil {
		return nil, err
	}
	return decode[T](data)
}

func save[T any](ctx context.Context, r records, bucket, name string, value *T, life time.Duration) error {
	return update(ctx, r, bucket, name, func(*T) (*T, time.Duration, error) { return value, life, nil })
}

// update is [store.Store.Update] for a record. A nil record is none.
func update[T any](
	ctx context.Context, r records, bucket, name string, change func(old *T) (*T, time.Duration, error),
) error {
	return r.store.Update(ctx, bucket, r.key(name), func(data []byte) ([]byte, time.Duration, error) {
		old, err := decode[T](data)
		if err != nil {
			return nil, 0, err
		}
		next, life, err := change(old)
		if next == nil || err != nil {
			return nil, 0, err
		}
		data, err = json.Marshal(versioned[T]{Format: format, Value: next})
		return data, life, err
	})
}

func decode[T any](data []byte) (*T, error) {
	if data == nil {
		return nil, nil
	}
	var record versioned[T]
	if err := json.Unmarshal(data, &record); err != nil || record.Format != format {
		return nil, fmt.Errorf("a stored sign-in is damaged, or has another format than %d; "+
			"run the same toolgate on every replica", format)
	}
	return record.Value, nil
}

// digestOf returns SHA-256 in unpadded base64url, which is also how PKCE makes a challenge of a verifier.
func digestOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// hasDigest reports whether a digest is that of a secret. No secret has the empty digest.
func hasDigest(secret, digest string) bool {
	return subtle.ConstantTimeCompare([]byte(digestOf(secret)), []byte(digest)) == 1
}
