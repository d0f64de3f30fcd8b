package redact

import "bytes"

// A mention is a name in free text that may be followed by a secret.
type mention struct {
	at, end int
	role    role
	// after is where the name's closing quotes, brackets and emphasis end.
	after    int
	isQuoted bool
}

// findNamedValues finds the values that follow a secret's name in free text: settings,
// queries, connection strings, logs, commands, source code, prose and broken JSON.
func (s *scanner) findNamedValues() {
	for at := 0; at < len(s.text); {
		start, end := s.nextName(at)
		at = max(end, at+1)
		if start == end {
			continue
		}
		m := s.mentionAt(start, end)
		if !m.role.has(secret | possible | announcer | spared) {
			continue
		}
		c, ok := s.valueAfter(m)
		switch {
		case !ok:
		case m.role.has(spared):
			s.spared = append(s.spared, span{c.at, c.end})
			at = max(at, c.end)
		case s.weigh(c) && !some(s.text[c.at:c.end], isBlank):
			at = max(at, c.end)
		case !s.work.spend(c.end - c.at): // Names inside the value are read next, which takes time.
			s.cut(c.at, len(s.text))
			return
		}
	}
}

// nextName returns the next word from at on that could be a secret's name.
func (s *scanner) nextName(at int) (start, end int) {
	inside := 0
	if s.work.rules.addsSecrets {
		inside = skip(s.text, at, func(b byte) bool { return !isNameByte(b) })
	} else {
		inside = nextStem(s.text, at)
	}
	if !isNameByte(byteAt(s.text, inside)) {
		return inside, inside
	}
	return skipBack(s.text, at, inside, isNameByte), skip(s.text, inside, isNameByte)
}

func (s *scanner) mentionAt(start, end int) mention {
	const mostClosers = 4
	text := s.text
	m := mention{at: start, end: end}
	if text[end-1] == '.' {
		return m // This is the end of a sentence.
	}
	m.after = skip(text[:min(len(text), end+mostClosers)], end, func(b byte) bool { return isAnyQuote(b) || b == ']' || b == '*' })
	m.isQuoted = isQuote(byteAt(text, end))
	if !isIn(byteAt(text, m.after), ":=?,([ \t") {
		return m
	}
	m.role = s.work.names.role(text[start:end])
	if !m.role.has(total) {
		s.widenName(&m)
	}
	if isIn(byteAt(text, start-1), "?&;") && byteAt(text, end) == '=' && !m.role.has(kept) {
		m.role |= roleInQuery(text[start:end])
	}
	return m
}

// widenName takes in what precedes a name and changes its meaning, or else drops a prefix that hides it.
func (s *scanner) widenName(m *mention) {
	text, names := s.text, &s.work.names
	floor := max(0, m.at-longestLookBack)
	before := byteAt(text, m.at-1)
	if before == '%' || before == '[' { // api[key] is a secret, and page%5Ftoken is none.
		start := skipBack(text, floor, m.at, func(b byte) bool { return isNameByte(b) || b == '%' || b == '[' })
		if whole := names.role(text[start:m.end]); whole.has(secret | paging | kept) {
			m.role = whole
		}
	}
	if m.role.has(secret | kept | paging) {
		return
	}
	if before == ' ' && isLetter(byteAt(text, m.at-2)) { // This may be a label such as "API key".
		start := skipBack(text, floor, m.at-1, isLetter)
		if whole := names.role(text[start:m.end]); whole.has(secret) {
			m.at = start
			m.role = whole
			return
		}
	}
	if dot := bytes.LastIndexByte(text[m.at:m.end], '.'); dot >= 0 { // This may be request.headers.cookie.
		m.role |= names.role(text[m.at+dot+1 : m.end]).ifSecret()
	}
}

// roleInQuery gives the roles that a name has only in a URL.
func roleInQuery(name []byte) role {
	switch {
	case vocabulary().signatures.has(name):
		return secret | ambiguous
	case vocabulary().queryKeys.has(name):
		return possible
	}
	return 0
}

// valueAfter finds the value that belongs to a name, by the operator between them.
func (s *scanner) valueAfter(m mention) (candidate, bool) {
	text := s.text
	operator := skip(text, m.after, isBlank)
	if m.role.has(announcer) {
		return s.neighbourValue(m, operator)
	}
	if open, ok := s.literalOfDeclaration(m); ok {
		return s.quotedValue(m, open, asQuoted)
	}
	switch b := byteAt(text, operator); {
	case startsAt(text, operator, "=="), startsAt(text, operator, "!="):
		return s.comparedValue(m, operator)
	case startsAt(text, operator, "=>"), startsAt(text, operator, ":="), startsAt(text, operator, "?="):
		return s.assignedValue(m, operator, operator+2)
	case b == '=':
		return s.assignedValue(m, operator, operator+1)
	case b == ':':
		return s.labelledValue(m, operator)
	case b == ',' && m.isQuoted: // define("PASSWORD", "x")
		return s.quotedValue(m, skip(text, operator+1, isBlank), asArgument)
	case b == '(' && operator == m.end: // setPassword("x")
		return s.argumentValue(m, operator+1)
	case operator > m.after:
		return s.neighbourValue(m, operator)
	}
	return candidate{}, false
}

// literalOfDeclaration finds the literal in `name: Type = "x"`, `name Type = "x"` and `name[] = "x"`.
func (s *scanner) literalOfDeclaration(m mention) (open int, ok bool) {
	const longestType = 40
	text := s.text[:min(len(s.text), m.end+longestType)]
	start := skip(text, m.end, func(b byte) bool { return isIn(b, "?: ") })
	end := skip(text, start, func(b byte) bool { return isIdentifierByte(b) || isIn(b, "[]<>&*?'") })
	if startsAt(text, end, " | ") {
		end = skip(text, end+len(" | "), isLetter)
	}
	if startsAt(text, end, " str") { // Rust writes &'static str.
		end += len(" str")
	}
	if end == start || m.isQuoted || !startsAt(text, end, " = ") {
		return 0, false
	}
	// Without a colon, only a type tells a declaration from the end of a sentence.
	typeName := bytes.Trim(text[start:end], "[]*0123456789")
	if !contains(text[m.end:start], ":") && len(typeName) > 0 && !vocabulary().types.has(typeName) {
		return 0, false
	}
	open = literalStart(s.text, end+len(" = "))
	return open, isAnyQuote(byteAt(s.text, open))
}

// literalStart skips what may stand before the quote of a string literal, as in b"x", @"x" and []byte("x").
func literalStart(text []byte, at int) int {
	const conversion, longestPrefix = "[]byte(", 2
	end := skip(text[:min(len(text), at+longestPrefix)], at, func(b byte) bool { return isIn(b, "bfruBFRUL@") })
	if startsAt(text, at, conversion) {
		end = at + len(conversion)
	}
	if isAnyQuote(byteAt(text, end)) {
		return end
	}
	return at
}

// comparedValue reads `password == "x"`. With no space around it, "==" may also be "=" before a value in base64.
func (s *scanner) comparedValue(m mention, operator int) (candidate, bool) {
	end := skip(s.text, operator+1, func(b byte) bool { return b == '=' })
	return s.quotedValue(m, skip(s.text, end, isBlank), asArgument)
}

func (s *scanner) argumentValue(m mention, at int) (candidate, bool) {
	name := s.text[m.at:m.end]
	name = name[bytes.LastIndexByte(name, '.')+1:]
	isSetter := bytes.EqualFold(name[:min(len(name), 3)], []byte("set")) || bytes.EqualFold(name[:min(len(name), 4)], []byte("with"))
	if isSetter || m.role.has(memorized) {
		return s.quotedValue(m, at, asArgument)
	}
	m.role = possible // The argument of getSecret("x") is a name.
	return s.quotedValue(m, at, asArgument)
}

// assignedValue reads the value after "=" and its relatives.
func (s *scanner) assignedValue(m mention, operator, at int) (candidate, bool) {
	text := s.text
	isTight := operator == m.after && text[operator] == '=' && at == operator+1
	if !isTight || isAnyQuote(byteAt(text, at+1)) {
		at = skip(text, at, isBlank)
	}
	if open := literalStart(text, at); isAnyQuote(byteAt(text, open)) {
		return s.quotedValue(m, open, asQuoted)
	}
	name := text[m.at:m.end]
	if string(name) == "PWD" && byteAt(text, at) == '/' {
		return candidate{}, false // This is the shell's working folder.
	}
	c := candidate{at: at, end: wordEnd(text, at), name: m.role, syntax: asWord}
	leadsLine := isMargin(lineBefore(text, m.at))
	switch {
	case isTight && leadsLine && isVariableName(name):
		c.syntax = asParameter
		c.end = variableEnd(text, at)
	case isTight && !isArgumentList(text, m.at, c.end):
		c.syntax = asParameter
		if leadsLine && !isSpace(byteAt(text, at)) && isBlank(byteAt(text, c.end)) && m.role.has(spaced) {
			c.end = settingEnd(text, at)
		}
	case leadsLine && !isTight:
		c.syntax = asSetting
		c.end = settingEnd(text, at)
	}
	if bytes.HasSuffix(bytes.ToLower(name), []byte("string")) && byteAt(text, c.end) == ';' {
		c.end = settingEnd(text, at) // A connection string has semicolons of its own.
	}
	if c.syntax == asSetting && isVariableReference(text[c.at:c.end], m.role) {
		return candidate{}, false
	}
	return c, c.at < c.end
}

// isArgumentList reports whether name=value stands among the arguments of a call.
func isArgumentList(text []byte, name, valueEnd int) bool {
	before := byteAt(text, skipBack(text, max(0, name-longestLookBack), name, isBlank)-1)
	after := byteAt(text, valueEnd)
	return before == '(' || before == ',' && isBlank(byteAt(text, name-1)) || after == ')' ||
		after == ',' && !startsPair(text, valueEnd+1)
}

// isVariableReference reports whether the right side of `name = value` is plainly a variable.
func isVariableReference(value []byte, name role) bool {
	isDotted := contains(value, ".") && isIdentifier(value) && !some(value, isDigit)
	return isDotted && !name.has(memorized|total) && !hasGeneratedPart(value)
}

// labelledValue reads the value after a colon.
func (s *scanner) labelledValue(m mention, colon int) (candidate, bool) {
	text := s.text
	at := colon + 1
	if startsAt(text, at, "** ") || startsAt(text, at, "__ ") || startsAt(text, at, "* ") { // Markdown closes its emphasis.
		at = indexFrom(text, at, " ")
	}
	isSpaced := isBlank(byteAt(text, at))
	if m.isQuoted {
		at = skipToValue(text, at)
	} else {
		at = skip(text, at, isBlank)
	}
	before := lineBefore(text, m.at)
	switch {
	case m.isQuoted:
	case !isSpaced && joinsParts(text, m.at, colon):
		return candidate{}, false
	case isSpaced && colon == m.end && isYAMLMargin(before) && all(text[m.at:m.end], isYAMLKeyByte) && !m.role.has(spared):
		return candidate{}, false // The YAML lexer reads this line, and knows what stands around it.
	}
	if open := literalStart(text, at); isAnyQuote(byteAt(text, open)) {
		return s.quotedValue(m, open, asQuoted)
	}
	c := candidate{at: at, end: wordEnd(text, at), name: m.role, syntax: asWord}
	switch {
	case isIn(byteAt(text, at), "{[") && m.isQuoted && !startsAt(text, at, Marker):
		return candidate{}, false // The lexer of embedded JSON reads this.
	case m.isQuoted && isNumber(text[c.at:c.end]):
		c.syntax = asLiteral
	case m.isQuoted:
		c.end = flowWordEnd(text, at, c.end)
		if !startsAt(before, max(0, len(before)-len("case \"")), "case ") {
			c.syntax = asSetting
		}
	case m.role.has(header):
		c.end = headerEnd(text, at)
	case byteAt(text, c.end-1) == '.' && !isGenerated(text[c.at:c.end]):
		c.end--
	}
	return c, c.at < c.end
}

// joinsParts reports whether a colon with no space joins the parts of a URL, an ARN, a scope or a place in a file.
func joinsParts(text []byte, name, colon int) bool {
	return isIn(byteAt(text, name-1), ":/<@") || isIn(byteAt(text, colon+1), ":/")
}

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
