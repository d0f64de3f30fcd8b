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
//
// The result shares with the value all that did not change, and keeps the order of its members.
func (s *Schema) Fit(name string, value *jsontree.Node, leniency Leniency) (*jsontree.Node, []string) {
	f := newFitter(name, leniency)
	value = f.fit(s, value)
	if f.work.gaveUp != "" {
		return value, []string{f.work.here().String() + ": " + f.work.gaveUp}
	}
	var faults []string
	for _, found := range f.faults {
		faults = append(faults, found.String())
	}
	return value, distinct(faults)
}

// AllowsNull reports whether null is a value of the schema, and not a way to leave it out.
func (s *Schema) AllowsNull() bool {
	f := newFitter("", Exact)
	return f.passes(s, jsontree.NewNull()) && f.work.gaveUp == ""
}

// fitter checks and converts a value, and collects its faults.
type fitter struct {
	work     *work
	leniency Leniency
	// isTrial is true for a fit made aside, which stops at its first fault.
	isTrial bool
	faults  []*fault
}

func newFitter(name string, leniency Leniency) fitter {
	return fitter{work: &work{trail: []step{fieldStep(name)}}, leniency: leniency}
}

// check fits a value to one shape: first its type and its members, which may change it, and then the rest.
func (f *fitter) check(s *Shape, value *jsontree.Node) *jsontree.Node {
	if isNull(value) && s.Nullable {
		return value
	}
	if s.Never {
		f.fail("no value is allowed here")
		return value
	}
	if !s.Allows(typeOf(value)) {
		converted := f.convert(value, s)
		if converted == nil {
			f.fail("must be %s, not %s", lazyText(s.typeList), value.Kind())
			return value
		}
		value = converted
	}
	switch value.Kind() {
	case jsontree.Number:
		value = spellInteger(s, value)
	case jsontree.Array:
		value = f.fitItems(s, value)
	case jsontree.Object:
		value = f.fitFields(f.asSubtype(s, value), value)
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
	for _, a := range s.assertions {
		f.checkAssertions(s, a, value)
	}
	return value
}

func (s *Shape) typeList() string { return strings.Join(s.accepted().appendNames(nil), " or ") }

// spellInteger writes 1.0e2 as 100 where only an integer is allowed, since many servers read nothing else as one.
func spellInteger(s *Shape, number *jsontree.Node) *jsontree.Node {
	if s.Allows(Number) || isPlainInteger(number) {
		return number
	}
	digits := number.Decimal().Plain()
	if strings.Contains(digits, "e") { // too long to write out
		return number
	}
	return jsontree.NewNumber(digits)
}

// convert decodes a string only once, so that every trial of it sees the same nodes.
func (f *fitter) convert(value *jsontree.Node, s *Shape) *jsontree.Node {
	if f.leniency == Exact {
		return nil
	}
	known := f.work.decoded[value]
	if known != nil && s.Allows(typeOf(known)) {
		return known
	}
	converted := convert(value, s, f.leniency)
	if converted.IsContainer() {
		put(&f.work.decoded, value, converted)
	}
	return converted
}

// convert returns the value in a type that the shape allows, or nil.
func convert(value *jsontree.Node, s *Shape, leniency Leniency) *jsontree.Node {
	const deepestInAString = 100
	kind := value.Kind()
	if kind == jsontree.String {
		decoded, err := jsontree.ParseUnique([]byte(value.Text()), deepestInAString)
		if err != nil || !s.Allows(typeOf(decoded)) {
			return nil
		}
		return decoded
	}
	standsForText := kind == jsontree.Number || kind == jsontree.Bool && leniency == AsParameter
	if standsForText && s.Allows(String) {
		return jsontree.NewString(value.Text())
	}
	return nil
}

// revision changes a container's members, and copies it only if one does change.
type revision struct {
	original *jsontree.Node
	members  []jsontree.Member // nil until the first change
}

// replace gives a member a value in place of its old one, or removes it for nil.
func (r *revision) replace(i int, old, value *jsontree.Node) {
	if value == old {
		return
	}
	if r.members == nil {
		r.members = slices.Clone(r.original.Members())
	}
	r.members[i].Value = value
}

func (r *revision) result() *jsontree.Node {
	if r.members == nil {
		return r.original
	}
	kept := slices.DeleteFunc(r.members, func(m jsontree.Member) bool { return m.Value == nil })
	return jsontree.NewContainer(r.original.Kind(), kept)
}

func (f *fitter) fitItems(s *Shape, array *jsontree.Node) *jsontree.Node {
	if s.Items == nil && s.Prefix == nil {
		return array
	}
	if !f.work.meetsValueAgain() {
		if loan := array.Lend(); loan != nil {
			return f.fitLentItems(s, array, loan)
		}
	}
	revised := revision{original: array}
	for i, item := range array.Members() {
		revised.replace(i, item.Value, f.fitItem(s, i, item.Value))
		if f.isOver() {
			break
		}
	}
	return revised.result()
}

// fitLentItems never holds a long array whole, and leaves one that fits to be sent as it was written.
func (f *fitter) fitLentItems(s *Shape, array *jsontree.Node, loan *jsontree.Loan) *jsontree.Node {
	revised := revision{original: array}
	for i, item := range loan.Items() {
		rememberedBefore := f.work.rememberedNodes()
		fitted := f.fitItem(s, i, item)
		if fitted != item || f.work.rememberedNodes() > rememberedBefore {
			loan.Keep()
		}
		revised.replace(i, item, fitted)
		if f.isOver() {
			break
		}
	}
	return revised.result()
}

func (f *fitter) fitItem(s *Shape, index int, item *jsontree.Node) *jsontree.Node {
	schema := s.Items
	if index < len(s.Prefix) {
		schema = s.Prefix[index]
	}
	f.work.enter(step{index: index})
	fitted := f.fit(schema, item)
	f.work.leave()
	return fitted
}

func (f *fitter) fitFields(s *Shape, object *jsontree.Node) *jsontree.Node {
	describesFields := s.Properties != nil || s.PatternProperties != nil || s.Additional != nil
	if !describesFields && s.Required == nil && !s.Closed {
		return object // which then need not be opened
	}
	revised := revision{original: object}
	for i, m := range object.Members() {
		f.work.enter(fieldStep(m.Key))
		revised.replace(i, m.Value, f.fitField(s, m.Key, m.Value))
		f.work.leave()
		if f.isOver() {
			return object
		}
	}
	object = revised.result()
	f.checkRequired(s, object)
	return object
}

// checkRequired does not ask for a readOnly field, which only replies have.
func (f *fitter) checkRequired(s *Shape, object *jsontree.Node) {
	if len(s.Required) == 0 {
		return
	}
	find := func(name string) *jsontree.Node { return object.Get(name) }
	if len(s.Required) > fewValues {
		find = object.Finder(len(s.Required))
	}
	for _, name := range s.Required {
		if f.isFull() {
			return
		}
		f.work.steps++
		if find(name) != nil {
			continue
		}
		property, _ := s.Property(name)
		if property == nil || !property.Shape().ReadOnly {
			f.failAt(name, "is required")
		}
	}
}

// fitField returns nil for a field that should be left out.
func (f *fitter) fitField(s *Shape, key string, value *jsontree.Node) *jsontree.Node {
	schema, isDeclared := s.Property(key)
	for _, p := range s.PatternProperties {
		switch f.match(s, p.Name, key) {
		case matched:
			isDeclared = true
			value = f.fit(p.Schema, value)
		case undecided:
			isDeclared = true
		}
	}
	switch {
	case !isDeclared && s.Closed:
		f.fail("is not a known field%s", s.suggest(key))
		return value
	case !isDeclared:
		return f.fit(s.Additional, value)
	case f.standsForAbsent(s, key, schema, value):
		return nil
	}
	return f.fit(schema, value)
}

func (s *Shape) suggest(key string) lazyText {
	return func() string {
		names := make([]string, len(s.Properties))
		for i, p := range s.Properties {
			names[i] = p.Name
		}
		return words.Suggest(key, names)
	}
}

// standsForAbsent reports whether a field's value is the null that clients
// send for an optional field that they do not mean.
func (f *fitter) standsForAbsent(parent *Shape, key string, schema *Schema, value *jsontree.Node) bool {
	if !isNull(value) || f.leniency == Exact || f.requires(parent, key) {
		return false
	}
	return !f.passes(schema, value)
}

func (f *fitter) requires(s *Shape, key string) bool {
	if len(s.Required) <= fewProperties {
		return slices.Contains(s.Required, key)
	}
	if f.work.required[s] == nil {
		put(&f.work.required, s, setOf(s.Required))
	}
	return f.work.required[s][key]
}
