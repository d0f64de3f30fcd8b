package store

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// neededCommands are all that toolgate gives a store, in its scripts too.
const neededCommands = "PING, GET, MGET, SET, DEL, EVAL, TIME, PTTL, PEXPIRE, " +
	"ZADD, ZRANGE, ZRANGEBYLEX, ZSCORE, ZREM, ZREMRANGEBYSCORE and, in a cluster, ASKING"

// check implements [Stores.Check].
func (c *redisClient) check(ctx context.Context) error {
	err := c.tryCommands(ctx)
	if err == nil {
		c.warnOfEviction(ctx)
		return nil
	}
	host := c.nodes.url.Host
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("server.store: the certificate of %s is not trusted: %w; "+
			"check the host's name, and for a private CA set server.store_ca", host, untrusted.Err)
	}
	if refusal, ok := errors.AsType[redis.Error](err); ok && !isPassing(errorCode(err)) {
		return fmt.Errorf("server.store: %s refuses toolgate: %w; check the URL's user, password and database, "+
			"and that it is a primary which allows %s on the keys toolgate:*", host, refusal, neededCommands)
	}
	return nil // it is down, which the log has said
}

// isPassing reports whether an error code is that of a state which a server leaves by itself.
func isPassing(code string) bool {
	return slices.Contains([]string{"LOADING", "BUSY", "TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN"}, code)
}

// tryCommands counts a call, makes room in a cache, and writes, lists and deletes a value, which takes all the commands.
func (c *redisClient) tryCommands(ctx context.Context) error {
	const bucket = "check"
	key := rand.Text()
	state := redisStore{c}
	keys := keysOf(bucket, key)
	if _, err := c.do(ctx, keys.value, "PING"); err != nil {
		return err
	}
	if _, err := (redisRates{client: c}).admitShared(ctx, key, 1); err != nil {
		return err
	}
	// The second value takes the place of the first.
	shares := newRedisShares(c, key, 1)
	for range 2 {
		if err := shares.reserve(ctx, key, keys.value, 1, time.Second); err != nil {
			return err
		}
	}
	if err := state.Put(ctx, bucket, key, []byte{1}, time.Minute); err != nil {
		return err
	}
	if _, err := state.List(ctx, bucket); errors.Is(err, ErrDown) {
		return err
	}
	return state.Delete(ctx, bucket, key)
}

// warnOfEviction names a store that drops values when it is full. Not every store lets its users ask.
func (c *redisClient) warnOfEviction(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	info, _ := redis.String(c.nodes.do(ctx, 0, "INFO", []any{"memory"}))
	for line := range strings.Lines(info) {
		name, policy, _ := strings.Cut(strings.TrimSpace(line), ":")
		if name == "maxmemory_policy" && policy != "noeviction" {
			c.log.Warn("the shared store drops values when it is full; set its maxmemory-policy to noeviction",
				"policy", policy)
		}
	}
}
