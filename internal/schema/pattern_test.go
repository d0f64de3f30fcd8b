package schema

import (
	"slices"
	"testing"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// TestSpacesAreThoseOfECMA262 takes its definition from WhiteSpace and LineTerminator there.
func TestSpacesAreThoseOfECMA262(t *testing.T) {
	for pattern, wantsSpace := range map[string]bool{
		`^\s$`: true, `^[\s]$`: true, `^[^\S]$`: true, `^(?=.|\s)\s$`: true,
		`^\S$`: false, `^[\S]$`: false, `^[^\s]$`: false,
	} {
		matches := compile(pattern)
		for r := range rune(0x10100) {
			if r > 0x3100 && r < 0xFE00 {
				continue
			}
			isSpace := unicode.Is(unicode.Zs, r) || slices.Contains([]rune("\t\n\v\f\r\u2028\u2029\uFEFF"), r)
			if got, _ := matches(string(r)); got != (isSpace == wantsSpace) {
				t.Fatalf("%s on %U: got %v", pattern, r, got)
			}
		}
	}
}

func TestSpacesInOtherCompany(t *testing.T) {
	for pattern, text := range map[string]string{
		`^\\s$`: `\s`, `^[\s-x]+$`: "\u00a0-x", `^[[:alpha:]\s]+$`: "a\u3000", `^[]\s]+\s$`: "]\u00a0\u00a0", `^\[\s\]$`: "[\v]", `^[\s\S]*$`: "a\n",
	} {
		if got, _ := compile(pattern)(text); !got {
			t.Errorf("%s does not match %q", pattern, text)
		}
	}
}

func TestAGuardsFaultGivesItsDescription(t *testing.T) {
	guard := parse(t, "{pattern: '^a', description: A sandbox's name.}")
	for _, s := range []*Schema{read(t, "{type: string, description: The document's.}").Over(guard), Bounds(guard)} {
		_, faults := s.Fit("v", jsontree.NewString("b"), Exact)
		if !slices.Equal(faults, []string{"v: must match the description: A sandbox's name."}) {
			t.Errorf("got %q", faults)
		}
	}
}
