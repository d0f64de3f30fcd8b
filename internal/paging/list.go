package paging

import (
	"errors"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// The reasons for which a reply's list is not found.
var (
	errNoList       = errors.New("the reply holds no list")
	errSeveralLists = errors.New("the reply holds several lists")
)

// A place is an array in a reply, with the keys that lead to it.
type place struct {
	keys  []string
	array *jsontree.Node
}

// FindList returns the array that holds a reply's items: the reply itself, or the one that it wraps.
func FindList(body *jsontree.Node) (*jsontree.Node, error) {
	found, err := findList(body)
	return found.array, err
}

func findList(body *jsontree.Node) (place, error) {
	if body.Kind() == jsontree.Array {
		return place{array: body}, nil
	}
	candidates := arraysIn(body, nil)
	if len(candidates) == 0 {
		return place{}, errNoList
	}
	// Prefer a usual name, and then an array that holds something.
	candidates = narrow(candidates, func(p place) bool { return IsWrapper(p.keys[len(p.keys)-1]) })
	candidates = narrow(candidates, func(p place) bool { return !isEmptyArray(p.array) })
	if len(candidates) > 1 && !isEmptyArray(candidates[0].array) {
		return place{}, errSeveralLists
	}
	return candidates[0], nil
}

// arraysIn returns the arrays of an envelope. An object with an id is a record, whose arrays
// (labels, say) are its own; of those only one with a usual name for a list counts.
func arraysIn(object *jsontree.Node, keys []string) []place {
	if len(keys) >= maxEnvelopeDepth {
		return nil
	}
	isRecord := idOf(object) != nil
	var found []place
	for _, m := range object.Fields() {
		if !m.Value.IsContainer() || isAside(m.Key) {
			continue
		}
		if isRecord && !IsWrapper(m.Key) {
			continue // A record's own lists are its fields, and no page.
		}
		below := append(slices.Clone(keys), m.Key)
		if m.Value.Kind() == jsontree.Array {
			found = append(found, place{keys: below, array: m.Value})
		} else if holdsArray(m.Value) {
			found = append(found, arraysIn(m.Value, below)...)
		}
	}
	return found
}

// narrow returns the places that pass a test, or all of them if none does.
func narrow(places []place, passes func(place) bool) []place {
	passing := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return !passes(p) })
	if len(passing) == 0 {
		return places
	}
	return passing
}

func isEmptyArray(array *jsontree.Node) bool {
	count, _ := array.Skim()
	return count == 0
}

// isBareEnvelope reports whether a reply is a page from which the API left an empty list out, or made it null.
func isBareEnvelope(body *jsontree.Node) bool {
	if body.Kind() != jsontree.Object {
		return body.Kind() == jsontree.Missing || body.Kind() == jsontree.Null
	}
	for _, m := range body.Fields() {
		isAboutTheList := Part(m.Key, m.Value) != nil || isAside(m.Key) || isEnvelopeLabel(m.Key)
		isEmpty := m.Value.Kind() == jsontree.Null || m.Value.Source() == "{}"
		if !isAboutTheList && !isEmpty {
			return false
		}
	}
	return true
}
