package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// Style says how a schema is written for a client.
type Style struct {
	// Budget is the size in bytes past which the deepest parts are collapsed.
	// Top-level properties always stay.
	Budget int
	// Description bounds a top-level property's description; deeper ones get two thirds.
	Description int
	// Wrapped is how many further levels count as the top, as the fields of a whole body do.
	Wrapped int
	// Abouts, if set, has for each top-level property a description that replaces its schema's, or nil.
	Abouts []*jsontree.Node
	// Gemini writes the subset that Gemini's function declarations accept.
	Gemini bool
	// Reply describes what an API returns: nothing is required, bounded or closed.
	Reply bool
}

// Advertise writes the schema as JSON Schema 2020-12 with no references.
func (s *Schema) Advertise(style Style) []byte {
	const deepest = 10
	w := writer{Style: style}
	if w.attempt(s, deepest) {
		return w.out
	}
	w.terse = !w.attempt(s, 1)
	var best []byte
	for depth := 1; depth < deepest; depth++ {
		if w.unbounded = depth == 1; !w.attempt(s, depth) {
			break
		}
		best = slices.Clone(w.out)
	}
	return best
}

// shortList is the most values or variants that a schema over its budget still lists.
const shortList = 20

type writer struct {
	Style
	out       []byte
	depth     int // the level whose own members are left out
	open      []*Shape
	about     *jsontree.Node // of the property that is about to be written
	terse     bool           // long lists are left out too
	unbounded bool
	// discarded counts the bytes of variants that came out alike, which were work too.
	discarded int
	over      bool
}

func (w *writer) attempt(s *Schema, depth int) bool {
	w.out, w.depth, w.discarded, w.over = w.out[:0], depth, 0, false
	w.schema(s.Shape(), 0)
	return !w.isOver()
}

func (w *writer) isOver() bool {
	const discardedPerKept = 16
	w.over = !w.unbounded && (w.over || len(w.out) > w.Budget || w.discarded/discardedPerKept > w.Budget)
	return w.over
}

func (w *writer) key(name string) {
	w.comma()
	w.out = append(jsontree.AppendQuote(w.out, name), ':')
}

func (w *writer) comma() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) text(key, value string) {
	w.key(key)
	w.out = jsontree.AppendQuote(w.out, value)
}

func (w *writer) raw(key, value string) {
	w.key(key)
	w.out = append(w.out, value...)
}

func (w *writer) list(key string, count int, item func(i int)) {
	w.raw(key, "[")
	for i := 0; i < count && !w.isOver(); i++ {
		w.comma()
		item(i)
	}
	w.out = append(w.out, ']')
}

func (w *writer) texts(key string, values []string) {
	w.list(key, len(values), func(i int) { w.out = jsontree.AppendQuote(w.out, values[i]) })
}

func (w *writer) schema(original *Shape, level int) {
	const deepestNesting = 24
	s := simplify(original, w.Gemini)
	cycle := slices.Contains(w.open, original) || len(w.open) > deepestNesting
	w.open = append(w.open, original)
	w.out = append(w.out, '{')
	types := w.types(s, level)
	w.description(s, w.enum(s, types), level)
	w.limits(s, types)
	if types&Array != 0 {
		w.items(s, level, cycle)
	}
	if !cycle && level < w.depth && (types == 0 || types&Object != 0) {
		w.properties(s, level)
	}
	// A union with no type of its own is kept one level longer, or nothing would be left.
	if len(s.Unions) > 0 && level > 0 && !cycle && !w.Reply && (level < w.depth || types == 0 && len(w.open) <= w.depth+1) &&
		(!w.terse || len(s.Unions[0]) <= shortList) {
		w.union(s, level)
	}
	w.open = w.open[:len(w.open)-1]
	w.out = append(w.out, '}')
}

func (w *writer) types(s *Shape, level int) Types {
	types := s.Types
	if types != 0 && (s.Nullable || w.Reply) && level > 0 {
		types |= Null
	}
	if w.Gemini {
		types &^= Null
		// The first of them stands for all, which is string if that is one.
		if types &= -types; types == 0 && (s.Properties != nil || level == 0) {
			types = Object
		} else if types == 0 {
			types = String
		}
	}
	if names := types.names(); len(names) == 1 {
		w.text("type", names[0])
	} else if names != nil {
		w.texts("type", names)
	}
	return types
}

// enum writes the enum, or returns it as a sentence where it cannot be a keyword.
func (w *writer) enum(s *Shape, types Types) (sentence string) {
	const longestExamples, longestSentence = 300, 10_000
	values := s.Enum
	switch {
	case values == nil || w.Reply:
		return ""
	case w.terse && len(values) > shortList:
		return "For example " + listed(values[:3], ", ", longestExamples)() + "."
	case slices.ContainsFunc(values, func(v *jsontree.Node) bool {
		return overflows(v) || w.Gemini && (types != String || v.Kind() != jsontree.String || v.Text() == "")
	}):
		return "One of " + listed(values, ", ", longestSentence)() + "."
	}
	if (s.Nullable || s.Types&Null != 0) && !w.Gemini && !slices.ContainsFunc(values, isNull) {
		values = append(slices.Clip(values), jsontree.NewNull())
	}
	w.list("enum", len(values), func(i int) { w.out = values[i].Append(w.out) })
	return ""
}

// overflows reports whether a value holds a number that clients cannot read into a float.
func overflows(value *jsontree.Node) bool {
	if value.Kind() == jsontree.Number {
		_, err := strconv.ParseFloat(value.Text(), 64)
		return err != nil
	}
	return slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return overflows(m.Value) })
}

func (w *writer) description(s *Shape, extra string, level int) {
	limit := w.Description
	if level > 1+w.Wrapped {
		limit = limit * 2 / 3
	}
	text := ""
	if about := cmp.Or(w.about, s.Description); level > 0 && about != nil {
		text, w.about = plain.Text(about.Text(), limit), nil
	}
	if s.Deprecated && !strings.Contains(strings.ToLower(text), "deprecated") {
		text = "Deprecated. " + text
	}
	if text = strings.TrimSpace(text + " " + plain.Line(extra)); text != "" {
		w.text("description", text)
	}
}

func (w *writer) limits(s *Shape, types Types) {
	const longestDefault = 100
	if isStandardFormat(s.Format) && s.Types&String != 0 && (!w.Gemini || s.Format == "date-time") && !w.Reply {
		w.text("format", s.Format)
	}
	if w.Reply {
		return
	}
	if value := s.Default; value.Kind() > jsontree.Null && s.Allows(typeOf(value)) && len(value.Source()) <= longestDefault &&
		(!w.Gemini || types&typeOf(value) != 0 || types == Number && value.Kind() == jsontree.Number) {
		if text := value.String(); plain.Line(text) == text && plain.Line(value.Text()) == value.Text() && !overflows(value) {
			w.raw("default", text)
		}
	}
	var seen []string
	for _, limit := range s.Limits {
		repeated := slices.Contains(seen, limit.Key)
		if !repeated {
			seen = append(seen, limit.Key)
		}
		unknownToGemini := strings.HasPrefix(limit.Key, "exclusive") || limit.Key == "multipleOf" || limit.Key == "uniqueItems"
		switch {
		case repeated || w.Gemini && unknownToGemini || isIdle(limit):
		case limit.Key != "pattern":
			w.raw(limit.Key, limit.Value.Text())
		case isPortable(limit.Value.Text()):
			w.text(limit.Key, limit.Value.Text())
		}
	}
}

// isIdle finds the bounds that tell a model nothing: no minimum count, or a machine integer's range.
func isIdle(limit jsontree.Member) bool {
	const digitsOfInt32 = 10
	text := limit.Value.Text()
	return limit.Key != "pattern" && (text == "0" && strings.HasPrefix(limit.Key, "min") && limit.Key != "minimum" ||
		len(text) >= digitsOfInt32 && !strings.Contains(text, ".") || strings.Contains(text, "e") || overflows(limit.Value))
}

func isStandardFormat(format string) bool {
	switch format {
	case "date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid":
		return true
	}
	return false
}

func (w *writer) items(s *Shape, level int, cycle bool) {
	items := s.Items
	if cycle || s.Prefix != nil && (w.Gemini || w.Reply || level >= w.depth) {
		items = nil
	} else if s.Prefix != nil {
		w.list("prefixItems", len(s.Prefix), func(i int) { w.schema(s.Prefix[i].Shape(), level+1) })
	}
	w.key("items")
	w.schema(items.Shape(), max(level, 1))
}

func (w *writer) properties(s *Shape, level int) {
	isHidden := func(p *Schema) bool {
		return p.Shape().Never || p.Shape().ReadOnly && !w.Reply || p.Shape().WriteOnly && w.Reply
	}
	if s.Properties != nil || level == 0 {
		w.raw("properties", "{")
		for i, p := range s.Properties {
			if !w.isOver() && !isHidden(p.Schema) {
				if level == 0 && w.Abouts != nil {
					w.about = w.Abouts[i]
				}
				w.key(p.Name)
				w.schema(p.Schema.Shape(), level+1)
			}
		}
		w.out = append(w.out, '}')
	}
	if w.Reply {
		return
	}
	required := slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		p, declared := s.Property(name)
		return isHidden(p) || w.Gemini && !declared
	})
	if len(required) > 0 {
		w.texts("required", required)
	}
	switch {
	case w.Gemini:
	case s.Additional != nil && s.PatternProperties == nil && !s.Closed:
		w.key("additionalProperties")
		w.schema(s.Additional.Shape(), level+1)
	case s.Open && s.Properties != nil:
		w.raw("additionalProperties", "true")
	case s.Closed && level == 0 && s.Properties == nil && s.PatternProperties == nil:
		w.raw("additionalProperties", "false")
	}
}

// union writes each distinct variant; collapsed ones often come out alike.
func (w *writer) union(s *Shape, level int) {
	branches := s.Unions[0]
	if s.Nullable {
		branches = append(slices.Clip(branches), Of(Shape{Types: Null}))
	}
	seen := map[string]bool{}
	w.list("anyOf", len(branches), func(i int) {
		start := len(w.out)
		w.schema(branches[i].Shape(), level)
		if written := string(w.out[start:]); seen[written] {
			w.out, w.discarded = w.out[:start-1], w.discarded+len(written)
		} else {
			seen[written] = true
		}
	})
}
