package search

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// route is a path in words.
type route struct {
	resource, parents, placeholders []string
	// item is true when the path ends in a placeholder.
	item bool
}

func (r route) isCollection() bool {
	return !r.item && len(r.resource) > 0 && isPlural(r.resource[len(r.resource)-1])
}

// readRoute takes the entry's other words as a guide to where "configmaps" divides.
func readRoute(path string, name, summary []string) route {
	var r route
	for segment := range strings.SplitSeq(clip(path, longestText), "/") {
		literal, placeholders := cutPlaceholders(segment)
		if placeholders != "" {
			r.placeholders = append(r.placeholders, placeholders)
		}
		var found []string
		for _, word := range words.Split(strings.TrimSuffix(literal, ".json")) {
			if !isVersion(word) {
				found = append(found, divide(word, name, summary)...)
			}
		}
		if slices.ContainsFunc(found, func(word string) bool { return !english().isGeneric(word) }) {
			r.parents, r.resource = append(r.parents, r.resource...), found
		} else {
			r.parents = append(r.parents, found...)
		}
		if segment != "" {
			r.item = len(found) == 0 && placeholders != ""
		}
	}
	return r
}

// cutPlaceholders separates the text outside braces from the text inside.
func cutPlaceholders(text string) (literal, placeholders string) {
	for strings.Contains(text, "{") {
		before, rest, _ := strings.Cut(text, "{")
		inside, after, _ := strings.Cut(rest, "}")
		if placeholders != "" {
			inside = placeholders + " " + inside
		}
		literal, placeholders, text = literal+before+"{}", inside, after
	}
	return literal + text, placeholders
}

func isVersion(word string) bool {
	word = strings.TrimPrefix(word, "v")
	return word != "" && word[0] >= '0' && word[0] <= '9' && word != "2fa"
}

// divide returns the run of words in a guide that spells compound, or else compound.
func divide(compound string, guides ...[]string) []string {
	for _, guide := range guides {
		for start := range guide {
			rest := compound
			for i, word := range guide[start:] {
				if i > 0 && singular(rest) == singular(word) {
					return append(slices.Clone(guide[start:start+i]), rest)
				}
				var ok bool
				if rest, ok = strings.CutPrefix(rest, word); !ok {
					break
				}
			}
		}
	}
	return []string{compound}
}

// collections returns the prefixes of path that end in a literal segment.
func collections(path string) []string {
	var prefixes []string
	path = clip(path, longestText)
	for end := 1; end <= len(path); end++ {
		if (end == len(path) || path[end] == '/') && path[end-1] != '}' && path[end-1] != '/' {
			prefixes = append(prefixes, path[:end])
		}
	}
	return prefixes
}

// exactKey is the same for every spelling of a name, or of a method and path.
func exactKey(text string) string {
	text = strings.Trim(clip(text, longestText), " \t\r\n`\"'")
	method, path, ok := strings.Cut(text, " ")
	if !ok {
		return words.Fold(text)
	}
	path, _ = cutPlaceholders(strings.TrimSpace(path))
	return strings.ToLower(method + " " + strings.TrimSuffix(path, "/"))
}
