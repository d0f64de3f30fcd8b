package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// ErrDown means that the shared store does not answer.
var ErrDown = errors.New("the shared store is down")

// Redis is a store that replicas share. Its keys are hashed and its values encrypted.
type Redis struct {
	client    *redis.Client
	sealer    cipher.AEAD
	log       *slog.Logger
	local     *Memory // counts calls while Redis is down
	downUntil atomic.Int64
	admit     *redis.Script
}

// The algorithm of [Memory.Admit], in microseconds of the store's own clock.
const admitScript = `
local t = redis.call('TIME')
local now = t[1] * 1000000 + t[2]
local debt = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0) + tonumber(ARGV[1])
if debt > 1000000 then return debt - 1000000 end
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', 1001)
return 0`

// NewRedis returns the store at a redis:// or rediss:// URL. It connects when first used.
func NewRedis(url string, key [32]byte, log *slog.Logger) (*Redis, error) {
	options, err := redis.ParseURL(url)
	if err != nil { // its text may quote the password
		return nil, errors.New("server.store is not a Redis URL; write redis://[user:password@]host:port[/database]")
	}
	options.DialTimeout, options.DialerRetries, options.ContextTimeoutEnabled, options.DisableIdentity = time.Second, 1, true, true
	options.MaxRetries, options.MaintNotificationsConfig = -1, &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	logging.Disable() // it would write past our log, which tells of the same failures
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &Redis{client: redis.NewClient(options), sealer: sealer, log: log, local: NewMemory(0), admit: redis.NewScript(admitScript)}, err
}

// Close ends the connections.
func (r *Redis) Close() error { return r.client.Close() }

// do runs a command, or fails at once for a while after one has failed, so that an outage slows few calls.
func (r *Redis) do(ctx context.Context, key string, limit time.Duration, command func(ctx context.Context, key string) error) error {
	const pause = 2 * time.Second
	if time.Now().UnixNano() < r.downUntil.Load() {
		return ErrDown
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	sum := sha256.Sum256([]byte(key))
	if err := command(ctx, "toolgate:"+hex.EncodeToString(sum[:20])); err != nil && !errors.Is(err, redis.Nil) {
		r.downUntil.Store(time.Now().Add(pause).UnixNano())
		r.log.Warn("the shared store failed: confirmations are refused, and rates and kept replies are this replica's own", "error", err)
		return ErrDown
	}
	return nil
}

const (
	forSmall = 500 * time.Millisecond
	forLarge = 3 * time.Second
)

// Put implements [Values].
func (r *Redis) Put(ctx context.Context, key string, value []byte, life time.Duration) error {
	return r.do(ctx, key, forLarge, func(ctx context.Context, hashed string) error {
		return r.client.Set(ctx, hashed, r.sealer.Seal(nil, nil, value, []byte(key)), life).Err()
	})
}

// Get implements [Values].
func (r *Redis) Get(ctx context.Context, key string) (value []byte, err error) {
	var sealed []byte
	err = r.do(ctx, key, forLarge, func(ctx context.Context, hashed string) (err error) {
		sealed, err = r.client.Get(ctx, hashed).Bytes()
		return err
	})
	if err != nil || len(sealed) == 0 {
		return nil, err
	}
	if value, err = r.sealer.Open(nil, nil, sealed, []byte(key)); err != nil {
		return nil, fmt.Errorf("the replicas do not have the same server.state_key: %w", err)
	}
	return value, nil
}

// Take implements [Tickets].
func (r *Redis) Take(ctx context.Context, key string) (bool, error) {
	var removed int64
	err := r.do(ctx, key, forLarge, func(ctx context.Context, hashed string) (err error) {
		removed, err = r.client.Del(ctx, hashed).Result()
		return err
	})
	return removed == 1, err
}

// Admit implements [Rates].
func (r *Redis) Admit(ctx context.Context, key string, rate int) time.Duration {
	var wait int64
	err := r.do(ctx, "rate "+key, forSmall, func(ctx context.Context, hashed string) (err error) {
		wait, err = r.admit.Run(ctx, r.client, []string{hashed}, (time.Second / time.Duration(rate)).Microseconds()).Int64()
		return err
	})
	if err != nil {
		return r.local.Admit(ctx, key, rate)
	}
	return time.Duration(wait) * time.Microsecond
}

// Fallback keeps values in Shared, or in Local while that is down.
type Fallback struct{ Shared, Local Values }

// Put implements [Values].
func (f Fallback) Put(ctx context.Context, key string, value []byte, life time.Duration) error {
	if f.Shared.Put(ctx, key, value, life) == nil {
		return nil
	}
	return f.Local.Put(ctx, key, value, life)
}

// Get implements [Values].
func (f Fallback) Get(ctx context.Context, key string) ([]byte, error) {
	if value, _ := f.Local.Get(ctx, key); value != nil {
		return value, nil
	}
	return f.Shared.Get(ctx, key)
}
