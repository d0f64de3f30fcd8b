package signature

// fit chooses the fields and notes of root that are shown in budget bytes. It takes them by
// rank, the most useful first, and a field's own fields come up only once it has been taken.
func fit(root *value, budget, mostRank int) {
	chooser := chooser{room: budget - len(root.String()), mostRank: mostRank}
	var kept []*field
	for _, f := range root.children() {
		if f.isKept {
			kept = append(kept, f)
		} else {
			chooser.offer(candidate{field: f, rank: f.rank(0)})
		}
	}
	for _, f := range kept {
		chooser.takeField(f, 0)
	}
	for {
		next, ok := chooser.next()
		switch {
		case !ok:
			return
		case next.note != "":
			chooser.takeNote(next)
		default:
			chooser.takeField(next.field, next.rank)
		}
	}
}

// candidate is a field that may be shown, or the note of one that is.
type candidate struct {
	field *field
	note  string
	rank  int
}

// chooser holds the candidates that wait, and the bytes that are left for them.
type chooser struct {
	room     int
	mostRank int
	byRank   [][]candidate
}

func (c *chooser) offer(next candidate) {
	if next.rank > c.mostRank {
		return
	}
	for len(c.byRank) <= next.rank {
		c.byRank = append(c.byRank, nil)
	}
	c.byRank[next.rank] = append(c.byRank[next.rank], next)
}

// next removes and returns the earliest candidate of the best rank.
func (c *chooser) next() (candidate, bool) {
	for rank, waiting := range c.byRank {
		if len(waiting) > 0 {
			c.byRank[rank] = waiting[1:]
			return waiting[0], true
		}
	}
	return candidate{}, false
}

func (c *chooser) takeField(f *field, rank int) {
	if len(f.name) >= c.room && !f.isKept {
		return
	}
	f.value = f.reader.value(f.schema, f)
	size := len(f.String()) + len(",")
	if size > c.room && !f.isKept {
		f.value = nil
		return
	}
	c.room -= size
	if note, noteRank := f.chooseNote(); note != "" {
		c.offer(candidate{field: f, note: note, rank: rank + noteRank})
	}
	if f.isInsideItself() {
		return
	}
	for _, child := range f.value.children() {
		c.offer(candidate{field: child, rank: child.rank(rank)})
	}
}

func (c *chooser) takeNote(next candidate) {
	size := len(inlineComment(next.note))
	if size <= c.room {
		next.field.note = next.note
		c.room -= size
	}
}

// isInsideItself reports whether the field's type is being shown further out already.
func (f *field) isInsideItself() bool {
	for outer := f.parent; outer != nil; outer = outer.parent {
		if outer.schema == f.schema {
			return true
		}
	}
	return false
}
