package jsontree

import "iter"

// worthLending is the length of an array's text from which its items are lent.
const worthLending = 16 << 10

// A Loan reads the items of a long array one after the other, into the same memory. Opening them all would
// allocate about five times their text. An item, and every node inside it, is valid only until the next one,
// unless [Loan.Keep] is called for it. A loan is for one goroutine.
type Loan struct {
	array *Node
	// source is the current item's. Through it, whatever opens a node inside the item finds the loan.
	source  *source
	values  stock[Node]
	members stock[Member]
	lists   stock[[]Member]
}

// Lend returns a loan of an array's items. It returns nil for an array that is short, or open already.
func (n *Node) Lend() *Loan {
	if n.Kind() != Array || !n.isUnopened() || len(n.text) < worthLending {
		return nil
	}
	return &Loan{array: n}
}

// Items yields each item with its index. It leaves the array unopened.
func (l *Loan) Items() iter.Seq2[int, *Node] {
	return func(yield func(int, *Node) bool) {
		at := l.array.firstPlace()
		for i := range l.array.parsedCount() {
			if l.source == nil {
				l.source = l.array.source.lending(l)
			}
			item := &l.values.take(1)[0]
			at = l.source.readValue(at, item)
			at.offset = skipSeparator(l.source.text, at.offset)
			if !yield(i, item) {
				return
			}
			l.values.reclaim()
			l.members.reclaim()
			l.lists.reclaim()
		}
	}
}

// lending returns a source of the same text, whose containers are opened in a loan's memory.
func (s *source) lending(l *Loan) *source {
	return &source{text: s.text, spans: s.spans, isCompact: s.isCompact, lastWins: s.lastWins, loan: l}
}

// Keep makes the current item an ordinary node, which lasts. It may be called once for an item.
func (l *Loan) Keep() {
	l.source.loan = nil
	l.source = nil
	l.values.keep()
	l.members.keep()
	l.lists.keep()
}

// room returns the memory in which a container's members are read. Without a loan it is new.
func (l *Loan) room(count int) (members *[]Member, values []Node) {
	if l == nil {
		return new(make([]Member, count)), make([]Node, count)
	}
	members = &l.lists.take(1)[0]
	*members = l.members.take(count)
	return members, l.values.take(count)
}

// stock hands out the parts of a block, and takes back those that were not kept.
type stock[T any] struct {
	block []T
	// block[:kept] is never handed out again, and block[kept:taken] is on loan.
	kept, taken int
}

func (s *stock[T]) take(count int) []T {
	const blockLength = 512
	if count > len(s.block)-s.taken {
		*s = stock[T]{block: make([]T, max(count, blockLength))}
	}
	start := s.taken
	s.taken += count
	return s.block[start:s.taken:s.taken]
}

func (s *stock[T]) keep() { s.kept = s.taken }

func (s *stock[T]) reclaim() {
	clear(s.block[s.kept:s.taken])
	s.taken = s.kept
}
