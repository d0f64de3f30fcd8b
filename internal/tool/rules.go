package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// addRules resolves a guard's names against the operation.
func (b *binder) addRules(g guard) {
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
		b.narrow(rule, m.Value)
	}
	if g.Only == nil {
		return
	}
	only := []Rule{}
	for _, name := range g.Only {
		rule, ok := b.resolve(name)
		if b.cannotSee(rule, ok) {
			b.withhold("only: %s", b.opaque(name))
		} else if !ok && g.from == nil {
			b.warnings = append(b.warnings, "only: "+b.unknown(name))
		}
		only = append(only, rule)
	}
	b.Rules.Only = append(b.Rules.Only, only)
}

func (b *binder) mustResolve(key, name string, g guard) (Rule, bool) {
	rule, ok := b.resolve(name)
	switch {
	case b.cannotSee(rule, ok):
		b.withhold("%s: %s", key, b.opaque(name))
	case g.from != nil:
		if b.matchNames == nil {
			b.matchNames = map[matchName]bool{}
		}
		b.matchNames[matchName{g.from, name}] = ok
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
	item := body.Schema.Simplified().Items.Simplified()
	_, hasOp := item.Property("op")
	_, hasPath := item.Property("path")
	return body.Kind >= openapi.TextBody || strings.Contains(body.MediaType, "json-patch") && body.Schema.Simplified().Allows(schema.Array) || hasOp && hasPath
}

// cannotSee reports whether a rule is, or may be, about the inside of an opaque body.
func (b *binder) cannotSee(rule Rule, resolved bool) bool {
	return b.isOpaque() && (!resolved || slices.ContainsFunc(rule.Places, func(p Place) bool { return p.In == openapi.InBody && len(p.Keys) > 0 }))
}

// resolve finds what a name stands for: a field as the API spells it, wherever it is; or
// one argument, by the name that toolgate or the profile gave it; or a field after "body.".
func (b *binder) resolve(name string) (Rule, bool) {
	rule := Rule{Name: name, Path: field.Parse(name)}
	if len(rule.Path) == 0 {
		return rule, false
	}
	declared, possible := b.places(name, "")
	if rule.Places = declared; declared != nil {
		return rule, true
	}
	aliases := append(slices.Clone(b.Arguments), Argument{Name: "body", In: openapi.InBody})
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
	if rule.Places = declared; declared == nil {
		rule.Places = possible
	}
	return rule, rule.Places != nil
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
		keys, ok := place.Schema.Find(below)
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

// fitFixed gives a fixed value the type of each of its places, since a variable only holds text.
func (b *binder) fitFixed(rule *Rule) {
	for i := range rule.Places {
		place := &rule.Places[i]
		s := place.Schema
		for depth, key := range place.Keys {
			if s.Simplified().Is(schema.Array) {
				rule.Steady = min(rule.Steady, len(field.Parse(strings.Join(place.Keys[depth:], "."))))
			}
			s, _ = cmp.Or(s.Simplified().Items, s).Simplified().Property(key)
		}
		var faults []string
		if place.Value, faults = s.Fit(rule.Name, rule.Value, schema.AsParameter); faults != nil {
			b.warnings = append(b.warnings, "fixed: the document disagrees with the value: "+faults[0])
		}
		if _, isFile := b.Files[strings.Join(place.Keys, ".")]; isFile && place.In == openapi.InBody {
			b.withhold("fixed: %s is a file, which cannot be fixed", rule.Name)
		}
	}
}

// narrow adds a rule for the keywords, and one for each property that they name, so that those hold in any spelling too.
func (b *binder) narrow(rule Rule, keywords *jsontree.Node) {
	rule.Value = keywords
	if enforced := enforceable(keywords); enforced != nil {
		rule.Schema = schema.Standalone(enforced)
	}
	for _, m := range keywords.Fields() {
		if m.Key == "pattern" && !schema.IsPattern(m.Value.Text()) || m.Key == "enum" && len(m.Value.Items()) == 0 ||
			(strings.HasPrefix(m.Key, "min") || strings.HasPrefix(m.Key, "max")) && m.Value.Kind() != jsontree.Number {
			b.withhold("arguments: the %s of %s cannot be enforced as it is written; correct it", m.Key, rule.Name)
		}
	}
	b.Rules.Narrow = append(b.Rules.Narrow, rule)
	for _, m := range cmp.Or(keywords.Get("properties"), keywords.Get("items", "properties")).Fields() {
		b.narrow(Rule{Name: rule.Name + "." + m.Key, In: rule.In, Path: slices.Concat(rule.Path, field.Parse(m.Key))}, m.Value)
	}
}

// enforceable returns the keywords with the type that they imply: a maximum says nothing
// about the string "9999", which many servers read as a number. It returns nil if they only describe.
func enforceable(keywords *jsontree.Node) *jsontree.Node {
	implied := jsontree.NewArray()
	constrains := false
	for _, m := range keywords.Fields() {
		kind := ""
		switch m.Key {
		case "description", "title", "default", "examples", "example", "deprecated", "format", "nullable":
			continue
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
			kind = "number"
		case "pattern", "minLength", "maxLength":
			kind = "string"
		case "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains":
			kind = "array"
		case "properties", "patternProperties", "additionalProperties", "propertyNames", "required", "minProperties", "maxProperties":
			kind = "object"
		}
		if constrains = true; kind != "" && !slices.Contains(implied.Texts(), kind) {
			implied.Add("", jsontree.NewString(kind))
		}
	}
	if !constrains {
		return nil
	}
	enforced := keywords.Clone()
	if enforced.Get("type") == nil && implied.Items() != nil {
		enforced.Set("type", implied)
	}
	if items := enforceable(keywords.Get("items")); items != nil {
		enforced.Set("items", items)
	}
	return enforced
}
