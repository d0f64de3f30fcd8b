package check

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/screen"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// checkDescription finds a description that does not help a model choose, or is not fit to show it.
// firstDescribedAs holds, for each description seen so far, the first tool that had it.
func (c checker) checkDescription(t *tool.Tool, firstDescribedAs map[string]string) {
	const remedy = "give the tool a description that says what it does and when to use it"
	text := ownDescription(t)
	switch {
	case t.Summary() == "":
		c.add(Advice, "weak_description", t.Name, "the tool %s has no description; %s", t.Name, remedy)
	case repeatsName(text, t) || isTooShort(text):
		c.add(Advice, "weak_description", t.Name, "the tool %s is described only as %q; %s", t.Name, text, remedy)
	case firstDescribedAs[text] != "":
		c.add(Advice, "weak_description", t.Name,
			"the tools %s and %s have the same description; say in one how they differ", firstDescribedAs[text], t.Name)
	default:
		firstDescribedAs[text] = t.Name
	}

	length := utf8.RuneCountInString(plain.Line(t.Entry.Description))
	if length > tool.LongestDescription {
		c.add(Advice, "client", t.Name, "%s: the description of %s has %d characters, and a list shows %d, "+
			"since some clients refuse more; shorten it", t.Entry.At, t.Name, length, tool.LongestDescription)
	}
	if t.Entry.Description == "" && screen.Addressed(text) {
		c.add(Advice, "addressed", t.Name, "the document's description of %s looks addressed to a model; "+
			"read it, and replace it with your own if it gives orders", t.Name)
	}
}

// ownDescription returns a tool's description without toolgate's sentence about confirming,
// which says nothing of what the tool does.
func ownDescription(t *tool.Tool) string {
	unconfirmed := *t
	unconfirmed.Confirm = false
	return unconfirmed.Description(tool.LongestDescription)
}

func repeatsName(description string, t *tool.Tool) bool {
	folded := words.Fold(description)
	return folded == words.Fold(t.Name) || folded == words.Fold(t.Operation.ID)
}

// isTooShort reports whether a description is a short word or two. Text without spaces between words cannot be told.
func isTooShort(description string) bool {
	const (
		fewestWords = 3
		fewestBytes = 16
	)
	if strings.ContainsFunc(description, isWrittenWithoutSpaces) {
		return false
	}
	return len(strings.Fields(description)) < fewestWords && len(description) < fewestBytes
}

func isWrittenWithoutSpaces(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
