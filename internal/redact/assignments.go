package redact

import "bytes"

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
	case startsAt(text, operator, "<- "):
		return s.quotedValue(m, operator+len("<- "), asQuoted)
	case b == '=':
		return s.assignedValue(m, operator, operator+1)
	case b == ':':
		return s.labelledValue(m, operator)
	case b == ',' && m.isQuoted && byteAt(text, m.at-1) != '/': // define("PASSWORD", "x")
		return s.secondArgument(m, skip(text, operator+1, isBlank))
	case b == '(' && operator == m.end: // setPassword("x")
		return s.argumentValue(m, operator+1)
	case startsAt(text, operator, "</t"), startsAt(text, operator, "</d"):
		return s.cellValue(m, operator)
	case isLineEnd(b):
		return s.valueBelowHeading(m, operator)
	case operator > m.after, b == '<', startsAt(text, operator, wideColon):
		return s.neighbourValue(m, operator)
	}
	return candidate{}, false
}

// literalOfDeclaration finds the literal in `name: Type = "x"`, `name Type = "x"` and `name[] = "x"`.
func (s *scanner) literalOfDeclaration(m mention) (open int, ok bool) {
	const longestType = 40
	text := s.text[:min(len(s.text), m.end+longestType)]
	start := skip(text, m.end, func(b byte) bool { return isIn(b, "?: ") })
	if startsAt(text, start, "As ") { // Visual Basic writes `name As String`.
		start += len("As ")
	}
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

// comparedValue reads `password == "x"`.
func (s *scanner) comparedValue(m mention, operator int) (candidate, bool) {
	end := skip(s.text, operator+1, func(b byte) bool { return b == '=' })
	return s.quotedValue(m, skip(s.text, end, isBlank), m.impliedSyntax())
}

// impliedSyntax is for a literal that is not assigned to the name, but compared with it or set by a call.
// That is as good as an assignment, unless the name has other meanings.
func (m mention) impliedSyntax() syntax {
	if m.role.has(ambiguous | plural) {
		return asArgument
	}
	return asQuoted
}

// secondArgument reads the literal after a quoted name, which in most calls and lists is only another name.
func (s *scanner) secondArgument(m mention, open int) (candidate, bool) {
	before, isFirst := bytes.CutSuffix(lineBefore(s.text, max(0, m.at-1)), []byte("("))
	callee := before[skipBack(before, 0, len(before), isLetter):]
	if isFirst && vocabulary().settingCalls.has(callee) {
		return s.quotedValue(m, open, m.impliedSyntax())
	}
	return s.quotedValue(m, open, asArgument)
}

func (s *scanner) argumentValue(m mention, at int) (candidate, bool) {
	name := lastField(s.text[m.at:m.end])
	isSetter := beginsWithAny(name, [][]byte{[]byte("set"), []byte("with")})
	if isSetter {
		return s.quotedValue(m, at, m.impliedSyntax())
	}
	if !m.role.has(memorized) {
		m.role = possible // The argument of getSecret("x") is a name.
	}
	return s.quotedValue(m, at, asArgument)
}

// assignedValue reads the value after "=" and its relatives.
func (s *scanner) assignedValue(m mention, operator, at int) (candidate, bool) {
	text := s.text
	isTight := operator == m.after && text[operator] == '=' && at == operator+1
	if !isTight || isAnyQuote(byteAt(text, at+1)) {
		at = skip(text, at, isBlank)
	}
	name := text[m.at:m.end]
	if open := literalStart(text, at); isAnyQuote(byteAt(text, open)) {
		c, ok := s.quotedValue(m, open, asQuoted)
		isCommand := text[open] == '`' && isTight && isVariableName(name) && some(text[c.at:c.end], isBlank)
		return c, ok && !isCommand
	}
	if string(name) == "PWD" && byteAt(text, at) == '/' {
		return candidate{}, false // This is the shell's working folder.
	}
	c := candidate{at: at, end: wordEnd(text, at), name: m.role, syntax: asWord}
	leadsLine := isMargin(lineBefore(text, m.at))
	switch {
	case leadsLine && c.at < c.end && s.isCaption(text[at:lineEnd(text, at)]): // error.token=The token has expired
		return candidate{}, false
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
	value := text[c.at:c.end]
	if isAlias(name, value) || c.syntax == asSetting && isVariableReference(value, m.role) {
		return candidate{}, false
	}
	return c, c.at < c.end
}

// isAlias knows `SigningKey = crypto.SigningKey`, and `lib.Token = Token$1` as bundlers write it.
func isAlias(name, value []byte) bool {
	original, _, isRenamed := bytes.Cut(value, []byte("$"))
	if isRenamed {
		return contains(name, ".") && bytes.Equal(lastField(name), original)
	}
	return contains(value, ".") && bytes.Equal(lastField(value), name)
}

// isArgumentList reports whether name=value stands among the arguments of a call.
func isArgumentList(text []byte, name, valueEnd int) bool {
	before := byteAt(text, skipBack(text, max(0, name-longestLookBack), name, isBlank)-1)
	after := byteAt(text, valueEnd)
	followsArgument := before == ',' && isBlank(byteAt(text, name-1))
	precedesArgument := after == ',' && !startsPair(text, valueEnd+1)
	return before == '(' || after == ')' || followsArgument || precedesArgument
}

// isVariableReference reports whether the right side of `name = value` is plainly a variable.
func isVariableReference(value []byte, name role) bool {
	if !isIdentifier(value) || some(value, isDigit) || name.has(total) || hasGeneratedPart(value) {
		return false
	}
	if name.has(memorized) {
		lastWord := value[bytes.LastIndexByte(value, '_')+1:]
		return classify(lastWord, &RuleSet{}).has(secret) && len(lastWord) <= len("password") // This is new_password.
	}
	const longestShortName = 12
	return contains(value, ".") || name.has(ambiguous) && len(value) <= longestShortName
}

// labelledValue reads the value after a colon.
func (s *scanner) labelledValue(m mention, colon int) (candidate, bool) {
	text := s.text
	at := colon + 1
	for _, emphasisEnd := range []string{"**", "__", "*", "_", "</b>", "</strong>"} {
		if startsAt(text, at, emphasisEnd) && isSpace(byteAt(text, at+len(emphasisEnd))) {
			at += len(emphasisEnd)
		}
	}
	if startsAt(text, max(0, m.at-len("${")), "${") && byteAt(text, at) == '-' { // ${PASSWORD:-default}
		at++
	}
	isSpaced := isBlank(byteAt(text, at))
	isPlainKey := colon == m.end && isBlank(byteAt(text, colon+1))
	at = skip(text, at, isBlank)
	if isLineEnd(byteAt(text, at)) {
		// JSON may go on in the next line, but what follows `if name == "password":` is a statement.
		below := skipToValue(text, at)
		if !m.isQuoted || !isQuote(byteAt(text, below)) && !isDigit(byteAt(text, below)) {
			return s.valueBelow(m, at)
		}
		at = below
	}
	if startsAt(text, at, "<code>") {
		return s.neighbourValue(m, at)
	}
	before := lineBefore(text, m.at)
	switch {
	case m.isQuoted:
	case !isSpaced && joinsParts(text, m.at, colon):
		return candidate{}, false
	case isPlainKey && isYAMLMargin(before) && all(text[m.at:m.end], isYAMLKeyByte) && !m.role.has(spared):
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
		isStatement := bytes.HasSuffix(before, []byte(`case "`))
		isMessage := colon > m.after && byteAt(text, c.end) == ' ' // volume "token" : secret not found
		if !isStatement && !isMessage {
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
