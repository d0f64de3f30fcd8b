package draft

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A vocabulary is lower-case words between single spaces. Being a string, it can be a constant.
type vocabulary string

// has reports whether the word is in the vocabulary.
func (v vocabulary) has(word string) bool {
	for known := range strings.SplitSeq(string(v), " ") {
		if known == word {
			return true
		}
	}
	return false
}

// hasAny reports whether any of the words is in the vocabulary.
func (v vocabulary) hasAny(list []string) bool {
	return slices.ContainsFunc(list, v.has)
}

// firstOf returns the first word, or "" if there is none.
func firstOf(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// lastOf returns the last word, or "" if there is none.
func lastOf(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[len(list)-1]
}

// A segment is a piece of a path: fixed text or a placeholder. /jobs/{id}:approve has three.
type segment struct {
	words         []string
	isPlaceholder bool
}

// text returns the segment's words as one snake_case name.
func (s segment) text() string {
	return strings.Join(s.words, "_")
}

// segmentsOf splits an operation's path. Punctuation between placeholders, and a .json ending, say nothing.
func segmentsOf(op *openapi.Operation) []segment {
	path, _ := route.Split(op.Path)
	isSeparator := func(r rune) bool { return r == '/' || r == ':' }
	var segments []segment
	for step := range strings.FieldsFuncSeq(strings.TrimSuffix(path, ".json"), isSeparator) {
		for _, part := range route.Parts(step) {
			partWords := words.Split(part.Text)
			if part.Placeholder || len(partWords) > 0 {
				segments = append(segments, segment{words: partWords, isPlaceholder: part.Placeholder})
			}
		}
	}
	return segments
}

// fixedWords returns the words of a path that are not in placeholders.
func fixedWords(segments []segment) []string {
	var all []string
	for _, s := range segments {
		if !s.isPlaceholder {
			all = append(all, s.words...)
		}
	}
	return all
}

// lastFixed returns the words of the last segment that is no placeholder.
func lastFixed(segments []segment) []string {
	for _, s := range slices.Backward(segments) {
		if !s.isPlaceholder {
			return s.words
		}
	}
	return nil
}

// ending returns the words that a path ends in, or none if it ends in a placeholder.
func ending(segments []segment) []string {
	if len(segments) == 0 || segments[len(segments)-1].isPlaceholder {
		return nil
	}
	return segments[len(segments)-1].words
}

// verbOf returns the first word of an operationId after any group, as in pulls/merge or Jobs_Approve.
func verbOf(op *openapi.Operation) string {
	afterGroup := op.ID[strings.LastIndexAny(op.ID, "/._")+1:]
	return firstOf(words.Split(afterGroup))
}

// asciiWords returns the runs of ASCII letters and digits in a text, in lower case.
func asciiWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		isLetter := 'a' <= r && r <= 'z'
		isDigit := '0' <= r && r <= '9'
		return !isLetter && !isDigit
	})
}
