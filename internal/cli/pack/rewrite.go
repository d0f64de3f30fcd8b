package pack

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// scalar is one value of a profile, as it is written.
type scalar struct {
	// key is dotted. It has no list indexes, and no switch before it.
	key  string
	node *yaml.Node
	// previous is the item before it in a list, or nil.
	previous *yaml.Node
}

// visitor sees, and may change, a value that is being copied.
type visitor func(scalar)

// rewrite returns a copy of a profile's file that has only what visit saw: no comments, and no x- keys.
func rewrite(file profile.Path, visit visitor) (*yaml.Node, error) {
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	root, err := jsontree.ParseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return visit.copy(root, nil, nil), nil
}

// copy copies the node at a path of keys, with its aliases and merge keys resolved.
func (visit visitor) copy(original *yaml.Node, keys []string, previous *yaml.Node) *yaml.Node {
	// A case of a switch holds the keys of a profile again, below "switch", the variable and its value.
	const caseDepth = 3
	if len(keys) == caseDepth && keys[0] == "switch" {
		keys = nil
	}
	original = jsontree.Unalias(original)
	copied := bare(original)
	switch original.Kind {
	case yaml.MappingNode:
		copied.Content = visit.copyPairs(original, keys)
	case yaml.SequenceNode:
		var last *yaml.Node
		for _, item := range original.Content {
			last = visit.copy(item, keys, last)
			copied.Content = append(copied.Content, last)
		}
	default:
		if original.ShortTag() != "!!null" {
			visit(scalar{key: strings.Join(keys, "."), node: copied, previous: previous})
		}
	}
	return copied
}

func (visit visitor) copyPairs(mapping *yaml.Node, keys []string) []*yaml.Node {
	var copied []*yaml.Node
	pairs, _ := jsontree.Pairs(mapping) // Loading the profile has reported any fault.
	for pair := range slices.Chunk(pairs, 2) {
		name := bare(jsontree.Unalias(pair[0]))
		isAnnotation := name.Value == "$schema" || strings.HasPrefix(name.Value, "x-")
		if len(keys) == 0 && isAnnotation {
			continue
		}
		value := visit.copy(pair[1], slices.Concat(keys, []string{name.Value}), nil)
		copied = append(copied, name, value)
	}
	return copied
}

// bare returns a node without its children, comments and anchor.
func bare(n *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Line: n.Line}
	needsQuotes := n.Style != 0 || strings.Contains(n.Value, "\n")
	if n.Kind == yaml.ScalarNode && needsQuotes {
		copied.Style = yaml.DoubleQuotedStyle // It is the one style that can hold any text.
	}
	return copied
}
