package schema

import (
	"cmp"
	"slices"
)

// deepestWrapping bounds how many unions, one inside another, are replaced.
const deepestWrapping = 8

// Simplified returns the shape with a union of one variant and null replaced by that variant.
func (s *Schema) Simplified() *Shape { return s.Shape().unwrapped() }

// unwrapped replaces a union that only wraps one variant. The shape still allows the same values.
func (s *Shape) unwrapped() *Shape {
	for range deepestWrapping {
		saysNothingElse := len(s.Unions) == 1 && s.Properties == nil && s.Required == nil && s.Prefix == nil
		if !saysNothingElse {
			break
		}
		variants := notNull(s.Unions[0])
		if len(variants) != 1 {
			break
		}
		s = s.merged(variants)
	}
	return s
}

// flattened replaces every union by one shape that is close to it, for clients that accept none.
func (s *Shape) flattened() *Shape {
	for range deepestWrapping {
		if len(s.Unions) == 0 {
			return s
		}
		variants := notNull(s.Unions[0])
		if len(variants) == 0 {
			break
		}
		s = s.merged(variants)
	}
	s = s.clone()
	s.Unions = nil
	return s
}

// notNull returns a union's variants without those that allow only null.
func notNull(variants []*Schema) []*Schema {
	return slices.DeleteFunc(slices.Clone(variants), func(v *Schema) bool { return v.Shape().Types == Null })
}

// merged returns one shape for the variants of the first union, with what s says beside that union.
func (s *Shape) merged(variants []*Schema) *Shape {
	m := closest(s, variants)
	m.Description = cmp.Or(s.Description, m.Description)
	m.Note = cmp.Or(s.Note, m.Note)
	m.Default = cmp.Or(s.Default, m.Default)
	m.Format = cmp.Or(s.Format, m.Format)
	m.MediaType = cmp.Or(s.MediaType, m.MediaType)
	m.Types = cmp.Or(m.Types, s.Types)
	m.Items = cmp.Or(m.Items, s.Items)
	m.Deprecated = m.Deprecated || s.Deprecated
	m.Limits = append(m.Limits, s.Limits...)
	hadNullVariant := len(variants) < len(s.Unions[0])
	m.Nullable = m.Nullable || s.Nullable || hadNullVariant
	if s.Enum != nil {
		m.Enum = s.Enum
		m.Nullable = m.Nullable || s.Types&Null != 0
	}
	return m
}

// closest returns a variant that takes any string if there is one, since a string may hold
// the JSON of the others. Else it returns the first variant, with what the others add.
func closest(parent *Shape, variants []*Schema) *Shape {
	if i := slices.IndexFunc(variants, takesAnyString); i >= 0 {
		return variants[i].Shape().clone()
	}
	merged := variants[0].Shape().clone()
	merged.Enum = slices.Clip(merged.Enum)
	merged.indexProperties()
	others := []*Shape{parent}
	for _, variant := range variants[1:] {
		other := variant.Shape()
		others = append(others, other)
		required := setOf(other.Required)
		merged.Required = slices.DeleteFunc(merged.Required, func(name string) bool { return !required[name] })
		merged.widenEnum(other)
	}
	merged.Required = distinct(append(merged.Required, parent.Required...))
	merged.gatherProperties(others)
	if len(variants) > 1 {
		merged.Enum = retype(merged.Enum, merged)
	}
	return merged
}

// widenEnum also allows the values of another shape of the same type.
func (s *Shape) widenEnum(other *Shape) {
	switch {
	case s.Enum == nil || other.Types != s.Types:
		return
	case other.Enum == nil:
		s.Enum = nil
	default:
		s.Enum = append(s.Enum, other.Enum...)
	}
}

// gatherProperties adds the properties of other shapes. One that several declare becomes a union of their schemas.
func (s *Shape) gatherProperties(others []*Shape) {
	further := map[int][]*Schema{}
	for _, other := range others {
		for _, p := range other.Properties {
			switch i := s.propertyIndex(p.Name); {
			case i < 0:
				s.addProperty(p)
			case p.Schema != s.Properties[i].Schema:
				further[i] = append(further[i], p.Schema)
			}
		}
	}
	for i, schemas := range further {
		first := s.Properties[i].Schema
		union := append([]*Schema{first}, schemas...)
		s.Properties[i].Schema = Of(Shape{ReadOnly: first.Shape().ReadOnly, Unions: [][]*Schema{union}})
	}
}
