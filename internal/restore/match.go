package restore

import (
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

const (
	reasonNotHidden = "the resource has no hidden value at that place"
	reasonAmbiguous = "toolgate cannot tell which of the hidden values it stands for"
)

// A restorer finds, for each part of an edit that has a mark, the part of the resource that it came from.
type restorer struct {
	origins map[*jsontree.Node]*jsontree.Node // a container of the edit to that of the resource
	values  map[*jsontree.Node]*jsontree.Node // a scalar of the edit to what is sent instead
	leaves  []*jsontree.Node                  // those scalars in order
	places  []string                          // and where each is
	secrets []string
}

func newRestorer() *restorer {
	return &restorer{origins: map[*jsontree.Node]*jsontree.Node{}, values: map[*jsontree.Node]*jsontree.Node{}}
}

func (r *restorer) restoredLeaf(leaf *jsontree.Node) *jsontree.Node {
	if value := r.values[leaf]; value != nil {
		return value
	}
	return leaf
}

// match restores the marks in a part of the edit, given that part as it is stored and as it was shown.
func (r *restorer) match(edited, stored, shown *jsontree.Node, place string) error {
	switch {
	case !hasMark(edited):
		return nil
	case !edited.IsContainer():
		return r.matchString(edited, stored, shown, describe(place))
	case edited.Kind() != shown.Kind() || len(shown.Members()) != len(stored.Members()):
		return refuseBelow(edited, place, reasonNotHidden)
	}
	r.origins[edited] = stored
	if edited.Kind() == jsontree.Array {
		return r.matchItems(edited, stored, shown, place)
	}
	members := edited.Members()
	findStored, findShown := stored.Finder(len(members)), shown.Finder(len(members))
	for i, member := range members {
		if textHasMark(member.Key) {
			return &Refusal{"a key in " + describe(place), "toolgate restores only values"}
		}
		if err := r.match(member.Value, findStored(member.Key), findShown(member.Key), below(place, edited, i)); err != nil {
			return err
		}
	}
	return nil
}

// refuseBelow names the first mark in a part of the edit.
func refuseBelow(edited *jsontree.Node, place, reason string) error {
	if place != "" {
		edited = jsontree.NewObject(jsontree.Member{Key: place, Value: edited})
	}
	inner, _ := FindMark(edited)
	return &Refusal{inner, reason}
}

func (r *restorer) matchString(edited, stored, shown *jsontree.Node, place string) error {
	if shown.Kind() != jsontree.String || !hasMark(shown) {
		return &Refusal{place, reasonNotHidden}
	}
	value := stored
	if shown.Text() == redact.Marker && edited.Text() == redact.Marker {
		r.secrets = append(r.secrets, stored.Text())
	} else {
		text, err := r.restoreString(edited.Text(), stored.Text(), shown.Text(), place)
		if err != nil {
			return err
		}
		value = jsontree.NewString(text)
	}
	r.values[edited] = value
	r.leaves = append(r.leaves, edited)
	r.places = append(r.places, place)
	return nil
}

// restoreString restores a text, which either side may have written in base64.
func (r *restorer) restoreString(edited, stored, shown, place string) (string, error) {
	if file, ok := redact.DecodeBase64([]byte(shown)); ok {
		shown = string(file.Text)
		storedFile, _ := redact.DecodeBase64([]byte(stored))
		stored = string(storedFile.Text)
	}
	editedFile, isEncoded := redact.DecodeBase64([]byte(edited))
	if isEncoded {
		edited = string(editedFile.Text)
	}
	text, secrets, fault := restoreText(edited, stored, shown)
	if fault != nil {
		if strings.Contains(strings.TrimSpace(edited), "\n") {
			place = fmt.Sprintf("line %d of %s", fault.line+1, place)
		}
		return "", &Refusal{place, fault.reason}
	}
	r.secrets = append(r.secrets, secrets...)
	if isEncoded {
		return editedFile.Encode([]byte(text)), nil
	}
	return text, nil
}

// matchItems pairs the items of two lists, which the edit may have added to, shortened or reordered.
func (r *restorer) matchItems(edited, stored, shown *jsontree.Node, place string) error {
	origins := pairItems(edited.Items(), shown.Items())
	for i, item := range edited.Items() {
		if !hasMark(item.Value) {
			continue
		}
		at, ok := origins[i]
		if !ok && hasMark(shown) {
			return refuseBelow(item.Value, below(place, edited, i), reasonAmbiguous)
		}
		if !ok {
			return refuseBelow(item.Value, below(place, edited, i), reasonNotHidden)
		}
		if err := r.match(item.Value, stored.Items()[at].Value, shown.Items()[at].Value, below(place, edited, i)); err != nil {
			return err
		}
	}
	return nil
}

// pairItems maps the index of each edited item with a mark to that of the item which it was.
// Items are the same if they are equal, or else have the same identity, or are the only ones left and have none.
func pairItems(edited, shown []jsontree.Member) map[int]int {
	origins := map[int]int{}
	taken := map[int]bool{}
	for _, keyOf := range []func(*jsontree.Node) string{(*jsontree.Node).Canonical, identityOf} {
		before := groupItems(shown, keyOf, func(i int) bool { return taken[i] })
		after := groupItems(edited, keyOf, func(i int) bool { _, ok := origins[i]; return ok })
		for key, indexes := range after {
			if !canPair(indexes, before[key], key) {
				continue
			}
			for n, i := range indexes {
				origins[i] = before[key][n]
				taken[before[key][n]] = true
			}
		}
	}
	return origins
}

// canPair reports whether items with one key can be told apart: there is only one, or none has moved.
func canPair(after, before []int, key string) bool {
	if len(after) != len(before) {
		return false
	}
	if len(after) == 1 && key != "" {
		return true
	}
	for n := range after {
		if after[n] != before[n] {
			return false
		}
	}
	return key != "" || len(after) == 1
}

func groupItems(items []jsontree.Member, keyOf func(*jsontree.Node) string, isPaired func(int) bool) map[string][]int {
	groups := map[string][]int{}
	for i, item := range items {
		if !isPaired(i) && hasMark(item.Value) {
			key := keyOf(item.Value)
			groups[key] = append(groups[key], i)
		}
	}
	return groups
}

// identityOf returns what names an item among others, or "".
func identityOf(item *jsontree.Node) string {
	for _, name := range []string{"id", "uid", "uuid", "name", "key"} {
		for _, member := range item.Fields() {
			if strings.EqualFold(member.Key, name) && member.Value.Text() != "" && !hasMark(member.Value) {
				return name + "=" + member.Value.Text()
			}
		}
	}
	return ""
}
