package signature

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

const (
	cutMark = "…"
	anyType = "any"
	// longestName is the length, in characters, past which a name or a literal is not written out.
	longestName = 80
)

// value is a type as it will be written. It is the union of its words, array and object, and
// what it says holds together with one of its variants.
type value struct {
	// words are the names of simple types, or the literals of an enum.
	words []string
	// item is the type of an array's items.
	item *value

	isObject bool
	fields   []*field
	// extra is the type of an object's further members, if it takes any.
	extra *value

	variants []*value
}

// field is a member of an object. Its type is read only once it may be shown, so that a
// large or cyclic schema costs no more than the budget.
type field struct {
	reader *reader
	parent *field
	name   string
	// wireName is the API's name for an argument whose own name is only a stand-in.
	wireName   string
	schema     *schema.Schema
	isRequired bool
	// siblings counts the fields of its object, itself included.
	siblings int
	// isKept says that the field is shown whatever the budget.
	isKept bool

	// These are set by fit. A field without a value is left out.
	value *value
	note  string
}

// String writes the value with the fields that fit has chosen.
func (v *value) String() string {
	own := v.ownTypes()
	variants := v.variantTypes()
	switch {
	case len(own) == 0 && len(variants) == 0:
		return anyType
	case len(variants) == 0:
		return strings.Join(own, "|")
	case len(own) == 0:
		return strings.Join(variants, "|")
	}
	return grouped(own) + "&" + grouped(variants)
}

func (v *value) ownTypes() []string {
	types := slices.Clone(v.words)
	if v.item != nil {
		types = append(types, v.item.arrayType())
	}
	if v.isObject {
		types = append(types, "{"+strings.Join(v.members(), ",")+"}")
	}
	return types
}

// variantTypes writes the variants. Of those without fields, it drops any that come out alike.
func (v *value) variantTypes() []string {
	var types []string
	for _, variant := range v.variants {
		text := variant.String()
		if len(variant.children()) > 0 || !slices.Contains(types, text) {
			types = append(types, text)
		}
	}
	return types
}

// arrayType writes an array of the value.
func (v *value) arrayType() string {
	if len(v.ownTypes())+len(v.variantTypes()) > 1 {
		return "(" + v.String() + ")[]"
	}
	return v.String() + "[]"
}

func grouped(types []string) string {
	if len(types) == 1 {
		return types[0]
	}
	return "(" + strings.Join(types, "|") + ")"
}

// members writes what stands between an object's braces.
func (v *value) members() []string {
	var members []string
	isCut := false
	for _, f := range v.fields {
		if f.value == nil {
			isCut = true
			continue
		}
		members = append(members, f.String())
	}
	if v.extra != nil {
		members = append(members, "[key]:"+v.extra.String())
	}
	if isCut {
		members = append(members, cutMark)
	}
	return members
}

// lines writes an object with each member on a line of its own.
func (v *value) lines() string {
	members := v.members()
	if len(members) == 0 {
		return "{}"
	}
	return "{\n" + strings.Join(members, ",\n") + "\n}"
}

// children returns the fields of the outermost objects in the value.
func (v *value) children() []*field {
	if v == nil {
		return nil
	}
	children := slices.Concat(v.fields, v.item.children(), v.extra.children())
	for _, variant := range v.variants {
		children = append(children, variant.children()...)
	}
	return children
}

// String writes the field as a member of its object.
func (f *field) String() string {
	text := fieldName(f.name)
	if !f.isRequired && !f.reader.isReply {
		text += "?"
	}
	if written := f.value.String(); !f.isTypeImplied(written) {
		text += ":" + written
	}
	note := f.note
	if !strings.Contains(note, f.wireName) {
		note = strings.TrimSpace(f.wireName + " " + note)
	}
	return text + inlineComment(note)
}

// inlineComment returns a comment that its own text cannot end.
func inlineComment(text string) string {
	if text == "" {
		return ""
	}
	return "/* " + strings.ReplaceAll(text, "*/", `*\/`) + " */"
}

var identifier = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// fieldName quotes a name that JavaScript would not take as it is.
func fieldName(name string) string {
	name = plain.Clip(plain.Line(name), longestName)
	if identifier.MatchString(name) {
		return name
	}
	return jsontree.NewString(name).String()
}
