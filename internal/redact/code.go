package redact

import "bytes"

// isInCode reports whether the text at an offset is source code: its own line is, or several lines near it are.
// It looks only nearby, because a diff or a page may hold both code and settings.
func (s *scanner) isInCode(at int) bool {
	if s.outer != nil {
		return isCodeAround(s.outer, s.outerAt)
	}
	if s.isData {
		return false
	}
	if !s.code.isKnown || s.code.at != at { // Several rules ask about one value.
		s.code = codeAnswer{at: at, isKnown: true, isCode: isCodeAround(s.text, at)}
	}
	return s.code.isCode
}

// A codeAnswer is what isInCode last found.
type codeAnswer struct {
	at              int
	isKnown, isCode bool
}

// linesAround returns the part of a text that is near an offset, in lines and in bytes.
func linesAround(text []byte, at int) span {
	const mostBytes, mostLines = 500, 15
	floor, ceiling := max(0, at-mostBytes), min(len(text), at+mostBytes)
	near := span{at, at}
	for range mostLines {
		near.at = floor + max(0, bytes.LastIndexByte(text[floor:near.at], '\n'))
		near.end = min(ceiling, indexFrom(text[:ceiling], near.end, "\n")+1)
	}
	return near
}

func isCodeAround(text []byte, at int) bool {
	const fewestLines = 2
	near := linesAround(text, at)
	from := near.at
	codeLines := 0
	for line := range bytes.Lines(text[near.at:near.end]) {
		isOwn := from <= at && at < from+len(line)
		from += len(line)
		if !isCodeLine(line) {
			continue
		}
		codeLines++
		if isOwn || codeLines >= fewestLines {
			return true
		}
	}
	return false
}

// isCodeLine reports whether a line has a form that settings and prose seldom have.
func isCodeLine(line []byte) bool {
	line = bytes.TrimSpace(line)
	line = line[skip(line, 0, func(b byte) bool { return isBlank(b) || b == '+' || b == '-' }):]
	first, rest := firstWord(line)
	switch {
	case len(line) == 0:
		return false
	case isMinified(line):
		return true
	case isIn(line[0], "{["):
		return false // This may be JSON.
	case line[0] == '"' && lastByte(line) == ',':
		return hasComputedValue(first, rest)
	case beginsComment(line), assignsVariable(line):
		return true
	case isLower(line[0]) && vocabulary().keywords.has(first) && !isIn(byteAt(rest, 0), "=:"):
		return !isProse(rest)
	}
	return endsLikeCode(line)
}

// isMinified reports whether a line packs several blocks or calls together, as in `f({a:1});g()`.
func isMinified(line []byte) bool {
	const fewestJoints = 2
	joints := 0
	for _, joint := range []string{"({", "})", "){", "};", "=>{"} {
		joints += bytes.Count(line, []byte(joint))
	}
	return joints >= fewestJoints && !contains(line, "{{")
}

func beginsComment(line []byte) bool {
	return startsAt(line, 0, "//") || startsAt(line, 0, "/*") || startsAt(line, 0, `"""`) || startsAt(line, 0, ">>> ")
}

// assignsVariable knows the assignments that no file of settings has: `$a = b` and `a["b"] = c`.
func assignsVariable(line []byte) bool {
	target, _, isAssignment := bytes.Cut(line, []byte(" = "))
	if !isAssignment || some(target, isSpace) {
		return false
	}
	isItem := lastByte(target) == ']' && isQuote(byteAt(target, len(target)-2))
	return isItem || byteAt(target, 0) == '$'
}

// endsLikeCode judges a line by its last mark and what leads up to it.
func endsLikeCode(line []byte) bool {
	first, rest := firstWord(line)
	switch lastByte(line) {
	case ';':
		return contains(line, " = ") || contains(line, ")") || contains(line, ": ")
	case ',':
		isMember := isIdentifier(bytes.TrimRight(first, ":,")) && !some(rest, isSpace)
		return isMember || isIn(line[0], "('") || hasCall(line) || isKeywordArgument(line)
	case '{', ':':
		return hasCall(line) || contains(line, ") {") || contains(line, " == ") || isCondition(first, rest)
	case '(', ')':
		return hasCall(line)
	}
	return contains(line, " := ") || contains(line, "self.")
}

// isCondition tells `if token is not None:` from "if you have lost your token:".
func isCondition(first, rest []byte) bool {
	return string(first) == "if" && (!isProse(rest) || contains(rest, " None"))
}

// hasComputedValue tells `"password": check_password,` and `"label": _("Key"),` in a program from members in JSON.
func hasComputedValue(key, value []byte) bool {
	value = bytes.TrimSuffix(value, []byte(","))
	isVariable := isIdentifier(value) && !vocabulary().settings.has(value)
	isCallOrTuple := lastByte(value) == ')'
	return lastByte(key) == ':' && (isVariable || isCallOrTuple)
}

// isProse tells "return the key to the desk" from "return key".
func isProse(rest []byte) bool {
	const fewestSpaces = 3
	return bytes.Count(rest, []byte(" ")) >= fewestSpaces && !bytes.ContainsAny(rest, "(={[")
}

func isKeywordArgument(line []byte) bool {
	target, value, ok := bytes.Cut(line[:len(line)-1], []byte("="))
	name, _, hasType := bytes.Cut(target, []byte(": "))
	isTypedParameter := hasType && lastByte(target) == ' ' // limit: int = 5,
	return ok && isIdentifier(bytes.TrimSpace(name)) && (isTypedParameter || isIdentifier(bytes.TrimSpace(value)))
}

// hasCall reports whether a line calls a function. A setting whose value has brackets does not count.
func hasCall(line []byte) bool {
	open := bytes.IndexByte(line, '(')
	if open < 1 || !isAlphanumeric(line[open-1]) {
		return false
	}
	name := skipBack(line, 0, open, isIdentifierByte)
	return name == 0 || isExpression(line[name:], false) || contains(line[:name], " = ")
}

// isExpression reports whether an unquoted value is computed. Outside source code that
// must be plain to see, since a password may have dots and brackets too.
func isExpression(value []byte, inCode bool) bool {
	start := skip(value, 0, func(b byte) bool { return b == '(' })
	if inCode {
		start = skip(value, 0, func(b byte) bool { return isIn(b, "&*!-~@$([{<_") })
	}
	end := dottedNameEnd(value, start)
	name, rest := value[start:end], value[end:]
	if len(name) == 0 {
		return inCode && !isGenerated(value)
	}
	if isDigit(name[0]) {
		isGrammarRule := len(name) == 1 && startsAt(rest, 0, "*") && !isGenerated(value) // token = 1*char
		isArithmetic := inCode && isNumber(name) && startsAt(rest, 0, " ")
		isMinifiedFlag := start > 0 && len(name) == 1 && (len(rest) == 0 || isIn(rest[0], ",;})")) // secrets:!1
		return isGrammarRule || isArithmetic || isMinifiedFlag
	}
	receiver, _, isDotted := bytes.Cut(name, []byte("."))
	switch {
	case isDotted && vocabulary().receivers.has(receiver):
		return true
	case isDotted && contains(receiver, "_") && resourceAttribute().Match(name):
		return true
	case isDotted && startsAt(rest, 0, "(") && !isGenerated(lastField(name)):
		return true // This calls a method, even if its class has a name such as Ed25519PrivateKey.
	case (isDotted || inCode) && isKeyName(lastField(name)):
		return true
	case hasGeneratedPart(name):
		return false
	case isIn(byteAt(rest, 0), "(["):
		mayBeCall := isDotted || isPronounceable(name) || !isGenerated(value)
		return isCall(name, rest) || inCode && mayBeCall
	case beginsWithOperator(rest), start > 0 && startsAt(rest, 0, ")."):
		return true
	case !inCode:
		return isDotted && (len(rest) == 0 || isIn(rest[0], ";,")) && namesField(name)
	}
	isOperand := start > 0 || isDotted || len(rest) > 0 && !isIn(rest[0], "!@#$%^&*")
	operand := value[:skip(value, 0, func(b byte) bool { return !isSpace(b) && !isIn(b, ",;") })]
	return isOperand && !isGenerated(operand) && !endsInLongNumber(operand)
}

// beginsWithOperator reports whether what follows a name makes it a part of an expression.
func beginsWithOperator(rest []byte) bool {
	for _, operator := range []string{" = ", " | ", " || ", " ?? ", " << ", "::"} {
		if startsAt(rest, 0, operator) {
			return true
		}
	}
	return false
}

// resourceAttribute matches type.name.attribute, as in Terraform's random_password.db.result.
var resourceAttribute = lazyRegexp(`^[a-z_]+\.[a-z]\w*(\.[a-z_]+)+$`)

// isKeyName reports whether a name's last word is "key", and its numbers tell an algorithm or a size,
// as in Ed25519PrivateKey, ecTestKey256 and rsa_key_2048.
func isKeyName(name []byte) bool {
	const longest = 40
	return len(name) <= longest && keyName().Match(name)
}

var keyName = lazyRegexp(`^_?([A-Za-z]{2,}\d*_?){1,3}([a-z]Key|_key)_?\d{0,4}$`)

// lastField returns the c of a.b.c.
func lastField(name []byte) []byte { return name[bytes.LastIndexByte(name, '.')+1:] }

// dottedNameEnd returns the end of a name such as a.b.c. In JavaScript, one with a dot or a call may also have a "$".
func dottedNameEnd(value []byte, start int) int {
	withDollars := skip(value, start, func(b byte) bool { return isIdentifierByte(b) || b == '$' })
	isCalled := startsAt(value, withDollars, "(") && isDigit(byteAt(value, withDollars-1)) // decode$1(text)
	if isCalled || contains(value[start:withDollars], ".") {
		return withDollars
	}
	return skip(value, start, isIdentifierByte)
}

func hasGeneratedPart(name []byte) bool {
	for part := range bytes.SplitSeq(name, []byte(".")) {
		if isGenerated(part) {
			return true
		}
	}
	return false
}

// namesField reports whether a dotted name ends in a field that is named like a secret, as user.password does.
func namesField(name []byte) bool {
	r := classify(lastField(name), &RuleSet{})
	return r.has(secret|paging) && !r.has(scalarOnly) && !some(name, isDigit)
}

// isCall reports whether brackets after a name plainly hold arguments or an index.
func isCall(name, brackets []byte) bool {
	const shortestName = 3
	if len(name) < shortestName {
		return false
	}
	inside := brackets[1:]
	isLiteral := isQuote(byteAt(inside, literalStart(inside, 0)))
	if len(inside) == 0 || isLiteral || contains(name, ".") || contains(name, "_") {
		return true
	}
	end := skip(inside, 0, func(b byte) bool { return isLetter(b) || isIn(b, "_., [") })
	if brackets[0] == '[' && all(name, isLower) { // tokens[0]
		end = skip(inside, end, isDigit)
	}
	holdsOnlyNames := len(bytes.Trim(inside[end:], ")],;")) == 0
	hasSeveralArguments := contains(inside[:end], ", ")
	isGenericType := startsAt(inside, end, "] ") || startsAt(inside, end, "], ") // Union[List[str], int]
	return holdsOnlyNames || hasSeveralArguments || isGenericType
}

// isTemplate reports whether a value has a gap that a program fills, and no secret beside it.
func isTemplate(value []byte) bool {
	const longest = 300
	if len(value) > longest || !bytes.ContainsAny(value, "${%") {
		return false
	}
	gap := interpolation().FindIndex(value)
	if gap == nil {
		return false
	}
	// A gap inside random text is an accident.
	before := value[:gap[0]]
	standsApart := !isAlphanumeric(lastByte(before)) && !isGenerated(before)
	isClosed := !contains(value[gap[0]:gap[1]], "{") || contains(value[gap[0]:], "}")
	if isGenerated(value) && (!standsApart || !isClosed) {
		return false
	}
	for part := range bytes.FieldsFuncSeq(value, func(r rune) bool { return r < 0x80 && !isAlphanumeric(byte(r)) }) {
		if isGenerated(part) {
			return false
		}
	}
	return true
}
