package pack

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// visitor sees, and may change, one value of a profile. The key has no list indexes, and no switch before it.
type visitor func(key string, value *yaml.Node)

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
	return copyNode(root, nil, visit), nil
}

func copyNode(n *yaml.Node, keys []string, visit visitor) *yaml.Node {
	const caseDepth = 3 // switch, the variable, its value
	if len(keys) == caseDepth && keys[0] == "switch" {
		keys = nil
	}
	n = jsontree.Unalias(n)
	copied := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Line: n.Line}
	switch n.Kind {
	case yaml.MappingNode:
		pairs, _ := jsontree.Pairs(n) // loading the profile has reported any fault
		for i := 0; i < len(pairs); i += 2 {
			name := copyNode(pairs[i], nil, func(string, *yaml.Node) {})
			if len(keys) > 0 || name.Value != "$schema" && !strings.HasPrefix(name.Value, "x-") {
				copied.Content = append(copied.Content, name, copyNode(pairs[i+1], append(keys, name.Value), visit))
			}
		}
	case yaml.SequenceNode:
		for _, item := range n.Content {
			copied.Content = append(copied.Content, copyNode(item, keys, visit))
		}
	default:
		if n.Style != 0 || strings.Contains(n.Value, "\n") { // the one style that can hold any text
			copied.Style = yaml.DoubleQuotedStyle
		}
		if n.ShortTag() != "!!null" {
			visit(strings.Join(keys, "."), copied)
		}
	}
	return copied
}
