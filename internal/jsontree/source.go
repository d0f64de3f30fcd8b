package jsontree

import (
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// source is valid JSON text with the extent of each container. With those, a container's members
// can be read without looking inside any of them, which is what makes a tree lazy.
type source struct {
	text string
	// spans are in the order in which the containers open.
	spans []span
	// isCompact says that a container's own text is what [Node.Append] would write.
	isCompact bool
	// lastWins drops all but the last value of a repeated key.
	lastWins bool
	// surveys maps a long container's index in spans to its *survey.
	surveys sync.Map
	// loan, while it lasts, has the memory for the containers that are opened.
	loan *Loan
}

// span is the extent of a container.
type span struct {
	// end is the offset after the closing bracket.
	end int32
	// after is the index of the first container that opens after this one closes.
	after int32
	// commas counts those between the container's own members.
	commas int32
}

// IndexBytes returns the memory that a parsed container keeps beside the text, before anything is opened.
func (n *Node) IndexBytes() int64 {
	if n == nil || n.source == nil {
		return 0
	}
	return int64(cap(n.source.spans)) * int64(unsafe.Sizeof(span{}))
}

// place is an offset in a source, with the index of the next container that opens there or later.
type place struct {
	offset   int
	nextSpan int32
}

func newSource(data []byte) *source { return &source{text: asString(data)} }

// asString returns bytes as a string without a copy. They must not change afterwards.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// findSpans records the containers' extents, and reports whether they nest within maxDepth.
// It must tolerate invalid text, which is only known to be so later.
func (s *source) findSpans(maxDepth int) bool {
	const usualDepth = 32
	text := s.text
	brackets := strings.Count(text, "{") + strings.Count(text, "[")
	s.spans = make([]span, 0, min(brackets, len(text)/len("{}")))
	s.isCompact = true
	open := make([]int32, 0, usualDepth)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			if len(open) >= maxDepth {
				return false
			}
			open = append(open, int32(len(s.spans)))
			s.spans = append(s.spans, span{})
		case '}', ']':
			if len(open) > 0 {
				innermost := &s.spans[open[len(open)-1]]
				innermost.end = int32(i + 1)
				innermost.after = int32(len(s.spans))
				open = open[:len(open)-1]
			}
		case ',':
			if len(open) > 0 {
				s.spans[open[len(open)-1]].commas++
			}
		case ' ', '\n', '\r', '\t':
			s.isCompact = false
			i = skipSpace(text, i) - 1
		}
	}
	return true
}

// stringEnd returns the offset after the string literal that opens at start.
func stringEnd(text string, start int) int {
	i := start + 1
	for {
		toQuote := strings.IndexByte(text[i:], '"')
		if toQuote < 0 {
			return len(text)
		}
		quote := i + toQuote
		backslashes := 0
		for text[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return quote + 1
		}
		i = quote + 1
	}
}

// numberEnd returns the offset after the number that starts at start.
func numberEnd(text string, start int) int {
	for i := start; i < len(text); i++ {
		if c := text[i]; c <= ' ' || c == ',' || c == ']' || c == '}' {
			return i
		}
	}
	return len(text)
}

// eightSpaces lets deep indentation be passed over a machine word at a time.
const eightSpaces = "        "

func skipSpace(text string, i int) int {
	for i+len(eightSpaces) <= len(text) && text[i:i+len(eightSpaces)] == eightSpaces {
		i += len(eightSpaces)
	}
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}

// skipSeparator passes over a colon, comma or closing bracket, and the space around it.
func skipSeparator(text string, i int) int { return skipSpace(text, skipSpace(text, i)+1) }

func (s *source) root() *Node {
	root := new(Node)
	s.readValue(place{offset: skipSpace(s.text, 0)}, root)
	return root
}

// readValue fills n with the value at a place, and returns the place after it.
func (s *source) readValue(at place, n *Node) place {
	next := at
	switch first := s.text[at.offset]; first {
	case '{', '[':
		n.kind = Object
		if first == '[' {
			n.kind = Array
		}
		n.source = s
		n.span = at.nextSpan
		extent := s.spans[at.nextSpan]
		next = place{offset: int(extent.end), nextSpan: extent.after}
	case '"':
		n.kind = String
		n.isQuoted = true
		next.offset = stringEnd(s.text, at.offset)
	case 't':
		n.kind = Bool
		next.offset += len("true")
	case 'f':
		n.kind = Bool
		next.offset += len("false")
	case 'n':
		n.kind = Null
		next.offset += len("null")
	default:
		n.kind = Number
		next.offset = numberEnd(s.text, at.offset)
	}
	n.text = s.text[at.offset:next.offset]
	return next
}

// closingOffset returns the offset of a parsed container's closing bracket.
func (n *Node) closingOffset() int { return int(n.source.spans[n.span].end) - 1 }

// firstPlace returns the place of a parsed container's first member.
func (n *Node) firstPlace() place {
	opening, _ := n.Extent()
	return place{offset: skipSpace(n.source.text, opening+1), nextSpan: n.span + 1}
}

// readMember fills value with the member at a place, and returns its key literal and the next member's place.
func (n *Node) readMember(at place, value *Node) (key string, next place) {
	text := n.source.text
	if n.kind == Object {
		keyEnd := stringEnd(text, at.offset)
		key = text[at.offset:keyEnd]
		at.offset = skipSeparator(text, keyEnd)
	}
	next = n.source.readValue(at, value)
	next.offset = skipSeparator(text, next.offset)
	return key, next
}

// parsedCount returns how many members a parsed container's text has.
func (n *Node) parsedCount() int {
	if n.firstPlace().offset == n.closingOffset() {
		return 0
	}
	return int(n.source.spans[n.span].commas) + 1
}

// open reads a parsed container's members.
func (n *Node) open() *[]Member {
	members, values := n.source.loan.room(n.parsedCount())
	n.readMembers(n.firstPlace(), *members, values)
	if n.source.lastWins && n.kind == Object {
		*members = withoutRepeats(*members)
	}
	return members
}

// readMembers fills members, and as many values for them, with those that start at a place.
func (n *Node) readMembers(at place, members []Member, values []Node) {
	for i := range members {
		key, next := n.readMember(at, &values[i])
		if n.kind == Object {
			members[i].Key = unquote(key)
		}
		members[i].Value = &values[i]
		at = next
	}
}

// fewMembers is how many members are quicker to search one by one than to put in a map.
const fewMembers = 16

// withoutRepeats keeps each key's first position and last value. It reuses the slice.
func withoutRepeats(members []Member) []Member {
	if len(members) > fewMembers {
		return manyWithoutRepeats(members)
	}
	kept := members[:0]
	for _, m := range members {
		position := slices.IndexFunc(kept, func(earlier Member) bool { return earlier.Key == m.Key })
		if position >= 0 {
			kept[position] = m
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

func manyWithoutRepeats(members []Member) []Member {
	positions := make(map[string]int, len(members))
	kept := members[:0]
	for _, m := range members {
		if position, ok := positions[m.Key]; ok {
			kept[position] = m
			continue
		}
		positions[m.Key] = len(kept)
		kept = append(kept, m)
	}
	return kept
}

// unquote returns the content of a valid string literal. A lone surrogate becomes U+FFFD.
func unquote(literal string) string {
	if strings.IndexByte(literal, '\\') < 0 {
		return literal[1 : len(literal)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(literal)), literal)
	return asString(text)
}
