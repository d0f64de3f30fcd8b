package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// resolveWithPlaceholder returns the rules for a name in fixed or arguments. If a route of the
// entry's match has a placeholder of that name, the guard also holds at that position of the
// path, whatever this operation calls it. Allows judges a literal that the operation has there.
func (g *guarder) resolveWithPlaceholder(key, name string, entry *profile.Tool, allows func(*jsontree.Node) bool) []Rule {
	byName := g.resolve(name, entry)
	segments := g.segmentsAt(name, entry)
	if segments == nil {
		g.checkResolved(key, &byName)
		return []Rule{byName}
	}
	// The name is the route's, so there is no reason to think that a free-form value has it too.
	if byName.isGuessed {
		byName.Places = nil
	}
	if byName.Places != nil {
		g.checkResolved(key, &byName)
	}
	g.noteReach(&byName, true)
	rules := []Rule{byName}
	for _, segment := range segments {
		placeholders := route.Variables(segment)
		if placeholders == nil {
			if !allows(jsontree.NewString(segment)) {
				g.withhold("%s: its path has %q in the place of %s, which the guard at %s does not allow; "+
					"list it in except", key, segment, name, entry.At)
			}
			continue
		}
		place, found := g.pathPlace(placeholders[0])
		if !found || len(placeholders) > 1 {
			g.withhold("%s: its path has %s in the place of %s, which is not one value; list it in except",
				key, segment, name)
			continue
		}
		if !byName.isAt(place) {
			rules = append(rules, Rule{
				Name:   place.Name(),
				In:     openapi.InPath,
				Path:   field.Parse(place.Name()),
				Places: []Place{place},
				entry:  entry,
			})
		}
	}
	return rules
}

// segmentsAt returns the segments of the tool's path that stand where the match's routes have a placeholder of this name.
func (g *guarder) segmentsAt(name string, entry *profile.Tool) []string {
	if entry.Match == nil {
		return nil
	}
	op := g.tool.Operation
	own := route.Segments(op.Path)
	isNamed := func(placeholder string) bool { return words.Fold(placeholder) == words.Fold(name) }
	var found []string
	for _, r := range entry.Match.Routes {
		if !r.Covers(op.Route) {
			continue
		}
		template := strings.Fields(r.Text)[1] // The method comes first.
		for i, segment := range route.Segments(template) {
			if i >= len(own) || !slices.ContainsFunc(route.Variables(segment), isNamed) {
				continue
			}
			found = append(found, alignWithin(segment, own[i], isNamed))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// alignWithin picks the placeholder of own that the named one stands for, where both segments
// have as many, as {base}...{head} and {from}...{to} do. Otherwise it returns all of own.
func alignWithin(segment, own string, isNamed func(string) bool) string {
	names := route.Variables(segment)
	ownNames := route.Variables(own)
	if len(names) != len(ownNames) {
		return own
	}
	return "{" + ownNames[slices.IndexFunc(names, isNamed)] + "}"
}

func (g *guarder) pathPlace(parameter string) (Place, bool) {
	for _, root := range g.roots() {
		if root.In == openapi.InPath && root.Parameter.Name == parameter {
			return root, true
		}
	}
	return Place{}, false
}
