package redact

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// A secretOption is a way in which some programs take a secret. See vocabulary/commands.txt.
type secretOption struct {
	name, form string
	programs   []string
}

var secretOptions = sync.OnceValue(func() []secretOption {
	var options []secretOption
	for _, s := range readSections("commands.txt") {
		options = append(options, secretOption{name: s.heading[0], form: s.heading[1], programs: s.entries})
	}
	return options
})

// role returns what the option says about its value.
func (o secretOption) role() role {
	if o.form == "login" {
		return login
	}
	return passwordRole
}

// isTakenBy reports whether a command names one of the option's programs.
func (o secretOption) isTakenBy(command []byte) bool {
	return slices.ContainsFunc(o.programs, func(program string) bool { return namesProgram(command, program) })
}

// namesProgram looks for a program's name as a whole word, which is no part of a URL and no file in /etc.
func namesProgram(command []byte, program string) bool {
	program, isPrefix := strings.CutSuffix(program, "*")
	for at := indexFrom(command, 0, program); at < len(command); at = indexFrom(command, at+1, program) {
		path := command[skipBack(command, 0, at, isPathByte):at]
		rest := bytes.TrimPrefix(command[at+len(program):], []byte(".exe"))
		followsEscape := byteAt(command, at-len(`\n`)) == '\\'
		beginsWord := followsEscape || !isAlphanumeric(lastByte(path))
		goesOn := isNameByte(byteAt(rest, 0)) || startsAt(rest, 0, "://")
		endsWord := isPrefix || !goesOn
		isFileOrURL := startsAt(path, 0, "/etc/") || contains(path, "://")
		if beginsWord && endsWord && !isFileOrURL {
			return true
		}
	}
	return false
}

func isPathByte(b byte) bool { return isNameByte(b) || b == '/' || b == ':' }

// endAt returns the end of the option, if it stands at an offset. A letter may stand in a group, as in -su.
func (o secretOption) endAt(text []byte, at int) (end int, ok bool) {
	isShortLogin := o.form == "login" && len(o.name) == len("-u")
	end = at + len(o.name)
	group := skip(text, at+1, isLetter)
	switch {
	case o.form == "last":
		return group, contains(text[at:group], o.name[1:])
	case !startsAt(text, at, o.name):
		closesGroup := text[group-1] == o.name[1] && byteAt(text, group) == ' '
		return group, isShortLogin && closesGroup
	case isIn(byteAt(text, end), " =") || endsItem(text, end):
		return end, o.form != "attached"
	}
	return end, o.form == "attached" || isShortLogin
}

// endsItem reports whether an item of a list such as ["-p", "x"] ends at an offset.
func endsItem(text []byte, at int) bool {
	if at == len(text) {
		return true
	}
	closesQuotedItem := isQuote(text[at]) && isIn(byteAt(text, at+1), ",]")
	return closesQuotedItem || isLineEnd(text[at]) || text[at] == ','
}

// findCommandOptions cuts the passwords in commands such as `curl -u user:password`.
func (s *scanner) findCommandOptions() {
	text := s.text
	for at := indexFrom(text, 0, " -"); at < len(text); at = indexFrom(text, at+1, " -") {
		for _, option := range secretOptions() {
			end, ok := option.endAt(text, at+1)
			if !ok || endsItem(text, end) || !option.isTakenBy(commandBefore(text, at)) {
				continue
			}
			switch {
			case option.form == "last":
				end = lastWordStart(text, end)
			case isIn(text[end], " ="):
				end++
			}
			s.weighCommandWord(span{end, commandWordEnd(text, end)}, option.role())
		}
	}
}

// weighListedOption reads an option of a command that is written as a list, such as ["mysql", "-pSECRET"].
func (j *judge) weighListedOption(list, item int32) {
	s, nodes := &j.scanner, j.outline.nodes
	option := span{int(nodes[item].at), int(nodes[item].end)}
	command := s.text[max(int(nodes[list].at), option.at-longestCommand):option.at]
	next := nodes[item].next
	for _, known := range secretOptions() {
		end, ok := known.endAt(s.text[:option.end], option.at)
		switch {
		case !ok, known.form == "last", !known.isTakenBy(command):
		case end < option.end:
			s.weighCommandWord(span{end, option.end}, known.role())
		case next < nodes[list].next && nodes[next].isScalar():
			s.weighCommandWord(span{int(nodes[next].at), int(nodes[next].end)}, known.role())
		}
	}
}

// weighCommandWord weighs a word that a program is known to take as a password or a login.
func (s *scanner) weighCommandWord(word span, name role) {
	text := s.text[:word.end]
	c := candidate{at: word.at, end: word.end, name: passwordRole, syntax: asParameter}
	first := byteAt(text, word.at)
	switch {
	case first == 0, isIn(first, "-`\\"): // Text with escaped quotes is read again without the escapes.
		return
	case isQuote(first):
		c.at++
		c.end = closingQuote(text, word.at)
		c.syntax = asQuoted
	}
	c.end = c.at + len(bytes.TrimSuffix(text[c.at:c.end], []byte(`\n`)))
	if name.has(login) {
		c.at = skip(text[:c.end], s.skipUser(span{c.at, c.end}), isQuote)
	}
	value := text[c.at:c.end]
	isUsage := isVariableName(value) && vocabulary().nameParts.has(value) // -p PASSWORD
	if len(value) > 0 && !isUsage && !s.isProgramText(c) {
		c.syntax = asQuoted // A shell's word is a literal with or without quotes.
		s.weigh(c)
	}
}

// skipUser returns where the password begins in user:password, user%password or user,password.
// Some APIs take their key in the place of the user, and that goes.
func (s *scanner) skipUser(pair span) int {
	text := s.text[:pair.end]
	if vocabulary().exampleLogins.has(pair.of(text)) {
		return pair.end
	}
	user := pair.at
	if startsAt(text, user, Marker) {
		user += len(Marker)
	}
	separator := indexFrom(text, user, ":")
	if separator == pair.end {
		separator = skip(text, min(user+1, pair.end), func(b byte) bool { return b != '%' && b != ',' })
	}
	s.weigh(candidate{at: pair.at, end: separator, name: possible, syntax: asQuoted})
	return min(separator+1, pair.end)
}

// longestCommand bounds the search for a program's name.
const longestCommand = 2 * longestLookBack

// commandBefore returns the part of a command that precedes an offset, over lines that end in a backslash.
func commandBefore(text []byte, at int) []byte {
	command := text[max(0, at-longestCommand):at]
	for end := commandEnd(command, 0); end < len(command); end = commandEnd(command, 0) {
		command = command[end+1:]
	}
	return command
}

// commandEnd returns the end of the command that goes on at an offset.
func commandEnd(text []byte, at int) int {
	for ; at < len(text) && !endsCommand(text, at); at++ {
		if isQuote(text[at]) && isIn(byteAt(text, at-1), " \t=") {
			at = closingQuote(text, at)
			if at == len(text) || isLineEnd(text[at]) {
				break
			}
		}
	}
	return at
}

func endsCommand(text []byte, at int) bool {
	before := byteAt(text, at-1)
	switch text[at] {
	case '\n':
		return before != '\\' && before != '\r'
	case '\r', '|', ';':
		return before != '\\'
	}
	return startsAt(text, at, "&&")
}

func commandWordEnd(text []byte, at int) int {
	if isQuote(byteAt(text, at)) {
		return min(len(text), closingQuote(text, at)+1)
	}
	return wordEnd(text, at)
}

// lastWordStart returns where a command's last word begins, not counting a redirection or a comment.
func lastWordStart(text []byte, at int) int {
	command := text[:commandEnd(text[:min(len(text), at+longestCommand)], at)]
	last := at
	for at = skip(command, at, isBetweenWords); at < len(command) && !isIn(command[at], "<>#"); {
		last = at
		at = skip(command, skip(command, commandWordEnd(command, at), isNotSpace), isBetweenWords)
	}
	return last
}

func isBetweenWords(b byte) bool { return isSpace(b) || b == '\\' }
