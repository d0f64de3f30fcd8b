package signature

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// The lengths of notes in a brief signature, in characters.
const (
	briefNote = 44
	// untypedNote is longer, since the note is then all that says what to give.
	untypedNote = 110
)

// chooseNote returns the words that go beside a field, and how much later than the field they rank.
func (f *field) chooseNote() (note string, rank int) {
	shape := f.schema.Simplified()
	switch {
	case f.reader.isReply:
		return encodingOf(shape), rankVital
	case f.reader.isFull:
		return fullNote(shape), rankPlain
	case len(shape.Enum) > 0:
		return "", 0
	}
	description := shape.Description.Text()
	if phrase := spelling.FindString(description); phrase != "" {
		return phrase, rankWrapped
	}
	if values := listedValues(description); values != "" && shape.Is(schema.String) {
		return values, rankWrapped
	}
	if f.isUntyped() && !repeatsName(description, f.name) {
		return plain.Clip(firstSentence(plain.Line(description)), untypedNote), rankPlain
	}
	if shape.Format == "date-time" || shape.Format == "date" {
		return shape.Format, rankPlain
	}
	if maximum := limitOf(shape, "maximum"); maximum != "" {
		return "max " + maximum, rankWrapped
	}
	if f.isNameUnclear(description) {
		return plain.Clip(firstSentence(description), briefNote), rankPlain
	}
	return "", 0
}

// spelling finds the words of a description that say how a value is written, which no name or type tells.
var spelling = regexp.MustCompile(`(?i)\b(base-?64|(comma|space|pipe)[- ](separated|delimited)|` +
	`(unix|epoch) (time(stamp)?|seconds)|in (milliseconds|seconds|minutes|cents|bytes)|YYYY-MM-DD[\w:]*|max \d+)\b`)

// valueList finds the values that a description lists in place of an enum, as in "One of: open, closed or all."
// The list must end its sentence, so that the start of a longer explanation is not taken for all of it.
var valueList = regexp.MustCompile(`(?i)\b(?:values(?: are)?|one of|either):? ` +
	`((?:[^\s,.]+(?:, |,? (?:and|or) ))+[^\s,.]+)(?:\.|$)`)

var valueSeparator = regexp.MustCompile(`,? (?:and|or) |, `)

// listedValues returns the values that a description lists, as in "open|closed|all", or "".
func listedValues(description string) string {
	match := valueList.FindStringSubmatch(description)
	if match == nil {
		return ""
	}
	values := valueSeparator.Split(match[1], -1)
	for i, value := range values {
		values[i] = strings.Trim(value, "\"'`")
	}
	note := strings.Join(values, "|")
	if len(note) > mostBriefEnum {
		return ""
	}
	return plain.Line(note)
}

// isUntyped reports whether the document leaves open what a value, or each of its items, is.
func (f *field) isUntyped() bool {
	written := f.value.String()
	return written == anyType || written == anyType+"[]"
}

// isNameUnclear finds the arguments that a model could not fill in from their names: a letter
// or two, or a word as empty as "value".
func (f *field) isNameUnclear(description string) bool {
	if description == "" || repeatsName(description, f.name) {
		return false
	}
	name := words.Fold(f.name)
	switch name {
	case "id", "q", "to":
		return false
	case "value", "data", "input", "param", "arg":
		return true
	}
	return len(name) <= 2
}

// encodingOf returns "base64" for a reply's field that must be decoded, and else "".
func encodingOf(shape *schema.Shape) string {
	if shape.Format == "byte" || shape.Format == "base64" {
		return "base64"
	}
	return ""
}

// fullNote returns an argument's description and all that bounds it.
func fullNote(shape *schema.Shape) string {
	var facts []string
	for _, part := range []*schema.Shape{shape, shape.Items.Simplified()} {
		if description := part.Description.Text(); description != "" && !slices.Contains(facts, description) {
			facts = append(facts, description)
		}
		if part.Is(schema.Integer) {
			facts = append(facts, "@integer")
		}
		if part.Format != "" {
			facts = append(facts, "@format "+part.Format)
		}
		for _, limit := range part.Limits {
			facts = append(facts, "@"+limit.Key+" "+limit.Value.Text())
		}
	}
	if shape.Default != nil {
		facts = append(facts, "@default "+shape.Default.String())
	}
	return plain.Line(strings.Join(facts, " "))
}

func limitOf(shape *schema.Shape, keyword string) string {
	for _, limit := range shape.Limits {
		if limit.Key == keyword {
			return limit.Value.Text()
		}
	}
	return ""
}
