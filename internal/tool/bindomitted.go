package tool

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// addOmitted adds to the inputs what the profile says that the document omits, so that the guards
// hold for it as for any other. Once the document has a name itself, its description counts.
func (b *binder) addOmitted() {
	for _, name := range slices.Sorted(maps.Keys(b.Entry.Parameters)) {
		added := b.Entry.Parameters[name]
		in := openapi.Location(added.In)
		if in == "" {
			in = openapi.InQuery
		}
		switch {
		case name == "" || !b.isOffered(in, name):
			b.withhold("parameters: %q is a credential's or HTTP's own, or no valid name, "+
				"so an agent cannot set it; remove it", name)
		case in == openapi.InBody:
			b.addOmittedField(name, added)
		default:
			b.addOmittedParameter(name, in, added)
		}
	}
}

func (b *binder) addOmittedParameter(name string, in openapi.Location, added profile.AddedParameter) {
	for _, p := range b.Inputs.Parameters {
		isSame := p.Name == name || in == openapi.InHeader && strings.EqualFold(p.Name, name)
		if p.In == in && isSame {
			return
		}
	}
	if added.Type == "" {
		added.Type = "string"
	}
	b.Inputs.Parameters = append(b.Inputs.Parameters, openapi.Parameter{
		Name:     name,
		In:       in,
		Schema:   schema.Standalone(keywordsOf(added)),
		Encoding: openapi.DefaultEncoding(in),
		Required: added.Required,
	})
}

func (b *binder) addOmittedField(name string, added profile.AddedParameter) {
	if b.Inputs.Body == nil {
		noFields := schema.Of(schema.Shape{Types: schema.Object, Properties: []schema.Property{}})
		b.Inputs.Body = &openapi.Body{Kind: openapi.JSONBody, MediaType: media.JSON, Schema: noFields}
	}
	body := b.Inputs.Body
	shape := *body.Schema.Simplified()
	if !body.IsStructured() || !shape.Allows(schema.Object) {
		b.withhold("parameters: %s cannot go in the body, which is no object; "+
			"remove it, or repair the body with an overlay", name)
		return
	}
	if _, isDeclared := shape.Property(name); isDeclared {
		return
	}
	if added.Type == "" && body.IsForm() {
		added.Type = "string" // a part with no type would be a file
	}
	// A body that took any field must not come to take only this one.
	shape.Open = shape.Open || shape.IsFreeForm() && shape.PatternProperties == nil
	property := schema.Property{Name: name, Schema: schema.Standalone(keywordsOf(added))}
	shape.Properties = append(slices.Clip(shape.Properties), property)
	if added.Required {
		shape.Required = append(slices.Clip(shape.Required), name)
		body.Required = true
	}
	body.Schema = schema.Of(shape)
}

// keywordsOf returns the JSON Schema of an added parameter.
func keywordsOf(added profile.AddedParameter) *jsontree.Node {
	keywords := jsontree.NewObject()
	if added.Type != "" {
		keywords.Set("type", jsontree.NewString(added.Type))
	}
	if added.Description != "" {
		keywords.Set("description", jsontree.NewString(added.Description))
	}
	return keywords
}
