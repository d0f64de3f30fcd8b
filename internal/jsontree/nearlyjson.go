package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var errComment = errors.New("JSON has no comments (a value that looks like one needs quotes)")

func opensLikeJSON(data []byte) bool {
	text := bytes.TrimSpace(data)
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
}

// parseNearlyJSON reads as YAML a text that opens like JSON, and so takes slips such as a trailing comma.
// It refuses a comment, which YAML would read as part of a key or a value.
func parseNearlyJSON(text []byte) (*yaml.Node, error) {
	root, yamlErr := parseYAML(text)
	if yamlErr != nil {
		if _, jsonErr := Parse(text, MaxDepth); errors.Is(jsonErr, errComment) {
			return nil, jsonErr
		}
		return nil, yamlErr
	}
	if line := firstLineWith(root, holdsComment); line > 0 {
		return nil, fmt.Errorf("line %d: %w", line, errComment)
	}
	return root, nil
}

// holdsComment reports whether a word of an unquoted key or value starts as a comment does.
func holdsComment(n *yaml.Node) bool {
	isUnquoted := n.Kind == yaml.ScalarNode && n.Style == 0
	isComment := func(word string) bool { return startsWithComment([]byte(word)) }
	return isUnquoted && slices.ContainsFunc(strings.Fields(n.Value), isComment)
}

func startsWithComment(text []byte) bool {
	return bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("/*"))
}
