package redact

import (
	"bytes"
	"cmp"
	"slices"
)

// A cut is a span that the marker replaces.
type cut struct {
	at, end int
	// A JSON number becomes a string. quotes is 1 for it, plus one for each string around that JSON.
	quotes int
}

// apply returns a copy of text with the cuts made.
func apply(text []byte, cuts []cut) []byte {
	if len(cuts) == 0 {
		return bytes.Clone(text)
	}
	slices.SortFunc(cuts, func(a, b cut) int { return cmp.Or(a.at-b.at, b.end-a.end, b.quotes-a.quotes) })
	out := make([]byte, 0, len(text)+len(cuts)*len(Marker)+16) // a little over, for a caller's trailer
	copied := 0
	for _, next := range cuts {
		at, end := widenToMarkers(text, next.at, next.end)
		if at >= copied {
			out = append(out, text[copied:at]...)
			out = appendQuote(append(appendQuote(out, next.quotes), Marker...), next.quotes)
		}
		copied = max(copied, end)
	}
	return append(out, text[copied:]...)
}

func appendQuote(out []byte, depth int) []byte {
	const deepest = 6 // the backslashes double with each level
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
	around := func(offset int) (int, bool) {
		from := max(0, offset-len(Marker)+1)
		i := bytes.Index(text[from:min(len(text), offset+len(Marker)-1)], []byte(Marker))
		return from + i, i >= 0
	}
	if start, ok := around(at); ok {
		at = start
	}
	if start, ok := around(end); ok {
		end = start + len(Marker)
	}
	return at, end
}

func shift(cuts []cut, by int) {
	for i := range cuts {
		cuts[i].at += by
		cuts[i].end += by
	}
}
