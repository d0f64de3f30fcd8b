package draft

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// The draft is written as text, since a YAML encoder cannot write an entry that is commented out.
// Text from a document or a person reaches it only through the functions of this file.

const longestComment = 100

// bareWord matches what YAML reads as a string without quotes, in a block and inside brackets alike.
var bareWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_./-]*$`)

// wholeNumber matches what YAML reads as a number with these same digits.
var wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)

// scalar returns text as a YAML string in which a profile fills in variables. Go's escapes are all YAML's too.
func scalar(text string) string {
	if bareWord.MatchString(text) && !isKeyword(text) {
		return text
	}
	return strconv.Quote(text)
}

// isKeyword reports whether some version of YAML reads a word as null or as a boolean.
func isKeyword(word string) bool {
	switch strings.ToLower(word) {
	case "null", "true", "false", "yes", "no", "on", "off", "y", "n":
		return true
	}
	return false
}

// escapeVariables returns text in the form in which a profile does not look for variables in it.
func escapeVariables(text string) string {
	return strings.ReplaceAll(text, "${", "$${")
}

// literal returns a YAML string that a profile reads back as exactly this text.
func literal(text string) string {
	return scalar(escapeVariables(text))
}

// comment returns text as what can follow a # on one line.
func comment(text string) string {
	printable := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, plain.Line(text))
	return plain.Clip(printable, longestComment)
}

// trailingComment returns text as a comment for the end of a line, or "" for no text.
func trailingComment(text string) string {
	text = comment(text)
	if text == "" {
		return ""
	}
	return "  # " + text
}
