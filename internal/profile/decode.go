package profile

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

const (
	mostFaults = 20
	// mostValues bounds what YAML aliases can expand a profile to.
	mostValues = 1 << 20
	// deepestTree bounds the nesting of free JSON, such as a fixed value.
	deepestTree = 100
)

// decoder lays one file after another over a profile: single values replace, maps merge and lists grow.
type decoder struct {
	profile *Profile
	env     func(string) (string, bool)
	file    Path   // "" for the command line
	name    string // the file, as messages give it
	faults  []error
	visited int  // the values read so far
	inURL   bool // the setting being read is a URL
	formats map[reflect.Type]format
	// isProofreading is true for a case of switch that was not chosen, whose variables all read as unset.
	isProofreading bool
}

// setting is the key being read.
type setting struct {
	name   string // such as tools[0].omit
	tag    reflect.StructTag
	secret bool
}

func (s setting) child(key string) setting {
	if s.name != "" {
		key = s.name + "." + key
	}
	s.name = key
	return s
}

// isGuard reports whether a blank value would switch a restriction off.
func (s setting) isGuard() bool {
	_, isGuard := s.tag.Lookup("guard")
	return isGuard
}

// isWholeList reports whether a list is one value, as a command line is. A later
// layer then replaces it, and its items are kept exactly as they are.
func (s setting) isWholeList() bool { return s.tag.Get("list") == "whole" }

func (d *decoder) at(n *yaml.Node) Place { return Place{File: d.name, Line: n.Line} }

func (d *decoder) fail(n *yaml.Node, s setting, format string, args ...any) {
	if len(d.faults) >= mostFaults {
		return
	}
	message := fmt.Sprintf(format, args...)
	if s.name != "" {
		message = s.name + ": " + message
	}
	d.faults = append(d.faults, fmt.Errorf("%s: %s", d.at(n), message))
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// decode reads a node into v, whatever its type.
func (d *decoder) decode(n *yaml.Node, v reflect.Value, s setting) {
	n = jsontree.Unalias(n)
	if !d.count(n) {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Switch: // It is read by applySwitch.
		return
	case **jsontree.Node:
		if s.tag.Get("type") == "number" {
			d.number(n, target, s)
		} else {
			d.tree(n, target, s)
		}
		return
	case *Route:
		d.scalar(n, v, s)
		return
	}
	switch {
	case v.Kind() == reflect.Slice:
		d.list(n, v, s)
	case isNull(n):
		d.null(n, v, s)
	case v.Kind() == reflect.Pointer:
		d.pointer(n, v, s)
	case v.Kind() == reflect.Struct:
		d.object(n, v, s)
	case v.Kind() == reflect.Map:
		d.dictionary(n, v, s)
	default:
		d.scalar(n, v, s)
	}
}

// count adds a node to the values read, and reports whether reading may go on.
func (d *decoder) count(n *yaml.Node) bool {
	if d.visited > mostValues {
		return false
	}
	d.visited += 1 + len(n.Content)
	if d.visited > mostValues {
		d.fail(n, setting{}, "with its aliases expanded it has over a million values; use match in place of what repeats")
		return false
	}
	return true
}

// null reads a key that has no value. It leaves the setting as it is, unless that could be taken for more.
func (d *decoder) null(n *yaml.Node, v reflect.Value, s setting) {
	switch {
	case v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Struct:
		d.fail(n, s, "it is empty; give it keys, or write {}")
	case s.isGuard():
		d.refuseBlank(n, s, expansion{})
	}
}

// pointer reads an optional setting over a copy of what an earlier layer gave it.
func (d *decoder) pointer(n *yaml.Node, v reflect.Value, s setting) {
	merged := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		merged.Elem().Set(v.Elem())
	}
	d.decode(n, merged.Elem(), s)
	v.Set(merged)
}

// each calls visit for each key of a mapping.
func (d *decoder) each(n *yaml.Node, s setting, visit func(key, value *yaml.Node)) {
	n = jsontree.Unalias(n)
	if isNull(n) {
		return
	}
	if n.Kind != yaml.MappingNode {
		d.fail(n, s, "it must be a mapping of keys to values, as in key: value")
		return
	}
	pairs, err := jsontree.Pairs(n)
	if err != nil {
		d.fail(n, s, "%v", err)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key := jsontree.Unalias(pair[0])
		if line, repeated := lines[key.Value]; repeated {
			d.fail(key, s, "the key %q is also on line %d; keep one", key.Value, line)
			continue
		}
		lines[key.Value] = key.Line
		visit(key, pair[1])
	}
}

// format lists a struct's fields that are keys of a profile.
type format struct {
	keys   []string
	fields []reflect.StructField
}

func formatOf(t reflect.Type) format {
	var f format
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			f.keys = append(f.keys, key)
			f.fields = append(f.fields, field)
		}
	}
	return f
}

func (d *decoder) object(n *yaml.Node, v reflect.Value, s setting) {
	// Server.At tells which profile has the server's settings, and a flag belongs to none.
	isServerFlag := d.file == "" && v.Type() == reflect.TypeFor[Server]()
	if at := v.FieldByName("At"); at.IsValid() && !isServerFlag {
		at.Set(reflect.ValueOf(d.at(n)))
	}
	f, known := d.formats[v.Type()]
	if !known {
		f = formatOf(v.Type())
		d.formats[v.Type()] = f
	}
	d.each(n, s, func(key, value *yaml.Node) {
		i := slices.Index(f.keys, key.Value)
		if i < 0 {
			d.unknownKey(key, s, f.keys)
			return
		}
		child := s.child(key.Value)
		child.tag = f.fields[i].Tag
		_, child.secret = child.tag.Lookup("secret")
		d.decode(value, v.FieldByIndex(f.fields[i].Index), child)
	})
}

func (d *decoder) unknownKey(key *yaml.Node, s setting, known []string) {
	// At the top level, $schema is for editors and x- keys are a place for anchors.
	if s.name == "" && (key.Value == "$schema" || strings.HasPrefix(key.Value, "x-")) {
		return
	}
	advice := words.Suggest(key.Value, known)
	if advice == "" {
		advice = "; the keys here are " + strings.Join(known, ", ")
	}
	d.fail(key, s, "unknown key %q%s", key.Value, advice)
}

func (d *decoder) dictionary(n *yaml.Node, v reflect.Value, s setting) {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	d.each(n, s, func(key, value *yaml.Node) {
		name := key.Value
		if s.name == "api.headers" { // A header in another letter case replaces the earlier one.
			name = strings.ToLower(name)
		}
		item := reflect.New(v.Type().Elem()).Elem()
		if earlier := v.MapIndex(reflect.ValueOf(name)); earlier.IsValid() {
			item.Set(earlier)
		}
		d.decode(value, item, s.child(name))
		v.SetMapIndex(reflect.ValueOf(name), item)
	})
}

// list adds to a list. A single value stands for a list of one.
func (d *decoder) list(n *yaml.Node, list reflect.Value, s setting) {
	// An empty list is not an absent one: only: [] allows nothing.
	if list.IsNil() || s.isWholeList() {
		list.Set(reflect.MakeSlice(list.Type(), 0, 0))
	}
	switch {
	case isNull(n):
	case n.Kind == yaml.MappingNode:
		d.fail(n, s, "it must be a list; start each item with a dash")
	case n.Kind == yaml.ScalarNode:
		d.item(n, list, s)
	default:
		for _, item := range n.Content {
			d.item(jsontree.Unalias(item), list, s)
		}
	}
}

func (d *decoder) item(n *yaml.Node, list reflect.Value, s setting) {
	s.name += "[" + strconv.Itoa(list.Len()) + "]"
	if isNull(n) {
		d.fail(n, s, "the item is empty; remove its dash")
		return
	}
	item := reflect.New(list.Type().Elem()).Elem()
	if item.Kind() != reflect.String && item.Type() != reflect.TypeFor[Route]() {
		d.decode(n, item, s)
		list.Set(reflect.Append(list, item))
		return
	}
	e, ok := d.text(n, s)
	if !ok {
		return
	}
	parts := []string{e.text}
	if !s.isWholeList() {
		parts = splitItems(e, item.Type())
	}
	if parts == nil && s.isGuard() {
		d.refuseBlank(n, s, e)
	}
	for _, part := range parts {
		e.text = part
		d.assign(n, e, item, s)
		list.Set(reflect.Append(list, item))
	}
}

// splitItems lets one variable hold several items, between commas or as PATH holds folders.
func splitItems(e expansion, itemType reflect.Type) []string {
	isSeparator := func(r rune) bool {
		if e.uses == nil {
			return false
		}
		return r == ',' || r == os.PathListSeparator && itemType == reflect.TypeFor[Folder]()
	}
	var items []string
	for part := range strings.FieldsFuncSeq(e.text, isSeparator) {
		if item := strings.TrimSpace(part); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// tree reads a mapping of names to free JSON, with variables filled into its strings.
func (d *decoder) tree(n *yaml.Node, target **jsontree.Node, s setting) {
	d.each(n, s, func(key, value *yaml.Node) {
		node, err := jsontree.FromYAML(value, 0, deepestTree)
		if err != nil {
			d.fail(value, s, "%v", err)
			return
		}
		if *target == nil {
			*target = jsontree.NewObject()
		}
		d.expandTree(value, node, s.child(key.Value))
		(*target).Set(key.Value, node)
	})
}

func (d *decoder) expandTree(origin *yaml.Node, node *jsontree.Node, s setting) {
	d.visited++
	for i, m := range node.Members() {
		d.expandTree(origin, m.Value, s.child(strconv.Itoa(i)))
	}
	written := node.Text()
	if !strings.Contains(written, "${") {
		return
	}
	e, _ := d.text(&yaml.Node{Kind: yaml.ScalarNode, Value: written, Line: origin.Line}, s)
	// A variable with a default may be a part of a value that is meant to be empty at times.
	lacksDefault := slices.ContainsFunc(e.uses, func(u use) bool { return !u.hasDefault })
	if s.isGuard() && e.blank && (lacksDefault || strings.TrimSpace(e.text) == "") {
		d.refuseBlank(origin, s, e)
	}
	d.profile.written[node] = written
	node.Become(jsontree.NewString(e.text))
}
