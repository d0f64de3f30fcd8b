package redact

import "bytes"

// This file says where values in free text end. No value but one in triple quotes goes past its line.

// quotedValue reads the string literal whose quote is at open.
func (s *scanner) quotedValue(m mention, open int, written syntax) (candidate, bool) {
	text := s.text
	quote := byteAt(text, open)
	if !isAnyQuote(quote) {
		return candidate{}, false
	}
	if byteAt(text, open+1) == quote && byteAt(text, open+2) == quote {
		return s.tripleQuotedValue(m, open)
	}
	end := closingQuote(text, open)
	for m.isQuoted && quote == '"' && byteAt(text, end) == quote && isAlphanumeric(byteAt(text, end+1)) {
		end = closingQuote(text, end) // Broken JSON has quotes that nobody escaped.
	}
	c := candidate{at: open + 1, end: end, name: m.role, syntax: written}
	content := text[c.at:c.end]
	switch {
	case isGenerated(content) && !bytes.ContainsAny(content, "()"):
		return c, true
	case !m.isQuoted && bytes.Count(lineBefore(text, open), []byte{quote})%2 == 1 && !isAlphanumeric(byteAt(content, 0)):
		// The quote closes a string that the name stands in, as in input("Password: ").
		s.work.spend(len(content))
		return candidate{at: c.at, end: c.at}, true
	case byteAt(text, end) != quote && end < len(text):
		c.end = wordEnd(text, c.at)
		c.syntax = asWord
	}
	return c, true
}

// tripleQuotedValue reads a literal of several lines. One with spaces inside a line is a text, not a key.
func (s *scanner) tripleQuotedValue(m mention, open int) (candidate, bool) {
	const quotes, longest = 3, 8192
	at := open + quotes
	window := s.text[:min(len(s.text), at+longest)]
	end := indexFrom(window, at, string(s.text[open:at]))
	if !s.work.spend(end-at) || end == len(window) {
		return candidate{}, false
	}
	content := s.text[at:end]
	if !some(content, isLineEnd) {
		return candidate{at: at, end: end, name: m.role, syntax: asQuoted}, true
	}
	for line := range bytes.Lines(content) {
		if !all(bytes.TrimSpace(line), isBase64) {
			return candidate{}, false
		}
	}
	return candidate{at: at, end: end, name: m.role, syntax: asData}, true
}

// wordEnd returns the end of an unquoted value in the middle of a line.
func wordEnd(text []byte, start int) int {
	at := start
	if scheme := skip(text, at, isLetter); byteAt(text, scheme) == ' ' && vocabulary().schemes.has(text[at:scheme]) {
		at = scheme + 1
	}
	if startsAt(text, at, "${{") || startsAt(text, at, "{{") {
		at = skip(text, at, func(b byte) bool { return isNameByte(b) || isIn(b, "${ |") })
	}
	if byteAt(text, at) == '<' && isLetter(byteAt(text, at+1)) && !startsTag(text, at) {
		const longestGap = 40
		gap := skip(text[:min(len(text), at+longestGap)], at+1, func(b byte) bool { return isPlainNameByte(b) || b == ' ' })
		if byteAt(text, gap) == '>' { // This is a gap to fill, such as <your token>.
			at = gap + 1
		}
	}
	depth := 0 // of the brackets that the value itself has opened
	for ; at < len(text); at++ {
		b := text[at]
		switch {
		case isAlphanumeric(b):
		case isIn(b, "([{"):
			depth++
		case isIn(b, ")]}") && depth > 0:
			depth--
		case endsWord(text, at):
			return at
		}
	}
	return at
}

// endsWord reports whether the punctuation at an offset belongs to the text around a value.
func endsWord(text []byte, at int) bool {
	b, next := text[at], byteAt(text, at+1)
	isLast := next == 0 || isSpace(next) || isIn(next, ",;)]}\"'`\\")
	switch b {
	case ' ', '\t', '\r', '\n', escapeByte:
		return true
	case '\\':
		return isIn(next, `nr"`)
	case '"', '\'', '`':
		return isLast || isIn(next, ">/:.+")
	case '<':
		return next == '/' || startsTag(text, at)
	case '&', ';', ',':
		return isLast || startsPair(text, at+1)
	case ')', ']', '}', '>':
		return isLast || next == '.' || next == ':'
	}
	return false
}

// startsTag reports whether a short tag such as <br> begins at an offset.
func startsTag(text []byte, at int) bool {
	end := skip(text[:min(len(text), at+len("<table"))], at+1, isLower)
	return end > at+1 && byteAt(text, end) == '>'
}

// startsPair reports whether name=value begins at an offset.
func startsPair(text []byte, at int) bool {
	const longestKey = 64
	if startsAt(text, at, "amp;") {
		at += len("amp;")
	}
	name := text[:min(len(text), at+longestKey)]
	end := skip(name, at, func(b byte) bool { return isNameByte(b) || isIn(b, "%[]$") })
	return end > at && byteAt(text, end) == '='
}

// flowWordEnd shortens a word to where a value ends in JSON.
func flowWordEnd(text []byte, at, end int) int {
	if startsAt(text, at, Marker) {
		return at + len(Marker)
	}
	if comma := bytes.IndexByte(text[at:end], ','); comma >= 0 {
		return at + comma
	}
	return end
}

// settingEnd returns the end of a value that takes the rest of its line, but for a comment or a closing mark.
func settingEnd(text []byte, at int) int {
	line := text[:lineEnd(text, at)]
	end := min(indexFrom(line, at, " #"), indexFrom(line, at, " //"), indexFrom(line, at, "\x1b"))
	return skipBack(text, at, end, func(b byte) bool { return isBlank(b) || b == ',' || b == ';' })
}

// variableEnd returns the end of the value of NAME=value at the start of a line. In a file of
// variables the value may have spaces, but in a shell a command or another variable may follow.
func variableEnd(text []byte, at int) int {
	word := wordEnd(text, at)
	if word == at || startsPair(text, word+1) {
		return word
	}
	end := max(word, settingEnd(text, at))
	if !isBlank(byteAt(text, word)) {
		return min(end, skip(text, word, isNotSpace))
	}
	isOnlyWords := all(text[word:end], func(b byte) bool { return isAlphanumeric(b) || isBlank(b) })
	if isOnlyWords && lookOfWord(text[at:word]) < looksMixed {
		return end
	}
	return word
}

// headerEnd returns the end of a header's value: the line's end, or the quote that closes a command's argument.
func headerEnd(text []byte, at int) int {
	for ; at < len(text) && !isLineEnd(text[at]); at++ {
		if (isAnyQuote(text[at]) || isIn(text[at], "\\\x1b<")) && endsWord(text, at) {
			break
		}
	}
	return at
}

// isMargin reports whether only indentation, the mark of a diff or a comment, or "export" precedes a name on its line.
func isMargin(before []byte) bool {
	rest := bytes.TrimLeft(before, " \t+-#>;")
	return len(rest) == 0 || string(bytes.TrimSpace(rest)) == "export"
}
