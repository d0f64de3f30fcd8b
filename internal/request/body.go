package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Opener opens the file that a path or URL names.
type Opener func(source string) (*files.File, error)

// bodyWriter encodes a body into a payload. After its first error it opens no more files.
type bodyWriter struct {
	payload *Payload
	tool    *tool.Tool
	open    Opener
	err     error
}

// Open encodes the body and opens its files. It returns nil for no body. The caller closes the payload.
// With a nil Opener the payload is a preview for a person, which shows each file's source in its place.
func (r *Request) Open(open Opener) (*Payload, error) {
	if r.Body == nil {
		return nil, nil
	}
	w := bodyWriter{payload: &Payload{ContentType: r.Form.MediaType}, tool: r.Tool, open: open}
	_, isFile := r.Tool.Files[""]
	switch kind := r.Form.Kind; {
	case isFile && kind == openapi.JSONBody:
		w.quotedFile("", r.Body)
	case isFile:
		w.rawFile(r.Body)
	case kind == openapi.JSONBody:
		w.json(r.Body)
	case kind == openapi.FormBody:
		w.form(r.Body)
	case kind == openapi.MultipartBody:
		w.multipart(r.Body)
	case r.Body.Kind() == jsontree.Array:
		w.jsonLines(r.Body)
	default:
		w.text(r.Body.Text())
	}
	if w.err != nil {
		w.payload.Close()
		return nil, w.err
	}
	return w.payload, nil
}

func (w *bodyWriter) isPreview() bool { return w.open == nil }

// file opens a field's file. After a failure it returns an empty one, and the payload is never sent.
func (w *bodyWriter) file(key string, source *jsontree.Node) segment {
	if w.isPreview() {
		return segment{text: fmt.Appendf(nil, "<the file %s>", source)}
	}
	if w.err != nil {
		return segment{}
	}
	file, err := w.openFile(source)
	if err != nil {
		name := key
		if name == "" {
			name = "the file"
		}
		w.err = fmt.Errorf("%s: %w", name, err)
		return segment{}
	}
	w.payload.Files = append(w.payload.Files, file)
	return segment{file: file, base64: w.tool.Files[key].Base64}
}

func (w *bodyWriter) openFile(source *jsontree.Node) (*files.File, error) {
	const mostFiles = 100
	if source.Kind() != jsontree.String || isBlank(source) {
		return nil, errors.New("must be a path or a URL")
	}
	if len(w.payload.Files) == mostFiles {
		return nil, fmt.Errorf("a call takes at most %d files; send the rest in another", mostFiles)
	}
	return w.open(strings.TrimSpace(source.Text()))
}

// typeOf returns the type to send a file as: the profile's, else the document's if it
// gives exactly one, else the file's own.
func (w *bodyWriter) typeOf(key, declared string, file segment) string {
	if chosen := w.tool.Files[key].MediaType; chosen != "" {
		return chosen
	}
	if declared != "" && !strings.ContainsAny(declared, "*,") {
		return declared
	}
	return file.mediaType()
}

// rawFile writes a body that is one file's bytes.
func (w *bodyWriter) rawFile(source *jsontree.Node) {
	file := w.file("", source)
	declared := w.payload.ContentType
	isFreeToChoose := declared != media.Binary && w.tool.Entry.BodyType == ""
	if isFreeToChoose && w.isListed(file.mediaType()) {
		declared = file.mediaType()
	}
	w.payload.ContentType = w.typeOf("", declared, file)
	w.payload.add(file)
}

// isListed reports whether the document lists a media type among those of the body.
func (w *bodyWriter) isListed(mediaType string) bool {
	_, err := w.tool.Operation.Inputs(mediaType)
	return err == nil
}

// quotedFile writes a file as a JSON string, in base64.
func (w *bodyWriter) quotedFile(key string, source *jsontree.Node) {
	w.payload.write(`"`)
	w.payload.add(w.file(key, source))
	w.payload.write(`"`)
}

// inDeclaredOrder returns a body's fields as the document lists them, then the rest.
// A server that streams parts may depend on that.
func (w *bodyWriter) inDeclaredOrder(body *jsontree.Node) []jsontree.Member {
	declared := w.tool.Inputs.Body.Schema.Simplified().Properties
	// The ranks are below zero, which is the rank of a name that the map lacks.
	ranks := make(map[string]int, len(declared))
	for i, p := range declared {
		ranks[p.Name] = i - len(declared)
	}
	fields := slices.Clone(body.Fields())
	slices.SortStableFunc(fields, func(a, b jsontree.Member) int { return ranks[a.Key] - ranks[b.Key] })
	return fields
}

func (w *bodyWriter) json(body *jsontree.Node) {
	if len(w.tool.Files) == 0 {
		w.payload.add(segment{text: body.Append(make([]byte, 0, sourceSize(body)))})
		return
	}
	w.payload.write("{")
	for i, m := range w.inDeclaredOrder(body) {
		if i > 0 {
			w.payload.write(",")
		}
		w.payload.write(string(jsontree.AppendQuote(nil, m.Key)) + ":")
		if _, isFile := w.tool.Files[m.Key]; isFile {
			w.quotedFiles(m.Key, m.Value)
		} else {
			w.payload.write(m.Value.String())
		}
	}
	w.payload.write("}")
}

// sourceSize guesses a body's length from the text that it came from, so that its buffer is made once.
func sourceSize(body *jsontree.Node) int {
	if size := len(body.Source()); size > 0 {
		return size
	}
	size := len("{}")
	for _, m := range body.Members() {
		size += len(m.Key) + len(`"":,`) + len(m.Value.Source())
	}
	return size
}

// quotedFiles writes a JSON field that holds one file or an array of them.
func (w *bodyWriter) quotedFiles(key string, sources *jsontree.Node) {
	if sources.Kind() != jsontree.Array {
		w.quotedFile(key, sources)
		return
	}
	w.payload.write("[")
	for i, item := range sources.Items() {
		if i > 0 {
			w.payload.write(",")
		}
		w.quotedFile(key, item.Value)
	}
	w.payload.write("]")
}

// jsonLines writes each item of an array on a line of its own.
func (w *bodyWriter) jsonLines(array *jsontree.Node) {
	const recordSeparator = 0x1E
	isSequence := media.IsJSONSequence(w.payload.ContentType)
	var text []byte
	for _, item := range array.Items() {
		if isSequence {
			text = append(text, recordSeparator)
		}
		text = item.Value.Append(text)
		text = append(text, '\n')
	}
	w.payload.add(segment{text: text})
}

// text writes a text body in the charset that its media type declares.
func (w *bodyWriter) text(text string) {
	charset := media.Charset(w.payload.ContentType)
	encoding, err := htmlindex.Get(charset)
	if err != nil || w.isPreview() {
		w.payload.write(text)
		return
	}
	encoded, err := encoding.NewEncoder().String(text)
	if err != nil {
		w.err = fmt.Errorf("the body has a character that the API's charset, %s, lacks; leave it out", charset)
		return
	}
	w.payload.write(encoded)
}
