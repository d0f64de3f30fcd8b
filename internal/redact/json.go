package redact

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate-mcp/toolgate/internal/media"
)

// cleanJSON cleans a body that is valid JSON or JSON Lines. For any other it reports Text.
func (w *workspace) cleanJSON(body []byte, mediaType string, hint Hint, keepsLayout bool) ([]byte, Format) {
	first := byteAt(body, skip(body, 0, isSpace))
	if first != '{' && first != '[' && !strings.Contains(mediaType, "json") {
		return nil, Text
	}
	start := jsonReader{
		work:        w,
		judge:       judge{scanner: scanner{work: w, hint: hint, isData: true}, outline: &w.document},
		body:        body,
		keepsLayout: keepsLayout,
		mayEcho:     w.own.in(body),
		format:      JSON,
		lineHint:    hint,
	}
	if hint != nil && first != '[' && hint.Item() != nil {
		start.lineHint = hint.Item()
	}
	if media.IsJSONLines(mediaType) {
		start.expectLines()
	}
	w.document.reset()
	r := start
	if !r.readRecords() {
		return nil, Text
	}
	if w.document.misjudged {
		if r.format == JSONLines {
			start.expectLines()
		}
		w.document.rewind()
		r = start
		r.readRecords()
	}
	return w.apply(r.output()), r.format
}

// A jsonReader checks, compacts and outlines JSON and scans its strings, in one
// pass. It finds the tokens itself, so as to copy whole stretches and not each token.
type jsonReader struct {
	work  *workspace
	judge judge
	body  []byte
	at    int

	keepsLayout bool   // the output is the body itself
	out         []byte // the compact form of body[:copied]
	copied      int

	mayEcho  bool // one of our credentials is somewhere in body
	format   Format
	lineHint Hint // describes each record, if there are several
}

func (r *jsonReader) expectLines() {
	r.format = JSONLines
	r.judge.scanner.hint = r.lineHint
}

// readRecords reads and judges the body's values, each on a new line. It reports whether they are JSON.
func (r *jsonReader) readRecords() bool {
	o := r.judge.outline
	r.work.cuts = r.work.cuts[:0]
	r.peek()
	for r.readValue(key{}, 0) {
		end := r.at
		next := skip(r.body, end, isSpace)
		isLast := next == len(r.body)
		if !isLast && !bytes.ContainsAny(r.body[end:next], "\r\n") {
			return false
		}
		if !isLast && r.format == JSON {
			o.misjudged = o.misjudged || o.judged > 0 && r.judge.scanner.hint != r.lineHint
			r.expectLines()
		}
		r.judge.scanner.text = r.output()
		r.judge.finish()
		r.judge.scanner.spared = nil // scanString has spared them already.
		if isLast {
			return true
		}
		r.drop(end, next)
		if !r.keepsLayout {
			r.out = append(r.out, '\n')
		}
	}
	return false
}

// output returns what has been read, in the form in which it is passed on.
func (r *jsonReader) output() []byte {
	switch {
	case r.keepsLayout:
		return r.body
	case r.copied == 0: // It came compact.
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
	r.at = end
	if r.keepsLayout {
		return
	}
	if r.out == nil {
		r.out = make([]byte, 0, len(r.body))
	}
	r.out = append(r.out, r.body[r.copied:at]...)
	r.copied = end
}

// offset is the reader's place in the output.
func (r *jsonReader) offset() int { return len(r.out) + r.at - r.copied }

// readValue reads the value of a key. For an item, nearest is the role of its list's key.
func (r *jsonReader) readValue(name key, nearest role) bool {
	first := byteAt(r.body, r.at)
	if first <= ' ' {
		first = r.peek()
	}
	at := r.offset()
	o := r.judge.outline
	switch first {
	case '{', '[':
		return r.readContainer(name, first, nearest)
	case '"':
		content, escaped, ok := r.readString()
		o.add(name, asData, at+1, at+1+len(content))
		r.scanString(content, at+1, escaped, nearest)
		return ok
	case 'n':
		r.addEmptyCell(name, at)
		return r.readWord("null")
	case 'f':
		r.addEmptyCell(name, at)
		return r.readWord("false")
	case 't':
		if name.end == 0 || name.role.has(secrecyFlag|schemaWord) { // Other flags say nothing about secrets.
			o.add(name, asLiteral, at, at+len("true"))
		}
		return r.readWord("true")
	}
	digits := r.body[r.at:numberEnd(r.body, r.at)]
	r.at += len(digits)
	o.add(name, asLiteral, at, at+len(digits))
	if r.mayEcho && r.work.own.in(digits) {
		r.work.cutLiteral(at, at+len(digits))
	}
	return len(digits) > 0
}

// addEmptyCell counts a value that has nothing to judge, if it is an item and so may be the cell of a row.
func (r *jsonReader) addEmptyCell(name key, at int) {
	if name.end == 0 {
		r.judge.outline.add(name, asLiteral, at, at)
	}
}

func (r *jsonReader) readWord(word string) bool {
	found := startsAt(r.body, r.at, word)
	r.at += len(word)
	return found
}

func (r *jsonReader) readContainer(name key, bracket byte, nearest role) bool {
	o := r.judge.outline
	if len(o.open) >= deepestOutline {
		return false
	}
	o.push(name, containerSyntax(bracket), r.offset(), r.offset())
	r.at++
	closing := closingBracket(bracket)
	hasMore := r.peek() != closing
	for hasMore {
		if o.isFull() {
			r.judge.scanner.text = r.output()
			r.judge.makeRoom()
		}
		if !r.readMember(bracket, nearest) {
			return false
		}
		hasMore = r.comesNext(',') || r.peek() == ','
		if hasMore {
			r.at++
		}
	}
	if !r.comesNext(closing) {
		return false
	}
	r.at++
	o.pop()
	return true
}

// comesNext reports whether a byte is the very next one. Compact JSON is read without calls to peek so.
func (r *jsonReader) comesNext(b byte) bool { return r.at < len(r.body) && r.body[r.at] == b }

func (r *jsonReader) readMember(bracket byte, nearest role) bool {
	if bracket == '[' {
		return r.readValue(key{}, nearest)
	}
	if !r.comesNext('"') && r.peek() != '"' {
		return false
	}
	name := key{at: r.offset() + 1}
	var content []byte
	var escaped, ok bool
	if expected := r.work.names.expectedKey(r.body[r.at+1:]); expected != nil {
		content = r.body[r.at+1:][:len(expected.text)]
		name.role = expected.role
		r.at += len(content) + len(`""`)
	} else {
		content, escaped, ok = r.readString()
		if !ok {
			return false
		}
		name.role = r.work.names.roleOfKey(content)
	}
	name.end = name.at + len(content)
	if name.role.has(endsPath) {
		r.judge.scanner.text = r.output()
		name.role = r.judge.roleByPath(name)
	}
	if escaped || r.mayEcho || name.role.has(suspicious) {
		r.scanString(content, name.at, escaped, identifier)
	}
	if !r.comesNext(':') && r.peek() != ':' {
		return false
	}
	r.at++
	return r.readValue(name, name.role)
}

// readString returns what stands between the quotes in the output. The compact form
// has no needless escapes, which would hide names and cost a model tokens.
func (r *jsonReader) readString() (content []byte, escaped, ok bool) {
	start := r.at
	hasNeedless := false
	end := plainEnd(r.body, start+1)
	for byteAt(r.body, end) == '\\' {
		switch byteAt(r.body, end+1) {
		case '"', '\\', 'b', 'f', 'n', 'r', 't':
		case '/':
			hasNeedless = true
		default:
			if _, ok := hexAfter(r.body[end:], `\u`, 4); !ok {
				return nil, false, false
			}
			hasNeedless = true
		}
		escaped = true
		end = plainEnd(r.body, end+2)
	}
	if byteAt(r.body, end) != '"' {
		return nil, false, false
	}
	r.at = end + 1
	if !hasNeedless || r.keepsLayout {
		return r.body[start+1 : end], escaped, true
	}
	r.drop(start, r.at)
	at := len(r.out)
	// Both calls fail only on a lone surrogate, for which they write U+FFFD.
	r.work.unquoted, _ = jsontext.AppendUnquote(r.work.unquoted[:0], r.body[start:r.at])
	r.out, _ = jsontext.AppendQuote(r.out, r.work.unquoted)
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

// scanString finds the secrets in the content of a JSON string that starts at offset in the output.
func (r *jsonReader) scanString(content []byte, offset int, escaped bool, name role) {
	w := r.work
	found := signEscape // The other signs are looked for once the string is decoded.
	if !escaped {
		found = signsIn(content)
	}
	mayBeFile := !found.has(signGap|signColon) && !name.has(paging|identifier|kept) && beginsBase64Text(content)
	if found == 0 && !r.mayEcho && !mayBeFile {
		return
	}
	first := len(w.cuts)
	w.allow(content)
	s := scanner{work: w, text: content, name: name}
	isSignedCursor := name.has(paging) && startsAt(content, 0, jwtPrefix) && all(content, isNameByte)
	if !escaped || !s.scanDecoded(0, len(content), backslashes()) {
		if r.mayEcho {
			w.cutOwn(content)
		}
		if escaped {
			found = signsIn(content)
		}
		if !isSignedCursor {
			s.follow(found)
		}
	}
	if mayBeFile {
		s.scanBase64(first, `\n`)
	}
	if name.has(spared) {
		w.spare(first, content, []span{{0, len(content)}})
	}
	shift(w.cuts[first:], offset)
}
