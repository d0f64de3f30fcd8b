package request

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// form writes a URL-encoded body.
func (w *bodyWriter) form(body *jsontree.Node) {
	var list pairList
	for _, m := range body.Fields() {
		e := w.tool.Inputs.Body.Encodings[m.Key]
		goesFirst := w.tool.SendsFirst(openapi.InBody, m.Key)
		if e.Style != "" || media.IsJSON(e.MediaType) {
			list.add(queryPairs(m.Key, m.Value, e), goesFirst)
			continue
		}
		for _, value := range repeated(m.Value) {
			list.add(queryPairs(m.Key, value, e), goesFirst)
		}
	}
	w.payload.write(list.join("&"))
}

// repeated returns the values under which a form repeats a field's name: an array's
// items, or else the value itself. A form cannot say null.
func repeated(value *jsontree.Node) []*jsontree.Node {
	items := []jsontree.Member{{Value: value}}
	if value.Kind() == jsontree.Array {
		items = value.Items()
	}
	var values []*jsontree.Node
	for _, item := range items {
		if item.Value.Kind() != jsontree.Null {
			values = append(values, item.Value)
		}
	}
	return values
}

// part is one part of a multipart body.
type part struct {
	name      string
	fileName  string // "" for a part that is no file
	mediaType string // "" for plain text
	content   segment
}

// multipart writes a multipart body. The standard library's writer would copy the files, which a payload streams.
func (w *bodyWriter) multipart(body *jsontree.Node) {
	boundary := "boundary"
	if !w.isPreview() {
		boundary = rand.Text()
	}
	essence := strings.Replace(media.Essence(w.payload.ContentType), "*", "form-data", 1)
	w.payload.ContentType = essence + "; boundary=" + boundary
	var first, rest []part
	for _, m := range w.inDeclaredOrder(body) {
		switch {
		case w.isFileField(m.Key):
			rest = append(rest, w.fileParts(m.Key, m.Value)...)
		case w.tool.SendsFirst(openapi.InBody, m.Key):
			first = append(first, w.valueParts(m.Key, m.Value)...)
		default:
			rest = append(rest, w.valueParts(m.Key, m.Value)...)
		}
	}
	for _, p := range slices.Concat(first, rest) {
		w.payload.write("--" + boundary + "\r\n" + p.header() + "\r\n")
		w.payload.add(p.content)
		w.payload.write("\r\n")
	}
	w.payload.write("--" + boundary + "--\r\n")
}

func (w *bodyWriter) isFileField(key string) bool {
	if _, isFile := w.tool.Files[key]; isFile {
		return true
	}
	form := w.tool.Inputs.Body
	_, isDeclared := form.Schema.Simplified().Property(key)
	return !isDeclared && form.TakesMoreFiles()
}

func (w *bodyWriter) fileParts(key string, sources *jsontree.Node) []part {
	var parts []part
	for _, source := range repeated(sources) {
		p := part{name: key, content: w.file(key, source)}
		if !w.tool.Files[key].Base64 {
			p.fileName = p.content.name()
			p.mediaType = w.typeOf(key, w.tool.Inputs.Body.Encodings[key].MediaType, p.content)
		}
		parts = append(parts, p)
	}
	return parts
}

// valueParts writes a field that is no file. An array's media type is that of each item, which gets its own part.
func (w *bodyWriter) valueParts(key string, value *jsontree.Node) []part {
	var parts []part
	e := w.tool.Inputs.Body.Encodings[key]
	if e.Style != "" {
		styled := pairWriter{encoding: e, escapeName: verbatim, escapeValue: verbatim}
		for _, p := range styled.append(nil, key, value) {
			parts = append(parts, part{name: p.name, content: segment{text: []byte(p.value)}})
		}
		return parts
	}
	firstDeclared, _, _ := strings.Cut(e.MediaType, ",")
	for _, item := range repeated(value) {
		p := part{name: key, mediaType: firstDeclared}
		if p.mediaType == "" && item.IsContainer() {
			p.mediaType = media.JSON
		}
		p.content = segment{text: []byte(asMediaType(item, p.mediaType))}
		parts = append(parts, p)
	}
	return parts
}

// header returns the part's header lines. No name or type can end its line.
func (p part) header() string {
	header := "Content-Disposition: form-data; name=" + quoteName(p.name)
	if p.fileName != "" {
		header += "; filename=" + quoteName(p.fileName)
	}
	if p.mediaType != "" {
		oneLine := strings.ReplaceAll(strings.ReplaceAll(p.mediaType, "\r", ""), "\n", "")
		header += "\r\nContent-Type: " + oneLine
	}
	return header + "\r\n"
}

// quoteName escapes as browsers do, and a backslash too, which some servers read as an escape.
func quoteName(name string) string {
	for _, special := range []string{`"`, `\`, "\r", "\n"} {
		name = strings.ReplaceAll(name, special, escapeAll(special))
	}
	return `"` + name + `"`
}
