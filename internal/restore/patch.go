package restore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Sources returns the places that a JSON Patch (RFC 6902) copies or moves values from.
func Sources(patch *jsontree.Node) []string {
	var pointers []string
	for _, item := range patch.Items() {
		if op := item.Value.Get("op").Text(); op == "copy" || op == "move" {
			pointers = append(pointers, item.Value.Get("from").Text())
		}
	}
	return pointers
}

// CheckSources refuses a JSON Patch that takes a value from where a secret is.
func CheckSources(patch *jsontree.Node, resource Resource) error {
	shown := open(resource, patch).shown
	for _, pointer := range Sources(patch) {
		if pointsAtMark(shown, pointer) {
			return fmt.Errorf("the patch takes a value from %q, where toolgate hides a secret. "+
				"Leave that value where it is, and patch only the others", pointer)
		}
	}
	return nil
}

// pointsAtMark errs on the safe side. Earlier operations can shift the items of a list,
// so a pointer into a list counts for all its items.
func pointsAtMark(tree *jsontree.Node, pointer string) bool {
	if pointer == "" || !tree.IsContainer() {
		return hasMark(tree)
	}
	step, rest, hasRest := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	if hasRest {
		rest = "/" + rest
	}
	if tree.Kind() == jsontree.Object {
		return pointsAtMark(tree.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)), rest)
	}
	return slices.ContainsFunc(tree.Items(), func(item jsontree.Member) bool { return pointsAtMark(item.Value, rest) })
}
