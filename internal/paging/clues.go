package paging

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// maxEnvelopeDepth is how deep in a reply its list and its paging fields are sought.
const maxEnvelopeDepth = 4

// clues are what a reply's body and headers say about paging.
type clues struct {
	// next are the fields that name the next page, and cursors those that may.
	next, cursors []clue
	// nextIsEmpty says that a field for the next page is there, and holds nothing.
	nextIsEmpty bool
	// hasStrayToken says that something looks like a cursor, whether or not it can be used.
	hasStrayToken bool
	isPartial     bool
	more          answer
	// These are numbers, or nil.
	total, count, pages, page, offset *jsontree.Node
}

// A clue is a field or header with its value.
type clue struct {
	name  string
	value *jsontree.Node
}

func cluesOf(page Page) clues {
	var c clues
	for _, header := range page.Headers.Fields() {
		if header.Key == "Content-Range" {
			c.readRange(header.Value.Text())
		} else if IsHeader(header.Key) {
			c.readScalar(header.Key, header.Value)
		}
	}
	c.readObject(page.Body, 0)
	return c
}

// readRange takes the total from a header such as "items 0-24/319".
func (c *clues) readRange(contentRange string) {
	_, total, found := strings.Cut(contentRange, "/")
	if found && !strings.HasPrefix(contentRange, "bytes") {
		c.total = jsontree.NewString(total)
	}
}

// readObject reads the envelope of a list. It never looks into the items.
func (c *clues) readObject(object *jsontree.Node, depth int) {
	if depth > maxEnvelopeDepth {
		return
	}
	for _, m := range object.Fields() {
		switch {
		case !m.Value.IsContainer():
			c.readScalar(m.Key, m.Value)
		case m.Value.Kind() == jsontree.Array:
			if isGroup(m.Key) {
				c.readLinkList(m.Value)
			}
		case meaningOf(m.Key, m.Value) == namesNext:
			c.readNextObject(m.Value)
		case meaningOf(m.Key, m.Value) == otherToken:
			c.hasStrayToken = true
		case isGroup(m.Key) || isMetadata(m.Key) || holdsArray(m.Value):
			c.readObject(m.Value, depth+1)
		}
	}
}

// readNextObject reads an object such as "next": {"href": "/items?page=2"}.
func (c *clues) readNextObject(next *jsontree.Node) {
	for _, m := range next.Fields() {
		name := "next_" + m.Key
		if meaningOf(name, m.Value) == namesNext && isCursorValue(m.Value) {
			c.next = append(c.next, clue{name, m.Value})
		}
	}
	if len(next.Fields()) > 0 {
		c.hasStrayToken = true
	}
}

// readLinkList reads an array such as "links": [{"rel": "next", "href": "/items?page=2"}].
func (c *clues) readLinkList(links *jsontree.Node) {
	for _, link := range links.Items() {
		if link.Value.Get("rel").Text() == "next" || link.Value.Get("relation").Text() == "next" {
			c.readNextObject(link.Value)
		}
	}
}

func (c *clues) readScalar(name string, value *jsontree.Node) {
	isTrue := strings.EqualFold(value.Text(), "true")
	number, isNumber := wholeNumber(value)
	switch meaningOf(name, value) {
	case namesNext:
		// A next page or cursor of 0 is how some APIs say "none".
		if value.Text() == "" || value.Text() == "0" || value.Text() == "-1" {
			c.nextIsEmpty = true
		} else {
			c.next = append(c.next, clue{name, value})
		}
	case someCursor:
		c.addCursor(name, value)
	case otherToken:
		c.hasStrayToken = c.hasStrayToken || value.Text() != ""
	case hasMore:
		c.hear(isTrue)
	case isLast:
		c.hear(!isTrue)
	case isTruncated:
		if isTrue {
			c.hear(true)
		}
	case isPartial:
		c.isPartial = c.isPartial || isTrue
	case itemsLeft:
		if isNumber && number > 0 {
			c.hear(true)
		}
	case totalItems:
		c.total = value
	case someCount:
		c.count = value
	case totalPages:
		c.pages = value
	case thisPage:
		c.page = value
	case thisOffset:
		if isNumber {
			c.offset = value
		} else if strings.EqualFold(name, "offset") {
			c.addCursor(name, value) // some APIs call their opaque cursor an offset
		}
	case noMeaning:
	}
}

func (c *clues) addCursor(name string, value *jsontree.Node) {
	if value.Text() != "" {
		c.cursors = append(c.cursors, clue{name, value})
		c.hasStrayToken = true
	}
}

// hear notes one field's word on whether there is more. If fields disagree, there is.
func (c *clues) hear(more bool) {
	if more {
		c.more = yes
	} else if c.more == unknown {
		c.more = no
	}
}

func holdsArray(object *jsontree.Node) bool {
	return strings.Contains(object.Source(), "[")
}
