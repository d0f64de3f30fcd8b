package restore

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// exposed reports whether a read after the edit would show any part of a restored value, and the first such place.
func (r *restorer) exposed(edit Edit, d *document, a alignment) (place string, isExposed bool) {
	if r.staysHidden(edit, d, a, len(r.leaves)) {
		return "", false
	}
	// Halving finds the first value whose return makes a difference.
	hidden, exposed := 0, len(r.leaves)
	for exposed-hidden > 1 {
		if middle := (hidden + exposed) / 2; r.staysHidden(edit, d, a, middle) {
			hidden = middle
		} else {
			exposed = middle
		}
	}
	return r.places[exposed-1], true
}

// staysHidden predicts the resource after the edit twice: with the first count values
// restored, and with their marks. If both read the same once cleaned, a read tells nothing of the values.
func (r *restorer) staysHidden(edit Edit, d *document, a alignment, count int) bool {
	restored := map[*jsontree.Node]*jsontree.Node{}
	for _, leaf := range r.leaves[:count] {
		restored[leaf] = r.values[leaf]
	}
	// An API may store or ignore the fields that it did not have, and either can unhide a value.
	for _, takesNewFields := range []bool{true, false} {
		p := prediction{edit: edit, origins: r.origins, takesNewFields: takesNewFields}
		withMarks := d.clean(p.whole(d.stored, a))
		p.values = restored
		withValues := d.clean(p.whole(d.stored, a))
		if withValues == nil || !jsontree.Equal(withValues, withMarks) {
			return false
		}
	}
	return true
}

// A prediction is one way in which an API may apply an edit.
type prediction struct {
	edit           Edit
	origins        map[*jsontree.Node]*jsontree.Node
	values         map[*jsontree.Node]*jsontree.Node
	takesNewFields bool
}

// whole returns the resource after the edit, in its envelope if it has one.
func (p *prediction) whole(resource *jsontree.Node, a alignment) *jsontree.Node {
	if a.stored == resource {
		return p.apply(a.edited)
	}
	members := slices.Clone(resource.Members())
	for i := range members {
		if members[i].Value == a.stored {
			members[i].Value = p.apply(a.edited)
		}
	}
	return jsontree.NewObject(members...)
}

func (p *prediction) apply(edited *jsontree.Node) *jsontree.Node {
	if value := p.values[edited]; value != nil {
		return value
	}
	stored := p.origins[edited]
	if stored == nil {
		return edited
	}
	findStored := stored.Finder(len(edited.Members()))
	var members []jsontree.Member
	for _, member := range edited.Members() {
		if edited.Kind() == jsontree.Array || p.takesNewFields || findStored(member.Key) != nil {
			members = append(members, jsontree.Member{Key: member.Key, Value: p.apply(member.Value)})
		}
	}
	findEdited := edited.Finder(len(stored.Members()))
	for _, member := range stored.Fields() {
		if findEdited(member.Key) == nil && p.survives(edited, member.Value) {
			members = append(members, member)
		}
	}
	return jsontree.NewContainer(edited.Kind(), members)
}

// survives reports whether a stored field stays although an edited object leaves it out.
// Inside the body that is never sure, since even a partial update replaces a list whole.
func (p *prediction) survives(edited, value *jsontree.Node) bool {
	if edited != p.edit.Body {
		return false
	}
	return p.edit.IsPartial || value.Text() != "" && slices.Contains(p.edit.Address, value.Text())
}
