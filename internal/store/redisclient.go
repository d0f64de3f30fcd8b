package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

const (
	// commandTimeout is long enough for a large reply to be stored.
	commandTimeout = 3 * time.Second
	// outagePause is how long commands fail at once after one has failed, so that an outage slows few calls.
	outagePause = 2 * time.Second
)

// redisClient is what the stores in Redis share: the connections, the encryption, and the state of an outage.
type redisClient struct {
	nodes     *redisNodes
	aead      cipher.AEAD
	log       *slog.Logger
	downUntil atomic.Int64 // in Unix nanoseconds
}

func newRedisClient(server *profile.Server, key []byte, log *slog.Logger) (*redisClient, error) {
	nodes, err := newRedisNodes(server)
	if err != nil {
		return nil, err
	}
	aead, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	return &redisClient{nodes: nodes, aead: aead, log: log}, nil
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// redisKey is a key's name in Redis. The shard is its hash tag: a cluster keeps the keys of one shard
// on one node, so that a script may use several of them.
type redisKey struct {
	shard byte
	name  string
}

// RedisArg implements [redis.Argument].
func (k redisKey) RedisArg() any { return k.name }

// hashedKey returns the key for a text, in a shard of its own choosing.
func hashedKey(text string) redisKey {
	return keyInShard(sha256.Sum256([]byte(text))[0], text)
}

// keyInShard returns the key for a text. The 1 is the version of the names and of what they hold.
func keyInShard(shard byte, text string) redisKey {
	sum := sha256.Sum256([]byte(text))
	return redisKey{shard: shard, name: fmt.Sprintf("toolgate:1:{%02x}:%x", shard, sum[:20])}
}

// seal encrypts a value for one key, so that it cannot be moved to another.
func (c *redisClient) seal(key redisKey, value []byte) []byte {
	return c.aead.Seal(nil, nil, value, []byte(key.name))
}

// unseal decrypts, in place, what Redis gave for a key. It returns nil if that was no value.
func (c *redisClient) unseal(key redisKey, reply any) ([]byte, error) {
	sealed, found := reply.([]byte)
	if !found {
		return nil, nil
	}
	value, err := c.aead.Open(sealed[:0], nil, sealed, []byte(key.name))
	if err != nil {
		return nil, fmt.Errorf("the replicas do not have the same server.state_key: %w", err)
	}
	return value, nil
}

// do runs a command on the node that holds a key.
func (c *redisClient) do(ctx context.Context, key redisKey, command string, arguments ...any) (any, error) {
	return c.doWithin(ctx, commandTimeout, key, command, arguments...)
}

func (c *redisClient) doWithin(
	ctx context.Context, timeout time.Duration, key redisKey, command string, arguments ...any,
) (any, error) {
	if time.Now().UnixNano() < c.downUntil.Load() {
		return nil, ErrDown
	}
	// A caller who goes away must not look like an outage.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	reply, err := c.nodes.do(ctx, key.shard, command, arguments)
	if err == nil {
		return reply, nil
	}
	if errorCode(err) == "OOM" {
		// A full store still serves reads, so this is no outage.
		return nil, ErrFull
	}
	c.downUntil.Store(time.Now().Add(outagePause).UnixNano())
	c.log.Warn("the shared store failed: confirmations are refused, and rates and kept replies are this replica's own",
		"error", err)
	return nil, outage{cause: err}
}

// outage is [ErrDown] with its cause. Its text leaves the cause out, since a model may read it.
type outage struct{ cause error }

func (outage) Error() string     { return ErrDown.Error() }
func (o outage) Unwrap() []error { return []error{ErrDown, o.cause} }

// errorCode returns the code that the protocol puts first in a server's error, or "" for any other error.
func errorCode(err error) string {
	refusal, _ := errors.AsType[redis.Error](err)
	code, _, _ := strings.Cut(string(refusal), " ")
	return code
}

// milliseconds rounds a life up, since Redis takes no life of zero.
func milliseconds(life time.Duration) int64 { return max(life.Milliseconds(), 1) }
