package tool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// narrow adds a rule for the keywords, and one for each property that they name, so that those hold in any spelling too.
func (b *binder) narrow(rule Rule, keywords *jsontree.Node, g *profile.Tool) {
	if rule.isArray() {
		keywords = forItems(keywords)
	}
	rule.Value = keywords
	if enforced := enforceable(keywords); enforced != nil {
		rule.Schema = schema.Standalone(enforced)
	}
	if keyword := unenforceable(keywords); keyword != "" {
		b.withhold("arguments: the %s of %s cannot be enforced as it is written; correct it", keyword, rule.Name)
	}
	b.Rules.Narrow = append(b.Rules.Narrow, rule)
	for _, m := range cmp.Or(keywords.Get("properties"), keywords.Get("items", "properties")).Fields() {
		inner, _ := b.mustResolve("arguments", rule.Name+"."+m.Key, g)
		inner.IsPart = true
		b.narrow(inner, m.Value, g)
	}
}

// forItems moves the keywords that only a scalar can meet, written for an array, to its items.
func forItems(keywords *jsontree.Node) *jsontree.Node {
	moved := keywords.Clone()
	for _, m := range keywords.Fields() {
		isBound := impliedType(m.Key) == "number" || impliedType(m.Key) == "string"
		isChoice := m.Key == "enum" && !slices.ContainsFunc(m.Value.Items(), func(choice jsontree.Member) bool { return choice.Value.IsContainer() })
		if moved.Get("items") == nil && (isBound || isChoice) {
			moved.Set("items", jsontree.NewObject())
		}
		if items := moved.Get("items"); (isBound || isChoice) && items.Kind() == jsontree.Object && items.Get(m.Key) == nil {
			items.Set(m.Key, m.Value)
			moved.Delete(m.Key)
		}
	}
	return moved
}

// unenforceable returns a keyword, at any depth, that would be ignored as it is written.
func unenforceable(keywords *jsontree.Node) string {
	for _, m := range keywords.Members() {
		isBound := strings.HasPrefix(m.Key, "min") || strings.HasPrefix(m.Key, "max")
		if m.Key == "pattern" && !schema.IsPattern(m.Value.Text()) || m.Key == "enum" && len(m.Value.Items()) == 0 || isBound && m.Value.Kind() != jsontree.Number {
			return m.Key
		}
		if slices.Contains([]string{"", "items", "anyOf", "oneOf", "allOf", "not", "contains", "additionalProperties"}, m.Key) {
			if keyword := unenforceable(m.Value); keyword != "" {
				return keyword
			}
		}
	}
	return ""
}

// impliedType returns the one type that a keyword says anything about, or "".
func impliedType(keyword string) string {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return "number"
	case "pattern", "minLength", "maxLength":
		return "string"
	case "items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains":
		return "array"
	case "properties", "patternProperties", "additionalProperties", "propertyNames", "required", "minProperties", "maxProperties":
		return "object"
	}
	return ""
}

// enforceable returns the keywords with the type that they imply: a maximum says nothing
// about the string "9999", which many servers read as a number. It returns nil if they only describe.
func enforceable(keywords *jsontree.Node) *jsontree.Node {
	implied := jsontree.NewArray()
	constrains := false
	for _, m := range keywords.Fields() {
		if slices.Contains([]string{"description", "title", "default", "examples", "example", "deprecated", "format", "nullable"}, m.Key) {
			continue
		}
		kind := impliedType(m.Key)
		if constrains = true; kind != "" && !slices.Contains(implied.Texts(), kind) {
			implied.Add("", jsontree.NewString(kind))
		}
	}
	if !constrains {
		return nil
	}
	enforced := keywords.Clone()
	if enforced.Get("type") == nil && len(implied.Items()) > 0 {
		// Null clears a text or a list, which an upper bound allows. For a number it could lift a limit.
		if !slices.Contains(implied.Texts(), "number") && cmp.Or(keywords.Get("minLength"), keywords.Get("minItems"), keywords.Get("properties"), keywords.Get("required")) == nil {
			implied.Add("", jsontree.NewString("null"))
		}
		enforced.Set("type", implied)
	}
	if items := enforceable(keywords.Get("items")); items != nil {
		enforced.Set("items", items)
	}
	return enforced
}
