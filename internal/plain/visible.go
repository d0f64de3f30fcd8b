package plain

import (
	"fmt"
	"strings"
)

// Visible spells out the control and invisible characters of text, apart from line breaks and tabs.
func Visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (IsInvisible(r) || r == '\r') {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
