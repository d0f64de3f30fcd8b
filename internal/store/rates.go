package store

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"
)

// memoryRates counts calls in one process, by the generic cell rate algorithm: each call adds its part of a
// second to its key's debt, time pays the debt off, and a call that would raise it past one second must wait.
type memoryRates struct {
	mu        sync.Mutex
	paidOffAt map[string]time.Time
	sweepAt   int // the number of keys at which those without debt are dropped
}

func newMemoryRates() *memoryRates {
	return &memoryRates{paidOffAt: map[string]time.Time{}}
}

func (m *memoryRates) Admit(_ context.Context, key string, rate int) time.Duration {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	debt := max(m.paidOffAt[key].Sub(now), 0) + costOfCall(rate)
	if debt > time.Second {
		return debt - time.Second
	}
	m.paidOffAt[key] = now.Add(debt)
	if len(m.paidOffAt) > m.sweepAt {
		maps.DeleteFunc(m.paidOffAt, func(_ string, at time.Time) bool { return at.Before(now) })
		m.sweepAt = 2*len(m.paidOffAt) + 1024
	}
	return 0
}

func costOfCall(rate int) time.Duration { return time.Second / time.Duration(rate) }

// admitScript is the algorithm of [memoryRates], in microseconds of the store's own clock.
const admitScript = `
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local paidOffAt = tonumber(redis.call('GET', KEYS[1])) or 0
local debt = math.max(paidOffAt - now, 0) + tonumber(ARGV[1])
if debt > 1000000 then return debt - 1000000 end
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', 1001)
return 0`

// redisRates counts calls for all replicas, and for this one alone while the store is down.
type redisRates struct {
	client *redisClient
	local  *memoryRates
}

func (r redisRates) Admit(ctx context.Context, key string, rate int) time.Duration {
	wait, err := r.admitShared(ctx, key, rate)
	if err != nil {
		return r.local.Admit(ctx, key, rate)
	}
	return wait
}

func (r redisRates) admitShared(ctx context.Context, key string, rate int) (time.Duration, error) {
	// Every call waits for this command, so it gets less time than the others.
	const timeout = 500 * time.Millisecond
	name := hashedKey("rate " + key)
	cost := costOfCall(rate).Microseconds()
	wait, err := redis.Int64(r.client.doWithin(ctx, timeout, name, "EVAL", admitScript, 1, name, cost))
	return time.Duration(wait) * time.Microsecond, err
}
