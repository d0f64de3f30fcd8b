package schema

import (
	"cmp"
	"slices"
)

// Simplified returns the shape with a union of one variant and null replaced by that variant.
func (s *Schema) Simplified() *Shape { return simplify(s.Shape(), false) }

// simplify unwraps unions of one real variant. With flatten it replaces every union
// by one shape that is close to it, for clients that accept none.
func simplify(s *Shape, flatten bool) *Shape {
	const deepestWrapping = 8
	for range deepestWrapping {
		if len(s.Unions) == 0 {
			return s
		}
		variants := slices.DeleteFunc(slices.Clone(s.Unions[0]), func(b *Schema) bool { return b.Shape().Types == Null })
		isPlain := len(s.Unions) == 1 && s.Properties == nil && s.Required == nil
		if len(variants) == 0 || !flatten && (len(variants) > 1 || !isPlain) {
			break
		}
		merged := closest(s, variants)
		merged.Description, merged.Default = cmp.Or(s.Description, merged.Description), cmp.Or(s.Default, merged.Default)
		merged.Nullable = merged.Nullable || s.Nullable || len(variants) < len(s.Unions[0])
		merged.Types, merged.Items = cmp.Or(merged.Types, s.Types), cmp.Or(merged.Items, s.Items)
		merged.Limits = append(merged.Limits, s.Limits...)
		if s.Enum != nil {
			merged.Enum = s.Enum
		}
		s = merged
	}
	if flatten {
		s = s.clone()
		s.Unions = nil
	}
	return s
}

// closest returns a variant that takes any string if there is one, else the first
// variant with what the others of its type add.
func closest(parent *Shape, variants []*Schema) *Shape {
	if i := slices.IndexFunc(variants, func(b *Schema) bool { return allowsAnyString([]*Schema{b}) }); i >= 0 {
		return variants[i].Shape().clone()
	}
	merged := variants[0].Shape().clone()
	others := []*Shape{parent}
	for _, variant := range variants[1:] {
		others = append(others, variant.Shape())
		merged.Required = slices.DeleteFunc(merged.Required, func(name string) bool { return !slices.Contains(variant.Shape().Required, name) })
	}
	for _, other := range others {
		if other.Types == merged.Types && merged.Enum != nil {
			merged.Enum = retype(slices.Concat(merged.Enum, other.Enum), merged)
		}
		for _, p := range other.Properties {
			if i := merged.propertyIndex(p.Name); i < 0 {
				merged.Properties = append(merged.Properties, p)
			} else {
				merged.Properties[i].Schema = Of(Shape{Unions: [][]*Schema{{merged.Properties[i].Schema, p.Schema}}})
			}
		}
	}
	return merged
}
