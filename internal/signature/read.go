package signature

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// These bound the work for one field's type, whatever the document holds.
const (
	// mostBriefTypes and mostFullTypes count the arrays, maps and variants around its next fields.
	mostBriefTypes = 12
	mostFullTypes  = 200
	// mostBriefEnum and mostFullEnum are the bytes that an enum's literals may take.
	mostBriefEnum = 100
	mostFullEnum  = 4000
)

// reader turns schemas into values.
type reader struct {
	// isReply says that the API sends the values, and the model does not.
	isReply bool
	// isFull asks for every type, description and bound.
	isFull bool
	// asked holds the words of the query.
	asked map[string]bool
}

// value reads the type of a field, or with no owner that of the arguments or the reply.
func (r *reader) value(s *schema.Schema, owner *field) *value {
	walk := typeWalk{reader: r, owner: owner, typesLeft: mostBriefTypes}
	if r.isFull {
		walk.typesLeft = mostFullTypes
	}
	return walk.read(s)
}

// typeWalk reads one type as far as the names of its fields.
type typeWalk struct {
	reader    *reader
	owner     *field
	typesLeft int
}

func (w *typeWalk) read(s *schema.Schema) *value {
	if w.typesLeft == 0 {
		return &value{words: []string{cutMark}}
	}
	w.typesLeft--

	shape := s.Simplified()
	if len(shape.Enum) > 0 && (!w.reader.isReply || w.reader.isFull) {
		return &value{words: w.reader.literals(shape.Enum)}
	}
	v := &value{variants: w.variants(shape)}
	if len(v.variants) > 0 && len(shape.Properties) == 0 {
		return v // The variants say more than the bare type that they share.
	}
	v.words = w.reader.simpleTypes(shape)
	if shape.Types&schema.Array != 0 || shape.Items != nil {
		v.item = w.read(shape.Items)
	}
	if shape.Types&schema.Object != 0 || len(shape.Properties) > 0 {
		w.readObject(v, shape)
	}
	return v
}

// variants reads the branches of a union. Those that only say which fields go together are passed over.
func (w *typeWalk) variants(shape *schema.Shape) []*value {
	if len(shape.Unions) == 0 {
		return nil
	}
	var variants []*value
	for _, branch := range shape.Unions[0] {
		isLast := w.typesLeft == 0
		if variant := w.read(branch); variant.String() != anyType {
			variants = append(variants, variant)
		}
		if isLast {
			break
		}
	}
	return variants
}

func (w *typeWalk) readObject(v *value, shape *schema.Shape) {
	v.isObject = true
	required := make(map[string]bool, len(shape.Required))
	for _, name := range shape.Required {
		required[name] = true
	}
	for _, property := range shape.Properties {
		if w.reader.isReply && property.Schema.Shape().WriteOnly {
			continue
		}
		v.fields = append(v.fields, &field{
			reader:     w.reader,
			parent:     w.owner,
			name:       property.Name,
			schema:     property.Schema,
			isRequired: required[property.Name],
			siblings:   len(shape.Properties),
		})
	}
	takesMore := shape.Additional != nil || shape.Open
	hasNoFields := len(shape.Properties) == 0
	switch {
	case takesMore && (hasNoFields || !w.reader.isReply):
		v.extra = w.read(shape.Additional)
	case hasNoFields && !shape.Closed:
		v.isObject = false
		v.words = append(v.words, "object")
	}
}

func (r *reader) simpleTypes(shape *schema.Shape) []string {
	var names []string
	if shape.Types&schema.String != 0 {
		names = append(names, "string")
	}
	if shape.Types&(schema.Number|schema.Integer) != 0 {
		names = append(names, "number")
	}
	if shape.Types&schema.Boolean != 0 {
		names = append(names, "boolean")
	}
	// Real replies hold null in many more places than their documents say, so it is no news there.
	allowsNull := shape.Nullable || shape.Types&schema.Null != 0
	if allowsNull && shape.Types != 0 && r.isFull && !r.isReply {
		names = append(names, "null")
	}
	return names
}

// literals writes an enum's values, as many as are worth their bytes.
func (r *reader) literals(values []*jsontree.Node) []string {
	room := mostBriefEnum
	if r.isFull && !r.isReply {
		room = mostFullEnum
	}
	var literals []string
	for _, allowed := range values {
		literal := allowed.String()
		room -= len(literal) + len("|")
		if room < 0 || plain.Line(literal) != literal {
			return append(literals, cutMark)
		}
		if !slices.Contains(literals, literal) {
			literals = append(literals, literal)
		}
	}
	return literals
}
