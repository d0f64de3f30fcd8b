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
	segments := slices.Clone(other.segments)
	for i := range min(len(segments), len(r.segments)) {
		if matchSegment(segments[i], r.segments[i]) {
			segments[i] = r.segments[i]
		}
	}
	return r.Matches(other.Method, segments)
}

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
