package redact

import (
	"bytes"
	"strings"
)

// findPairs cuts the values of key=value and key: value wherever they stand:
// in URLs, forms, env files, connection strings, logs and broken JSON.
func (c *cleaner) findPairs(text []byte) {
	floor := 0
	for at := 0; at < len(text); at++ {
		if b := text[at]; b != '=' && b != ':' {
			continue
		}
		if p, ok := c.pairAt(text, floor, at); ok {
			at = max(at, c.cutValue(p)-1)
		}
		floor = at + 1
	}
}

// A pair is a secret key in free text.
type pair struct {
	text      []byte
	key       key
	separator byte
	value     int  // where the value starts
	quotedKey bool // as in JSON
	spaced    bool // a blank follows the separator
	leadsLine bool
}

func (c *cleaner) pairAt(text []byte, floor, at int) (pair, bool) {
	const longestKey = 128
	end := skipBack(text, floor, at, isBlank)
	last := skipBack(text, max(floor, end-2), end, func(b byte) bool { return isQuote(b) || b == ']' })
	start := skipBack(text, max(floor, last-longestKey), last, isKeyByte)
	if start == last || isDigit(text[start]) && skip(text, start, isDigit) == last {
		return pair{}, false
	}
	p := pair{text: text, key: c.key(text, start, last), separator: text[at], quotedKey: last < end && isQuote(text[last])}
	// What stands before an escape or a bracket can make a secret, as in api[key], or a page token, as in page%5Ftoken.
	// Otherwise the last part decides, as in headers[cookie].
	if before := byteAt(text, start-1); (before == '%' || before == '[') && p.key.role&total == 0 {
		whole := skipBack(text, max(floor, last-longestKey), start, func(b byte) bool { return isKeyByte(b) || b == '%' || b == '[' })
		if name := c.keys.role(text[whole:last]); name&(secret|paging|kept) != 0 {
			p.key.role = name
		}
	}
	if p.key.role&(secret|kept) == 0 && byteAt(text, start-1) == ' ' && isLetter(byteAt(text, start-2)) { // a label such as "API key"
		if label := c.key(text, skipBack(text, max(floor, start-longestKey), start-1, isLetter), last); label.role&secret != 0 {
			p.key, start = label, label.at
		}
	}
	before, after := byteAt(text, start-1), byteAt(text, at+1)
	if (before == '?' || before == '&' || before == ';') && isOneOf(text[start:last], "sig", "signature", "x-amz-signature", "x-goog-signature") {
		p.key.role |= secret // what makes a signed URL a credential
	}
	if (before == '?' || before == '&') && p.key.role&kept == 0 && isOneOf(text[start:last], "key", "code") {
		if isRandom(text[at+1 : skip(text, at+1, isKeyByte)]) {
			p.key.role |= secret
		}
	}
	if p.key.role&secret == 0 {
		return p, false
	}
	p.value = at + 1
	if p.separator == '=' && after == '>' || p.separator == ':' && after == '=' {
		p.value++
	}
	p.spaced = isBlank(byteAt(text, p.value))
	switch {
	case p.quotedKey:
		p.value = skipToValue(text, p.value)
	case p.separator == ':' || end < at:
		p.value = skip(text, p.value, isBlank)
	}
	indent := skipBack(text, floor, start, isBlank)
	if indent-len("export") >= floor && startsAt(text, indent-len("export"), "export") {
		indent -= len("export")
	}
	p.leadsLine = indent == 0 || isLineEnd(text[indent-1])
	switch {
	case after == '=' && p.separator == '=' && (end < at || isBlank(byteAt(text, at+2))): // a comparison
		return p, false
	case p.separator == '=' || p.quotedKey:
		return p, string(text[start:last]) != "PWD" || after != '/' // the shell's working folder
	case p.spaced:
		return p, !p.leadsLine || !isYAMLKey(text[start:at]) // else the YAML reader knows more
	}
	// Tight colons also join the parts of URLs, ARNs, scopes and images.
	return p, after != ':' && before != ':' && before != '/' && before != '<' && before != '@' && !startsAt(text, at, "://")
}

// cutValue cuts the value of a pair if it is a secret, and returns where to read on.
func (c *cleaner) cutValue(p pair) int {
	text, at := p.text, p.value
	seal, written := p.key.role, bare
	var end int
	switch first := byteAt(text, at); {
	case at >= len(text), first == '\\' && isQuote(byteAt(text, at+1)):
		return at
	case startsAt(text, at, `"""`):
		at += len(`"""`)
		end, written = indexFrom(text, at, `"""`), quoted
	case isQuote(first):
		if !p.quotedKey && !p.spaced && strings.IndexByte(",}]", byteAt(text, at+1)) >= 0 {
			return at // the end of a string that the pair stands in
		}
		at, end, written = at+1, closingQuote(text, at, false), quoted
		for p.quotedKey && byteAt(text, end) == first && isAlphanumeric(byteAt(text, end+1)) { // a quote that nobody escaped
			end = closingQuote(text, end, true)
		}
	case (first == '{' || first == '[') && !startsAt(text, at, Marker) && !startsAt(text, at, "{{"):
		if p.separator == ':' && p.quotedKey {
			return at // the reader of embedded JSON knows more
		}
		end = min(len(text), 1+skip(text, at, func(b byte) bool { return b != closing(first) && !isLineEnd(b) }))
		if end-at <= 2 {
			return end
		}
	case p.isStatement():
		return at
	default:
		end = p.bareEnd()
		if p.quotedKey && p.separator == ':' && isNumber(text[at:end]) {
			written = literal
		} else if p.isProse(end) {
			return at
		}
	}
	if !isSecret(text[at:end], seal, written) {
		return end
	}
	if written == literal {
		c.cuts = append(c.cuts, cut{at, end, 1})
	} else {
		c.cut(at, end)
	}
	return end
}

// bareEnd returns the end of an unquoted value.
func (p pair) bareEnd() int {
	text, at := p.text, p.value
	isHeader := p.key.role&header != 0 && p.separator == ':' && !p.quotedKey
	toLineEnd := isHeader || p.leadsLine && p.separator == '='
	if scheme := skip(text, at, isLetter); byteAt(text, scheme) == ' ' && isOneOf(text[at:scheme], "bearer", "basic", "token") {
		at = scheme + 1
	}
	if startsAt(text, at, "${{") || startsAt(text, at, "{{") {
		at = skip(text, at, func(b byte) bool { return isKeyByte(b) || strings.IndexByte("${ |", b) >= 0 })
	}
	isConnection := endsIn(strings.ToLower(string(text[p.key.at:p.key.end])), "string")
	for ; at < len(text); at++ {
		b, next := text[at], byteAt(text, at+1)
		closes := next == 0 || isSpace(next) || strings.IndexByte(`,;)]}"'`, next) >= 0
		switch {
		case startsAt(text, at, Marker):
			at += len(Marker) - 1
		case isAlphanumeric(b):
		case isLineEnd(b), b == '\\' && strings.IndexByte(`nr"`, next) >= 0 && !toLineEnd:
			return at
		case isHeader && isQuote(b) && closes:
			return at
		case isHeader, isConnection && (b == ';' || b == ' ' && toLineEnd):
		case (b == '&' || b == ';' || b == ',' || isBlank(b)) && startsPair(text, at+1):
			return at
		case toLineEnd && (!isBlank(b) || next != '#' && isUpper(text[p.key.at])):
		case isBlank(b), b == '"' && (closes || next == '>' || next == '/' || next == ':'), b == '<' && next == '/':
			return at
		case p.quotedKey && (b == ',' || b == '}' || b == ']'):
			return at
		case closes && (strings.IndexByte(",;'>&", b) >= 0 || p.closesOuter(b, at)):
			return at
		}
	}
	return len(text)
}

// closesOuter reports whether b closes a bracket that was opened before the value.
func (p pair) closesOuter(b byte, at int) bool {
	const longestLook = 64
	i := strings.IndexByte(")]}", b)
	return i >= 0 && bytes.IndexByte(p.text[max(p.value, at-longestLook):at], "([{"[i]) < 0
}

func startsPair(text []byte, at int) bool {
	if startsAt(text, at, "amp;") {
		at += len("amp;")
	}
	end := skip(text, at, func(b byte) bool { return isKeyByte(b) || b == '%' || b == '[' || b == ']' || b == '$' })
	return end > at && byteAt(text, end) == '='
}

// isProse tells "cannot refresh token: connection refused" and "token = other" from a pair.
func (p pair) isProse(end int) bool {
	value := bytes.TrimRight(p.text[p.value:end], ".!?:")
	if p.quotedKey || p.separator == '=' && (!p.spaced || p.leadsLine) || p.key.role&total != 0 {
		return false
	}
	if len(value) == 1 || p.key.role&plural != 0 && !p.spaced && plainName().Match(value) {
		return true
	}
	if len(value) > 16 || skip(value, 1, isLower) < len(value) || !isLetter(byteAt(value, 0)) {
		return false
	}
	continues := byteAt(p.text, end) == ' ' && isLetter(byteAt(p.text, end+1))
	name := p.text[p.key.at:p.key.end]
	return continues || p.key.role&memorized == 0 && skip(name, 1, isLower) == len(name)
}

// isStatement tells source code, where a secret would stand in quotes, from a setting.
func (p pair) isStatement() bool {
	gap := p.text[p.key.end:p.value]
	space := skipBack(p.text, 0, p.key.at, isBlank)
	before := p.text[skipBack(p.text, 0, space, isLetter):space]
	return bytes.Contains(gap, []byte(" := ")) ||
		p.spaced && p.separator == '=' && isOneOf(before, "const", "let", "var", "val") ||
		bytes.ContainsAny(gap, "\r\n") && isLetter(p.text[p.value]) // a case label
}

// findFlags cuts the word after a command-line flag such as --password.
func (c *cleaner) findFlags(text []byte) {
	for at := indexFrom(text, 0, " --"); at < len(text); at = indexFrom(text, at, " --") {
		start := at + len(" --")
		at = skip(text, start, isTokenByte)
		name := c.key(text, start, at)
		if name.role&secret == 0 || byteAt(text, at) != ' ' || byteAt(text, at+1) == '-' {
			continue
		}
		at = max(at, c.cutValue(pair{text: text, key: name, separator: ' ', value: at + 1, spaced: true}))
	}
}
