package redact

// readEmbeddedJSON outlines what looks like JSON anywhere in text: in a log line
// or an event stream, broken or truncated, or as Python and Ruby print it.
func readEmbeddedJSON(j *judge) {
	text := j.scanner.text
	for at := 0; at < len(text); {
		if !isIn(text[at], "{[") || !beginsData(text, at) {
			at++
			continue
		}
		j.makeRoom()
		at = readFlow(j, at, keyBefore(j, at))
	}
}

// beginsData tells the bracket at an offset from those of prose, templates and code.
func beginsData(text []byte, at int) bool {
	inner := skip(text, at+1, isSpace)
	next := byteAt(text, inner)
	if text[at] == '[' {
		isIndex := isAlphanumeric(byteAt(text, at-1))
		listsStrings := isQuote(next) && !isIndex
		listsRows := next == '[' && isQuote(byteAt(text, inner+1))
		return listsStrings || listsRows || next == '{'
	}
	colon := skip(text, inner, isTokenByte)
	return isQuote(next) || byteAt(text, colon) == ':' && isQuote(byteAt(text, skip(text, colon+1, isBlank)))
}

// keyBefore returns the key of a value in JSON that has lost its beginning, or the variable that it is assigned to.
func keyBefore(j *judge, value int) key {
	text := j.scanner.text
	if value == 0 && j.scanner.name.has(headersKey) { // A map of headers is often stored as a string.
		return key{role: j.scanner.name & (headersKey | naming)}
	}
	operator := skipBack(text, 0, value, isSpace) - 1
	end := skipBack(text, 0, operator, isBlank)
	switch byteAt(text, operator) {
	case ':':
		if isQuote(byteAt(text, end-1)) {
			return j.key(skipBack(text, 0, end-1, isNameByte), end-1)
		}
	case '=':
		if variable := j.key(skipBack(text, 0, end, isNameByte), end); !variable.role.has(ambiguous) {
			return variable
		}
	}
	return key{}
}

// readFlow outlines the bracketed value at an offset, and returns its end. It accepts anything.
func readFlow(j *judge, at int, name key) int {
	text, o := j.scanner.text, j.outline
	depth := len(o.open)
	defer o.popTo(depth)
	for at < len(text) {
		b := text[at]
		switch {
		case isIn(b, "{[") && !startsAt(text, at, Marker):
			if j.isTooDeep(at) {
				return len(text)
			}
			o.push(name, containerSyntax(b), at, at)
			name = key{}
			at++
		case isIn(b, "}]"):
			o.pop()
			name = key{}
			at++
		case b == ',':
			name = key{}
			at++
		case isSpace(b) || isIn(b, ":=>"):
			at++
		case len(o.open) == depth:
			return at
		default:
			name, at = readFlowScalar(j, at, name)
		}
		if len(o.open) == depth {
			break
		}
		j.makeRoom()
	}
	return at
}

// readFlowScalar reads a key, which it returns, or else the value of name.
func readFlowScalar(j *judge, at int, name key) (next key, end int) {
	text := j.scanner.text
	start, written := literalStart(text, at), asQuoted
	var valueEnd int
	if isAnyQuote(text[start]) {
		valueEnd = closingQuote(text, start)
		start++
		end = min(valueEnd+1, len(text))
	} else {
		start = at
		end = unquotedFlowEnd(text, at, name.end > 0)
		valueEnd = end
		written = asSetting
	}
	after := skip(text, end, isSpace)
	if byteAt(text, after) == ':' || startsAt(text, after, "=>") {
		j.outline.top().syntax = asObject
		return j.key(start, valueEnd), skipToValue(text, after+1)
	}
	if written == asSetting && isNumber(text[start:valueEnd]) {
		written = asLiteral
	}
	j.outline.add(name, written, start, valueEnd)
	return key{}, end
}

func unquotedFlowEnd(text []byte, start int, isValue bool) int {
	braces := 0 // of a reference such as ${NAME}
	at := start
	for ; at < len(text); at++ {
		b := text[at]
		endsKey := b == ':' && (!isValue || isSpace(byteAt(text, at+1)))
		switch {
		case b == '[' && startsAt(text, at, Marker):
			at += len(Marker) - 1
		case b == '{' && at > start && (braces > 0 || text[at-1] == '$'):
			braces++
		case b == '}' && braces > 0:
			braces--
		case endsKey || isIn(b, ",{}[]\"\r\n"):
			return skipBack(text, start+1, at, isBlank)
		}
	}
	return skipBack(text, start+1, at, isBlank)
}
