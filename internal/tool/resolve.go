package tool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// resolve finds what a name stands for: a field as the API spells it, wherever it is; or
// one argument, by the name that toolgate or the profile gave it; or a field after "body.".
func (b *binder) resolve(name string, entry *profile.Tool) (Rule, bool) {
	rule := Rule{Name: name, Path: field.Parse(name), entry: entry}
	if len(rule.Path) == 0 {
		return rule, false
	}
	declared, possible := b.places(name, "")
	if rule.Places = declared; declared != nil {
		return rule, true
	}
	aliases := append(b.argumentsFor(entry), Argument{Name: "body", In: openapi.InBody})
	for _, a := range aliases {
		rest, isAlias := cutName(name, a.Name)
		if !isAlias || words.Fold(a.Name) == words.Fold(a.Key) || a.In == openapi.InBody && b.Inputs.Body == nil {
			continue
		}
		spelt := strings.TrimPrefix(a.Key+rest, ".")
		rule.In, rule.Path = a.In, field.Parse(spelt)
		if spelt == "" {
			rule.Places = []Place{{In: openapi.InBody, Schema: b.Inputs.Body.Schema}}
			return rule, true
		}
		declared, possible = b.places(spelt, a.In)
		break
	}
	// A free-form value could hold any name, but one that is a slip away from a declared name is a misspelling.
	if rule.Places = declared; declared == nil && !slices.ContainsFunc(b.Arguments, func(a Argument) bool { return words.IsSlip(name, a.Key) }) {
		rule.Places = possible
	}
	return rule, rule.Places != nil
}

// argumentsFor returns the arguments by the names that an entry knew, since a file that extends it may rename them.
func (b *binder) argumentsFor(entry *profile.Tool) []Argument {
	if entry.Layer == b.Entry.Layer {
		return slices.Clone(b.Arguments)
	}
	var known []Argument
	for _, a := range b.unrenamed {
		a.Name = cmp.Or(entry.Rename[a.Name], entry.Rename[a.Key], a.Name)
		known = append(known, a)
		if pair, isFile := entry.Files[a.Name]; a.In == openapi.InBody {
			if !isFile {
				pair = entry.Files[a.Key]
			}
			known = append(known, Argument{Name: cmp.Or(pair.Path, a.Name), In: a.In, Key: a.Key}, Argument{Name: cmp.Or(pair.URL, a.Name), In: a.In, Key: a.Key})
		}
	}
	return known
}

// hasWildcard reports whether a * in a name stands for more than an array's items or all of a value, which it cannot.
func (b *binder) hasWildcard(name string, entry *profile.Tool) bool {
	if slices.ContainsFunc(b.Arguments, func(a Argument) bool { return a.Key == name }) {
		return false
	}
	for i := range name {
		if name[i] != '*' {
			continue
		}
		before, after := strings.TrimRight(name[:i], ".["), strings.TrimLeft(name[i+1:], "].")
		if parent, _ := b.resolve(before, entry); len(before) == i || after != "" && !parent.isArray() {
			return true
		}
	}
	return false
}

// cutName returns what follows a leading argument's name, from its dot on.
func cutName(name, argument string) (rest string, ok bool) {
	for end := range len(name) + 1 {
		if (end == len(name) || name[end] == '.') && words.Fold(name[:end]) == words.Fold(argument) {
			return name[end:], true
		}
	}
	return "", false
}

// places returns where the document declares a field, and the free-form values that could hold it.
func (b *binder) places(name string, in openapi.Location) (declared, possible []Place) {
	path := field.Parse(name)
	add := func(place Place, below field.Path) {
		keys, ok := place.Schema.Find(below, name)
		if !ok {
			return
		}
		unknown := below
		for _, key := range keys {
			_, unknown = unknown.Enter(key)
		}
		steps := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		place.Keys = slices.Concat(place.Keys, keys, steps[max(0, len(steps)-len(unknown)):])
		if len(below) == len(path) && len(keys) == 0 {
			possible = append(possible, place)
		} else {
			declared = append(declared, place)
		}
	}
	for i := range b.Inputs.Parameters {
		p := &b.Inputs.Parameters[i]
		if in != "" && in != p.In {
			continue
		}
		place := Place{In: p.In, Parameter: p, Schema: p.Schema}
		switch relation, rest := path.Enter(p.Name); {
		case relation == field.Same || relation == field.Within:
			declared = append(declared, place)
		case relation == field.Above && len(rest) < len(path):
			add(place, rest)
		case (Lifts(p.Encoding) || p.In == openapi.InQueryString) && p.Schema.Simplified().Is(schema.Object):
			add(place, path)
		}
	}
	if body := b.Inputs.Body; body != nil && (in == "" || in == openapi.InBody) {
		add(Place{In: openapi.InBody, Schema: body.Schema}, path)
	}
	return declared, possible
}

// Lifts reports whether an encoding writes an object's keys as parameters of their own.
func Lifts(e openapi.Encoding) bool { return e.Explode && (e.Style == "form" || e.Style == "cookie") }
