// Package overlay applies OpenAPI Overlays 1.0 and 1.1, which repair wrong documents.
package overlay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

const (
	workPerAction = 200_000_000
	// mostAdded bounds the memory that one overlay adds, since each copy can double a document.
	mostAdded = 256 << 20
)

// Overlay is an ordered list of changes to a document.
type Overlay struct {
	name    string
	actions []action
}

type action struct {
	place        string
	target, copy *jsontree.Path
	update       *jsontree.Node
	remove       bool
	optional     bool // it may match nothing, as a repair does once the API has been fixed
}

// Parse reads an overlay in JSON or YAML. The name is for messages.
func Parse(name string, data []byte) (*Overlay, error) {
	root, err := jsontree.ParseFile(data, jsontree.MaxDepth)
	if err != nil {
		return nil, fmt.Errorf("overlay %s: %w; correct the file", name, err)
	}
	if version := root.Get("overlay").Text() + "."; !strings.HasPrefix(version, "1.0.") && !strings.HasPrefix(version, "1.1.") {
		return nil, fmt.Errorf(`%s is not an OpenAPI Overlay 1.0 or 1.1; start it with "overlay: 1.1.0"`, name)
	}
	if root.Get("actions").Kind() != jsontree.Array {
		return nil, fmt.Errorf("overlay %s has no list of actions; add one", name)
	}
	o := &Overlay{name: name}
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

func parseAction(n *jsontree.Node) (a action, err error) {
	known := []string{"target", "description", "update", "copy", "remove"}
	for _, m := range n.Fields() {
		if !slices.Contains(known, m.Key) && !strings.HasPrefix(m.Key, "x-") {
			return a, fmt.Errorf("unknown key %q%s", m.Key, words.Suggest(m.Key, known))
		}
	}
	if remove := n.Get("remove"); remove != nil && !remove.IsTrue() && remove.Text() != "false" {
		return a, errors.New("remove must be true or false")
	}
	a = action{update: n.Get("update"), remove: n.Get("remove").IsTrue(), optional: n.Get("x-optional").IsTrue()}
	if a.target, err = jsontree.ParsePath(n.Get("target").Text()); err != nil {
		return a, fmt.Errorf("target %w; write a key with a slash or dash as ['key']", err)
	}
	if source := n.Get("copy"); source != nil {
		if a.update != nil {
			return a, errors.New("it has both update and copy; make them two actions")
		}
		a.copy, err = jsontree.ParsePath(source.Text())
	}
	return a, err
}

// Apply changes the document in place, and returns the actions that matched nothing.
func (o *Overlay) Apply(document *jsontree.Node) (unmatched []string, err error) {
	room := mostAdded
	for _, a := range o.actions {
		matches, err := a.target.Select(document, workPerAction)
		if err == nil && len(matches) > 0 {
			err = a.apply(document, matches, &room)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.place, err)
		}
		if len(matches) == 0 && !a.optional {
			unmatched = append(unmatched, a.place+": its target matches nothing; correct or remove it, or add x-optional: true")
		}
	}
	return unmatched, nil
}

func (a action) apply(document *jsontree.Node, matches []jsontree.Match, room *int) error {
	if a.remove {
		return remove(matches)
	}
	update := a.update
	if a.copy != nil {
		sources, err := a.copy.Select(document, workPerAction)
		if err != nil {
			return err
		}
		if len(sources) != 1 {
			return fmt.Errorf("copy selects %d values; it must select one", len(sources))
		}
		update = sources[0].Value.Clone()
	}
	if update == nil {
		return nil
	}
	cost, done := weight(update, 0), map[*jsontree.Node]bool{}
	if cost > *room/len(matches) {
		return fmt.Errorf("the overlay adds over %d MB or nests too deeply; use $ref for what repeats", mostAdded>>20)
	}
	*room -= cost * len(matches)
	for _, match := range matches {
		switch target := match.Value; {
		case done[target]:
		case target.Kind() == jsontree.Array && update.Kind() != jsontree.Array:
			target.Add("", update.Clone())
		case target.Kind() != update.Kind() && (target.IsContainer() || update.IsContainer()):
			return fmt.Errorf("cannot merge a value of type %s into one of type %s; remove the target first", update.Kind(), target.Kind())
		default:
			merge(target, update)
		}
		done[match.Value] = true
	}
	return nil
}

// weight estimates the memory that a copy of n takes, and is past any room for one that nests too deeply.
func weight(n *jsontree.Node, depth int) int {
	const perValue, deepest = 100, 1000
	if depth > deepest {
		return mostAdded + 1
	}
	total := perValue + len(n.Text())
	for _, m := range n.Members() {
		total = min(total+len(m.Key)+weight(m.Value, depth+1), mostAdded+1)
	}
	return total
}

func remove(matches []jsontree.Match) error {
	if matches[0].Parent == nil {
		return errors.New("it removes the whole document; name a part of it")
	}
	doomed, parents := map[*jsontree.Node]bool{}, map[*jsontree.Node]bool{}
	for _, match := range matches {
		doomed[match.Value], parents[match.Parent] = true, true
	}
	for parent := range parents {
		parent.DeleteFunc(func(m jsontree.Member) bool { return doomed[m.Value] })
	}
	return nil
}

// merge joins objects by key and arrays end to end; anything else is replaced.
func merge(target, update *jsontree.Node) {
	if target.Kind() != update.Kind() || !target.IsContainer() {
		target.Become(update)
		return
	}
	find := target.Finder(len(update.Members()))
	for _, m := range update.Members() {
		if existing := find(m.Key); existing != nil {
			merge(existing, m.Value)
		} else {
			target.Add(m.Key, m.Value.Clone())
		}
	}
}
