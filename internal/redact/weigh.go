package redact

import (
	"bytes"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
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
	if c.name.has(login) && !c.name.has(total) {
		c = s.passwordOfLogin(c)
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

// passwordOfLogin narrows user:password to the password. Any other value stays whole, a host and its port too.
func (s *scanner) passwordOfLogin(c candidate) candidate {
	value := s.text[c.at:c.end]
	user, password, _ := bytes.Cut(value, []byte(":"))
	isUser := all(user, func(b byte) bool { return isNameByte(b) || b == '@' }) && !isGenerated(user)
	isPort := len(password) <= len("65535") && all(password, isDigit)
	isScope := vocabulary().settings.has(user)          // read:org
	isOtherNotation := isIn(byteAt(password, 0), ":/ ") // a::b, https://host, "Note: text"
	isLogin := isUser && !isPort && !isScope && !isOtherNotation
	if !isLogin || vocabulary().exampleLogins.has(value) {
		return c
	}
	c.at = c.end - len(password)
	c.name = passwordRole
	if c.syntax == asWord {
		c.syntax = asParameter // No sentence goes on so.
	}
	return c
}

// unquotedEnd leaves out a remark that follows a value, as in "password: Hq4tW9bK (change it in May)".
func (s *scanner) unquotedEnd(c candidate) int {
	value := s.text[c.at:c.end]
	first, rest := firstWord(value)
	if len(rest) == 0 || c.name.has(header) || vocabulary().schemes.has(first) {
		return c.end
	}
	first = bytes.TrimRight(first, ",;.")
	if string(first) == Marker {
		return c.at + len(first)
	}
	isRemark := !isAlphanumeric(rest[0]) || isSentence(rest)
	if isRemark && lookOfWord(first) >= looksMixed && !isExpression(value, false) {
		return c.at + len(first)
	}
	return c.end
}

// isSecret asks less of a value the more its name proves. The first rule that fits decides.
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
		isConvincing := isSurelyGenerated(withoutScheme(value)) || s.isChosenPassword(c)
		return isConvincing && !s.isProgramText(c)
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
	isOneWord := isLetter(value[0]) && !bytes.ContainsAny(value, " ./:_-")
	if !c.name.has(memorized) || c.syntax == asNeighbour || !isOneWord {
		return false
	}
	return lookOf(value) >= looksMixed && !s.isInCode(c.at)
}

// isSurelyGenerated is the test for a value whose name proves little.
func isSurelyGenerated(value []byte) bool {
	const shortest = 12
	if len(value) < shortest {
		return false
	}
	isPath := value[0] == '/' && bytes.Count(value, []byte("/")) > 2
	if isPath || contains(value, "://") {
		return false
	}
	isListOrEscaped := bytes.ContainsAny(value, `\,`)
	return isKeyMaterial(value) || !isListOrEscaped && isGenerated(value)
}

// isSecretNumber tells a PIN or a one-time code from a count, a flag and a program's constant.
func (s *scanner) isSecretNumber(c candidate) bool {
	const shortestCode, shortestInCode = 4, 6
	value := s.text[c.at:c.end]
	isString := c.syntax == asData || c.syntax == asQuoted
	isInProgram := c.syntax == asArgument || c.syntax != asData && s.isInCode(c.at)
	switch {
	case c.name.has(counted), c.syntax == asNeighbour: // "max_tokens: 4096", "token 12 is unknown"
		return false
	case isInProgram: // otp = "123456"
		isLongCode := len(value) >= shortestInCode && all(value, isDigit)
		isMeantAsSecret := isString || c.name.has(memorized)
		return isLongCode && isMeantAsSecret && !c.inherited
	case isString && !c.name.has(listsNames): // "token": "12", but not "cookie": "1.2"
		return c.name.has(memorized) || !isVersionRange(value)
	case contains(value, "x"): // A short number in hex is a mask of bits.
		return len(value) > len("-0xffffffff")
	case c.name.has(memorized) && !c.name.has(plural):
		return len(value) > 1 // 0 and 1 are flags.
	case !all(value, isDigit):
		return false
	case c.syntax == asSetting && !s.isData && s.isConstant(c.at): // SYS_SECRET = 447
		return len(value) >= shortestInCode
	case c.syntax == asSetting && byteAt(s.text, c.end) == ',': // "FLOW_TOKEN": 15,
		return len(value) >= shortestCode
	case c.syntax.isUnquoted() && !c.name.has(plural|header):
		return len(value) > 1 // Text does not tell a number from a string.
	}
	return len(value) >= shortestCode
}

// isConstant reports whether a value follows " = ", as in the tables of constants that programs have.
func (s *scanner) isConstant(at int) bool {
	return bytes.HasSuffix(s.text[:max(0, at)], []byte(" = "))
}

// isOtherThing reports whether a value shows that its name has another meaning here.
func isOtherThing(value []byte, name role) bool {
	if name.has(memorized) {
		return false // People choose anything as a password.
	}
	isThemeColour := name.has(ambiguous) && isColour(value)
	isEmoji := isPictograph(value) || name.has(ambiguous) && startsAt(value, 0, `\U`)
	isPicture := isLink(value) && picture().Match(value)
	if isThemeColour || isEmoji || isPicture || isMediaType(value) || startsAt(value, 0, "urn:") {
		return true
	}
	return isRecordID(value, name) || isCurrency(value, name) || isVersionRange(value) || isTimestamp(value)
}

// isRecordID knows "card_token": UUID where routes take such ids, and "authorization": "auth_1JVX".
func isRecordID(value []byte, name role) bool {
	if name.has(uuidIsID) && uuid().Match(value) {
		return true
	}
	return name.has(header) && !name.has(plural) && objectID().Match(value)
}

// isCurrency knows "fromToken": "ETH", and the words in a list such as "stop_tokens".
func isCurrency(value []byte, name role) bool {
	if name.has(bareToken) {
		return len(value) <= len("USDC") && isTicker(value) // Five letters could be a one-time code.
	}
	return name.has(tradable) && (isTicker(value) || name.has(counted) && isPlainName(value))
}

// isComplaint reports whether a value is what an API says about a field that it rejects.
func (s *scanner) isComplaint(c candidate) bool {
	if !c.name.has(complaint) && !s.work.keepsComplaints {
		return false
	}
	value := s.text[c.at:c.end]
	if some(value, isSpace) && (c.name.has(complaint) || isSentence(value)) {
		return true
	}
	// The reason may be a code, such as "too_short".
	for word := range bytes.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == '_' || r == '.' }) {
		if vocabulary().complaints.has(word) {
			return true
		}
	}
	return false
}

// isProgramText reports whether a value is a type, an expression or a template, and so not yet the secret.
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
		return s.holdsSomething(value)
	}
	found := lookOf(value)
	isSmallWord := c.syntax == asWord && vocabulary().grammar.has(value) // "pass --password to be asked"
	switch {
	case found == looksEmpty, isFilePath(value), isSmallWord:
		return false
	case c.syntax == asNeighbour: // "the password is Summer2031!"
		isPassword := c.name.has(memorized) && found >= looksMixed && some(value, isLetter)
		return isPassword || isSurelyGenerated(value)
	case c.inherited && s.isInCode(c.at): // tokens = {"root": "if"}
		return c.syntax == asQuoted && isSurelyGenerated(value)
	case found >= looksMixed:
		return true
	case c.syntax == asArgument: // setPassword("hunter2")
		return found == looksNumbered && c.name.has(memorized) && !some(value, isSpace)
	case s.isInCode(c.at):
		return found >= s.leastLookInCode(c)
	}
	return found >= s.leastLookInText(c)
}

// holdsSomething judges a value of a data format, where anything goes but a flag, a stand-in or a caption.
func (s *scanner) holdsSomething(value []byte) bool {
	if some(value, isSpace) {
		return lookOf(value) != looksEmpty && !s.isCaption(value)
	}
	return !vocabulary().settings.has(value) && !isMask(value) && !isPlaceholder(value)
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
	isQuoted, isMidLine, endsLine := c.syntax == asQuoted, c.syntax == asWord, c.syntax == asSetting

	isPunctuation := !isQuoted && !some(value, isAlphanumeric)
	mayBePassphrase := isQuoted && c.name.has(memorized) && isLower(value[0]) && isLetter(lastByte(value))
	beginsSentence := isMidLine && isUpper(value[0]) && s.wordFollows(c.end)
	mayBeProse := isMidLine && (!c.name.has(memorized) || s.wordFollows(c.end))
	mayBeConstant := isQuoted && c.name.has(tradable) && s.isConstant(c.at-1) && nextStem(value, 0) == len(value)
	mayBeTitle := endsLine && c.name.has(label) && c.name.has(ambiguous)
	switch {
	case isPunctuation: // token: ->
		return looksMixed
	case mayBePassphrase: // password: "the owl is out"
		return looksSentence
	case beginsSentence: // see token: OAuth2 explains it
		return looksMixed
	case endsLine && isSecretType(value): // password: SecretStr
		return looksNumbered
	case mayBeConstant && s.repeatsName(c): // END_TOKEN = "end"
		return looksNumbered
	case mayBeProse, mayBeTitle: // "cannot refresh token: refused", "Token: expired"
		return looksNumbered
	case c.name.has(spaced), isQuoted && !c.name.has(ambiguous): // secret: "true love"
		return looksPhrase
	case c.name.has(ambiguous | label), c.inherited && !isQuoted: // One word goes, but "Password: link broken" stays.
		return looksWord
	}
	return looksPhrase
}

// isSecretType reports whether a value is a capitalised name that begins with a secret word.
func isSecretType(value []byte) bool {
	return isUpper(value[0]) && all(value, isLetter) && some(value, isLower) && nextStem(value, 0) == 0
}

// leastLookInCode returns how a value must look in source code, where words are mostly names.
func (s *scanner) leastLookInCode(c candidate) look {
	const shortestInCode = 4
	value := s.text[c.at:c.end]
	isQuoted := c.syntax == asQuoted

	isTiny := len(value) < shortestInCode && !c.name.has(memorized)
	isStatement := !isQuoted && some(value, isSpace) && !c.name.has(header)
	mayBeOtherThing := c.name.has(ambiguous) && !c.name.has(scalarOnly) // "pass" is vague only as an object or a count.
	isPlainLiteral := isQuoted && !c.name.has(plural) && !mayBeOtherThing
	isNoVariable := !isIdentifier(value) || isChosenWord(value)
	switch {
	case isTiny, isStatement: // secret = "s1", secret = a if b else c
		return looksMixed
	case isPlainLiteral && (c.name.has(spaced) || isPassphrase(value)): // password = "correct horse"
		return looksPhrase
	case isPlainLiteral && !s.isOnlyName(c): // password = "letmein"
		return looksWord
	case isQuoted, c.syntax == asParameter: // token = "abc123", but not token = "while"
		return looksNumbered
	case c.name.has(memorized) && isNoVariable: // password = hunter2
		return looksNumbered
	}
	return looksMixed
}

// isChosenWord tells the password "hunter2" from the variables "pw2" and "password2".
func isChosenWord(value []byte) bool {
	const shortest = 7
	return len(value) >= shortest && all(value, isAlphanumeric) && nextStem(value, 0) == len(value)
}

// isPassphrase reports whether a value is words in lower case, none of them about a secret or a fault.
func isPassphrase(value []byte) bool {
	if !all(value, func(b byte) bool { return isLower(b) || b == ' ' }) {
		return false
	}
	parts := strings.Fields(string(value))
	return len(parts) > 1 && !vocabulary().nameParts.hasAny(parts) && !vocabulary().complaints.hasAny(parts)
}

// isOnlyName reports whether a literal in code names a secret or its type, and is not one:
// `typeof password == "string"`, `password: "DB_PASSWORD"`, `apiKey: "X-Api-Key"`, `secret = "fake-secret"`.
func (s *scanner) isOnlyName(c candidate) bool {
	value := s.text[c.at:c.end]
	if !some(value, isLetter) || vocabulary().types.has(value) {
		return true
	}
	if vocabulary().standIns.has(value) {
		return !c.name.has(memorized) // People do choose "test", but no server issues it.
	}
	if nextStem(value, 0) == len(value) {
		return contains(value, "_") && s.repeatsName(c) // serviceAccountKey = "service_account"
	}
	isVariable := isVariableName(value) && contains(value, "_")
	isType := contains(value, "PrivateKey")
	return isVariable || isType || s.repeatsName(c) || vocabulary().standIns.hasAny(words.Split(string(value)))
}

// repeatsName reports whether a value says no more than the line before it.
func (s *scanner) repeatsName(c candidate) bool {
	before := words.Fold(string(lineBefore(s.text, c.at)))
	for _, word := range words.Split(string(s.text[c.at:c.end])) {
		if !strings.Contains(before, strings.TrimSuffix(word, "s")) && !vocabulary().nameParts[word] {
			return false
		}
	}
	return true
}

func (s *scanner) wordFollows(at int) bool {
	return byteAt(s.text, at) == ' ' && isLetter(byteAt(s.text, at+1)) && !startsPair(s.text, at+1)
}
