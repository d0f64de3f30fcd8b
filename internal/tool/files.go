package tool

import (
	"cmp"
	"maps"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// addFiles finds the fields that hold a file, and makes their arguments take a path or a URL.
func (b *binder) addFiles() {
	body := b.Inputs.Body
	if len(b.Entry.Files) == 0 && (body == nil || body.Kind != openapi.FileBody && body.Kind != openapi.MultipartBody) {
		return
	}
	b.Files = map[string]profile.FileArgument{}
	if body != nil && body.Kind == openapi.FileBody {
		b.Files[""] = profile.FileArgument{}
	} else if body != nil {
		for _, variant := range body.Schema.Shape().Variants() {
			for _, p := range variant.Properties {
				if body.IsFile(p.Name, p.Schema) {
					b.Files[p.Name] = profile.FileArgument{}
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Entry.Files)) {
		b.offerFile(name, b.Entry.Files[name])
	}
	if b.Extra != nil && body.TakesMoreFiles() {
		b.Extra = fileSchema(b.Extra, nil, pathOrURL)
	}
	for i := 0; i < len(b.Arguments); i++ {
		a := &b.Arguments[i]
		offer, isFile := b.Files[a.Key]
		switch {
		case a.In != openapi.InBody || a.Takes != "":
		case isFile:
			b.takeFile(i, offer)
		case a.Key == "":
			a.Schema = a.Schema.Rewrite(func(s *schema.Shape) {
				if s.Additional != nil && body.TakesMoreFiles() {
					s.Additional = fileSchema(s.Additional, nil, pathOrURL)
				}
				s.Filter(func(name string, p *schema.Schema) (*schema.Schema, bool) {
					if _, isFile := b.Files[name]; isFile {
						return fileSchema(p, nil, pathOrURL), true
					}
					return p, true
				})
			})
		}
	}
}

func (b *binder) offerFile(name string, offer profile.FileArgument) {
	i := slices.IndexFunc(b.Arguments, func(a Argument) bool { return a.In == openapi.InBody && (a.Name == name || a.Key == name) })
	switch {
	case i < 0:
		b.withhold("files: its body has no field %q; name a top-level field, or body for a raw one", name)
	case b.Arguments[i].Key == "" && offer.Base64 == (b.Inputs.Body.Kind == openapi.FileBody),
		b.Arguments[i].Key != "" && b.Inputs.Body.Kind == openapi.FormBody,
		b.Arguments[i].Key != "" && b.Inputs.Body.Kind == openapi.JSONBody && !offer.Base64:
		b.withhold("files: %s cannot hold a file that way; a raw body or a multipart field takes its bytes, and a JSON field needs base64: true", name)
	default:
		b.Files[b.Arguments[i].Key] = offer
	}
}

const pathOrURL = "A local file's absolute path, or an http(s) URL; never the content."

func (b *binder) takeFile(i int, offer profile.FileArgument) {
	original := b.Arguments[i]
	var about *jsontree.Node
	if original.Key == "" {
		about = b.Inputs.Body.Description
	}
	if offer.Path == "" && offer.URL == "" {
		b.Arguments[i].Schema = fileSchema(original.Schema, about, pathOrURL)
		return
	}
	var offered []Argument
	for _, form := range [][4]string{{offer.Path, "path", "A local file's absolute path.", offer.URL}, {offer.URL, "url", "A file's http(s) URL.", offer.Path}} {
		a, lead, other := original, form[2], form[3]
		if a.Name, a.Takes = form[0], form[1]; a.Name == "" {
			continue
		}
		if other != "" {
			lead += " Give this or " + other + ", not both."
		}
		b.claim(a.Name, &b.Arguments[i])
		a.Schema = fileSchema(original.Schema, about, lead)
		offered = append(offered, a)
	}
	b.Arguments = slices.Replace(b.Arguments, i, i+1, offered...)
}

func fileSchema(declared *schema.Schema, about *jsontree.Node, lead string) *schema.Schema {
	shape := declared.Simplified()
	file := schema.Shape{Types: schema.String, Description: jsontree.NewString(lead + " " + cmp.Or(about, shape.Description).Text())}
	if shape.Is(schema.Array) && shape.Format != "binary" {
		file.Types, file.Items, file.Limits = schema.Array, schema.Of(schema.Shape{Types: schema.String}), shape.Limits
	} else if slices.ContainsFunc(shape.Variants()[1:], func(v *schema.Shape) bool { return v.Is(schema.Array) }) {
		file.Types, file.Items = schema.String|schema.Array, schema.Of(schema.Shape{Types: schema.String})
	}
	return schema.Of(file)
}
