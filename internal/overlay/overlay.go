// Package overlay applies OpenAPI Overlays 1.0 and 1.1, which repair wrong documents.
//
// An overlay's work and the memory that it adds are bounded, whatever it says.
// Its extends key is ignored: the profile says which document it is for.
package overlay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Overlay is an ordered list of changes to a document.
type Overlay struct {
	actions []action
}

// action is one change: it removes what its target selects, or merges a value into it.
type action struct {
	// place names the action in messages.
	place  string
	target *jsontree.Path
	remove bool
	// The value to merge is update, or else what copy selects in the document.
	update *jsontree.Node
	copy   *jsontree.Path
	// optional says that the target may match nothing, as a repair's does once the API has been fixed.
	optional bool
}

// Parse reads an overlay in JSON or YAML. The name is for messages.
func Parse(name string, data []byte) (*Overlay, error) {
	root, err := jsontree.ParseFile(data, jsontree.MaxDepth)
	if err != nil {
		return nil, fmt.Errorf("overlay %s: %w; correct the file", name, err)
	}
	if !isKnownVersion(root.Get("overlay").Text()) {
		return nil, fmt.Errorf(`%s is not an OpenAPI Overlay 1.0 or 1.1; start it with "overlay: 1.1.0"`, name)
	}
	if root.Get("actions").Kind() != jsontree.Array {
		return nil, fmt.Errorf("overlay %s has no list of actions; add one", name)
	}
	o := &Overlay{}
	for i, item := range root.Get("actions").Items() {
		a, err := parseAction(item.Value)
		if err != nil {
			return nil, fmt.Errorf("overlay %s, action %d: %w", name, i+1, err)
		}
		a.place = fmt.Sprintf("overlay %s, action %d (%s)", name, i+1, item.Value.Get("target").Text())
		o.actions = append(o.actions, a)
	}
	return o, nil
}

func isKnownVersion(version string) bool {
	major, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	return major == "1" && (minor == "0" || minor == "1")
}

func parseAction(node *jsontree.Node) (action, error) {
	known := []string{"target", "description", "update", "copy", "remove"}
	for _, m := range node.Fields() {
		if !slices.Contains(known, m.Key) && !strings.HasPrefix(m.Key, "x-") {
			return action{}, fmt.Errorf("unknown key %q%s", m.Key, words.Suggest(m.Key, known))
		}
	}
	remove := node.Get("remove")
	if remove != nil && !remove.IsTrue() && remove.Text() != "false" {
		return action{}, errors.New("remove must be true or false")
	}
	target, err := jsontree.ParsePath(node.Get("target").Text())
	if err != nil {
		return action{}, fmt.Errorf("target %w; write a key with a slash or dash as ['key']", err)
	}
	a := action{
		target:   target,
		remove:   remove.IsTrue(),
		update:   node.Get("update"),
		optional: node.Get("x-optional").IsTrue(),
	}
	source := node.Get("copy")
	if source == nil {
		return a, nil
	}
	if a.update != nil {
		return action{}, errors.New("it has both update and copy; make them two actions")
	}
	a.copy, err = jsontree.ParsePath(source.Text())
	return a, err
}
