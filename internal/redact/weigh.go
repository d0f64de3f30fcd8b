package redact

import (
	"bytes"
)

// A syntax is how a value is written. It decides how much the value must look like a secret.
type syntax uint8

const (
	asData      syntax = iota // a string of a data format: JSON, an XML document, a form, a table
	asLiteral                 // a number or true in JSON
	asQuoted                  // in quotes, in free text or source code
	asParameter               // unquoted after name=, where no expression can stand: a query, an environment variable
	asSetting                 // unquoted, up to the end of its line or field
	asWord                    // unquoted, in the middle of a line
	asArgument                // in quotes or a cell after its name, with nothing that assigns it
	asNeighbour               // the next word in a sentence or a command

	asObject
	asArray
)

func (s syntax) isUnquoted() bool { return s == asParameter || s == asSetting || s == asWord }

// A candidate is a value that a lexer found under a name that may be a secret's.
type candidate struct {
	at, end int
	name    role
	syntax  syntax
	// inherited says that the name is not the value's own, but that of something around it.
	inherited bool
}

// weigh is the one place that decides whether a named value is a secret. It cuts the value if so.
func (s *scanner) weigh(c candidate) bool {
	c.at = skip(s.text[:c.end], c.at, isSpace)
	c.end = skipBack(s.text, c.at, c.end, isSpace)
	if c.syntax.isUnquoted() && !c.name.has(total) {
		c.end = s.unquotedEnd(c)
	}
	if !s.isSecret(c) {
		return false
	}
	if c.syntax == asLiteral {
		s.work.cutLiteral(c.at, c.end)
	} else {
		s.cut(c.at, c.end)
	}
	return true
}

// unquotedEnd leaves out the words that follow a value: a remark, or the rest of a statement.
func (s *scanner) unquotedEnd(c candidate) int {
	value := s.text[c.at:c.end]
	first, rest := firstWord(value)
	if len(rest) == 0 || c.name.has(header) || vocabulary().schemes.has(first) {
		return c.end
	}
	first = bytes.TrimRight(first, ",;.")
	isRemark := !isAlphanumeric(rest[0]) || isSentence(rest)
	if string(first) == Marker || isRemark && lookOfWord(first) >= looksMixed && !isExpression(value, false) {
		return c.at + len(first)
	}
	return c.end
}

func (s *scanner) isSecret(c candidate) bool {
	value := s.text[c.at:c.end]
	switch {
	case isAbsent(value):
		return false
	case c.name.has(total):
		return s.isAnything(c)
	case !c.name.has(secret) && c.name.has(onlyInText):
		return s.isKeyInText(c)
	case !c.name.has(secret):
		return (isSurelyGenerated(withoutScheme(value)) || s.isChosenPassword(c)) && !s.isProgramText(c)
	case c.name.has(login):
		return isLogin(value) || isKeyMaterial(value) && !s.isProgramText(c)
	case isNumber(value):
		return s.isSecretNumber(c)
	case isOtherThing(value, c.name), s.isComplaint(c), s.isProgramText(c):
		return false
	}
	return s.looksSecretEnough(c)
}

// isAnything judges a value below a name that takes everything. Only the flags of a data format stay.
func (s *scanner) isAnything(c candidate) bool {
	if c.name.has(implied) && c.syntax != asData && s.isInCode(c.at) {
		return isSurelyGenerated(s.text[c.at:c.end]) && !s.isProgramText(c)
	}
	if c.syntax == asNeighbour || c.syntax == asArgument {
		return lookOf(s.text[c.at:c.end]) >= looksMixed
	}
	switch string(s.text[c.at:c.end]) {
	case "true", "false", "null":
		return c.syntax == asData || c.syntax == asQuoted
	}
	return true
}

// isKeyInText judges a value under a name such as mailer_key, which may as well be a hash or a variable.
func (s *scanner) isKeyInText(c candidate) bool {
	value := s.text[c.at:c.end]
	hasEveryClass := some(value, isUpper) && some(value, isLower) && some(value, isDigit)
	if c.syntax == asData || !hasEveryClass || !isSurelyGenerated(value) || s.isProgramText(c) {
		return false
	}
	return !c.syntax.isUnquoted() || !s.isInCode(c.at)
}

// withoutScheme drops a word such as "Key" before a credential, as headers have it.
func withoutScheme(value []byte) []byte {
	first, rest := firstWord(value)
	if len(rest) > 0 && isUpper(first[0]) && all(first, isLetter) {
		return rest
	}
	return value
}

// isChosenPassword reports whether a variable such as DB_PASSWORD_EU holds something like "Summer2031!".
func (s *scanner) isChosenPassword(c candidate) bool {
	value := s.text[c.at:c.end]
	if !c.name.has(memorized) || c.syntax == asNeighbour || !isLetter(value[0]) || bytes.ContainsAny(value, " ./:_-") {
		return false
	}
	return lookOf(value) >= looksMixed && !s.isInCode(c.at)
}

// isSurelyGenerated is the test for a value whose name proves little.
func isSurelyGenerated(value []byte) bool {
	const shortest = 12
	if len(value) < shortest || value[0] == '/' && bytes.Count(value, []byte("/")) > 2 || contains(value, "://") {
		return false
	}
	return isGenerated(value) && !bytes.ContainsAny(value, `\,`) || isKeyMaterial(value)
}

func (s *scanner) isSecretNumber(c candidate) bool {
	const shortestCode, shortestInCode = 4, 6
	value := s.text[c.at:c.end]
	isString := c.syntax == asData || c.syntax == asQuoted
	switch {
	case c.name.has(counted), c.syntax == asNeighbour:
		return false
	case c.syntax == asArgument, c.syntax != asData && s.isInCode(c.at):
		return len(value) >= shortestInCode && all(value, isDigit) && !c.inherited && (isString || c.name.has(memorized))
	case isString && !c.name.has(listsNames):
		return c.name.has(memorized) || !isVersionRange(value)
	case contains(value, "x"):
		return len(value) > len("-0xffffffff")
	case c.name.has(memorized) && !c.name.has(plural):
		return len(value) > 1 // 0 and 1 are flags.
	case !all(value, isDigit):
		return false
	case c.syntax == asSetting && !s.isData && s.isConstant(c):
		return len(value) >= shortestInCode
	case c.syntax.isUnquoted() && !c.name.has(plural|header):
		return len(value) > 1 // Text does not tell a number from a string.
	}
	return len(value) >= shortestCode
}

// isConstant reports whether a value follows " = ", as in the tables of constants that programs have.
func (s *scanner) isConstant(c candidate) bool {
	return bytes.HasSuffix(s.text[:c.at], []byte(" = "))
}

// isOtherThing reports whether a value shows that its name has another meaning here.
func isOtherThing(value []byte, name role) bool {
	switch {
	case name.has(memorized):
		return false
	case isPictograph(value), name.has(ambiguous) && (isColour(value) || startsAt(value, 0, `\U`)):
		return true
	case name.has(uuidIsID) && uuid().Match(value):
		return true
	case name.has(tradable) && (isTicker(value) || name.has(counted) && isPlainName(value)):
		return true
	case name.has(bareToken) && isTicker(value) && len(value) <= len("USDC"): // Five letters could be a one-time code.
		return true
	case name.has(header) && !name.has(plural) && objectID().Match(value):
		return true
	}
	return isVersionRange(value) || isTimestamp(value) || isLink(value) && picture().Match(value)
}

// isComplaint reports whether a value is what an API says about a field that it rejects.
func (s *scanner) isComplaint(c candidate) bool {
	if !c.name.has(complaint) && !s.work.keepsComplaints {
		return false
	}
	value := s.text[c.at:c.end]
	if isSentence(value) && some(value, isSpace) || c.name.has(complaint) && some(value, isSpace) {
		return true
	}
	for word := range bytes.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == '_' || r == '.' }) {
		if vocabulary().complaints.has(word) {
			return true
		}
	}
	return false
}

// isProgramText reports whether a value is a type, an expression or a template, which a program replaces with the secret.
func (s *scanner) isProgramText(c candidate) bool {
	if c.syntax == asData || c.syntax == asLiteral {
		return false
	}
	value := s.text[c.at:c.end]
	if isTemplate(value) {
		return true
	}
	if c.syntax == asQuoted || c.syntax == asArgument {
		return false
	}
	first, rest := firstWord(value)
	if len(rest) > 0 && vocabulary().schemes.has(first) {
		return isExpression(rest, false)
	}
	if vocabulary().types.has(bytes.TrimRight(first, ",;:?[]`")) || isExpression(value, false) {
		return true
	}
	return c.syntax != asParameter && isExpression(value, true) && s.isInCode(c.at)
}

// looksSecretEnough compares the look of a value with what its name, its syntax and its surroundings ask for.
func (s *scanner) looksSecretEnough(c candidate) bool {
	value := s.text[c.at:c.end]
	if c.syntax == asData || c.syntax == asLiteral {
		if some(value, isSpace) {
			return lookOf(value) != looksEmpty && !s.isCaption(value)
		}
		return !vocabulary().settings.has(value) && !isMask(value) && !isPlaceholder(value)
	}
	found := lookOf(value)
	switch {
	case found == looksEmpty:
		return false
	case isFilePath(value), c.syntax == asWord && vocabulary().grammar.has(value):
		return false
	case c.syntax == asNeighbour:
		return c.name.has(memorized) && found >= looksMixed && some(value, isLetter) || isSurelyGenerated(value)
	case c.inherited && s.isInCode(c.at):
		return c.syntax == asQuoted && isSurelyGenerated(value)
	case found >= looksMixed:
		return true
	case c.syntax == asArgument:
		return found == looksNumbered && c.name.has(memorized) && !some(value, isSpace)
	case s.isInCode(c.at):
		return found >= s.leastLookInCode(c)
	}
	return found >= s.leastLookInText(c)
}

// isCaption reports whether a value is a sentence about a secret, such as "Enter your password".
func (s *scanner) isCaption(value []byte) bool {
	const longest = 200
	if !isUpper(value[0]) || len(value) > longest || some(value, isDigit) || !isSentence(value) {
		return false
	}
	for word := range bytes.FieldsSeq(value) {
		if s.work.names.role(word).has(secret) {
			return true
		}
	}
	return false
}

// leastLookInText returns how a value must look outside source code.
func (s *scanner) leastLookInText(c candidate) look {
	value := s.text[c.at:c.end]
	switch {
	case !some(value, isAlphanumeric) && c.syntax != asQuoted:
		return looksMixed
	case c.syntax == asQuoted && c.name.has(memorized) && isLower(value[0]) && isLetter(lastByte(value)):
		return looksSentence
	case c.syntax == asWord && isUpper(value[0]) && s.wordFollows(c.end): // This begins a sentence: "OAuth2 token".
		return looksMixed
	case c.syntax == asSetting && isUpper(value[0]) && all(value, isLetter) && some(value, isLower) && nextStem(value, 0) == 0:
		return looksNumbered // This is a type, such as SecretStr.
	case c.syntax == asWord && (!c.name.has(memorized) || s.wordFollows(c.end)):
		return looksNumbered
	case c.syntax == asSetting && c.name.has(label) && c.name.has(ambiguous):
		return looksNumbered
	case c.name.has(spaced), c.syntax == asQuoted && !c.name.has(ambiguous):
		return looksPhrase
	case c.name.has(ambiguous | label), c.inherited && c.syntax != asQuoted:
		return looksWord
	}
	return looksPhrase
}

// leastLookInCode returns how a value must look in source code, where words are mostly names.
func (s *scanner) leastLookInCode(c candidate) look {
	const shortestInCode = 4
	value := s.text[c.at:c.end]
	isCertain := !c.name.has(ambiguous | plural)
	switch {
	case len(value) < shortestInCode && !c.name.has(memorized):
		return looksMixed
	case some(value, isSpace) && c.syntax != asQuoted && !c.name.has(header):
		return looksMixed
	case c.syntax == asQuoted && isCertain && c.name.has(spaced):
		return looksPhrase
	case c.syntax == asQuoted && isCertain && !s.isNameOfSecret(value):
		return looksWord
	case c.syntax == asQuoted, c.syntax == asParameter:
		return looksNumbered
	case c.name.has(memorized) && (!isIdentifier(value) || isChosenWord(value)):
		return looksNumbered
	}
	return looksMixed
}

// isChosenWord tells the password "hunter2" from the variables "pw2" and "password2".
func isChosenWord(value []byte) bool {
	const shortest = 7
	return len(value) >= shortest && all(value, isAlphanumeric) && nextStem(value, 0) == len(value)
}

// isNameOfSecret reports whether a literal only names a secret, as in PASSWORD = "password" and apiKey: "X-Api-Key".
func (s *scanner) isNameOfSecret(value []byte) bool {
	return !some(value, isLetter) || s.work.names.role(value).has(secret|someKey)
}

func (s *scanner) wordFollows(at int) bool {
	return byteAt(s.text, at) == ' ' && isLetter(byteAt(s.text, at+1)) && !startsPair(s.text, at+1)
}
