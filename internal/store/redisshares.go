package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/gomodule/redigo/redis"
)

// redisShares counts what each owner holds in a [redisCache]. A value that is taken counts until it would have expired.
//
// It has three sorted sets, in one shard. Two hold an entry for each value, "OWNER EXPIRY BYTES VALUE":
// byOwner in the order of that text, and byExpiry by its expiry. The third, held, scores each owner by their bytes.
type redisShares struct {
	client *redisClient
	size   int64

	byOwner, byExpiry, held redisKey
}

func newRedisShares(client *redisClient, cache string, bytes int64) redisShares {
	held := hashedKey("shares " + cache)
	return redisShares{
		client:   client,
		size:     bytes,
		byOwner:  keyInShard(held.shard, "entries by owner "+cache),
		byExpiry: keyInShard(held.shard, "entries by expiry "+cache),
		held:     held,
	}
}

// reserveScript is the algorithm of [MemoryCache.Put]. It gives 1 if there is room, and the values that
// have lost theirs. Those lie in other shards, so a script cannot delete them.
const reserveScript = `
local byOwner, byExpiry, held = KEYS[1], KEYS[2], KEYS[3]
local owner, value, bytes, life, size = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
-- The sum is kept among the owners. They are hexadecimal, so it always comes last.
local sum = 'sum'

local function heldBy(who) return tonumber(redis.call('ZSCORE', held, who)) or 0 end

local function count(who, change)
  for _, member in ipairs({who, sum}) do
    if tonumber(redis.call('ZADD', held, 'INCR', change, member)) <= 0 then redis.call('ZREM', held, member) end
  end
end

local function remove(entry)
  local who, taken, name = string.match(entry, '^(%S+) %S+ (%S+) (.+)$')
  redis.call('ZREM', byOwner, entry)
  redis.call('ZREM', byExpiry, entry)
  count(who, -tonumber(taken))
  return name
end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
while true do
  local first = redis.call('ZRANGE', byExpiry, 0, 0, 'WITHSCORES')
  if #first == 0 or tonumber(first[2]) > now then break end
  remove(first[1])
end

local lost = {}
while heldBy(sum) + bytes > size do
  local loser = owner
  local largest = redis.call('ZRANGE', held, -2, -2)[1] -- the last but for the sum
  if largest and heldBy(largest) >= heldBy(owner) + bytes then loser = largest end
  local oldest = redis.call('ZRANGEBYLEX', byOwner, '[' .. loser, '[' .. loser .. '~', 'LIMIT', 0, 1)[1]
  if not oldest then return {0, lost} end
  table.insert(lost, remove(oldest))
end

local expiry = string.format('%020.0f', now + life * 1000)
local entry = table.concat({owner, expiry, ARGV[3], value}, ' ')
redis.call('ZADD', byOwner, 0, entry)
redis.call('ZADD', byExpiry, expiry, entry)
count(owner, bytes)
for _, key in ipairs(KEYS) do
  if redis.call('PTTL', key) < life then redis.call('PEXPIRE', key, ARGV[4]) end
end
return {1, lost}`

// valueFormat is how an entry names its value: the shard, and then the key.
const valueFormat = "%d %s"

// reserve counts a value that is about to be set, and deletes those that must make room for it.
func (s redisShares) reserve(ctx context.Context, owner string, value redisKey, bytes int64, life time.Duration) error {
	if bytes > s.size {
		return ErrTooLarge
	}
	digest := sha256.Sum256([]byte(owner))
	reply, err := redis.Values(s.client.do(ctx, s.held, "EVAL", reserveScript, 3, s.byOwner, s.byExpiry, s.held,
		fmt.Sprintf("%x", digest[:10]), fmt.Sprintf(valueFormat, value.shard, value.name), bytes, milliseconds(life), s.size))
	if err != nil {
		return err
	}
	var hasRoom bool
	var lost []string
	if _, err := redis.Scan(reply, &hasRoom, &lost); err != nil {
		return err
	}
	if err := s.deleteValues(ctx, lost); err != nil {
		return err
	}
	if !hasRoom {
		return ErrFull
	}
	return nil
}

func (s redisShares) deleteValues(ctx context.Context, values []string) error {
	for _, value := range values {
		var key redisKey
		if _, err := fmt.Sscanf(value, valueFormat, &key.shard, &key.name); err != nil {
			return err
		}
		if _, err := s.client.do(ctx, key, "DEL", key); err != nil {
			return err
		}
	}
	return nil
}
