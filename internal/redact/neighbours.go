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
		at = skipLinkingWords(text, at)
	}
	isKeyword := isVariableName(name) && m.role.has(memorized|announcer)
	if m.role.has(announcer) {
		if !isKeyword {
			return candidate{}, false
		}
		m.role = secret | memorized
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
	return candidate{at: at, end: end, name: m.role, syntax: written}, at < end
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
	if !startsAt(text, at, "</t") && !startsAt(text, at, "</d") {
		return candidate{}, false
	}
	open := skip(text, min(at+len("</td>"), len(text)), isSpace)
	if !startsAt(text, open, "<td>") && !startsAt(text, open, "<dd>") {
		return candidate{}, false
	}
	start := open + len("<td>")
	return candidate{at: start, end: indexFrom(text, start, "<"), name: m.role, syntax: asArgument}, true
}

// findFallback weighs a literal that a statement about a secret falls back on or goes on with,
// as in `env.API_KEY || "x"`. The name is too far away to prove much, so the literal must look generated.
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
		isLoginPair := m.role.has(login) && startsAt(before, 0, "=(") && lastByte(before) == ','
		if isLoginPair || leadsToLiteral(before) {
			s.weigh(candidate{at: at + 1, end: closingQuote(s.text, at), name: possible, syntax: asQuoted})
			return
		}
	}
}

// leadsToLiteral reports whether the text between a name and a literal makes the literal its value.
func leadsToLiteral(between []byte) bool {
	for _, operator := range []string{" or", "||", "??", "?:", " default ="} {
		if bytes.HasSuffix(between, []byte(operator)) {
			return true
		}
	}
	between = bytes.TrimSpace(between)
	return string(between) == "=" || string(between) == "= ("
}

func skipLinkingWords(text []byte, at int) int {
	const mostWords = 2
	for range mostWords {
		end := skip(text, at, isLetter)
		if !vocabulary().links.has(text[at:end]) || !isIn(byteAt(text, end), " :") {
			break
		}
		at = skip(text, end+1, isBlank)
	}
	return at
}

// isResourceName reports whether a word in a sentence is a name, a path or an address, such as db-token-x7k2p.
func isResourceName(word []byte) bool {
	isLowerCase := !some(word, isUpper) && !uuid().Match(word)
	return isLowerCase && bytes.ContainsAny(word, "-./:(") || contains(word, "://") || isExpression(word, true) ||
		startsAt(word, 0, "0x") || isIn(byteAt(word, 0), "([#")
}

// isDirective reports whether the words before a name set a variable, as ENV does in a Dockerfile.
func isDirective(before []byte) bool {
	switch string(bytes.TrimLeft(bytes.TrimSpace(before), "+- ")) {
	case "ENV", "ARG", "SetEnv", "setenv", "setx", "set -x", "set -gx":
		return true
	}
	return false
}
