// Package restore makes edits safe for an agent that never sees a resource's secrets.
//
// An edit may carry back the markers that stand for removed values. [Apply] puts each value
// back where it was, and only if it would be removed again there, so an edit can neither destroy
// a secret nor move it into view. In every other case it returns a [Refusal] that names the place.
//
// It knows the resource only as the API shows it. A write that moves a secret by
// other means, such as renaming a variable without sending its value, is beyond it.
package restore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Resource is what an edit is about to change.
type Resource struct {
	// Body is the resource as it is now, with its secrets.
	Body []byte
	// Clean removes the secrets from a version of the resource, as a read of it would.
	Clean func(body []byte) []byte
}

// Edit is the body of a write.
type Edit struct {
	Body *jsontree.Node
	// IsPartial says that the fields which the body leaves out stay as they are.
	IsPartial bool
	// Address has the values in the request's path. A field with such a value stays even if it is left out.
	Address []string
}

// Restored is an edit with the secrets back in it.
type Restored struct {
	Body *jsontree.Node
	// Secrets are the values that were put back.
	Secrets []string

	asEdited map[string]*jsontree.Node // by the text of each value that was changed
}

// Hide returns a copy of a request's body in which each restored value is again as the edit had it.
func (r *Restored) Hide(body *jsontree.Node) *jsontree.Node {
	return rebuild(body, func(leaf *jsontree.Node) *jsontree.Node {
		if edited := r.asEdited[leaf.Text()]; edited != nil {
			return edited
		}
		return leaf
	})
}

// A Refusal says why the marker at a place cannot be replaced.
type Refusal struct {
	// Place is a path such as data.config, perhaps with a line.
	Place  string
	Reason string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s holds toolgate's mark for a value that it removed, but %s. "+
		"Read the resource again, and send each mark back exactly where it stands, or send only the fields that change "+
		"with a tool that updates in part. Do not delete a mark or put a guess in its place: that would destroy the value",
		r.Place, r.Reason)
}

// Apply returns the edit with each marker replaced by the value that it stands for.
func Apply(edit Edit, resource Resource) (*Restored, error) {
	stored := open(resource, edit.Body)
	var firstErr error
	for _, a := range alignments(edit.Body, stored) {
		r := newRestorer()
		err := r.match(a.edited, a.stored, a.shown, a.place)
		if err == nil {
			return r.finish(edit, stored, a)
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// A document is a resource as a tree: a JSON value, or else one string.
type document struct {
	stored, shown *jsontree.Node
	isText        bool
	resource      Resource
}

func open(resource Resource, edit *jsontree.Node) *document {
	d := &document{resource: resource}
	stored, err := jsontree.Parse([]byte(strings.TrimPrefix(string(resource.Body), "\uFEFF")), jsontree.MaxDepth)
	d.isText = err != nil || !edit.IsContainer() && stored.IsContainer()
	if d.isText {
		stored = jsontree.NewString(string(resource.Body))
	}
	d.stored = stored
	d.shown = d.clean(stored)
	return d
}

// clean returns what a read would show if the resource were this tree, or nil if that cannot be told.
func (d *document) clean(tree *jsontree.Node) *jsontree.Node {
	if d.isText {
		return jsontree.NewString(string(d.resource.Clean([]byte(tree.Text()))))
	}
	shown, _ := jsontree.Parse(d.resource.Clean(tree.Append(nil)), jsontree.MaxDepth)
	return shown
}

// An alignment pairs a part of the edit with the part of the resource that it replaces.
type alignment struct {
	edited, stored, shown *jsontree.Node
	place                 string
}

// alignments lists the ways in which an edit may fit: as it is, or with an envelope around either side.
func alignments(edit *jsontree.Node, d *document) []alignment {
	found := []alignment{{edited: edit, stored: d.stored, shown: d.shown}}
	var envelopes []alignment
	for _, member := range d.stored.Fields() {
		if member.Value.Kind() == jsontree.Object && hasMark(d.shown.Get(member.Key)) {
			envelopes = append(envelopes, alignment{edited: edit, stored: member.Value, shown: d.shown.Get(member.Key)})
		}
	}
	if len(envelopes) == 1 { // With several, a value could come from the wrong one.
		found = append(found, envelopes[0])
	}
	fields := edit.Fields()
	isWrapped := len(fields) == 1 && fields[0].Value.Kind() == jsontree.Object && d.stored.Get(fields[0].Key) == nil
	if isWrapped {
		found = append(found, alignment{edited: fields[0].Value, stored: d.stored, shown: d.shown, place: fields[0].Key})
	}
	return found
}

// finish checks the matches that were found, and makes the restored body.
func (r *restorer) finish(edit Edit, d *document, a alignment) (*Restored, error) {
	if field, ok := otherVersion(a); ok {
		return nil, &Refusal{r.places[0], "the resource that toolgate read has another " + field + " than the edit"}
	}
	if place, ok := r.exposed(edit, d, a); ok {
		return nil, &Refusal{place, "after this edit that value would no longer be hidden"}
	}
	restored := &Restored{Secrets: r.secrets, asEdited: map[string]*jsontree.Node{}}
	restored.Body = rebuild(edit.Body, r.restoredLeaf)
	for edited, value := range r.values {
		restored.asEdited[value.Text()] = edited
	}
	return restored, nil
}

// otherVersion reports whether the edit was made from another version than the one that was read.
// Its markers may then stand for other values.
func otherVersion(a alignment) (field string, differs bool) {
	for _, path := range [][]string{{"sha"}, {"etag"}, {"metadata", "resourceVersion"}} {
		edited, shown := a.edited.Get(path...).Text(), a.shown.Get(path...).Text()
		if edited != "" && shown != "" && edited != shown {
			return strings.Join(path, "."), true
		}
	}
	return "", false
}

// rebuild copies a tree, with each scalar replaced by what change returns.
func rebuild(tree *jsontree.Node, change func(leaf *jsontree.Node) *jsontree.Node) *jsontree.Node {
	if !tree.IsContainer() {
		return change(tree)
	}
	members := slices.Clone(tree.Members())
	for i := range members {
		members[i].Value = rebuild(members[i].Value, change)
	}
	return jsontree.NewContainer(tree.Kind(), members)
}
