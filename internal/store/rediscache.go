package store

import (
	"context"
	"time"

	"github.com/gomodule/redigo/redis"
)

// redisCache is a [Cache] that replicas share. It makes room as a [MemoryCache] does.
type redisCache struct {
	client *redisClient
	shares redisShares
}

// newRedisCache returns the cache of a name, which holds at most this many bytes for all replicas together.
func newRedisCache(client *redisClient, name string, bytes int64) redisCache {
	return redisCache{client: client, shares: newRedisShares(client, name, bytes)}
}

func (c redisCache) Put(ctx context.Context, owner, key string, value []byte, life time.Duration) error {
	name := hashedKey(key)
	if err := c.shares.reserve(ctx, owner, name, int64(len(value)+entryOverhead), life); err != nil {
		return err
	}
	_, err := c.client.do(ctx, name, "SET", name, c.client.seal(name, value), "PX", milliseconds(life))
	return err
}

func (c redisCache) Get(ctx context.Context, key string) ([]byte, error) {
	name := hashedKey(key)
	reply, err := c.client.do(ctx, name, "GET", name)
	if err != nil {
		return nil, err
	}
	return c.client.unseal(name, reply)
}

func (c redisCache) Take(ctx context.Context, key string) (bool, error) {
	name := hashedKey(key)
	return redis.Bool(c.client.do(ctx, name, "DEL", name))
}

// fallbackCache keeps values in a shared cache, or in a local one while that is down or full.
type fallbackCache struct{ shared, local Cache }

func (f fallbackCache) Put(ctx context.Context, owner, key string, value []byte, life time.Duration) error {
	if err := f.shared.Put(ctx, owner, key, value, life); err != nil {
		return f.local.Put(ctx, owner, key, value, life)
	}
	return nil
}

func (f fallbackCache) Get(ctx context.Context, key string) ([]byte, error) {
	value, err := f.local.Get(ctx, key)
	if value != nil || err != nil {
		return value, err
	}
	return f.shared.Get(ctx, key)
}

func (f fallbackCache) Take(ctx context.Context, key string) (bool, error) {
	wasThere, err := f.local.Take(ctx, key)
	if wasThere || err != nil {
		return wasThere, err
	}
	return f.shared.Take(ctx, key)
}
