package tool

import (
	"maps"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// These start the description of a file's argument.
const (
	takesPathOrURL = "A local file's absolute path, or an http(s) URL; never the content."
	takesPath      = "A local file's absolute path."
	takesURL       = "A file's http(s) URL."
)

// addFiles finds the fields that hold a file, and makes their arguments take a path or a URL.
func (b *binder) addFiles() {
	body := b.Inputs.Body
	mayHoldFiles := body != nil && (body.Kind == openapi.FileBody || body.Kind == openapi.MultipartBody)
	if !mayHoldFiles && len(b.Entry.Files) == 0 {
		return
	}
	b.Files = declaredFiles(body)
	for _, name := range slices.Sorted(maps.Keys(b.Entry.Files)) {
		b.offerFile(name, b.Entry.Files[name])
	}
	if b.Extra != nil && body.TakesMoreFiles() {
		b.Extra = fileSchema(b.Extra, nil, takesPathOrURL)
	}
	// A file may become two arguments, so the list grows on the way.
	for i := 0; i < len(b.Arguments); i++ {
		a := &b.Arguments[i]
		if a.In != openapi.InBody || a.Takes != "" {
			continue
		}
		if offer, isFile := b.Files[a.Key]; isFile {
			b.takeFile(i, offer)
		} else if a.Key == "" {
			a.Schema = a.Schema.Rewrite(b.takeFilesInside)
		}
	}
}

// declaredFiles returns the files that the document has in a body, which may be nil.
func declaredFiles(body *openapi.Body) map[string]profile.FileArgument {
	files := map[string]profile.FileArgument{}
	if body == nil {
		return files
	}
	if body.Kind == openapi.FileBody {
		files[""] = profile.FileArgument{}
		return files
	}
	for _, variant := range body.Schema.Shape().Variants() {
		for _, p := range variant.Properties {
			if body.IsFile(p.Name, p.Schema) {
				files[p.Name] = profile.FileArgument{}
			}
		}
	}
	return files
}

// offerFile applies what the profile says of one file.
func (b *binder) offerFile(name string, offer profile.FileArgument) {
	i := slices.IndexFunc(b.Arguments, func(a Argument) bool {
		return a.In == openapi.InBody && (a.Name == name || a.Key == name)
	})
	if i < 0 {
		b.withhold("files: its body has no field %q; name a top-level field, or body for a raw one", name)
		return
	}
	key := b.Arguments[i].Key
	if !canHoldFile(b.Inputs.Body.Kind, key, offer.Base64) {
		b.withhold("files: %s cannot hold a file that way; "+
			"a raw body or a multipart field takes its bytes, and a JSON field needs base64: true", name)
		return
	}
	b.Files[key] = offer
}

// canHoldFile reports whether a field, or with no key the whole body, can take a file as bytes or in base64.
func canHoldFile(kind openapi.BodyKind, key string, inBase64 bool) bool {
	switch {
	case key == "" && kind == openapi.FileBody:
		return !inBase64
	case key == "" || kind == openapi.JSONBody:
		return inBase64
	}
	return kind == openapi.MultipartBody
}

// takeFile makes an argument take a file's source. The offer may split it in two, for a path and for a URL.
func (b *binder) takeFile(i int, offer profile.FileArgument) {
	original := &b.Arguments[i]
	var about *jsontree.Node
	if original.Key == "" {
		about = b.Inputs.Body.Description
	}
	if offer.Path == "" && offer.URL == "" {
		original.Schema = fileSchema(original.Schema, about, takesPathOrURL)
		return
	}
	var offered []Argument
	add := func(name, takes, lead, otherName string) {
		if name == "" {
			return
		}
		if otherName != "" {
			lead += " Give this or " + otherName + ", not both."
		}
		b.checkNewName(name, original)
		a := *original
		a.Name = name
		a.Takes = takes
		a.Schema = fileSchema(original.Schema, about, lead)
		offered = append(offered, a)
	}
	add(offer.Path, "path", takesPath, offer.URL)
	add(offer.URL, "url", takesURL, offer.Path)
	b.Arguments = slices.Replace(b.Arguments, i, i+1, offered...)
}

// takeFilesInside changes the file fields of a multipart body that is one argument.
func (b *binder) takeFilesInside(s *schema.Shape) {
	if s.Additional != nil && b.Inputs.Body.TakesMoreFiles() {
		s.Additional = fileSchema(s.Additional, nil, takesPathOrURL)
	}
	for i, p := range s.Properties {
		if _, isFile := b.Files[p.Name]; isFile {
			s.Properties[i].Schema = fileSchema(p.Schema, nil, takesPathOrURL)
		}
	}
}

// fileSchema returns the schema of one source or of several, as the declared one has one file or several.
// Its description is the lead and then about, or else the declared description.
func fileSchema(declared *schema.Schema, about *jsontree.Node, lead string) *schema.Schema {
	shape := declared.Simplified()
	if about == nil {
		about = shape.Description
	}
	file := schema.Shape{Types: schema.String, Description: jsontree.NewString(lead + " " + about.Text())}
	isArray := func(s *schema.Shape) bool { return s.Is(schema.Array) }
	switch {
	case isArray(shape) && shape.Format != "binary": // an array that is itself binary is one file's bytes
		file.Types = schema.Array
		file.Items = schema.Of(schema.Shape{Types: schema.String})
		file.Limits = shape.Limits
	case slices.ContainsFunc(shape.Variants()[1:], isArray):
		file.Types = schema.String | schema.Array
		file.Items = schema.Of(schema.Shape{Types: schema.String})
	}
	return schema.Of(file)
}
