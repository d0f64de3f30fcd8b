package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// entryDepth is the length of an entry's path: the key of the servers, and the server's name.
const entryDepth = 2

// tomlDocument is TOML, with the place of each statement.
type tomlDocument struct {
	text       string
	newline    string
	values     map[string]any
	statements []statement
}

// statement is a table's header, or a key with its value.
type statement struct {
	// path starts at the document's root.
	path     []string
	isHeader bool
	// These are offsets in the text. A comment after the statement lies beyond end.
	start, keyEnd, end int
}

func parseTOML(text, newline string) (document, error) {
	d := &tomlDocument{newline: newline}
	return d, d.read(text)
}

func (d *tomlDocument) read(text string) error {
	*d = tomlDocument{text: text, newline: d.newline}
	if err := toml.Unmarshal([]byte(text), &d.values); err != nil {
		return withPosition(err)
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		s := readStatement(parser.Expression(), text)
		if s.isHeader {
			table = s.path
		} else {
			s.path = slices.Concat(table, s.path)
		}
		d.statements = append(d.statements, s)
	}
	return parser.Error()
}

func withPosition(err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := at.Position()
		return fmt.Errorf("line %d, column %d: %s", line, column, message)
	}
	return errors.New(message)
}

// readStatement returns a statement with its key as written, which is relative to its table.
func readStatement(node *unstable.Node, text string) statement {
	s := statement{
		isHeader: node.Kind != unstable.KeyValue,
		start:    int(node.Raw.Offset),
		end:      int(node.Raw.Offset + node.Raw.Length),
	}
	keys := node.Key()
	for keys.Next() {
		key := keys.Node()
		s.path = append(s.path, string(key.Data))
		s.keyEnd = int(key.Raw.Offset + key.Raw.Length)
	}
	if s.isHeader {
		// The parser gives no place for a header's brackets.
		s.start = strings.LastIndex(text[:s.keyEnd], "\n") + 1
		afterBrackets := strings.TrimLeft(text[s.keyEnd:], " \t]")
		s.end = len(text) - len(afterBrackets)
	}
	return s
}

func (d *tomlDocument) String() string { return d.text }

func (d *tomlDocument) get(path ...string) *jsontree.Node {
	var value any = d.values
	for _, key := range path {
		table, _ := value.(map[string]any)
		value = table[key]
		if value == nil {
			return nil
		}
	}
	data, _ := json.Marshal(value) // What JSON cannot hold, such as nan, gives no data.
	return parseInstalled(data)
}

func (d *tomlDocument) set(value *jsontree.Node, path ...string) error {
	// TOML has more ways to write a table than are handled here, so the edit is read back.
	err := d.edit(value, path)
	if err != nil || !jsontree.Equal(d.get(path...), value) {
		return fmt.Errorf("%s is not written as tables such as [%s]", path[0], tomlKey(path[:entryDepth]...))
	}
	return nil
}

func (d *tomlDocument) edit(value *jsontree.Node, path []string) error {
	for _, s := range d.statements {
		if !s.isHeader && len(s.path) >= entryDepth && startsWith(path, s.path) {
			return d.read(d.withValueIn(s, value, path))
		}
	}
	if err := d.read(d.without(path)); err != nil {
		return err
	}
	if len(path) > entryDepth {
		return d.read(d.withKey(value, path))
	}
	return d.read(d.withTable(value, path))
}

// withValueIn returns the text with a statement rewritten. The path is its own, or lies inside its inline table.
func (d *tomlDocument) withValueIn(s statement, value *jsontree.Node, path []string) string {
	whole := value
	if len(path) > len(s.path) {
		last := len(path) - 1
		whole = d.get(s.path...)
		whole.Get(path[len(s.path):last]...).Set(path[last], value)
	}
	return d.text[:s.keyEnd] + " = " + tomlValue(whole) + d.text[s.end:]
}

// without returns the text without the statements at and below a path. Comments stay.
func (d *tomlDocument) without(path []string) string {
	text := d.text
	for _, s := range slices.Backward(d.statements) {
		if startsWith(s.path, path) {
			text = text[:s.start] + strings.TrimPrefix(text[s.end:], d.newline)
		}
	}
	return text
}

// withKey returns the text with a new key, as the first line of the deepest table that holds its path.
func (d *tomlDocument) withKey(value *jsontree.Node, path []string) string {
	var table statement
	for _, s := range d.statements {
		if s.isHeader && startsWith(path, s.path) && len(s.path) > len(table.path) {
			table = s
		}
	}
	line := d.line(value, path[len(table.path):]...)
	if !table.isHeader {
		return line + d.text
	}
	text := endLine(d.text, d.newline)
	nextLine := table.end + strings.Index(text[table.end:], "\n") + 1
	return text[:nextLine] + line + text[nextLine:]
}

// withTable returns the text with a new table at its end, after a blank line.
func (d *tomlDocument) withTable(value *jsontree.Node, path []string) string {
	text := endLine(d.text, d.newline)
	if text != "" && !strings.HasSuffix(text, d.newline+d.newline) {
		text += d.newline
	}
	text += "[" + tomlKey(path...) + "]" + d.newline
	for _, field := range value.Fields() {
		text += d.line(field.Value, field.Key)
	}
	return text
}

func (d *tomlDocument) line(value *jsontree.Node, key ...string) string {
	return tomlKey(key...) + " = " + tomlValue(value) + d.newline
}

func startsWith(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func tomlKey(path ...string) string {
	keys := slices.Clone(path)
	for i, key := range keys {
		isBare := profile.IsToolName(key) // The same characters make a bare key.
		if !isBare {
			keys[i] = tomlValue(jsontree.NewString(key))
		}
	}
	return strings.Join(keys, ".")
}

func tomlValue(value *jsontree.Node) string {
	var parts []string
	switch value.Kind() {
	case jsontree.Object:
		for _, field := range value.Fields() {
			parts = append(parts, tomlKey(field.Key)+" = "+tomlValue(field.Value))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case jsontree.Array:
		for _, item := range value.Items() {
			parts = append(parts, tomlValue(item.Value))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	// A JSON scalar is a TOML one, except that TOML wants the character DEL escaped.
	return strings.ReplaceAll(value.String(), "\x7f", `\u007f`)
}
