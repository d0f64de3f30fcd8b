package tool

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// guards returns the entries that restrict a tool: its own, every match that selects its
// operation, and those that the profiles extended have on that operation.
func (s *selector) guards(t *Tool) []*profile.Tool {
	var guards []*profile.Tool
	entries := s.selected[t.Operation]
	isEarlier := func(e *profile.Tool) bool { return e.Layer < t.Entry.Layer && e.Match == nil }
	isOwnOrOpen := func(e *profile.Tool) bool {
		return isEarlier(e) && (e.Name != "" && e.Name == t.Entry.Name && len(t.Entry.Earlier) > 0 || len(e.Guarded()) == 0 && !e.Dropped)
	}
	for _, e := range entries {
		if e != t.Entry && (e.Match != nil || isEarlier(e) && !slices.ContainsFunc(entries, isOwnOrOpen)) {
			guards = append(guards, e.Guarded()...)
		}
	}
	return append(guards, t.Entry.Guarded()...)
}

// mayEscape finds a new tool whose operation may be one that the profile extended guards under an operationId that is gone.
func (s *selector) mayEscape(t *Tool) error {
	for _, lost := range s.lost {
		isKnown := func(e *profile.Tool) bool { return e.Layer <= lost.Layer && e.Match == nil }
		if lost.Layer < t.Entry.Layer && !slices.ContainsFunc(s.selected[t.Operation], isKnown) {
			return fmt.Errorf("it may be the operation that %s guards as %s, which the document no longer has; correct that entry, or drop its tool", lost.At, lost.Operation)
		}
	}
	return nil
}

// checkFixed withholds a tool that fixes a value which another of its guards keeps out.
func (b *binder) checkFixed() {
	for _, fixed := range slices.Backward(b.Rules.Fixed) {
		for _, place := range fixed.Places {
			if key, other := b.contradiction(fixed, place); other != nil {
				b.withhold("fixed: %s at %s goes against the %s at %s, and no guard can loosen another; remove one", fixed.Name, fixed.entry.At, key, other.At)
			}
		}
	}
}

// contradiction returns the key and entry of a guard that refuses a fixed value in one of its places.
func (b *binder) contradiction(fixed Rule, place Place) (string, *profile.Tool) {
	reaches := func(r Rule) bool {
		relation, _ := r.Reaches(place.In, place.name())
		return relation == field.Same || relation == field.Within
	}
	for _, other := range b.Rules.Fixed {
		isEqual := func(p Place) bool { return jsontree.Equal(p.Value, place.Value) }
		if reaches(other) && slices.Equal(other.Path, fixed.Path) && !jsontree.Equal(other.Value, place.Value) && !slices.ContainsFunc(other.Places, isEqual) {
			return "fixed", other.entry
		}
	}
	for _, other := range b.Rules.Narrow {
		if other.Schema != nil && reaches(other) && slices.Equal(other.Path, fixed.Path) {
			if _, faults := other.Schema.Fit("", place.Value, schema.AsParameter); faults != nil {
				return "arguments", other.entry
			}
		}
	}
	if place.In == openapi.InPath {
		return "", nil
	}
	if i := slices.IndexFunc(b.Rules.Omit, reaches); i >= 0 {
		return "omit", b.Rules.Omit[i].entry
	}
	// A file's own fixed values pass its only, but those of a file that extends it do not.
	for i, only := range b.Rules.Only {
		entry := b.onlyEntries[i]
		passes := func(r Rule) bool { return r.entry.Layer <= entry.Layer && reaches(r) }
		if !slices.ContainsFunc(only, passes) && !slices.ContainsFunc(b.Rules.Fixed, passes) && entry.Layer < fixed.entry.Layer {
			return "only", entry
		}
	}
	return "", nil
}
