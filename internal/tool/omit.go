package tool

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

func (g *guarder) addOmit(name string, entry *profile.Tool) {
	if entry.Fixed.Get(name) != nil { // Fixing it already keeps the agent's value out.
		return
	}
	rule := g.resolve(name, entry)
	rule.StepsPastArrays = rule.countStepsPastArrays()
	rule.AnyDepth = rule.In == "" && len(rule.Path) == 1
	if rule.AnyDepth {
		rule.Places = append(rule.Places, g.findNested(rule.Path)...)
	}
	g.checkResolved("omit", &rule)
	canBeLeftOut := slices.ContainsFunc(rule.Places, func(p Place) bool { return p.In != openapi.InPath })
	isInPath := rule.Places != nil || g.segmentsAt(name, entry) != nil
	if isInPath && !canBeLeftOut {
		g.withhold("omit: %s is part of the path, which cannot do without it; give it a fixed value", name)
	}
	g.tool.Rules.Omit = append(g.tool.Rules.Omit, rule)
}

// findNested returns the declared fields of this name that lie inside other fields, the shallowest first.
// Schemas may be endless, so it stops after a while. The gate does not depend on it: it looks at every key.
func (g *guarder) findNested(name field.Path) []Place {
	const mostFields = 2000
	type value struct {
		place  Place
		schema *schema.Schema
	}
	var queue []value
	for _, root := range g.roots() {
		if root.In != openapi.InPath {
			queue = append(queue, value{root, root.Schema})
		}
	}
	var found []Place
	for i := 0; i < len(queue) && len(queue) < mostFields; i++ {
		parent := queue[i]
		for _, property := range PropertiesOf(parent.schema) {
			child := parent.place
			child.Keys = append(slices.Clip(child.Keys), property.Name)
			switch {
			case !name.OccursIn(field.Parse(property.Name)):
				queue = append(queue, value{child, property.Schema})
			case !name.IsSetBy(child.Name()): // The fields at the top are known already.
				found = append(found, child)
			}
		}
	}
	return found
}

// PropertiesOf returns the properties of a value and of its variants, and then those of their items.
func PropertiesOf(s *schema.Schema) []schema.Property {
	var own, ofItems []schema.Property
	for _, variant := range s.Shape().Variants() {
		own = append(own, variant.Properties...)
		if variant.Items == nil {
			continue
		}
		for _, item := range variant.Items.Shape().Variants() {
			ofItems = append(ofItems, item.Properties...)
		}
	}
	return append(own, ofItems...)
}

// holdsName reports whether a value has, at any depth, a key that sets a field of this name.
func holdsName(value *jsontree.Node, name field.Path) bool {
	return slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool {
		return name.OccursIn(field.Parse(m.Key)) || holdsName(m.Value, name)
	})
}

// isOmitted reports whether an omit names a place, or a field above it.
func (g *guarder) isOmitted(place Place) bool {
	return slices.ContainsFunc(g.tool.Rules.Omit, func(r Rule) bool {
		return r.isAt(place) || r.AnyDepth && r.Path.OccursIn(field.Parse(place.Name()))
	})
}
