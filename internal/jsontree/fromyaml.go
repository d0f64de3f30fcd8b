package jsontree

import (
	"fmt"
	"math/big"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A file's aliases may expand to aliasGrowth times its size, and aliasAllowance bytes more.
const (
	aliasGrowth    = 20
	aliasAllowance = 8 << 20
)

// FromYAML converts YAML read from a file of the given size. Keys and dates stay
// the strings that they were written as. Aliases are expanded, within a bound.
func FromYAML(root *yaml.Node, size, maxDepth int) (*Node, error) {
	c := converter{out: make([]byte, 0, size), room: aliasGrowth*size + aliasAllowance, maxDepth: maxDepth}
	if err := c.write(root, 0); err != nil {
		return nil, err
	}
	return parseLastWins(c.out, maxDepth)
}

// Unalias returns the node that an alias stands for, and any other node as it is.
func Unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Pairs returns a mapping's keys and values in turn, with its merge keys applied.
func Pairs(mapping *yaml.Node) ([]*yaml.Node, error) {
	const deepestMerge = 100
	c := converter{room: aliasAllowance, maxDepth: deepestMerge}
	return c.pairs(mapping, 0)
}

// converter writes YAML as JSON text.
type converter struct {
	out []byte
	// room is the most bytes that out may have. Merging uses some of it up, since that is work too.
	room     int
	maxDepth int
}

func (c *converter) checkLimits(n *yaml.Node, depth int) error {
	if depth > c.maxDepth {
		return fmt.Errorf("line %d: %w (the limit is %d levels)", n.Line, ErrTooDeep, c.maxDepth)
	}
	if len(c.out) > c.room {
		return fmt.Errorf("line %d: YAML aliases expand to over %d times the file's size; use $ref for what repeats",
			n.Line, aliasGrowth)
	}
	return nil
}

func (c *converter) write(n *yaml.Node, depth int) error {
	if err := c.checkLimits(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.write(n.Alias, depth)
	case yaml.ScalarNode:
		c.out = appendScalar(c.out, n)
		return nil
	case yaml.SequenceNode:
		return c.writeArray(n, depth)
	}
	return c.writeObject(n, depth)
}

func (c *converter) writeArray(sequence *yaml.Node, depth int) error {
	c.out = append(c.out, '[')
	for i, item := range sequence.Content {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		if err := c.write(item, depth+1); err != nil {
			return err
		}
	}
	c.out = append(c.out, ']')
	return nil
}

func (c *converter) writeObject(mapping *yaml.Node, depth int) error {
	pairs, err := c.pairs(mapping, depth)
	if err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for i := 0; i < len(pairs); i += 2 {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = AppendQuote(c.out, keyText(pairs[i]))
		c.out = append(c.out, ':')
		if err := c.write(pairs[i+1], depth+1); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

func keyText(key *yaml.Node) string { return Unalias(key).Value }

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

// pairs returns a mapping's own keys and values, and then those that it merges in and lacks.
func (c *converter) pairs(mapping *yaml.Node, depth int) ([]*yaml.Node, error) {
	sources := mergeSources(mapping)
	if sources == nil {
		return mapping.Content, nil
	}
	taken := map[string]bool{}
	merged := c.appendMissing(nil, mapping.Content, taken)
	for _, source := range sources {
		source = Unalias(source)
		if source.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d: << merges mappings only", source.Line)
		}
		if err := c.checkLimits(source, depth); err != nil {
			return nil, err
		}
		pairs, err := c.pairs(source, depth+1)
		if err != nil {
			return nil, err
		}
		merged = c.appendMissing(merged, pairs, taken)
	}
	return merged, nil
}

// mergeSources returns what a mapping's << keys name.
func mergeSources(mapping *yaml.Node) []*yaml.Node {
	var sources []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		if !isMerge(mapping.Content[i]) {
			continue
		}
		value := Unalias(mapping.Content[i+1])
		if value.Kind == yaml.SequenceNode {
			sources = append(sources, value.Content...)
		} else {
			sources = append(sources, value)
		}
	}
	return sources
}

// appendMissing adds the pairs whose keys no earlier mapping has taken.
func (c *converter) appendMissing(merged, pairs []*yaml.Node, taken map[string]bool) []*yaml.Node {
	const roomPerNode = 16
	c.room -= roomPerNode * (len(pairs) + 1)
	start := len(merged)
	for i := 0; i < len(pairs); i += 2 {
		if !taken[keyText(pairs[i])] && !isMerge(pairs[i]) {
			merged = append(merged, pairs[i], pairs[i+1])
		}
	}
	// Keys are taken only now, so that one which a mapping repeats stays repeated, as it does without a merge.
	for i := start; i < len(merged); i += 2 {
		taken[keyText(merged[i])] = true
	}
	return merged
}

func appendScalar(dst []byte, n *yaml.Node) []byte {
	tag := n.ShortTag()
	switch tag {
	case "!!null":
		return append(dst, "null"...)
	case "!!bool":
		return NewBool(strings.EqualFold(n.Value, "true")).Append(dst)
	}
	// The parser calls a number that is too large for a float, such as 1e999, a string.
	isUnquotedNumber := n.Style == 0 && IsNumber(n.Value)
	if tag == "!!int" || tag == "!!float" || isUnquotedNumber {
		if literal := numberLiteral(n.Value); literal != "" {
			return append(dst, literal...)
		}
	}
	return AppendQuote(dst, n.Value)
}

// numberLiteral respells a YAML number as JSON. It returns "" for what is better
// kept as text: infinity, and digits with a leading zero such as a postal code.
func numberLiteral(text string) string {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		return inDecimal(text)
	}
	// JSON has no plus sign, and needs a digit on each side of a point.
	text = strings.TrimPrefix(text, "+")
	text = strings.TrimSuffix(text, ".")
	text = strings.Replace(text, ".e", "e", 1)
	text = strings.Replace(text, ".E", "E", 1)
	if strings.HasPrefix(text, ".") || strings.HasPrefix(text, "-.") {
		text = strings.Replace(text, ".", "0.", 1)
	}
	if !IsNumber(text) {
		return ""
	}
	return text
}

// inDecimal converts a hexadecimal or octal integer of YAML 1.2, or returns "".
func inDecimal(text string) string {
	const longestConverted = 1000
	if len(text) > longestConverted || strings.Contains(text, "_") {
		return ""
	}
	integer, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return ""
	}
	return integer.String()
}
