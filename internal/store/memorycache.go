package store

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// MemoryCache is a [Cache] for one process. When it is full, the owner who holds the most loses their oldest
// value, so nobody can push out the values of someone who holds less.
type MemoryCache struct {
	size int64

	mu      sync.Mutex
	used    int64
	entries map[string]*cacheEntry
	shares  map[string]*share
}

type cacheEntry struct {
	key     string
	value   []byte
	expires time.Time
	timer   *time.Timer // frees the value on an idle server too
	share   *share
	place   *list.Element // in share.entries
}

// entryOverhead is about what the bookkeeping of one value takes.
const entryOverhead = 256

func (e *cacheEntry) size() int64 { return int64(len(e.key) + cap(e.value) + entryOverhead) }

// share is what one owner holds.
type share struct {
	owner   string
	used    int64
	entries list.List // of *cacheEntry, oldest first
}

// NewMemoryCache returns a cache that holds at most this many bytes.
func NewMemoryCache(bytes int64) *MemoryCache {
	return &MemoryCache{size: bytes, entries: map[string]*cacheEntry{}, shares: map[string]*share{}}
}

// Put implements [Cache]. It returns [ErrFull] if the only room is that of owners who hold less than this one value.
func (c *MemoryCache) Put(_ context.Context, owner, key string, value []byte, life time.Duration) error {
	entry := &cacheEntry{key: key, value: value, expires: time.Now().Add(life)}
	if entry.size() > c.size {
		return ErrTooLarge
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	for c.used+entry.size() > c.size {
		loser := c.nextToLose(owner, entry.size())
		if loser == nil {
			return ErrFull
		}
		c.remove(loser.entries.Front().Value.(*cacheEntry).key)
	}
	entry.timer = time.AfterFunc(life, func() { c.expire(entry) })
	c.add(owner, entry)
	return nil
}

// nextToLose returns the share that must make room for an owner's new value, or nil. It is the largest
// share, with the new value counted as its owner's already.
func (c *MemoryCache) nextToLose(owner string, size int64) *share {
	loser := c.shares[owner]
	most := size
	if loser != nil {
		most += loser.used
	}
	for _, other := range c.shares {
		if other.used >= most {
			loser = other
			most = other.used
		}
	}
	return loser
}

// Get implements [Cache].
func (c *MemoryCache) Get(_ context.Context, key string) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isLive(key) {
		return nil, nil
	}
	return c.entries[key].value, nil
}

// Take implements [Cache].
func (c *MemoryCache) Take(_ context.Context, key string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasThere := c.isLive(key)
	c.remove(key)
	return wasThere, nil
}

func (c *MemoryCache) isLive(key string) bool {
	entry := c.entries[key]
	return entry != nil && time.Now().Before(entry.expires)
}

func (c *MemoryCache) expire(entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[entry.key] == entry {
		c.remove(entry.key)
	}
}

func (c *MemoryCache) add(owner string, entry *cacheEntry) {
	own := c.shares[owner]
	if own == nil {
		own = &share{owner: owner}
		c.shares[owner] = own
	}
	entry.share = own
	entry.place = own.entries.PushBack(entry)
	c.entries[entry.key] = entry
	c.used += entry.size()
	own.used += entry.size()
}

func (c *MemoryCache) remove(key string) {
	entry := c.entries[key]
	if entry == nil {
		return
	}
	entry.timer.Stop()
	delete(c.entries, key)
	own := entry.share
	own.entries.Remove(entry.place)
	c.used -= entry.size()
	own.used -= entry.size()
	if own.entries.Len() == 0 {
		delete(c.shares, own.owner)
	}
}
