package schema

import (
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	patternTimeout     = 250 * time.Millisecond
	allPatternsTimeout = 2 * time.Second
	runesPerClockCheck = 1024
)

// matcher reports whether a text matches a pattern. Its error says that time ran out.
type matcher func(text string) (bool, error)

// IsPattern reports whether the text is a pattern that can be enforced.
func IsPattern(pattern string) bool { return compile(pattern) != nil }

// compile prefers Go's engine, whose time is linear, and uses a backtracking one for
// what that lacks, such as lookahead. It returns nil for a pattern that neither reads.
func compile(pattern string) matcher {
	const longestCompiled = 20_000
	if len(pattern) > longestCompiled {
		return nil
	}
	pattern = withoutSlashes(pattern)
	if linear, err := regexp.Compile(withECMAClasses(pattern)); err == nil {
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

// withoutSlashes unwraps a JavaScript literal such as /^a$/i, which some generators write for a pattern.
func withoutSlashes(pattern string) string {
	end := strings.LastIndex(pattern, "$/")
	if !strings.HasPrefix(pattern, "/^") || end < 0 {
		return pattern
	}
	inner := pattern[len("/") : end+len("$")]
	flags := pattern[end+len("$/"):]
	if strings.Contains(flags, "i") {
		return "(?i)" + inner
	}
	return inner
}

// What \s and \S match in ECMA-262, which JSON Schema follows, as the contents of a class.
// Go's \s is only ASCII's, less the vertical tab. Each starts and ends with a range, so
// that a dash beside it stays a dash.
const (
	ecmaSpace = `\t-\r \x{A0}\x{1680}\x{202F}\x{205F}\x{3000}\x{FEFF}\x{2000}-\x{200A}\x{2028}-\x{2029}`

	ecmaNonSpace = `\x00-\x08\x0E-\x1F!-\x{9F}\x{A1}-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}` +
		`\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}`
)

// withECMAClasses spells out \s and \S for Go's engine.
func withECMAClasses(pattern string) string {
	var out strings.Builder
	inClass := false
	for pattern != "" {
		token := nextToken(pattern, inClass)
		pattern = pattern[len(token):]
		switch {
		case token == `\s`:
			token = asClass(ecmaSpace, inClass)
		case token == `\S`:
			token = asClass(ecmaNonSpace, inClass)
		case token == "]":
			inClass = false
		case token[0] == '[':
			inClass = true
		}
		out.WriteString(token)
	}
	return out.String()
}

func asClass(contents string, inClass bool) string {
	if inClass {
		return contents
	}
	return "[" + contents + "]"
}

// nextToken returns the start of a pattern: an escape, a named class such as [:alpha:],
// the opening of a class with a ] that does not close it, or else one byte.
func nextToken(pattern string, inClass bool) string {
	switch {
	case pattern[0] == '\\' && len(pattern) > 1:
		return pattern[:2]
	case inClass && strings.HasPrefix(pattern, "[:"):
		if name, _, isNamed := strings.Cut(pattern, ":]"); isNamed {
			return name + ":]"
		}
	case !inClass && strings.HasPrefix(pattern, "[]"):
		return "[]"
	case !inClass && strings.HasPrefix(pattern, "[^]"):
		return "[^]"
	}
	return pattern[:1]
}

// matchInTime bounds even the linear engine, whose work is the text's length times the pattern's.
func matchInTime(pattern *regexp.Regexp, text string) (bool, error) {
	if len(text) <= runesPerClockCheck {
		return pattern.MatchString(text), nil
	}
	timed := timedReader{text: strings.NewReader(text), deadline: time.Now().Add(allPatternsTimeout)}
	matches := pattern.MatchReader(&timed)
	return matches, timed.err
}

// timedReader ends its text early once the deadline has passed.
type timedReader struct {
	text     *strings.Reader
	deadline time.Time
	runes    int
	err      error
}

func (t *timedReader) ReadRune() (r rune, size int, err error) {
	t.runes++
	if t.runes%runesPerClockCheck == 0 && time.Now().After(t.deadline) {
		t.err = os.ErrDeadlineExceeded
		return 0, 0, t.err
	}
	return t.text.ReadRune()
}

// verdict is how a text stands to a pattern.
type verdict uint8

const (
	undecided verdict = iota // the pattern cannot be read, or took too long
	matched
	unmatched
)

// match runs a pattern. One that runs away ends the whole Fit with a fault, even inside a trial.
func (f *fitter) match(s *Shape, pattern, text string) verdict {
	w := f.work
	matches := s.set.matcher(pattern)
	if matches == nil || w.gaveUp != "" {
		return undecided
	}
	started := time.Now()
	isMatch, err := matches(text)
	w.matching += time.Since(started)
	switch {
	case err != nil || w.matching > allPatternsTimeout:
		w.gaveUp = "took too long to check against its pattern; send a shorter value"
		return undecided
	case isMatch:
		return matched
	}
	return unmatched
}

// matcher compiles each of a document's patterns once.
func (set *Set) matcher(pattern string) matcher {
	cached, ok := set.patterns.Load(pattern)
	if !ok {
		cached, _ = set.patterns.LoadOrStore(pattern, compile(pattern))
	}
	compiled, _ := cached.(matcher)
	return compiled
}
