package draft

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// literal returns text in the form in which a profile does not look for variables in it.
func literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// value returns text as a YAML value that reads back as that text, wherever it stands.
func value(text string) string { return scalar(literal(text)) }

// scalar quotes text unless it is a plain word. Go's escapes are all YAML's too.
func scalar(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	switch strings.ToLower(text) {
	case "", "null", "true", "false", "yes", "no", "on", "off", "y", "n":
	default:
		if strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789_-./") == "" {
			return text
		}
	}
	return strconv.Quote(text)
}

// remark returns text as what can follow a # on one line.
func remark(text string) string {
	const longest = 100
	return plain.Clip(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, plain.Line(text)), longest)
}
