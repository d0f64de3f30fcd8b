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

// tomlDocument is TOML, with the place of each statement.
type tomlDocument struct {
	text, newline string
	values        map[string]any
	statements    []statement
}

// statement is a table's header, or a key with its value.
type statement struct {
	path     []string // from the document's root
	isHeader bool
	// keyEnd is after the key; start and end leave out the comment.
	start, keyEnd, end int
}

func parseTOML(text, newline string) (document, error) {
	d := &tomlDocument{newline: newline}
	return d, d.read(text)
}

func (d *tomlDocument) read(text string) error {
	d.text, d.values, d.statements = text, nil, nil
	if err := toml.Unmarshal([]byte(text), &d.values); err != nil {
		message := strings.TrimPrefix(err.Error(), "toml: ")
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			message = fmt.Sprintf("line %d, column %d: %s", line, column, message)
		}
		return errors.New(message)
	}
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{isHeader: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length)}
		for keys := node.Key(); keys.Next(); {
			key := keys.Node()
			s.path, s.keyEnd = append(s.path, string(key.Data)), int(key.Raw.Offset+key.Raw.Length)
		}
		if s.isHeader {
			table = s.path
			s.start, s.end = strings.LastIndex(text[:s.keyEnd], "\n")+1, len(text)-len(strings.TrimLeft(text[s.keyEnd:], " \t]"))
		} else {
			s.path = slices.Concat(table, s.path)
		}
		d.statements = append(d.statements, s)
	}
	return parser.Error()
}

func (d *tomlDocument) String() string { return d.text }

func (d *tomlDocument) get(path ...string) *jsontree.Node {
	var value any = d.values
	for _, key := range path {
		table, _ := value.(map[string]any)
		if value = table[key]; value == nil {
			return nil
		}
	}
	data, _ := json.Marshal(value)
	node, err := jsontree.Parse(data, jsontree.MaxDepth)
	if err != nil {
		return jsontree.NewNull() // it is there, and is nothing that we wrote
	}
	return node
}

func startsWith(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

func (d *tomlDocument) set(value *jsontree.Node, path ...string) error {
	if err := d.read(d.with(value, path)); err != nil || !jsontree.Equal(d.get(path...), value) {
		return fmt.Errorf("%s is not written as tables such as [%s]", path[0], tomlKey(path[:2]...))
	}
	return nil
}

// with returns the text with a value at a path.
func (d *tomlDocument) with(value *jsontree.Node, path []string) string {
	const entryDepth = 2
	text := d.text
	var table statement // the deepest that holds the path, at first the document itself
	for _, s := range d.statements {
		if !s.isHeader && startsWith(path, s.path) && len(s.path) >= entryDepth {
			whole := nest(d.get(s.path...), []string{""})
			parent, keys := whole, append([]string{""}, path[len(s.path):]...)
			parent.Get(keys[:len(keys)-1]...).Set(keys[len(keys)-1], value)
			return text[:s.keyEnd] + " = " + tomlValue(whole.Get("")) + text[s.end:]
		}
	}
	for _, s := range slices.Backward(d.statements) {
		if startsWith(s.path, path) {
			text = text[:s.start] + strings.TrimPrefix(text[s.end:], d.newline)
		} else if s.isHeader && startsWith(path, s.path) && len(s.path) > len(table.path) {
			table = s
		}
	}
	if len(path) > entryDepth {
		if text != d.text && d.read(text) == nil { // what was removed has moved the table
			return d.with(value, path)
		}
		line := tomlKey(path[len(table.path):]...) + " = " + tomlValue(value) + d.newline
		if !table.isHeader {
			return line + text
		}
		text = endLine(text, d.newline)
		next := table.end + strings.Index(text[table.end:], "\n") + 1
		return text[:next] + line + text[next:]
	}
	if text = endLine(text, d.newline); text != "" && !strings.HasSuffix(text, d.newline+d.newline) {
		text += d.newline
	}
	text += "[" + tomlKey(path...) + "]" + d.newline
	for _, field := range value.Fields() {
		text += tomlKey(field.Key) + " = " + tomlValue(field.Value) + d.newline
	}
	return text
}

func tomlKey(path ...string) string {
	keys := slices.Clone(path)
	for i, key := range keys {
		if !profile.IsToolName(key) { // the same characters make a bare key
			keys[i] = tomlValue(jsontree.NewString(key))
		}
	}
	return strings.Join(keys, ".")
}

func tomlValue(value *jsontree.Node) string {
	var parts []string
	for _, m := range value.Members() {
		if value.Kind() == jsontree.Object {
			parts = append(parts, tomlKey(m.Key)+" = "+tomlValue(m.Value))
		} else {
			parts = append(parts, tomlValue(m.Value))
		}
	}
	switch value.Kind() {
	case jsontree.Object:
		return "{ " + strings.Join(parts, ", ") + " }"
	case jsontree.Array:
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return strings.ReplaceAll(value.String(), "\x7f", `\u007f`) // otherwise a JSON scalar is a TOML one
}
