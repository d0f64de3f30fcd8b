package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseFile reads a file of JSON or YAML, with or without a byte order mark.
// The tree may refer to data, which must not change afterwards.
func ParseFile(data []byte, maxDepth int) (*Node, error) {
	data = toUTF8(data)
	var jsonErr error
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		var root *Node
		if root, jsonErr = Parse(data, maxDepth); jsonErr == nil || errors.Is(jsonErr, ErrTooDeep) {
			return root, jsonErr
		}
	}
	document, err := ParseYAML(data)
	switch {
	case err != nil && jsonErr != nil:
		return nil, jsonErr
	case err != nil:
		return nil, err
	}
	return FromYAML(document, len(data), maxDepth)
}

// toUTF8 spares a clean file the copy that decoding makes.
func toUTF8(data []byte) []byte {
	if utf8.Valid(data) && !bytes.HasPrefix(data, []byte("\uFEFF")) {
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // replaces what it cannot decode
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// ParseYAML reads a file's one YAML document, with line numbers.
func ParseYAML(data []byte) (*yaml.Node, error) {
	data = toUTF8(data)
	root, err := decodeYAML(data)
	if err != nil && bytes.Contains(bytes.ToLower(data), []byte(`\ud`)) {
		// Writers that share code with JSON escape an emoji as a surrogate pair, which the parser refuses.
		pairs := regexp.MustCompile(`\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}`)
		return decodeYAML(pairs.ReplaceAllFunc(data, func(pair []byte) []byte { return []byte(unquote(`"` + string(pair) + `"`)) }))
	}
	return root, err
}

func decodeYAML(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		var located *yaml.LoadError
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case errors.As(err, &located) && located.Mark.Line > 0:
			return nil, fmt.Errorf("line %d: %s", located.Mark.Line, located.Message)
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; keep one to a file", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// FromYAML converts YAML read from a file of the given size. Keys and dates stay
// the strings that they were written as. Aliases are expanded, within a bound.
func FromYAML(root *yaml.Node, size, maxDepth int) (*Node, error) {
	const growth, allowance = 20, 8 << 20
	w := yamlWriter{out: make([]byte, 0, size), room: growth*size + allowance, maxDepth: maxDepth}
	if err := w.write(root, 0); err != nil {
		return nil, err
	}
	return Parse(w.out, maxDepth)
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
		return fmt.Errorf("line %d: YAML aliases expand to over 20 times the file's size; use $ref for what repeats", n.Line)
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
		for i := 0; i < len(pairs); i += 2 {
			if key := Unalias(pairs[i]).Value; !seen[key] && !isMerge(pairs[i]) {
				seen[key] = true
				merged = append(merged, pairs[i], pairs[i+1])
			}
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
	case tag == "!!int" || tag == "!!float":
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
		if i, ok := new(big.Int).SetString(text, 0); ok {
			return i.String()
		}
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "+"), ".")
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), ".") {
		text = strings.Replace(text, ".", "0.", 1)
	}
	if IsNumber(text) {
		return text
	}
	return ""
}
