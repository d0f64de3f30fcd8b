package tool

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

func (g *guarder) addFixed(name string, value *jsontree.Node, entry *profile.Tool) {
	isSame := func(literal *jsontree.Node) bool { return literal.Text() == value.Text() }
	for _, rule := range g.resolveWithPlaceholder("fixed", name, entry, isSame) {
		exact := rule.exactPlaces()
		if exact == nil && rule.Places != nil {
			g.withhold("fixed: %s", g.whyUnknown(name))
		}
		rule.Value = value
		rule.Places = exact
		rule.StepsPastArrays = rule.countStepsPastArrays()
		for i := range rule.Places {
			g.fitFixed(&rule, &rule.Places[i])
		}
		g.tool.Rules.Fixed = append(g.tool.Rules.Fixed, rule)
	}
}

// fitFixed gives a fixed value the type of one of its places, since a variable only holds text.
func (g *guarder) fitFixed(rule *Rule, place *Place) {
	value, faults := place.field().Fit(rule.Name, rule.Value, schema.AsParameter)
	place.Value = value
	if faults != nil {
		g.warn("fixed: the document disagrees with the value: %s", faults[0])
	}
	if len(place.Keys) <= 1 && g.isInFile(*place) {
		g.withhold("fixed: %s is a file, which cannot be fixed", rule.Name)
	}
}

// checkFixed withholds a tool that fixes a value which another of its guards keeps out.
func (g *guarder) checkFixed() {
	for _, fixed := range slices.Backward(g.tool.Rules.Fixed) {
		for _, place := range fixed.Places {
			if key, other := g.contradiction(&fixed, place); other != nil {
				g.withhold("fixed: %s at %s goes against the %s at %s, and no guard can loosen another; remove one",
					fixed.Name, fixed.entry.At, key, other.At)
			}
		}
	}
}

// contradiction returns the key and the entry of a guard that refuses a fixed value in one of its places.
func (g *guarder) contradiction(fixed *Rule, place Place) (key string, entry *profile.Tool) {
	rules := &g.tool.Rules
	isSameField := func(other Rule) bool { return other.isAt(place) && slices.Equal(other.Path, fixed.Path) }
	for _, other := range rules.Fixed {
		if isSameField(other) && !other.IsFixedTo(place.Value) {
			return "fixed", other.entry
		}
	}
	for _, other := range rules.Narrow {
		if isSameField(other) && !meets(other.Bound, place.Value) {
			return "arguments", other.entry
		}
	}
	if place.In == openapi.InPath { // Neither omit nor only holds for the path.
		return "", nil
	}
	for _, other := range rules.Omit {
		if other.isAt(place) || omitsFromLaterFile(&other, fixed, place) {
			return "omit", other.entry
		}
	}
	for i, entry := range g.onlyEntries {
		if entry.Layer < fixed.entry.Layer && !g.passesOnly(place, rules.Only[i], entry.Layer) {
			return "only", entry
		}
	}
	return "", nil
}

// omitsFromLaterFile reports whether a name omitted at every depth is in a value that an extending file fixes.
// A file may fix such a field for itself, as in omit: [force] with fixed: {options.force: false}.
func omitsFromLaterFile(omit, fixed *Rule, place Place) bool {
	if !omit.AnyDepth || omit.entry.Layer >= fixed.entry.Layer {
		return false
	}
	return omit.Path.OccursIn(field.Parse(place.Name())) || holdsName(place.Value, omit.Path)
}

// passesOnly reports whether the file that wrote a list of only lets a place through: it lists it, or fixes it itself.
func (g *guarder) passesOnly(place Place, only []Rule, layer int) bool {
	allows := func(r Rule) bool { return r.entry.Layer <= layer && r.isAt(place) }
	return slices.ContainsFunc(only, allows) || slices.ContainsFunc(g.tool.Rules.Fixed, allows)
}

// isFixed reports whether a place always has the operator's value.
func (g *guarder) isFixed(place Place) bool {
	return slices.ContainsFunc(g.tool.Rules.Fixed, func(r Rule) bool { return r.HasPlaceIn(place.In) && r.isAt(place) })
}
