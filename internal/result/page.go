package result

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

var errCursor = errors.New("the cursor does not fit this result; use the one in the last note, with the same fields and path, or none to start over")

// page is a part of a content that fits its room. JSON stays valid, with the structure around the part.
type page struct {
	data []byte
	// next is the cursor of the rest, or "".
	next string
	// left says what is still to come, in words that are not the API's.
	left string
}

func cutPage(c *content, cursor string, room int) (page, error) {
	var from []int
	for step := range strings.FieldsFuncSeq(cursor, func(r rune) bool { return r == '.' }) {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 {
			return page{}, errCursor
		}
		from = append(from, i)
	}
	if from == nil && (len(c.data) <= room || len(c.data) <= utf8.UTFMax*room && utf8.RuneCount(c.data) <= room) {
		return page{data: c.data}, nil
	}
	tree := c.parsed()
	if tree == nil {
		return cutText(c.data, from, room)
	}
	p := pager{room: room, out: make([]byte, 0, room)}
	next := p.value(tree, from, "$", 0)
	steps := make([]string, len(next))
	for i, step := range next {
		steps[i] = strconv.Itoa(step)
	}
	return page{p.out, strings.Join(steps, "."), p.left}, p.err
}

func firstStep(position []int) int {
	if len(position) == 0 {
		return 0
	}
	return position[0]
}

// cutText cuts after a line where one is near.
func cutText(text []byte, from []int, room int) (page, error) {
	start := firstStep(from)
	if len(from) > 1 || start >= len(text) || !utf8.RuneStart(text[start]) {
		return page{}, errCursor
	}
	end := start + room
	if end >= len(text) {
		return page{data: text[start:]}, nil
	}
	if line := bytes.LastIndexByte(text[start:end], '\n'); line > room*3/4 {
		end = start + line + 1
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return page{text[start:end], strconv.Itoa(end), fmt.Sprintf("%d of its %d bytes are", len(text)-end, len(text))}, nil
}

// pager writes a value from a position until the room is used. A position has a step
// for each level: an array's index, a string's offset, or a turn in an object, whose
// small members all have their turn before the large ones.
type pager struct {
	room   int
	out    []byte
	filled bool // the page holds something, so it may end
	left   string
	err    error
}

func (p *pager) fits(size, depth int) bool { return len(p.out)+size+depth+1 <= p.room }

// value returns the position at which it stopped, or nil when it has written the value to its end.
func (p *pager) value(n *jsontree.Node, from []int, place string, depth int) []int {
	switch {
	case from == nil && p.fits(len(n.Source()), depth):
		p.out, p.filled = append(p.out, n.Source()...), true
		return nil
	case n.IsContainer():
		return p.container(n, from, place, depth)
	}
	return p.piece(n, from, place, depth)
}

func (p *pager) container(n *jsontree.Node, from []int, place string, depth int) []int {
	count, member := n.Skim()
	turns, isObject := count, n.Kind() == jsontree.Object
	if isObject {
		turns *= 2
	}
	turn := firstStep(from)
	if turn >= max(turns, 1) {
		p.err = errCursor
		return nil
	}
	p.out = append(p.out, n.Kind().Brackets()[0])
	defer func() { p.out = append(p.out, n.Kind().Brackets()[1]) }()
	const smallField = 4096
	for written := 0; turn < turns; turn, from = turn+1, nil {
		m := member(turn % count)
		size := len(m.Value.Source())
		if isObject && (size <= smallField) != (turn < count) {
			continue
		}
		var inner []int
		if len(from) > 1 {
			inner = from[1:]
		}
		label := p.label(m.Key, isObject, written > 0, depth)
		whole := inner == nil && p.fits(len(label)+size, depth+1)
		// A member is entered only if waiting for the next page would not help, or if it is the list that an object wraps.
		const leastUseful = 256
		enters := (size > p.room/2 || m.Value.Kind() == jsontree.Array) && (isObject || written == 0 && size > p.room) && p.fits(len(label)+leastUseful, depth)
		if !whole && p.filled && !enters {
			if p.left = fmt.Sprintf("%d of the %d items of %s are", turns-turn, turns, place); isObject {
				p.left = "more fields of " + place + " are"
			}
			return []int{turn}
		}
		p.out = append(p.out, label...)
		if written++; whole {
			p.out, p.filled = append(p.out, m.Value.Source()...), true
		} else if next := p.value(m.Value, inner, below(place, m.Key, turn, isObject), depth+1); next != nil {
			return append([]int{turn}, next...)
		}
	}
	return nil
}

// label returns what stands before a member's value. A key that fills a page by itself is shortened.
func (p *pager) label(key string, isObject, follows bool, depth int) []byte {
	var label []byte
	if follows {
		label = append(label, ',')
	}
	if !isObject {
		return label
	}
	if !p.filled && !p.fits(len(key), depth) {
		key = plain.Clip(key, 100)
	}
	return append(defuse(jsontree.AppendQuote(label, key), true), ':')
}

// below names a member's place. The name stands outside the fence, so only a plain key is spelt out.
func below(place, key string, index int, isObject bool) string {
	const longestKey, longestPlace = 30, 80
	switch {
	case len(place) > longestPlace:
		return strings.TrimSuffix(place, "..*") + "..*"
	case !isObject:
		return place + "[" + strconv.Itoa(index) + "]"
	case len(key) > longestKey || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return place + ".*"
	}
	return place + "." + key
}

// piece writes a part of a long string, cut between its characters and escapes. An endless number goes the same way.
func (p *pager) piece(n *jsontree.Node, from []int, place string, depth int) []int {
	const leastProgress = 32
	text := n.Source()
	if n.Kind() == jsontree.String {
		text = text[1 : len(text)-1]
	} else if len(text) <= leastProgress {
		p.out, p.filled = append(p.out, text...), true
		return nil
	}
	start := firstStep(from)
	if len(from) > 1 || start > len(text) || start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		p.err = errCursor
		return nil
	}
	end, limit := start, min(len(text), start+max(leastProgress, p.room-len(p.out)-depth-len(`"\ud83d\ude00"`)))
	for end < limit {
		end += unitLength(text[end:])
	}
	literal := `"` + text[start:min(end, len(text))] + `"`
	if _, err := jsontree.Parse([]byte(literal), 1); err != nil { // a made-up cursor inside an escape
		p.err = errCursor
	}
	if p.out, p.filled = append(p.out, literal...), true; end >= len(text) {
		return nil
	}
	p.left = fmt.Sprintf("%d of the %d bytes of the string %s are", len(text)-end, len(text), place)
	return []int{end}
}

// unitLength returns the length of the character or escape that starts a string literal's text.
func unitLength(text string) int {
	const escape = len(`\u0000`)
	switch {
	case text[0] != '\\':
		_, size := utf8.DecodeRuneInString(text)
		return size
	case !strings.HasPrefix(text, `\u`):
		return 2
	case len(text) >= 2*escape && strings.EqualFold(text[2:3], "d") && strings.ContainsAny(text[3:4], "89abAB") && strings.HasPrefix(text[escape:], `\u`):
		return 2 * escape
	}
	return escape
}
