package schema

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Over returns the schema with the keywords laid over its own.
func (s *Schema) Over(keywords *jsontree.Node) *Schema {
	top := source{node: keywords, over: true}
	switch {
	case s == nil:
		return Standalone(keywords)
	case s.sources != nil:
		return &Schema{set: s.set, sources: append(slices.Clone(s.sources), top)}
	}
	r := reader{shape: s.shape.clone()}
	r.read(top)
	return Of(*r.finish())
}

func (s *Shape) clone() *Shape {
	c := *s
	c.Properties, c.Required, c.Limits = slices.Clone(s.Properties), slices.Clone(s.Required), slices.Clone(s.Limits)
	c.PatternProperties, c.Unions, c.rules, c.byName = slices.Clip(s.PatternProperties), slices.Clone(s.Unions), slices.Clip(s.rules), nil
	return &c
}

// IsFreeForm reports whether the shape is, or may be, an object that invites undeclared fields.
func (s *Shape) IsFreeForm() bool {
	return s.Allows(Object) && (s.Open || s.PatternProperties != nil || s.Properties == nil && s.Unions == nil && !s.Closed)
}

// Find returns the keys, as the document spells them, of the field at path. It reports
// false if the value cannot have that field. Where the value is free-form, the
// keys stop short of the path's end. Of keys such as id and _id, the one in the dotted spelling wins.
func (s *Schema) Find(path field.Path, spelling string) (keys []string, possible bool) {
	return s.find(path, "."+spelling+".", map[visit]bool{})
}

// visit is a schema and the steps of a path still to go. Variants often share their fields' schemas.
type visit struct {
	schema *Schema
	steps  int
}

func (s *Schema) find(path field.Path, spelling string, failed map[visit]bool) (keys []string, possible bool) {
	for _, shape := range s.throughArrays() {
		properties := slices.Concat(shape.Properties, shape.Conditional())
		spelt := slices.DeleteFunc(slices.Clone(properties), func(p Property) bool { return !strings.Contains(spelling, "."+p.Name+".") })
		for _, p := range append(spelt, properties...) {
			switch relation, rest := path.Enter(p.Name); relation {
			case field.Same, field.Within:
				return []string{p.Name}, true
			case field.Above:
				if len(rest) == len(path) || failed[visit{p.Schema, len(rest)}] {
					continue
				}
				if below, ok := p.Schema.find(rest, spelling, failed); ok {
					return append([]string{p.Name}, below...), true
				}
				failed[visit{p.Schema, len(rest)}] = true
			}
		}
		// A branch that only constrains its parent's properties does not open the value up.
		possible = possible || shape.IsFreeForm() && (shape.Types != 0 || shape.Required == nil)
	}
	return nil, possible
}

// throughArrays returns the shapes that a dot can enter: variants, and those of their items.
func (s *Schema) throughArrays() []*Shape {
	shapes := s.Shape().Variants()
	seen := map[*Shape]bool{}
	for _, shape := range shapes {
		seen[shape] = true
	}
	for i := 0; i < len(shapes); i++ {
		if shapes[i].Items == nil && !shapes[i].Is(Array) {
			continue
		}
		for _, item := range append([]*Schema{shapes[i].Items}, shapes[i].Prefix...) {
			if seen[item.Shape()] {
				continue
			}
			for _, shape := range item.Shape().Variants() {
				if !seen[shape] {
					seen[shape] = true
					shapes = append(shapes, shape)
				}
			}
		}
	}
	return shapes
}

// Rewrite returns a copy in which change has been applied to the value's shape,
// to each variant of it, and to those of its items.
func (s *Schema) Rewrite(change func(*Shape)) *Schema {
	return s.rewrite(change, map[*Schema]*Schema{})
}

func (s *Schema) rewrite(change func(*Shape), done map[*Schema]*Schema) *Schema {
	if s == nil || done[s] != nil {
		return done[s]
	}
	copied := Of(*s.Shape().clone())
	done[s] = copied
	shape := copied.shape
	shape.Items = shape.Items.rewrite(change, done)
	shape.Prefix = slices.Clone(shape.Prefix)
	for i, item := range shape.Prefix {
		shape.Prefix[i] = item.rewrite(change, done)
	}
	for i, union := range shape.Unions {
		shape.Unions[i] = nil
		for _, branch := range union {
			shape.Unions[i] = append(shape.Unions[i], branch.rewrite(change, done))
		}
	}
	change(shape)
	shape.byName = nil
	shape.indexProperties()
	return copied
}

// Edit returns a copy in which the field at path has the schema that change gives.
// If change reports false, the field is removed.
func (s *Schema) Edit(path field.Path, change func(*Schema) (*Schema, bool)) *Schema {
	return s.edit(path, change, map[visit]*Schema{})
}

func (s *Schema) edit(path field.Path, change func(*Schema) (*Schema, bool), done map[visit]*Schema) *Schema {
	if edited, ok := done[visit{s, len(path)}]; ok {
		return edited
	}
	edited := s.Rewrite(func(shape *Shape) {
		shape.Filter(func(name string, property *Schema) (*Schema, bool) {
			switch relation, rest := path.Enter(name); {
			case relation == field.Same || relation == field.Within:
				return change(property)
			case relation == field.Above && len(rest) < len(path):
				return property.edit(rest, change, done), true
			}
			return property, true
		})
	})
	done[visit{s, len(path)}] = edited
	return edited
}

// Filter changes or removes each property of a shape that [Schema.Rewrite] has copied.
func (s *Shape) Filter(keep func(name string, property *Schema) (*Schema, bool)) {
	kept := s.Properties[:0]
	for _, p := range s.Properties {
		if changed, ok := keep(p.Name, p.Schema); ok {
			kept = append(kept, Property{p.Name, changed})
		}
	}
	s.Properties, s.byName = kept, nil
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool {
		_, ok := keep(name, nil)
		return !ok
	})
}
