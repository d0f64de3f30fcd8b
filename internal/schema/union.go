package schema

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// fitUnion returns the value as the first variant takes it.
// One that takes it as it is goes before any that would convert it.
func (f *fitter) fitUnion(variants []*Schema, value *jsontree.Node) *jsontree.Node {
	const longestReasons = 600
	fitted, reasons := f.tryEach(variants, value, Exact)
	if fitted == nil && f.leniency != Exact {
		fitted, reasons = f.tryEach(convertible(variants, value), value, f.leniency)
	}
	if fitted != nil {
		return fitted
	}
	// All the faults against the variant that was meant help more than the first of each.
	if meant := f.meantVariant(variants, value); meant != nil {
		faultsBefore := len(f.faults)
		value = f.fit(meant, value)
		if len(f.faults) > faultsBefore {
			return value
		}
	}
	f.fail("fits none of its forms (%s)", listed(reasons, "; or ", longestReasons))
	return value
}

// tryEach returns the value as the first variant that fits makes it, or else nil and a fault for each variant.
func (f *fitter) tryEach(variants []*Schema, value *jsontree.Node, leniency Leniency) (*jsontree.Node, []*fault) {
	var reasons []*fault
	for _, variant := range variants {
		if cannotFit(variant, value, leniency) {
			f.work.steps++
			continue
		}
		result := f.try(variant, value, leniency)
		if result.fault == nil {
			return result.value, nil
		}
		reasons = append(reasons, result.fault)
	}
	// Only now is it worth saying why the others do not fit.
	for i, variant := range variants {
		if !cannotFit(variant, value, leniency) {
			continue
		}
		result := f.try(variant, value, leniency)
		if result.fault == nil { // The work has been given up.
			return result.value, nil
		}
		reasons = slices.Insert(reasons, i, result.fault)
	}
	return nil, reasons
}

// cannotFit reports whether a value's type alone rules a variant out.
func cannotFit(variant *Schema, value *jsontree.Node, leniency Leniency) bool {
	return leniency == Exact && !isNull(value) && !variant.Shape().Allows(typeOf(value))
}

// convertible returns the variants that a value may be converted to. A string stays a
// string where a variant allows one, even if it is no valid one.
func convertible(variants []*Schema, value *jsontree.Node) []*Schema {
	if value.Kind() != jsontree.String || !slices.ContainsFunc(variants, takesAnyString) {
		return variants
	}
	return slices.DeleteFunc(slices.Clone(variants), func(v *Schema) bool { return !v.Shape().Allows(String) })
}

func takesAnyString(s *Schema) bool { return s.Shape().Types&String != 0 && s.Shape().Enum == nil }

// meantVariant returns the only variant that resembles the value, or nil. A trial needs no such help.
func (f *fitter) meantVariant(variants []*Schema, value *jsontree.Node) *Schema {
	if f.isTrial {
		return nil
	}
	likely := slices.DeleteFunc(slices.Clone(variants), func(v *Schema) bool { return !resembles(v.Shape(), value) })
	if len(likely) != 1 || likely[0].Shape().Unions != nil {
		return nil
	}
	return likely[0]
}

// resembles reports whether a value has a variant's type, and agrees
// with each of its fields that can have only one value.
func resembles(s *Shape, value *jsontree.Node) bool {
	for _, m := range value.Fields() {
		property, isDeclared := s.Property(m.Key)
		if !isDeclared {
			continue
		}
		allowed := property.Shape().Enum
		if len(allowed) == 1 && !jsontree.Equal(allowed[0], m.Value) {
			return false
		}
	}
	return s.Allows(typeOf(value))
}
