package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

// MemoryStore is a [Store] that ends with its process.
type MemoryStore struct {
	// writing is held for the whole of an update. It is a channel so that waiting can be cancelled.
	writing chan struct{}

	mu      sync.Mutex
	values  map[memoryKey]memoryValue
	sweepAt int // the number of values at which the expired ones are dropped
}

type memoryKey struct{ bucket, key string }

type memoryValue struct {
	data    []byte
	expires time.Time
}

func (v memoryValue) hasExpired() bool { return !time.Now().Before(v.expires) }

// NewMemoryStore returns an empty store.
func NewMemoryStore() *MemoryStore {
	return &MemoryStore{writing: make(chan struct{}, 1), values: map[memoryKey]memoryValue{}}
}

// Get implements [Store].
func (m *MemoryStore) Get(_ context.Context, bucket, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value := m.values[memoryKey{bucket, key}]
	if value.hasExpired() {
		return nil, nil
	}
	return bytes.Clone(value.data), nil
}

// Put implements [Store].
func (m *MemoryStore) Put(ctx context.Context, bucket, key string, value []byte, life time.Duration) error {
	return m.Update(ctx, bucket, key, setTo(value, life))
}

// Delete implements [Store].
func (m *MemoryStore) Delete(ctx context.Context, bucket, key string) error {
	return m.Update(ctx, bucket, key, setTo(nil, 0))
}

// Update implements [Store].
func (m *MemoryStore) Update(ctx context.Context, bucket, key string, change Change) error {
	select {
	case m.writing <- struct{}{}:
		defer func() { <-m.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	old, err := m.Get(ctx, bucket, key)
	if err != nil {
		return err
	}
	value, life, err := change(old)
	if errors.Is(err, ErrUnchanged) {
		return nil
	}
	if err != nil {
		return err
	}
	m.write(memoryKey{bucket, key}, value, life)
	return nil
}

func (m *MemoryStore) write(key memoryKey, value []byte, life time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if isDeletion(value, life) {
		delete(m.values, key)
		return
	}
	m.values[key] = memoryValue{data: bytes.Clone(value), expires: time.Now().Add(life)}
	if len(m.values) > m.sweepAt {
		maps.DeleteFunc(m.values, func(_ memoryKey, v memoryValue) bool { return v.hasExpired() })
		m.sweepAt = 2*len(m.values) + 1024
	}
}

// List implements [Store].
func (m *MemoryStore) List(_ context.Context, bucket string) (map[string][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string][]byte{}
	for key, value := range m.values {
		if key.bucket == bucket && !value.hasExpired() {
			found[key.key] = bytes.Clone(value.data)
		}
	}
	return found, nil
}
