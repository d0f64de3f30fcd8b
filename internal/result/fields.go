package result

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// pick is a tree of field names. One that is whole takes all of its value.
type pick struct {
	below map[string]*pick
	whole bool
	found bool
}

// pickFields keeps the named fields of a value, through its arrays. Fields that an object
// lacks are sought in what it wraps, as in {"total":2,"items":[...]}, whose cursors and
// totals then stay. It returns nil if none is found, and the names of those that are not.
func pickFields(value *jsontree.Node, fields []string) (picked *jsontree.Node, missing []string) {
	root := &pick{}
	ends := make([]*pick, len(fields))
	for i, name := range fields {
		ends[i] = root
		for step := range strings.SplitSeq(strings.TrimPrefix(strings.NewReplacer("[]", "", "[*]", "", " ", "").Replace(name), "$"), ".") {
			if step != "" {
				ends[i] = ends[i].child(step)
			}
		}
		ends[i].whole = true
	}
	picked = root.unwrap(value, 0)
	for i, end := range ends {
		if !end.found {
			missing = append(missing, fields[i])
		}
	}
	if len(missing) == len(fields) {
		return nil, missing
	}
	return picked, missing
}

func (p *pick) child(name string) *pick {
	if p.below == nil {
		p.below = map[string]*pick{}
	}
	if p.below[name] == nil {
		p.below[name] = &pick{}
	}
	return p.below[name]
}

func (p *pick) markFound() {
	if !p.found {
		p.found = true
		for _, child := range p.below {
			child.markFound()
		}
	}
}

// enter returns the pick for a key, which may itself hold dots, as in @odata.nextLink.
func (p *pick) enter(key string) *pick {
	for step := range strings.SplitSeq(strings.ReplaceAll(key, " ", ""), ".") {
		if p = p.below[step]; p == nil {
			return nil
		}
	}
	return p
}

// apply returns what is picked of a value, and whether that is anything.
func (p *pick) apply(value *jsontree.Node) (*jsontree.Node, bool) {
	if p.whole {
		p.markFound()
	}
	if p.whole || !value.IsContainer() {
		return value, p.whole
	}
	var members []jsontree.Member
	hit := false
	for _, m := range value.Members() {
		child := p
		if value.Kind() == jsontree.Object {
			child = p.enter(m.Key)
		}
		if child != nil {
			picked, found := child.apply(m.Value)
			members, hit = append(members, jsontree.Member{Key: m.Key, Value: picked}), hit || found
		}
	}
	return jsontree.NewContainer(value.Kind(), members), hit
}

// unwrap applies the pick to a value, and to what it wraps. It returns nil if nothing is found.
func (p *pick) unwrap(value *jsontree.Node, depth int) *jsontree.Node {
	const deepestWrapping, smallField = 4, 1024
	if value.Kind() != jsontree.Object || p.whole {
		if picked, hit := p.apply(value); hit {
			return picked
		}
		return nil
	}
	lacks := false
	for name := range p.below {
		lacks = lacks || value.Get(name) == nil
	}
	picked := make([]*jsontree.Node, len(value.Members()))
	hit, isList := false, false
	for i, m := range value.Members() {
		if child := p.enter(m.Key); child != nil {
			var found bool
			picked[i], found = child.apply(m.Value)
			hit, isList = hit || found, isList || found && !child.whole && m.Value.Kind() == jsontree.Array
		} else if isWrapper := slices.Contains([]string{"items", "data", "results", "value"}, m.Key); (lacks || isWrapper) && m.Value.IsContainer() && depth < deepestWrapping {
			picked[i] = p.unwrap(m.Value, depth+1)
			hit, isList = hit || picked[i] != nil, isList || picked[i] != nil
		}
	}
	if !hit {
		return nil
	}
	var members []jsontree.Member
	for i, m := range value.Members() {
		if picked[i] != nil {
			members = append(members, jsontree.Member{Key: m.Key, Value: picked[i]})
		} else if isList && len(m.Value.Source()) <= smallField && isAboutPaging(m.Key) {
			members = append(members, m)
		}
	}
	return jsontree.NewContainer(jsontree.Object, members)
}

func isAboutPaging(key string) bool {
	return slices.ContainsFunc(words.Split(key), func(word string) bool {
		return slices.Contains([]string{"next", "cursor", "cursors", "total", "count", "page", "pages", "paging", "pagination", "more", "offset",
			"after", "continue", "continuation", "marker", "links", "meta", "metadata", "incomplete", "truncated"}, word)
	})
}
