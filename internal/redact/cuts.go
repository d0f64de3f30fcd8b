package redact

import (
	"bytes"
	"cmp"
	"slices"
)

// A cut is a span that the marker replaces.
type cut struct {
	at, end int32
	// replacement, if not 0, counts into the workspace's replacements, one of which stands in place of the marker.
	replacement int32
	// A JSON number becomes a string. quotes is 1 for it, plus one for each string around that JSON.
	quotes uint8
	// certain says that the span was found by its value or shape, not by a name.
	certain certainty
}

// A certainty says how a secret was found, which decides whether a profile's `keep` can spare it.
type certainty uint8

const (
	byName certainty = iota
	byShape
	byValue // it is one of our own credentials, or the password of a URL
)

func (w *workspace) addCut(at, end int, how certainty) {
	if at < end {
		w.cuts = append(w.cuts, cut{at: int32(at), end: int32(end), certain: how})
	}
}

func (w *workspace) cutLiteral(at, end int) {
	w.cuts = append(w.cuts, cut{at: int32(at), end: int32(end), quotes: 1})
}

// cutLines cuts a span line by line, so that the text keeps its lines and their indentation.
func (w *workspace) cutLines(text []byte, at, end int, how certainty) {
	text = text[:end]
	for at < end {
		stop := lineEnd(text, at)
		w.addCut(at, stop, how)
		at = skip(text, stop, isSpace)
	}
}

// apply returns a copy of text with the cuts made.
func (w *workspace) apply(text []byte) []byte {
	if len(w.cuts) == 0 {
		return bytes.Clone(text)
	}
	sortCuts(w.cuts)
	const spare = 16 // Callers append a bracket or a line end.
	size := len(text) + spare
	for _, c := range w.cuts {
		size += max(0, len(Marker)+2*int(c.quotes)-int(c.end-c.at))
	}
	out := make([]byte, 0, size)
	copied := 0
	hasMarkers := contains(text, Marker)
	for _, c := range w.cuts {
		at, end := int(c.at), int(c.end)
		if hasMarkers {
			at, end = widenToMarkers(text, at, end)
		}
		if at >= copied {
			out = append(out, text[copied:at]...)
			out = w.appendReplacement(out, c)
		}
		copied = max(copied, end)
	}
	return append(out, text[copied:]...)
}

// sortCuts puts first, of the cuts that begin together, the one that hides most.
func sortCuts(cuts []cut) {
	slices.SortFunc(cuts, func(a, b cut) int {
		return cmp.Or(
			cmp.Compare(a.at, b.at),
			cmp.Compare(b.end, a.end),
			cmp.Compare(a.replacement, b.replacement),
			cmp.Compare(b.quotes, a.quotes),
		)
	})
}

func (w *workspace) appendReplacement(out []byte, c cut) []byte {
	if c.replacement > 0 {
		return append(out, w.replacements[c.replacement-1]...)
	}
	out = appendQuote(out, c.quotes)
	out = append(out, Marker...)
	return appendQuote(out, c.quotes)
}

// appendQuote appends a quote as it is written inside depth-1 JSON strings.
func appendQuote(out []byte, depth uint8) []byte {
	const deepest = 6 // The backslashes double with each level.
	if depth == 0 || depth > deepest {
		return out
	}
	for range 1<<(depth-1) - 1 {
		out = append(out, '\\')
	}
	return append(out, '"')
}

// widenToMarkers keeps a cut from splitting a marker that is already there.
func widenToMarkers(text []byte, at, end int) (int, int) {
	if start, ok := markerAround(text, at); ok {
		at = start
	}
	if start, ok := markerAround(text, end); ok {
		end = start + len(Marker)
	}
	return at, end
}

func markerAround(text []byte, offset int) (start int, ok bool) {
	from := max(0, offset-len(Marker)+1)
	i := bytes.Index(text[from:min(len(text), offset+len(Marker)-1)], []byte(Marker))
	return from + i, i >= 0
}

func shift(cuts []cut, by int) {
	for i := range cuts {
		cuts[i].at += int32(by)
		cuts[i].end += int32(by)
	}
}

// A span is a part of a text.
type span struct{ at, end int }

func (s span) of(text []byte) []byte { return text[s.at:s.end] }

// spare takes back the cuts from first on that lie in values which the profile keeps.
func (w *workspace) spare(first int, text []byte, values []span) {
	if len(values) == 0 {
		return
	}
	slices.SortFunc(values, func(a, b span) int { return a.at - b.at })
	links := make([]bool, len(values))
	for i, value := range values {
		links[i] = isLink(text[value.at:value.end])
	}
	remaining := slices.DeleteFunc(w.cuts[first:], func(c cut) bool {
		after, _ := slices.BinarySearchFunc(values, int(c.at)+1, func(value span, at int) int { return value.at - at })
		if after == 0 || int(c.end) > values[after-1].end {
			return false
		}
		// The signature of a link may have a shape, such as that of a JWT.
		return c.certain == byName || c.certain == byShape && links[after-1]
	})
	w.cuts = w.cuts[:first+len(remaining)]
}
