package schema

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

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

// typeCount is how many types there are.
const typeCount = 7

// appendNames appends the types as JSON Schema spells them.
func (t Types) appendNames(names []string) []string {
	if t&Number != 0 {
		t &^= Integer
	}
	for i, name := range [typeCount]string{"string", "number", "integer", "boolean", "array", "object", "null"} {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// first returns the first type of the set, in the order of the constants.
func (t Types) first() Types {
	for one := String; one <= Null; one <<= 1 {
		if t&one != 0 {
			return one
		}
	}
	return 0
}

// typeOf returns a value's one type. A number without a fraction is an Integer however it is spelt.
func typeOf(value *jsontree.Node) Types {
	switch value.Kind() {
	case jsontree.String:
		return String
	case jsontree.Number:
		if isInteger(value) {
			return Integer
		}
		return Number
	case jsontree.Bool:
		return Boolean
	case jsontree.Array:
		return Array
	case jsontree.Object:
		return Object
	case jsontree.Null:
		return Null
	}
	return 0
}

func isInteger(number *jsontree.Node) bool {
	const million = 1_000_000
	if isPlainInteger(number) {
		return true
	}
	if scaled, isSmall := millionths(number); isSmall {
		return scaled%million == 0
	}
	return number.Decimal().IsInteger()
}

// isPlainInteger reports whether a number is written with neither a point nor an exponent.
func isPlainInteger(number *jsontree.Node) bool {
	for _, c := range []byte(number.Text()) {
		if c == '.' || c == 'e' || c == 'E' {
			return false
		}
	}
	return true
}

func isNull(value *jsontree.Node) bool { return value.Kind() == jsontree.Null }

// Shape is what a schema says about one level of a value, with $ref and allOf merged in.
type Shape struct {
	Types Types
	// Nullable allows null whatever else is said, and Never allows no value at all.
	Nullable, Never                 bool
	ReadOnly, WriteOnly, Deprecated bool
	// Discriminated says that a property names the value's subtype, and Derived
	// that the shape is itself a subtype, whose discriminator came through allOf.
	Discriminated, Derived bool
	// Open and Closed are what additionalProperties says. Neither is set when it is absent.
	Open, Closed bool
	// RawBytes is contentEncoding: binary.
	RawBytes bool
	// IntOrString lets a value that is typed as a string be an integer too.
	IntOrString bool

	Format, MediaType, XMLName string
	Description, Default       *jsontree.Node
	// Note is a sentence of toolgate's own. It is advertised after the description, and never cut.
	Note string
	// Names are those of the components that the shape was reached through.
	Names []string
	Enum  []*jsontree.Node
	// Limits are minimum, pattern and the like. All of them hold.
	Limits []jsontree.Member

	Properties, PatternProperties []Property
	Required                      []string
	Items, Additional             *Schema
	Prefix                        []*Schema
	// Unions holds anyOf and oneOf alike, since real variants overlap. One variant of each must fit.
	Unions [][]*Schema

	// component is the document's named schema that the shape is, if any.
	component source
	// discriminators are the schema objects that declare the shape's own discriminator.
	discriminators []source
	// subtypes is nil unless the shape is a discriminator's parent with no union of its own.
	subtypes func() []subtype
	// guards are the operator's keywords that come with a description.
	guards     []*jsontree.Node
	assertions []*assertions
	set        *Set
	// byName indexes the properties if there are many.
	byName map[string]int
}

// Property is a named member of an object.
type Property struct {
	Name   string
	Schema *Schema
}

// clone returns a copy whose lists can be changed or appended to.
func (s *Shape) clone() *Shape {
	c := *s
	c.Properties = slices.Clone(s.Properties)
	c.Required = slices.Clone(s.Required)
	c.Limits = slices.Clone(s.Limits)
	c.Unions = slices.Clone(s.Unions)
	c.PatternProperties = slices.Clip(s.PatternProperties)
	c.guards = slices.Clip(s.guards)
	c.assertions = slices.Clip(s.assertions)
	c.byName = nil
	return &c
}

// Property returns a declared property's schema.
func (s *Shape) Property(name string) (*Schema, bool) {
	if i := s.propertyIndex(name); i >= 0 {
		return s.Properties[i].Schema, true
	}
	return nil, false
}

// fewProperties is the length up to which a list of names is searched faster than it is indexed.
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
	if len(s.Properties) <= fewProperties || s.byName != nil {
		return
	}
	s.byName = make(map[string]int, len(s.Properties))
	for i, p := range s.Properties {
		s.byName[p.Name] = i
	}
}

func (s *Shape) addProperty(p Property) {
	if s.byName != nil {
		s.byName[p.Name] = len(s.Properties)
	}
	s.Properties = append(s.Properties, p)
	s.indexProperties()
}

// accepted returns the types that a value may have, which can be more than those declared.
func (s *Shape) accepted() Types {
	if s.IntOrString && s.Types&String != 0 {
		return s.Types | Integer
	}
	return s.Types
}

// Allows reports whether the shape's own types include any of t.
func (s *Shape) Allows(t Types) bool { return s.Types == 0 || s.accepted()&t != 0 }

// Is reports whether the shape declares t, and apart from null nothing else.
func (s *Shape) Is(t Types) bool { return s.Types&^Null == t }

// IsBinary reports whether the value is raw bytes, which a model cannot write itself.
func (s *Shape) IsBinary() bool { return s.Format == "binary" || s.RawBytes }

// IsFreeForm reports whether the shape is, or may be, an object that invites undeclared fields.
func (s *Shape) IsFreeForm() bool {
	if !s.Allows(Object) {
		return false
	}
	declaresNothing := s.Properties == nil && s.Unions == nil && !s.Closed
	return s.Open || s.PatternProperties != nil || declaresNothing
}

// Variants returns the shape and, at any depth, the branches of its unions.
func (s *Shape) Variants() []*Shape {
	variants := []*Shape{s}
	if s.Unions == nil {
		return variants
	}
	seen := map[*Shape]bool{s: true}
	for i := 0; i < len(variants); i++ {
		for _, branch := range slices.Concat(variants[i].Unions...) {
			shape := branch.Shape()
			if !seen[shape] {
				seen[shape] = true
				variants = append(variants, shape)
			}
		}
	}
	return variants
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// distinct removes the repeats from a list, in place.
func distinct(names []string) []string {
	if len(names) < 2 {
		return names
	}
	seen := make(map[string]bool, len(names))
	kept := names[:0]
	for _, name := range names {
		if !seen[name] {
			seen[name] = true
			kept = append(kept, name)
		}
	}
	return kept
}
