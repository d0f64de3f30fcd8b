package profile

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

var errTooLarge = errors.New("it is larger than 16 MB")

// decoder lays one file over a profile: scalars replace, maps merge and lists grow.
type decoder struct {
	profile *Profile
	env     func(string) (string, bool)
	file    Path   // "" for the command line
	name    string // the file, as messages give it
	faults  []error
	visited int
	inURL   bool // the setting being read is a URL
	formats map[reflect.Type]format
}

// setting is the key being read.
type setting struct {
	name   string
	tag    reflect.StructTag
	secret bool
}

func (s setting) child(key string) setting {
	s.name = strings.TrimPrefix(s.name+"."+key, ".")
	return s
}

func (d *decoder) at(n *yaml.Node) Place { return Place{d.name, n.Line} }

func (d *decoder) fail(n *yaml.Node, s setting, format string, args ...any) {
	const mostFaults = 20
	if len(d.faults) < mostFaults {
		d.faults = append(d.faults, fmt.Errorf("%s: %s%s", d.at(n), strings.TrimPrefix(s.name+": ", ": "), fmt.Sprintf(format, args...)))
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (d *decoder) decode(n *yaml.Node, v reflect.Value, s setting) {
	const mostValues = 1 << 20
	n = jsontree.Unalias(n)
	if d.visited > mostValues {
		return
	} else if d.visited += 1 + len(n.Content); d.visited > mostValues {
		d.fail(n, setting{}, "with its aliases expanded it has over a million values; use match in place of what repeats")
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Switch:
		return
	case **jsontree.Node:
		d.tree(n, target, s)
		return
	case *Route:
		d.scalar(n, v, s)
		return
	}
	switch {
	case v.Kind() == reflect.Slice:
		d.list(n, v, s)
	case isNull(n) && v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Struct:
		d.fail(n, s, "it is empty; give it keys, or write {}")
	case isNull(n):
	case v.Kind() == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		d.decode(n, fresh.Elem(), s)
		v.Set(fresh)
	case v.Kind() == reflect.Struct:
		d.object(n, v, s)
	case v.Kind() == reflect.Map:
		d.dictionary(n, v, s)
	default:
		d.scalar(n, v, s)
	}
}

// each calls visit for each key of a mapping.
func (d *decoder) each(n *yaml.Node, s setting, visit func(key, value *yaml.Node)) {
	if n = jsontree.Unalias(n); n.Kind != yaml.MappingNode {
		if !isNull(n) {
			d.fail(n, s, "it must be a mapping of keys to values, as in key: value")
		}
		return
	}
	pairs, err := jsontree.Pairs(n)
	if err != nil {
		d.fail(n, s, "%v", err)
	}
	seen := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		key := jsontree.Unalias(pairs[i])
		if line, repeated := seen[key.Value]; repeated {
			d.fail(key, s, "the key %q is also on line %d; keep one", key.Value, line)
			continue
		}
		seen[key.Value] = key.Line
		visit(key, pairs[i+1])
	}
}

// format is a struct's fields that are keys of a profile.
type format struct {
	keys   []string
	fields []reflect.StructField
}

func formatOf(t reflect.Type) (f format) {
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			f.keys, f.fields = append(f.keys, key), append(f.fields, field)
		}
	}
	return f
}

func (d *decoder) object(n *yaml.Node, v reflect.Value, s setting) {
	if at := v.FieldByName("At"); at.IsValid() && (d.file != "" || v.Type() != reflect.TypeFor[Server]()) {
		at.Set(reflect.ValueOf(d.at(n)))
	}
	if d.formats[v.Type()].keys == nil {
		d.formats[v.Type()] = formatOf(v.Type())
	}
	keys, fields := d.formats[v.Type()].keys, d.formats[v.Type()].fields
	d.each(n, s, func(key, value *yaml.Node) {
		i := slices.Index(keys, key.Value)
		switch {
		case i >= 0:
			child := s.child(key.Value)
			child.tag = fields[i].Tag
			_, child.secret = child.tag.Lookup("secret")
			d.decode(value, v.FieldByIndex(fields[i].Index), child)
		case s.name == "" && (key.Value == "$schema" || strings.HasPrefix(key.Value, "x-")): // a place for anchors
		case words.Nearest(key.Value, keys) != "":
			d.fail(key, s, "unknown key %q%s", key.Value, words.Suggest(key.Value, keys))
		default:
			d.fail(key, s, "unknown key %q; the keys here are %s", key.Value, strings.Join(keys, ", "))
		}
	})
}

func (d *decoder) dictionary(n *yaml.Node, v reflect.Value, s setting) {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	d.each(n, s, func(key, value *yaml.Node) {
		name := key.Value
		if s.name == "api.headers" { // so that another letter case replaces a header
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

func (d *decoder) list(n *yaml.Node, v reflect.Value, s setting) {
	if v.IsNil() { // an empty list is not an absent one: only: [] allows nothing
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	items := n.Content
	if n.Kind == yaml.MappingNode {
		d.fail(n, s, "it must be a list; start each item with a dash")
		return
	} else if n.Kind == yaml.ScalarNode && !isNull(n) {
		items = []*yaml.Node{n}
	}
	for _, node := range items {
		child := s
		child.name += "[" + strconv.Itoa(v.Len()) + "]"
		item := reflect.New(v.Type().Elem()).Elem()
		if node = jsontree.Unalias(node); isNull(node) {
			d.fail(node, child, "the item is empty; remove its dash")
		} else if item.Kind() != reflect.String && item.Type() != reflect.TypeFor[Route]() {
			d.decode(node, item, child)
			v.Set(reflect.Append(v, item))
		} else if e, ok := d.text(node, child); ok {
			d.appendParts(node, e, v, child)
		}
	}
}

// appendParts lets one variable hold several items, between commas or as PATH holds folders.
func (d *decoder) appendParts(n *yaml.Node, e expansion, list reflect.Value, s setting) {
	item := reflect.New(list.Type().Elem()).Elem()
	parts := []string{e.text}
	if e.uses != nil {
		parts = strings.FieldsFunc(e.text, func(r rune) bool {
			return r == ',' || r == os.PathListSeparator && item.Type() == reflect.TypeFor[Folder]()
		})
	}
	for _, part := range parts {
		if e.text = strings.TrimSpace(part); e.text != "" {
			d.assign(n, e, item, s)
			list.Set(reflect.Append(list, item))
		}
	}
}

func (d *decoder) text(n *yaml.Node, s setting) (expansion, bool) {
	if n.Kind != yaml.ScalarNode {
		d.fail(n, s, "it must be one value; put it in quotes if it holds a colon or brackets")
		return expansion{}, false
	}
	d.inURL = holdsURL(s.name)
	e, err := d.expand(n.Value, d.at(n), s.secret)
	if err != nil {
		d.fail(n, s, "%v", err)
	}
	if strings.HasSuffix(s.name, "]") { // an item that came out empty leaves its number to the next
		e.uses = append(d.profile.uses[s.name], e.uses...)
	}
	if delete(d.profile.uses, s.name); e.uses != nil {
		d.profile.uses[s.name] = e.uses
	}
	return e, err == nil
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value, s setting) {
	e, ok := d.text(n, s)
	isText := v.Kind() == reflect.String && s.tag.Get("enum") == ""
	isUnset := slices.ContainsFunc(e.uses, func(u use) bool { return u.fault != "" }) // for [Profile.Unset] to name
	switch {
	case ok && isText && (isUnset || e.blank && s.secret):
		v.SetString("")
	case ok && !isUnset && (isText || !e.blank):
		d.assign(n, e, v, s)
	}
}

func (d *decoder) resolve(e expansion) Path {
	if e.given {
		return Path("").beside(e.text)
	}
	return d.file.beside(e.text)
}

func (d *decoder) assign(n *yaml.Node, e expansion, v reflect.Value, s setting) {
	var expected string
	switch target := v.Addr().Interface().(type) {
	case *Path:
		*target = d.resolve(e)
	case *Folder:
		if *target = Folder(expandHome(e.text)); !e.given {
			*target = Folder(d.resolve(e))
		}
	case *Route:
		parsed, err := route.Parse(e.text)
		if *target = (Route{parsed, e.text, d.at(n)}); err != nil {
			d.fail(n, s, "%v", err)
		}
	case *string:
		*target = e.text
		if values := s.tag.Get("enum"); values != "" {
			if *target = strings.ToLower(strings.TrimSpace(e.text)); !slices.Contains(strings.Split(values, ","), *target) {
				expected = "one of " + strings.ReplaceAll(values, ",", ", ")
			}
		}
	case *bool:
		word := strings.ToLower(e.text)
		if *target = slices.Contains([]string{"true", "yes", "on", "1"}, word); !*target && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
			expected = "true or false"
		}
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(e.text, " ", ""))); err != nil || *target < 0 {
			expected = "a time with its unit, such as 30s or 2m"
		}
	default:
		number, err := strconv.ParseInt(strings.ReplaceAll(e.text, "_", ""), 10, 64)
		if v.SetInt(number); err != nil || number < 0 {
			expected = "a whole number, 0 or more"
		}
	}
	if expected != "" {
		d.fail(n, setting{name: d.profile.Setting(s.name)}, "it must be %s, not %.40q", expected, e.text)
	}
}

// tree reads a mapping of names to free JSON, with variables filled into its strings.
func (d *decoder) tree(n *yaml.Node, target **jsontree.Node, s setting) {
	const deepest = 100
	d.each(n, s, func(key, value *yaml.Node) {
		node, err := jsontree.FromYAML(value, 0, deepest)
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
	if text := node.Text(); strings.Contains(text, "${") {
		e, _ := d.text(&yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: origin.Line}, s)
		d.profile.written[node] = text
		node.Become(jsontree.NewString(e.text))
	}
}
