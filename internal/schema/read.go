package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// reader merges schema objects into one shape. Where they contradict each other,
// the first wins: that is the one that extends the others.
type reader struct {
	shape   *Shape
	seen    map[*jsontree.Node]bool // targets of references already merged
	depth   int
	parents int // how many allOf lie above what is being read

	enum        map[string]bool // the shape's values, once a second enum has come
	unevaluated bool            // unevaluatedProperties is false
}

func (r *reader) read(src source) {
	const longestChain = 500
	if src.node.Kind() == jsontree.Bool && !src.node.IsTrue() {
		r.shape.Never = true
	}
	if r.depth >= longestChain {
		r.shape.set.report(fmt.Errorf("$ref and allOf chain over %d schemas; the rest are not checked", longestChain))
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	ref := src.node.Get("$ref")
	ignoreSiblings := ref.Kind() == jsontree.String && !r.shape.set.RefSiblings && !src.over
	hasRule := false
	for _, m := range src.node.Fields() {
		switch {
		case r.annotation(m.Key, m.Value, src) || ignoreSiblings:
		case isRuleKeyword(m.Key):
			hasRule = true
		default:
			r.constraint(m.Key, m.Value, src)
		}
	}
	if hasRule {
		r.shape.rules = append(r.shape.rules, r.shape.set.rule(src))
	}
	if ref.Kind() == jsontree.String {
		r.follow(ref.Text(), src)
	}
	if !ignoreSiblings {
		parts, level := src.node.Get("allOf").Items(), 1
		if r.seen == nil && onlyWraps(src.node, parts) {
			level = 0
		}
		for _, part := range parts {
			r.parents += level
			r.read(source{node: part.Value, file: src.file})
			r.parents -= level
		}
	}
}

// onlyWraps reports whether an allOf is there to put a description or the like beside one reference.
func onlyWraps(node *jsontree.Node, parts []jsontree.Member) bool {
	count := 0
	for _, part := range parts {
		if part.Value.Get("$ref") != nil || part.Value.Get("properties") != nil {
			count++
		}
	}
	return count == 1 && node.Get("properties") == nil
}

func (r *reader) follow(ref string, from source) {
	if from.file == nil {
		return
	}
	target, file, err := from.file.Resolve(ref)
	if err != nil {
		r.shape.set.report(fmt.Errorf("%w; any value is accepted there", err))
		return
	}
	if r.seen[target] {
		return
	}
	if r.seen == nil {
		r.seen = map[*jsontree.Node]bool{}
		if r.parents == 0 {
			r.shape.component = source{node: target, file: file}
		}
	}
	r.seen[target] = true
	r.shape.Names = append(r.shape.Names, ref[strings.LastIndexByte(ref, '/')+1:])
	r.read(source{node: target, file: file})
}

// annotation takes the keywords that authors put beside a $ref in every dialect, and mean.
func (r *reader) annotation(key string, value *jsontree.Node, src source) bool {
	s := r.shape
	switch key {
	case "description":
		if s.Description == nil || src.over {
			s.Description = value
		}
	case "default":
		if s.Default == nil || src.over {
			s.Default = value
		}
	case "nullable", "x-nullable":
		s.Nullable = value.IsTrue() || s.Nullable && !src.over
	case "readOnly":
		s.ReadOnly = value.IsTrue() || s.ReadOnly && !src.over
	case "writeOnly":
		s.WriteOnly = s.WriteOnly || value.IsTrue()
	case "xml":
		s.XMLName = cmp.Or(s.XMLName, value.Get("name").Text())
	case "deprecated":
		s.Deprecated = s.Deprecated || value.IsTrue()
	case "format":
		if s.Format == "" || src.over || value.Text() == "password" {
			s.Format = value.Text()
		}
	default:
		return false
	}
	return true
}

func (r *reader) constraint(key string, value *jsontree.Node, src source) {
	s := r.shape
	switch key {
	case "type":
		r.types(value, src.over)
	case "enum":
		r.narrow(value.Items(), src.over)
	case "const":
		r.narrow([]jsontree.Member{{Value: value}}, src.over)
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + key[1:]; src.node.Get(exclusive).IsTrue() {
			key = exclusive
		}
		r.limit(key, value, src.over)
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems",
		"minProperties", "maxProperties", "pattern", "uniqueItems":
		r.limit(key, value, src.over)
	case "contentEncoding":
		s.RawBytes = strings.EqualFold(value.Text(), "binary")
	case "contentMediaType":
		if src.node.Get("contentEncoding") == nil {
			s.MediaType = value.Text()
		}
	case "discriminator":
		s.Discriminated, s.Derived = true, r.parents > 0 && (s.Derived || !s.Discriminated)
		if src.file != nil && !s.Derived {
			s.discriminators = append(s.discriminators, src)
		}
	case "anyOf", "oneOf":
		r.union(value, src)
	case "items", "prefixItems":
		if value.Kind() != jsontree.Array {
			s.Items = r.extend(s.Items, value, src)
		} else if s.Prefix == nil {
			s.Prefix = r.schemas(value, src)
		}
	default:
		r.objectKeyword(key, value, src)
	}
}

func (r *reader) objectKeyword(key string, value *jsontree.Node, src source) {
	s := r.shape
	switch key {
	case "properties":
		s.indexProperties()
		s.Properties = slices.Grow(s.Properties, len(value.Fields()))
		for _, m := range value.Fields() {
			if i := s.propertyIndex(m.Key); i >= 0 {
				s.Properties[i].Schema = r.extend(s.Properties[i].Schema, m.Value, src)
				continue
			}
			s.addProperty(Property{m.Key, s.set.Schema(m.Value, src.file)})
		}
	case "patternProperties":
		for _, m := range value.Fields() {
			s.PatternProperties = append(s.PatternProperties, Property{m.Key, s.set.Schema(m.Value, src.file)})
		}
	case "required":
		for _, item := range value.Items() {
			if item.Value.Kind() != jsontree.Null && !item.Value.IsContainer() {
				s.Required = append(s.Required, item.Value.Text())
			}
		}
	case "unevaluatedProperties":
		r.unevaluated = r.unevaluated || value.Text() == "false"
	case "additionalProperties":
		switch {
		case value.Text() == "false":
			s.Closed = true
		case value.Kind() == jsontree.Object:
			s.Open, s.Additional = true, r.extend(s.Additional, value, src)
		default:
			s.Open = true
		}
	}
}

func (r *reader) extend(existing *Schema, node *jsontree.Node, src source) *Schema {
	if src.over {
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

func (r *reader) union(list *jsontree.Node, src source) {
	for _, item := range list.Items() {
		if ref := item.Value.Get("$ref"); ref != nil && src.file != nil {
			// A parent that lists its children says nothing more to the child that extends it.
			if target, _, err := src.file.Resolve(ref.Text()); err == nil && target != src.node && r.seen[target] {
				return
			}
		}
	}
	if branches := r.schemas(list, src); branches != nil {
		r.shape.Unions = append(r.shape.Unions, branches)
	}
}

func (r *reader) types(value *jsontree.Node, over bool) {
	var types Types
	for _, name := range value.Texts() {
		switch strings.ToLower(name) {
		case "string":
			types |= String
		case "file":
			types, r.shape.Format = types|String, "binary"
		case "number":
			types |= Number | Integer
		case "integer":
			types |= Integer
		case "boolean":
			types |= Boolean
		case "array":
			types |= Array
		case "object":
			types |= Object
		case "null", "": // YAML reads an unquoted null as no text
			types |= Null
		}
	}
	if both := r.shape.Types & types; r.shape.Types == 0 || over {
		r.shape.Types = types
	} else if both != 0 {
		r.shape.Types = both
	}
}

// narrow leaves the values that every enum so far has.
func (r *reader) narrow(items []jsontree.Member, over bool) {
	s := r.shape
	values := make([]*jsontree.Node, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	if s.Enum != nil && !over {
		if r.enum == nil {
			r.enum = map[string]bool{}
			for _, value := range s.Enum {
				r.enum[value.Canonical()] = true
			}
		}
		values = slices.DeleteFunc(values, func(value *jsontree.Node) bool { return !r.enum[value.Canonical()] })
	}
	if len(values) == 0 {
		return
	}
	s.Enum, r.enum = values, nil
	// A profile's list is the whole list, even for a field that the document lets be null.
	if over && !slices.ContainsFunc(values, isNull) {
		s.Nullable, s.Types = false, s.Types&^Null
	}
}

func isNull(value *jsontree.Node) bool { return value.Kind() == jsontree.Null }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func distinct(names []string) []string {
	if len(names) < 2 {
		return names
	}
	unseen := setOf(names)
	return slices.DeleteFunc(names, func(name string) bool {
		seen := !unseen[name]
		delete(unseen, name)
		return seen
	})
}

// limit keeps a bound if it is well formed.
func (r *reader) limit(key string, value *jsontree.Node, over bool) {
	const longestBound = 1000
	switch {
	case key == "pattern" || key == "uniqueItems":
		if value.Text() == "" || key == "uniqueItems" && !value.IsTrue() {
			return
		}
	case len(value.Text()) > longestBound || !jsontree.IsNumber(value.Text()):
		return
	default:
		number := jsontree.NewNumber(value.Text()).Decimal()
		isCount := !strings.HasSuffix(key, "imum") && key != "multipleOf"
		if isCount && (number.Sign() < 0 || !number.IsInteger()) || key == "multipleOf" && number.Sign() <= 0 {
			return
		}
		value = jsontree.NewNumber(number.Plain())
	}
	if over {
		r.shape.Limits = slices.DeleteFunc(r.shape.Limits, func(m jsontree.Member) bool { return m.Key == key })
	}
	r.shape.Limits = append(r.shape.Limits, jsontree.Member{Key: key, Value: value})
}

// finish fills in the type where a document only implies it, and repairs common slips.
func (r *reader) finish() *Shape {
	s := r.shape
	// A variant or a condition may declare further fields.
	s.Closed = s.Closed || r.unevaluated && !s.Open && s.Unions == nil && s.rules == nil
	s.Open = s.Open && !s.Closed
	s.Required = distinct(s.Required)
	if s.Is(Array) && s.Enum != nil && !slices.ContainsFunc(s.Enum, (*jsontree.Node).IsContainer) {
		s.Items = s.Items.Over(jsontree.NewObject(jsontree.Member{Key: "enum", Value: jsontree.NewArray(s.Enum...)}))
		s.Enum = nil
	}
	if s.Types == 0 && s.Unions == nil {
		switch {
		case s.Properties != nil || s.Additional != nil:
			s.Types = Object
		case s.Items != nil || s.Prefix != nil:
			s.Types = Array
		case s.Format == "binary":
			s.Types = String
		default:
			for _, value := range s.Enum {
				s.Types |= typeOf(value)
			}
		}
	}
	s.Enum = retype(s.Enum, s)
	return s
}

// retype drops repeats from an enum, and gives its values the schema's type: YAML
// turns an unquoted 1.0 or true into something that a string could never equal.
func retype(enum []*jsontree.Node, s *Shape) []*jsontree.Node {
	if enum == nil {
		return nil
	}
	var kept []*jsontree.Node
	seen := make(map[string]bool, len(enum))
	for _, value := range enum {
		if value.Kind() != jsontree.Null && !s.Allows(typeOf(value)) {
			value = cmp.Or(convert(value, s, true), value)
		}
		if key := value.Canonical(); !seen[key] {
			seen[key] = true
			kept = append(kept, value)
		}
	}
	return kept
}
