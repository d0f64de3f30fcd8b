package tool

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// guard is a profile's guard, and whether its names must all fit the operation.
type guard struct {
	profile.Guards
	// from is the match that it came through, whose other operations may have the names.
	from *profile.Tool
}

// guards returns all that restricts a tool: its entry's, every match's that selects its
// operation, and those that the profiles extended put on that operation.
func (s *selector) guards(t *Tool) []guard {
	var guards []guard
	add := func(e *profile.Tool) {
		for _, g := range e.AllGuards() {
			if guards = append(guards, guard{Guards: g}); e.Match != nil {
				guards[len(guards)-1].from = e
			}
		}
	}
	entries := s.selected[t.Operation]
	isEarlier := func(e *profile.Tool) bool { return e.Layer < t.Entry.Layer && e.Match == nil }
	isOwnOrOpen := func(e *profile.Tool) bool {
		return isEarlier(e) && (e.Name != "" && e.Name == t.Entry.Name && len(t.Entry.Earlier) > 0 || len(e.AllGuards()) == 0 && !e.Dropped)
	}
	for _, e := range entries {
		if e != t.Entry && (e.Match != nil || isEarlier(e) && !slices.ContainsFunc(entries, isOwnOrOpen)) {
			add(e)
		}
	}
	add(t.Entry)
	return guards
}
