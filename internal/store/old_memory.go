package store

import (
	"container/list"
	"context"
	"maps"
	"sync"
	"time"
)

// Memory is a store for one process. When it is full, the oldest values go first.
type Memory struct {
	mu          sync.Mutex
	room, bound int64
	order       list.List // of *entry, oldest first
	entries     map[string]*list.Element
	full        map[string]time.Time // when each key's allowance is whole again
	sweepAt     int
}

type entry struct {
	key     string
	value   []byte
	expires time.Time
	timer   *time.Timer
}

func (e *entry) size() int64 {
	const overhead = 256
	return int64(len(e.key) + cap(e.value) + overhead)
}

// NewMemory returns a store that holds at most this many bytes.
func NewMemory(bytes int64) *Memory {
	return &Memory{room: bytes, bound: bytes, entries: map[string]*list.Element{}, full: map[string]time.Time{}}
}

// Put implements [Values].
func (m *Memory) Put(_ context.Context, key string, value []byte, life time.Duration) error {
	e := &entry{key: key, value: value, expires: time.Now().Add(life)}
	if e.size() > m.bound {
		return ErrTooLarge
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(key)
	for m.room -= e.size(); m.room < 0; {
		m.remove(m.order.Front().Value.(*entry).key)
	}
	m.entries[key] = m.order.PushBack(e)
	e.timer = time.AfterFunc(life, func() { _, _ = m.Get(context.Background(), key) }) // frees it on an idle server too
	return nil
}

func (m *Memory) remove(key string) {
	if element := m.entries[key]; element != nil {
		e := m.order.Remove(element).(*entry)
		e.timer.Stop()
		m.room += e.size()
		delete(m.entries, key)
	}
}

func (m *Memory) live(key string) *entry {
	if element := m.entries[key]; element != nil && time.Now().Before(element.Value.(*entry).expires) {
		return element.Value.(*entry)
	}
	m.remove(key)
	return nil
}

// Get implements [Values].
func (m *Memory) Get(_ context.Context, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.live(key); e != nil {
		return e.value, nil
	}
	return nil, nil
}

// Take implements [Tickets].
func (m *Memory) Take(_ context.Context, key string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.remove(key)
	return m.live(key) != nil, nil
}

// Admit implements [Rates], by the generic cell rate algorithm.
func (m *Memory) Admit(_ context.Context, key string, rate int) time.Duration {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	debt := max(m.full[key].Sub(now), 0) + time.Second/time.Duration(rate)
	if debt > time.Second {
		return debt - time.Second
	}
	if m.full[key] = now.Add(debt); len(m.full) > m.sweepAt {
		maps.DeleteFunc(m.full, func(_ string, at time.Time) bool { return at.Before(now) })
		m.sweepAt = 2*len(m.full) + 1024
	}
	return 0
}
