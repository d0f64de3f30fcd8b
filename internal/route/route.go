// Package route reads path templates such as /tasks/{id}, and matches paths against them.
//
// Matching ignores letter case, placeholders' names and empty segments, because some
// server does. It compares text only: which route an API really picks is not known here.
package route

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

const (
	// AnyMethod is the method of a route that holds for all of them.
	AnyMethod = "*"
	// hole stands for a placeholder in a route's segments.
	hole = "\x00"
)

// Route is a method and a path template, in the form that ignores letter case,
// placeholder names, empty segments, the query and the fragment.
type Route struct {
	Method string

	literals     int // the characters of fixed text
	placeholders int
	segments     []string
	subtree      bool // anything may follow
}

// New returns the route of a document's operation.
func New(method, template string) Route {
	template, _ = Split(template)
	if strings.Contains(template, "/:") {
		template = strings.Join(Segments(template), "/")
	}
	var shape strings.Builder
	for _, part := range Parts(template) {
		if part.Placeholder {
			shape.WriteString(hole)
		} else {
			shape.WriteString(part.Text)
		}
	}
	return fromSegments(method, AsSent(shape.String()), false)
}

func fromSegments(method string, segments []string, subtree bool) Route {
	r := Route{Method: method, segments: segments, subtree: subtree}
	for _, segment := range segments {
		holes := strings.Count(segment, hole)
		r.placeholders += holes
		r.literals += len(segment) - holes
	}
	return r
}

// Parse reads a route as a profile writes it: "POST /tasks/{id}/approve". The method
// may be *, a segment may be * or :name, and the path may end in /** for all below it.
func Parse(text string) (Route, error) {
	fields := strings.Fields(text)
	if len(fields) != 2 || !isMethod(fields[0]) || !strings.HasPrefix(fields[1], "/") {
		return Route{}, fmt.Errorf("%q is not a route; write a method and a path, such as POST /tasks/{id}/approve", text)
	}
	template, subtree := strings.CutSuffix(fields[1], "/**")
	if strings.Contains(template, "**") {
		return Route{}, fmt.Errorf("%q: ** can only end a route; use * for one segment", text)
	}
	template, _ = Split(template)
	var withoutStars strings.Builder
	for _, part := range Parts(template) {
		switch {
		case strings.ContainsAny(part.Text, "{}"):
			return Route{}, fmt.Errorf("%q: its braces do not pair up; write a placeholder as {id}", text)
		case part.Placeholder:
			withoutStars.WriteString("{}")
		default:
			withoutStars.WriteString(strings.ReplaceAll(part.Text, "*", "{}"))
		}
	}
	r := New(strings.ToUpper(fields[0]), withoutStars.String())
	r.subtree = subtree
	return r, nil
}

// isMethod refuses a list such as GET,POST, which would match no request.
func isMethod(text string) bool {
	return text == AnyMethod || strings.Trim(strings.ToUpper(text), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

// Key is equal for two routes exactly when they are the same route.
func (r Route) Key() string {
	key := r.Method + " " + strings.Join(r.segments, "/")
	if r.subtree {
		return key + "/**"
	}
	return key
}

// Depth returns the number of segments.
func (r Route) Depth() int { return len(r.segments) }

// EndsOpen reports whether the last segment is one placeholder.
func (r Route) EndsOpen() bool { return len(r.segments) > 0 && r.segments[len(r.segments)-1] == hole }

// AsSent returns the segments of an escaped path as a strict server reads them, in lower case.
func AsSent(escaped string) []string {
	segments := strings.FieldsFunc(escaped, isSlash)
	for i, segment := range segments {
		segments[i] = decode(segment)
	}
	return segments
}

// Decoded returns the segments as read by a server that decodes before it routes, in lower case.
func Decoded(escaped string) []string {
	return strings.FieldsFunc(decode(escaped), func(r rune) bool { return r == '/' || r == '\\' })
}

// decode passes over a stray percent sign, as lax servers do, and still reads the other escapes.
func decode(escaped string) string {
	if strings.Contains(escaped, "%") {
		pieces := strings.Split(escaped, "%")
		for i := 1; i < len(pieces); i++ {
			pieces[i] = "%" + pieces[i]
			if text, err := url.PathUnescape(pieces[i]); err == nil {
				pieces[i] = text
			}
		}
		escaped = strings.Join(pieces, "")
	}
	return strings.Map(fold, escaped)
}

// fold goes through upper case, which also takes letters such as the long s to their plain forms.
func fold(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// Matches reports whether a request is on the route.
func (r Route) Matches(method string, segments []string) bool {
	if !r.takesMethod(method) || !r.takesDepth(len(segments)) {
		return false
	}
	for i := len(r.segments) - 1; i >= 0; i-- { // Routes differ most at their ends.
		if !matchSegment(r.segments[i], segments[i]) {
			return false
		}
	}
	return true
}

func (r Route) takesMethod(method string) bool {
	if r.Method == "GET" && method == "HEAD" { // Servers answer HEAD with their GET route.
		return true
	}
	return r.Method == method || r.Method == AnyMethod
}

func (r Route) takesDepth(depth int) bool {
	return depth == len(r.segments) || r.subtree && depth > len(r.segments)
}

// matchSegment lets each hole of the pattern take one character or more.
func matchSegment(pattern, segment string) bool {
	literal, pattern, hasHole := strings.Cut(pattern, hole)
	if !hasHole {
		return literal == segment
	}
	rest, found := strings.CutPrefix(segment, literal)
	for found && rest != "" {
		rest = rest[1:] // The hole takes this much at least.
		literal, pattern, hasHole = strings.Cut(pattern, hole)
		if !hasHole {
			return strings.HasSuffix(rest, literal)
		}
		_, rest, found = strings.Cut(rest, literal)
	}
	return false
}

// MatchesSpanning is like [Route.Matches], but lets each segment that spans accepts, by its index, take several.
func (r Route) MatchesSpanning(method string, segments []string, spans func(index int) bool) bool {
	if !r.takesMethod(method) {
		return false
	}
	// On a mismatch, the last segment that may span takes one more, and matching goes on from there.
	spanning, resumeAt := -1, 0
	own, next := 0, 0
	for next < len(segments) {
		switch {
		case own < len(r.segments) && matchSegment(r.segments[own], segments[next]):
			if !isLiteral(r.segments[own]) && spans(own) {
				spanning, resumeAt = own, next+1
			}
			own++
			next++
		case spanning >= 0:
			resumeAt++
			own, next = spanning+1, resumeAt
		default:
			return false
		}
	}
	return own == len(r.segments)
}
