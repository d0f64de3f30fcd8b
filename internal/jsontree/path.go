package jsontree

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// ErrTooMuchWork marks a JSONPath that was stopped before it was done.
var ErrTooMuchWork = errors.New("the JSONPath does too much work; name the keys in place of .. and *")

// Path is an RFC 9535 JSONPath. It is walked here, and not by its parser's library,
// so that matches come in document order and untouched containers stay unopened.
type Path struct{ query *spec.PathQuery }

// Match is a selected value, with the container that holds it (nil for the root).
type Match struct{ Parent, Value *Node }

// ParsePath reads a JSONPath.
func ParsePath(text string) (*Path, error) {
	const longest = 10000 // the parser recurses on brackets
	if len(text) > longest {
		return nil, fmt.Errorf("%.40q is over %d characters long", text, longest)
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not an RFC 9535 JSONPath: %w", text, err)
	}
	return &Path{parsed.Query()}, nil
}

// filterCode returns a filter's text without its string literals.
func filterCode(filter *spec.FilterSelector) string {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllString(filter.String(), "")
}

// IsBounded reports whether the work limit of [Path.Select] covers all that the path
// does. It does not cover a filter that itself searches, or that reads from the root.
func (p *Path) IsBounded() bool {
	for _, segment := range p.query.Segments() {
		for _, selector := range segment.Selectors() {
			if filter, ok := selector.(*spec.FilterSelector); ok {
				code := filterCode(filter)
				if strings.Contains(code, "..") || strings.Contains(code, "$") || strings.Count(code, "?") > 1 || repeatsSelectors(code) {
					return false
				}
			}
		}
	}
	return true
}

// repeatsSelectors finds a list such as [*,*], each of which doubles a query's matches.
func repeatsSelectors(code string) bool { return regexp.MustCompile(`\[[^\]]*,`).MatchString(code) }

// IsSingular reports whether the path can match at most one value.
func (p *Path) IsSingular() bool { return p.query.Singular() != nil }

// Select returns the matches in document order, visiting at most about work values.
func (p *Path) Select(root *Node, work int) ([]Match, error) {
	w := walker{work: work, keys: map[*spec.FilterSelector][]string{}}
	current := []Match{{Value: root}}
	for _, segment := range p.query.Segments() {
		w.found = nil
		for _, selector := range segment.Selectors() {
			if filter, ok := selector.(*spec.FilterSelector); ok && w.rootValue == nil && strings.Contains(filterCode(filter), "$") {
				w.rootValue = root.Any()
			}
		}
		for _, match := range current {
			w.apply(segment, match.Value)
		}
		if w.work < 0 {
			return nil, ErrTooMuchWork
		}
		current = w.found
	}
	return current, nil
}

type walker struct {
	rootValue any
	work      int
	found     []Match
	keys      map[*spec.FilterSelector][]string
}

func (w *walker) apply(segment *spec.Segment, n *Node) {
	for _, selector := range segment.Selectors() {
		if w.work -= 1 + len(n.Members()); w.work < 0 {
			return
		}
		w.choose(selector, n)
	}
	if segment.IsDescendant() {
		for _, m := range n.Members() {
			if m.Value.IsContainer() {
				w.apply(segment, m.Value)
			}
		}
	}
}

func (w *walker) choose(selector spec.Selector, n *Node) {
	add := func(value *Node) { w.found = append(w.found, Match{n, value}) }
	items := n.Items()
	switch selector := selector.(type) {
	case spec.Name:
		if value := n.Get(string(selector)); value != nil {
			add(value)
		}
	case spec.Index:
		i := int(selector)
		if i < 0 {
			i += len(items)
		}
		if 0 <= i && i < len(items) {
			add(items[i].Value)
		}
	case spec.SliceSelector:
		lower, upper := selector.Bounds(len(items))
		step := selector.Step()
		for i := lower; step > 0 && i < upper; i += step {
			add(items[i].Value)
		}
		for i := upper; step < 0 && i > lower; i += step {
			add(items[i].Value)
		}
	case spec.WildcardSelector:
		for _, m := range n.Members() {
			add(m.Value)
		}
	case *spec.FilterSelector:
		const bytesPerValue = 8
		if _, known := w.keys[selector]; !known {
			w.keys[selector] = keysRead(selector)
		}
		for _, m := range n.Members() {
			if w.work -= len(m.Value.text) / bytesPerValue; w.work >= 0 && selector.Eval(m.Value.anyOf(w.keys[selector]), w.rootValue) {
				add(m.Value)
			}
		}
	}
}

// keysRead returns the only keys of an item that a filter can read, or nil if it may read any.
func keysRead(filter *spec.FilterSelector) (keys []string) {
	for _, after := range strings.Split(filter.String(), "@")[1:] {
		quoted, isName := strings.CutPrefix(after, `["`)
		key, rest, _ := strings.Cut(quoted, `"`)
		if !isName || !strings.HasPrefix(rest, "]") || strings.Contains(key, `\`) {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

// anyOf is [Node.Any] with only these keys of an object, or with nil all.
func (n *Node) anyOf(keys []string) any {
	if keys == nil || n.Kind() != Object {
		return n.Any()
	}
	fields := make(map[string]any, len(keys))
	for _, key := range keys {
		if value := n.Get(key); value != nil && fields[key] == nil {
			fields[key] = value.Any()
		}
	}
	return fields
}
