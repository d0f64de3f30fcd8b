package request

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// addFixed puts each fixed value where the call has none. One that is there is left for the gates to compare.
func (b *builder) addFixed() {
	r := b.request
	for _, rule := range b.tool.Rules.Fixed {
		for _, place := range rule.Places {
			if place.Parameter != nil {
				f := fixing{value: place.Value, goesFirst: true}
				b.parameters[place.Parameter] = f.into(b.parameters[place.Parameter], place.Schema, place.Keys)
				continue
			}
			// The order of a form's own fields is settled when it is written.
			f := fixing{value: place.Value, goesFirst: r.Form.Kind != openapi.JSONBody && len(place.Keys) > 1}
			r.Body = f.into(r.Body, place.Schema, place.Keys)
		}
	}
}

// fixing is a fixed value on its way into a parameter or a body.
type fixing struct {
	value *jsontree.Node
	// goesFirst puts it before the other members of its object, where a server that stops reading still sees it.
	goesFirst bool
}

// into returns a copy of node, which may be nil, with the value at the keys. It enters every item of an array.
func (f fixing) into(node *jsontree.Node, s *schema.Schema, keys []string) *jsontree.Node {
	if len(keys) == 0 {
		if node == nil {
			return f.value
		}
		return node
	}
	shape := s.Simplified()
	switch {
	case node.Kind() == jsontree.Array:
		items := slices.Clone(node.Members())
		for i := range items {
			items[i].Value = f.into(items[i].Value, shape.Items, keys)
		}
		return jsontree.NewContainer(jsontree.Array, items)
	case node == nil && shape.Is(schema.Array):
		return nil // there is no item to put it in
	case node != nil && node.Kind() != jsontree.Object:
		return node
	}
	property, _ := shape.Property(keys[0])
	inner := f.into(node.Get(keys[0]), property, keys[1:])
	if inner == nil {
		return node
	}
	return f.withMember(node, keys[0], inner)
}

func (f fixing) withMember(object *jsontree.Node, key string, value *jsontree.Node) *jsontree.Node {
	members := slices.Clone(object.Members())
	if f.goesFirst {
		members = slices.DeleteFunc(members, func(m jsontree.Member) bool { return m.Key == key })
		return jsontree.NewObject(slices.Insert(members, 0, jsontree.Member{Key: key, Value: value})...)
	}
	changed := jsontree.NewObject(members...)
	changed.Set(key, value)
	return changed
}
