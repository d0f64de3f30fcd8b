package result

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
)

// maxWrapping is how many objects deep a field is sought that the reply's top does not have.
const maxWrapping = 4

// A selection is a tree of field names: ["id", "user.login"] is a root with id and user below it.
type selection struct {
	below map[string]*selection
	// isWhole says that a name ends here, and so takes all of its value.
	isWhole bool
	isFound bool
}

// pickFields keeps the named fields of a value, through its arrays. Fields that an object lacks are
// sought in what it wraps, as in {"total":2,"items":[...]}. Beside a list, all that is about paging stays,
// and so does the field with the cursor's key. It returns nil if no field is found, and the names not found.
func pickFields(value *jsontree.Node, names []string, cursorKey string) (picked *jsontree.Node, missing []string) {
	root := &selection{}
	ends := make([]*selection, len(names))
	for i, name := range names {
		ends[i] = root.add(field.Split(name))
	}
	picked = root.seek(value, 0)
	for i, end := range ends {
		if !end.isFound {
			missing = append(missing, names[i])
		}
	}
	if len(missing) == len(names) {
		return nil, missing
	}
	return withPaging(picked, value, cursorKey), missing
}

// add puts a name in the tree, and returns its end.
func (s *selection) add(steps []string) *selection {
	for _, step := range steps {
		if s.below == nil {
			s.below = map[string]*selection{}
		}
		if s.below[step] == nil {
			s.below[step] = &selection{}
		}
		s = s.below[step]
	}
	s.isWhole = true
	return s
}

func (s *selection) markFound() {
	if s.isFound {
		return
	}
	s.isFound = true
	for _, child := range s.below {
		child.markFound()
	}
}

// enter returns the selection for a key, or nil. A key may spell several steps, as @odata.nextLink does.
func (s *selection) enter(key string) *selection {
	if !strings.ContainsAny(key, ".[ ") {
		return s.below[key]
	}
	var entered *selection
	for _, step := range field.Split(key) {
		entered = s.below[step]
		if entered == nil {
			return nil
		}
		s = entered
	}
	return entered
}

// apply returns what is selected of a value, and whether that is anything.
func (s *selection) apply(value *jsontree.Node) (picked *jsontree.Node, isFound bool) {
	if s.isWhole {
		s.markFound()
		return value, true
	}
	if !value.IsContainer() {
		return value, false
	}
	var members []jsontree.Member
	for _, m := range value.Members() {
		child := s
		if value.Kind() == jsontree.Object {
			child = s.enter(m.Key)
		}
		if child == nil {
			continue
		}
		part, found := child.apply(m.Value)
		members = append(members, jsontree.Member{Key: m.Key, Value: part})
		isFound = isFound || found
	}
	return jsontree.NewContainer(value.Kind(), members), isFound
}

// seek applies the selection to a value, and to what it wraps. It returns nil if nothing is found.
func (s *selection) seek(value *jsontree.Node, depth int) *jsontree.Node {
	if value.Kind() != jsontree.Object || s.isWhole {
		if picked, isFound := s.apply(value); isFound {
			return picked
		}
		return nil
	}
	lacksSome := s.isLackedBy(value)
	var members []jsontree.Member
	isFound := false
	for _, m := range value.Members() {
		if child := s.enter(m.Key); child != nil {
			part, found := child.apply(m.Value)
			members = append(members, jsontree.Member{Key: m.Key, Value: part})
			isFound = isFound || found
			continue
		}
		if !m.Value.IsContainer() || depth == maxWrapping {
			continue
		}
		if !lacksSome && !paging.IsWrapper(m.Key) {
			continue
		}
		if part := s.seek(m.Value, depth+1); part != nil {
			members = append(members, jsontree.Member{Key: m.Key, Value: part})
			isFound = true
		}
	}
	if !isFound {
		return nil
	}
	return jsontree.NewObject(members...)
}

func (s *selection) isLackedBy(object *jsontree.Node) bool {
	for name := range s.below {
		if object.Get(name) == nil {
			return true
		}
	}
	return false
}

// withPaging puts back what the whole says about paging, in each object on the way to a list that was picked.
func withPaging(picked, whole *jsontree.Node, cursorKey string) *jsontree.Node {
	if picked == whole || picked.Kind() != jsontree.Object || !leadsToArray(picked) {
		return picked
	}
	pickedField := picked.Finder(len(whole.Fields()))
	var members []jsontree.Member
	for _, m := range whole.Fields() {
		part := pickedField(m.Key)
		if part != nil && leadsToArray(part) {
			part = withPaging(part, m.Value, cursorKey)
		} else {
			part = merge(part, paging.Part(m.Key, m.Value))
			part = merge(part, fieldNamed(cursorKey, m))
		}
		if part != nil {
			members = append(members, jsontree.Member{Key: m.Key, Value: part})
		}
	}
	return jsontree.NewObject(members...)
}

func leadsToArray(value *jsontree.Node) bool {
	for _, m := range value.Fields() {
		if leadsToArray(m.Value) {
			return true
		}
	}
	return value.Kind() == jsontree.Array
}

// fieldNamed returns a member's value, reduced to the scalars in it that have this key, or nil if none has.
func fieldNamed(key string, m jsontree.Member) *jsontree.Node {
	if key == "" {
		return nil
	}
	if m.Key == key && !m.Value.IsContainer() {
		return m.Value
	}
	for _, inner := range m.Value.Fields() {
		if found := fieldNamed(key, inner); found != nil {
			return jsontree.NewObject(jsontree.Member{Key: inner.Key, Value: found})
		}
	}
	return nil
}

// merge joins two parts of one value. Either may be nil.
func merge(a, b *jsontree.Node) *jsontree.Node {
	if b == nil || a == b {
		return a
	}
	if a.Kind() != jsontree.Object || b.Kind() != jsontree.Object {
		return b
	}
	merged := a.Clone()
	for _, m := range b.Fields() {
		merged.Set(m.Key, merge(a.Get(m.Key), m.Value))
	}
	return merged
}

// holdsNoItems reports whether a reply is an empty list, in which no field can be found or missed.
func holdsNoItems(tree *jsontree.Node) bool {
	list, err := paging.FindList(tree)
	return err == nil && len(list.Items()) == 0
}
