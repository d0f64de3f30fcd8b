package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
)

// Redis is a store that replicas share. Its keys are hashed and its values encrypted.
type Redis struct {
	pool      *redis.Pool
	sealer    cipher.AEAD
	log       *slog.Logger
	local     *Memory // counts calls while Redis is down
	downUntil atomic.Int64
	admit     *redis.Script
}

// The algorithm of [Memory.Admit], in microseconds of the store's own clock.
const oldAdmitScript = `
local t = redis.call('TIME')
local now = t[1] * 1000000 + t[2]
local debt = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0) + tonumber(ARGV[1])
if debt > 1000000 then return debt - 1000000 end
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', 1001)
return 0`

// NewRedis returns the store at a redis:// or rediss:// URL. It connects when first used.
func NewRedis(address string, key [32]byte, log *slog.Logger) (*Redis, error) {
	pool := &redis.Pool{MaxIdle: 32, MaxActive: 256, Wait: true, IdleTimeout: time.Minute,
		DialContext: func(ctx context.Context) (redis.Conn, error) { return redis.DialURLContext(ctx, address) },
		// A command is never repeated, so a connection that a restart has cut must be found first.
		TestOnBorrowContext: func(ctx context.Context, conn redis.Conn, lastUsed time.Time) (err error) {
			if time.Since(lastUsed) > time.Second {
				_, err = redis.DoContext(conn, ctx, "PING")
			}
			return err
		},
	}
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &Redis{pool: pool, sealer: sealer, log: log, local: NewMemory(0), admit: redis.NewScript(1, oldAdmitScript)}, err
}

// Close ends the connections.
func (r *Redis) Close() error { return r.pool.Close() }

// do runs a command on a key, or fails at once for a while after one has failed, so that an outage slows few calls.
func (r *Redis) do(ctx context.Context, limit time.Duration, command, key string, arguments ...any) (reply any, err error) {
	const pause = 2 * time.Second
	if time.Now().UnixNano() < r.downUntil.Load() {
		return nil, ErrDown
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	sum := sha256.Sum256([]byte(key))
	arguments = append([]any{"toolgate:" + hex.EncodeToString(sum[:20])}, arguments...)
	conn, _ := r.pool.GetContext(ctx) // a connection that failed gives its error to the command
	defer func() { _ = conn.Close() }()
	if command == "EVAL" {
		reply, err = r.admit.DoContext(ctx, conn, arguments...)
	} else {
		reply, err = redis.DoContext(conn, ctx, command, arguments...)
	}
	if err != nil {
		r.downUntil.Store(time.Now().Add(pause).UnixNano())
		r.log.Warn("the shared store failed: confirmations are refused, and rates and kept replies are this replica's own", "error", err)
		return nil, ErrDown
	}
	return reply, nil
}

const (
	oldSmall = 500 * time.Millisecond
	oldLarge = 3 * time.Second
)

// Put implements [Values].
func (r *Redis) Put(ctx context.Context, key string, value []byte, life time.Duration) error {
	_, err := r.do(ctx, oldLarge, "SET", key, r.sealer.Seal(nil, nil, value, []byte(key)), "PX", max(life.Milliseconds(), 1))
	return err
}

// Get implements [Values].
func (r *Redis) Get(ctx context.Context, key string) ([]byte, error) {
	reply, err := r.do(ctx, oldLarge, "GET", key)
	sealed, found := reply.([]byte)
	if !found {
		return nil, err
	}
	value, err := r.sealer.Open(nil, nil, sealed, []byte(key))
	if err != nil {
		return nil, fmt.Errorf("the replicas do not have the same server.state_key: %w", err)
	}
	return value, nil
}

// Take implements [Tickets].
func (r *Redis) Take(ctx context.Context, key string) (bool, error) {
	return redis.Bool(r.do(ctx, oldLarge, "DEL", key))
}

// Admit implements [Rates].
func (r *Redis) Admit(ctx context.Context, key string, rate int) time.Duration {
	wait, err := redis.Int64(r.do(ctx, oldSmall, "EVAL", "rate "+key, (time.Second / time.Duration(rate)).Microseconds()))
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
