package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// addRules resolves a guard's names against the operation.
func (b *binder) addRules(g *profile.Tool) {
	for _, name := range g.Omit {
		if g.Fixed.Get(name) != nil { // fixing it already keeps the agent's value out
			continue
		}
		rule, ok := b.mustResolve("omit", name, g)
		if ok && !slices.ContainsFunc(rule.Places, func(p Place) bool { return p.In != openapi.InPath }) {
			b.withhold("omit: %s is part of the path, which cannot do without it; give it a fixed value", name)
		}
		b.Rules.Omit = append(b.Rules.Omit, rule)
	}
	for _, m := range g.Fixed.Fields() {
		rule, _ := b.mustResolve("fixed", m.Key, g)
		rule.Value, rule.Steady = m.Value, len(rule.Path)
		b.fitFixed(&rule)
		b.Rules.Fixed = append(b.Rules.Fixed, rule)
	}
	for _, m := range g.Arguments.Fields() {
		rule, _ := b.mustResolve("arguments", m.Key, g)
		b.narrow(rule, m.Value, g)
	}
	if g.Only == nil {
		return
	}
	only := []Rule{}
	for _, name := range g.Only {
		rule, ok := b.resolve(name, g)
		if b.cannotSee(rule, ok) {
			b.withhold("only: %s", b.opaque(name))
		} else if !ok && g.Match == nil {
			b.warnings = append(b.warnings, "only: "+b.unknown(name))
		}
		only = append(only, rule)
	}
	b.Rules.Only, b.onlyEntries = append(b.Rules.Only, only), append(b.onlyEntries, g)
}

func (b *binder) mustResolve(key, name string, g *profile.Tool) (Rule, bool) {
	rule, ok := b.resolve(name, g)
	switch {
	case (ok || g.Match == nil) && b.hasWildcard(name, g):
		b.withhold("%s: %q has a wildcard, which guards do not have; name each field, or the whole value that holds them", key, name)
	case b.cannotSee(rule, ok):
		b.withhold("%s: %s", key, b.opaque(name))
	case g.Match != nil:
		if b.matchNames == nil {
			b.matchNames = map[matchName]bool{}
		}
		b.matchNames[matchName{g, name}] = ok
	case !ok:
		b.withhold("%s: %s", key, b.unknown(name))
	}
	return rule, ok
}

func (b *binder) unknown(name string) string {
	return fmt.Sprintf("%s has no parameter or body field %q%s", b.Operation, name,
		cmp.Or(words.Suggest(name, b.ArgumentNames()), "; correct the name, or declare it with an overlay"))
}

func (b *binder) opaque(name string) string {
	return fmt.Sprintf("%q cannot be guarded inside a body of type %s; choose another body_type, or omit the whole body", name, b.Inputs.Body.MediaType)
}

// isOpaque reports whether the body can change a field without showing it as a key.
func (b *binder) isOpaque() bool {
	body := b.Inputs.Body
	if body == nil {
		return false
	}
	return body.Kind >= openapi.TextBody || strings.Contains(body.MediaType, "json-patch") ||
		slices.ContainsFunc(body.Schema.Shape().Variants(), func(variant *schema.Shape) bool {
			return slices.ContainsFunc(variant.Items.Shape().Variants(), func(item *schema.Shape) bool {
				_, hasOp := item.Property("op")
				_, hasPath := item.Property("path")
				return hasOp && hasPath
			})
		})
}

// cannotSee reports whether a rule is, or may be, about the inside of an opaque body or of a file.
func (b *binder) cannotSee(rule Rule, resolved bool) bool {
	return b.isOpaque() && (!resolved || rule.isInsideBody()) || slices.ContainsFunc(rule.Places, func(p Place) bool {
		if p.In != openapi.InBody || len(p.Keys) < 2 {
			return false
		}
		_, isFile := b.Files[p.Keys[0]]
		return isFile
	})
}

// fitFixed gives a fixed value the type of each of its places, since a variable only holds text.
func (b *binder) fitFixed(rule *Rule) {
	// A sibling such as created[gte] is kept out by fixing created, but does not get its value.
	isSibling := func(p Place) bool {
		name := strings.Join(p.Keys, ".")
		if p.Parameter != nil && p.Keys == nil {
			name = p.Parameter.Name
		}
		relation, _ := rule.Path.Enter(name)
		return relation == field.Within
	}
	if rule.Places != nil {
		if rule.Places = slices.DeleteFunc(rule.Places, isSibling); len(rule.Places) == 0 {
			b.withhold("fixed: %s", b.unknown(rule.Name))
		}
	}
	// Of sort and _sort, only the one that is spelt out gets the value.
	isSpelt := func(p Place) bool { return strings.HasSuffix("."+rule.Name, "."+p.name()) }
	all := slices.Clone(rule.Places)
	rule.Places = slices.DeleteFunc(rule.Places, func(p Place) bool {
		return !isSpelt(p) && slices.ContainsFunc(all, func(other Place) bool { return other.In == p.In && isSpelt(other) })
	})
	for i := range rule.Places {
		place := &rule.Places[i]
		for depth := range place.Keys {
			if above := (Place{Schema: place.Schema, Keys: place.Keys[:depth]}); above.field().Simplified().Is(schema.Array) {
				rule.Steady = min(rule.Steady, len(field.Parse(strings.Join(place.Keys[depth:], "."))))
			}
		}
		var faults []string
		if place.Value, faults = place.field().Fit(rule.Name, rule.Value, schema.AsParameter); faults != nil {
			b.warnings = append(b.warnings, "fixed: the document disagrees with the value: "+faults[0])
		}
		if _, isFile := b.Files[strings.Join(place.Keys, ".")]; isFile && place.In == openapi.InBody {
			b.withhold("fixed: %s is a file, which cannot be fixed", rule.Name)
		}
	}
}
