package tool

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// guardsOf returns the entries whose guards hold for a tool: every match that selects its
// operation, those that the profiles extended have on that operation, and its own.
func (s *selector) guardsOf(t *Tool) []*profile.Tool {
	below := s.inheritsBelow(t, func(e *profile.Tool) bool { return len(e.Guarded()) > 0 })
	var guards []*profile.Tool
	for _, e := range s.selected[t.Operation] {
		if e != t.Entry && (e.Match != nil || e.Layer < below) {
			guards = append(guards, e.Guarded()...)
		}
	}
	return append(guards, t.Entry.Guarded()...)
}

// inheritsBelow returns the layer below which a tool takes on the restrictions of every entry for its operation.
// That is its own layer, unless an earlier one has the entry that it succeeds, or serves the operation with no
// restriction. The tool then allows no more than that entry did.
func (s *selector) inheritsBelow(t *Tool, restricts func(*profile.Tool) bool) int {
	below := t.Entry.Layer
	for _, e := range s.selected[t.Operation] {
		if e.Match != nil || e.Layer >= below {
			continue
		}
		isServed := !e.Dropped && !s.profile.Drops(s.defaultedName(e, t.Operation), e)
		if t.Entry.Succeeds(e) || isServed && !restricts(e) {
			below = e.Layer
		}
	}
	return below
}

// tightened returns a tool's entry with the cautious hints, result programs and secret keys that the profiles
// extended give its operation. Otherwise a new name for the operation would get around them.
func (s *selector) tightened(t *Tool) *profile.Tool {
	below := s.inheritsBelow(t, (*profile.Tool).Restricts)
	if below == 0 {
		return t.Entry
	}
	entries := s.selected[t.Operation]
	entry := *t.Entry
	hasProgramFrom := map[int]bool{}
	for _, e := range slices.Backward(entries) {
		// A successor has taken all of this on already.
		if e.Layer >= below || slices.ContainsFunc(entries, func(later *profile.Tool) bool { return later.Succeeds(e) }) {
			continue
		}
		// Two programs of one file are two views of the reply, and neither can read the other's output.
		earlier := *e
		if hasProgramFrom[e.Layer] {
			earlier.Result.JQ = ""
		}
		if earlier.Result.JQ != "" {
			hasProgramFrom[e.Layer] = true
		}
		entry.Tighten(&earlier)
	}
	return &entry
}

// mayEscape refuses a new tool that may be on an operation which the profile
// extended guards, under an operationId that the document no longer has.
func (s *selector) mayEscape(t *Tool) error {
	for _, lost := range s.lost {
		wasKnown := func(e *profile.Tool) bool { return e.Layer <= lost.Layer && e.Match == nil }
		if lost.Layer < t.Entry.Layer && !slices.ContainsFunc(s.selected[t.Operation], wasKnown) {
			return fmt.Errorf("it may be the operation that %s guards as %s, which the document no longer has; "+
				"correct that entry, or drop its tool", lost.At, lost.Operation)
		}
	}
	return nil
}
