package redact

import "bytes"

// neighbourValue reads a value that only a space divides from its name: in an option, a directive or a sentence.
func (s *scanner) neighbourValue(m mention, at int) (candidate, bool) {
	text := s.text
	name := text[m.at:m.end]
	written := asNeighbour
	switch {
	case m.after > m.end && text[m.end] != '*':
		return candidate{}, false
	case name[0] == '-' && byteAt(text, at) != '-':
		written = asWord
	case isVariableName(name) && isDirective(lineBefore(text, m.at)):
		written = asParameter
	case m.role.has(memorized) && isLower(name[0]) && len(lineBefore(text, m.at)) == 0 && isLastWord(text, at):
		written = asArgument // This is a directive of a settings file.
	default:
		at = skipLink(text, at)
		if isLineEnd(byteAt(text, at)) {
			return s.valueBelow(m, at)
		}
	}
	isKeyword := isVariableName(name) && m.role.has(memorized|announcer)
	if m.role.has(announcer) {
		if !isKeyword {
			return candidate{}, false
		}
		m.role = passwordRole
	}
	if isAnyQuote(byteAt(text, at)) {
		if written != asNeighbour || isKeyword {
			written = asQuoted
		}
		c, ok := s.quotedValue(m, at, written)
		return c, ok && (written != asNeighbour || !isResourceName(text[c.at:c.end]))
	}
	end := wordEnd(text, at)
	if written == asNeighbour {
		end = skipBack(text, at, end, func(b byte) bool { return b == '.' || b == ':' })
		if isResourceName(text[at:end]) || startsPair(text, at) && lastByte(text[at:end]) != '=' {
			return candidate{}, false
		}
	}
	if written == asWord && isVariableName(text[at:end]) && !some(text[at:end], isDigit) {
		return candidate{}, false // A usage message writes --token TOKEN.
	}
	isPasswordOrLogin := m.role.has(memorized) || contains(bytes.TrimRight(text[at:end], ":"), ":")
	if written == asWord && isPasswordOrLogin && !isSentence(lineAround(text, at)) {
		written = asParameter // This is a command, and no remark about an option.
	}
	return candidate{at: at, end: end, name: m.role, syntax: written}, at < end
}

// lineAround returns the part of a line that is near an offset.
func lineAround(text []byte, at int) []byte {
	const reach = 60
	before := min(reach, len(lineBefore(text, at)))
	return text[at-before : lineEnd(text[:min(len(text), at+reach)], at)]
}

func isLastWord(text []byte, at int) bool {
	const longest = 100
	end := skip(text[:min(len(text), at+longest)], at, isNotSpace)
	return end == len(text) || isLineEnd(text[end])
}

// cellValue reads the cell that follows a name's cell in an HTML table or list.
func (s *scanner) cellValue(m mention, at int) (candidate, bool) {
	const longestCell = 200
	text := s.text[:min(len(s.text), at+longestCell)]
	open := skip(text, min(at+len("</td>"), len(text)), isSpace)
	if !startsAt(text, open, "<td>") && !startsAt(text, open, "<dd>") {
		return candidate{}, false
	}
	start := open + len("<td>")
	return candidate{at: start, end: indexFrom(text, start, "<"), name: m.role, syntax: asArgument}, true
}

// findFallback weighs a literal that a statement about a secret falls back on or goes on with,
// as in `env.API_KEY || "x"`. If more than an operator parts it from the name, the literal must look generated.
func (s *scanner) findFallback(m mention) {
	const reach = 160
	text := s.text[:min(len(s.text), m.end+reach)]
	end := lineEnd(text, m.end)
	if isIn(byteAt(text, skipBack(text, m.end, end, isBlank)-1), "=({") {
		end = lineEnd(text, skip(text, end, isSpace))
	}
	for at := m.after; at < end; at++ {
		if !isQuote(text[at]) {
			continue
		}
		before := bytes.TrimRight(text[m.after:at], " \t\r\n")
		c := candidate{at: at + 1, end: closingQuote(s.text, at), name: possible, syntax: asQuoted}
		switch {
		case m.role.has(login) && firstOfTwo().Match(before): // auth=("ada", "x")
			c.name = passwordRole
		case !leadsToLiteral(before):
			continue
		case isOnlyOperator(before) && !m.role.has(ambiguous|plural):
			c.name = m.role
		}
		s.weigh(c)
	}
}

var firstOfTwo = lazyRegexp(`^ ?= ?\([^(),]+,$`)

func isOnlyOperator(between []byte) bool {
	return len(bytes.Trim(between, " )")) == len("||")
}

// leadsToLiteral reports whether the text between a name and a literal makes the literal its value.
func leadsToLiteral(between []byte) bool {
	for _, operator := range []string{" or", "||", "??", "?:", " default ="} {
		if bytes.HasSuffix(between, []byte(operator)) {
			return true
		}
	}
	// The literal may be wrapped, as in `key = ("x")` and `key = Buffer.from("x")`.
	wrapper, isAssigned := bytes.CutPrefix(bytes.TrimSpace(between), []byte("="))
	callee, isWrapped := bytes.CutSuffix(bytes.TrimSpace(wrapper), []byte("("))
	if isWrapped && len(callee) > 0 {
		return isAssigned && vocabulary().wrappers.has(callee)
	}
	return isAssigned && len(callee) == 0
}

// findLoginArgument weighs the last argument of a call such as login("ada", "x").
func (s *scanner) findLoginArgument(m mention) {
	const reach = 200
	if byteAt(s.text, m.end) != '(' || !vocabulary().loginCalls.has(lastField(s.text[m.at:m.end])) {
		return
	}
	arguments, _ := readTuple(s.text[:min(len(s.text), m.end+reach)], m.end, nil)
	if len(arguments) < 2 {
		return
	}
	last := arguments[len(arguments)-1]
	if isQuote(byteAt(s.text, last.at-1)) && byteAt(s.text, last.end+1) == ')' {
		s.weigh(candidate{at: last.at, end: last.end, name: passwordRole, syntax: asQuoted})
	}
}

// valueBelowHeading reads the value under a Markdown heading that ends in its name.
func (s *scanner) valueBelowHeading(m mention, lineEnd int) (candidate, bool) {
	before := bytes.TrimLeft(lineBefore(s.text, m.at), "+-")
	isHeading := startsAt(before, 0, "#") || bytes.HasSuffix(before, []byte("**"))
	if !isHeading {
		return candidate{}, false
	}
	return s.valueBelow(m, lineEnd)
}

// valueBelow reads a word that stands alone on the next line with content, perhaps in a fenced block.
func (s *scanner) valueBelow(m mention, at int) (candidate, bool) {
	const reach = 1000
	text := s.text[:min(len(s.text), at+reach)]
	isMarginByte := func(b byte) bool { return isSpace(b) || isIn(b, "+>") }
	c := candidate{at: skip(text, at, isMarginByte), name: m.role, syntax: asNeighbour}
	if startsAt(text, c.at, "```") || startsAt(text, c.at, "~~~") {
		c.at = skip(text, lineEnd(text, c.at), isMarginByte)
		c.syntax = asArgument
	}
	c.end = skip(text, c.at, isNotSpace)
	isAlone := skip(text, c.end, isBlank) == lineEnd(text, c.end)
	word := withoutEmphasis(text, span{c.at, c.end})
	c.at, c.end = word.at, word.end
	value := text[c.at:c.end]
	isEntry := lastByte(value) == ':' || contains(bytes.TrimRight(value, "="), "=")
	if len(value) == 0 || !isAlone || isEntry || isIn(value[0], `"'<{`) || m.role.has(spared|announcer) {
		return candidate{}, false
	}
	isFenced := c.syntax == asArgument
	return c, !isResourceName(value) && (isFenced || !s.isInCode(c.at))
}

// skipLink skips what leads from a name to its value in a sentence, as in "the password is now x",
// "Password for ada: x", "API key → x" and "<b>Token</b>: <code>x</code>".
func skipLink(text []byte, at int) int {
	const mostParts = 3
	at = skipQualifier(text, at)
	for range mostParts {
		at = skip(text, linkPartEnd(text, at), isBlank)
	}
	return at
}

// linkPartEnd returns the end of one linking word, mark or inline tag, or at if there is none.
func linkPartEnd(text []byte, at int) int {
	for _, mark := range []string{": ", wideColon, "- ", "– ", "— ", "-> ", "→ ", "</b>", "</strong>", "<code>"} {
		if startsAt(text, at, mark) {
			return at + len(mark)
		}
	}
	end := skip(text, at, isLetter)
	if vocabulary().links.has(text[at:end]) && isIn(byteAt(text, end), " :") {
		return end + 1
	}
	return at
}

// skipQualifier skips a few words that say whose secret a label means: "(staging):", "for ada:" or "2:".
func skipQualifier(text []byte, at int) int {
	const longest = 40
	if !startsAt(text, at, "(") && !startsAt(text, at, "for ") && !isDigit(byteAt(text, at)) {
		return at
	}
	end := skip(text[:min(len(text), at+longest)], at, func(b byte) bool { return isNameByte(b) || isIn(b, " ()@") })
	if isDigit(text[at]) {
		end = skip(text, at, isDigit)
	}
	if byteAt(text, end) != ':' || !isSpace(byteAt(text, end+1)) {
		return at
	}
	return skip(text, end+1, isBlank)
}

// isResourceName reports whether a word in a sentence is a name, a path or an address, such as db-token-x7k2p.
func isResourceName(word []byte) bool {
	isLowerCase := !some(word, isUpper) && !uuid().Match(word)
	isName := isLowerCase && bytes.ContainsAny(word, "-./:(")
	isAddress := contains(word, "://") || startsAt(word, 0, "0x")
	isReference := isIn(byteAt(word, 0), "([#")
	return isName || isAddress || isReference || isExpression(word, true)
}

// isDirective reports whether the words before a name set a variable, as ENV does in a Dockerfile.
func isDirective(before []byte) bool {
	switch string(bytes.TrimLeft(bytes.TrimSpace(before), "+- ")) {
	case "ENV", "ARG", "SetEnv", "setenv", "setx", "set -x", "set -gx", "#define":
		return true
	}
	return false
}
