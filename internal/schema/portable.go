package schema

import (
	"regexp/syntax"
	"strings"
)

// isPortable judges each of a document's patterns once.
func (set *Set) isPortable(pattern string) bool {
	verdict, ok := set.portable.Load(pattern)
	if !ok {
		verdict = isPortable(pattern)
		set.portable.Store(pattern, verdict)
	}
	return verdict.(bool)
}

// isPortable reports whether every client's regular expression engine reads the pattern alike.
// A client that cannot read one pattern may refuse the whole list of tools.
func isPortable(pattern string) bool {
	const longest = 200
	if len(pattern) > longest || strings.HasPrefix(pattern, "/") {
		return false
	}
	inClass := false
	for rest := pattern; rest != ""; {
		length := portableToken(rest, inClass)
		if length == 0 {
			return false
		}
		if rest[0] == '[' || rest[0] == ']' {
			inClass = rest[0] == '['
		}
		rest = rest[length:]
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}

// portableToken returns the length of the token that a text starts with, or 0 if engines differ on it.
func portableToken(text string, inClass bool) int {
	isSpecialGroup := strings.HasPrefix(text, "(?") && !strings.HasPrefix(text, "(?:")
	switch first := text[0]; {
	case first == '\\':
		return portableEscape(text, inClass)
	case isSpecialGroup, inClass && first == '[':
		return 0
	case inClass:
		return 1
	case first == '{':
		return portableCount(text)
	case first == '}' || first == ']':
		return 0
	}
	return 1
}

func portableEscape(text string, inClass bool) int {
	const (
		length  = 2
		classes = "dDwWsS"
		others  = `bBnrt^$\.*+?()[]{}|/`
	)
	if len(text) < length {
		return 0
	}
	letter := rune(text[1])
	after := text[length:]
	isClass := strings.ContainsRune(classes, letter)
	// [\w-.] is no range in most engines, and an error in the rest.
	startsRange := inClass && strings.HasPrefix(after, "-") && !strings.HasPrefix(after, "-]")
	switch {
	case isClass && startsRange:
		return 0
	case isClass, strings.ContainsRune(others, letter), inClass && letter == '-':
		return length
	}
	return 0
}

// portableCount reads {n}, {n,} or {n,m}.
func portableCount(text string) int {
	const digits = "0123456789"
	count, _, isClosed := strings.Cut(text[1:], "}")
	least, most, _ := strings.Cut(count, ",")
	if !isClosed || least == "" || strings.Trim(least+most, digits) != "" {
		return 0
	}
	return len("{}") + len(count)
}
