// Package memory bounds what the calls in flight hold, and shares it fairly among callers.
//
// A call takes a [Lease] on the server's [Budget]. Each stage charges the lease before it
// allocates in proportion to a message or a reply, and the call releases the lease when it ends.
// The charges together never pass the budget, and one caller's many calls leave about half of
// what is free to the others.
//
// The package counts what stages declare. It does not measure the heap.
package memory

import (
	"errors"
	"sync"
)

// The refusals of a charge, in words for the model.
var (
	ErrBusy = errors.New("the server holds too many large calls and replies at once " +
		"(server.held_bytes); retry in 1 second")
	ErrTooLarge = errors.New("it needs more memory than the server may hold; " +
		"send or ask for less, or the operator can raise server.held_bytes")
)

// smallCall is the most that a call may hold without counting, so that small calls go on under overload.
// Their number is bounded by server.in_flight.
const smallCall = 256 << 10

// Budget is the memory that all calls share. It is safe for concurrent use. A nil one has no bound.
type Budget struct {
	size int64

	mu       sync.Mutex
	free     int64
	byCaller map[string]int64 // what each caller's leases hold together
}

// NewBudget returns a budget of this many bytes.
func NewBudget(bytes int64) *Budget {
	return &Budget{size: bytes, free: bytes, byCaller: map[string]int64{}}
}

// Lease returns an empty lease for one call of a caller. [Lease.Release] must follow.
func (b *Budget) Lease(caller string) *Lease {
	if b == nil {
		return nil
	}
	return &Lease{budget: b, caller: caller}
}

// Held returns the bytes that count against the budget now.
func (b *Budget) Held() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size - b.free
}

// Lease is what one call holds. It is safe for concurrent use. A nil one has no bound.
type Lease struct {
	budget *Budget
	caller string

	// The budget's mutex guards these.
	charged int64 // all that the call holds
	counted int64 // the same, or 0 while the call is small
}

// Charge adds bytes that the call is about to allocate, or returns [ErrBusy] or [ErrTooLarge].
//
// A refusal releases the whole lease, so the call must drop what it holds and end. Of several calls
// that grow at once, the last one left therefore always has room.
func (l *Lease) Charge(bytes int64) error {
	if l == nil {
		return nil
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	total := l.charged + bytes
	if err := l.checkRoom(total); err != nil {
		l.resize(0)
		return err
	}
	l.resize(total)
	return nil
}

// Refund takes back a charge for memory that the call has dropped before its end.
func (l *Lease) Refund(bytes int64) {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.resize(max(l.charged-bytes, 0))
}

// Release gives back everything. It may be called more than once.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.resize(0)
}

// checkRoom says why the lease may not grow to a total, if it may not.
//
// The rule of fairness is that a call may grow only while its caller's other calls hold no more than
// what stays free. One call alone can use nearly everything, but many of one caller stop at about half.
func (l *Lease) checkRoom(total int64) error {
	b := l.budget
	if total <= smallCall {
		return nil
	}
	if total > b.size {
		return ErrTooLarge
	}
	staysFree := b.free + l.counted - total
	inOtherCalls := b.byCaller[l.caller] - l.counted
	if inOtherCalls > staysFree {
		return ErrBusy
	}
	return nil
}

// resize sets what the lease holds, and brings the budget's sums in step.
func (l *Lease) resize(total int64) {
	l.charged = total
	counted := total
	if total <= smallCall {
		counted = 0
	}
	growth := counted - l.counted
	if growth == 0 {
		return
	}
	b := l.budget
	l.counted = counted
	b.free -= growth
	b.byCaller[l.caller] += growth
	if b.byCaller[l.caller] == 0 {
		delete(b.byCaller, l.caller)
	}
}
