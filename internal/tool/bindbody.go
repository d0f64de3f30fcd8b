package tool

import (
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// addBody makes an argument of each property of an object body, or else one argument of the whole body.
func (b *binder) addBody() {
	body := b.Inputs.Body
	if body == nil {
		return
	}
	shape := body.Schema.Simplified()
	isPatch := b.isJSONPatch()
	if body.IsStructured() && !isPatch && isFlat(shape) {
		b.addBodyFields(shape)
		return
	}
	// {} stands in for a required object that nothing is required in.
	mayBeEmpty := body.IsStructured() && shape.Is(schema.Object) && shape.Required == nil && shape.Unions == nil
	whole := Argument{In: openapi.InBody, Required: body.Required && !mayBeEmpty}
	whole.RequiredInDocument = whole.Required
	if isPatch {
		whole.Schema = body.Schema.AsJSONPatch()
		whole.Required = body.Required
	} else {
		whole.Schema = wholeBodySchema(body)
	}
	b.Arguments = append(b.Arguments, whole)
}

// isJSONPatch reports whether the body is a list of operations as in RFC 6902. Some generators give
// that media type to every JSON body, so outside a PATCH an object with other fields is taken at its word.
func (b *binder) isJSONPatch() bool {
	body := b.Inputs.Body
	if body.Kind != openapi.JSONBody || !media.IsJSONPatch(body.MediaType) {
		return false
	}
	shape := body.Schema.Simplified()
	_, hasOp := shape.Property("op")
	hasOtherFields := !hasOp && (len(shape.Properties) > 0 || shape.Unions != nil)
	return b.Operation.Method == http.MethodPatch || !hasOtherFields
}

// wholeBodySchema returns what a model writes for a body that is one argument.
func wholeBodySchema(body *openapi.Body) *schema.Schema {
	shape := body.Schema.Simplified()
	switch {
	case body.IsMergePatch():
		return body.Schema.AsMergePatch()
	case body.IsJSONLines():
		return linesSchema(body)
	case body.Kind == openapi.TextBody && !shape.Is(schema.String):
		return schema.Of(schema.Shape{Types: schema.String, Description: jsontree.NewString(outline(body))})
	case body.IsForm() && shape.Types == 0:
		return body.Schema.Over(jsontree.MustParse(`{"type":"object"}`))
	}
	return body.Schema
}

// linesSchema offers a body of JSON Lines as an array. Documents describe either the array, one line, or the text.
func linesSchema(body *openapi.Body) *schema.Schema {
	const note = "Each item is sent as one line of JSON."
	shape := body.Schema.Simplified()
	lines := schema.Shape{Types: schema.Array, Description: shape.Description, Items: body.ItemSchema}
	switch {
	case shape.Is(schema.Array) && (shape.Items != nil || body.ItemSchema == nil):
		lines = *shape
	case body.ItemSchema != nil:
		break
	case shape.Is(schema.String):
		lines = *shape
		lines.Types |= schema.Array
	default:
		lines.Items = body.Schema
	}
	return schema.Of(lines).WithNote(note)
}

// outline says what to write in a text body that the document describes as a structure.
func outline(body *openapi.Body) string {
	text := "The body as " + media.Essence(body.MediaType) + " text"
	var names []string
	for _, p := range body.Schema.Shape().Properties {
		names = append(names, p.Name)
	}
	if names != nil {
		text += ", with " + strings.Join(names, ", ")
	}
	return text + ". " + body.Description.Text()
}

// isFlat reports whether a body is an object whose properties can be arguments.
func isFlat(s *schema.Shape) bool {
	isObject := s.Is(schema.Object) || s.Types == 0
	isOnlyFreeForm := s.IsFreeForm() && len(s.Properties) == 0
	choosesSubtype := s.Discriminated && (s.Unions != nil || !s.Derived)
	if !isObject || isOnlyFreeForm || choosesSubtype {
		return false
	}
	// A union may constrain the properties, but not bring its own.
	for _, variant := range s.Variants()[1:] {
		if len(s.Properties) == 0 || !variant.Allows(schema.Object) {
			return false
		}
		for _, p := range variant.Properties {
			if _, isDeclared := s.Property(p.Name); !isDeclared {
				return false
			}
		}
	}
	return true
}

func (b *binder) addBodyFields(shape *schema.Shape) {
	b.Flat = true
	b.Open = shape.Open || shape.PatternProperties != nil
	b.Extra = shape.Additional
	first := len(b.Arguments)
	fields := slices.Concat(shape.Properties, shape.Conditional())
	b.Arguments = slices.Grow(b.Arguments, len(fields))
	for _, p := range fields {
		isSettable := !p.Schema.Shape().ReadOnly && !p.Schema.Shape().Never
		if isSettable && p.Name != "" && b.isOffered(openapi.InBody, p.Name) {
			isRequired := slices.Contains(shape.Required, p.Name)
			b.addArgument(Argument{In: openapi.InBody, Key: p.Name, Schema: p.Schema, Required: isRequired})
		}
	}
	for _, name := range shape.Required {
		isDeclared := slices.ContainsFunc(fields, func(p schema.Property) bool { return p.Name == name })
		if !isDeclared && name != "" {
			b.addArgument(Argument{In: openapi.InBody, Key: name, Schema: shape.Additional, Required: true})
		}
	}
	// Each field is checked as an argument, which leaves what holds of them together.
	together := *shape
	together.Properties = nil
	together.Required = nil
	together.Additional = nil
	together.Closed = false
	b.Whole = schema.Of(together)
	if b.Inputs.Body.IsMergePatch() {
		b.asMergePatch(b.Arguments[first:])
	}
}

// asMergePatch lets each of a body's fields be null, and be left out unless the profile itself requires it.
func (b *binder) asMergePatch(fields []Argument) {
	for i := range fields {
		fields[i].Schema = fields[i].Schema.AsMergePatchField()
		fields[i].Required = b.Entry.Parameters[fields[i].Key].Required
	}
	b.Extra = b.Extra.AsMergePatchField()
	b.Whole = b.Whole.AsMergePatch()
}
