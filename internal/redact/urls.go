package redact

import "bytes"

// findURLPasswords cuts the password in scheme://user:password@host.
func (s *scanner) findURLPasswords() {
	text := s.text
	for at := indexFrom(text, 0, "://"); at < len(text); {
		start := at + len("://")
		end := skip(text, start, func(b byte) bool { return !endsURL(b) && !isIn(b, "/?#") })
		s.cutUserInfo(start, userInfoEnd(text, start, end))
		at = indexFrom(text, end, "://")
	}
}

// userInfoEnd returns the offset of the "@" in or after an authority, or its start if there is none.
func userInfoEnd(text []byte, start, end int) int {
	authority := text[start:end]
	if at := bytes.LastIndexByte(authority, '@'); at >= 0 {
		return start + at
	}
	if !contains(authority, ":") || endsInPort(authority) {
		return start
	}
	// People leave "/", "?" and "#" in passwords unescaped.
	at := skip(text, end, func(b byte) bool { return !endsURL(b) && b != '@' && b != ':' })
	if byteAt(text, at) == '@' {
		return at
	}
	return start
}

func (s *scanner) cutUserInfo(start, end int) {
	user := start
	if startsAt(s.text[:end], start, Marker) {
		user += len(Marker)
	}
	colon := indexFrom(s.text[:end], user, ":")
	if colon < end && !vocabulary().exampleLogins.has(s.text[start:end]) {
		s.cutPassword(colon+1, end)
	}
	const shortestPassword = 16
	if end-colon < shortestPassword && isKeyMaterial(s.text[start:colon]) { // A token stands in the place of the user.
		s.work.addCut(start, colon, byValue)
	}
}

func (s *scanner) cutPassword(at, end int) {
	password := s.text[at:end]
	isStandIn := isAbsent(password) || isMask(password) || isTemplate(password) || vocabulary().placeholders.has(password)
	isPattern := isNotation(password) && contains(password, `\`)
	if isStandIn || isPattern {
		return
	}
	// Manuals and comments show the form of a URL with the words "user:password".
	name := s.work.names.role(bytes.Trim(password, "[]<>"))
	isOwnName := name.has(secret) && len(password) <= len("[password]]") && !some(password, isDigit)
	if isOwnName && (isIn(password[0], "[<") || s.isInCode(at)) {
		return
	}
	s.work.addCut(at, end, byValue)
}

// findDSNPasswords cuts the password in user:password@tcp(host), which has no scheme.
func (s *scanner) findDSNPasswords() {
	text := s.text
	floor := 0
	for at := indexFrom(text, 0, "@"); at < len(text); at = indexFrom(text, at+1, "@") {
		if !startsAt(text, at, "@tcp(") && !startsAt(text, at, "@unix(") {
			continue
		}
		user := skipBack(text, floor, at, func(b byte) bool { return !endsURL(b) })
		if scheme := indexFrom(text[:at], user, "://"); scheme < at {
			user = scheme + len("://")
		}
		if colon := indexFrom(text[:at], user, ":"); colon < at && !startsAt(text, user, Marker) {
			s.cutPassword(colon+1, at)
		}
		floor = at
	}
}

func endsURL(b byte) bool { return isSpace(b) || b == '"' || b == '<' || b == '>' }

func endsInPort(authority []byte) bool {
	port := authority[bytes.LastIndexByte(authority, ':')+1:]
	isIPv6 := authority[0] == '['
	isNumeric := len(port) > 0 && all(port, isDigit)
	isVariable := isIn(byteAt(port, 0), "${")
	return isIPv6 || isNumeric || isVariable
}
