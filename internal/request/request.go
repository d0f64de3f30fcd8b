// Package request turns a call's arguments into the request that the document describes.
//
// It is lenient with the model and exact with the API: whatever a write leaves out is refused or
// named in [Request.Notes]. [Build] reads no file and sends nothing, and it enforces no guard.
// A Request says what would leave, for the gates to judge first.
package request

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Request is a request without its origin and credentials.
type Request struct {
	Tool *tool.Tool
	// Path and Query are escaped. Path is below the base URL.
	Path, Query string
	Header      http.Header
	// Form is the form of the operation's body that this request takes.
	Form *openapi.Body
	// Body is nil for none. In it, a file stands as its path or URL.
	Body *jsontree.Node
	// Fields are the parameters and the body's top-level fields, as a server will read them.
	Fields []Field
	// Notes tell the model what was dropped or changed on the way out. Each is a sentence.
	Notes []string
}

// Field is a named value of the request. One in the body with no name is the whole body.
type Field struct {
	In    openapi.Location
	Name  string
	Value *jsontree.Node
	// Spread says that the value's keys are sent as parameters of their own.
	Spread bool
	// Separators are the characters at which a server splits the value.
	Separators string
}

// NotAllowed is what a model is told of a field that a guard keeps from it.
const NotAllowed = "the operator's profile does not let an agent set this; leave it out"

// wrongDocument follows the faults that only the document finds, since it may be the one at fault.
const wrongDocument = "(If the API does take this, the operator can set lenient or parameters on this tool.)"

// Faults is all that is wrong with a call's arguments.
type Faults []string

func (f Faults) Error() string {
	if len(f) > schema.MostFaults {
		f = append(slices.Clip(f[:schema.MostFaults]), "and more")
	}
	return strings.Join(f, "\n- ")
}

// builder holds a request while it is made, and what is found on the way.
type builder struct {
	tool    *tool.Tool
	request *Request
	lenient bool

	// The values that have been read: of the parameters, and of a flat body's fields.
	parameters map[*openapi.Parameter]*jsontree.Node
	bodyFields []jsontree.Member

	faults Faults
	// blamesDocument says that a fault rests on the document's word alone.
	blamesDocument bool
	dropped        dropped
}

// Build returns the request for a call, or [Faults]. With lenient, or for a tool that the
// profile makes lenient, values that the document's schemas refuse are sent all the same.
func Build(t *tool.Tool, arguments *jsontree.Node, lenient bool) (*Request, error) {
	b := &builder{
		tool:       t,
		request:    &Request{Tool: t, Header: http.Header{}, Form: formFor(t, arguments)},
		lenient:    lenient || t.Entry.Lenient,
		parameters: map[*openapi.Parameter]*jsontree.Node{},
	}
	b.readArguments(arguments)
	b.assembleBody()
	b.refuseEmptiedPatch()
	b.addFixed()
	b.checkWholeBody()
	if b.faults == nil {
		b.writeParameters()
		b.listBodyFields()
	}
	if b.faults == nil {
		b.request.Notes = b.notes()
		return b.request, nil
	}
	if b.blamesDocument {
		b.faults = append(b.faults, wrongDocument)
	}
	return nil, b.faults
}

func (b *builder) fail(name, format string, args ...any) {
	if len(b.faults) <= schema.MostFaults {
		b.faults = append(b.faults, name+": "+fmt.Sprintf(format, args...))
	}
}

// shown makes a name that the model chose fit for a message.
func shown(name string) string {
	const longest = 80
	return plain.Clip(plain.Line(name), longest)
}

// isWrite reports whether the call may change something, so that a value left out can do harm.
func (b *builder) isWrite() bool { return !b.tool.Hints.ReadOnly }

// formFor picks JSON over multipart for a call with no file, where the operation
// takes both. Only JSON can say null or [].
func formFor(t *tool.Tool, arguments *jsontree.Node) *openapi.Body {
	body := t.Inputs.Body
	if body == nil || body.WithoutFiles == nil || !t.Flat {
		return body
	}
	for i := range t.Arguments {
		a := &t.Arguments[i]
		if isFile(t, a) && arguments.Get(a.Name).Kind() > jsontree.Null {
			return body
		}
	}
	return body.WithoutFiles
}

// assembleBody makes the body of the flat arguments, and {} of a required object with no values.
func (b *builder) assembleBody() {
	r := b.request
	method := b.tool.Operation.Method
	// Generators declare an empty body for GET, and many servers refuse a GET that has one.
	isGet := method == http.MethodGet || method == http.MethodHead
	if isGet && r.Body.Kind() == jsontree.Object && isEmpty(r.Body) {
		r.Body = nil
	}
	if r.Form == nil || r.Body != nil || !r.Form.IsStructured() {
		return
	}
	isObject := b.tool.Flat || r.Form.Schema.Simplified().Is(schema.Object)
	needsObject := r.Form.Required && isObject && !isGet
	if b.bodyFields != nil || needsObject {
		r.Body = jsontree.NewObject(b.bodyFields...)
	}
}

// checkWholeBody checks what must hold of a flat body's fields together, such as that one excludes another.
func (b *builder) checkWholeBody() {
	if b.lenient || !b.tool.Flat || b.request.Body == nil {
		return
	}
	if _, faults := b.tool.Whole.Fit("", b.request.Body, schema.Exact); faults != nil {
		b.faults = append(b.faults, faults...)
		b.blamesDocument = true
	}
}

// listBodyFields adds the body to the request's fields: a form field by field, and any other whole.
func (b *builder) listBodyFields() {
	r := b.request
	if r.Body == nil {
		return
	}
	kind := r.Body.Kind()
	isText := kind == jsontree.String || kind == jsontree.Array && r.Form.IsJSONLines()
	switch {
	case r.Form.IsForm() && kind != jsontree.Object:
		b.fail("body", "must be an object of form fields, not %s", kind)
	case !r.Form.IsStructured() && !isText:
		b.fail("body", "must be string, not %s", kind)
	case r.Form.IsForm():
		for _, m := range r.Body.Members() {
			b.addField(openapi.InBody, m.Key, m.Value, r.Form.Encodings[m.Key])
			b.findUnwritten(m.Key, m.Value, r.Form.Encodings[m.Key])
		}
	default:
		r.Fields = append(r.Fields, Field{In: openapi.InBody, Value: r.Body})
	}
}

func (b *builder) addField(in openapi.Location, name string, value *jsontree.Node, e openapi.Encoding) {
	f := Field{In: in, Name: name, Value: value}
	f.Spread = in == openapi.InQueryString || e.SpreadsKeys() && value.IsContainer()
	if value.IsContainer() && !f.Spread {
		f.Separators = separators(e)
	}
	b.request.Fields = append(b.request.Fields, f)
}

// isEmpty reports whether a value is [] or {}.
func isEmpty(value *jsontree.Node) bool { return value.IsContainer() && len(value.Members()) == 0 }

// isEmptyString reports whether a value is "".
func isEmptyString(value *jsontree.Node) bool {
	return value.Kind() == jsontree.String && value.Text() == ""
}
