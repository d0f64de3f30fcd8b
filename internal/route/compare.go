package route

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Covers reports whether every request on the other route is on this one.
func (r Route) Covers(other Route) bool {
	if other.subtree && !r.subtree {
		return false
	}
	return r.Matches(other.Method, other.segments)
}

// CoversPath is like [Route.Covers], whatever the two methods are.
func (r Route) CoversPath(other Route) bool {
	r.Method = AnyMethod
	return r.Covers(other)
}

// Overlaps reports whether either route covers the other, segment by segment.
// A subtree may be there for methods that the API has yet to add, so for it any method counts.
func (r Route) Overlaps(other Route) bool {
	if r.subtree {
		r.Method = AnyMethod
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
		own, others := r.segments[i], other.segments[i]
		if own != others && isLiteral(own) && isLiteral(others) {
			return true
		}
	}
	return false
}

func isLiteral(segment string) bool { return !strings.Contains(segment, hole) }

// IsNarrower reports whether a router would prefer this route to the other, as /tasks/export to /tasks/{id}.
func (r Route) IsNarrower(other Route) bool {
	return r.literals > other.literals && r.placeholders <= other.placeholders
}

// LiesInValueOf reports whether the route is reached by slashes in the last value
// of the other, as /files/*/private/** is by the path of /files/{path}.
func (r Route) LiesInValueOf(other Route) bool {
	if !other.EndsOpen() || r.Depth() <= other.Depth() {
		return false
	}
	return fromSegments(r.Method, r.segments[:other.Depth()], false).Overlaps(other)
}

// TrimPrefix returns the route without the given leading segments, and whether it starts with them.
func (r Route) TrimPrefix(prefix []string) (Route, bool) {
	if len(prefix) > len(r.segments) || !slices.Equal(r.segments[:len(prefix)], prefix) {
		return r, false
	}
	return fromSegments(r.Method, r.segments[len(prefix):], r.subtree), true
}

// Misspells reports whether the route would cover the other but for a slip of the hand in one segment.
func (r Route) Misspells(other Route) bool {
	if !r.takesMethod(other.Method) || !r.takesDepth(other.Depth()) {
		return false
	}
	slips := 0
	for i, segment := range r.segments {
		if matchSegment(segment, other.segments[i]) {
			continue
		}
		if !isSlip(segment, other.segments[i]) {
			return false
		}
		slips++
	}
	return slips == 1
}

// isSlip reports whether two segments differ by one letter, by a plural, or in their separators.
func isSlip(a, b string) bool {
	a, b = words.Fold(a), words.Fold(b)
	if a == "" || b == "" {
		return false
	}
	return a == b || a+"s" == b || a == b+"s" || words.IsSlip(a, b)
}

// Resembles reports whether two routes differ only in which method sends the body, or in a placeholder.
func (r Route) Resembles(other Route) bool {
	if r.takesMethod(other.Method) {
		return r.differsByPlaceholder(other)
	}
	return sendsBody(r.Method) && sendsBody(other.Method) && slices.Equal(r.segments, other.segments)
}

func sendsBody(method string) bool { return method == "POST" || method == "PUT" || method == "PATCH" }

// DiffersByPrefix reports whether the route would cover the other but for leading segments that only one has.
func (r Route) DiffersByPrefix(other Route) bool {
	for shorter := range r.withoutLeadingLiterals {
		if shorter.literals > 0 && shorter.Covers(other) {
			return true
		}
	}
	for shorter := range other.withoutLeadingLiterals {
		if r.literals > 0 && r.Covers(shorter) {
			return true
		}
	}
	return false
}

// withoutLeadingLiterals yields the route without its first segment, without its first two, and so on up to a placeholder.
func (r Route) withoutLeadingLiterals(yield func(Route) bool) {
	for i, segment := range r.segments {
		if !isLiteral(segment) || !yield(fromSegments(r.Method, r.segments[i+1:], r.subtree)) {
			return
		}
	}
}

func (r Route) differsByPlaceholder(other Route) bool {
	if r.literals == 0 || r.literals != other.literals || r.LiesInValueOf(other) {
		return false
	}
	return slices.Equal(r.fixedSegments(), other.fixedSegments())
}

func (r Route) fixedSegments() []string {
	return slices.DeleteFunc(slices.Clone(r.segments), func(segment string) bool { return segment == hole })
}
