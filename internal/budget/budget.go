// Package budget counts what each caller spends in a sliding window of time.
//
// A charge is checked and recorded in one step under the store's lock, so concurrent calls,
// replicas and restarts never overspend. Amounts are exact decimals. To keep a ledger small,
// spending is grouped in slices of a thousandth of the window, and counts until its slice's end has passed.
package budget

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/store"
)

const bucket = "budgets"

// Cost is what one call takes from one budget.
type Cost struct {
	// Budget tells the budget from a caller's others, across restarts too.
	Budget      string
	Amount, Max *big.Rat
	Per         time.Duration
	// MayExceed says that a person has let this call go over the budget.
	MayExceed bool
}

// Shortfall is a budget that has no room for a cost.
type Shortfall struct {
	// Index is the cost's place among those given.
	Index int
	// RoomAt is when the cost will fit. It is zero if the cost is larger than the whole budget.
	RoomAt time.Time
}

// Account is one caller's spending.
type Account struct {
	Store store.Store
	Name  string
}

// Receipt is a charge that can be taken back.
type Receipt struct {
	account Account
	costs   []Cost
	at      time.Time
}

// Check returns the budgets that the costs would exceed now, and records nothing.
func (a Account) Check(ctx context.Context, costs []Cost) ([]Shortfall, error) {
	data, err := a.Store.Get(ctx, bucket, a.Name)
	if err != nil {
		return nil, unavailable(err)
	}
	now := time.Now()
	l, err := readLedger(data, now)
	if err != nil {
		return nil, unavailable(err)
	}
	return l.shortfalls(costs), nil
}

// Charge records all the costs and returns a receipt, or records none and returns the budgets that lack room.
func (a Account) Charge(ctx context.Context, costs []Cost) (*Receipt, []Shortfall, error) {
	receipt := &Receipt{account: a, costs: distinct(costs)}
	var shortfalls []Shortfall
	err := a.update(ctx, func(l *ledger, now time.Time) error {
		shortfalls = l.shortfalls(costs)
		if shortfalls != nil {
			return store.ErrUnchanged
		}
		receipt.at = now
		for _, cost := range receipt.costs {
			l.add(cost, now)
		}
		return nil
	})
	if err != nil || shortfalls != nil {
		return nil, shortfalls, err
	}
	return receipt, nil, nil
}

// distinct keeps one cost for each budget. Two limits on the same spending share its name.
func distinct(costs []Cost) []Cost {
	var kept []Cost
	for _, cost := range costs {
		if !slices.ContainsFunc(kept, func(other Cost) bool { return other.Budget == cost.Budget }) {
			kept = append(kept, cost)
		}
	}
	return kept
}

// Refund takes a charge back, for a call that was never sent.
func (r *Receipt) Refund(ctx context.Context) error {
	return r.account.update(ctx, func(l *ledger, _ time.Time) error {
		for _, cost := range r.costs {
			l.subtract(cost, r.at)
		}
		return nil
	})
}

func (a Account) update(ctx context.Context, change func(l *ledger, now time.Time) error) error {
	err := a.Store.Update(ctx, bucket, a.Name, func(old []byte) ([]byte, time.Duration, error) {
		now := time.Now()
		l, err := readLedger(old, now)
		if err != nil {
			return nil, 0, err
		}
		if err := change(l, now); err != nil {
			return nil, 0, err
		}
		return l.write(now)
	})
	if err != nil {
		return unavailable(err)
	}
	return nil
}

func unavailable(err error) error {
	return fmt.Errorf("the budgets cannot be checked: %w; try again later, or tell the operator", err)
}
