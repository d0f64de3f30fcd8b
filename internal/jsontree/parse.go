package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that any setting can allow.
const MaxDepth = 10000

// ErrTooDeep marks input that is nested past the limit.
var ErrTooDeep = errors.New("nested too deeply")

// source is valid JSON text with the extent of each container, in order of opening.
type source struct {
	text    string
	spans   []span
	compact bool
	// lastWins drops all but the last value of a repeated key.
	lastWins bool
	skims    sync.Map // a long container's index in spans to its *skim
}

type span struct {
	end   int32 // the offset after the closing bracket
	after int32 // the index of the first container that opens after this one closes
}

// Parse reads one JSON value. The tree refers to data, which must not change afterwards.
func Parse(data []byte, maxDepth int) (*Node, error) {
	return parse(data, maxDepth, true)
}

// ParseUnique is [Parse], but refuses an object with a repeated key.
func ParseUnique(data []byte, maxDepth int) (*Node, error) {
	return parse(data, maxDepth, false)
}

// MustParse reads JSON that the program itself wrote.
func MustParse(text string) *Node {
	n, err := Parse([]byte(text), MaxDepth)
	if err != nil {
		panic(err)
	}
	return n
}

// parseLastWins is [Parse] for files, in which every reader must see one value for a key.
func parseLastWins(data []byte, maxDepth int) (*Node, error) {
	root, err := Parse(data, maxDepth)
	if root.IsContainer() {
		root.source.lastWins, root.source.compact = true, false
	}
	return root, err
}

// ParseValid is [Parse] for text that is known to be JSON, which it does not check again. It returns nil past maxDepth.
func ParseValid(data []byte, maxDepth int) *Node {
	src := &source{text: unsafe.String(unsafe.SliceData(data), len(data))}
	if !src.measure(maxDepth) {
		return nil
	}
	return src.root()
}

func (s *source) root() *Node {
	root := new(Node)
	s.read(root, skipSpace(s.text, 0), 0)
	return root
}

func parse(data []byte, maxDepth int, allowRepeats bool) (*Node, error) {
	if len(data) > math.MaxInt32 {
		return nil, errors.New("larger than 2 GB")
	}
	options := []jsontext.Options{jsontext.AllowDuplicateNames(allowRepeats), jsontext.AllowInvalidUTF8(true)}
	isValid := func() bool { return jsontext.Value(data).IsValid(options...) }
	const worthASecondCore = 256 << 10
	if len(data) > worthASecondCore {
		verdict, check := make(chan bool, 1), isValid
		go func() { verdict <- check() }()
		isValid = func() bool { return <-verdict }
	}
	src := &source{text: unsafe.String(unsafe.SliceData(data), len(data))}
	shallow := src.measure(maxDepth)
	switch valid := isValid(); {
	case !shallow:
		return nil, fmt.Errorf("%w (the limit is %d levels)", ErrTooDeep, maxDepth)
	case !valid:
		return nil, syntaxError(data, options)
	}
	return src.root(), nil
}

func syntaxError(data []byte, options []jsontext.Options) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options...)
	err := decoder.SkipValue()
	offset, cause := decoder.InputOffset(), errors.New("more text follows the JSON value")
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.As(err, &syntax):
		offset, cause = syntax.ByteOffset, syntax.Err
		if errors.Is(err, jsontext.ErrDuplicateName) {
			cause = fmt.Errorf("the key %q is repeated", syntax.JSONPointer.LastToken())
		}
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), cause)
}

// measure records the containers' extents and reports whether they nest within
// maxDepth. It must tolerate invalid text, which is only known to be so later.
func (s *source) measure(maxDepth int) bool {
	text := s.text
	open := make([]int32, 0, 32)
	s.compact, s.spans = true, make([]span, 0, min(len(text)/2, strings.Count(text, "{")+strings.Count(text, "[")))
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
			if last := len(open) - 1; last >= 0 {
				s.spans[open[last]] = span{end: int32(i + 1), after: int32(len(s.spans))}
				open = open[:last]
			}
		case ' ', '\n', '\r', '\t':
			s.compact = false
			i = skipSpace(text, i) - 1
		}
	}
	return true
}

// stringEnd returns the offset after the string literal that opens at start.
func stringEnd(text string, start int) int {
	for i := start + 1; ; i++ {
		next := strings.IndexByte(text[i:], '"')
		if next < 0 {
			return len(text)
		}
		i += next
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

func skipSpace(text string, i int) int {
	for i+8 <= len(text) && text[i:i+8] == "        " {
		i += 8
	}
	for i < len(text) && text[i] <= ' ' {
		i++
	}
	return i
}

// read fills n with the value at start, and returns its end and the next container's index.
func (s *source) read(n *Node, start int, nextSpan int32) (int, int32) {
	end := start
	switch s.text[start] {
	case '{', '[':
		n.kind, n.source, n.span = Object, s, nextSpan
		if s.text[start] == '[' {
			n.kind = Array
		}
		end, nextSpan = int(s.spans[nextSpan].end), s.spans[nextSpan].after
	case '"':
		n.kind, n.quoted, end = String, true, stringEnd(s.text, start)
	case 't':
		n.kind, end = Bool, start+len("true")
	case 'f':
		n.kind, end = Bool, start+len("false")
	case 'n':
		n.kind, end = Null, start+len("null")
	default:
		n.kind = Number
		for end < len(s.text) && s.text[end] > ' ' && s.text[end] != ',' && s.text[end] != ']' && s.text[end] != '}' {
			end++
		}
	}
	n.text = s.text[start:end]
	return end, nextSpan
}

// A place is where a member starts, with the index of the next container.
type place struct {
	offset   int
	nextSpan int32
}

func (n *Node) closing() int { return int(n.source.spans[n.span].end) - 1 }

func (n *Node) firstPlace() place {
	return place{skipSpace(n.source.text, n.closing()+2-len(n.text)), n.span + 1}
}

// step reads the member at a place into value, and returns its key literal and the next place.
func (n *Node) step(at place, value *Node) (key string, next place) {
	s, i := n.source, at.offset
	if n.kind == Object {
		key = s.text[i:stringEnd(s.text, i)]
		i = skipSpace(s.text, skipSpace(s.text, i+len(key))+1)
	}
	i, next.nextSpan = s.read(value, i, at.nextSpan)
	next.offset = skipSpace(s.text, skipSpace(s.text, i)+1)
	return key, next
}

// open scans twice, so that all the members take two exact allocations.
func (n *Node) open() []Member {
	members := n.membersFrom(n.firstPlace(), n.survey().count)
	if n.source.lastWins && n.kind == Object {
		return withoutRepeats(members)
	}
	return members
}

func (n *Node) membersFrom(at place, count int) []Member {
	members, nodes := make([]Member, count), make([]Node, count)
	for i := range members {
		var key string
		if key, at = n.step(at, &nodes[i]); key != "" {
			key = unquote(key)
		}
		members[i] = Member{key, &nodes[i]}
	}
	return members
}

// withoutRepeats keeps each key's first place and last value.
func withoutRepeats(members []Member) []Member {
	const worthAMap = 16
	var places map[string]int
	if len(members) > worthAMap {
		places = make(map[string]int, len(members))
	}
	kept := members[:0]
	for _, m := range members {
		place, seen := places[m.Key]
		if places == nil {
			place = slices.IndexFunc(kept, func(earlier Member) bool { return earlier.Key == m.Key })
			seen = place >= 0
		} else if !seen {
			places[m.Key] = len(kept)
		}
		if seen {
			kept[place] = m
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

func unquote(literal string) string {
	if strings.IndexByte(literal, '\\') < 0 {
		return literal[1 : len(literal)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(literal)), literal) // a lone surrogate becomes U+FFFD
	return unsafe.String(unsafe.SliceData(text), len(text))
}
