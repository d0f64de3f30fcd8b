package jsontree

import (
	"regexp"
	"strings"

	"github.com/theory/jsonpath/spec"
)

// The JSONPath library does not export the parts of a filter. This file finds out what one does
// from the normalised text that the library writes for it, in which @.a is @["a"].

var (
	stringLiteral = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// selectorList finds a list such as [*,*], each of which doubles a query's matches.
	selectorList = regexp.MustCompile(`\[[^\]]*,`)
)

// filterCode returns a filter's text without its string literals.
func filterCode(filter *spec.FilterSelector) string {
	return stringLiteral.ReplaceAllString(filter.String(), "")
}

func readsRoot(filter *spec.FilterSelector) bool { return strings.Contains(filterCode(filter), "$") }

// isUnbounded reports whether a filter can do more work than the size of the item that it judges.
func isUnbounded(filter *spec.FilterSelector) bool {
	code := filterCode(filter)
	searchesDescendants := strings.Contains(code, "..")
	hasInnerFilter := strings.Count(code, "?") > 1
	return searchesDescendants || hasInnerFilter || readsRoot(filter) || selectorList.MatchString(code)
}

// keysRead returns the only keys of an item that a filter can read, or nil if it may read any.
func keysRead(filter *spec.FilterSelector) []string {
	var keys []string
	for _, afterItem := range strings.Split(filter.String(), "@")[1:] {
		quoted, isName := strings.CutPrefix(afterItem, `["`)
		key, rest, _ := strings.Cut(quoted, `"`)
		isOneName := isName && strings.HasPrefix(rest, "]")
		if !isOneName || strings.Contains(key, `\`) {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

// anyWithOnly is [Node.Any] with only these keys of an object. With nil it keeps them all.
func (n *Node) anyWithOnly(keys []string) any {
	if keys == nil || n.Kind() != Object {
		return n.Any()
	}
	fields := make(map[string]any, len(keys))
	for _, key := range keys {
		value := n.Get(key)
		if value != nil && fields[key] == nil {
			fields[key] = value.Any()
		}
	}
	return fields
}
