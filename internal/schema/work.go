package schema

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// work is what all the trials of one [Schema.Fit] share. What it remembers keeps the
// time linear in the value, and what it counts ends a check that would run away.
type work struct {
	// trail leads to the value being checked. places holds its start in the form that faults keep.
	trail  []step
	places []*place

	// repeating holds the attempts under way, from the outermost whose shape checks a value again.
	repeating []attempt
	// comparing counts the containers under way that will be compared whole, once their members are fitted.
	comparing int

	// A map whose keys hold a node must be counted in [work.rememberedNodes].
	outcomes map[attempt]outcome
	decoded  map[*jsontree.Node]*jsontree.Node // the JSON that a string holds
	required map[*Shape]map[string]bool
	enums    map[*Shape]map[int]bool // by identity
	extended map[extension]*Shape
	ids      identities

	steps, depth int
	// matching is the time spent on patterns.
	matching time.Duration
	// gaveUp is the reason, once the check has been abandoned.
	gaveUp string
}

// meetsValueAgain reports whether the current value may be read once more. It must then stay open, since
// what is known about a value is remembered by its node.
func (w *work) meetsValueAgain() bool { return len(w.repeating) > 0 || w.comparing > 0 }

// rememberedNodes counts the entries that are known by a value's node. Such a node must not be used for another value.
func (w *work) rememberedNodes() int { return len(w.outcomes) + len(w.decoded) + len(w.ids.byNode) }

// attempt is one check of a value against a shape.
type attempt struct {
	shape    *Shape
	value    *jsontree.Node
	leniency Leniency
	isTrial  bool
}

// outcome is the fitted value, and its first fault if it has any.
type outcome struct {
	value *jsontree.Node
	fault *fault
}

// The bounds on one Fit. A step is about one value checked, or bytesPerStep of a long string.
const (
	mostSteps    = 12_000_000
	deepestFit   = 20_000
	bytesPerStep = 256
)

// fit checks a value against a schema, and returns it as it should be sent.
func (f *fitter) fit(schema *Schema, value *jsontree.Node) *jsontree.Node {
	f.work.steps++
	if f.work.steps > mostSteps || f.work.depth > deepestFit {
		f.work.gaveUp = "takes too much work to check against its schema; send a smaller value"
	}
	if schema == nil || f.isOver() {
		return value
	}
	shape := schema.Shape()
	isSmall := !value.IsContainer() && len(value.Source()) < bytesPerStep
	switch {
	case shape.checksAgain():
		return f.checkOnce(shape, value)
	case isSmall:
		return f.check(shape, value) // cheaper than looking it up
	case len(f.work.repeating) > 0:
		return f.checkOnce(shape, value)
	}
	return f.checkNested(shape, value)
}

// checksAgain reports whether the shape applies more than one schema to a value or to a field of it.
// Only below such a shape can a value be met twice, or a schema lead back to itself.
func (s *Shape) checksAgain() bool {
	return s.Unions != nil || s.assertions != nil || s.PatternProperties != nil
}

// checkNested is check, and counts towards the bounds on work.
func (f *fitter) checkNested(shape *Shape, value *jsontree.Node) *jsontree.Node {
	if !value.IsContainer() {
		f.work.steps += len(value.Source()) / bytesPerStep
	}
	comparingBefore := f.work.comparing
	if shape.comparesWhole() {
		f.work.comparing++
	}
	f.work.depth++
	value = f.check(shape, value)
	f.work.depth--
	f.work.comparing = comparingBefore
	return value
}

// comparesWhole reports whether the shape compares a container, or its items, with other values.
func (s *Shape) comparesWhole() bool {
	isUnique := func(limit jsontree.Member) bool { return limit.Key == "uniqueItems" }
	return s.Enum != nil || slices.ContainsFunc(s.Limits, isUnique)
}

// checkOnce is check, but remembers an outcome that was costly, since unions try one value many times.
func (f *fitter) checkOnce(shape *Shape, value *jsontree.Node) *jsontree.Node {
	const worthRemembering = 32
	w := f.work
	key := attempt{shape: shape, value: value, leniency: f.leniency, isTrial: f.isTrial}
	if known, ok := w.outcomes[key]; ok {
		f.add(known.fault)
		return known.value
	}
	if w.isUnderWay(key) {
		f.fail("its schema refers to itself")
		return value
	}
	stepsBefore := w.steps
	faultsBefore := len(f.faults)
	w.repeating = append(w.repeating, key)
	result := outcome{value: f.checkNested(shape, value)}
	w.repeating = w.repeating[:len(w.repeating)-1]
	if len(f.faults) > faultsBefore {
		result.fault = f.faults[faultsBefore]
	}
	if len(w.repeating) > 0 && w.steps-stepsBefore >= worthRemembering {
		put(&w.outcomes, key, result)
	}
	return result.value
}

// isUnderWay reports whether an attempt has led back to itself. The attempts on its value are the last ones.
func (w *work) isUnderWay(key attempt) bool {
	for _, earlier := range slices.Backward(w.repeating) {
		if earlier.value != key.value {
			return false
		}
		if earlier == key {
			return true
		}
		w.steps++
	}
	return false
}

// try fits a value aside, to its first fault.
func (f *fitter) try(s *Schema, value *jsontree.Node, leniency Leniency) outcome {
	trial := fitter{work: f.work, leniency: leniency, isTrial: true}
	result := outcome{value: trial.fit(s, value)}
	if trial.faults != nil {
		result.fault = trial.faults[0]
	}
	return result
}

func (f *fitter) passes(s *Schema, value *jsontree.Node) bool {
	return f.try(s, value, Exact).fault == nil
}

// identities numbers values so that equal ones share a number. A container is read
// once, however many of the arrays around it must have unique items.
type identities struct {
	byText map[string]int
	byNode map[*jsontree.Node]int
}

func (ids *identities) of(value *jsontree.Node) int {
	if !value.IsContainer() {
		return ids.number(value.Canonical())
	}
	if id, ok := ids.byNode[value]; ok {
		return id
	}
	members := value.Members()
	if value.Kind() == jsontree.Object {
		members = slices.Clone(members)
		slices.SortStableFunc(members, func(a, b jsontree.Member) int { return strings.Compare(a.Key, b.Key) })
	}
	// A container's text has its members' numbers in place of their values.
	text := []byte(value.Kind().Brackets())
	for _, m := range members {
		text = jsontree.AppendQuote(text, m.Key)
		text = binary.AppendUvarint(text, uint64(ids.of(m.Value)))
	}
	id := ids.number(string(text))
	put(&ids.byNode, value, id)
	return id
}

func (ids *identities) number(text string) int {
	id, ok := ids.byText[text]
	if !ok {
		id = len(ids.byText)
		put(&ids.byText, text, id)
	}
	return id
}
