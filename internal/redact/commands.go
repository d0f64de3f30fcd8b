package redact

import (
	"bytes"
	"slices"
	"sync"
)

// A secretOption is an option of some programs that takes a secret. See vocabulary/commands.txt.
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

// findCommandOptions cuts the passwords in commands such as `curl -u user:password`.
func (s *scanner) findCommandOptions() {
	text := s.text
	for at := indexFrom(text, 0, " -"); at < len(text); at = indexFrom(text, at+1, " -") {
		for _, option := range secretOptions() {
			if end, ok := option.endAt(text, at+1); ok && option.isUsedAt(text, at) {
				s.weighOption(option, end)
			}
		}
	}
}

// endAt returns the end of the option, if it stands at an offset. One that takes a login may close a group, as in -su.
func (o secretOption) endAt(text []byte, at int) (end int, ok bool) {
	if startsAt(text, at, o.name) {
		return at + len(o.name), true
	}
	if o.form != "login" || len(o.name) != len("-u") {
		return 0, false
	}
	end = skip(text, at+1, isLetter)
	return end, text[end-1] == o.name[1] && byteAt(text, end) == ' '
}

// isUsedAt reports whether one of the option's programs is named earlier in the same command.
func (o secretOption) isUsedAt(text []byte, at int) bool {
	command := text[max(0, at-2*longestLookBack):at]
	for end := len(command); end > 0; {
		start := bytes.LastIndexByte(command[:end], '\n') + 1
		if slices.ContainsFunc(o.programs, func(program string) bool { return contains(command[start:end], program) }) {
			return true
		}
		end = skipBack(command, 0, start, isLineEnd)
		if byteAt(command, end-1) != '\\' {
			break
		}
	}
	return false
}

func (s *scanner) weighOption(option secretOption, at int) {
	text := s.text
	isSeparate := isIn(byteAt(text, at), " =")
	mayBeAttached := option.form == "attached" || option.form == "login" && len(option.name) == len("-u")
	if isSeparate && option.form == "attached" || !isSeparate && !mayBeAttached {
		return
	}
	if isSeparate {
		at++
	}
	c := candidate{at: at, end: wordEnd(text, at), name: secret | memorized, syntax: asParameter}
	if isQuote(byteAt(text, at)) {
		c.at = at + 1
		c.end = closingQuote(text, at)
		c.syntax = asQuoted
	}
	if option.form == "login" && !startsAt(text, c.at, Marker) {
		colon := indexFrom(text[:c.end], c.at, ":")
		if isKeyMaterial(text[c.at:colon]) { // Some APIs take their key in the place of the user.
			s.cut(c.at, colon)
		}
		c.at = min(colon+1, c.end)
	}
	if byteAt(text, c.at) != '-' {
		s.weigh(c)
	}
}
