package redact

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// json cleans a body that is valid JSON or JSON Lines. For any other it reports Text.
func (c *cleaner) json(body []byte, mediaType string, hint Hint) ([]byte, Format) {
	first := byteAt(body, skip(body, 0, isSpace))
	if first != '{' && first != '[' && !strings.Contains(mediaType, "json") {
		return nil, Text
	}
	c.cuts = c.cuts[:0]
	c.document.reset(nil)
	const usualBytesPerNode = 24
	c.document.nodes = slices.Grow(c.document.nodes, len(body)/usualBytesPerNode)
	r := jsonReader{cleaner: c, body: body, mayEcho: c.own.in(body)}
	records := r.records()
	if records == 0 {
		return nil, Text
	}
	format := JSON
	if records > 1 || endsIn(mediaType, "ndjson", "jsonl", "jsonlines", "json-lines") {
		format = JSONLines
		if hint != nil && first != '[' && hint.Item() != nil {
			hint = hint.Item()
		}
	}
	c.document.text = r.out
	c.judge(&c.document, hint)
	return apply(r.out, c.cuts), format
}

// A jsonReader checks, compacts and outlines JSON and scans its strings, in one
// pass. It finds the tokens itself, so as to copy whole stretches and not each token.
type jsonReader struct {
	*cleaner
	body    []byte
	at      int
	out     []byte // the compact form of body[:copied]
	copied  int
	mayEcho bool // one of our credentials is somewhere in body
}

// records returns how many values the body has, each on a new line, or 0 if it is no JSON.
func (r *jsonReader) records() int {
	r.peek()
	for count := 1; r.value(key{}); count++ {
		end, next := r.at, skip(r.body, r.at, isSpace)
		if next == len(r.body) && r.copied == 0 { // it came compact
			r.out = r.body[:end]
			return count
		}
		if r.drop(end, next); next == len(r.body) {
			return count
		}
		if !bytes.ContainsAny(r.body[end:next], "\r\n") {
			break
		}
		r.out = append(r.out, '\n')
	}
	return 0
}

// peek drops white space and returns the next byte.
func (r *jsonReader) peek() byte {
	if b := byteAt(r.body, r.at); b > ' ' {
		return b
	}
	r.drop(r.at, skip(r.body, r.at, isSpace))
	return byteAt(r.body, r.at)
}

// drop leaves a span out of the compact form, and reads on after it.
func (r *jsonReader) drop(at, end int) {
	if r.out == nil {
		r.out = make([]byte, 0, len(r.body))
	}
	r.out = append(r.out, r.body[r.copied:at]...)
	r.copied, r.at = end, end
}

// offset is the reader's place in the compact form.
func (r *jsonReader) offset() int { return len(r.out) + r.at - r.copied }

func (r *jsonReader) value(name key) bool {
	first := r.peek()
	at := r.offset()
	switch first {
	case '{', '[':
		return r.container(name, first)
	case '"':
		content, escaped, ok := r.string()
		r.document.add(name, quoted, at+1, at+1+len(content))
		// A signed page token looks like any other JWT.
		if name.role&paging == 0 || r.mayEcho || !startsAt(content, 0, jwtPrefix) || skip(content, 0, isKeyByte) < len(content) {
			r.scanString(content, at+1, escaped)
		}
		return ok
	case 'n':
		return r.word("null")
	case 'f':
		return r.word("false")
	case 't':
		r.document.add(name, literal, at, at+len("true"))
		return r.word("true")
	}
	digits := r.body[r.at:numberEnd(r.body, r.at)]
	r.at += len(digits)
	r.document.add(name, literal, at, at+len(digits))
	if r.mayEcho && r.own.in(digits) {
		r.cuts = append(r.cuts, cut{at, at + len(digits), 1})
	}
	return len(digits) > 0
}

func (r *jsonReader) word(word string) bool {
	r.at += len(word)
	return startsAt(r.body, r.at-len(word), word)
}

func (r *jsonReader) container(name key, bracket byte) bool {
	if len(r.document.open) >= deepestOutline {
		return false
	}
	r.document.push(name, containerKind(bracket), r.offset(), r.offset())
	r.at++
	for count := 0; r.peek() != closing(bracket); count++ {
		if count > 0 && !r.take(',') {
			return false
		}
		member, ok := key{}, true
		if bracket == '{' {
			member, ok = r.name()
		}
		if !ok || !r.value(member) {
			return false
		}
	}
	r.at++
	r.document.pop()
	return true
}

func (r *jsonReader) take(b byte) bool {
	found := r.peek() == b
	r.at++
	return found
}

func (r *jsonReader) name() (key, bool) {
	if r.peek() != '"' {
		return key{}, false
	}
	at := r.offset() + 1
	content, escaped, ok := r.string()
	name := key{at, at + len(content), r.keys.role(content)}
	if escaped || r.mayEcho || name.role&suspect != 0 {
		r.scanString(content, at, escaped)
	}
	return name, ok && r.take(':')
}

// string returns what stands between the quotes in the compact form. That form
// has no needless escapes, which would hide names and cost a model tokens.
func (r *jsonReader) string() (content []byte, escaped, ok bool) {
	start, needless := r.at, false
	end := plainEnd(r.body, start+1)
	for ; byteAt(r.body, end) == '\\'; end = plainEnd(r.body, end+2) {
		switch r.body[min(end+1, len(r.body)-1)] {
		case '"', '\\', 'b', 'f', 'n', 'r', 't':
		case '/':
			needless = true
		default:
			if _, needless = hexAfter(r.body[end:], `\u`, 4); !needless {
				return nil, false, false
			}
		}
		escaped = true
	}
	if byteAt(r.body, end) != '"' {
		return nil, false, false
	}
	if r.at = end + 1; !needless {
		return r.body[start+1 : end], escaped, true
	}
	r.drop(start, r.at)
	at := len(r.out)
	// Both calls fail only on a lone surrogate, for which they write U+FFFD.
	r.unquoted, _ = jsontext.AppendUnquote(r.unquoted[:0], r.body[start:r.at])
	r.out, _ = jsontext.AppendQuote(r.out, r.unquoted)
	return r.out[at+1 : len(r.out)-1], true, true
}

// plainEnd finds the next quote, backslash or control character, eight bytes at a time.
func plainEnd(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// Subtracting sets the high bit of an ASCII byte only when that byte was smaller.
		if found := ((word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return skip(text, at, func(b byte) bool { return b >= ' ' && b != '"' && b != '\\' })
}

// scanString finds the secrets in the content of a JSON string that starts at offset.
func (r *jsonReader) scanString(content []byte, offset int, escaped bool) {
	first := len(r.cuts)
	r.allow(content)
	if !escaped || !r.scanDecoded(content, backslashes()) {
		if r.mayEcho {
			r.cuts = r.own.find(r.cuts, content)
		}
		if found := signsIn(content); found != 0 {
			r.follow(found, content, nil)
		}
	}
	shift(r.cuts[first:], offset)
}
