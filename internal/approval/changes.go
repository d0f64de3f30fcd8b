package approval

import (
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

const (
	mostChanges  = 100
	longestValue = 500
)

// Changes compares an edit's body with its target as a lookup read it. An edit that replaces
// its target, as PUT does, also changes the fields that it leaves out.
func Changes(target, body *jsontree.Node, replaces bool) []confirm.Change {
	c := comparison{replaces: replaces}
	switch {
	case target.Kind() != jsontree.Object:
	case body.Kind() == jsontree.Object:
		c.objects("", target, body)
	case !replaces:
		c.jsonPatch(target, body)
	}
	if more := len(c.changes) - mostChanges; more > 0 {
		return append(c.changes[:mostChanges], confirm.Change{Field: "and " + strconv.Itoa(more) + " more; see the request"})
	}
	return c.changes
}

type comparison struct {
	replaces bool
	changes  []confirm.Change
}

func (c *comparison) objects(prefix string, before, after *jsontree.Node) {
	findBefore := before.Finder(len(after.Fields()))
	for _, field := range after.Fields() {
		old := findBefore(field.Key)
		if old.Kind() == jsontree.Object && field.Value.Kind() == jsontree.Object {
			c.objects(prefix+field.Key+".", old, field.Value)
			continue
		}
		c.add(prefix+field.Key, old, field.Value)
	}
	if !c.replaces {
		return
	}
	findAfter := after.Finder(len(before.Fields()))
	for _, field := range before.Fields() {
		if findAfter(field.Key) == nil {
			c.add(prefix+field.Key, field.Value, nil)
		}
	}
}

// jsonPatch reads the operations of RFC 6902.
func (c *comparison) jsonPatch(target, operations *jsontree.Node) {
	for _, item := range operations.Items() {
		operation := item.Value
		path := operation.Get("path").Text()
		switch operation.Get("op").Text() {
		case "add", "replace":
			c.add(path, valueAt(target, path), operation.Get("value"))
		case "remove":
			c.add(path, valueAt(target, path), nil)
		case "copy":
			c.add(path, valueAt(target, path), valueAt(target, operation.Get("from").Text()))
		case "move":
			from := operation.Get("from").Text()
			c.add(from, valueAt(target, from), nil)
			c.add(path, valueAt(target, path), valueAt(target, from))
		}
	}
}

// valueAt returns what a JSON Pointer leads to, or nil.
func valueAt(node *jsontree.Node, pointer string) *jsontree.Node {
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, step := range strings.Split(pointer, "/")[1:] {
		index, err := strconv.Atoi(step)
		if items := node.Items(); err == nil && 0 <= index && index < len(items) {
			node = items[index].Value
		} else {
			node = node.Get(unescape.Replace(step))
		}
	}
	return node
}

func (c *comparison) add(field string, before, after *jsontree.Node) {
	if before != nil && after != nil && jsontree.Equal(before, after) {
		return
	}
	c.changes = append(c.changes, confirm.Change{Field: shown(field), Before: shownValue(before), After: shownValue(after)})
}

func shownValue(value *jsontree.Node) string {
	if value == nil {
		return ""
	}
	return shown(value.String())
}

func shown(text string) string { return plain.Clip(plain.Visible(text), longestValue) }
