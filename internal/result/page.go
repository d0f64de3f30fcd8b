package result

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/reply"
)

var errCursor = errors.New("the cursor does not fit this result; " +
	"use the one in the last note, with the same fields, path and search, or none to start over")

// A page is a part of some content that fits its room. JSON stays valid, with the structure around the part.
type page struct {
	content content
	// next is the cursor of the rest, or "".
	next string
	// left says what is still to come, in words that are not the API's.
	left string
	// splitsItem says that the page ends inside an item of an array.
	splitsItem bool
}

// A position is a place in some content. In text it is one step, the offset. In JSON it has a step for each
// level: an array's index, an object's turn (see [turns]), or an offset in a string. A cursor spells one.
type position []int

func parseCursor(cursor string) (position, error) {
	var at position
	for step := range strings.FieldsFuncSeq(cursor, func(r rune) bool { return r == '.' }) {
		number, err := strconv.Atoi(step)
		if err != nil || number < 0 {
			return nil, errCursor
		}
		at = append(at, number)
	}
	return at, nil
}

func (p position) cursor() string {
	steps := make([]string, len(p))
	for i, step := range p {
		steps[i] = strconv.Itoa(step)
	}
	return strings.Join(steps, ".")
}

// split returns the first step, or 0 for the start, and the position below it, or nil.
func (p position) split() (step int, below position) {
	switch len(p) {
	case 0:
		return 0, nil
	case 1:
		return p[0], nil
	}
	return p[0], p[1:]
}

// A cutter cuts one content into pages. It is safe for concurrent use.
type cutter struct {
	// content has no tree if it is cut as text.
	content content
}

func newCutter(c content) *cutter {
	if c.isJSON && c.tree == nil {
		// Deeper JSON is cut as text, since the brackets around a part would leave it no room.
		c.tree = jsontree.ParseValid(c.data, reply.MaxDepth)
	}
	return &cutter{content: c}
}

// fits reports whether data has at most this many characters.
func fits(data []byte, room int) bool {
	if len(data) > utf8.UTFMax*room {
		return false
	}
	return len(data) <= room || utf8.RuneCount(data) <= room
}

func (c *cutter) pageAt(cursor string, room int) (page, error) {
	from, err := parseCursor(cursor)
	if err != nil {
		return page{}, err
	}
	if from == nil && fits(c.content.data, room) {
		return page{content: c.content}, nil
	}
	if c.content.tree == nil {
		return cutText(c.content.data, from, room)
	}
	return cutJSON(c.content.tree, from, room)
}

func (c *cutter) firstPage(room int) page {
	first, _ := c.pageAt("", room) // only a cursor can be wrong
	return first
}

// shortPage returns a short first page. It grows, within the room, if that lets it hold a list's first item whole.
func (c *cutter) shortPage(room int) page {
	room = max(room, minPageRoom)
	shortest := c.firstPage(min(shortPart, room))
	grown := shortest
	for size := shortPart; grown.splitsItem && size < room; {
		size = min(2*size, room)
		grown = c.firstPage(size)
	}
	if grown.splitsItem {
		return shortest
	}
	return grown
}

// cutText cuts after a line where one is near.
func cutText(text []byte, from position, room int) (page, error) {
	start, below := from.split()
	if below != nil || start >= len(text) || !utf8.RuneStart(text[start]) {
		return page{}, errCursor
	}
	end := start + room
	if end >= len(text) {
		return page{content: content{data: text[start:]}}, nil
	}
	if lineEnd := bytes.LastIndexByte(text[start:end], '\n'); lineEnd > room*3/4 {
		end = start + lineEnd + 1
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return page{
		content: content{data: text[start:end]},
		next:    strconv.Itoa(end),
		left:    fmt.Sprintf("%d of its %d bytes are", len(text)-end, len(text)),
	}, nil
}
