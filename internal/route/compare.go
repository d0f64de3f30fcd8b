package route

import (
	"slices"
	"strings"
)

// Overlaps reports whether either route covers the other, segment by segment.
// A subtree may be there for methods that the API has yet to add, so for it any method counts.
func (r Route) Overlaps(other Route) bool {
	if r.subtree {
		r.Method = "*"
	}
	if r.IsApart(other) {
		return false
	}
	segments := slices.Clone(other.segments)
	for i := range min(len(segments), len(r.segments)) {
		if matchSegment(segments[i], r.segments[i]) {
			segments[i] = r.segments[i]
		}
	}
	return r.Matches(other.Method, segments)
}

// IsApart reports whether two routes differ in a segment that both spell out, so that no path is on both.
func (r Route) IsApart(other Route) bool {
	for i := range min(len(r.segments), len(other.segments)) {
		if a, b := r.segments[i], other.segments[i]; a != b && !strings.Contains(a, hole) && !strings.Contains(b, hole) {
			return true
		}
	}
	return false
}

// EndsOpen reports whether the last segment is one placeholder.
func (r Route) EndsOpen() bool { return len(r.segments) > 0 && r.segments[len(r.segments)-1] == hole }

// Variables returns the names in an RFC 6570 template, such as id and page in /tasks/{id}{?page}.
func Variables(template string) []string {
	var names []string
	for _, part := range Parts(template) {
		if part.Placeholder {
			names = append(names, strings.Split(strings.Trim(part.Text, "+#./;?&*"), ",")...)
		}
	}
	return names
}
