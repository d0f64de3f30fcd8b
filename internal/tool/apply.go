package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// applyRules makes the arguments show the rules. The gates enforce them whatever is shown.
func (b *binder) applyRules() {
	if len(b.Guards) == 0 {
		return
	}
	var offered []Argument
	for _, a := range b.Arguments {
		if b.restrict(&a) {
			offered = append(offered, a)
		} else {
			b.hidden = append(b.hidden, a)
		}
	}
	b.Arguments = offered
}

// Reaches reports how a rule stands to a parameter or body field, or with no key to the whole body.
func (r *Rule) Reaches(in openapi.Location, key string) (field.Relation, field.Path) {
	if r.In != "" && r.In != in {
		return field.Apart, nil
	}
	return r.Path.Enter(key)
}

// restrict changes an argument's schema, and reports false if nothing of it is left.
func (b *binder) restrict(a *Argument) bool {
	edit := func(rule Rule, change func(*schema.Schema) (*schema.Schema, bool)) bool {
		relation, rest := rule.Reaches(a.In, a.Key)
		if relation == field.Apart && rule.In == "" && a.Parameter != nil && Lifts(a.Parameter.Encoding) {
			relation, rest = field.Above, rule.Path
		}
		kept := true
		switch relation {
		case field.Same, field.Within:
			a.Schema, kept = change(a.Schema)
		case field.Above:
			a.Schema = a.Schema.Edit(rest, change)
		}
		return kept
	}
	remove := func(*schema.Schema) (*schema.Schema, bool) { return nil, false }
	for _, rule := range b.Rules.Fixed {
		if !edit(rule, remove) {
			return false
		}
		relation, _ := rule.Reaches(a.In, a.Key)
		isInside := relation == field.Above && rule.Steady == len(rule.Path) && slices.ContainsFunc(rule.Places, func(p Place) bool { return p.In == a.In })
		if shape := a.Schema.Simplified(); isInside && len(shape.Required) == 0 && shape.Unions == nil {
			a.Required = false // the fixed value makes the object
		}
	}
	for _, rule := range b.Rules.Narrow {
		if _, isAlias := cutName(rule.Name, a.Name); !rule.IsPart && (a.Takes == "" || isAlias) {
			edit(rule, func(s *schema.Schema) (*schema.Schema, bool) { return s.Over(rule.Value), true })
		}
	}
	if a.In == openapi.InPath {
		return true
	}
	for _, rule := range b.Rules.Omit {
		if !edit(rule, remove) {
			return false
		}
	}
	for _, only := range b.Rules.Only {
		below, whole := Allowed(slices.DeleteFunc(slices.Clone(only), func(r Rule) bool { return b.meansAnother(r, a) }), a.In, a.Key)
		if !whole && below == nil && a.Parameter != nil && Lifts(a.Parameter.Encoding) {
			below = liftedBy(only, a.Parameter)
		}
		if !whole && below == nil {
			b.keepDefault(a)
			return false
		} else if !whole {
			a.Schema = keepOnly(a.Schema, below)
		}
	}
	return true
}

// meansAnother reports whether a name of only is spelt exactly as another argument is, as owner is beside _owner.
func (b *binder) meansAnother(rule Rule, a *Argument) bool {
	spells := func(a Argument) bool {
		return a.Key != "" && (strings.HasPrefix(rule.Name+".", a.Key+".") || strings.HasPrefix(rule.Name+".", a.Name+"."))
	}
	return a.Key != "" && !spells(*a) && slices.ContainsFunc(b.Arguments, spells)
}

// keepDefault fixes a required parameter that only leaves out, such as an API's version, at its default.
func (b *binder) keepDefault(a *Argument) {
	if value := a.Schema.Shape().Default; a.Parameter != nil && a.Required && value.Kind() > jsontree.Null {
		b.Rules.Fixed = append(b.Rules.Fixed, Rule{Name: a.Name, In: a.In, Path: field.Parse(a.Key), Value: value,
			Places: []Place{{In: a.In, Parameter: a.Parameter, Schema: a.Schema, Value: value}}})
	}
}

// Allowed reports whether a list of only allows a whole field, or else which rules go on inside it.
func Allowed(only []Rule, in openapi.Location, key string) (below []Rule, whole bool) {
	for _, rule := range only {
		switch relation, rest := rule.Reaches(in, key); relation {
		case field.Same, field.Within:
			return nil, true
		case field.Above:
			if key != "" || rule.Places == nil || slices.ContainsFunc(rule.Places, func(p Place) bool { return p.In == in }) {
				below = append(below, Rule{Path: rest})
			}
		}
	}
	return below, false
}

// liftedBy returns the rules that name the keys of an exploded object.
func liftedBy(only []Rule, p *openapi.Parameter) (below []Rule) {
	for _, rule := range only {
		if slices.ContainsFunc(rule.Places, func(place Place) bool { return place.Parameter == p }) {
			below = append(below, Rule{Path: rule.Path})
		}
	}
	return below
}

func keepOnly(s *schema.Schema, only []Rule) *schema.Schema {
	return s.Rewrite(func(shape *schema.Shape) {
		shape.Filter(func(name string, property *schema.Schema) (*schema.Schema, bool) {
			below, whole := Allowed(only, "", name)
			if whole || field.Parse(name) == nil || field.IsIndex(name) {
				return property, whole
			}
			return keepOnly(property, below), below != nil
		})
	})
}
