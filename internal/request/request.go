// Package request turns a call's arguments into the request that the document describes.
//
// It is lenient with the model and exact with the API. It reads no file and sends nothing:
// a Request says what would leave, for the gates to judge first.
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
	// Lifted says that the value's keys are sent as parameters of their own.
	Lifted bool
	// Separators are the characters at which a server splits the value.
	Separators string
}

// NotAllowed is what a model is told of a field that a guard keeps from it.
const NotAllowed = "the operator's profile does not let an agent set this; leave it out"

// Faults is all that is wrong with a call's arguments.
type Faults []string

func (f Faults) Error() string {
	if len(f) > schema.MostFaults {
		f = append(f[:schema.MostFaults:schema.MostFaults], "and more")
	}
	return strings.Join(f, "\n- ")
}

type builder struct {
	Request
	lenient    bool
	parameters map[*openapi.Parameter]*jsontree.Node
	body       []jsontree.Member
	faults     Faults
}

func (b *builder) fail(name, format string, args ...any) {
	if len(b.faults) <= schema.MostFaults {
		b.faults = append(b.faults, name+": "+fmt.Sprintf(format, args...))
	}
}

// Build returns the request for a call, or [Faults]. With lenient, values that the
// document's schemas refuse are sent all the same.
func Build(t *tool.Tool, arguments *jsontree.Node, lenient bool) (*Request, error) {
	b := &builder{Request: Request{Tool: t, Header: http.Header{}, Form: formFor(t, arguments)}, lenient: lenient, parameters: map[*openapi.Parameter]*jsontree.Node{}}
	for _, m := range arguments.Fields() {
		if holdsMarker(m.Value) {
			b.fail(plain.Clip(plain.Line(m.Key), 80), "holds toolgate's mark for a value that it removed, which would overwrite the real one; leave that field out")
		}
	}
	b.readArguments(arguments)
	b.assembleBody()
	b.addFixed()
	if t.Flat && b.Body != nil {
		b.fit(t.Whole, "", b.Body, schema.Exact)
	}
	if b.faults == nil {
		b.writeParameters()
		b.listBodyFields()
	}
	if b.faults != nil {
		return nil, b.faults
	}
	return &b.Request, nil
}

// formFor picks JSON over multipart for a call with no file, where the operation takes both: only JSON can say null or [].
func formFor(t *tool.Tool, arguments *jsontree.Node) *openapi.Body {
	body := t.Inputs.Body
	if body == nil || body.WithoutFiles == nil || !t.Flat || slices.ContainsFunc(t.Arguments, func(a tool.Argument) bool {
		_, isFile := t.Files[a.Key]
		return isFile && arguments.Get(a.Name).Kind() > jsontree.Null && arguments.Get(a.Name).Source() != `""`
	}) {
		return body
	}
	return body.WithoutFiles
}

func (b *builder) fit(s *schema.Schema, name string, value *jsontree.Node, leniency schema.Leniency) *jsontree.Node {
	value, faults := s.Fit(name, value, leniency)
	if !b.lenient {
		b.faults = append(b.faults, faults...)
	}
	return value
}

// assembleBody makes the body of the flat arguments, and {} of a required object with no values.
func (b *builder) assembleBody() {
	body, isGet := b.Form, b.Tool.Operation.Method == "GET" || b.Tool.Operation.Method == "HEAD"
	if isGet && b.Body.Kind() == jsontree.Object && len(b.Body.Members()) == 0 {
		b.Body = nil
	}
	if body == nil || b.Body != nil || body.Kind > openapi.MultipartBody {
		return
	}
	isObject := b.Tool.Flat || body.Schema.Simplified().Is(schema.Object)
	if b.body != nil || body.Required && isObject && !isGet {
		b.Body = jsontree.NewObject(b.body...)
	}
}

// addFixed puts each fixed value where the call has none. One that is there is left for the gates to compare.
func (b *builder) addFixed() {
	for _, rule := range b.Tool.Rules.Fixed {
		for _, place := range rule.Places {
			if place.Parameter != nil {
				b.parameters[place.Parameter] = withValue(b.parameters[place.Parameter], place.Schema, place.Keys, place.Value)
			} else {
				b.Body = withValue(b.Body, place.Schema, place.Keys, place.Value)
			}
		}
	}
}

func withValue(node *jsontree.Node, s *schema.Schema, keys []string, value *jsontree.Node) *jsontree.Node {
	shape := s.Simplified()
	switch {
	case len(keys) == 0 && node == nil:
		return value
	case len(keys) == 0:
		return node
	case node.Kind() == jsontree.Array:
		items := slices.Clone(node.Members())
		for i := range items {
			items[i].Value = withValue(items[i].Value, shape.Items, keys, value)
		}
		return jsontree.NewContainer(jsontree.Array, items)
	case node == nil && shape.Is(schema.Array), node != nil && node.Kind() != jsontree.Object:
		return node
	}
	object := jsontree.NewObject(slices.Clone(node.Members())...)
	property, _ := shape.Property(keys[0])
	if inner := withValue(node.Get(keys[0]), property, keys[1:], value); inner != nil {
		object.Set(keys[0], inner)
	} else {
		return node
	}
	return object
}

func (b *builder) listBodyFields() {
	if b.Body == nil {
		return
	}
	body := b.Form
	switch isForm := body.Kind == openapi.FormBody || body.Kind == openapi.MultipartBody; {
	case isForm && b.Body.Kind() != jsontree.Object:
		b.fail("body", "must be an object of form fields, not %s", b.Body.Kind())
	case body.Kind >= openapi.TextBody && b.Body.Kind() != jsontree.String:
		b.fail("body", "must be string, not %s", b.Body.Kind())
	case isForm:
		for _, m := range b.Body.Members() {
			b.addField(openapi.InBody, m.Key, m.Value, body.Encodings[m.Key])
		}
	default:
		b.Fields = append(b.Fields, Field{In: openapi.InBody, Value: b.Body})
	}
}

func (b *builder) addField(in openapi.Location, name string, value *jsontree.Node, e openapi.Encoding) {
	f := Field{In: in, Name: name, Value: value, Lifted: tool.Lifts(e) && value.IsContainer() || in == openapi.InQueryString}
	if e.Style != "" && e.Style != "deepObject" && !f.Lifted && value.IsContainer() {
		f.Separators = e.Separator + e.Inner
		if e.Explode {
			f.Separators = delimiter(e) + "="
		}
	}
	b.Fields = append(b.Fields, f)
}
