package store_test

import (
	"errors"
	"log/slog"
	"math/rand/v2"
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
