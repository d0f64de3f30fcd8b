package overlay

import (
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

const (
	// workPerPath bounds the values that one JSONPath visits.
	workPerPath = 200_000_000
	// mostAddedMB bounds the memory that one overlay adds, since each copy can double a document.
	mostAddedMB = 256
	mostAdded   = mostAddedMB << 20
)

// editor changes one document.
type editor struct {
	document *jsontree.Node
	// room is how many more bytes may be added.
	room int
}

// Apply changes the document in place, and returns a message for each action that matched nothing.
func (o *Overlay) Apply(document *jsontree.Node) (unmatched []string, err error) {
	e := editor{document: document, room: mostAdded}
	for _, a := range o.actions {
		matched, err := e.apply(a)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.place, err)
		}
		if !matched && !a.optional {
			unmatched = append(unmatched, a.place+": its target matches nothing; correct or remove it, or add x-optional: true")
		}
	}
	return unmatched, nil
}

// apply reports whether the action's target matched anything.
func (e *editor) apply(a action) (bool, error) {
	matches, err := a.target.Select(e.document, workPerPath)
	if err != nil || len(matches) == 0 {
		return false, err
	}
	if a.remove {
		return true, remove(matches)
	}
	value, err := e.valueOf(a)
	if err != nil || value == nil {
		return true, err
	}
	return true, e.update(matches, value)
}

// valueOf returns what an action merges into its targets, or nil.
func (e *editor) valueOf(a action) (*jsontree.Node, error) {
	if a.copy == nil {
		return a.update, nil
	}
	sources, err := a.copy.Select(e.document, workPerPath)
	if err != nil {
		return nil, err
	}
	if len(sources) != 1 {
		return nil, fmt.Errorf("copy selects %d values; it must select one", len(sources))
	}
	// The source may lie inside a target, and so change on the way.
	return sources[0].Value.Clone(), nil
}

// update merges a value into each match, once even if the path selects it twice.
func (e *editor) update(matches []jsontree.Match, value *jsontree.Node) error {
	cost := weight(value, 0)
	if cost > e.room/len(matches) {
		return fmt.Errorf("the overlay adds over %d MB or nests too deeply; use $ref for what repeats", mostAddedMB)
	}
	e.room -= cost * len(matches)
	done := map[*jsontree.Node]bool{}
	for _, match := range matches {
		if done[match.Value] {
			continue
		}
		done[match.Value] = true
		if err := updateOne(match.Value, value); err != nil {
			return err
		}
	}
	return nil
}

func updateOne(target, value *jsontree.Node) error {
	if target.Kind() == jsontree.Array && value.Kind() != jsontree.Array {
		target.Add("", value.Clone())
		return nil
	}
	areBothPlain := !target.IsContainer() && !value.IsContainer()
	if target.Kind() != value.Kind() && !areBothPlain {
		return fmt.Errorf("cannot merge a value of type %s into one of type %s; remove the target first",
			value.Kind(), target.Kind())
	}
	merge(target, value)
	return nil
}

// merge joins objects by key and arrays end to end; anything else is replaced.
func merge(target, value *jsontree.Node) {
	if target.Kind() != value.Kind() || !target.IsContainer() {
		target.Become(value)
		return
	}
	// An array has no keys to find, so all the items are added.
	find := target.Finder(len(value.Members()))
	for _, m := range value.Members() {
		if existing := find(m.Key); existing != nil {
			merge(existing, m.Value)
		} else {
			target.Add(m.Key, m.Value.Clone())
		}
	}
}

// weight estimates the memory that a copy of n takes, and is past any room for one that nests too deeply.
func weight(n *jsontree.Node, depth int) int {
	const (
		perValue = 100
		deepest  = 1000
		tooHeavy = mostAdded + 1
	)
	if depth > deepest {
		return tooHeavy
	}
	total := perValue + len(n.Text())
	for _, m := range n.Members() {
		total += len(m.Key) + weight(m.Value, depth+1)
		total = min(total, tooHeavy)
	}
	return total
}

// remove takes each match out of its parent, in one pass over each parent.
func remove(matches []jsontree.Match) error {
	if matches[0].Parent == nil {
		return errors.New("it removes the whole document; name a part of it")
	}
	removed := map[*jsontree.Node]bool{}
	parents := map[*jsontree.Node]bool{}
	for _, match := range matches {
		removed[match.Value] = true
		parents[match.Parent] = true
	}
	for parent := range parents {
		parent.DeleteFunc(func(m jsontree.Member) bool { return removed[m.Value] })
	}
	return nil
}
