package memory_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/memory"
)

const mb = 1 << 20

func TestOneCallMayUseTheWholeBudget(t *testing.T) {
	lease := memory.NewBudget(512 * mb).Lease("ann")
	if err := lease.Charge(512 * mb); err != nil {
		t.Fatal(err)
	}
	if err := lease.Charge(1); !errors.Is(err, memory.ErrTooLarge) {
		t.Errorf("one byte more gave %v", err)
	}
}

func TestOneCallersManyCallsLeaveRoomForAnother(t *testing.T) {
	budget := memory.NewBudget(512 * mb)
	refused := 0
	for range 32 {
		if errors.Is(budget.Lease("ann").Charge(16*mb), memory.ErrBusy) {
			refused++
		}
	}
	if err := budget.Lease("bob").Charge(240 * mb); err != nil || refused != 16 {
		t.Errorf("after %d refusals for ann, bob got %v", refused, err)
	}
}

func TestSmallCallsGoOnWhenTheBudgetIsFull(t *testing.T) {
	budget := memory.NewBudget(mb)
	if err := budget.Lease("ann").Charge(mb); err != nil {
		t.Fatal(err)
	}
	lease := budget.Lease("ann")
	if err := lease.Charge(200 << 10); err != nil {
		t.Errorf("a small call got %v", err)
	}
	if err := lease.Charge(200 << 10); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("a call that grew in small steps got %v", err)
	}
}

// Calls that each fit alone grow in a random order. However they get in each other's way, one finishes.
func TestCallsStayWithinTheBudgetAndOneIsServed(t *testing.T) {
	const size, steps = 100 * mb, 8
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		budget := memory.NewBudget(size)
		var open []*memory.Lease
		stepsDone := map[*memory.Lease]int{}
		for range 1 + random.IntN(40) {
			open = append(open, budget.Lease(strconv.Itoa(random.IntN(3))))
		}
		served := 0
		for len(open) > 0 {
			i := random.IntN(len(open))
			lease := open[i]
			err := lease.Charge(random.Int64N(size / steps))
			if budget.Held() > size {
				t.Fatalf("seed %d: %d bytes are held", seed, budget.Held())
			}
			lease.Refund(random.Int64N(mb))
			stepsDone[lease]++
			if err == nil && stepsDone[lease] < steps {
				continue
			}
			if err == nil {
				served++
			}
			lease.Release()
			open = append(open[:i], open[i+1:]...)
		}
		if served == 0 || budget.Held() != 0 {
			t.Fatalf("seed %d: %d calls were served, and %d bytes stay held", seed, served, budget.Held())
		}
	}
}

func TestManyValuesCostMoreThanOneText(t *testing.T) {
	items := strings.Repeat("1,", 1000)
	list := memory.MessageCost([]byte(`{"a":[` + items + `1]}`))
	text := memory.MessageCost([]byte(`{"a":"\"` + items + `"}`))
	if list < 10*text {
		t.Errorf("the list costs %d and the text %d", list, text)
	}
}
