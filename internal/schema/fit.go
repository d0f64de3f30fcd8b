package schema

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// MostFaults bounds the faults reported for one value.
const MostFaults = 25

// Leniency is how far a value may be converted to fit.
type Leniency uint8

// The leniencies.
const (
	// Exact converts nothing.
	Exact Leniency = iota
	// AsBody decodes strings that hold the expected JSON, takes numbers for strings,
	// and drops a null that stands for an absent field.
	AsBody
	// AsParameter also takes booleans for strings, since both are sent as the same text.
	AsParameter
)

// Fit returns the value as it should be sent, and what is wrong with it. Each fault
// starts with its place below name, and none repeats a value, which may be a secret.
func (s *Schema) Fit(name string, value *jsontree.Node, leniency Leniency) (*jsontree.Node, []string) {
	f := fitter{leniency: leniency, run: &run{trail: []step{{key: name, index: -1}}}}
	if value = f.fit(s, value); f.gaveUp != "" {
		f.faults = []*fault{{place: f.here(), format: "%s", args: []any{f.gaveUp}}}
	}
	var faults []string
	for _, found := range f.faults {
		faults = append(faults, found.String())
	}
	return value, distinct(faults)
}

// AllowsNull reports whether null is a value of the schema, and not a way to leave it out.
func (s *Schema) AllowsNull() bool {
	_, faults := s.Fit("", jsontree.NewNull(), Exact)
	return faults == nil
}

type fitter struct {
	*run
	leniency Leniency
	// isTrial is true for a fit made aside, which stops at its first fault.
	isTrial bool
	faults  []*fault
}

func (f *fitter) check(s *Shape, value *jsontree.Node) *jsontree.Node {
	if value.Kind() == jsontree.Null && s.Nullable {
		return value
	}
	if s.Never {
		f.fail("no value is allowed here")
		return value
	}
	if !s.Allows(typeOf(value)) {
		var converted *jsontree.Node
		if f.leniency != Exact {
			converted = f.convert(value, s)
		}
		if converted == nil {
			f.fail("must be %s, not %s", s.Types.orList(), value.Kind())
			return value
		}
		value = converted
	}
	switch value.Kind() {
	case jsontree.Number:
		if !s.Allows(Number) && strings.ContainsAny(value.Text(), ".eE") {
			if digits := value.Decimal().Plain(); !strings.Contains(digits, "e") {
				value = jsontree.NewNumber(digits)
			}
		}
	case jsontree.Array:
		value = f.fitItems(s, value)
	case jsontree.Object:
		value = f.fitFields(s, value)
	}
	for _, union := range s.Unions {
		if !f.isOver() {
			value = f.fitUnion(union, value)
		}
	}
	if f.isFull() {
		return value
	}
	f.checkEnum(s, value)
	f.checkLimits(s, value)
	f.checkRules(s, value)
	return value
}

func typeOf(value *jsontree.Node) Types {
	if value.Kind() == jsontree.Number && (!strings.ContainsAny(value.Text(), ".eE") || value.Decimal().IsInteger()) {
		return Integer
	}
	return [...]Types{jsontree.Null: Null, jsontree.Bool: Boolean, jsontree.Number: Number,
		jsontree.String: String, jsontree.Array: Array, jsontree.Object: Object}[value.Kind()]
}

func (t Types) names() []string {
	if t&Number != 0 {
		t &^= Integer
	}
	var names []string
	for i, name := range [...]string{"string", "number", "integer", "boolean", "array", "object", "null"} {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (t Types) orList() later { return func() string { return strings.Join(t.names(), " or ") } }

// convert decodes a string once, so that every trial of it sees the same nodes.
func (f *fitter) convert(value *jsontree.Node, s *Shape) *jsontree.Node {
	decoded := f.decoded[value]
	if decoded != nil && s.Allows(typeOf(decoded)) {
		return decoded
	}
	if decoded = convert(value, s, f.leniency == AsParameter); decoded.IsContainer() {
		put(&f.decoded, value, decoded)
	}
	return decoded
}

// convert returns the value in a type that the shape allows, or nil.
func convert(value *jsontree.Node, s *Shape, booleanAsText bool) *jsontree.Node {
	const deepestInAString = 100
	switch kind := value.Kind(); {
	case kind == jsontree.String:
		decoded, err := jsontree.ParseUnique([]byte(value.Text()), deepestInAString)
		if err == nil && s.Allows(typeOf(decoded)) {
			return decoded
		}
	case s.Allows(String) && (kind == jsontree.Number || kind == jsontree.Bool && booleanAsText):
		return jsontree.NewString(value.Text())
	}
	return nil
}

// rebuilt changes a container's members, and copies it only if one does change.
type rebuilt struct {
	original *jsontree.Node
	members  []jsontree.Member
}

func (r *rebuilt) set(i int, value *jsontree.Node) {
	if r.members == nil && value != r.original.Members()[i].Value {
		r.members = slices.Clone(r.original.Members())
	}
	if r.members != nil {
		r.members[i].Value = value
	}
}

func (r *rebuilt) node() *jsontree.Node {
	if r.members == nil {
		return r.original
	}
	return jsontree.NewContainer(r.original.Kind(), slices.DeleteFunc(r.members, func(m jsontree.Member) bool { return m.Value == nil }))
}

func (f *fitter) fitItems(s *Shape, array *jsontree.Node) *jsontree.Node {
	if s.Items == nil && s.Prefix == nil {
		return array
	}
	result := rebuilt{original: array}
	for i, item := range array.Members() {
		schema := s.Items
		if i < len(s.Prefix) {
			schema = s.Prefix[i]
		}
		f.at(step{index: i}, func() { result.set(i, f.fit(schema, item.Value)) })
		if f.isOver() {
			break
		}
	}
	return result.node()
}

func (f *fitter) fitFields(s *Shape, object *jsontree.Node) *jsontree.Node {
	result := rebuilt{original: object}
	for i, m := range object.Members() {
		f.at(step{m.Key, -1}, func() { result.set(i, f.fitField(s, m.Key, m.Value)) })
		if f.isOver() {
			return object
		}
	}
	object = result.node()
	find := object.Finder(len(s.Required))
	for _, name := range s.Required {
		if f.isFull() {
			break
		}
		if f.steps++; find(name) != nil {
			continue
		}
		if property, _ := s.Property(name); property == nil || !property.Shape().ReadOnly {
			f.at(step{name, -1}, func() { f.fail("is required") })
		}
	}
	return object
}

// fitField returns nil for a field that should be left out.
func (f *fitter) fitField(s *Shape, key string, value *jsontree.Node) *jsontree.Node {
	schema, declared := s.Property(key)
	for _, p := range s.PatternProperties {
		if matches, known := f.matches(s, p.Name, key); matches || !known {
			declared = true
			if known {
				value = f.fit(p.Schema, value)
			}
		}
	}
	switch {
	case !declared && s.Closed:
		f.fail("is not a known field%s", later(func() string {
			names := make([]string, len(s.Properties))
			for i, p := range s.Properties {
				names[i] = p.Name
			}
			return words.Suggest(key, names)
		}))
	case !declared:
		schema = s.Additional
	case isNull(value) && f.leniency != Exact && !f.requires(s, key) && !f.passes(schema, value):
		return nil
	}
	return f.fit(schema, value)
}

func (f *fitter) requires(s *Shape, key string) bool {
	if len(s.Required) <= fewProperties {
		return slices.Contains(s.Required, key)
	}
	if f.required[s] == nil {
		put(&f.required, s, setOf(s.Required))
	}
	return f.required[s][key]
}

func (f *fitter) fitUnion(branches []*Schema, value *jsontree.Node) *jsontree.Node {
	// A string stays a string where a variant allows one, even if it is no valid one.
	staysText := value.Kind() == jsontree.String && allowsAnyString(branches)
	var reasons []*fault
	for _, leniency := range slices.Compact([]Leniency{Exact, f.leniency}) {
		reasons = reasons[:0]
		for _, branch := range branches {
			if leniency != Exact && staysText && !branch.Shape().Allows(String) {
				continue
			}
			result := f.try(branch, value, leniency)
			if result.fault == nil {
				return result.value
			}
			reasons = append(reasons, result.fault)
		}
	}
	if !f.isTrial {
		likely := slices.DeleteFunc(slices.Clone(branches), func(b *Schema) bool { return !resembles(b.Shape(), value) })
		if before := len(f.faults); len(likely) == 1 && likely[0].Shape().Unions == nil {
			if value = f.fit(likely[0], value); len(f.faults) > before {
				return value
			}
		}
	}
	f.fail("fits none of its forms (%s)", listed(reasons, "; or ", 600))
	return value
}

func allowsAnyString(branches []*Schema) bool {
	return slices.ContainsFunc(branches, func(b *Schema) bool { return b.Shape().Types&String != 0 && b.Shape().Enum == nil })
}

// resembles reports whether a value was probably meant for this variant: its type and its tag agree.
func resembles(s *Shape, value *jsontree.Node) bool {
	for _, m := range value.Fields() {
		if property, _ := s.Property(m.Key); property != nil {
			if tag := property.Shape().Enum; len(tag) == 1 && !jsontree.Equal(tag[0], m.Value) {
				return false
			}
		}
	}
	return s.Allows(typeOf(value))
}
