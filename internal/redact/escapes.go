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
	// one appends what the escape at the start of text stands for, and returns its length, or 0.
	one func(out, text []byte) ([]byte, int)
}

var escapings = sync.OnceValue(func() []*escaping {
	build := func(mark byte, stops string, one func(out, text []byte) ([]byte, int)) *escaping {
		e := &escaping{mark: mark, one: one}
		for _, stop := range []byte(stops) {
			e.stops[stop] = true
		}
		return e
	}
	return []*escaping{
		build('\\', "\"\r\n", backslashEscape),
		build('%', "\"\r\n\t <>", percentEscape),
		build('&', "\"<>", entity),
	}
})

func backslashes() *escaping { return escapings()[0] }

func backslashEscape(out, text []byte) ([]byte, int) {
	if i := strings.IndexByte(`"\/'bfnrt`, byteAt(text, 1)); i >= 0 {
		return append(out, "\"\\/'\b\f\n\r\t"[i]), 2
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
	if skip(text, 0, func(b byte) bool { return isDigit(b) || b|0x20-'a' < 6 }) < digits {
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

func (e *escaping) decode(out, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, e.mark)
		if at < 0 {
			return append(out, text...)
		}
		var length int
		if out, length = e.one(append(out, text[:at]...), text[at:]); length == 0 {
			out, length = append(out, e.mark), 1
		}
		text = text[at+length:]
	}
}

// scanEscaped scans each stretch of text that has escapes as it reads without them.
func (c *cleaner) scanEscaped(text []byte, e *escaping) {
	for from := 0; from < len(text); {
		i := bytes.IndexByte(text[from:], e.mark)
		if i < 0 {
			return
		}
		at := skipBack(text, from, from+i, func(b byte) bool { return !e.stops[b] })
		end := from + i
		for ; end < len(text) && !e.stops[text[end]]; end++ {
			if e.mark == '\\' && text[end] == '\\' && end+1 < len(text) {
				end++
			}
		}
		first := len(c.cuts)
		c.scanDecoded(text[at:end], e)
		shift(c.cuts[first:], at)
		from = end
	}
}

// scanDecoded scans text as it reads without its escapes, and reports whether it
// had any. No cut splits an escape.
func (c *cleaner) scanDecoded(text []byte, e *escaping) bool {
	base, first := len(c.decoded), len(c.cuts)
	c.decoded = e.decode(c.decoded, text)
	plain := c.decoded[base:]
	escaped := !bytes.Equal(plain, text)
	if escaped {
		c.scanAgain(plain)
		e.locate(c.cuts[first:], text)
	}
	c.decoded = c.decoded[:base]
	return escaped
}

// scanAgain scans text that was part of another, or cuts it whole once the budget is spent.
func (c *cleaner) scanAgain(text []byte) {
	if c.budget -= len(text); c.budget < 0 {
		c.cut(0, len(text))
		return
	}
	c.scan(text, nil)
}

// locate moves cuts from the decoded form of text to text itself.
func (e *escaping) locate(cuts []cut, text []byte) {
	if len(cuts) == 0 {
		return
	}
	offsets := make([]*int, 0, 2*len(cuts))
	for i := range cuts {
		offsets = append(offsets, &cuts[i].at, &cuts[i].end)
		if e.mark != '\\' {
			cuts[i].quotes = 0
		} else if cuts[i].quotes > 0 {
			cuts[i].quotes++
		}
	}
	slices.SortFunc(offsets, func(a, b *int) int { return *a - *b })
	var scratch []byte
	written, plain := 0, 0
	for _, offset := range offsets {
		for plain < *offset {
			length := 0
			if text[written] == e.mark {
				scratch, length = e.one(scratch[:0], text[written:])
			}
			if length == 0 {
				written, plain = written+1, plain+1
			} else {
				written, plain = written+length, plain+len(scratch)
			}
		}
		*offset = written
	}
}
