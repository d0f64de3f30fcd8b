package redact

import "strings"

// readEmbeddedJSON outlines what looks like JSON anywhere in text: in a log line
// or an event stream, broken or truncated, or as Python and Ruby print it.
func (c *cleaner) readEmbeddedJSON(text []byte) {
	for at := 0; at < len(text); at++ {
		if text[at] != '{' && text[at] != '[' {
			continue
		}
		if beginsData(text, at) {
			at = c.readFlow(text, at, c.keyBefore(text, at)) - 1
		}
	}
}

// beginsData tells the bracket at at from those of prose, templates and code.
func beginsData(text []byte, at int) bool {
	inner := skip(text, at+1, isSpace)
	switch next := byteAt(text, inner); {
	case isQuote(next):
		return true
	case text[at] == '[':
		return next == '{' || next == '[' && isQuote(byteAt(text, inner+1))
	}
	colon := skip(text, inner, isTokenByte)
	return byteAt(text, colon) == ':' && isQuote(byteAt(text, skip(text, colon+1, isBlank)))
}

// keyBefore returns the quoted key of a value, for JSON that has lost its beginning.
func (c *cleaner) keyBefore(text []byte, value int) key {
	colon := skipBack(text, 0, value, isSpace) - 1
	if byteAt(text, colon) != ':' || !isQuote(byteAt(text, colon-1)) {
		return key{}
	}
	return c.key(text, skipBack(text, 0, colon-1, isKeyByte), colon-1)
}

// readFlow outlines the bracketed value at at, and returns its end. It accepts anything.
func (c *cleaner) readFlow(text []byte, at int, name key) int {
	o := &c.fragment
	depth := len(o.open)
	defer o.popTo(depth)
	for at < len(text) {
		switch b := text[at]; {
		case (b == '{' || b == '[') && !startsAt(text, at, Marker):
			if c.tooDeep(text, at) {
				return len(text)
			}
			o.push(name, containerKind(b), at, at)
			at, name = at+1, key{}
		case b == '}' || b == ']':
			o.pop()
			at, name = at+1, key{}
		case b == ',':
			at, name = at+1, key{}
		case isSpace(b) || b == ':' || b == '=' || b == '>':
			at++
		default:
			start, end, written := flowScalar(text, at, name.end > 0)
			at = end
			if written == quoted {
				at = min(end+1, len(text))
			}
			after := skip(text, at, isSpace)
			if isKey := byteAt(text, after) == ':' || startsAt(text, after, "=>"); isKey && len(o.open) > depth {
				name, o.top().kind = c.key(text, start, end), object
				at = skipToValue(text, after+1)
			} else {
				o.add(name, written, start, end)
				name = key{}
			}
		}
		if len(o.open) == depth {
			break
		}
	}
	return at
}

func flowScalar(text []byte, at int, isValue bool) (start, end int, written kind) {
	if isQuote(text[at]) {
		return at + 1, closingQuote(text, at, true), quoted
	}
	braces := 0 // of a reference such as ${NAME}
scalar:
	for end = at; end < len(text); end++ {
		b := text[end]
		switch {
		case startsAt(text, end, Marker):
			end += len(Marker) - 1
		case b == '{' && end > at && (braces > 0 || text[end-1] == '$'):
			braces++
		case b == '}' && braces > 0:
			braces--
		case strings.IndexByte(",{}[]\"\r\n", b) >= 0, b == ':' && (!isValue || isSpace(byteAt(text, end+1))):
			break scalar
		}
	}
	end = skipBack(text, at+1, end, isBlank)
	if isNumber(text[at:end]) {
		return at, end, literal
	}
	return at, end, bare
}
