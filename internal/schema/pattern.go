package schema

import (
	"os"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	patternTimeout     = 250 * time.Millisecond
	allPatternsTimeout = 2 * time.Second
	runesPerLook       = 1024 // at the clock
)

type matcher func(text string) (bool, error)

// compile returns nil for a pattern that neither engine reads.
func compile(pattern string) matcher {
	const longestCompiled = 20_000
	if len(pattern) > longestCompiled {
		return nil
	}
	// Some generators write a JavaScript literal, slashes and all.
	if end := strings.LastIndex(pattern, "$/"); strings.HasPrefix(pattern, "/^") && end > 0 {
		flags := pattern[end+2:]
		if pattern = pattern[1 : end+1]; strings.Contains(flags, "i") {
			pattern = "(?i)" + pattern
		}
	}
	if linear, err := regexp.Compile(pattern); err == nil {
		return func(text string) (bool, error) { return matchInTime(linear, text) }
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

// matchInTime bounds even the linear engine, whose work is the text's length times the pattern's.
func matchInTime(pattern *regexp.Regexp, text string) (bool, error) {
	if len(text) <= runesPerLook {
		return pattern.MatchString(text), nil
	}
	timed := timedReader{Reader: strings.NewReader(text), deadline: time.Now().Add(allPatternsTimeout)}
	matches := pattern.MatchReader(&timed)
	return matches, timed.err
}

// timedReader ends its text early once the deadline has passed.
type timedReader struct {
	*strings.Reader
	deadline time.Time
	runes    int
	err      error
}

func (t *timedReader) ReadRune() (r rune, size int, err error) {
	if t.runes++; t.runes%runesPerLook == 0 && time.Now().After(t.deadline) {
		t.err = os.ErrDeadlineExceeded
		return 0, 0, t.err
	}
	return t.Reader.ReadRune()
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
	if match == nil || f.gaveUp != "" {
		return false, false
	}
	started := time.Now()
	matches, err := match(text)
	f.matching += time.Since(started)
	if err != nil || f.matching > allPatternsTimeout {
		f.gaveUp = "took too long to check against its pattern; send a shorter value"
	}
	return matches, f.gaveUp == ""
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
			// [\w-.] is no range in most engines, and an error in the rest.
			if inClass && strings.ContainsRune("dDwWsS", rune(rest[0])) && strings.HasPrefix(rest[1:], "-") && !strings.HasPrefix(rest[1:], "-]") {
				return false
			}
			i++
		case c == '{' && !inClass:
			count, _, closed := strings.Cut(rest, "}")
			if !closed || count == "" || count[0] == ',' || strings.Count(count, ",") > 1 || strings.Trim(count, "0123456789,") != "" {
				return false
			}
			i += len(count) + 1
		case c == '}' && !inClass, c == '[' && inClass, c == ']' && !inClass, c == '(' && strings.HasPrefix(rest, "?") && !strings.HasPrefix(rest, "?:"):
			return false
		case c == '[' || c == ']':
			inClass = c == '['
		}
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}
