package redact

import (
	"bytes"
	"strings"
)

func isDigit(b byte) bool        { return b-'0' < 10 }
func isLower(b byte) bool        { return b-'a' < 26 }
func isUpper(b byte) bool        { return b-'A' < 26 }
func isLetter(b byte) bool       { return isLower(b | 0x20) }
func isAlphanumeric(b byte) bool { return isLetter(b) || isDigit(b) }
func isBlank(b byte) bool        { return b == ' ' || b == '\t' }
func isLineEnd(b byte) bool      { return b == '\n' || b == '\r' }
func isSpace(b byte) bool        { return isBlank(b) || isLineEnd(b) }
func isQuote(b byte) bool        { return b == '"' || b == '\'' }
func isTokenByte(b byte) bool    { return isAlphanumeric(b) || b == '_' || b == '-' }
func isKeyByte(b byte) bool      { return isTokenByte(b) || b == '.' }
func isBase64(b byte) bool       { return isTokenByte(b) || b == '+' || b == '/' || b == '=' }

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

// byteAt returns 0 outside the text.
func byteAt(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func startsAt(text []byte, at int, prefix string) bool {
	return len(text)-at >= len(prefix) && string(text[at:at+len(prefix)]) == prefix
}

func lineEnd(text []byte, at int) int {
	return skip(text, at, func(b byte) bool { return !isLineEnd(b) })
}

// closingQuote returns the offset of the quote that closes the one at open. Without
// one it returns the end of the text or, for a string of one line, of the line.
func closingQuote(text []byte, open int, oneLine bool) int {
	quote := text[open]
	for at := open + 1; at < len(text); at++ {
		switch b := text[at]; {
		case b == '\\' && !isLineEnd(byteAt(text, at+1)), b == '\'' && quote == b && byteAt(text, at+1) == b:
			at++
		case b == quote, oneLine && isLineEnd(b):
			return at
		}
	}
	return len(text)
}

// closing returns the partner of "{" or "[".
func closing(bracket byte) byte { return bracket + '}' - '{' }

// indexFrom returns the end of the text when sought is not there.
func indexFrom(text []byte, from int, sought string) int {
	if i := bytes.Index(text[from:], []byte(sought)); i >= 0 {
		return from + i
	}
	return len(text)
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
	if byteAt(text, end)|0x20 == 'e' {
		if at = end + 1; byteAt(text, at) == '+' || byteAt(text, at) == '-' {
			at++
		}
		if isDigit(byteAt(text, at)) {
			end = skip(text, at, isDigit)
		}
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
	for at = skip(text, at, isSpace); isLineEnd(byteAt(text, at-1)) && startsAt(text, at, "data:"); {
		at = skip(text, at+len("data:"), isSpace)
	}
	return at
}
