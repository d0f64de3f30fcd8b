package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// BodyKind is how a body is written, in order of preference.
type BodyKind uint8

// The kinds of body.
const (
	JSONBody BodyKind = iota
	FormBody
	MultipartBody
	TextBody
	FileBody
)

// Body is the one form of an operation's body that is sent.
type Body struct {
	Kind        BodyKind
	MediaType   string // may be a range, such as image/*, for a file
	Required    bool
	Description *jsontree.Node
	Schema      *schema.Schema
	// ItemSchema is what OpenAPI 3.2 says of each value in a body of JSON Lines.
	ItemSchema *schema.Schema
	Encodings  map[string]Encoding // of form fields
	// WithoutFiles is the JSON form of a multipart body that has one with the same fields.
	WithoutFiles *Body

	edition edition
}

// IsForm reports whether the body is a list of named fields, URL-encoded or multipart.
func (b *Body) IsForm() bool { return b.Kind == FormBody || b.Kind == MultipartBody }

// IsStructured reports whether toolgate writes the body from a structure, and does not pass on a text or a file.
func (b *Body) IsStructured() bool { return b.Kind == JSONBody || b.IsForm() }

// IsMergePatch reports whether the body is a JSON Merge Patch, in which null removes a field.
func (b *Body) IsMergePatch() bool { return b.Kind == JSONBody && media.IsMergePatch(b.MediaType) }

// IsJSONLines reports whether the body is text that has a JSON value on each line.
func (b *Body) IsJSONLines() bool { return b.Kind == TextBody && media.IsJSONLines(b.MediaType) }

// IsFile reports whether a multipart field, or each item of it, is a file.
func (b *Body) IsFile(name string, field *schema.Schema) bool {
	if b.Kind != MultipartBody {
		return false
	}
	shapes := field.Shape().Variants()
	for _, variant := range slices.Clone(shapes) {
		if variant.Is(schema.Array) && variant.Items != nil {
			shapes = append(shapes, variant.Items.Shape().Variants()...)
		}
	}
	encoding := b.Encodings[name]
	// From OpenAPI 3.1 on, raw bytes are a schema with no type.
	mayBeRaw := b.edition >= openAPI31 && field != nil && encoding.Style == ""
	for _, shape := range shapes {
		mediaType := cmp.Or(encoding.MediaType, shape.MediaType)
		isRaw := mayBeRaw && isUntyped(shape) && !media.IsJSON(mediaType)
		hasBinaryType := mediaType != "" && !media.IsText(mediaType) && !isBase64(shape) && shape.Allows(schema.String)
		if shape.IsBinary() || shape.Format == "file" || isRaw || hasBinaryType {
			return true
		}
	}
	return false
}

func isUntyped(s *schema.Shape) bool { return s.Types == 0 && s.Unions == nil && s.Enum == nil }

func isBase64(s *schema.Shape) bool { return s.Format == "byte" || s.Format == "base64" }

// TakesMoreFiles reports whether a multipart body's undeclared fields are files.
func (b *Body) TakesMoreFiles() bool {
	return b.Kind == MultipartBody && b.Schema.Simplified().Additional.Shape().IsBinary()
}

func (b *Body) hasFile() bool {
	if b.Kind != MultipartBody {
		return false
	}
	return slices.ContainsFunc(b.Schema.Shape().Properties, func(p schema.Property) bool {
		return b.IsFile(p.Name, p.Schema)
	})
}

// newBody decides how content of a media type is written.
func newBody(mediaType string, content *schema.Schema) *Body {
	b := &Body{MediaType: mediaType, Schema: content}
	essence := media.Essence(mediaType)
	shape := content.Shape()
	isStructure := shape.Types&(schema.Object|schema.Array) != 0 || shape.Unions != nil
	switch {
	case essence == media.Form && shape.Allows(schema.Object):
		b.Kind = FormBody
	case strings.HasPrefix(essence, "multipart/") && shape.Allows(schema.Object):
		b.Kind = MultipartBody
	case shape.IsBinary() || essence == media.Binary:
		b.Kind = FileBody
	case essence == "" || essence == "*/*" || essence == "application/*" || essence == "application/*+json":
		b.Kind = JSONBody
		b.MediaType = media.JSON
	case media.IsJSON(essence), strings.HasSuffix(essence, "yaml") && isStructure: // JSON is YAML too
		b.Kind = JSONBody
	case essence == "text/*":
		b.Kind = TextBody
		b.MediaType = media.PlainText
	case media.IsText(essence) || isBase64(shape):
		b.Kind = TextBody
	default:
		b.Kind = FileBody
	}
	return b
}

// requestBody reads the body of an OpenAPI 3 operation.
func (o *Operation) requestBody(mediaType string) (*Body, error) {
	node, file, err := o.file.follow(o.node.Get("requestBody"))
	if err != nil {
		return nil, fmt.Errorf("requestBody: %w", err)
	}
	d := file.document
	var forms []*Body
	for _, m := range node.Get("content").Fields() {
		content, contentFile, err := file.follow(m.Value)
		if err != nil {
			return nil, fmt.Errorf("requestBody: %w", err)
		}
		b := newBody(m.Key, d.schemas.Schema(content.Get("schema"), contentFile))
		b.ItemSchema = d.schemas.Schema(content.Get("itemSchema"), contentFile)
		b.Required = node.Get("required").IsTrue()
		b.Description = node.Get("description")
		b.edition = d.edition
		b.Encodings = map[string]Encoding{}
		for _, field := range content.Get("encoding").Fields() {
			b.Encodings[field.Key] = fieldEncoding(field.Value, b)
		}
		forms = append(forms, b)
	}
	return choose(forms, mediaType)
}

// swaggerBody builds the body from Swagger 2.0's body or formData parameters.
func (o *Operation) swaggerBody(parameters []declaration, mediaType string) (*Body, error) {
	d := o.file.document
	consumes := cmp.Or(o.node.Get("consumes"), d.root.root.Get("consumes")).Texts()
	last := parameters[len(parameters)-1]
	if last.in != InBody {
		return d.swaggerForm(parameters, consumes, mediaType)
	}
	if len(consumes) == 0 {
		consumes = []string{"*/*"}
	}
	content := d.schemas.Schema(last.node.Get("schema"), last.file)
	var forms []*Body
	for _, accepted := range consumes {
		b := newBody(accepted, content)
		b.Required = last.node.Get("required").IsTrue()
		b.Description = last.node.Get("description")
		forms = append(forms, b)
	}
	return choose(forms, mediaType)
}

// swaggerForm gathers formData parameters into one object.
func (d *Document) swaggerForm(fields []declaration, consumes []string, mediaType string) (*Body, error) {
	wanted := media.Essence(mediaType)
	if wanted != "" && wanted != media.Form && wanted != media.Multipart {
		return nil, fmt.Errorf("it takes no %s body", mediaType)
	}
	b := &Body{Kind: MultipartBody, MediaType: media.Multipart, Encodings: map[string]Encoding{}}
	form := schema.Shape{Types: schema.Object}
	for _, p := range fields {
		value := d.schemas.Schema(cmp.Or(p.node.Get("schema"), p.node), p.file)
		form.Properties = append(form.Properties, schema.Property{Name: p.name, Schema: value})
		if p.node.Get("required").IsTrue() {
			form.Required = append(form.Required, p.name)
			b.Required = true
		}
		if p.node.Get("type").Text() == "array" {
			b.Encodings[p.name] = collectionFormat(p.node, InQuery)
		}
	}
	b.Schema = schema.Of(form)
	accepts := func(essence string) bool {
		return slices.ContainsFunc(consumes, func(accepted string) bool { return media.Essence(accepted) == essence })
	}
	takesOnlyMultipart := accepts(media.Multipart) && !accepts(media.Form)
	defaultsToMultipart := wanted == "" && takesOnlyMultipart
	if b.hasFile() || wanted == media.Multipart || defaultsToMultipart {
		return b, nil
	}
	b.Kind = FormBody
	b.MediaType = media.Form
	return b, nil
}
