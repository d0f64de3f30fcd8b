package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsInvisible reports whether r is a control or format character that a reader would not see.
func IsInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return !isPrintableASCII(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector)
}

func isPrintableASCII(r rune) bool { return ' ' <= r && r <= '~' }

// Visible spells out the control and invisible characters of text, apart from line breaks and tabs.
func Visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !isPrintableASCII(r) }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if IsInvisible(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
