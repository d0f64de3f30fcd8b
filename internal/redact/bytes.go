package redact

import (
	"bytes"
	"strings"
)

const escapeByte = 0x1b // begins a terminal's colour code

func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isLower(b byte) bool        { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool        { return 'A' <= b && b <= 'Z' }
func isLetter(b byte) bool       { return isLower(b) || isUpper(b) }
func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }
func isHex(b byte) bool          { return isDigit(b) || 'a' <= toLower(b) && toLower(b) <= 'f' }
func isBlank(b byte) bool        { return b == ' ' || b == '\t' }
func isLineEnd(b byte) bool      { return b == '\n' || b == '\r' }
func isSpace(b byte) bool        { return isBlank(b) || isLineEnd(b) }
func isNotSpace(b byte) bool     { return !isSpace(b) }
func isQuote(b byte) bool        { return b == '"' || b == '\'' }
func isAnyQuote(b byte) bool     { return isQuote(b) || b == '`' }
func isTokenByte(b byte) bool    { return isAlphanumeric(b) || b == '_' || b == '-' }
func isNameByte(b byte) bool     { return isTokenByte(b) || b == '.' }
func isBase64(b byte) bool       { return isTokenByte(b) || b == '+' || b == '/' || b == '=' }

// isIn reports whether b is one of the bytes of set.
func isIn(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

func toLower(b byte) byte {
	if isUpper(b) {
		return b - 'A' + 'a'
	}
	return b
}

// skip returns the first offset from at whose byte does not match.
func skip(text []byte, at int, match func(byte) bool) int {
	for at < len(text) && match(text[at]) {
		at++
	}
	return at
}

// skipBack returns the start of the matching run that ends at end, not going below floor.
func skipBack(text []byte, floor, end int, match func(byte) bool) int {
	for end > floor && match(text[end-1]) {
		end--
	}
	return end
}

func all(text []byte, match func(byte) bool) bool { return skip(text, 0, match) == len(text) }

func some(text []byte, match func(byte) bool) bool {
	return !all(text, func(b byte) bool { return !match(b) })
}

// byteAt returns 0 outside the text.
func byteAt(text []byte, at int) byte {
	if at >= 0 && at < len(text) {
		return text[at]
	}
	return 0
}

func lastByte(text []byte) byte { return byteAt(text, len(text)-1) }

func startsAt(text []byte, at int, prefix string) bool {
	return len(text)-at >= len(prefix) && string(text[at:at+len(prefix)]) == prefix
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

// indexFrom returns the end of the text when sought is not there.
func indexFrom(text []byte, from int, sought string) int {
	if i := bytes.Index(text[from:], []byte(sought)); i >= 0 {
		return from + i
	}
	return len(text)
}

func lineEnd(text []byte, at int) int {
	return skip(text, at, func(b byte) bool { return !isLineEnd(b) })
}

// nextLine returns the start of the line after the one that ends at end.
func nextLine(text []byte, end int) int {
	if startsAt(text, end, "\r\n") {
		return end + 2
	}
	return end + 1
}

// longestLookBack bounds every look at what precedes a place, which keeps time linear on long lines.
const longestLookBack = 200

// lineBefore returns the part of a line that precedes at, or the last longestLookBack bytes of it.
func lineBefore(text []byte, at int) []byte {
	before := text[max(0, at-longestLookBack):at]
	return before[bytes.LastIndexByte(before, '\n')+1:]
}

// closingQuote returns the offset of the quote that closes the one at open, or else the end of the line.
func closingQuote(text []byte, open int) int {
	quote := text[open]
	for at := open + 1; at < len(text); at++ {
		b, next := text[at], byteAt(text, at+1)
		isEscape := b == '\\' && !isLineEnd(next)
		isDoubled := quote == '\'' && b == quote && next == quote
		if isEscape || isDoubled {
			at++
		} else if b == quote || isLineEnd(b) {
			return at
		}
	}
	return len(text)
}

func closingBracket(opening byte) byte {
	if opening == '{' {
		return '}'
	}
	return ']'
}

// numberEnd returns the end of the JSON number at start, or start if there is none.
func numberEnd(text []byte, start int) int {
	at := start
	if byteAt(text, at) == '-' {
		at++
	}
	end := skip(text, at, isDigit)
	if end == at {
		return start
	}
	if text[at] == '0' {
		end = at + 1
	}
	if byteAt(text, end) == '.' && isDigit(byteAt(text, end+1)) {
		end = skip(text, end+1, isDigit)
	}
	if toLower(byteAt(text, end)) != 'e' {
		return end
	}
	exponent := end + 1
	if isIn(byteAt(text, exponent), "+-") {
		exponent++
	}
	if isDigit(byteAt(text, exponent)) {
		return skip(text, exponent, isDigit)
	}
	return end
}

// rarity is higher for a byte that replies have less often.
func rarity(b byte) int {
	const commonFirst = "\"/. etaoinsr:,lcupdmh_0-1g2bf345w6789yvkTAxIMDSCERNUOPLBjzGFHWVYqKJZXQ"
	if i := strings.IndexByte(commonFirst, b); i >= 0 {
		return i
	}
	return len(commonFirst)
}

// skipToValue skips the space after a key, where an event stream may begin a new line.
func skipToValue(text []byte, at int) int {
	const field = "data:"
	at = skip(text, at, isSpace)
	for isLineEnd(byteAt(text, at-1)) && startsAt(text, at, field) {
		at = skip(text, at+len(field), isSpace)
	}
	return at
}
