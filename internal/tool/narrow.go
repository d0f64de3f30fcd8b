package tool

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

func (g *guarder) addNarrow(name string, keywords *jsontree.Node, entry *profile.Tool) {
	allows := func(literal *jsontree.Node) bool { return meets(boundOf(withoutRequiredFlags(keywords)), literal) }
	for _, rule := range g.resolveWithPlaceholder("arguments", name, entry, allows) {
		g.narrow(rule, keywords)
	}
}

// narrow adds a rule for the keywords, and one for each property that they name, so that those hold in any spelling too.
func (g *guarder) narrow(rule Rule, keywords *jsontree.Node) {
	if rule.isArray() {
		keywords = moveToItems(keywords)
	}
	if keyword := unenforceable(keywords); keyword != "" {
		g.withhold("arguments: the %s of %s cannot be enforced as it is written; correct it", keyword, rule.Name)
	}
	if flag := keywords.Get("required"); flag.Kind() == jsontree.Bool {
		isRequired := flag.IsTrue()
		rule.statedRequired = &isRequired
	}
	rule.Value = withoutRequiredFlags(keywords)
	rule.Bound = boundOf(rule.Value)
	rule.AllowsNull = namesNull(rule.Value)
	rule.StepsPastArrays = rule.countStepsPastArrays()
	g.tool.Rules.Narrow = append(g.tool.Rules.Narrow, rule)

	for _, m := range slices.Concat(keywords.Get("properties").Fields(), keywords.Get("items", "properties").Fields()) {
		inner := g.mustResolve("arguments", rule.Name+"."+m.Key, rule.entry)
		inner.isNested = true
		g.narrow(inner, m.Value)
	}
}

// meets reports whether a bound allows a value, in whatever type the profile or the document has written that.
func meets(bound *schema.Schema, value *jsontree.Node) bool {
	_, faults := bound.Fit("", value, schema.AsParameter)
	return faults == nil
}

// withoutRequiredFlags removes required: true and required: false, which are toolgate's and not JSON Schema's.
func withoutRequiredFlags(keywords *jsontree.Node) *jsontree.Node {
	if keywords.Kind() != jsontree.Object {
		return keywords
	}
	kept := jsontree.NewObject()
	for _, m := range keywords.Fields() {
		switch {
		case m.Key == "required" && m.Value.Kind() == jsontree.Bool:
		case m.Key == "items":
			kept.Add(m.Key, withoutRequiredFlags(m.Value))
		case m.Key == "properties":
			properties := jsontree.NewObject()
			for _, property := range m.Value.Fields() {
				properties.Add(property.Key, withoutRequiredFlags(property.Value))
			}
			kept.Add(m.Key, properties)
		default:
			kept.Add(m.Key, m.Value)
		}
	}
	return kept
}

// namesNull reports whether the keywords allow null in so many words.
func namesNull(keywords *jsontree.Node) bool {
	if keywords.Get("nullable").IsTrue() || slices.Contains(keywords.Get("type").Texts(), "null") {
		return true
	}
	isNull := func(m jsontree.Member) bool { return m.Value.Kind() == jsontree.Null }
	return keywords.Get("const").Kind() == jsontree.Null || slices.ContainsFunc(keywords.Get("enum").Items(), isNull)
}

// moveToItems moves the keywords that only a scalar can meet, written for an array, to its items.
func moveToItems(keywords *jsontree.Node) *jsontree.Node {
	moved := keywords.Clone()
	for _, m := range keywords.Fields() {
		if !isForScalar(m) {
			continue
		}
		if moved.Get("items") == nil {
			moved.Set("items", jsontree.NewObject())
		}
		if items := moved.Get("items"); items.Kind() == jsontree.Object && items.Get(m.Key) == nil {
			items.Set(m.Key, m.Value)
			moved.Delete(m.Key)
		}
	}
	// A refusal gives the description that stands beside the keyword which was broken.
	items := moved.Get("items")
	if description := moved.Get("description"); description != nil && items.Kind() == jsontree.Object {
		if items.Get("description") == nil {
			items.Set("description", description)
		}
	}
	return moved
}

func isForScalar(keyword jsontree.Member) bool {
	switch keyword.Key {
	case "enum":
		return !slices.ContainsFunc(keyword.Value.Items(), func(m jsontree.Member) bool { return m.Value.IsContainer() })
	case "const":
		return !keyword.Value.IsContainer()
	}
	implied := impliedType(keyword.Key)
	return implied == "number" || implied == "string"
}

// unenforceable returns a keyword, at any depth, that would be ignored as it is written.
func unenforceable(keywords *jsontree.Node) string {
	for _, m := range keywords.Members() {
		switch m.Key {
		case "pattern":
			if !schema.IsPattern(m.Value.Text()) {
				return m.Key
			}
		case "enum":
			if len(m.Value.Items()) == 0 {
				return m.Key
			}
		case "", "items", "anyOf", "oneOf", "allOf", "not", "contains", "additionalProperties": // "" is an item of a list.
			if keyword := unenforceable(m.Value); keyword != "" {
				return keyword
			}
		default:
			isLimit := strings.HasPrefix(m.Key, "min") || strings.HasPrefix(m.Key, "max")
			if isLimit && m.Value.Kind() != jsontree.Number {
				return m.Key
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
	case "properties", "patternProperties", "additionalProperties", "propertyNames", "required",
		"minProperties", "maxProperties":
		return "object"
	}
	return ""
}

func onlyDescribes(keyword string) bool {
	switch keyword {
	case "description", "title", "default", "examples", "example", "deprecated", "format", "nullable":
		return true
	}
	return false
}

// boundOf returns the schema that enforces the keywords, or nil if they only describe.
func boundOf(keywords *jsontree.Node) *schema.Schema {
	typed := withImpliedTypes(keywords)
	if typed == nil {
		return nil
	}
	return schema.Bounds(typed)
}

// withImpliedTypes adds the type that the keywords imply: a maximum says nothing about
// the string "9999", which many servers read as a number. It returns nil if they only describe.
func withImpliedTypes(keywords *jsontree.Node) *jsontree.Node {
	if !slices.ContainsFunc(keywords.Fields(), func(m jsontree.Member) bool { return !onlyDescribes(m.Key) }) {
		return nil
	}
	var implied []string
	for _, m := range keywords.Fields() {
		if kind := impliedType(m.Key); kind != "" && !slices.Contains(implied, kind) {
			implied = append(implied, kind)
		}
	}
	typed := keywords.Clone()
	if typed.Get("type") == nil && implied != nil {
		typed.Set("type", jsontree.NewTexts(implied))
	}
	if items := withImpliedTypes(keywords.Get("items")); items != nil {
		typed.Set("items", items)
	}
	return typed
}
