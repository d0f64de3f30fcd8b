package store_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

const kb = 1 << 10

func holds(t *testing.T, cache store.Cache, key string) bool {
	value, err := cache.Get(t.Context(), key)
	must(t, err)
	return value != nil
}

func TestOneOwnerCannotPushOutAnothersValues(t *testing.T) {
	cache := store.NewMemoryCache(1000 * kb)
	must(t, cache.Put(t.Context(), "bob", "bob's", make([]byte, 200*kb), time.Hour))
	for i := range 100 {
		must(t, cache.Put(t.Context(), "ann", strconv.Itoa(i), make([]byte, 90*kb), time.Hour))
	}
	if !holds(t, cache, "bob's") || !holds(t, cache, "99") || holds(t, cache, "0") {
		t.Error("ann did not lose her own oldest values first")
	}
	must(t, cache.Put(t.Context(), "cy", "cy's", make([]byte, 300*kb), time.Hour))
	if !holds(t, cache, "bob's") || !holds(t, cache, "cy's") {
		t.Error("a newcomer's room did not come from the owner who holds most")
	}
	if err := cache.Put(t.Context(), "ann", "huge", make([]byte, 900*kb), time.Hour); !errors.Is(err, store.ErrFull) {
		t.Errorf("a value that needs the others' room gave %v", err)
	}
	if err := cache.Put(t.Context(), "ann", "huger", make([]byte, 1000*kb), time.Hour); !errors.Is(err, store.ErrTooLarge) {
		t.Errorf("a value past the whole cache gave %v", err)
	}
}

func TestAnOwnerWithinAnEqualShareLosesNothing(t *testing.T) {
	const size = 1000 * kb
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		cache := store.NewMemoryCache(size)
		must(t, cache.Put(t.Context(), "modest", "modest", make([]byte, size/4-kb), time.Hour))
		for i := range 60 {
			_ = cache.Put(t.Context(), strconv.Itoa(random.IntN(3)), strconv.Itoa(i), make([]byte, random.IntN(size)), time.Hour)
		}
		total := size / 4
		for i := range 60 {
			value, _ := cache.Get(t.Context(), strconv.Itoa(i))
			total += len(value)
		}
		if !holds(t, cache, "modest") || total > size+kb {
			t.Fatalf("seed %d: the modest owner's value is lost, or %d bytes are too many", seed, total)
		}
	}
}

func TestACachedValueExpiresAndIsTakenOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := store.NewMemoryCache(10 * kb)
		must(t, cache.Put(t.Context(), "ann", "short", []byte{1}, time.Minute))
		must(t, cache.Put(t.Context(), "ann", "long", []byte{1}, time.Hour))
		time.Sleep(time.Minute)
		var taken atomic.Int32
		var group sync.WaitGroup
		for _, key := range []string{"short", "long", "long", "long"} {
			group.Go(func() {
				if wasThere, _ := cache.Take(t.Context(), key); wasThere {
					taken.Add(1)
				}
			})
		}
		group.Wait()
		if taken.Load() != 1 {
			t.Errorf("%d values were taken", taken.Load())
		}
	})
}

func TestAFileCacheIsBoundedAndUnreadableWithoutItsKeys(t *testing.T) {
	dir := t.TempDir()
	writer, reader := store.NewFileCache(dir, 10*kb), store.NewFileCache(dir, 10*kb)
	must(t, writer.Put(t.Context(), "", "expired", []byte("telltale"), -time.Hour))
	if holds(t, reader, "expired") {
		t.Error("an expired value is still there")
	}
	value := bytes.Repeat([]byte("telltale"), 3*kb/8)
	for i := range 5 {
		must(t, writer.Put(t.Context(), "", "telltale "+strconv.Itoa(i), value, time.Duration(i+1)*time.Hour))
	}
	if got, _ := reader.Get(t.Context(), "telltale 2"); !bytes.Equal(got, value) || holds(t, reader, "telltale 1") {
		t.Error("the cache does not hold just the latest three values")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, path := range paths {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("telltale")) {
			t.Errorf("%s can be read", path)
		}
	}
	if len(paths) != 3 {
		t.Errorf("the files are %q", paths)
	}
	first, _ := reader.Take(t.Context(), "telltale 4")
	second, _ := writer.Take(t.Context(), "telltale 4")
	if !first || second {
		t.Errorf("a value was taken: %v, %v", first, second)
	}
	if err := writer.Put(t.Context(), "", "huge", make([]byte, 11*kb), time.Hour); !errors.Is(err, store.ErrTooLarge) {
		t.Errorf("a value past the whole cache gave %v", err)
	}
}

func TestRatesAllowABurstAndThenTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, err := store.Open(&profile.Server{}, slog.Default())
		must(t, err)
		admit := func(key string) time.Duration { return stores.Rates.Admit(t.Context(), key, 10) }
		for range 10 {
			if wait := admit("ann"); wait != 0 {
				t.Fatalf("a call of the burst must wait %s", wait)
			}
		}
		wait := admit("ann")
		if wait != 100*time.Millisecond || admit("bob") != 0 {
			t.Fatalf("the call after the burst must wait %s", wait)
		}
		time.Sleep(wait)
		if admit("ann") != 0 || admit("ann") == 0 {
			t.Error("the wait did not buy exactly one call")
		}
	})
}
