package schema

import (
	"regexp"
	"strings"
	"testing"
)

// FuzzPattern translates any pattern. On text without spaces, the translation changes no verdict of Go's own.
func FuzzPattern(f *testing.F) {
	f.Add(`^[\s-x]+\S$`, "x-a")
	f.Add(`^[]\s[:alpha:]]\\s[^\S]*`, `]\s`)
	f.Add(`(?=a)\Q\s\E`, `\s`)
	isPlain := regexp.MustCompile(`^[!-~]*$`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		matches := compile(pattern)
		untranslated, err := regexp.Compile(pattern)
		// ECMA-262 has no \Q, and a pattern between slashes is read without them.
		if err != nil || !isPlain.MatchString(text) || strings.HasPrefix(pattern, "/") || strings.Contains(pattern, `\Q`) {
			return
		}
		if matches == nil {
			t.Fatal("the pattern was lost")
		}
		if got, err := matches(text); err == nil && got != untranslated.MatchString(text) {
			t.Errorf("got %v", got)
		}
	})
}
