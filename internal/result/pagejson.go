package result

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

const (
	// smallField is the most bytes in a field that comes before its object's large ones.
	smallField = 1024
	// minUsefulPart is the least room in which it is worth starting on a value that will not fit.
	minUsefulPart = 256
	// minStringPart is the least of a string that a page takes, so that paging always moves on.
	minStringPart = 32
)

// A jsonPage is a page being written: a value from a position on, until the room is used.
type jsonPage struct {
	room int
	out  []byte
	// isFilled says that the page holds some value, and so may end.
	isFilled   bool
	left       string
	splitsItem bool
	err        error
}

// A place is where a value stands: its path, for the note, and the number of brackets to close after it.
type place struct {
	path  string
	depth int
}

func cutJSON(tree *jsontree.Node, from position, room int) (page, error) {
	p := jsonPage{room: room, out: make([]byte, 0, room)}
	next := p.writeValue(tree, from, place{path: "$"})
	if p.err != nil {
		return page{}, p.err
	}
	return page{
		content:    content{data: p.out, isJSON: true},
		next:       next.cursor(),
		left:       p.left,
		splitsItem: p.splitsItem,
	}, nil
}

func (p *jsonPage) hasRoom(size int, at place) bool {
	return len(p.out)+size+at.depth < p.room
}

func (p *jsonPage) writeWhole(source string) {
	p.out = append(p.out, source...)
	p.isFilled = true
}

// writeValue returns the position at which it stopped, or nil when it has written the value to its end.
func (p *jsonPage) writeValue(n *jsontree.Node, from position, at place) position {
	if from == nil && p.hasRoom(len(n.Source()), at) {
		p.writeWhole(n.Source())
		return nil
	}
	if !n.IsContainer() {
		return p.writeStringPart(n, from, at)
	}
	brackets := n.Kind().Brackets()
	p.out = append(p.out, brackets[0])
	next := p.writeMembers(newTurns(n), from, at)
	p.out = append(p.out, brackets[1])
	return next
}

// turns are a container's members in the order in which they are paged. An array's items have one turn
// each. An object is gone through twice, first for its small fields and then for its large ones, so that
// a cursor or a total comes before the list beside it.
type turns struct {
	isObject       bool
	members, count int
	member         func(i int) jsontree.Member
}

func newTurns(n *jsontree.Node) turns {
	t := turns{isObject: n.Kind() == jsontree.Object}
	t.members, t.member = n.Skim()
	t.count = t.members
	if t.isObject {
		t.count *= 2
	}
	return t
}

// memberAt returns the member that has a turn, and false if its turn is in the other round.
func (t turns) memberAt(turn int) (jsontree.Member, bool) {
	m := t.member(turn % t.members)
	if !t.isObject {
		return m, true
	}
	isSmall := len(m.Value.Source()) <= smallField
	isFirstRound := turn < t.members
	return m, isSmall == isFirstRound
}

func (p *jsonPage) writeMembers(t turns, from position, at place) position {
	firstTurn, below := from.split()
	if firstTurn >= max(t.count, 1) {
		p.err = errCursor
		return nil
	}
	isFirst := true
	for turn := firstTurn; turn < t.count; turn++ {
		m, hasTurn := t.memberAt(turn)
		if !hasTurn {
			continue
		}
		if turn > firstTurn {
			below = nil
		}
		label := p.label(t, m.Key, isFirst, at)
		isWhole := below == nil && p.hasRoom(len(label)+len(m.Value.Source())+1, at)
		if !isWhole && p.isFilled && !p.isWorthStarting(t, m.Value, isFirst, len(label), at) {
			p.left = t.describeRest(turn, at)
			return position{turn}
		}
		p.out = append(p.out, label...)
		isFirst = false
		if isWhole {
			p.writeWhole(m.Value.Source())
			continue
		}
		if next := p.writeValue(m.Value, below, at.below(t, m.Key, turn)); next != nil {
			p.splitsItem = p.splitsItem || !t.isObject
			return append(position{turn}, next...)
		}
	}
	return nil
}

// isWorthStarting reports whether to write a part of a member that does not fit, and not leave all of it
// to the next page. That is so when the next page would not hold it either, or it is the list that an object wraps.
func (p *jsonPage) isWorthStarting(t turns, value *jsontree.Node, isFirst bool, labelSize int, at place) bool {
	if !p.hasRoom(labelSize+minUsefulPart, at) {
		return false
	}
	size := len(value.Source())
	if t.isObject {
		return size > p.room/2 || value.Kind() == jsontree.Array
	}
	return isFirst && size > p.room
}

func (t turns) describeRest(turn int, at place) string {
	if t.isObject {
		return "more fields of " + at.path + " are"
	}
	return fmt.Sprintf("%d of the %d items of %s are", t.count-turn, t.count, at.path)
}

// label returns what stands before a member's value. A key that would fill a page by itself is shortened.
func (p *jsonPage) label(t turns, key string, isFirst bool, at place) []byte {
	var label []byte
	if !isFirst {
		label = append(label, ',')
	}
	if !t.isObject {
		return label
	}
	if !p.isFilled && !p.hasRoom(len(key), at) {
		key = clipKey(key)
	}
	label = escapeTags(jsontree.AppendQuote(label, key), true)
	return append(label, ':')
}

// below returns a member's place. Its path stands outside the fence, so only a plain key is spelt out.
func (at place) below(t turns, key string, turn int) place {
	const maxPath = 80
	below := place{depth: at.depth + 1}
	switch {
	case len(at.path) > maxPath:
		below.path = strings.TrimSuffix(at.path, "..*") + "..*"
	case !t.isObject:
		below.path = at.path + "[" + strconv.Itoa(turn) + "]"
	case isPlainKey(key):
		below.path = at.path + "." + key
	default:
		below.path = at.path + ".*"
	}
	return below
}

// writeStringPart writes a part of a long string, cut between its characters and escapes.
// A number too long for a page goes the same way, in strings.
func (p *jsonPage) writeStringPart(n *jsontree.Node, from position, at place) position {
	text := n.Source()
	if n.Kind() == jsontree.String {
		text = text[1 : len(text)-1]
	} else if len(text) <= minStringPart {
		p.writeWhole(text)
		return nil
	}
	start, below := from.split()
	if below != nil || start > len(text) || start < len(text) && !utf8.RuneStart(text[start]) {
		p.err = errCursor
		return nil
	}
	const quotesAndLastUnit = len(`"\ud83d\ude00"`)
	limit := start + max(p.room-len(p.out)-at.depth-quotesAndLastUnit, minStringPart)
	end := start
	for end < min(limit, len(text)) {
		end = min(end+unitLength(text[end:]), len(text))
	}
	literal := `"` + text[start:end] + `"`
	if _, err := jsontree.Parse([]byte(literal), 1); err != nil { // a made-up cursor, inside an escape
		p.err = errCursor
		return nil
	}
	p.writeWhole(literal)
	if end == len(text) {
		return nil
	}
	p.left = fmt.Sprintf("%d of the %d bytes of the string %s are", len(text)-end, len(text), at.path)
	return position{end}
}

// unitLength returns the length of the character or escape that starts a string literal's text.
func unitLength(text string) int {
	const escapeLength = len(`\u0000`)
	switch {
	case text[0] != '\\':
		_, size := utf8.DecodeRuneInString(text)
		return size
	case !strings.HasPrefix(text, `\u`):
		return len(`\n`)
	case len(text) >= 2*escapeLength && isHighSurrogate(text[2:4]) && strings.HasPrefix(text[escapeLength:], `\u`):
		return 2 * escapeLength
	}
	return escapeLength
}

// isHighSurrogate reports whether an escape with these first two digits is the first half of a character.
func isHighSurrogate(digits string) bool {
	switch strings.ToLower(digits) {
	case "d8", "d9", "da", "db":
		return true
	}
	return false
}
