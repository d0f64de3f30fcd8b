// Package route reads path templates such as /tasks/{id}, and matches paths against them.
package route

import (
	"fmt"
	"net/url"
	"strings"
)

// Part is literal text, or a placeholder's name.
type Part struct {
	Text        string
	Placeholder bool
}

// Parts splits a template into literal text and placeholders.
func Parts(template string) []Part {
	var parts []Part
	for template != "" {
		before, rest, _ := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !closed {
			return append(parts, Part{Text: template})
		}
		if before != "" {
			parts = append(parts, Part{Text: before})
		}
		parts, template = append(parts, Part{Text: name, Placeholder: true}), after
	}
	return parts
}

// Split returns a template's path and its fixed query. It drops the fragment, and
// an RFC 6570 expression such as {?page}, whose names are declared as parameters.
func Split(template string) (path, query string) {
	template = strings.ReplaceAll(template, "?}", "}") // an optional segment, as some frameworks write it
	end := strings.IndexAny(template, "?#")
	switch {
	case end < 0:
		return template, ""
	case strings.HasSuffix(template[:end], "{"):
		return template[:end-1], ""
	}
	query, _, _ = strings.Cut(template[end:], "#")
	query, _, _ = strings.Cut(query, "{&")
	return template[:end], strings.TrimPrefix(query, "?")
}

// Route is a method and a path template, in the form that ignores letter case,
// placeholder names, empty segments, the query and the fragment.
type Route struct {
	Method string // "*" for any

	// Literals and Placeholders count the characters of fixed text and the holes.
	Literals, Placeholders int

	segments []string // a placeholder is a hole character
	subtree  bool     // anything may follow
}

const hole = "\x00"

// New returns the route of a document's operation.
func New(method, template string) Route {
	template, _ = Split(template)
	if strings.Contains(template, "/:") {
		segments := strings.Split(template, "/")
		for i, segment := range segments {
			if strings.HasPrefix(segment, ":") {
				segments[i] = "{}"
			}
		}
		template = strings.Join(segments, "/")
	}
	r := Route{Method: method}
	var shape strings.Builder
	for _, part := range Parts(template) {
		if part.Placeholder {
			shape.WriteString(hole)
			r.Placeholders++
		} else {
			shape.WriteString(part.Text)
		}
	}
	r.segments = AsSent(shape.String())
	r.Literals = len(strings.Join(r.segments, "")) - r.Placeholders
	return r
}

// Parse reads a route as a profile writes it: "POST /tasks/{id}/approve". The method
// may be *, a segment may be * or :name, and the path may end in /** for all below it.
func Parse(text string) (Route, error) {
	fields := strings.Fields(text)
	if len(fields) != 2 || !strings.HasPrefix(fields[1], "/") || !isMethod(fields[0]) {
		return Route{}, fmt.Errorf("%q is not a route; write a method and a path, such as POST /tasks/{id}/approve", text)
	}
	template, subtree := strings.CutSuffix(fields[1], "/**")
	if strings.Contains(template, "**") {
		return Route{}, fmt.Errorf("%q: ** can only end a route; use * for one segment", text)
	}
	template, _ = Split(template)
	var holes strings.Builder
	for _, part := range Parts(template) {
		switch {
		case strings.ContainsAny(part.Text, "{}"):
			return Route{}, fmt.Errorf("%q: its braces do not pair up; write a placeholder as {id}", text)
		case part.Placeholder:
			holes.WriteString("{}")
		default:
			holes.WriteString(strings.ReplaceAll(part.Text, "*", "{}"))
		}
	}
	r := New(strings.ToUpper(fields[0]), holes.String())
	r.subtree = subtree
	return r, nil
}

// isMethod refuses a list such as GET,POST, which would match no request.
func isMethod(text string) bool {
	return text == "*" || strings.Trim(strings.ToUpper(text), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") == ""
}

// Key is equal for two routes exactly when they are the same route.
func (r Route) Key() string {
	key := r.Method + " " + strings.Join(r.segments, "/")
	if r.subtree {
		return key + "/**"
	}
	return key
}

// AsSent returns the segments of an escaped path as a strict server reads them, folded.
func AsSent(escaped string) []string {
	segments := strings.FieldsFunc(escaped, func(r rune) bool { return r == '/' })
	for i, segment := range segments {
		segments[i] = decode(segment)
	}
	return segments
}

// Decoded returns the segments as read by a server that decodes before it routes, folded.
func Decoded(escaped string) []string {
	return strings.FieldsFunc(decode(escaped), func(r rune) bool { return r == '/' || r == '\\' })
}

// decode passes over a stray percent sign, as lax servers do, and still reads the other escapes.
func decode(escaped string) string {
	if strings.Contains(escaped, "%") {
		pieces := strings.Split(escaped, "%")
		for i, piece := range pieces[1:] {
			pieces[i+1] = "%" + piece
			if text, err := url.PathUnescape(pieces[i+1]); err == nil {
				pieces[i+1] = text
			}
		}
		escaped = strings.Join(pieces, "")
	}
	return strings.ToLower(strings.ToUpper(escaped))
}

// Matches reports whether a request is on the route. Servers answer HEAD with their GET route.
func (r Route) Matches(method string, segments []string) bool {
	if r.Method != method && r.Method != "*" && (r.Method != "GET" || method != "HEAD") {
		return false
	}
	if len(segments) < len(r.segments) || len(segments) > len(r.segments) && !r.subtree {
		return false
	}
	for i := len(r.segments) - 1; i >= 0; i-- { // routes differ most at their ends
		if !matchSegment(r.segments[i], segments[i]) {
			return false
		}
	}
	return true
}

// Covers reports whether every request on the other route is on this one.
func (r Route) Covers(other Route) bool {
	return (r.subtree || !other.subtree) && r.Matches(other.Method, other.segments)
}

// Depth returns the number of segments.
func (r Route) Depth() int { return len(r.segments) }

// matchSegment lets each hole take one character or more.
func matchSegment(pattern, segment string) bool {
	literal, pattern, hasHole := strings.Cut(pattern, hole)
	if !hasHole {
		return literal == segment
	}
	segment, ok := strings.CutPrefix(segment, literal)
	for ok && segment != "" {
		if literal, pattern, hasHole = strings.Cut(pattern, hole); !hasHole {
			return strings.HasSuffix(segment[1:], literal)
		}
		_, segment, ok = strings.Cut(segment[1:], literal)
	}
	return false
}
