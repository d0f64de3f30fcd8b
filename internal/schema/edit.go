package schema

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Over returns the schema with the keywords laid over its own. A description among
// them is also given in the fault of a value that breaks them.
func (s *Schema) Over(keywords *jsontree.Node) *Schema {
	top := source{node: keywords, overrides: true}
	switch {
	case s == nil:
		return Bounds(keywords)
	case s.sources != nil:
		return s.set.newSchema(append(slices.Clone(s.sources), top)...)
	}
	r := reader{shape: s.Shape().clone()}
	r.read(top)
	return Of(*r.finish())
}

// WithNote returns the schema with a sentence that is advertised after its description.
func (s *Schema) WithNote(note string) *Schema {
	shape := *s.Shape()
	shape.Note = strings.TrimSpace(shape.Note + " " + note)
	return Of(shape)
}

// Find returns the keys, as the document spells them, of the field at path. It reports
// false if the value cannot have that field. Where the value is free-form, the
// keys stop short of the path's end. Of keys such as id and _id, the one in the dotted spelling wins.
func (s *Schema) Find(path field.Path, spelling string) (keys []string, possible bool) {
	f := finder{spelling: "." + spelling + ".", failed: map[visit]bool{}}
	return f.find(s, path)
}

// visit is a schema and the steps of a path still to go. Variants often share their fields' schemas.
type visit struct {
	schema *Schema
	steps  int
}

type finder struct {
	spelling string
	failed   map[visit]bool
}

func (f *finder) find(s *Schema, path field.Path) (keys []string, possible bool) {
	for _, shape := range s.throughArrays() {
		for _, p := range f.candidates(shape) {
			if keys, found := f.findThrough(p, path); found {
				return keys, true
			}
		}
		// A branch that only constrains its parent's properties does not open the value up.
		onlyConstrains := shape.Types == 0 && shape.Required != nil
		if shape.IsFreeForm() && !onlyConstrains {
			possible = true
		}
	}
	return nil, possible
}

// candidates returns the properties that a shape or its subtypes can have.
// Those that are spelt exactly as asked come first.
func (f *finder) candidates(shape *Shape) []Property {
	properties := slices.Concat(shape.Properties, shape.Conditional())
	for _, sub := range shape.offeredSubtypes() {
		properties = append(properties, sub.added.Shape().Properties...)
	}
	var spelt, others []Property
	for _, p := range properties {
		if strings.Contains(f.spelling, "."+p.Name+".") {
			spelt = append(spelt, p)
		} else {
			others = append(others, p)
		}
	}
	return append(spelt, others...)
}

// findThrough returns the keys of the field at path, if it is this property or lies inside it.
func (f *finder) findThrough(p Property, path field.Path) (keys []string, found bool) {
	relation, rest := path.Enter(p.Name)
	if relation == field.Same || relation == field.Within {
		return []string{p.Name}, true
	}
	next := visit{p.Schema, len(rest)}
	leadsDown := relation == field.Above && len(rest) < len(path)
	if !leadsDown || f.failed[next] {
		return nil, false
	}
	below, found := f.find(p.Schema, rest)
	if !found {
		f.failed[next] = true
		return nil, false
	}
	return append([]string{p.Name}, below...), true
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
				continue // and so are its variants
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
// to each variant and subtype of it, and to those of its items.
func (s *Schema) Rewrite(change func(*Shape)) *Schema {
	r := rewriter{change: change, done: map[*Schema]*Schema{}}
	return r.rewrite(s)
}

type rewriter struct {
	change func(*Shape)
	// done holds each schema's copy from the moment that it is begun, so that cycles end.
	done map[*Schema]*Schema
}

func (r *rewriter) rewrite(s *Schema) *Schema {
	if s == nil {
		return nil
	}
	if copied, ok := r.done[s]; ok {
		return copied
	}
	original := s.Shape()
	copied := Of(*original.clone())
	r.done[s] = copied
	shape := copied.shape
	shape.Items = r.rewrite(shape.Items)
	shape.Prefix = r.rewriteAll(shape.Prefix)
	for i, union := range shape.Unions {
		shape.Unions[i] = r.rewriteAll(union)
	}
	if original.subtypes != nil {
		subtypes := original.changedSubtypes(r.rewrite)
		shape.subtypes = func() []subtype { return subtypes }
	}
	r.change(shape)
	shape.byName = nil
	shape.indexProperties()
	// If the change has taken the tag away, the model no longer chooses a subtype.
	tag := original.tagName()
	if tag != "" && original.propertyIndex(tag) >= 0 && shape.propertyIndex(tag) < 0 {
		shape.discriminators = nil
		shape.subtypes = nil
	}
	return copied
}

func (r *rewriter) rewriteAll(schemas []*Schema) []*Schema {
	rewritten := slices.Clone(schemas)
	for i, s := range schemas {
		rewritten[i] = r.rewrite(s)
	}
	return rewritten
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
			relation, rest := path.Enter(name)
			switch {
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
// It also asks keep of each required name, with a nil schema.
func (s *Shape) Filter(keep func(name string, property *Schema) (*Schema, bool)) {
	kept := s.Properties[:0]
	for _, p := range s.Properties {
		if changed, ok := keep(p.Name, p.Schema); ok {
			kept = append(kept, Property{p.Name, changed})
		}
	}
	s.Properties = kept
	s.byName = nil
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool {
		_, ok := keep(name, nil)
		return !ok
	})
}
