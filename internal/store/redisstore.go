package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomodule/redigo/redis"
)

// redisStore is a [Store] that replicas share.
//
// Each value has a key of its own, which Redis expires. A bucket is a sorted set of those keys' names, by
// their expiry. A writer holds a lock key that expires too, so that a replica which dies holds nothing for long.
type redisStore struct{ client *redisClient }

// redisRecord is what is encrypted. It has the key, of which Redis knows only a hash, for List.
type redisRecord struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// entryKeys are the keys that a write of one value uses. All lie in the bucket's shard.
type entryKeys struct{ lock, value, index redisKey }

func indexKey(bucket string) redisKey { return hashedKey("bucket " + bucket) }

func keysOf(bucket, key string) entryKeys {
	index := indexKey(bucket)
	return entryKeys{
		lock:  keyInShard(index.shard, fmt.Sprintf("lock %q %q", bucket, key)),
		value: keyInShard(index.shard, fmt.Sprintf("value %q %q", bucket, key)),
		index: index,
	}
}

// lockScript takes the lock, and gives the value in a list. If another writer has the lock, it gives nil.
const lockScript = `
local lock, value = KEYS[1], KEYS[2]
local holder, longest = ARGV[1], ARGV[2]
if not redis.call('SET', lock, holder, 'NX', 'PX', longest) then return false end
return {redis.call('GET', value)}`

// unlockScript releases a lock that is still its holder's.
const unlockScript = `
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`

// writeScript writes or deletes the value, and releases the lock. It gives 0 if the lock has expired.
const writeScript = `
local lock, value, index = KEYS[1], KEYS[2], KEYS[3]
local holder, sealed, life = ARGV[1], ARGV[2], ARGV[3]
if redis.call('GET', lock) ~= holder then return 0 end
redis.call('DEL', lock)
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
redis.call('ZREMRANGEBYSCORE', index, '-inf', string.format('(%.0f', now))
if sealed == '' then
  redis.call('DEL', value)
  redis.call('ZREM', index, value)
  return 1
end
redis.call('SET', value, sealed, 'PX', life)
redis.call('ZADD', index, string.format('%.0f', now + life), value)
if redis.call('PTTL', index) < tonumber(life) then redis.call('PEXPIRE', index, life) end
return 1`

func (s redisStore) Get(ctx context.Context, bucket, key string) ([]byte, error) {
	name := keysOf(bucket, key).value
	reply, err := s.client.do(ctx, name, "GET", name)
	if err != nil {
		return nil, err
	}
	stored, err := s.decode(name, reply)
	return stored.Value, err
}

// Put does not read the old value, so it also replaces one that another server.state_key encrypted.
func (s redisStore) Put(ctx context.Context, bucket, key string, value []byte, life time.Duration) error {
	lock, err := s.lock(ctx, keysOf(bucket, key))
	if err != nil {
		return err
	}
	return s.writeAndUnlock(ctx, lock, key, value, life)
}

func (s redisStore) Delete(ctx context.Context, bucket, key string) error {
	return s.Put(ctx, bucket, key, nil, 0)
}

func (s redisStore) Update(ctx context.Context, bucket, key string, change Change) error {
	lock, err := s.lock(ctx, keysOf(bucket, key))
	if err != nil {
		return err
	}
	old, err := s.decode(lock.keys.value, lock.oldValue)
	if err != nil {
		s.unlock(ctx, lock)
		return err
	}
	value, life, err := change(old.Value)
	if err == nil {
		return s.writeAndUnlock(ctx, lock, key, value, life)
	}
	s.unlock(ctx, lock)
	if errors.Is(err, ErrUnchanged) {
		return nil
	}
	return err
}

func (s redisStore) List(ctx context.Context, bucket string) (map[string][]byte, error) {
	const keysPerCommand = 500
	index := indexKey(bucket)
	names, err := redis.Strings(s.client.do(ctx, index, "ZRANGE", index, 0, -1))
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for chunk := range slices.Chunk(names, keysPerCommand) {
		replies, err := redis.Values(s.client.do(ctx, index, "MGET", redis.Args{}.AddFlat(chunk)...))
		if err != nil {
			return nil, err
		}
		for i, reply := range replies {
			stored, err := s.decode(redisKey{shard: index.shard, name: chunk[i]}, reply)
			if err != nil {
				return nil, err
			}
			if stored.Value != nil {
				found[string(stored.Key)] = stored.Value
			}
		}
	}
	return found, nil
}

// decode returns the zero record if Redis gave no value.
func (s redisStore) decode(name redisKey, reply any) (redisRecord, error) {
	var stored redisRecord
	data, err := s.client.unseal(name, reply)
	if data == nil {
		return stored, err
	}
	err = json.Unmarshal(data, &stored)
	return stored, err
}

// heldLock is the right to write one value.
type heldLock struct {
	keys     entryKeys
	holder   string
	oldValue any // as Redis gave it
}

// lock waits until no one else writes a value.
func (s redisStore) lock(ctx context.Context, keys entryKeys) (heldLock, error) {
	const longestPause = 50 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, longestLockWait)
	defer cancel()
	holder := rand.Text()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		reply, err := s.client.do(ctx, keys.lock, "EVAL", lockScript, 2, keys.lock, keys.value,
			holder, milliseconds(LongestChange))
		if err != nil {
			return heldLock{}, err
		}
		if old, ok := reply.([]any); ok && len(old) == 1 {
			return heldLock{keys: keys, holder: holder, oldValue: old[0]}, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return heldLock{}, fmt.Errorf("another call is still changing the same entry of the store: %w", ctx.Err())
		}
	}
}

// unlock ignores a failure, since the lock then expires.
func (s redisStore) unlock(ctx context.Context, lock heldLock) {
	_, _ = s.client.do(ctx, lock.keys.lock, "EVAL", unlockScript, 1, lock.keys.lock, lock.holder)
}

func (s redisStore) writeAndUnlock(
	ctx context.Context, lock heldLock, key string, value []byte, life time.Duration,
) error {
	keys := lock.keys
	var sealed []byte
	if !isDeletion(value, life) {
		data, err := json.Marshal(redisRecord{Key: []byte(key), Value: value})
		if err != nil {
			return err
		}
		sealed = s.client.seal(keys.value, data)
	}
	isWritten, err := redis.Bool(s.client.do(ctx, keys.lock, "EVAL", writeScript, 3, keys.lock, keys.value, keys.index,
		lock.holder, sealed, milliseconds(life)))
	if err != nil {
		return err
	}
	if !isWritten {
		return fmt.Errorf("a change to the store took longer than %s, and was not kept", LongestChange)
	}
	return nil
}
