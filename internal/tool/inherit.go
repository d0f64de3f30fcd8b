package tool

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// guardsOf returns the entries whose guards hold for a tool: every match that selects its
// operation, those that the profiles extended have on that operation, and its own.
func (s *selector) guardsOf(t *Tool) []*profile.Tool {
	inheritsAll := !s.hasWayPast(t, func(e *profile.Tool) bool { return len(e.Guarded()) > 0 })
	var guards []*profile.Tool
	for _, e := range s.selected[t.Operation] {
		if e == t.Entry {
			continue
		}
		if e.Match != nil || inheritsAll && e.Layer < t.Entry.Layer {
			guards = append(guards, e.Guarded()...)
		}
	}
	return append(guards, t.Entry.Guarded()...)
}

// hasWayPast reports whether a tool need not take the restrictions of every entry that the profiles extended
// have for its operation: it has taken the place of one of them, or one that is served restricts nothing.
func (s *selector) hasWayPast(t *Tool, restricts func(*profile.Tool) bool) bool {
	return slices.ContainsFunc(s.selected[t.Operation], func(e *profile.Tool) bool {
		if e.Match != nil || e.Layer >= t.Entry.Layer {
			return false
		}
		if restricts(e) {
			return t.Entry.Replaces && e.Name == t.Entry.Name
		}
		return !e.Dropped || t.Entry.Replaces && e.Name == t.Entry.Name
	})
}

// tightened returns a tool's entry with the cautious hints, result program and secret keys that the profiles
// extended give its operation. Otherwise a new name for the operation would get around them.
func (s *selector) tightened(t *Tool) *profile.Tool {
	if t.Entry.Layer == 0 || s.hasWayPast(t, (*profile.Tool).Restricts) {
		return t.Entry
	}
	entry := *t.Entry
	hasProgram := false
	for _, e := range slices.Backward(s.selected[t.Operation]) {
		if e.Layer >= entry.Layer {
			continue
		}
		// Two programs are two views of the reply, and neither can read the other's output. One is enough.
		earlier := *e
		if hasProgram {
			earlier.Result.JQ = ""
		}
		hasProgram = hasProgram || earlier.Result.JQ != ""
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
