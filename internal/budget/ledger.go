package budget

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"
)

const (
	// ledgerFormat is the version of what is stored.
	ledgerFormat    = 1
	slicesPerWindow = 1000
)

// ledger is an account as it is stored: for each budget, its spending, the first to lapse first.
type ledger struct {
	Format  int                `json:"v"`
	Budgets map[string][]spend `json:"budgets"`
}

// spend is all that was spent in one slice of time.
type spend struct {
	Amount *big.Rat  `json:"amount"`
	Lapses time.Time `json:"lapses"`
}

// readLedger returns a stored ledger without what has lapsed. One that cannot be read is an
// error, never an empty ledger, which would give the budget away again.
func readLedger(data []byte, now time.Time) (*ledger, error) {
	if data == nil {
		return &ledger{Format: ledgerFormat, Budgets: map[string][]spend{}}, nil
	}
	l := &ledger{Format: ledgerFormat}
	if err := json.Unmarshal(data, l); err != nil {
		return nil, fmt.Errorf("a stored ledger is damaged: %w", err)
	}
	if l.Format != ledgerFormat {
		return nil, fmt.Errorf("a stored ledger has format %d, which is from a later toolgate", l.Format)
	}
	if !l.isSound() {
		return nil, errors.New("a stored ledger is damaged: it lacks its budgets, or has an amount that is missing or negative")
	}
	for name, spends := range l.Budgets {
		l.Budgets[name] = slices.DeleteFunc(spends, func(s spend) bool { return !s.Lapses.After(now) })
		if len(l.Budgets[name]) == 0 {
			delete(l.Budgets, name)
		}
	}
	return l, nil
}

func (l *ledger) isSound() bool {
	for _, spends := range l.Budgets {
		for _, s := range spends {
			if s.Amount == nil || s.Amount.Sign() < 0 {
				return false
			}
		}
	}
	return l.Budgets != nil
}

// write returns the ledger for storing, and how long anything in it still counts.
func (l *ledger) write(now time.Time) ([]byte, time.Duration, error) {
	var life time.Duration
	for _, spends := range l.Budgets {
		life = max(life, spends[len(spends)-1].Lapses.Sub(now))
	}
	data, err := json.Marshal(l)
	return data, life, err
}

func (l *ledger) shortfalls(costs []Cost) []Shortfall {
	var shortfalls []Shortfall
	for i, cost := range costs {
		if roomAt, fits := l.room(cost); !fits && !cost.MayExceed {
			shortfalls = append(shortfalls, Shortfall{Index: i, RoomAt: roomAt})
		}
	}
	return shortfalls
}

// room reports whether a cost fits now, and if not, when enough will have lapsed.
func (l *ledger) room(cost Cost) (at time.Time, fits bool) {
	spends := l.Budgets[cost.Budget]
	total := new(big.Rat).Set(cost.Amount)
	for _, s := range spends {
		total.Add(total, s.Amount)
	}
	if total.Cmp(cost.Max) <= 0 {
		return time.Time{}, true
	}
	for _, s := range spends {
		total.Sub(total, s.Amount)
		if total.Cmp(cost.Max) <= 0 {
			return s.Lapses, false
		}
	}
	return time.Time{}, false
}

// find returns the place of the slice in which a cost at some time counts, and that slice's lapse.
func (l *ledger) find(cost Cost, at time.Time) (index int, lapses time.Time, exists bool) {
	slice := max(cost.Per/slicesPerWindow, time.Millisecond)
	lapses = at.Truncate(slice).Add(slice + cost.Per).UTC()
	index, exists = slices.BinarySearchFunc(l.Budgets[cost.Budget], lapses, func(s spend, t time.Time) int {
		return s.Lapses.Compare(t)
	})
	return index, lapses, exists
}

func (l *ledger) add(cost Cost, at time.Time) {
	i, lapses, exists := l.find(cost, at)
	if !exists {
		l.Budgets[cost.Budget] = slices.Insert(l.Budgets[cost.Budget], i, spend{Amount: new(big.Rat), Lapses: lapses})
	}
	amount := l.Budgets[cost.Budget][i].Amount
	amount.Add(amount, cost.Amount)
}

func (l *ledger) subtract(cost Cost, at time.Time) {
	if i, _, exists := l.find(cost, at); exists {
		amount := l.Budgets[cost.Budget][i].Amount
		amount.Sub(amount, cost.Amount)
		if amount.Sign() < 0 { // The store has lost the charge since.
			amount.SetInt64(0)
		}
	}
}
