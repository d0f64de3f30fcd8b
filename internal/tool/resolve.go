package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// resolve finds what a guard's name stands for. The rule has no places if that is nothing. In order, a name is:
//
//  1. a field as the API spells it, wherever that is;
//  2. one argument, by the name that toolgate or the profile gave it, or a field after "body.";
//  3. a key of a free-form value.
func (g *guarder) resolve(name string, entry *profile.Tool) Rule {
	rule := Rule{Name: name, Path: field.Parse(name), entry: entry}
	if len(rule.Path) == 0 {
		return rule
	}
	declared, possible := g.findPlaces(name, "")
	if declared != nil {
		rule.Places = declared
		return rule
	}
	if in, spelt, isAlias := g.resolveAlias(name, entry); isAlias {
		rule.In = in
		rule.Path = field.Parse(spelt)
		if spelt == "" {
			rule.Places = []Place{{In: openapi.InBody, Schema: g.tool.Inputs.Body.Schema}}
			return rule
		}
		declared, possible = g.findPlaces(spelt, in)
	}
	rule.Places = declared
	if declared == nil && !g.isMisspelt(name) {
		rule.Places = possible
		rule.isGuessed = true
	}
	return rule
}

// isMisspelt reports whether a name is a slip away from a declared one. A free-form value
// could hold any name, so without this a misspelt guard would seem to fit.
func (g *guarder) isMisspelt(name string) bool {
	return slices.ContainsFunc(g.tool.Arguments, func(a Argument) bool { return words.IsSlip(name, a.Key) })
}

// resolveAlias reads a name that starts with "body", or with an argument that the API spells otherwise.
// It returns the name as the API spells it, which is "" for the whole body.
func (g *guarder) resolveAlias(name string, entry *profile.Tool) (in openapi.Location, spelt string, isAlias bool) {
	aliases := g.argumentsKnownTo(entry)
	if g.tool.Inputs.Body != nil {
		aliases = append(aliases, Argument{Name: "body", In: openapi.InBody})
	}
	for _, a := range aliases {
		rest, startsWithIt := cutArgument(name, a.Name)
		if startsWithIt && words.Fold(a.Name) != words.Fold(a.Key) {
			return a.In, strings.TrimPrefix(a.Key+rest, "."), true
		}
	}
	return "", "", false
}

// cutArgument returns what follows a leading argument's name, from its dot on.
func cutArgument(name, argument string) (rest string, found bool) {
	for end := range len(name) + 1 {
		endsStep := end == len(name) || name[end] == '.'
		if endsStep && words.Fold(name[:end]) == words.Fold(argument) {
			return name[end:], true
		}
	}
	return "", false
}

// argumentsKnownTo returns the arguments by the names that an entry knew, since a file that extends it may rename them.
func (g *guarder) argumentsKnownTo(entry *profile.Tool) []Argument {
	if entry.Layer == g.tool.Entry.Layer {
		return slices.Clone(g.tool.Arguments)
	}
	var known []Argument
	for _, a := range g.unrenamed {
		if name, isRenamed := settingFor(entry.Rename, a); isRenamed {
			a.Name = name
		}
		known = append(known, a)
		file, _ := settingFor(entry.Files, a)
		for _, name := range []string{file.Path, file.URL} {
			if name != "" && a.In == openapi.InBody {
				known = append(known, Argument{Name: name, In: a.In, Key: a.Key})
			}
		}
	}
	return known
}

// settingFor looks an argument up by its name, or else by its name on the wire.
func settingFor[T any](settings map[string]T, a Argument) (T, bool) {
	if setting, ok := settings[a.Name]; ok {
		return setting, true
	}
	setting, ok := settings[a.Key]
	return setting, ok
}

// hasWildcard reports whether a * in a name stands for more than an array's items or all of a value, which it cannot.
func (g *guarder) hasWildcard(name string, entry *profile.Tool) bool {
	if slices.ContainsFunc(g.tool.Arguments, func(a Argument) bool { return a.Key == name }) {
		return false
	}
	for i := range name {
		if name[i] != '*' {
			continue
		}
		before := strings.TrimRight(name[:i], ".[")
		isWholeStep := len(before) < i
		if !isWholeStep {
			return true
		}
		after := strings.TrimLeft(name[i+1:], "].")
		parent := g.resolve(before, entry)
		if after != "" && !parent.isArray() {
			return true
		}
	}
	return false
}

// findPlaces returns where the document declares a field, and the free-form values that could hold it.
// It looks in one part of the request, or with "" in all.
func (g *guarder) findPlaces(name string, in openapi.Location) (declared, possible []Place) {
	path := field.Parse(name)
	for _, root := range g.roots() {
		if in != "" && in != root.In {
			continue
		}
		inside, isRoot := stepsInside(root, path)
		if isRoot {
			declared = append(declared, root)
			continue
		}
		if inside == nil {
			continue
		}
		keys, found := root.Schema.Find(inside, name)
		if !found {
			continue
		}
		root.Keys = slices.Concat(keys, undeclaredKeys(name, inside, keys))
		if len(inside) == len(path) && len(keys) == 0 {
			possible = append(possible, root)
		} else {
			declared = append(declared, root)
		}
	}
	return declared, possible
}

// roots returns a place for each parameter, and one for the body.
func (g *guarder) roots() []Place {
	inputs := &g.tool.Inputs
	var roots []Place
	for i := range inputs.Parameters {
		p := &inputs.Parameters[i]
		roots = append(roots, Place{In: p.In, Parameter: p, Schema: p.Schema})
	}
	if inputs.Body != nil {
		roots = append(roots, Place{In: openapi.InBody, Schema: inputs.Body.Schema})
	}
	return roots
}

// stepsInside returns the steps of a path to look for inside a parameter or the body, or
// reports that the parameter is the field itself. It returns nil if the field cannot be there.
func stepsInside(root Place, path field.Path) (inside field.Path, isRoot bool) {
	p := root.Parameter
	if p == nil {
		return path, false
	}
	relation, rest := path.Enter(p.Name)
	switch {
	case relation.SetsField():
		return nil, true
	case relation == field.Above && len(rest) < len(path):
		return rest, false
	case spreadsKeys(p) && p.Schema.Simplified().Is(schema.Object):
		return path, false
	}
	return nil, false
}

// undeclaredKeys returns the last steps of a name, as the profile spells them, that the declared keys stop short of.
func undeclaredKeys(name string, path field.Path, declared []string) []string {
	for _, key := range declared {
		_, path = path.Enter(key)
	}
	steps := field.Split(name)
	return steps[max(0, len(steps)-len(path)):]
}
