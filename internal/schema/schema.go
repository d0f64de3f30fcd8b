// Package schema reads the JSON Schema dialects of Swagger 2.0 and OpenAPI 3.x into
// one form, fits a model's values to it, and writes it in the subset that clients accept.
//
// A schema is read when first used, one level at a time, so cycles and huge fan-out
// cost only what is visited. A nil *Schema allows any value.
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

	mu       sync.Mutex
	targets  map[*jsontree.Node]*Schema
	joined   map[string]*Schema
	patterns sync.Map
	children sync.Map // File to what [Set.childrenIn] returns
}

// Schema is the conjunction of some schema objects of a document.
type Schema struct {
	set     *Set
	sources []source
	once    sync.Once
	shape   *Shape
}

type source struct {
	node *jsontree.Node
	file File
	over bool // its keywords replace the earlier sources'
}

// Types is a set of JSON types. Zero allows all.
type Types uint8

// The types. A schema that allows Number allows Integer too.
const (
	String Types = 1 << iota
	Number
	Integer
	Boolean
	Array
	Object
	Null
)

// Shape is what a schema says about one level of a value, with $ref and allOf merged in.
type Shape struct {
	Types                           Types
	Nullable, Never                 bool
	ReadOnly, WriteOnly, Deprecated bool
	Discriminated, Derived          bool // Derived: the discriminator came through allOf, from a parent
	RawBytes                        bool // contentEncoding says that the string is bytes as they are
	IntOrString                     bool
	Open, Closed                    bool // what additionalProperties says; neither when it is absent
	Format, MediaType, XMLName      string
	Description, Default            *jsontree.Node
	Names                           []string // of the components that it was reached through
	Enum                            []*jsontree.Node
	Limits                          []jsontree.Member // minimum, pattern and the like; all of them hold
	Properties, PatternProperties   []Property
	Required                        []string
	Items, Additional               *Schema
	Prefix                          []*Schema
	Unions                          [][]*Schema // anyOf and oneOf alike, since real variants overlap
	component                       source      // the one that it is, if any
	discriminators                  []source
	rules                           []*rule
	set                             *Set
	byName                          map[string]int
}

// Property is a named member of an object.
type Property struct {
	Name   string
	Schema *Schema
}

// Schema returns the schema that a node of a file describes.
func (set *Set) Schema(node *jsontree.Node, file File) *Schema {
	if node == nil {
		return nil
	}
	members := node.Fields()
	if len(members) != 1 || members[0].Key != "$ref" || file == nil {
		return &Schema{set: set, sources: []source{{node: node, file: file}}}
	}
	// All bare references to one target share a schema, so that it is read once.
	target, _, err := file.Resolve(members[0].Value.Text())
	if err != nil {
		target = node
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.targets == nil {
		set.targets = map[*jsontree.Node]*Schema{}
	}
	if set.targets[target] == nil {
		set.targets[target] = &Schema{set: set, sources: []source{{node: node, file: file}}}
	}
	return set.targets[target]
}

// Standalone returns a schema that belongs to no document.
func Standalone(node *jsontree.Node) *Schema { return (&Set{RefSiblings: true}).Schema(node, nil) }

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
	if a == nil || a == b {
		return b
	}
	if a.sources == nil {
		return Of(Shape{Unions: [][]*Schema{{a}, {b}}, set: set})
	}
	const mostSources = 100
	if len(a.sources) >= mostSources {
		set.report(fmt.Errorf("allOf describes one field over %d times; the rest are not checked", mostSources))
		return a
	}
	sources := slices.Clone(a.sources)
	for _, s := range b.sources {
		if !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	var key []byte
	for _, s := range sources {
		key = fmt.Appendf(key, "%p", s.node)
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.joined == nil {
		set.joined = map[string]*Schema{}
	}
	if set.joined[string(key)] == nil {
		set.joined[string(key)] = &Schema{set: set, sources: sources}
	}
	return set.joined[string(key)]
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
	s.once.Do(func() {
		r := reader{shape: &Shape{set: s.set}}
		for _, src := range s.sources {
			r.read(src)
		}
		s.shape = r.finish()
	})
	return s.shape
}

// Sources yields the schema objects that s is read from, each with its file. One made by [Of] has none.
func (s *Schema) Sources() iter.Seq2[*jsontree.Node, File] {
	return func(yield func(*jsontree.Node, File) bool) {
		for i := 0; s != nil && i < len(s.sources); i++ {
			if !yield(s.sources[i].node, s.sources[i].file) {
				return
			}
		}
	}
}

// Property returns a declared property's schema.
func (s *Shape) Property(name string) (*Schema, bool) {
	if i := s.propertyIndex(name); i >= 0 {
		return s.Properties[i].Schema, true
	}
	return nil, false
}

const fewProperties = 32

func (s *Shape) propertyIndex(name string) int {
	if s.byName == nil {
		return slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name })
	}
	if i, ok := s.byName[name]; ok {
		return i
	}
	return -1
}

func (s *Shape) indexProperties() {
	if len(s.Properties) > fewProperties && s.byName == nil {
		s.byName = make(map[string]int, len(s.Properties))
		for i, p := range s.Properties {
			s.byName[p.Name] = i
		}
	}
}

func (s *Shape) addProperty(p Property) {
	if s.byName != nil {
		s.byName[p.Name] = len(s.Properties)
	}
	s.Properties = append(s.Properties, p)
	s.indexProperties()
}

// Allows reports whether the shape's own types include any of t.
func (s *Shape) Allows(t Types) bool { return s.Types == 0 || s.Types&t != 0 }

// Is reports whether the shape allows t, and apart from null nothing else.
func (s *Shape) Is(t Types) bool { return s.Types&^Null == t }

// IsBinary reports whether the value is raw bytes, which a model cannot write itself.
func (s *Shape) IsBinary() bool { return s.Format == "binary" || s.RawBytes }

// Variants returns the shape and, at any depth, the branches of its unions.
func (s *Shape) Variants() []*Shape {
	variants := []*Shape{s}
	if s.Unions == nil {
		return variants
	}
	seen := map[*Shape]bool{s: true}
	for i := 0; i < len(variants); i++ {
		for _, branch := range slices.Concat(variants[i].Unions...) {
			if shape := branch.Shape(); !seen[shape] {
				seen[shape] = true
				variants = append(variants, shape)
			}
		}
	}
	return variants
}
