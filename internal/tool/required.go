package tool

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// decideRequired finds where leaving a narrowed field out would get around its bound.
func (g *guarder) decideRequired() {
	for i := range g.tool.Rules.Narrow {
		rule := &g.tool.Rules.Narrow[i]
		for _, place := range placesToRequire(rule) {
			if g.isRequired(rule, place) && !g.isFixed(place) {
				rule.RequiredAt = append(rule.RequiredAt, place)
			}
		}
	}
}

// placesToRequire leaves out the path, which always has its values. Of the
// free-form values that could hold an undeclared field, the body is the one meant.
func placesToRequire(rule *Rule) []Place {
	isForBody := rule.isGuessed && rule.HasPlaceIn(openapi.InBody)
	return slices.DeleteFunc(rule.exactPlaces(), func(p Place) bool {
		return p.In == openapi.InPath || isForBody && p.In != openapi.InBody
	})
}

func (g *guarder) isRequired(rule *Rule, place Place) bool {
	switch {
	case rule.statedRequired != nil:
		return *rule.statedRequired
	case rule.Bound == nil:
		return false
	case place.Parameter != nil && picksValues(rule.Value):
		return true // Without it, a filter means everything.
	case g.tool.Operation.Method == "PUT" && place.In == openapi.InBody && refusesZero(rule.Value):
		return true // A PUT replaces all of a resource, and a number that it lacks becomes 0.
	}
	return !defaultMeets(rule.Bound, place)
}

// picksValues reports whether keywords narrow a field to some values, where a ceiling only keeps it small.
func picksValues(keywords *jsontree.Node) bool {
	return slices.ContainsFunc(keywords.Members(), func(m jsontree.Member) bool {
		switch m.Key {
		case "enum", "const", "pattern", "contains", "required", "not":
			return true
		case "minLength", "minItems", "minProperties":
			return m.Value.Decimal().Sign() > 0
		case "", "items", "allOf", "anyOf", "oneOf": // "" is an item of a list.
			return picksValues(m.Value)
		}
		return false
	})
}

// refusesZero reports whether keywords keep a number above 0.
func refusesZero(keywords *jsontree.Node) bool {
	if minimum := keywords.Get("minimum"); minimum.Kind() == jsontree.Number && minimum.Decimal().Sign() > 0 {
		return true
	}
	exclusive := keywords.Get("exclusiveMinimum")
	return exclusive.Kind() == jsontree.Number && exclusive.Decimal().Sign() >= 0
}

// defaultMeets reports whether a bound allows what the document says that the API uses for an absent field.
// That is the field's own default, or what the default of an object above it holds.
func defaultMeets(bound *schema.Schema, place Place) bool {
	for depth := range len(place.Keys) + 1 {
		above := place.schemaAt(depth)
		for _, shape := range []*schema.Shape{above.Shape(), above.Simplified()} {
			value := shape.Default.Get(place.Keys[depth:]...)
			if value.Kind() > jsontree.Null && !meets(bound, value) {
				return false
			}
		}
	}
	return true
}

// showRequired makes an argument say what the guards require of it, or no longer require.
func (g *guarder) showRequired(a *Argument) {
	rules := g.tool.Rules.Narrow
	for _, rule := range rules {
		if rule.statedRequired == nil || *rule.statedRequired {
			continue
		}
		for _, place := range placesToRequire(&rule) {
			keys, holds := place.keysIn(a)
			if holds && len(keys) == 0 {
				a.Required = false
			}
			if holds {
				a.Schema = withOptional(a.Schema, keys)
			}
		}
	}
	// These come second, since one guard's required: false cannot loosen another.
	for _, rule := range rules {
		for _, place := range rule.RequiredAt {
			if keys, holds := place.keysIn(a); holds {
				require(a, &rule, place, keys)
			}
		}
	}
}

// require makes the field at the keys inside an argument a required one.
func require(a *Argument, rule *Rule, place Place, keys []string) {
	pastArrays := place.keysPastArrays()
	if pastArrays == len(place.Keys) {
		a.Required = true
		a.requiredByGuard = true
	}
	a.Schema = withRequired(a.Schema, keys, pastArrays)

	if a.requiredByGuard && !mayUseDefault(rule, place, keys) {
		a.Schema = a.Schema.Over(jsontree.MustParse(`{"default":null}`))
	}
}

// mayUseDefault reports whether a call that lacks a required argument may be sent with the argument's default.
func mayUseDefault(rule *Rule, place Place, keys []string) bool {
	if len(keys) > 0 { // The field is inside the argument, whose default need not have it.
		return false
	}
	if rule.Value.Get("default") != nil { // It is the operator's own.
		return true
	}
	return rule.statedRequired == nil && defaultMeets(rule.Bound, place)
}

// withRequired returns a schema in which the last count of the keys are required.
func withRequired(s *schema.Schema, keys []string, count int) *schema.Schema {
	if len(keys) == 0 {
		return s
	}
	return s.Rewrite(func(shape *schema.Shape) {
		if _, isDeclared := shape.Property(keys[0]); !isDeclared && !shape.Is(schema.Object) {
			return
		}
		changeProperty(shape, keys[0], func(p *schema.Schema) *schema.Schema { return withRequired(p, keys[1:], count) })
		if len(keys) <= count && !slices.Contains(shape.Required, keys[0]) {
			shape.Required = append(shape.Required, keys[0])
		}
	})
}

// withOptional returns a schema in which the last of the keys is not required.
func withOptional(s *schema.Schema, keys []string) *schema.Schema {
	if len(keys) == 0 {
		return s
	}
	return s.Rewrite(func(shape *schema.Shape) {
		changeProperty(shape, keys[0], func(p *schema.Schema) *schema.Schema { return withOptional(p, keys[1:]) })
		if len(keys) == 1 {
			shape.Required = slices.DeleteFunc(shape.Required, func(name string) bool { return name == keys[0] })
		}
	})
}

func changeProperty(shape *schema.Shape, key string, change func(*schema.Schema) *schema.Schema) {
	shape.Filter(func(name string, property *schema.Schema) (*schema.Schema, bool) {
		if name == key {
			return change(property), true
		}
		return property, true
	})
}

// checkRequired withholds a tool that no call could pass, because one guard requires a field that another keeps out.
func (g *guarder) checkRequired() {
	for _, rule := range g.tool.Rules.Narrow {
		for _, place := range rule.RequiredAt {
			if place.keysPastArrays() == len(place.Keys) && g.keepsOut(place) && !g.isFixed(place) {
				g.withhold("arguments: the guard at %s holds only if %s is sent, and omit or only keeps it out; "+
					"give it a fixed value, or give that guard required: false", rule.entry.At, rule.Name)
			}
		}
	}
}

// keepsOut reports whether omit or only stops an agent from sending anything at a place.
func (g *guarder) keepsOut(place Place) bool {
	isHidden := func(a Argument) bool {
		_, holds := place.keysIn(&a)
		return holds
	}
	return slices.ContainsFunc(g.tool.hidden, isHidden) || g.isOmitted(place)
}
