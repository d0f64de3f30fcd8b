package redact

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// json cleans a body that is valid JSON or JSON Lines. For any other it reports Text.
func (c *cleaner) json(body []byte, mediaType string, hint Hint) ([]byte, Format) {
	first := byteAt(body, skip(body, 0, isSpace))
	if first != '{' && first != '[' && !strings.Contains(mediaType, "json") {
		return nil, Text
	}
	whole := jsonReader{cleaner: c, body: body, mayEcho: c.own.in(body), hint: hint, lineHint: hint, format: JSON}
	if hint != nil && first != '[' && hint.Item() != nil {
		whole.lineHint = hint.Item()
	}
	if endsIn(mediaType, "ndjson", "jsonl", "jsonlines", "json-lines") {
		whole.hint, whole.format = whole.lineHint, JSONLines
	}
	r := whole
	r.inBatches = true
	ok := r.records()
	if ok && c.misjudged {
		whole.hint, whole.format = r.hint, r.format
		r = whole
		r.records()
	}
	if !ok {
		return nil, Text
	}
	return apply(r.compact(), c.cuts), r.format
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

	format Format
	// hint is for the value, and becomes lineHint once there are several.
	hint, lineHint     Hint
	inBatches, batched bool
}

// records reads and judges the body's values, each on a new line. It reports whether they are JSON.
func (r *jsonReader) records() bool {
	r.cuts, r.misjudged = r.cuts[:0], false
	r.document.reset(nil, r.hint)
	r.peek()
	for r.value(key{}) {
		end, next := r.at, skip(r.body, r.at, isSpace)
		isLast := next == len(r.body)
		if !isLast && !bytes.ContainsAny(r.body[end:next], "\r\n") {
			break
		}
		if !isLast && r.format == JSON {
			r.misjudged = r.misjudged || r.batched && r.hint != r.lineHint
			r.format, r.hint = JSONLines, r.lineHint
		}
		r.document.text, r.document.hint = r.compact(), r.hint
		r.judge(&r.document)
		if isLast {
			return true
		}
		r.document.reset(nil, r.hint)
		r.drop(end, next)
		r.out = append(r.out, '\n')
	}
	return false
}

// compact returns the compact form of what has been read.
func (r *jsonReader) compact() []byte {
	if r.copied == 0 { // it came compact
		return r.body[:r.at]
	}
	r.drop(r.at, r.at)
	return r.out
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
		} else if r.inBatches && r.document.hasBatch() {
			r.document.text, r.batched = r.compact(), true
			r.judgeItems(&r.document)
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
