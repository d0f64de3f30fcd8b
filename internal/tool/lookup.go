package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Lookup is a read that is made before a call is judged.
type Lookup struct {
	// Name is the variable under which rules see the reply.
	Name    string
	Written profile.Lookup
	// Tool has no guards, and is offered to no model.
	Tool *Tool
	// Sources says where the call has the value for each of Tool's arguments that is reused, by name.
	Sources map[string]Place
}

// addLookups resolves the lookups of all of a tool's guards. Every rule of the tool sees every one of them.
func (s *selector) addLookups(g *guarder) {
	t := g.tool
	for _, guards := range t.Guards {
		for _, name := range slices.Sorted(maps.Keys(guards.Lookup)) {
			written := guards.Lookup[name]
			lookup, err := s.buildLookup(g, name, written)
			if err != nil {
				g.withhold("the lookup %s at %s: %w", name, written.At, err)
				continue
			}
			i := slices.IndexFunc(t.Lookups, func(earlier Lookup) bool { return earlier.Name == name })
			switch {
			case i < 0:
				t.Lookups = append(t.Lookups, lookup)
			case !t.Lookups[i].isSameAs(lookup):
				g.withhold("the lookup %s at %s is not the one of that name at %s, "+
					"and no guard can change another; rename it", name, written.At, t.Lookups[i].Written.At)
			}
		}
	}
}

func (l Lookup) isSameAs(other Lookup) bool {
	return l.Tool.Operation == other.Tool.Operation && maps.Equal(l.Written.Arguments, other.Written.Arguments)
}

func (s *selector) buildLookup(g *guarder, name string, written profile.Lookup) (Lookup, error) {
	reader, err := s.buildReader(written)
	if err != nil {
		return Lookup{}, err
	}
	for _, argument := range slices.Sorted(maps.Keys(written.Arguments)) {
		if reader.Argument(argument) == nil {
			advice := suggestOr(argument, reader.ArgumentNames(), "; remove it from arguments")
			return Lookup{}, fmt.Errorf("%s has no argument %q%s", reader.Operation, argument, advice)
		}
	}
	lookup := Lookup{Name: name, Written: written, Tool: reader, Sources: map[string]Place{}}
	for i := range reader.Arguments {
		a := &reader.Arguments[i]
		if _, hasProgram := written.Arguments[a.Name]; hasProgram || !a.Required && shapesReply(a.Key) {
			continue
		}
		source, found := g.sourceFor(a, reader.Operation)
		if found {
			lookup.Sources[a.Name] = source
		}
		if !found && reader.IsNeeded(a) {
			return Lookup{}, fmt.Errorf("%s needs %s, and the call has no value of that name; "+
				"give it in the lookup's arguments", reader.Operation, a.Name)
		}
	}
	return lookup, nil
}

// buildReader returns the tool that makes a lookup.
func (s *selector) buildReader(written profile.Lookup) (*Tool, error) {
	found := s.lookUp(written.Operation)
	if len(found) != 1 {
		return nil, fmt.Errorf("the document has %d operations %s; name one as the document does",
			len(found), written.Operation)
	}
	op := found[0]
	if never := slices.Concat(s.set.Never, s.suspected).Covering(op.Route); never != nil {
		return nil, fmt.Errorf("%s is on the never route %s; look something else up", op, never.Text)
	}
	if !s.isRead(op) {
		return nil, fmt.Errorf("%s is no read; if it changes nothing, list it as a tool with hints: {read_only: true}", op)
	}
	t := s.candidate(&profile.Tool{At: written.At, Operation: written.Operation}, op)
	t.Hints = HintsFor(profile.Hints{}, op, true)
	b := binder{Tool: t, profile: s.profile, schemes: s.schemes}
	b.bindArguments()
	return t, b.defect
}

// isRead reports whether an operation changes nothing, by the profile's hints or else by the document.
func (s *selector) isRead(op *openapi.Operation) bool {
	isRead := onlyReads(op)
	for _, entry := range s.selected[op] {
		if stated := entry.Hints.ReadOnly; stated != nil && !*stated {
			return false
		}
		isRead = statedOr(entry.Hints.ReadOnly, isRead)
	}
	return isRead
}

// shapesReply reports whether a parameter chooses what a reply shows, and not what it is about.
// It is not reused in a lookup, since with it an agent could hide a field from the rules.
func shapesReply(name string) bool {
	switch words.Fold(name) {
	case "fields", "field", "select", "include", "exclude", "expand", "embed", "view", "projection", "format",
		"fieldmask", "readmask", "optfields", "ifmatch", "ifnonematch", "ifmodifiedsince", "prefer":
		return true
	}
	return strings.HasPrefix(name, "fields[")
}

// sourceFor returns where a call has the value for an argument of a lookup. A placeholder in the same
// position comes first, so that a body field of the same name cannot point the lookup at a decoy.
func (g *guarder) sourceFor(a *Argument, reader *openapi.Operation) (Place, bool) {
	if a.In == openapi.InPath {
		if own, found := samePlaceholder(a.Key, reader.Path, g.tool.Operation.Path); found {
			return g.pathPlace(own)
		}
	}
	for _, in := range []openapi.Location{a.In, openapi.InPath, openapi.InQuery, openapi.InHeader, openapi.InBody} {
		for _, own := range slices.Concat(g.tool.Arguments, g.tool.hidden) {
			isNamesake := own.Key == a.Key || own.Name == a.Name
			if own.In != in || own.Key == "" || !isNamesake {
				continue
			}
			if own.Parameter != nil {
				return Place{In: in, Parameter: own.Parameter}, true
			}
			return Place{In: in, Keys: []string{own.Key}}, true
		}
	}
	return Place{}, false
}

// samePlaceholder returns what a second path calls a placeholder of the first, if they are alike up to there.
func samePlaceholder(name, first, second string) (string, bool) {
	firstSegments := route.Segments(first)
	secondSegments := route.Segments(second)
	for i := range min(len(firstSegments), len(secondSegments)) {
		if route.New("", firstSegments[i]).Key() != route.New("", secondSegments[i]).Key() {
			break
		}
		if position := slices.Index(route.Variables(firstSegments[i]), name); position >= 0 {
			if names := route.Variables(secondSegments[i]); position < len(names) {
				return names[position], true
			}
		}
	}
	return "", false
}
