package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// jsonDocument is JSON that may have comments and trailing commas.
type jsonDocument struct {
	text, newline, indent string
	root                  hujson.Value
}

func parseJSON(text, newline string) (document, error) {
	d := &jsonDocument{newline: newline}
	err := d.read(text)
	if err != nil && d.read(endLine(text, newline)+"{}"+newline) != nil { // an empty file, or comments alone
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, isObject := d.root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	if len(root.Members) > 0 {
		d.indent = d.indentAt(root.Members[0].Name.StartOffset)
	}
	d.indent = cmp.Or(d.indent, "  ")
	return d, nil
}

func endLine(text, newline string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline
}

func (d *jsonDocument) read(text string) (err error) {
	d.text = text
	d.root, err = hujson.Parse([]byte(text + "\n")) // the parser wants a last comment's line ended
	return err
}

func (d *jsonDocument) String() string { return d.text }

// find returns the deepest value on a path, and the keys that are left.
func (d *jsonDocument) find(path []string) (*hujson.Value, []string) {
	value := &d.root
	for ; len(path) > 0; path = path[1:] {
		var child *hujson.Value
		if object, isObject := value.Value.(*hujson.Object); isObject {
			for i, m := range object.Members { // of repeated keys, clients read the last
				if m.Name.Value.(hujson.Literal).String() == path[0] {
					child = &object.Members[i].Value
				}
			}
		}
		if child == nil {
			break
		}
		value = child
	}
	return value, path
}

func (d *jsonDocument) get(path ...string) *jsontree.Node {
	value, left := d.find(path)
	if len(left) > 0 {
		return nil
	}
	standard := value.Clone()
	standard.Standardize()
	node, err := jsontree.Parse(standard.Pack(), jsontree.MaxDepth)
	if err != nil {
		return jsontree.NewNull() // it is there, and is nothing that we wrote
	}
	return node
}

func (d *jsonDocument) set(value *jsontree.Node, path ...string) error {
	at, left := d.find(path)
	object, isObject := at.Value.(*hujson.Object)
	switch {
	case len(left) == 0 || at.Value.Kind() == 'n':
		return d.read(d.text[:at.StartOffset] + d.format(nest(value, left), d.indentAt(at.StartOffset)) + d.text[at.EndOffset:])
	case !isObject:
		return fmt.Errorf("%s is not an object", strings.Join(path[:len(path)-len(left)], "."))
	}
	var last *hujson.Value
	if len(object.Members) > 0 {
		last = &object.Members[len(object.Members)-1].Value
	}
	return d.add(at, last, jsontree.NewString(left[0]).String()+": ", nest(value, left[1:]))
}

// addByID adds to a top-level list the items whose id it lacks.
func (d *jsonDocument) addByID(key string, items []*jsontree.Node) (err error) {
	if d.get(key).Kind() <= jsontree.Null {
		err = d.set(jsontree.NewArray(), key)
	}
	for _, item := range items {
		at, _ := d.find([]string{key})
		list, isList := at.Value.(*hujson.Array)
		if err != nil || !isList {
			return cmp.Or(err, fmt.Errorf("%s is not a list", key))
		}
		var last *hujson.Value
		if len(list.Elements) > 0 {
			last = &list.Elements[len(list.Elements)-1]
		}
		if !slices.ContainsFunc(d.get(key).Items(), func(m jsontree.Member) bool { return jsontree.Equal(m.Value.Get("id"), item.Get("id")) }) {
			err = d.add(at, last, "", item)
		}
	}
	return err
}

// add puts a value at the end of an object or list, after any comment on its last member.
func (d *jsonDocument) add(container, last *hujson.Value, label string, value *jsontree.Node) error {
	closing := container.EndOffset - 1
	head := strings.TrimRight(d.text[:closing], " \t\r\n")
	space, outer := d.text[len(head):closing], d.indentAt(container.StartOffset)
	inner, comma := outer+d.indent, ""
	if line := strings.Index(space, d.newline); line >= 0 {
		head, space = head+space[:line], space[line:]
	} else {
		space = d.newline + outer + space
	}
	if last != nil && last.AfterExtra != nil { // the parser's mark of a trailing comma
		comma = ","
	} else if last != nil {
		head = head[:last.EndOffset] + "," + head[last.EndOffset:]
	}
	return d.read(head + d.newline + inner + label + d.format(value, inner) + comma + space + d.text[closing:])
}

func (d *jsonDocument) indentAt(offset int) string {
	line := d.text[strings.LastIndex(d.text[:offset], "\n")+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *jsonDocument) format(value *jsontree.Node, margin string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, value.Append(nil), margin, d.indent) // a node is always valid JSON
	return strings.ReplaceAll(out.String(), "\n", d.newline)
}
