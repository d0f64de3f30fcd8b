package schema

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const patternTimeout = 250 * time.Millisecond

type matcher func(text string) (bool, error)

// compile returns nil for a pattern that neither engine reads.
func compile(pattern string) matcher {
	// Some generators write a JavaScript literal, slashes and all.
	if end := strings.LastIndex(pattern, "$/"); strings.HasPrefix(pattern, "/^") && end > 0 {
		flags := pattern[end+2:]
		if pattern = pattern[1 : end+1]; strings.Contains(flags, "i") {
			pattern = "(?i)" + pattern
		}
	}
	if linear, err := regexp.Compile(pattern); err == nil {
		return func(text string) (bool, error) { return linear.MatchString(text), nil }
	}
	options := regexp2.ECMAScript
	if strings.Contains(strings.ToLower(pattern), `\p{`) {
		options |= regexp2.Unicode
	}
	backtracking, err := regexp2.Compile(pattern, options)
	if err != nil {
		return nil
	}
	backtracking.MatchTimeout = patternTimeout
	return backtracking.MatchString
}

// IsPattern reports whether the text is a pattern that can be enforced.
func IsPattern(pattern string) bool { return compile(pattern) != nil }

// matches reports whether text matches, and whether that could be known. A pattern that
// runs away is a fault, even inside a trial, and no further pattern is run for this value.
func (f *fitter) matches(s *Shape, pattern, text string) (matches, known bool) {
	cached, ok := s.set.patterns.Load(pattern)
	if !ok {
		cached, _ = s.set.patterns.LoadOrStore(pattern, compile(pattern))
	}
	match, _ := cached.(matcher)
	if match == nil || f.timedOut {
		return false, false
	}
	started := time.Now()
	matches, err := match(text)
	f.matching += time.Since(started)
	f.timedOut = err != nil || f.matching > 8*patternTimeout
	return matches, !f.timedOut
}

// isPortable reports whether every client's regular expression engine reads the pattern alike.
func isPortable(pattern string) bool {
	const longest = 200
	if len(pattern) > longest || strings.HasPrefix(pattern, "/") {
		return false
	}
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c, rest := pattern[i], pattern[i+1:]; {
		case c == '\\':
			if rest == "" || !strings.ContainsRune(`dDwWsSbBnrt^$\.*+?()[]{}|/`, rune(rest[0])) && (!inClass || rest[0] != '-') {
				return false
			}
			i++
		case c == '[' && inClass, c == ']' && !inClass, c == '(' && strings.HasPrefix(rest, "?") && !strings.HasPrefix(rest, "?:"):
			return false
		case c == '[' || c == ']':
			inClass = c == '['
		}
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}
