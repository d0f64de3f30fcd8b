package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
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
	f := fitter{leniency: leniency, limit: MostFaults, run: &run{place: []step{{key: name, index: -1}}}}
	if value = f.fit(s.Shape(), value); f.timedOut {
		f.fail("took too long to check against its pattern; send a shorter value")
	}
	return value, f.faults
}

// AllowsNull reports whether null is a value of the schema, and not a way to leave it out.
func (s *Schema) AllowsNull() bool {
	_, faults := s.Fit("", jsontree.NewNull(), Exact)
	return faults == nil
}

type fitter struct {
	*run
	leniency Leniency
	limit    int
	faults   []string
}

// run is what the trials of one Fit share.
type run struct {
	place    []step
	trials   map[trial]*outcome
	matching time.Duration // spent on patterns
	timedOut bool
}

type step struct {
	key   string
	index int
}

type trial struct {
	shape    *Shape
	value    *jsontree.Node
	leniency Leniency
}

type outcome struct {
	value *jsontree.Node
	fault string
}

func (f *fitter) fail(format string, args ...any) {
	if f.isFull() {
		return
	}
	var place strings.Builder
	for _, s := range f.place {
		switch {
		case s.index >= 0:
			place.WriteString("[" + strconv.Itoa(s.index) + "]")
		case place.Len() > 0:
			place.WriteByte('.')
			fallthrough
		default:
			place.WriteString(plain.Clip(s.key, 80))
		}
	}
	f.faults = append(f.faults, cmp.Or(place.String(), "arguments")+": "+fmt.Sprintf(format, args...))
}

func (f *fitter) isFull() bool { return len(f.faults) >= f.limit }

func (f *fitter) at(s step, do func()) {
	f.place = append(f.place, s)
	do()
	f.place = f.place[:len(f.place)-1]
}

func (f *fitter) fit(s *Shape, value *jsontree.Node) *jsontree.Node {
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
			converted = convert(value, s, f.leniency == AsParameter)
		}
		if converted == nil {
			f.fail("must be %s, not %s", strings.Join(s.Types.names(), " or "), value.Kind())
			return value
		}
		value = converted
	}
	switch value.Kind() {
	case jsontree.Number:
		if !s.Allows(Number) && strings.ContainsAny(value.Text(), ".eE") {
			value = jsontree.NewNumber(value.Decimal().Plain())
		}
	case jsontree.Array:
		value = f.fitItems(s, value)
	case jsontree.Object:
		value = f.fitFields(s, value)
	}
	for _, union := range s.Unions {
		value = f.fitUnion(union, value)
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
		f.at(step{index: i}, func() { result.set(i, f.fit(schema.Shape(), item.Value)) })
		if f.limit == 1 && f.isFull() {
			break
		}
	}
	return result.node()
}

func (f *fitter) fitFields(s *Shape, object *jsontree.Node) *jsontree.Node {
	result := rebuilt{original: object}
	for i, m := range object.Members() {
		f.at(step{m.Key, -1}, func() { result.set(i, f.fitField(s, m.Key, m.Value)) })
		if f.limit == 1 && f.isFull() {
			return object
		}
	}
	object = result.node()
	for _, name := range s.Required {
		if property, _ := s.Property(name); object.Get(name) == nil && !property.Shape().ReadOnly {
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
				value = f.fit(p.Schema.Shape(), value)
			}
		}
	}
	switch {
	case !declared && s.Closed && !f.isFull():
		names := make([]string, len(s.Properties))
		for i, p := range s.Properties {
			names[i] = p.Name
		}
		f.fail("is not a known field%s", words.Suggest(key, names))
	case !declared:
		schema = s.Additional
	case value.Kind() == jsontree.Null && f.leniency != Exact && !slices.Contains(s.Required, key) && !schema.AllowsNull():
		return nil
	}
	if schema == nil {
		return value
	}
	return f.fit(schema.Shape(), value)
}

// try fits a value aside, to its first fault. Remembering trials keeps nested and cyclic unions polynomial.
func (f *fitter) try(s *Schema, value *jsontree.Node, leniency Leniency) outcome {
	key := trial{s.Shape(), value, leniency}
	if known := f.trials[key]; known != nil {
		return *known
	}
	result := &outcome{value, "its schema refers to itself"}
	if value.IsContainer() || key.shape.Unions != nil || key.shape.rules != nil {
		if f.trials == nil {
			f.trials = map[trial]*outcome{}
		}
		f.trials[key] = result
	}
	aside := fitter{run: f.run, leniency: leniency, limit: 1}
	*result = outcome{aside.fit(key.shape, value), strings.Join(aside.faults, "")}
	return *result
}

func (f *fitter) fitUnion(branches []*Schema, value *jsontree.Node) *jsontree.Node {
	var reasons []string
	for _, leniency := range slices.Compact([]Leniency{Exact, f.leniency}) {
		reasons = reasons[:0]
		for _, branch := range branches {
			// A string stays a string where a variant allows one, even if it is no valid one.
			if leniency != Exact && value.Kind() == jsontree.String && !branch.Shape().Allows(String) && allowsAnyString(branches) {
				continue
			}
			result := f.try(branch, value, leniency)
			if result.fault == "" {
				return result.value
			}
			reasons = append(reasons, result.fault)
		}
	}
	likely := slices.DeleteFunc(slices.Clone(branches), func(b *Schema) bool { return !resembles(b.Shape(), value) })
	if before := len(f.faults); len(likely) == 1 && likely[0].Shape().Unions == nil && f.limit > 1 {
		if value = f.fit(likely[0].Shape(), value); len(f.faults) > before {
			return value
		}
	}
	f.fail("fits none of its forms (%s)", plain.Clip(strings.Join(slices.Compact(reasons), "; or "), 600))
	return value
}

func allowsAnyString(branches []*Schema) bool {
	return slices.ContainsFunc(branches, func(b *Schema) bool { return b.Shape().Types&String != 0 && b.Shape().Enum == nil })
}

// resembles reports whether a value was probably meant for this variant: its type and its tag agree.
func resembles(s *Shape, value *jsontree.Node) bool {
	for _, p := range s.Properties {
		if tag, given := p.Schema.Shape().Enum, value.Get(p.Name); len(tag) == 1 && given != nil && !jsontree.Equal(tag[0], given) {
			return false
		}
	}
	return s.Allows(typeOf(value))
}
