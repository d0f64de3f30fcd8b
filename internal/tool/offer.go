package tool

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// offerArguments makes the arguments show the rules, and hides those of which nothing is left.
// The gate enforces the rules whatever is shown.
func (g *guarder) offerArguments() {
	t := g.tool
	var offered []Argument
	var taken []leftOut
	for _, a := range t.Arguments {
		if g.restrict(&a, func(f leftOut) { taken = append(taken, f) }) {
			offered = append(offered, a)
		} else {
			t.hidden = append(t.hidden, a)
		}
	}
	t.Arguments = offered
	g.reportLeftOut(taken)
}

// restrict changes an argument's schema, and reports whether anything of it is left.
func (g *guarder) restrict(a *Argument, note func(leftOut)) bool {
	if !g.hideFixed(a) {
		return false
	}
	g.showKeywords(a)
	g.showRequired(a)
	if a.In == openapi.InPath { // The path cannot do without a value, so omit and only pass it by.
		return true
	}
	if !g.hideOmitted(a) {
		return false
	}
	for _, only := range g.tool.Rules.Only {
		if !g.showOnly(a, only, note) {
			return false
		}
	}
	return true
}

func (g *guarder) hideFixed(a *Argument) bool {
	for _, rule := range g.tool.Rules.Fixed {
		if !editField(a, &rule, removeField) {
			return false
		}
		if suppliesObject(&rule, a) {
			a.Required = false
			a.RequiredInDocument = false
		}
	}
	return true
}

// suppliesObject reports whether a fixed value inside an argument makes all that is required of it.
func suppliesObject(fixed *Rule, a *Argument) bool {
	relation, _ := fixed.Reaches(a.In, a.Key)
	if relation != field.Above || !fixed.HasPlaceIn(a.In) || fixed.StepsPastArrays < len(fixed.Path) {
		return false
	}
	shape := a.Schema.Simplified()
	return len(shape.Required) == 0 && shape.Unions == nil
}

func (g *guarder) showKeywords(a *Argument) {
	for _, rule := range g.tool.Rules.Narrow {
		// A file offered as a path and as a URL is two arguments, and each has keywords of its own.
		_, namesArgument := cutArgument(rule.Name, a.Name)
		if rule.isNested || a.Takes != "" && !namesArgument {
			continue
		}
		editField(a, &rule, func(s *schema.Schema) (*schema.Schema, bool) { return s.Over(rule.Value), true })
	}
}

func (g *guarder) hideOmitted(a *Argument) bool {
	for _, rule := range g.tool.Rules.Omit {
		if !editField(a, &rule, removeField) {
			return false
		}
		if !rule.AnyDepth {
			continue
		}
		if rule.Path.OccursIn(field.Parse(a.Key)) {
			return false
		}
		for _, place := range rule.Places {
			keys, holds := place.keysIn(a)
			if inside := field.Parse(strings.Join(keys, ".")); holds && inside != nil {
				a.Schema = a.Schema.Edit(inside, removeField)
			}
		}
	}
	return true
}

func removeField(*schema.Schema) (*schema.Schema, bool) { return nil, false }

// editField changes the schema of a rule's field, if that is the argument or lies inside it.
// It reports false if change has removed the argument itself.
func editField(a *Argument, rule *Rule, change func(*schema.Schema) (*schema.Schema, bool)) bool {
	relation, rest := rule.Reaches(a.In, a.Key)
	switch {
	case relation.SetsField():
		changed, isKept := change(a.Schema)
		a.Schema = changed
		return isKept
	case relation == field.Above:
		a.Schema = a.Schema.Edit(rest, change)
	case rule.In == "" && a.Parameter != nil && a.Parameter.SpreadsKeys():
		a.Schema = a.Schema.Edit(rule.Path, change)
	}
	return true
}
