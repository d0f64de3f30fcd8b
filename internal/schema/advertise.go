package schema

import (
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Style says how a schema is written for a client.
type Style struct {
	// Budget is the size in bytes past which the deepest parts are collapsed.
	// Top-level properties always stay.
	Budget int
	// Description bounds a top-level property's description; deeper ones get two thirds.
	Description int
	// Wrapped is how many further levels count as the top, as the fields of a whole body do.
	Wrapped int
	// Abouts, if set, has for each top-level property a description that replaces its schema's, or nil.
	Abouts []*jsontree.Node
	// Gemini writes the subset that Gemini's function declarations accept.
	Gemini bool
	// Reply describes what an API returns: nothing is required, bounded or closed.
	Reply bool
}

// Advertised is a schema as a client is shown it.
type Advertised struct {
	JSON []byte
	// Collapsed says that the whole schema is over the budget, so that a larger one may show more.
	Collapsed bool
}

// deepestAdvertised is the level past which nothing is written, whatever the budget.
const deepestAdvertised = 10

// Advertise writes the schema as JSON Schema 2020-12 with no references.
func (s *Schema) Advertise(style Style) []byte { return s.Advertised(style).JSON }

// Advertised is [Schema.Advertise], and also tells whether the budget has cost anything.
//
// A schema over its budget gives up, in turn: its deepest levels, its subtypes' schemas,
// its long lists of values, and the ends of its descriptions.
func (s *Schema) Advertised(style Style) Advertised {
	spare := spareBuffers.Get().(*buffers)
	w := writer{style: style, buffers: *spare}
	advertised := w.withinBudget(s)
	advertised.JSON = slices.Clone(advertised.JSON)
	*spare = w.buffers
	spareBuffers.Put(spare)
	return advertised
}

// buffers are what a writer writes in. They are reused, since a list may have thousands of schemas.
type buffers struct {
	// out holds the attempt under way, and best the deepest one so far that was within the budget.
	out, best []byte
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// withinBudget returns the fullest form of the schema that fits. Its JSON is one of the writer's buffers.
func (w *writer) withinBudget(s *Schema) Advertised {
	if w.attempt(s, deepestAdvertised) {
		return Advertised{JSON: w.out}
	}
	written, depth := w.deepestFit(s)
	// The subtypes must not cost the fields that they all share.
	if w.wroteSubtypes && depth <= 1+w.style.Wrapped {
		w.namesSubtypes = true
		written, _ = w.deepestFit(s)
	}
	if written == nil {
		w.skipsLongLists = true
		written, _ = w.deepestFit(s)
	}
	if written == nil {
		written = w.topLevel(s)
	}
	return Advertised{JSON: written, Collapsed: true}
}

// deepestFit returns the schema to the greatest depth that is within the budget, or nil.
func (w *writer) deepestFit(s *Schema) (written []byte, depth int) {
	for depth < deepestAdvertised && w.attempt(s, depth+1) {
		w.best = append(w.best[:0], w.out...)
		written = w.best
		depth++
	}
	return written, depth
}

// topLevel writes only the top-level properties. It shortens their descriptions if that brings them
// within the budget, since Codex removes every description from a schema that it finds too long.
func (w *writer) topLevel(s *Schema) []byte {
	const shortestDescription = 40
	longest := w.style.Description
	for length := longest * 2 / 3; length >= shortestDescription; length = length * 2 / 3 {
		w.style.Description = length
		if w.attempt(s, 1) {
			return w.out
		}
	}
	w.style.Description = longest
	w.ignoresBudget = true
	w.attempt(s, 1)
	return w.out
}

// writer writes one schema, as often as it takes to find what fits.
type writer struct {
	style Style
	// These say what is given up to meet the budget.
	namesSubtypes, skipsLongLists, ignoresBudget bool
	// wroteSubtypes says that some attempt has met a parent with subtypes.
	wroteSubtypes bool

	buffers

	// The rest belongs to one attempt.
	// depth is the level whose own members are left out.
	depth int
	// open holds the shapes that are being written, outermost first.
	open []*Shape
	// discarded counts the bytes of variants that came out alike, which were work too.
	discarded int
	over      bool
}

// attempt writes the schema to a depth, and reports whether that is within the budget.
func (w *writer) attempt(s *Schema, depth int) bool {
	w.out = w.out[:0]
	w.depth = depth
	w.discarded = 0
	w.over = false
	w.schema(s.Shape(), 0, caption{})
	return !w.isOver()
}

// isOver reports whether the attempt has failed. From then on it writes as little as it can.
func (w *writer) isOver() bool {
	const discardedPerKept = 16
	if len(w.out) > w.style.Budget || w.discarded/discardedPerKept > w.style.Budget {
		w.over = !w.ignoresBudget
	}
	return w.over
}

func (w *writer) comma() {
	last := w.out[len(w.out)-1]
	if last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) key(name string) {
	w.comma()
	w.out = jsontree.AppendQuote(w.out, name)
	w.out = append(w.out, ':')
}

// text writes a member whose value is a string.
func (w *writer) text(key, value string) {
	w.key(key)
	w.out = jsontree.AppendQuote(w.out, value)
}

// raw writes a member whose value is JSON already.
func (w *writer) raw(key, value string) {
	w.key(key)
	w.out = append(w.out, value...)
}

// list writes a member whose value is an array, and calls item to write each of its items.
func (w *writer) list(key string, count int, item func(i int)) {
	w.raw(key, "[")
	for i := 0; i < count && !w.isOver(); i++ {
		w.comma()
		item(i)
	}
	w.out = append(w.out, ']')
}

func (w *writer) texts(key string, values []string) {
	w.list(key, len(values), func(i int) { w.out = jsontree.AppendQuote(w.out, values[i]) })
}
