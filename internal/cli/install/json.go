package install

import (
	"bytes"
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
	text    string
	newline string
	// indent is one level of the file's indentation.
	indent string
	root   hujson.Value
}

func parseJSON(text, newline string) (document, error) {
	d := &jsonDocument{newline: newline, indent: "  "}
	if err := d.read(text); err != nil {
		// A file that is empty, or holds only comments, lacks nothing but the object.
		withObject := endLine(text, newline) + "{}" + newline
		if d.read(withObject) != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
	}
	root, isObject := d.root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	if len(root.Members) == 0 {
		return d, nil
	}
	if own := d.marginAt(root.Members[0].Name.StartOffset); own != "" {
		d.indent = own
	}
	return d, nil
}

func (d *jsonDocument) read(text string) (err error) {
	d.text = text
	d.root, err = hujson.Parse([]byte(text + "\n")) // The parser wants a last comment's line ended.
	return err
}

func (d *jsonDocument) String() string { return d.text }

// find returns the deepest value on a path, and the keys that are left.
func (d *jsonDocument) find(path []string) (value *hujson.Value, missing []string) {
	value = &d.root
	for i, key := range path {
		child := memberOf(value, key)
		if child == nil {
			return value, path[i:]
		}
		value = child
	}
	return value, nil
}

// memberOf returns an object's value for a key, or nil. Of repeated keys, clients read the last.
func memberOf(value *hujson.Value, key string) *hujson.Value {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		return nil
	}
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == key {
			return &object.Members[i].Value
		}
	}
	return nil
}

func (d *jsonDocument) get(path ...string) *jsontree.Node {
	value, missing := d.find(path)
	if len(missing) > 0 {
		return nil
	}
	standard := value.Clone()
	standard.Standardize()
	return parseInstalled(standard.Pack())
}

func (d *jsonDocument) set(value *jsontree.Node, path ...string) error {
	found, missing := d.find(path)
	isNull := found.Value.Kind() == 'n'
	if len(missing) == 0 || isNull {
		written := d.format(nest(value, missing), d.marginAt(found.StartOffset))
		return d.read(d.text[:found.StartOffset] + written + d.text[found.EndOffset:])
	}
	if found.Value.Kind() != '{' {
		return fmt.Errorf("%s is not an object", strings.Join(path[:len(path)-len(missing)], "."))
	}
	return d.addMember(found, missing[0], nest(value, missing[1:]))
}

// addMember puts a key at the end of an object, on a line of its own, after any comment on the last member.
func (d *jsonDocument) addMember(object *hujson.Value, key string, value *jsontree.Node) error {
	closingBrace := object.EndOffset - 1
	outerMargin := d.marginAt(object.StartOffset)
	margin := outerMargin + d.indent

	// The new member goes between head and gap. The gap starts with a line break, and leads to the brace.
	head := strings.TrimRight(d.text[:closingBrace], " \t\r\n")
	gap := d.text[len(head):closingBrace]
	if lineEnd := strings.Index(gap, d.newline); lineEnd >= 0 {
		head += gap[:lineEnd]
		gap = gap[lineEnd:]
	} else {
		gap = d.newline + outerMargin + gap
	}

	member := jsontree.NewString(key).String() + ": " + d.format(value, margin)
	if members := object.Value.(*hujson.Object).Members; len(members) > 0 {
		last := members[len(members)-1].Value
		hasTrailingComma := last.AfterExtra != nil // That is how the parser records it.
		if hasTrailingComma {
			member += ","
		} else {
			head = head[:last.EndOffset] + "," + head[last.EndOffset:]
		}
	}
	return d.read(head + d.newline + margin + member + gap + d.text[closingBrace:])
}

// marginAt returns the white space that starts the line of an offset.
func (d *jsonDocument) marginAt(offset int) string {
	lineStart := strings.LastIndex(d.text[:offset], "\n") + 1
	line := d.text[lineStart:offset]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func (d *jsonDocument) format(value *jsontree.Node, margin string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, value.Append(nil), margin, d.indent) // A node is always valid JSON.
	return strings.ReplaceAll(out.String(), "\n", d.newline)
}
