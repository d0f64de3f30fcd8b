package schema

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Subtypes returns the schemas that a discriminator can choose: those of its
// mapping, and the components that extend this one through allOf.
func (s *Shape) Subtypes() (subtypes []*Schema) {
	parents := s.discriminators
	if s.Derived && s.component.node != nil {
		parents = append(slices.Clip(parents), s.component)
	}
	if parents == nil {
		return nil
	}
	listed := map[*jsontree.Node]bool{}
	add := func(node *jsontree.Node, file File) {
		if !listed[node] {
			listed[node], subtypes = true, append(subtypes, s.set.Schema(node, file))
		}
	}
	for _, src := range parents {
		for _, m := range src.node.Get("discriminator", "mapping").Fields() {
			ref := m.Value.Text()
			if !strings.ContainsAny(ref, "#/") {
				ref = "#/components/schemas/" + ref
			}
			if target, file, err := src.file.Resolve(ref); err == nil {
				add(target, file)
			}
		}
		children := s.set.childrenIn(src.file)
		seen := map[*jsontree.Node]bool{src.node: true}
		for queue := []*jsontree.Node{src.node}; len(queue) > 0; queue = queue[1:] {
			for _, child := range children[queue[0]] {
				if !seen[child] {
					seen[child], queue = true, append(queue, child)
					add(child, src.file)
				}
			}
		}
	}
	return subtypes
}

// childrenIn maps each schema to the file's components that name it in their allOf.
func (set *Set) childrenIn(file File) map[*jsontree.Node][]*jsontree.Node {
	if known, ok := set.children.Load(file); ok {
		return known.(map[*jsontree.Node][]*jsontree.Node)
	}
	children := map[*jsontree.Node][]*jsontree.Node{}
	for _, section := range []string{"#/components/schemas", "#/definitions"} {
		components, _, _ := file.Resolve(section) // a document has at most one of them
		for _, component := range components.Fields() {
			for _, part := range component.Value.Get("allOf").Items() {
				if ref := part.Value.Get("$ref"); ref != nil {
					parent, _, _ := file.Resolve(ref.Text())
					children[parent] = append(children[parent], component.Value)
				}
			}
		}
	}
	set.children.Store(file, children)
	return children
}
