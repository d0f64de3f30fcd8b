package plain

import (
	"fmt"
	"strings"
)

// Visible spells out the control and invisible characters of text, apart from line breaks and tabs.
func Visible(text string) string {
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
