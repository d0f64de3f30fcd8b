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
		isPlain := len(s.Unions) == 1 && s.Properties == nil && s.Required == nil && s.Prefix == nil
		if len(variants) == 0 || !flatten && (len(variants) > 1 || !isPlain) {
			break
		}
		merged := closest(s, variants)
		merged.Description, merged.Default = cmp.Or(s.Description, merged.Description), cmp.Or(s.Default, merged.Default)
		merged.Nullable = merged.Nullable || s.Nullable || len(variants) < len(s.Unions[0])
		merged.Types, merged.Items = cmp.Or(merged.Types, s.Types), cmp.Or(merged.Items, s.Items)
		merged.Format, merged.MediaType = cmp.Or(s.Format, merged.Format), cmp.Or(s.MediaType, merged.MediaType)
		merged.Deprecated = merged.Deprecated || s.Deprecated
		merged.Limits = append(merged.Limits, s.Limits...)
		if s.Enum != nil {
			merged.Enum = s.Enum
			merged.Nullable = merged.Nullable || s.Types&Null != 0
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
	merged.indexProperties()
	others := []*Shape{parent}
	for _, variant := range variants[1:] {
		others = append(others, variant.Shape())
		required := setOf(variant.Shape().Required)
		merged.Required = slices.DeleteFunc(merged.Required, func(name string) bool { return !required[name] })
	}
	merged.Required, merged.Enum = distinct(append(merged.Required, parent.Required...)), slices.Clip(merged.Enum)
	forms := map[int][]*Schema{}
	for _, other := range others {
		switch {
		case other == parent || other.Types != merged.Types || merged.Enum == nil:
		case other.Enum == nil:
			merged.Enum = nil
		default:
			merged.Enum = append(merged.Enum, other.Enum...)
		}
		for _, p := range other.Properties {
			if i := merged.propertyIndex(p.Name); i < 0 {
				merged.addProperty(p)
			} else if p.Schema != merged.Properties[i].Schema {
				forms[i] = append(forms[i], p.Schema)
			}
		}
	}
	for i, further := range forms {
		first := merged.Properties[i].Schema
		merged.Properties[i].Schema = Of(Shape{ReadOnly: first.Shape().ReadOnly, Unions: [][]*Schema{append([]*Schema{first}, further...)}})
	}
	if len(variants) > 1 {
		merged.Enum = retype(merged.Enum, merged)
	}
	return merged
}
