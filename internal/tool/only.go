package tool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

func (g *guarder) addOnly(entry *profile.Tool) {
	only := []Rule{}
	for _, name := range entry.Only {
		rule := g.resolve(name, entry)
		switch {
		case g.cannotSee(&rule):
			g.withhold("only: %s", g.whyUnseen(name))
		case rule.Places == nil && entry.Match == nil:
			g.warn("only: %s", g.whyUnknown(name))
		}
		only = append(only, rule)
	}
	g.tool.Rules.Only = append(g.tool.Rules.Only, only)
	g.onlyEntries = append(g.onlyEntries, entry)
}

// OnlyAllows reports whether a list of only allows all of a field. If not,
// it returns the rules that go on inside the field, which are none if it allows nothing of it.
func OnlyAllows(only []Rule, in openapi.Location, key string) (inside []Rule, all bool) {
	for i := range only {
		rule := &only[i]
		relation, rest := rule.Reaches(in, key)
		if relation.SetsField() {
			return nil, true
		}
		// Every name is below the whole body, but one that the document has elsewhere does not open the body.
		isElsewhere := key == "" && rule.Places != nil && !rule.HasPlaceIn(in)
		if relation == field.Above && !isElsewhere {
			inside = append(inside, Rule{Path: rest})
		}
	}
	return inside, false
}

// leftOut is a declared field that only takes away.
type leftOut struct {
	place      Place
	isRequired bool
}

// showOnly cuts an argument's schema down to what a list of only allows, and reports whether anything is left.
func (g *guarder) showOnly(a *Argument, only []Rule, note func(leftOut)) bool {
	meant := slices.DeleteFunc(slices.Clone(only), func(r Rule) bool { return g.meansAnother(r.Name, a) })
	inside, all := OnlyAllows(meant, a.In, a.Key)
	if all {
		return true
	}
	if inside == nil && a.Parameter != nil && a.Parameter.SpreadsKeys() {
		inside = rulesForKeysOf(a.Parameter, only)
	}
	place := Place{In: a.In, Parameter: a.Parameter}
	if a.Parameter == nil && a.Key != "" {
		place.Keys = []string{a.Key}
	}
	if inside != nil {
		a.Schema = keepOnly(a.Schema, inside, place, note)
		return true
	}
	if a.Parameter != nil && a.Required && hasDefault(a.Schema) {
		g.fixAtDefault(a)
		return false
	}
	note(leftOut{place: place, isRequired: a.Required && !hasDefault(a.Schema)})
	return false
}

// meansAnother reports whether a name of only is spelt exactly as another argument is, as owner is beside _owner.
func (g *guarder) meansAnother(name string, a *Argument) bool {
	isSpelt := func(a Argument) bool {
		return a.Key != "" && (strings.HasPrefix(name+".", a.Key+".") || strings.HasPrefix(name+".", a.Name+"."))
	}
	return a.Key != "" && !isSpelt(*a) && slices.ContainsFunc(g.tool.Arguments, isSpelt)
}

// rulesForKeysOf returns the rules that name keys of an object which are sent as parameters of their own.
func rulesForKeysOf(p *openapi.Parameter, only []Rule) []Rule {
	var inside []Rule
	for _, rule := range only {
		if slices.ContainsFunc(rule.Places, func(place Place) bool { return place.Parameter == p }) {
			inside = append(inside, Rule{Path: rule.Path})
		}
	}
	return inside
}

// fixAtDefault keeps sending a required parameter that only leaves out, such as an API's version.
func (g *guarder) fixAtDefault(a *Argument) {
	value := a.Schema.Shape().Default
	g.tool.Rules.Fixed = append(g.tool.Rules.Fixed, Rule{
		Name:   a.Name,
		In:     a.In,
		Path:   field.Parse(a.Key),
		Value:  value,
		Places: []Place{{In: a.In, Parameter: a.Parameter, Schema: a.Schema, Value: value}},
	})
}

// keepOnly returns the schema of the value at a place, without the properties that the rules do not name.
func keepOnly(s *schema.Schema, only []Rule, at Place, note func(leftOut)) *schema.Schema {
	return s.Rewrite(func(shape *schema.Shape) {
		required := slices.Clone(shape.Required)
		shape.Filter(func(name string, property *schema.Schema) (*schema.Schema, bool) {
			inside, all := OnlyAllows(only, "", name)
			if all || field.Parse(name) == nil || field.IsIndex(name) {
				return property, all
			}
			place := at
			place.Keys = append(slices.Clip(at.Keys), name)
			if inside != nil {
				return keepOnly(property, inside, place, note), true
			}
			if property != nil && !property.Shape().ReadOnly {
				note(leftOut{place: place, isRequired: slices.Contains(required, name) && !hasDefault(property)})
			}
			return nil, false
		})
	})
}

// reportLeftOut tells the operator of the fields that only takes away and that no omit names, since the
// API may have added them after the list was written. Without a required one, the API refuses every call.
func (g *guarder) reportLeftOut(fields []leftOut) {
	const longestList = 400
	var required, optional []string
	for _, f := range fields {
		name := f.place.Name()
		if name == "" {
			name = "body"
		}
		switch {
		case g.isOmitted(f.place), g.isFixed(f.place):
		case f.isRequired && (f.place.In != openapi.InBody || g.sendsBody()):
			required = append(required, name)
		default:
			optional = append(optional, name)
		}
	}
	list := func(names []string) string {
		slices.Sort(names)
		return plain.Clip(plain.Line(strings.Join(slices.Compact(names), ", ")), longestList)
	}
	if required != nil {
		g.warn("only leaves out %s, which the API requires; add it to only or fixed, or to omit if the document is wrong",
			list(required))
	}
	if optional != nil {
		g.advice = append(g.advice,
			fmt.Sprintf("only leaves out %s; add what agents need to only, and the rest to omit", list(optional)))
	}
}

// sendsBody reports whether a call can have a body, and so needs the body's required fields.
func (g *guarder) sendsBody() bool {
	t := g.tool
	isOffered := slices.ContainsFunc(t.Arguments, func(a Argument) bool { return a.In == openapi.InBody })
	isFixed := slices.ContainsFunc(t.Rules.Fixed, func(r Rule) bool { return r.HasPlaceIn(openapi.InBody) })
	return t.Inputs.Body.Required || isOffered || isFixed
}
