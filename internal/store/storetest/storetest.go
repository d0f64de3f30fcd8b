// Package storetest holds the rules that every [store.Store] must keep, for the tests of each implementation.
package storetest

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

// Run tests a store. Each call of connect gives another client of the same, at first empty, store.
func Run(t *testing.T, connect func() store.Store) {
	t.Run("it agrees with a map", func(t *testing.T) { agreesWithAMap(t, connect(), connect()) })
	t.Run("no update is lost or run twice", func(t *testing.T) { losesNoUpdate(t, connect) })
	t.Run("a change that fails writes nothing", func(t *testing.T) { keepsTheOldValue(t, connect()) })
	t.Run("a value ends with its life", func(t *testing.T) { expires(t, connect()) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(t *testing.T, s store.Store, bucket, key string) string {
	t.Helper()
	value, err := s.Get(t.Context(), bucket, key)
	must(t, err)
	return string(value)
}

func agreesWithAMap(t *testing.T, writer, reader store.Store) {
	keys := []string{"", "a", "A", "../a", "a/b", "{a}", "*", "\xff\x00", "é", string(bytes.Repeat([]byte("k"), 5000))}
	buckets := []string{"first", "first-too", "second"}
	want := map[string]map[string][]byte{}
	for _, bucket := range buckets {
		want[bucket] = map[string][]byte{}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 150 {
		bucket := buckets[random.IntN(len(buckets))]
		key := keys[random.IntN(len(keys))]
		value := []byte{byte(step), 0, 0xff}
		switch random.IntN(5) {
		case 0:
			must(t, writer.Delete(t.Context(), bucket, key))
			delete(want[bucket], key)
		case 1:
			must(t, writer.Put(t.Context(), bucket, key, value, -time.Second))
			delete(want[bucket], key)
		case 2:
			must(t, writer.Update(t.Context(), bucket, key, func(old []byte) ([]byte, time.Duration, error) {
				return append(old, value...), store.Forever, nil
			}))
			want[bucket][key] = append(want[bucket][key], value...)
		default:
			must(t, writer.Put(t.Context(), bucket, key, value, time.Hour))
			want[bucket][key] = value
		}
		listed, err := reader.List(t.Context(), bucket)
		must(t, err)
		if !maps.EqualFunc(listed, want[bucket], bytes.Equal) || get(t, reader, bucket, key) != string(want[bucket][key]) {
			t.Fatalf("after step %d, %s holds %q; want %q", step, bucket, listed, want[bucket])
		}
	}
}

func losesNoUpdate(t *testing.T, connect func() store.Store) {
	const writers, each = 6, 10
	runs := make([]int, writers)
	var group sync.WaitGroup
	for i := range writers {
		client := connect()
		group.Go(func() {
			for range each {
				err := client.Update(t.Context(), "counts", "n", func(old []byte) ([]byte, time.Duration, error) {
					runs[i]++
					return Increment(old)
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got := get(t, connect(), "counts", "n"); got != strconv.Itoa(writers*each) {
		t.Errorf("the count is %s", got)
	}
	for _, count := range runs {
		if count != each {
			t.Errorf("%d updates ran their change %d times", each, count)
		}
	}
}

// Increment is a [store.Change] that counts in decimal.
func Increment(old []byte) ([]byte, time.Duration, error) {
	count, _ := strconv.Atoi(string(old)) // no value is 0
	return []byte(strconv.Itoa(count + 1)), time.Hour, nil
}

func keepsTheOldValue(t *testing.T, s store.Store) {
	must(t, s.Put(t.Context(), "kept", "k", []byte("old"), time.Hour))
	failure := errors.New("no")
	for returned, want := range map[error]error{failure: failure, store.ErrUnchanged: nil} {
		err := s.Update(t.Context(), "kept", "k", func([]byte) ([]byte, time.Duration, error) {
			return []byte("new"), time.Hour, returned
		})
		if got := get(t, s, "kept", "k"); !errors.Is(err, want) || got != "old" {
			t.Errorf("after %v, Update gave %v and the value is %q", returned, err, got)
		}
	}
}

func expires(t *testing.T, s store.Store) {
	must(t, s.Put(t.Context(), "lives", "long", []byte("1"), time.Hour))
	must(t, s.Put(t.Context(), "lives", "short", []byte("1"), 20*time.Millisecond))
	// A real server has its own clock, so this asks until the value has gone.
	for deadline := time.Now().Add(time.Minute); get(t, s, "lives", "short") != ""; {
		if time.Now().After(deadline) {
			t.Fatal("the value outlived its life")
		}
	}
	listed, err := s.List(t.Context(), "lives")
	if err != nil || len(listed) != 1 || listed["long"] == nil {
		t.Errorf("the bucket holds %q, %v", listed, err)
	}
	must(t, s.Update(t.Context(), "lives", "short", Increment))
	if got := get(t, s, "lives", "short"); got != "1" {
		t.Errorf("an update saw the expired value, and counted to %s", got)
	}
}
