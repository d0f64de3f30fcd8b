package request

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Opener opens the file that a path or URL names.
type Opener func(source string) (*files.File, error)

type bodyWriter struct {
	*Payload
	tool *tool.Tool
	open Opener // nil to show each file's source in its place
	err  error
}

// Open encodes the body and opens its files. It returns nil for no body. The caller closes the payload.
func (r *Request) Open(open Opener) (*Payload, error) {
	if r.Body == nil {
		return nil, nil
	}
	body := r.Form
	w := bodyWriter{Payload: &Payload{ContentType: body.MediaType}, tool: r.Tool, open: open}
	_, isFile := r.Tool.Files[""]
	switch {
	case isFile && body.Kind == openapi.JSONBody:
		w.quotedFile("", r.Body)
	case isFile:
		w.rawFile(r.Body)
	case body.Kind == openapi.JSONBody:
		w.json(r.Body)
	case body.Kind == openapi.FormBody:
		w.form(r.Body)
	case body.Kind == openapi.MultipartBody:
		w.multipart(r.Body)
	default:
		w.text(r.Body.Text())
	}
	if w.err != nil {
		w.Close()
		return nil, w.err
	}
	return w.Payload, nil
}

// file opens a field's file. After a failure it returns an empty one, and the payload is never sent.
func (w *bodyWriter) file(key string, source *jsontree.Node) segment {
	const mostFiles = 100
	s := segment{base64: w.tool.Files[key].Base64}
	var err error
	switch {
	case w.open == nil:
		s.text = fmt.Appendf(nil, "<the file %s>", source)
	case w.err != nil:
	case source.Kind() != jsontree.String:
		err = errors.New("must be a path or a URL")
	case len(w.Files) == mostFiles:
		err = fmt.Errorf("a call takes at most %d files; send the rest in another", mostFiles)
	default:
		if s.file, err = w.open(strings.TrimSpace(source.Text())); err == nil {
			w.Files = append(w.Files, s.file)
		}
	}
	if err != nil {
		w.err = fmt.Errorf("%s: %w", cmp.Or(key, "the file"), err)
	}
	return s
}

// typeOf returns the type to send a file as: the profile's, else the document's if it gives exactly one, else the file's own.
func (w *bodyWriter) typeOf(key, declared string, s segment) string {
	if strings.ContainsAny(declared, "*,") {
		declared = ""
	}
	return cmp.Or(w.tool.Files[key].MediaType, declared, s.mediaType())
}

func (w *bodyWriter) rawFile(source *jsontree.Node) {
	s := w.file("", source)
	if w.ContentType != openapi.BinaryType && w.tool.Entry.BodyType == "" {
		if _, err := w.tool.Operation.Inputs(s.mediaType()); err == nil { // the document lists this type too
			w.ContentType = s.mediaType()
		}
	}
	w.ContentType = w.typeOf("", w.ContentType, s)
	w.add(s)
}

func (w *bodyWriter) quotedFile(key string, source *jsontree.Node) {
	w.write(`"`)
	w.add(w.file(key, source))
	w.write(`"`)
}

// inDeclaredOrder returns a body's fields as the document lists them, then the rest. A server that streams parts may depend on that.
func (w *bodyWriter) inDeclaredOrder(body *jsontree.Node) []jsontree.Member {
	declared := w.tool.Inputs.Body.Schema.Simplified().Properties
	ranks := make(map[string]int, len(declared))
	for i, p := range declared {
		ranks[p.Name] = i - len(declared)
	}
	return slices.SortedStableFunc(slices.Values(body.Fields()), func(a, b jsontree.Member) int { return ranks[a.Key] - ranks[b.Key] })
}

func (w *bodyWriter) json(body *jsontree.Node) {
	if len(w.tool.Files) == 0 {
		w.add(segment{text: body.Append(nil)})
		return
	}
	w.write("{")
	for i, m := range w.inDeclaredOrder(body) {
		if i > 0 {
			w.write(",")
		}
		w.write(string(jsontree.AppendQuote(nil, m.Key)) + ":")
		if _, isFile := w.tool.Files[m.Key]; isFile && m.Value.Kind() != jsontree.Array {
			w.quotedFile(m.Key, m.Value)
		} else if isFile {
			w.write("[")
			for j, item := range m.Value.Items() {
				w.write(","[:min(j, 1)])
				w.quotedFile(m.Key, item.Value)
			}
			w.write("]")
		} else {
			w.write(m.Value.String())
		}
	}
	w.write("}")
}

// text writes a text body in the charset that its media type declares.
func (w *bodyWriter) text(text string) {
	_, parameters, _ := mime.ParseMediaType(w.ContentType)
	if encoding, err := htmlindex.Get(parameters["charset"]); err == nil && w.open != nil {
		if text, err = encoding.NewEncoder().String(text); err != nil {
			w.err = fmt.Errorf("the body has a character that the API's charset, %s, lacks; leave it out", parameters["charset"])
		}
	}
	w.write(text)
}

// eachValue visits an array's items, which repeat their field, or else the value itself.
func eachValue(value *jsontree.Node, e openapi.Encoding, visit func(*jsontree.Node)) {
	items := value.Items()
	if value.Kind() != jsontree.Array || openapi.IsJSON(e.MediaType) {
		items = []jsontree.Member{{Value: value}}
	}
	for _, item := range items {
		if item.Value.Kind() != jsontree.Null {
			visit(item.Value)
		}
	}
}

func (w *bodyWriter) form(body *jsontree.Node) {
	var all []pair
	strict := keeping("")
	for _, m := range body.Fields() {
		e, escape := w.tool.Inputs.Body.Encodings[m.Key], strict
		if e.AllowReserved {
			escape = keeping(reservedInQuery)
		}
		if e.Style != "" {
			all = append(all, pairs(m.Key, m.Value, e, strict, escape)...)
			continue
		}
		eachValue(m.Value, e, func(value *jsontree.Node) { all = append(all, pairs(m.Key, value, e, strict, escape)...) })
	}
	w.write(joinPairs(all, "&"))
}

func (w *bodyWriter) multipart(body *jsontree.Node) {
	boundary := "boundary"
	if w.open != nil {
		boundary = rand.Text()
	}
	w.ContentType = strings.Replace(openapi.EssenceOf(w.ContentType), "*", "form-data", 1) + "; boundary=" + boundary
	quote := strings.NewReplacer(`"`, "%22", `\`, "%5C", "\r", "%0D", "\n", "%0A").Replace
	part := func(name, fileName, mediaType string, content segment) {
		w.write("--" + boundary + "\r\nContent-Disposition: form-data; name=\"" + quote(name) + `"`)
		if fileName != "" {
			w.write(`; filename="` + quote(fileName) + `"`)
		}
		if mediaType != "" {
			w.write("\r\nContent-Type: " + strings.NewReplacer("\r", "", "\n", "").Replace(mediaType))
		}
		w.write("\r\n\r\n")
		w.add(content)
		w.write("\r\n")
	}
	for _, m := range w.inDeclaredOrder(body) {
		e := w.tool.Inputs.Body.Encodings[m.Key]
		offer, isFile := w.tool.Files[m.Key]
		if form := w.tool.Inputs.Body; !isFile && form.TakesMoreFiles() {
			_, declared := form.Schema.Simplified().Property(m.Key)
			isFile = !declared
		}
		switch {
		case isFile:
			eachValue(m.Value, openapi.Encoding{}, func(source *jsontree.Node) {
				if s := w.file(m.Key, source); offer.Base64 {
					part(m.Key, "", "", s)
				} else {
					part(m.Key, s.name(), w.typeOf(m.Key, e.MediaType, s), s)
				}
			})
		case e.Style != "":
			for _, p := range pairs(m.Key, m.Value, e, verbatim, verbatim) {
				part(p.name, "", "", segment{text: []byte(p.value)})
			}
		default:
			eachValue(m.Value, e, func(value *jsontree.Node) {
				mediaType, _, _ := strings.Cut(e.MediaType, ",")
				if mediaType == "" && value.IsContainer() {
					mediaType = openapi.JSONType
				}
				part(m.Key, "", mediaType, segment{text: []byte(asMediaType(value, mediaType))})
			})
		}
	}
	w.write("--" + boundary + "--\r\n")
}
