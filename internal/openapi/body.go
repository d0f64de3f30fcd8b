package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Media types that have an encoding of their own.
const (
	JSONType      = "application/json"
	FormType      = "application/x-www-form-urlencoded"
	MultipartType = "multipart/form-data"
	BinaryType    = "application/octet-stream"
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
	Encodings   map[string]Encoding // of form fields
	// WithoutFiles is the JSON form of a multipart body that has one with the same fields.
	WithoutFiles *Body

	from31 bool
}

// EssenceOf returns a media type in lower case, without its parameters.
func EssenceOf(mediaType string) string {
	essence, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(essence))
}

// IsJSON reports whether a media type is JSON.
func IsJSON(mediaType string) bool {
	essence := EssenceOf(mediaType)
	return strings.HasSuffix(essence, "/json") || strings.HasSuffix(essence, "+json")
}

// IsText reports whether a media type is known to be text.
func IsText(mediaType string) bool {
	essence := EssenceOf(mediaType)
	subtype := essence[strings.LastIndexAny(essence, "/+.")+1:]
	switch strings.TrimPrefix(subtype, "x-") {
	case "json", "xml", "yaml", "yml", "toml", "csv", "ndjson", "jsonl", "jsonlines", "json-seq", "graphql", "sql", "jwt",
		"javascript", "www-form-urlencoded", "sparql-query", "pem-file", "sh", "diff", "patch", "rfc822":
		return true
	}
	return strings.HasPrefix(essence, "text/")
}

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
	return slices.ContainsFunc(shapes, func(shape *schema.Shape) bool {
		mediaType := cmp.Or(b.Encodings[name].MediaType, shape.MediaType)
		isBytes := mediaType != "" && !IsText(mediaType) && shape.Format != "byte" && shape.Format != "base64"
		// From OpenAPI 3.1 on, raw bytes are a schema with no type.
		isRaw := b.from31 && field != nil && shape.Types == 0 && shape.Unions == nil && shape.Enum == nil && !IsJSON(mediaType) && b.Encodings[name].Style == ""
		return shape.Format == "binary" || shape.Format == "file" || isRaw || isBytes && shape.Allows(schema.String)
	})
}

// TakesMoreFiles reports whether a multipart body's undeclared fields are files.
func (b *Body) TakesMoreFiles() bool {
	return b.Kind == MultipartBody && b.Schema.Simplified().Additional.Shape().Format == "binary"
}

func (b *Body) hasFile() bool {
	return slices.ContainsFunc(b.Schema.Shape().Properties, func(p schema.Property) bool { return b.IsFile(p.Name, p.Schema) })
}

func newBody(mediaType string, s *schema.Schema) *Body {
	b := &Body{MediaType: mediaType, Schema: s}
	essence, shape := EssenceOf(mediaType), s.Shape()
	isStructured := shape.Types&(schema.Object|schema.Array) != 0 || shape.Unions != nil
	switch {
	case essence == FormType && shape.Allows(schema.Object):
		b.Kind = FormBody
	case strings.HasPrefix(essence, "multipart/") && shape.Allows(schema.Object):
		b.Kind = MultipartBody
	case shape.Format == "binary" || essence == BinaryType:
		b.Kind = FileBody
	case essence == "*/*" || essence == "application/*" || essence == "application/*+json" || essence == "":
		b.MediaType = JSONType
	case IsJSON(essence) || strings.HasSuffix(essence, "yaml") && isStructured: // JSON is YAML too
	case essence == "text/*":
		b.Kind, b.MediaType = TextBody, "text/plain"
	case IsText(essence) || shape.Format == "byte" || shape.Format == "base64":
		b.Kind = TextBody
	default:
		b.Kind = FileBody
	}
	return b
}

// choose picks the form of a body that a model fills in best and a guard can see into.
func choose(bodies []*Body, mediaType string) (*Body, error) {
	if mediaType != "" {
		bodies = slices.DeleteFunc(bodies, func(b *Body) bool { return EssenceOf(b.MediaType) != EssenceOf(mediaType) })
		if len(bodies) == 0 {
			return nil, fmt.Errorf("it takes no %s body", mediaType)
		}
	}
	if len(bodies) == 0 {
		return nil, nil
	}
	rank := func(b *Body) int {
		essence := EssenceOf(b.MediaType)
		switch {
		case b.Kind == MultipartBody && b.hasFile():
			return 0
		case b.Kind != JSONBody: // a type with a suffix, such as +xml, is a special case of one without
			return 10 + 2*int(b.Kind) + strings.Count(essence, "+")
		case essence == JSONType:
			return 1
		case essence == "application/merge-patch+json":
			return 2
		case essence == "application/json-patch+json" || !IsJSON(essence):
			return 4
		}
		return 3
	}
	slices.SortStableFunc(bodies, func(a, b *Body) int { return rank(a) - rank(b) })
	best := bodies[0]
	if best.Kind == FileBody && EssenceOf(best.MediaType) == MultipartType {
		return nil, errors.New("its multipart body names no fields")
	}
	if len(bodies) > 1 && rank(best) == 0 && rank(bodies[1]) <= 2 && bodies[1].Kind == JSONBody && !slices.ContainsFunc(best.Schema.Shape().Properties, func(p schema.Property) bool {
		_, isInBoth := bodies[1].Schema.Shape().Property(p.Name)
		return !isInBoth && !best.IsFile(p.Name, p.Schema)
	}) {
		best.WithoutFiles = bodies[1]
	}
	return best, nil
}

func (o *Operation) requestBody(mediaType string) (*Body, error) {
	node, file, err := o.file.follow(o.node.Get("requestBody"))
	if err != nil {
		return nil, fmt.Errorf("requestBody: %w", err)
	}
	var bodies []*Body
	for _, m := range node.Get("content").Fields() {
		media, mediaFile, err := file.follow(m.Value)
		if err != nil {
			return nil, fmt.Errorf("requestBody: %w", err)
		}
		b := newBody(m.Key, file.document.schemas.Schema(media.Get("schema"), mediaFile))
		b.Required, b.Description, b.Encodings = node.Get("required").IsTrue(), node.Get("description"), map[string]Encoding{}
		b.from31 = file.document.schemas.RefSiblings
		for _, field := range media.Get("encoding").Fields() {
			e := Encoding{MediaType: field.Value.Get("contentType").Text()}
			// OpenAPI 3.0 ignores a style in multipart, but documents that give no type beside it do mean it.
			isIgnored := !b.from31 && b.Kind == MultipartBody && e.MediaType != ""
			if cmp.Or(field.Value.Get("style"), field.Value.Get("explode"), field.Value.Get("allowReserved")) != nil && !isIgnored {
				mediaType := e.MediaType
				e = styled(field.Value, InQuery)
				e.MediaType = mediaType
			}
			b.Encodings[field.Key] = e
		}
		bodies = append(bodies, b)
	}
	return choose(bodies, mediaType)
}

// swaggerBody builds the body from Swagger 2.0's body or formData parameters.
func (o *Operation) swaggerBody(parameters []located, mediaType string) (*Body, error) {
	d := o.file.document
	consumes := cmp.Or(o.node.Get("consumes"), d.root.root.Get("consumes")).Texts()
	if last := parameters[len(parameters)-1]; last.in == string(InBody) {
		if len(consumes) == 0 {
			consumes = []string{"*/*"}
		}
		var bodies []*Body
		content := d.schemas.Schema(last.node.Get("schema"), last.file)
		for _, accepted := range consumes {
			b := newBody(accepted, content)
			b.Required, b.Description = last.node.Get("required").IsTrue(), last.node.Get("description")
			bodies = append(bodies, b)
		}
		return choose(bodies, mediaType)
	}
	if wanted := EssenceOf(mediaType); wanted != "" && wanted != FormType && wanted != MultipartType {
		return nil, fmt.Errorf("it takes no %s body", mediaType)
	}
	b := &Body{Kind: MultipartBody, MediaType: MultipartType, Encodings: map[string]Encoding{}}
	form := schema.Shape{Types: schema.Object}
	for _, p := range parameters {
		form.Properties = append(form.Properties, schema.Property{Name: p.name, Schema: d.schemas.Schema(cmp.Or(p.node.Get("schema"), p.node), p.file)})
		if p.node.Get("required").IsTrue() {
			form.Required, b.Required = append(form.Required, p.name), true
		}
		if p.node.Get("type").Text() == "array" {
			b.Encodings[p.name] = collectionFormat(p.node, InQuery)
		}
	}
	b.Schema = schema.Of(form)
	accepts := func(wanted string) bool {
		return slices.ContainsFunc(consumes, func(accepted string) bool { return EssenceOf(accepted) == wanted })
	}
	if !b.hasFile() && EssenceOf(mediaType) != MultipartType && (mediaType != "" || accepts(FormType) || !accepts(MultipartType)) {
		b.Kind, b.MediaType = FormBody, FormType
	}
	return b, nil
}
