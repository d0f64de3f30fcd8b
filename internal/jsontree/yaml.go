package jsontree

import (
	"fmt"
	"math/big"
	"strings"

	"go.yaml.in/yaml/v4"
)

// aliasGrowth is how many times its size a file's aliases may expand to.
const aliasGrowth = 20

// FromYAML converts YAML read from a file of the given size. Keys and dates stay
// the strings that they were written as. Aliases are expanded, within a bound.
func FromYAML(root *yaml.Node, size, maxDepth int) (*Node, error) {
	const allowance = 8 << 20
	w := yamlWriter{out: make([]byte, 0, size), room: aliasGrowth*size + allowance, maxDepth: maxDepth}
	if err := w.write(root, 0); err != nil {
		return nil, err
	}
	return parseLastWins(w.out, maxDepth)
}

type yamlWriter struct {
	out      []byte
	room     int // for the output and for the work of merging
	maxDepth int
}

func (w *yamlWriter) check(n *yaml.Node, depth int) error {
	switch {
	case depth > w.maxDepth:
		return fmt.Errorf("line %d: %w (the limit is %d levels)", n.Line, ErrTooDeep, w.maxDepth)
	case len(w.out) > w.room:
		return fmt.Errorf("line %d: YAML aliases expand to over %d times the file's size; use $ref for what repeats", n.Line, aliasGrowth)
	}
	return nil
}

func (w *yamlWriter) write(n *yaml.Node, depth int) error {
	if err := w.check(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.AliasNode:
		return w.write(n.Alias, depth)
	case yaml.ScalarNode:
		w.out = appendScalar(w.out, n)
		return nil
	case yaml.SequenceNode:
		return w.writeContainer(Array, n.Content, depth)
	}
	pairs, err := w.pairs(n, depth)
	if err != nil {
		return err
	}
	return w.writeContainer(Object, pairs, depth)
}

func (w *yamlWriter) writeContainer(kind Kind, content []*yaml.Node, depth int) error {
	w.out = append(w.out, kind.Brackets()[0])
	for i := 0; i < len(content); i++ {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if kind == Object {
			w.out = append(AppendQuote(w.out, Unalias(content[i]).Value), ':')
			i++
		}
		if err := w.write(content[i], depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, kind.Brackets()[1])
	return nil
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
	return (&yamlWriter{room: 8 << 20, maxDepth: 100}).pairs(mapping, 0)
}

func (w *yamlWriter) pairs(mapping *yaml.Node, depth int) ([]*yaml.Node, error) {
	var sources []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		if value := Unalias(mapping.Content[i+1]); isMerge(mapping.Content[i]) && value.Kind == yaml.SequenceNode {
			sources = append(sources, value.Content...)
		} else if isMerge(mapping.Content[i]) {
			sources = append(sources, value)
		}
	}
	if sources == nil {
		return mapping.Content, nil
	}
	var merged []*yaml.Node
	seen := map[string]bool{}
	add := func(pairs []*yaml.Node) {
		const costOfAPair = 16
		w.room -= costOfAPair * (len(pairs) + 1)
		start := len(merged)
		for i := 0; i < len(pairs); i += 2 {
			if !seen[Unalias(pairs[i]).Value] && !isMerge(pairs[i]) {
				merged = append(merged, pairs[i], pairs[i+1])
			}
		}
		// A key that one mapping repeats stays repeated, as it does without a merge.
		for i := start; i < len(merged); i += 2 {
			seen[Unalias(merged[i]).Value] = true
		}
	}
	add(mapping.Content)
	for _, source := range sources {
		if source = Unalias(source); source.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d: << merges mappings only", source.Line)
		}
		if err := w.check(source, depth); err != nil {
			return nil, err
		}
		pairs, err := w.pairs(source, depth+1)
		if err != nil {
			return nil, err
		}
		add(pairs)
	}
	return merged, nil
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

func appendScalar(dst []byte, n *yaml.Node) []byte {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return append(dst, "null"...)
	case tag == "!!bool":
		return NewBool(strings.EqualFold(n.Value, "true")).Append(dst)
	case tag == "!!int" || tag == "!!float" || n.Style == 0 && IsNumber(n.Value): // the parser calls 1e999 a string
		if literal := numberLiteral(n.Value); literal != "" {
			return append(dst, literal...)
		}
	}
	return AppendQuote(dst, n.Value)
}

// numberLiteral respells a YAML number as JSON. It returns "" for what is better
// kept as text: infinity, and digits with a leading zero such as a postal code.
func numberLiteral(text string) string {
	const longestConverted = 1000
	if (strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o")) && len(text) <= longestConverted && !strings.Contains(text, "_") {
		if i, ok := new(big.Int).SetString(text, 0); ok {
			return i.String()
		}
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "+"), ".")
	text = strings.Replace(strings.Replace(text, ".e", "e", 1), ".E", "E", 1)
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), ".") {
		text = strings.Replace(text, ".", "0.", 1)
	}
	if IsNumber(text) {
		return text
	}
	return ""
}
