package jsontree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// ErrTooMuchWork marks a JSONPath that was stopped before it was done.
var ErrTooMuchWork = errors.New("the JSONPath does too much work; name the keys in place of .. and *")

// Path is an RFC 9535 JSONPath. A library parses it and judges its filters, but it is
// walked here, so that matches come in document order and untouched containers stay unopened.
type Path struct{ query *spec.PathQuery }

// Match is a selected value, with the container that holds it (nil for the root).
type Match struct{ Parent, Value *Node }

// ParsePath reads a JSONPath.
func ParsePath(text string) (*Path, error) {
	const longest = 10000 // The parser recurses on brackets.
	if len(text) > longest {
		return nil, fmt.Errorf("%.40q is over %d characters long", text, longest)
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not an RFC 9535 JSONPath: %w", text, err)
	}
	return &Path{parsed.Query()}, nil
}

// filters returns the path's filter selectors, but not those inside another filter.
func (p *Path) filters() []*spec.FilterSelector {
	var filters []*spec.FilterSelector
	for _, segment := range p.query.Segments() {
		for _, selector := range segment.Selectors() {
			if filter, ok := selector.(*spec.FilterSelector); ok {
				filters = append(filters, filter)
			}
		}
	}
	return filters
}

// IsBounded reports whether the work limit of [Path.Select] covers all that the path
// does. It does not cover a filter that itself searches, or that reads from the root.
func (p *Path) IsBounded() bool {
	return !slices.ContainsFunc(p.filters(), isUnbounded)
}

// IsSingular reports whether the path can match at most one value.
func (p *Path) IsSingular() bool { return p.query.Singular() != nil }

// Select returns the matches in document order, visiting at most about work values.
func (p *Path) Select(root *Node, work int) ([]Match, error) {
	w := walker{workLeft: work, keysRead: map[*spec.FilterSelector][]string{}}
	for _, filter := range p.filters() {
		w.keysRead[filter] = keysRead(filter)
	}
	if slices.ContainsFunc(p.filters(), readsRoot) {
		w.root = root.Any()
	}
	current := []Match{{Value: root}}
	for _, segment := range p.query.Segments() {
		w.found = nil
		for _, match := range current {
			w.applySegment(segment, match.Value)
		}
		if w.workLeft < 0 {
			return nil, ErrTooMuchWork
		}
		current = w.found
	}
	return current, nil
}

// walker holds the state of one [Path.Select].
type walker struct {
	// root is the whole document as the library takes it, if a filter needs it.
	root     any
	keysRead map[*spec.FilterSelector][]string
	workLeft int
	// found holds the matches of the segment that is being applied.
	found []Match
}

func (w *walker) applySegment(segment *spec.Segment, n *Node) {
	for _, selector := range segment.Selectors() {
		w.workLeft -= 1 + len(n.Members())
		if w.workLeft < 0 {
			return
		}
		w.applySelector(selector, n)
	}
	if !segment.IsDescendant() {
		return
	}
	for _, m := range n.Members() {
		if m.Value.IsContainer() {
			w.applySegment(segment, m.Value)
		}
	}
}

func (w *walker) applySelector(selector spec.Selector, n *Node) {
	switch selector := selector.(type) {
	case spec.Name:
		if value := n.Get(string(selector)); value != nil {
			w.add(n, value)
		}
	case spec.Index:
		w.applyIndex(int(selector), n)
	case spec.SliceSelector:
		w.applySlice(selector, n)
	case spec.WildcardSelector:
		for _, m := range n.Members() {
			w.add(n, m.Value)
		}
	case *spec.FilterSelector:
		w.applyFilter(selector, n)
	}
}

func (w *walker) add(parent, value *Node) {
	w.found = append(w.found, Match{Parent: parent, Value: value})
}

func (w *walker) applyIndex(i int, n *Node) {
	items := n.Items()
	if i < 0 {
		i += len(items)
	}
	if 0 <= i && i < len(items) {
		w.add(n, items[i].Value)
	}
}

func (w *walker) applySlice(slice spec.SliceSelector, n *Node) {
	items := n.Items()
	lower, upper := slice.Bounds(len(items))
	step := slice.Step()
	switch {
	case step > 0:
		for i := lower; i < upper; i += step {
			w.add(n, items[i].Value)
		}
	case step < 0:
		for i := upper; i > lower; i += step {
			w.add(n, items[i].Value)
		}
	}
}

func (w *walker) applyFilter(filter *spec.FilterSelector, n *Node) {
	const bytesPerValue = 8
	for _, m := range n.Members() {
		w.workLeft -= len(m.Value.text) / bytesPerValue
		if w.workLeft < 0 {
			return
		}
		if filter.Eval(m.Value.anyWithOnly(w.keysRead[filter]), w.root) {
			w.add(n, m.Value)
		}
	}
}
