package redact

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// An escaping is one way in which text is wrapped inside other text.
type escaping struct {
	mark  byte      // begins an escape
	stops [256]bool // cannot stand unescaped in the wrapped text
	// decodeOne appends what the escape at the start of text stands for, and returns its length, or 0.
	decodeOne func(out, text []byte) ([]byte, int)
}

var escapings = sync.OnceValue(func() []*escaping {
	build := func(mark byte, stops string, one func(out, text []byte) ([]byte, int)) *escaping {
		e := &escaping{mark: mark, decodeOne: one}
		for _, stop := range []byte(stops) {
			e.stops[stop] = true
		}
		return e
	}
	return []*escaping{
		build('\\', "\"\r\n", backslashEscape),
		build('%', "\"\r\n\t <>", percentEscape),
		build('&', "\"<>", entity),
		build(escapeByte, "", colourCode),
	}
})

func backslashes() *escaping { return escapings()[0] }

func backslashEscape(out, text []byte) ([]byte, int) {
	const written, meant = `"\/'bfnrt`, "\"\\/'\b\f\n\r\t"
	if i := strings.IndexByte(written, byteAt(text, 1)); i >= 0 {
		return append(out, meant[i]), 2
	}
	first, ok := hexAfter(text, `\u`, 4)
	if !ok {
		return out, 0
	}
	if second, ok := hexAfter(text[6:], `\u`, 4); ok && utf16.DecodeRune(first, second) != utf8.RuneError {
		return utf8.AppendRune(out, utf16.DecodeRune(first, second)), 12
	}
	return utf8.AppendRune(out, first), 6
}

func percentEscape(out, text []byte) ([]byte, int) {
	if b, ok := hexAfter(text, "%", 2); ok {
		return append(out, byte(b)), 3
	}
	return out, 0
}

func hexAfter(text []byte, prefix string, digits int) (rune, bool) {
	if len(text) < len(prefix)+digits || !startsAt(text, 0, prefix) {
		return 0, false
	}
	text = text[len(prefix):][:digits]
	if skip(text, 0, isHex) < digits {
		return 0, false
	}
	value, err := strconv.ParseUint(string(text), 16, 16)
	return rune(value), err == nil
}

func entity(out, text []byte) ([]byte, int) {
	const longestEntity = 10
	end := skip(text[:min(len(text), longestEntity)], 2, isAlphanumeric)
	if byteAt(text, end) != ';' {
		return out, 0
	}
	written := string(text[:end+1])
	if plain := html.UnescapeString(written); plain != written {
		return append(out, plain...), len(written)
	}
	return out, 0
}

// colourCode stands for nothing: a log reads the same without its colours.
func colourCode(out, text []byte) ([]byte, int) {
	const longestCode = 32
	end := skip(text[:min(len(text), longestCode)], 2, func(b byte) bool { return isDigit(b) || b == ';' })
	if byteAt(text, 1) != '[' || !isLetter(byteAt(text, end)) {
		return out, 0
	}
	return out, end + 1
}

func (e *escaping) decode(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, e.mark)
		if at < 0 {
			return append(out, text...)
		}
		out = append(out, text[:at]...)
		var length int
		out, length = e.decodeOne(out, text[at:])
		if length == 0 {
			out = append(out, e.mark)
			length = 1
		}
		text = text[at+length:]
	}
}

// scanEscaped scans each stretch of text that has escapes as it reads without them.
func (s *scanner) scanEscaped(e *escaping) {
	text := s.text
	for from := 0; from < len(text); {
		i := bytes.IndexByte(text[from:], e.mark)
		if i < 0 {
			return
		}
		at := skipBack(text, from, from+i, func(b byte) bool { return !e.stops[b] })
		from = e.stretchEnd(text, from+i)
		s.scanDecoded(at, from, e)
	}
}

func (e *escaping) stretchEnd(text []byte, at int) int {
	for ; at < len(text) && !e.stops[text[at]]; at++ {
		if e.mark == '\\' && text[at] == '\\' && at+1 < len(text) {
			at++ // An escaped quote does not end the stretch.
		}
	}
	return at
}

// scanDecoded scans a part of the text as it reads without its escapes, and reports
// whether it had any. No cut splits an escape.
func (s *scanner) scanDecoded(at, end int, e *escaping) bool {
	w := s.work
	written := s.text[at:end]
	base, first := len(w.decoded), len(w.cuts)
	if cap(w.decoded)-base < len(written) {
		// The outer texts keep the old buffer, so there is nothing to copy.
		w.decoded = make([]byte, 0, len(written))
		base = 0
	}
	outer := w.decoded[:base]
	w.decoded = e.decode(w.decoded, written)
	plain := w.decoded[base:]
	isEscaped := !bytes.Equal(plain, written)
	if isEscaped {
		s.scanInner(plain, at)
		e.locate(w.cuts[first:], written)
		shift(w.cuts[first:], at)
	}
	w.decoded = outer
	return isEscaped
}

// locate moves cuts from the decoded form of text to text itself.
func (e *escaping) locate(cuts []cut, text []byte) {
	if len(cuts) == 0 {
		return
	}
	for i := range cuts {
		if e.mark != '\\' {
			cuts[i].quotes = 0
		} else if cuts[i].quotes > 0 {
			cuts[i].quotes++
		}
	}
	slices.SortFunc(cuts, func(a, b cut) int { return int(a.end - b.end) })
	ends := position{escaping: e, text: text}
	for i := range cuts {
		ends.advanceTo(int(cuts[i].end))
		cuts[i].end = int32(ends.written)
	}
	slices.SortFunc(cuts, func(a, b cut) int { return int(a.at - b.at) })
	starts := position{escaping: e, text: text}
	for i := range cuts {
		starts.advanceTo(int(cuts[i].at))
		starts.skipColours()
		cuts[i].at = int32(starts.written)
	}
}

// A position is one place in a text as it is written and as it is decoded.
type position struct {
	escaping         *escaping
	text             []byte
	written, decoded int
	scratch          []byte
}

func (p *position) advanceTo(decoded int) {
	for p.decoded < decoded {
		length := 0
		if p.text[p.written] == p.escaping.mark {
			p.scratch, length = p.escaping.decodeOne(p.scratch[:0], p.text[p.written:])
		}
		if length == 0 {
			p.written++
			p.decoded++
			continue
		}
		p.written += length
		p.decoded += len(p.scratch)
	}
}

// skipColours leaves the colour code before a value out of its cut.
func (p *position) skipColours() {
	for p.escaping.mark == escapeByte && byteAt(p.text, p.written) == escapeByte {
		_, length := colourCode(nil, p.text[p.written:])
		if length == 0 {
			return
		}
		p.written += length
	}
}
