// Package schema reads the JSON Schema dialects of Swagger 2.0 and OpenAPI 3.x into
// one form, fits a model's values to it, and writes it in the subset that clients accept.
//
// A schema is read when first used, one level at a time, so cycles and huge fan-out
// cost only what is visited. A nil *Schema allows any value. This is no general validator:
// it repairs the slips of real documents, reads oneOf as anyOf, and checks no format.
package schema

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// File resolves the references of one file of a document.
type File interface {
	Resolve(ref string) (*jsontree.Node, File, error)
}

// Set holds the schemas of one document.
type Set struct {
	// RefSiblings says that keywords beside a $ref constrain the value, as from OpenAPI 3.1 on.
	RefSiblings bool
	// OnDefect hears of a reference that cannot be followed. That schema then allows any value.
	OnDefect func(error)

	// isBounds says that the schemas are an operator's, made by [Bounds].
	isBounds bool

	mu      sync.Mutex
	targets map[*jsontree.Node]*Schema // by the target of a bare $ref
	shared  map[source]*Schema         // see [Set.Shared]
	joined  map[string]*Schema         // see [Set.join]

	patterns sync.Map // from a pattern to its matcher
	portable sync.Map // from a pattern to what [isPortable] says
	children sync.Map // from a File to what [Set.childrenIn] returns
	patches  sync.Map // from a patchKey to its *Schema
}

// Schema is the conjunction of some schema objects of a document. It is safe for concurrent use.
type Schema struct {
	set     *Set
	sources []source
	// derive, if set, makes the shape of a schema that has no sources.
	derive func() *Shape

	once  sync.Once
	shape *Shape
}

// source is a schema object, with the file that its references start from.
type source struct {
	node *jsontree.Node
	file File
	// overrides says that its keywords replace those of the earlier sources, and do not add to them.
	overrides bool
}

// Schema returns the schema that a node of a file describes.
func (set *Set) Schema(node *jsontree.Node, file File) *Schema {
	if node == nil {
		return nil
	}
	members := node.Fields()
	isBareReference := len(members) == 1 && members[0].Key == "$ref"
	if !isBareReference || file == nil {
		return set.newSchema(source{node: node, file: file})
	}
	// All bare references to one target share a schema, so that it is read once.
	target, _, err := file.Resolve(members[0].Value.Text())
	if err != nil {
		target = node
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.targets[target] == nil {
		put(&set.targets, target, set.newSchema(source{node: node, file: file}))
	}
	return set.targets[target]
}

// Shared is [Set.Schema] for a node that many operations use. They all get one schema, which is read once.
func (set *Set) Shared(node *jsontree.Node, file File) *Schema {
	key := source{node: node, file: file}
	set.mu.Lock()
	known := set.shared[key]
	set.mu.Unlock()
	if known != nil {
		return known
	}
	made := set.Schema(node, file)
	set.mu.Lock()
	defer set.mu.Unlock()
	put(&set.shared, key, made)
	return made
}

func (set *Set) newSchema(sources ...source) *Schema { return &Schema{set: set, sources: sources} }

// Standalone returns a schema that belongs to no document.
func Standalone(node *jsontree.Node) *Schema { return (&Set{RefSiblings: true}).Schema(node, nil) }

// Bounds is [Standalone] for the keywords of a guard. As with [Schema.Over], a
// description beside them is given in the fault of a value that breaks them.
func Bounds(keywords *jsontree.Node) *Schema {
	return (&Set{RefSiblings: true, isBounds: true}).Schema(keywords, nil)
}

// Of returns the schema with this shape.
func Of(shape Shape) *Schema {
	shape.byName = nil
	if shape.set == nil {
		shape.set = new(Set)
	}
	s := &Schema{set: shape.set, shape: &shape}
	s.once.Do(shape.indexProperties)
	return s
}

// join returns the conjunction of two schemas. Equal conjunctions are one schema,
// which keeps their number finite in a cyclic document.
func (set *Set) join(a, b *Schema) *Schema {
	const mostSources = 100
	switch {
	case a == nil || a == b:
		return b
	case a.sources == nil:
		// Two unions of one variant each must both hold.
		return Of(Shape{Unions: [][]*Schema{{a}, {b}}, set: set})
	case len(a.sources) >= mostSources:
		set.report(fmt.Errorf("allOf describes one field over %d times; the rest are not checked", mostSources))
		return a
	}
	sources := slices.Clone(a.sources)
	for _, s := range b.sources {
		if !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	var addresses []byte
	for _, s := range sources {
		addresses = fmt.Appendf(addresses, "%p", s.node)
	}
	key := string(addresses)
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.joined[key] == nil {
		put(&set.joined, key, set.newSchema(sources...))
	}
	return set.joined[key]
}

func (set *Set) report(defect error) {
	if set.OnDefect != nil {
		set.OnDefect(defect)
	}
}

// Shape returns what the schema says. The caller must not change it.
func (s *Schema) Shape() *Shape {
	if s == nil {
		return &Shape{set: new(Set)}
	}
	s.once.Do(s.read)
	return s.shape
}

func (s *Schema) read() {
	if s.derive != nil {
		s.shape = s.derive()
		return
	}
	r := reader{shape: &Shape{set: s.set}}
	for _, src := range s.sources {
		r.read(src)
	}
	s.shape = r.finish()
}

// Sources yields the schema objects that s is read from, each with its file. One made by [Of] has none.
func (s *Schema) Sources() iter.Seq2[*jsontree.Node, File] {
	return func(yield func(*jsontree.Node, File) bool) {
		if s == nil {
			return
		}
		for _, src := range s.sources {
			if !yield(src.node, src.file) {
				return
			}
		}
	}
}

// put sets a key, and makes the map if need be. Most of this package's maps are never needed.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
