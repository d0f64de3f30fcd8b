package redact

import "bytes"

// wideColon is the colon of Chinese and Japanese text.
const wideColon = "："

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
		s.findLoginArgument(m)
		if !m.role.has(secret | possible | announcer | spared) {
			continue
		}
		if m.role.has(secret) {
			s.findFallback(m)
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
	var inside int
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
	closesName := func(b byte) bool { return isAnyQuote(b) || b == ']' || b == '*' }
	m.after = skip(text[:min(len(text), end+mostClosers)], end, closesName)
	m.isQuoted = isQuote(byteAt(text, end))
	if !isIn(byteAt(text, m.after), ":=?,()[< \t\r\n") && !startsAt(text, m.after, wideColon) {
		return m
	}
	if m.isQuoted && isScopedType(text[max(0, start-len("::")):end]) {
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
		whole := names.role(text[start:m.end])
		saysMore := whole.has(possible) && !whole.has(onlyInText) && !m.role.has(possible)
		if whole.has(secret) || saysMore {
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
