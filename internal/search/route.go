package search

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// route is a path in words.
type route struct {
	// resource holds the words of the last segment that names a thing, and parents those of the others.
	resource     []string
	parents      []string
	placeholders []string
	// isItem is true when the path ends in a placeholder.
	isItem bool
}

func (r route) isCollection() bool {
	if r.isItem || len(r.resource) == 0 {
		return false
	}
	return isPlural(r.resource[len(r.resource)-1])
}

// readRoute takes the entry's name and summary as a guide to where "configmaps" divides.
func readRoute(path string, name, summary []string) route {
	var r route
	for segment := range strings.SplitSeq(clip(path, longestText), "/") {
		if segment == "" {
			continue
		}
		literal, placeholders := cutPlaceholders(segment)
		var found []string
		for _, word := range split(strings.TrimSuffix(literal, ".json")) {
			if !isVersion(word) {
				found = append(found, divide(word, name, summary)...)
			}
		}
		namesAThing := slices.ContainsFunc(found, func(word string) bool { return !english().isGeneric(word) })
		if namesAThing {
			r.parents = append(r.parents, r.resource...)
			r.resource = found
		} else {
			r.parents = append(r.parents, found...)
		}
		r.placeholders = append(r.placeholders, placeholders...)
		r.isItem = len(found) == 0 && len(placeholders) > 0
	}
	return r
}

// cutPlaceholders returns a text with its braces emptied, and what stood in them.
func cutPlaceholders(text string) (literal string, placeholders []string) {
	for strings.Contains(text, "{") {
		before, rest, _ := strings.Cut(text, "{")
		inside, after, _ := strings.Cut(rest, "}")
		literal += before + "{}"
		placeholders = append(placeholders, inside)
		text = after
	}
	return literal + text, placeholders
}

// divide returns the run of words in a guide that spells compound, or else compound alone.
func divide(compound string, guides ...[]string) []string {
	for _, guide := range guides {
		for start := range guide {
			if parts := spellFrom(guide[start:], compound); parts != nil {
				return parts
			}
		}
	}
	return []string{compound}
}

// spellFrom returns the two or more words at the start of guide that spell compound, or nil.
// The last of them is in the compound's own number.
func spellFrom(guide []string, compound string) []string {
	rest := compound
	for i, word := range guide {
		if i > 0 && singular(rest) == singular(word) {
			return append(slices.Clone(guide[:i]), rest)
		}
		if !strings.HasPrefix(rest, word) {
			return nil
		}
		rest = rest[len(word):]
	}
	return nil
}

// exactKey is the same for every spelling of a name, or of a method and path.
func exactKey(text string) string {
	text = strings.Trim(clip(text, longestText), " \t\r\n`\"'")
	method, path, isRoute := strings.Cut(text, " ")
	if !isRoute {
		return words.Fold(text)
	}
	path, _ = cutPlaceholders(strings.TrimSpace(path))
	return strings.ToLower(method + " " + strings.TrimSuffix(path, "/"))
}
