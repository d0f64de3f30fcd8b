package schema

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// annotation takes the keywords that authors put beside a $ref in every dialect, and mean.
// It reports false for any other keyword.
func (r *reader) annotation(key string, value *jsontree.Node, overrides bool) bool {
	s := r.shape
	switch key {
	case "description":
		if s.Description == nil || overrides {
			s.Description = value
		}
	case "default":
		if s.Default == nil || overrides {
			s.Default = value
		}
	case "nullable", "x-nullable":
		if value.IsTrue() || overrides {
			s.Nullable = value.IsTrue()
		}
	case "readOnly":
		if value.IsTrue() || overrides {
			s.ReadOnly = value.IsTrue()
		}
	case "writeOnly":
		s.WriteOnly = s.WriteOnly || value.IsTrue()
	case "deprecated":
		s.Deprecated = s.Deprecated || value.IsTrue()
	case "xml":
		if s.XMLName == "" {
			s.XMLName = value.Get("name").Text()
		}
	case "format":
		r.format(value.Text(), overrides)
	case "x-kubernetes-int-or-string":
		s.IntOrString = s.IntOrString || value.IsTrue()
	default:
		return false
	}
	return true
}

func (r *reader) format(format string, overrides bool) {
	s := r.shape
	// A password stays marked wherever in the chain it is said.
	if s.Format == "" || overrides || format == "password" {
		s.Format = format
	}
	if format == "int-or-string" {
		s.IntOrString = true
	}
}

// constraint takes a keyword that restricts the value. It ignores one that it does not know.
func (r *reader) constraint(key string, value *jsontree.Node, src source) {
	s := r.shape
	switch key {
	case "type":
		r.types(value, src.overrides)
	case "enum":
		r.narrowEnum(value.Items(), src.overrides)
	case "const":
		r.narrowEnum([]jsontree.Member{{Value: value}}, src.overrides)
	case "minimum":
		r.limit(boundKeyword(src.node, key, "exclusiveMinimum"), value, src.overrides)
	case "maximum":
		r.limit(boundKeyword(src.node, key, "exclusiveMaximum"), value, src.overrides)
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
		"minProperties", "maxProperties", "pattern", "uniqueItems":
		r.limit(key, value, src.overrides)
	case "contentEncoding":
		s.RawBytes = strings.EqualFold(value.Text(), "binary")
	case "contentMediaType":
		// With an encoding such as base64, the string is not itself of that type.
		if src.node.Get("contentEncoding") == nil {
			s.MediaType = value.Text()
		}
	case "discriminator":
		r.discriminator(src)
	case "anyOf", "oneOf":
		r.union(value, src)
	case "items", "prefixItems":
		r.items(value, src)
	case "properties":
		r.properties(value, src)
	case "patternProperties":
		for _, m := range value.Fields() {
			s.PatternProperties = append(s.PatternProperties, Property{m.Key, s.set.Schema(m.Value, src.file)})
		}
	case "required":
		r.required(value)
	case "additionalProperties":
		r.additionalProperties(value, src)
	case "unevaluatedProperties":
		r.closesUnevaluated = r.closesUnevaluated || value.Text() == "false"
	}
}

// boundKeyword reads OpenAPI 3.0's exclusive bound, which is a minimum or maximum with a flag beside it.
func boundKeyword(node *jsontree.Node, inclusive, exclusive string) string {
	if node.Get(exclusive).IsTrue() {
		return exclusive
	}
	return inclusive
}

func (r *reader) types(value *jsontree.Node, overrides bool) {
	s := r.shape
	var types Types
	for _, name := range value.Texts() {
		types |= typeNamed(name)
		if strings.EqualFold(name, "file") {
			s.Format = "binary"
		}
	}
	switch {
	case overrides:
		s.Types = types
		s.IntOrString = false
	case s.Types == 0:
		s.Types = types
	case s.Types&types != 0:
		s.Types &= types
	}
}

func typeNamed(name string) Types {
	switch strings.ToLower(name) {
	case "string", "file":
		return String
	case "number":
		return Number | Integer
	case "integer":
		return Integer
	case "boolean":
		return Boolean
	case "array":
		return Array
	case "object":
		return Object
	case "null", "": // YAML reads an unquoted null as no text
		return Null
	}
	return 0
}

// narrowEnum leaves the values that every enum so far has. One that would leave none is ignored.
func (r *reader) narrowEnum(items []jsontree.Member, overrides bool) {
	s := r.shape
	var values []*jsontree.Node
	for _, item := range items {
		if s.Enum == nil || overrides || r.isInEnum(item.Value) {
			values = append(values, item.Value)
		}
	}
	if values == nil {
		return
	}
	s.Enum = values
	r.enum = nil
	// A profile's list is the whole list, even for a field that the document lets be null.
	if overrides && !slices.ContainsFunc(values, isNull) {
		s.Nullable = false
		s.Types &^= Null
	}
}

func (r *reader) isInEnum(value *jsontree.Node) bool {
	if r.enum == nil {
		for _, listed := range r.shape.Enum {
			put(&r.enum, listed.Canonical(), true)
		}
	}
	return r.enum[value.Canonical()]
}

// limit keeps a bound if it is well formed.
func (r *reader) limit(key string, value *jsontree.Node, overrides bool) {
	s := r.shape
	value = limitValue(key, value)
	if value == nil {
		return
	}
	if overrides {
		s.Limits = slices.DeleteFunc(s.Limits, func(m jsontree.Member) bool { return m.Key == key })
	}
	s.Limits = append(s.Limits, jsontree.Member{Key: key, Value: value})
}

// limitValue returns a limit's value in its usual spelling, or nil if it is malformed or limits nothing.
func limitValue(key string, value *jsontree.Node) *jsontree.Node {
	const longestBound = 1000
	text := value.Text()
	switch {
	case key == "pattern" && text != "", key == "uniqueItems" && value.IsTrue():
		return value
	case key == "pattern" || key == "uniqueItems" || len(text) > longestBound || !jsontree.IsNumber(text):
		return nil
	}
	number := jsontree.NewNumber(text).Decimal()
	if !isValidLimit(key, number) {
		return nil
	}
	return jsontree.NewNumber(number.Plain())
}

func isValidLimit(key string, number jsontree.Decimal) bool {
	switch key {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return true
	case "multipleOf":
		return number.Sign() > 0
	}
	return number.Sign() >= 0 && number.IsInteger() // a length or a count
}

func (r *reader) discriminator(src source) {
	s := r.shape
	hasItsOwn := s.Discriminated && !s.Derived
	s.Discriminated = true
	s.Derived = r.parents > 0 && !hasItsOwn
	if src.file != nil && !s.Derived {
		s.discriminators = append(s.discriminators, src)
	}
}

func (r *reader) union(list *jsontree.Node, src source) {
	// A parent that lists its children says nothing more to the child that extends it.
	for _, item := range list.Items() {
		if r.isBeingRead(item.Value, src) {
			return
		}
	}
	if branches := r.schemas(list, src); branches != nil {
		r.shape.Unions = append(r.shape.Unions, branches)
	}
}

// isBeingRead reports whether a node refers to a schema that has led to src.
func (r *reader) isBeingRead(node *jsontree.Node, src source) bool {
	ref := node.Get("$ref")
	if ref == nil || src.file == nil {
		return false
	}
	target, _, err := src.file.Resolve(ref.Text())
	return err == nil && target != src.node && r.merged[target]
}

// items reads both spellings of a tuple: prefixItems, and the older items with a list.
func (r *reader) items(value *jsontree.Node, src source) {
	s := r.shape
	switch {
	case value.Kind() != jsontree.Array:
		s.Items = r.extend(s.Items, value, src)
	case s.Prefix == nil:
		s.Prefix = r.schemas(value, src)
	}
}

func (r *reader) properties(value *jsontree.Node, src source) {
	s := r.shape
	s.indexProperties()
	s.Properties = slices.Grow(s.Properties, len(value.Fields()))
	for _, m := range value.Fields() {
		if i := s.propertyIndex(m.Key); i >= 0 {
			s.Properties[i].Schema = r.extend(s.Properties[i].Schema, m.Value, src)
		} else {
			s.addProperty(Property{m.Key, s.set.Schema(m.Value, src.file)})
		}
	}
}

// required also takes a number or a boolean for a name, which is what YAML makes of an unquoted one.
func (r *reader) required(list *jsontree.Node) {
	for _, item := range list.Items() {
		if !isNull(item.Value) && !item.Value.IsContainer() {
			r.shape.Required = append(r.shape.Required, item.Value.Text())
		}
	}
}

func (r *reader) additionalProperties(value *jsontree.Node, src source) {
	s := r.shape
	if value.Text() == "false" {
		s.Closed = true
		return
	}
	s.Open = true
	if value.Kind() == jsontree.Object {
		s.Additional = r.extend(s.Additional, value, src)
	}
}

// extend adds a node to what earlier sources have said of the same subschema.
func (r *reader) extend(existing *Schema, node *jsontree.Node, src source) *Schema {
	if src.overrides {
		return existing.Over(node)
	}
	return r.shape.set.join(existing, r.shape.set.Schema(node, src.file))
}

func (r *reader) schemas(list *jsontree.Node, src source) []*Schema {
	var schemas []*Schema
	for _, item := range list.Items() {
		schemas = append(schemas, r.shape.set.Schema(item.Value, src.file))
	}
	return schemas
}
