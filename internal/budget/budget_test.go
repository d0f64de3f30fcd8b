package budget_test

import (
	"math/big"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/store"
)

func cost(name, amount, most string) budget.Cost {
	c := budget.Cost{Budget: name, Amount: new(big.Rat), Max: new(big.Rat), Per: time.Hour}
	c.Amount.SetString(amount)
	c.Max.SetString(most)
	return c
}

func charge(t *testing.T, a budget.Account, costs ...budget.Cost) (*budget.Receipt, []budget.Shortfall) {
	t.Helper()
	receipt, shortfalls, err := a.Charge(t.Context(), costs)
	if err != nil {
		t.Error(err)
	}
	return receipt, shortfalls
}

func TestDecimalsAreExactAndAChargeIsWhole(t *testing.T) {
	a := budget.Account{Store: store.NewMemoryStore(), Name: "ann"}
	for range 3 {
		if _, short := charge(t, a, cost("sum", "0.1", "0.3"), cost("count", "1", "4")); short != nil {
			t.Fatalf("three tenths do not fit in 0.3: %v", short)
		}
	}
	if _, short := charge(t, a, cost("sum", "0.1", "0.3"), cost("count", "1", "4")); len(short) != 1 || short[0].Index != 0 {
		t.Errorf("the fourth gave %v", short)
	}
	last, short := charge(t, a, cost("count", "1", "4"))
	if short != nil {
		t.Fatal("the refused call was counted in its other budget")
	}
	if err := last.Refund(t.Context()); err != nil {
		t.Fatal(err)
	}
	if short, _ := a.Check(t.Context(), []budget.Cost{cost("count", "1", "4")}); short != nil {
		t.Error("a refund gave no room back")
	}
	if _, short := charge(t, a, cost("sum", "5", "0.3")); len(short) != 1 || !short[0].RoomAt.IsZero() {
		t.Errorf("a cost above the whole budget gave %v", short)
	}
}

func TestRacingChargesOnFilesNeverOverspend(t *testing.T) {
	dir := t.TempDir()
	var passed atomic.Int64
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			// A store of its own, as another process has.
			a := budget.Account{Store: store.NewFileStore(dir), Name: "ann"}
			if receipt, _ := charge(t, a, cost("writes", "1", "5")); receipt != nil {
				passed.Add(1)
			}
		})
	}
	group.Wait()
	if passed.Load() != 5 {
		t.Errorf("%d passed", passed.Load())
	}
}

func TestLedgerThatCannotBeReadRefuses(t *testing.T) {
	for _, stored := range []string{`{"v":1,"budg`, `{"v":2}`} {
		a := budget.Account{Store: store.NewMemoryStore(), Name: "ann"}
		if err := a.Store.Put(t.Context(), "budgets", "ann", []byte(stored), time.Hour); err != nil {
			t.Fatal(err)
		}
		if receipt, _, err := a.Charge(t.Context(), []budget.Cost{cost("writes", "1", "5")}); receipt != nil || err == nil {
			t.Errorf("%s allowed a call", stored)
		}
	}
}

func TestNoWindowHoldsMoreThanTheBudgetAndRoomComesWhenSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(16, 1))
		a := budget.Account{Store: store.NewMemoryStore(), Name: "ann"}
		type spent struct {
			at     time.Time
			amount int64
		}
		var history []spent
		refusals := 0
		for range 500 {
			time.Sleep(time.Duration(random.Int64N(int64(8 * time.Minute))))
			amount := random.Int64N(40)
			c := cost("sum", big.NewInt(amount).String(), "100")
			if _, short := charge(t, a, c); short != nil {
				refusals++
				time.Sleep(time.Until(short[0].RoomAt) - time.Millisecond)
				if _, short := charge(t, a, c); short == nil {
					t.Fatal("there was room before the time that was named")
				}
				time.Sleep(time.Millisecond)
				if _, short := charge(t, a, c); short != nil {
					t.Fatal("there was no room at the time that was named")
				}
			}
			history = append(history, spent{time.Now(), amount})
			var inWindow int64
			for _, s := range history {
				if time.Since(s.at) <= time.Hour {
					inWindow += s.amount
				}
			}
			if inWindow > 100 {
				t.Fatalf("%d was spent within an hour", inWindow)
			}
		}
		if refusals == 0 {
			t.Error("nothing was refused, which shows nothing")
		}
	})
}
