package schema

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// run is what the trials of one Fit share. What it remembers keeps the work linear in the value.
type run struct {
	trail    []step
	places   []*place // for the start of the trail
	outcomes map[attempt]outcome
	decoded  map[*jsontree.Node]*jsontree.Node
	required map[*Shape]map[string]bool
	enums    map[*Shape]map[int]bool
	identities

	steps, depth int
	matching     time.Duration // spent on patterns
	gaveUp       string        // why, if it did
}

type attempt struct {
	shape    *Shape
	value    *jsontree.Node
	leniency Leniency
	isTrial  bool
}

type outcome struct {
	value *jsontree.Node
	fault *fault // the first
}

// put makes the map if need be; most values are fitted without one.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// fit checks a value against a schema, unless it has done so before at some cost.
func (f *fitter) fit(schema *Schema, value *jsontree.Node) *jsontree.Node {
	const mostSteps, deepest, worthRemembering, bytesPerStep = 12_000_000, 20_000, 32, 256
	if f.steps++; f.steps > mostSteps || f.depth > deepest {
		f.gaveUp = "takes too much work to check against its schema; send a smaller value"
	}
	if schema == nil || f.isOver() {
		return value
	}
	key := attempt{schema.Shape(), value, f.leniency, f.isTrial}
	mayLoop := key.shape.Unions != nil || key.shape.rules != nil
	if !mayLoop && !value.IsContainer() && len(value.Source()) < bytesPerStep {
		return f.check(key.shape, value) // cheaper than looking it up
	}
	if known, ok := f.outcomes[key]; ok {
		f.add(known.fault)
		return known.value
	}
	if mayLoop {
		put(&f.outcomes, key, outcome{value, &fault{place: f.here(), format: "its schema refers to itself"}})
	}
	steps, faults := f.steps, len(f.faults)
	if !value.IsContainer() {
		f.steps += len(value.Source()) / bytesPerStep
	}
	f.depth++
	result := outcome{value: f.check(key.shape, value)}
	f.depth--
	if len(f.faults) > faults {
		result.fault = f.faults[faults]
	}
	if f.steps-steps >= worthRemembering {
		put(&f.outcomes, key, result)
	} else if mayLoop {
		delete(f.outcomes, key)
	}
	return result.value
}

// try fits a value aside, to its first fault.
func (f *fitter) try(s *Schema, value *jsontree.Node, leniency Leniency) outcome {
	aside := fitter{run: f.run, leniency: leniency, isTrial: true}
	result := outcome{value: aside.fit(s, value)}
	if aside.faults != nil {
		result.fault = aside.faults[0]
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

func (ids *identities) identify(value *jsontree.Node) int {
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
	text := []byte(value.Kind().Brackets())
	for _, m := range members {
		text = binary.AppendUvarint(jsontree.AppendQuote(text, m.Key), uint64(ids.identify(m.Value)))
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
