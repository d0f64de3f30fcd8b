// Package paging knows how APIs split a list into pages.
//
// It gives the arguments for the page after a reply ([Next]), walks a list to its end ([Walk]),
// and tells which fields and headers of a reply are about paging ([Part], [IsHeader]).
//
// It never guesses that a list has ended: a walk ends on evidence, or with an error. Styles are
// recognised by their usual English names, so an API with other names needs `paging` in its profile.
package paging

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Page is one successful reply to a call for a list. All but its links have had their secrets removed.
type Page struct {
	// Body is the reply before the profile reshaped it, or nil if it is empty.
	Body *jsontree.Node
	// Reshaped is what the profile made of the body, or nil if it left the body alone.
	Reshaped *jsontree.Node
	// Incomplete says that the body is only a part of what the API sent.
	Incomplete bool
	// Cursor is the value at the path that the profile's `paging` declares, or nil.
	Cursor *jsontree.Node
	// Headers is an object of the reply's headers, or nil. Only those that [IsHeader] accepts are read.
	Headers *jsontree.Node
	// Links are the values of the Link header.
	Links []string
	// Query is the request's query, escaped.
	Query string
	// IsSecret reports whether a value in a link's query must not be shown or reused.
	// The argument is the one that takes the parameter, or nil.
	IsSecret func(argument *tool.Argument, parameter, value string) bool
}

// MayHaveNext reports whether [Next] could find anything for a tool, given a reply's Link header.
// It saves parsing the replies of the many tools that give no list.
func MayHaveNext(t *tool.Tool, links []string) bool {
	return len(links) > 0 || inputsOf(t).movesOn()
}

// Next returns the arguments to change for the next page, with null for one to leave out.
// It returns nil unless the reply says that there is such a page, and the tool can ask for it.
func Next(t *tool.Tool, arguments *jsontree.Node, page Page) *jsontree.Node {
	c := newCall(t, arguments, page)
	named := c.namedNext()
	if named.changes != nil {
		return named.changes
	}
	if named.more != yes {
		return nil
	}
	list, err := FindList(page.Body)
	if err != nil || len(list.Items()) == 0 {
		return nil
	}
	counted := c.countedNext(list.Items())
	if counted.mayRepeat {
		return nil
	}
	return counted.changes
}

// An answer is what a reply says to a question such as "is there more?".
type answer uint8

const (
	unknown answer = iota
	yes
	no
)

// A step leads from one page to the next.
type step struct {
	// changes are the arguments that differ, or nil if there is no way on.
	changes *jsontree.Node
	// more is whether the reply says that another page exists.
	more answer
	// isFirm says that an empty page does not end the list, since the API named an opaque cursor as the next.
	isFirm bool
	// mayRepeat says that the step asks for page 1 without knowing whether pages count from 0 or from 1.
	mayRepeat bool
}

// A call is one request for a page, with its reply.
type call struct {
	tool      *tool.Tool
	arguments *jsontree.Node
	inputs    inputs
	page      Page
	clues     clues
}

func newCall(t *tool.Tool, arguments *jsontree.Node, page Page) *call {
	return &call{tool: t, arguments: arguments, inputs: inputsOf(t), page: page, clues: cluesOf(page)}
}

// namedNext returns the step that the reply itself names. The profile's word comes first,
// then the Link header, and then what the body and the other headers hold.
func (c *call) namedNext() step {
	declared := c.inputs.declared
	if declared != nil && isCursorValue(c.page.Cursor) {
		if c.clues.more == no {
			return step{more: no}
		}
		return c.stepTo(declared, c.page.Cursor)
	}
	link := readLinks(c.page.Links)
	if link.more == yes {
		return c.stepToURL(link.next)
	}
	if c.clues.more == no {
		return step{more: no}
	}
	if next := c.stepByClues(); next.more == yes {
		return next
	}
	if c.clues.more == yes {
		return step{more: yes}
	}
	if link.more == no || c.clues.nextIsEmpty {
		return step{more: no}
	}
	return step{}
}

// stepByClues follows the first next-page field that the tool can send back.
func (c *call) stepByClues() step {
	var found step
	for _, field := range c.clues.next {
		found = c.stepTo(c.inputs.taking(field.name), field.value)
		if found.changes != nil {
			return found
		}
	}
	if found.more == yes || c.clues.nextIsEmpty {
		return found
	}
	// A field such as "cursor" may hold the next page's cursor, or only repeat this one's.
	for _, field := range c.clues.cursors {
		found = c.stepTo(c.inputs.taking(field.name), field.value)
		if found.changes != nil {
			found.isFirm = c.clues.more == yes
			return found
		}
	}
	return step{}
}

// stepTo returns the step that sends a value through an input, which may be nil. A URL needs no input.
func (c *call) stepTo(in *input, value *jsontree.Node) step {
	text := value.Text()
	if strings.Contains(text, "?") || strings.Contains(text, "://") {
		return c.stepToURL(text)
	}
	if in == nil || holdsMarker(text) || text == in.valueIn(c.arguments).Text() {
		return step{more: yes}
	}
	return step{changes: in.change(c.arguments, value), more: yes, isFirm: !in.role.counts()}
}

// countedNext returns the step for an API that names no next page: the next number, offset or last id.
func (c *call) countedNext(items []jsontree.Member) step {
	number := c.inputs.find(pageNumber)
	offset := c.inputs.find(itemOffset)
	if offset != nil && (number == nil || offset.valueIn(c.arguments) != nil) {
		current, _ := c.position(offset, c.clues.offset)
		return step{changes: offset.change(c.arguments, jsontree.NewInt(current+len(items)))}
	}
	if number != nil {
		current, isKnown := c.position(number, c.clues.page)
		return step{changes: number.change(c.arguments, jsontree.NewInt(current+1)), mayRepeat: !isKnown}
	}
	after := c.inputs.find(afterItem)
	if after == nil || len(items) == 0 {
		return step{}
	}
	lastID := idOf(items[len(items)-1].Value)
	if lastID == nil {
		return step{}
	}
	return step{changes: c.stepTo(after, lastID).changes}
}

// position returns the number or offset of this page: as it was asked for, as the reply
// repeats it, or as the document has it start. If none of them tells, it is 0 and not known.
func (c *call) position(in *input, repeated *jsontree.Node) (position int, isKnown bool) {
	for _, value := range []*jsontree.Node{in.valueIn(c.arguments), repeated, in.start()} {
		if position, ok := wholeNumber(value); ok {
			return position, true
		}
	}
	return 0, false
}

func isCursorValue(value *jsontree.Node) bool {
	return value.Kind() != jsontree.Bool && value.Text() != ""
}

// holdsMarker reports whether toolgate took something out of a text, which then cannot be sent back.
func holdsMarker(text string) bool {
	return strings.Contains(text, "[toolgate:")
}
