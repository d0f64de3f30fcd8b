package schema

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// shortList is the most values or variants that a schema over its budget still lists.
const shortList = 20

// caption is what a schema's parent says of it.
type caption struct {
	// about replaces the schema's own description.
	about *jsontree.Node
	// note follows the description.
	note string
}

// schema writes one schema object. The root is at level 0, and its properties are at level 1.
func (w *writer) schema(original *Shape, level int, c caption) {
	const deepestNesting = 24
	s := w.simplified(original)
	isCycle := slices.Contains(w.open, original) || len(w.open) > deepestNesting
	w.open = append(w.open, original)
	w.out = append(w.out, '{')

	types := w.types(s, level)
	showsFields := !isCycle && level < w.depth && (types == 0 || types&Object != 0)
	var subtypes []subtype
	if showsFields && level > 0 && !w.style.Reply {
		subtypes = s.offeredSubtypes()
	}
	listsSubtypes := len(subtypes) > 0 && !w.namesSubtypes && !w.style.Gemini
	notes := []string{w.enum(s, types), s.Note, c.note}
	if len(subtypes) > 0 && !listsSubtypes {
		notes = append(notes, subtypeSentence(s.tagName(), subtypes))
	}
	w.description(s, level, c.about, notes)
	if !w.style.Reply {
		w.format(s)
		w.defaultValue(s, types)
		w.limits(s)
	}
	if types&Array != 0 {
		w.items(s, level, isCycle)
	}
	if showsFields {
		w.properties(s, level)
	}
	switch {
	case listsSubtypes:
		w.subtypes(s, subtypes, level)
	case !isCycle && w.showsUnion(s, types, level):
		w.union(s, level)
	}

	w.open = w.open[:len(w.open)-1]
	w.out = append(w.out, '}')
}

func (w *writer) simplified(s *Shape) *Shape {
	if w.style.Gemini {
		return s.flattened()
	}
	return s.unwrapped()
}

// types writes the type keyword, and returns what it allows.
func (w *writer) types(s *Shape, level int) Types {
	types := s.accepted()
	mayBeNull := s.Nullable || w.style.Reply
	if types != 0 && mayBeNull && level > 0 {
		types |= Null
	}
	if w.style.Gemini {
		types = geminiType(s, level)
	}
	switch names := types.appendNames(make([]string, 0, typeCount)); len(names) {
	case 0:
	case 1:
		w.text("type", names[0])
	default:
		w.texts("type", names)
	}
	return types
}

// geminiType returns exactly one type. A string stands for any other, since it may hold their JSON.
func geminiType(s *Shape, level int) Types {
	types := s.Types &^ Null
	switch {
	case types != 0:
		return types.first()
	case s.Properties != nil || level == 0:
		return Object
	}
	return String
}

// enum writes the enum, or returns it as a sentence where it cannot be a keyword.
func (w *writer) enum(s *Shape, types Types) (sentence string) {
	const (
		examples        = 3
		longestExamples = 300
		longestSentence = 10_000
	)
	values := s.Enum
	isRefused := func(value *jsontree.Node) bool { return !w.acceptsInEnum(value, types) }
	switch {
	case values == nil || w.style.Reply:
		return ""
	case w.skipsLongLists && len(values) > shortList:
		return "For example " + listed(values[:examples], ", ", longestExamples)() + "."
	case slices.ContainsFunc(values, isRefused):
		return "One of " + listed(values, ", ", longestSentence)() + "."
	}
	allowsNull := s.Nullable || s.Types&Null != 0
	if allowsNull && !w.style.Gemini && !slices.ContainsFunc(values, isNull) {
		values = append(slices.Clip(values), jsontree.NewNull())
	}
	w.list("enum", len(values), func(i int) { w.out = values[i].Append(w.out) })
	return ""
}

// acceptsInEnum reports whether the client takes a value in an enum. Gemini takes only strings that are not empty.
func (w *writer) acceptsInEnum(value *jsontree.Node, types Types) bool {
	if w.style.Gemini {
		return types == String && value.Kind() == jsontree.String && value.Text() != ""
	}
	return !overflows(value)
}

// overflows reports whether a value holds a number that clients cannot read into a float.
func overflows(value *jsontree.Node) bool {
	if value.Kind() == jsontree.Number {
		_, err := strconv.ParseFloat(value.Text(), 64)
		return err != nil
	}
	return slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return overflows(m.Value) })
}

// description writes the start of the document's words, and then toolgate's own notes in full.
func (w *writer) description(s *Shape, level int, about *jsontree.Node, notes []string) {
	limit := w.style.Description
	if level > 1+w.style.Wrapped {
		limit = limit * 2 / 3
	}
	if about == nil {
		about = s.Description
	}
	text := ""
	if level > 0 && about != nil {
		text = plain.Text(about.Text(), limit)
	}
	if s.Deprecated && !strings.Contains(strings.ToLower(text), "deprecated") {
		text = strings.TrimSpace("Deprecated. " + text)
	}
	for _, note := range notes {
		if note != "" {
			text = strings.TrimSpace(text + " " + plain.Line(note))
		}
	}
	if text != "" {
		w.text("description", text)
	}
}

// format writes a string's format if it is one that the client knows.
func (w *writer) format(s *Shape) {
	isKnown := false
	switch s.Format {
	case "date-time":
		isKnown = true
	case "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid":
		isKnown = !w.style.Gemini
	}
	if isKnown && s.Types&String != 0 {
		w.text("format", s.Format)
	}
}

// defaultValue writes a default that is short, of the right type, and free of hidden characters.
func (w *writer) defaultValue(s *Shape, types Types) {
	const longest = 100
	value := s.Default
	if value.Kind() <= jsontree.Null || len(value.Source()) > longest || !s.Allows(typeOf(value)) {
		return
	}
	hasWrittenType := types&typeOf(value) != 0 || types == Number && value.Kind() == jsontree.Number
	if w.style.Gemini && !hasWrittenType {
		return
	}
	text := value.String()
	isPlain := plain.Line(text) == text && plain.Line(value.Text()) == value.Text()
	if isPlain && !overflows(value) {
		w.raw("default", text)
	}
}

// limits writes the first limit of each keyword, since JSON has room for only one.
func (w *writer) limits(s *Shape) {
	var seen []string
	for _, limit := range s.Limits {
		if slices.Contains(seen, limit.Key) {
			continue
		}
		seen = append(seen, limit.Key)
		switch {
		case limit.Key == "pattern":
			if s.set.isPortable(limit.Value.Text()) {
				w.text(limit.Key, limit.Value.Text())
			}
		case w.style.Gemini && isUnknownToGemini(limit.Key), tellsNothing(limit):
			continue
		default:
			w.raw(limit.Key, limit.Value.Text())
		}
	}
}

func isUnknownToGemini(keyword string) bool {
	switch keyword {
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return true
	}
	return false
}

// tellsNothing finds the bounds that are of no use to a model:
// a least count of none, or the range of a machine's numbers.
func tellsNothing(limit jsontree.Member) bool {
	const digitsOfInt32 = 10
	text := limit.Value.Text()
	switch {
	case limit.Key == "uniqueItems":
		return true // models rarely repeat an item, and Fit says so if one does
	case text == "0":
		return isLeastCount(limit.Key)
	case len(text) >= digitsOfInt32 && !strings.Contains(text, "."):
		return true
	}
	return strings.Contains(text, "e") || overflows(limit.Value)
}

// items always writes an items keyword, since some clients refuse an array without one.
func (w *writer) items(s *Shape, level int, isCycle bool) {
	items := s.Items
	canWriteTuple := !w.style.Gemini && !w.style.Reply && level < w.depth
	switch {
	case isCycle || s.Prefix != nil && !canWriteTuple:
		items = nil
	case s.Prefix != nil:
		w.list("prefixItems", len(s.Prefix), func(i int) { w.schema(s.Prefix[i].Shape(), level+1, caption{}) })
	}
	w.key("items")
	w.schema(items.Shape(), max(level, 1), caption{})
}

func (w *writer) properties(s *Shape, level int) {
	if s.Properties != nil || level == 0 {
		w.raw("properties", "{")
		for i, p := range s.Properties {
			if w.isOver() || w.hides(p.Schema) {
				continue
			}
			var c caption
			if level == 0 && w.style.Abouts != nil {
				c.about = w.style.Abouts[i]
			}
			w.key(p.Name)
			w.schema(p.Schema.Shape(), level+1, c)
		}
		w.out = append(w.out, '}')
	}
	if w.style.Reply {
		return
	}
	w.required(s)
	if !w.style.Gemini {
		w.additionalProperties(s, level)
	}
}

// hides reports whether a property is one that never travels in the direction being described.
func (w *writer) hides(property *Schema) bool {
	s := property.Shape()
	if w.style.Reply {
		return s.Never || s.WriteOnly
	}
	return s.Never || s.ReadOnly
}

func (w *writer) required(s *Shape) {
	var names []string
	for _, name := range s.Required {
		property, isDeclared := s.Property(name)
		// Gemini refuses a required name that is no property.
		if !w.hides(property) && (isDeclared || !w.style.Gemini) {
			names = append(names, name)
		}
	}
	if names != nil {
		w.texts("required", names)
	}
}

// additionalProperties says only what a model would not assume: that more fields are welcome, or that a tool takes none.
func (w *writer) additionalProperties(s *Shape, level int) {
	switch {
	case s.Additional != nil && s.PatternProperties == nil && !s.Closed:
		w.key("additionalProperties")
		w.schema(s.Additional.Shape(), level+1, caption{})
	case s.Open && s.Properties != nil:
		w.raw("additionalProperties", "true")
	case s.Closed && level == 0 && s.Properties == nil && s.PatternProperties == nil:
		w.raw("additionalProperties", "false")
	}
}

// showsUnion reports whether a shape's union is written. Clients refuse one at the root.
func (w *writer) showsUnion(s *Shape, types Types, level int) bool {
	if len(s.Unions) == 0 || level == 0 || w.style.Reply {
		return false
	}
	if w.skipsLongLists && len(s.Unions[0]) > shortList {
		return false
	}
	// A union with no type of its own is kept one level longer, or nothing would be left.
	isAllThereIs := types == 0 && len(w.open) <= w.depth+1
	return level < w.depth || isAllThereIs
}

func (w *writer) union(s *Shape, level int) {
	union := s.Unions[0]
	w.variants(s, level, len(union), func(i int) *Shape { return union[i].Shape() })
}

// variants writes each distinct one of so many variants; collapsed ones often come out alike.
// It asks only for those that there is room for.
func (w *writer) variants(s *Shape, level, count int, variantAt func(i int) *Shape) {
	total := count
	if s.Nullable {
		total++
	}
	tags := s.variantTags()
	seed := maphash.MakeSeed()
	kept := map[uint64][]byte{} // by their hashes
	w.list("anyOf", total, func(i int) {
		var variant *Shape
		if i < count {
			variant = variantAt(i)
		} else {
			variant = onlyNull()
		}
		var c caption
		if tag := s.tagOf(variant, tags); tag != "" && level < w.depth {
			c.note = s.tagName() + " is " + strconv.Quote(tag) + "."
		}
		start := len(w.out)
		w.schema(variant, level, c)
		written := w.out[start:]
		hash := maphash.Bytes(seed, written)
		if bytes.Equal(kept[hash], written) {
			w.out = w.out[:start-len(",")]
			w.discarded += len(written)
			return
		}
		kept[hash] = written
	})
}

var onlyNull = sync.OnceValue(Of(Shape{Types: Null}).Shape)

// subtypes writes a parent's subtypes as variants, each with its tag and only the fields that it adds.
func (w *writer) subtypes(s *Shape, subtypes []subtype, level int) {
	w.wroteSubtypes = true
	count := len(subtypes)
	if s.Types&Null != 0 {
		count++
	}
	w.variants(s, level, count, func(i int) *Shape {
		if i == len(subtypes) {
			return onlyNull()
		}
		return s.variantOf(subtypes[i])
	})
}

// subtypeSentence names each subtype's tag and fields, where there is no room or no keyword for their schemas.
func subtypeSentence(tagName string, subtypes []subtype) string {
	const longest = 600
	var choices []string
	for _, sub := range subtypes {
		var fields []string
		for _, p := range sub.added.Shape().Properties {
			if !p.Schema.Shape().ReadOnly {
				fields = append(fields, p.Name)
			}
		}
		choice := strconv.Quote(sub.tag)
		if fields != nil {
			choice += " (with " + strings.Join(fields, ", ") + ")"
		}
		choices = append(choices, choice)
	}
	return plain.Clip(tagName+" is one of "+strings.Join(choices, ", ")+".", longest)
}
