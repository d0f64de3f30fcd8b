package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// inMemory is a document at /spec/api.yaml, with further files given as path and text in turn.
func inMemory(text string, others ...string) Source {
	files := append([]string{"/spec/api.yaml", text}, others...)
	return Source{Name: "api.yaml", URL: &url.URL{Scheme: "http", Host: "docs.test", Path: files[0]}, MaxDepth: 50, Read: func(u *url.URL) ([]byte, error) {
		if i := slices.Index(files, u.Path); i >= 0 && i%2 == 0 {
			return []byte(files[i+1]), nil
		}
		return nil, errors.New("no such file")
	}}
}

func load(t testing.TB, text string) *Document {
	t.Helper()
	d, err := Load(inMemory(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// arguments advertises all of an operation's inputs as one object.
func arguments(in Inputs) string {
	shape := schema.Shape{Types: schema.Object}
	for _, p := range in.Parameters {
		shape.Properties = append(shape.Properties, schema.Property{Name: string(p.In) + ":" + p.Name, Schema: p.Schema})
	}
	if in.Body != nil {
		shape.Properties = append(shape.Properties, schema.Property{Name: "body", Schema: in.Body.Schema})
	}
	return string(schema.Of(shape).Advertise(schema.Style{Budget: 8000, Description: 150}))
}

func TestWhatIsNoDocumentGetsOneClearLine(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF\n<!DOCTYPE html>\n<title>Sign in</title>": "HTML or XML page",
		"":                                 "it is empty",
		"Unauthorized":                     "not an OpenAPI document",
		`{"message":"Bad credentials"}`:    "not an OpenAPI document",
		"[1]":                              "not an OpenAPI document",
		"swagger: '1.2'":                   "not an OpenAPI document",
		"openapi: 4.0.0":                   "convert it",
		"openapi: 30":                      "convert it",
		"\x1f\x8b\x08\x00\x01":             "not valid JSON or YAML",
		"Error: no\nat: a: b\n":            "line 2",
		"a: *" + strings.Repeat("x", 5000): "not valid JSON or YAML",
		"a: " + strings.Repeat("[", 60) + strings.Repeat("]", 60): "limits.nesting",
	} {
		_, err := Load(inMemory(text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "api.yaml") || !strings.Contains(got, want) || strings.Contains(got, "\n") || len(got) > 400 {
			t.Errorf("%.40q: got %.500q; want %q", text, got, want)
		}
	}
}

func TestDefectsCostOnlyTheirOperation(t *testing.T) {
	d := load(t, `openapi: 3.2.0
paths:
  x-note: {get: {}}
  /twice: {get: {operationId: old}}
  /twice: {get: {operationId: old}, get: {operationId: new}}
  /loop: {$ref: '#/paths/~1loop'}
  "/gone\nline": {$ref: gone.yaml}
  /odd: {get: text, query: {}, additionalOperations: {COPY: {}, "A B": {}}}
  bare: {put: {parameters: [{$ref: '#/nowhere'}]}, post: {requestBody: {content: {application/json: {schema: {$ref: '#/nowhere'}}}}}}
`)
	var got []string
	for _, o := range d.Operations {
		_, err := o.Inputs("")
		got = append(got, fmt.Sprint(o, " ", o.ID, err == nil))
	}
	if want := []string{"GET /twice newtrue", "QUERY /odd true", "COPY /odd true", "A B /odd false", "PUT /bare false", "POST /bare true"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
	if defects := d.Defects(); len(defects) != 4 || strings.Contains(strings.Join(defects, ""), "\n") {
		t.Errorf("got %q", defects)
	}
}

func TestReferencesCannotMultiplyOperations(t *testing.T) {
	var paths, methods []string
	for i := range 1000 {
		paths, methods = append(paths, fmt.Sprintf(`"/p%d":{"$ref":"#/x"}`, i)), append(methods, fmt.Sprintf(`"M%d":{}`, i))
	}
	text := func(count int) string {
		return `{"openapi":"3.2.0","paths":{` + strings.Join(paths, ",") + `},"x":{"additionalOperations":{` + strings.Join(methods[:count], ",") + "}}}"
	}
	if d := load(t, text(1000)); d.Operations != nil || d.Defects() == nil {
		t.Errorf("got %d operations", len(d.Operations))
	}
	if _, err := Load(inMemory(text(250))); err == nil || !strings.Contains(err.Error(), "over 200000 operations") {
		t.Errorf("got %v", err)
	}
}

func TestReferences(t *testing.T) {
	source := inMemory(`openapi: 3.1.0
paths:
  /a: {$ref: parts/item.yaml, parameters: [{$ref: '#/p'}]}
p: {name: own, in: query, schema: {$ref: '#/a~1b%20c/1'}}
a/b c: [{}, {type: boolean}]
added: {type: number}
`, "/spec/parts/item.yaml", `get: {parameters: [{$ref: '#/p'}, {name: anchor, in: query, schema: {$ref: '../api.yaml#late'}}]}
p: {name: other, in: query, schema: {$ref: '#/s', maximum: 3}}
s: {type: integer}`)
	repair, err := overlay.Parse("fix", []byte("overlay: 1.0.0\nactions: [{target: $.added, update: {$anchor: late}}]"))
	if err != nil {
		t.Fatal(err)
	}
	source.Overlays = []*overlay.Overlay{repair}
	d, err := Load(source)
	if err != nil {
		t.Fatal(err)
	}
	in, err := d.Operations[0].Inputs("")
	const want = `{"type":"object","properties":{"query:own":{"type":"boolean"},"query:other":{"type":"integer","maximum":3},"query:anchor":{"type":"number"}}}`
	if got := arguments(in); got != want || err != nil {
		t.Errorf("got %s, %v, %q", got, err, d.Defects())
	}
}

func TestServer(t *testing.T) {
	for text, want := range map[string]string{
		"openapi: 3.0.0":                         "http://docs.test/",
		"openapi: 3.0.0\nservers: [{url: ''}]":   "http://docs.test/",
		"openapi: 3.0.0\nservers: [{url: ./v1}]": "http://docs.test/spec/v1",
		"openapi: 3.0.0\nservers: [{url: 'wss://a.test'}, {url: 'https://{x}.test'}, {url: 'https://b.test:{p}', variables: {p: {default: 8}}}]": "https://b.test:8",
		"swagger: 2.0\nbasePath: v1":                           "http://docs.test/v1",
		"swagger: '2.0'\nhost: a.test\nschemes: [http, https]": "https://a.test/",
		"swagger: '2.0'\nhost: a.test\nschemes: [http]":        "http://a.test/",
		"swagger: '2.0'\nhost: https://a.test/x\nbasePath: /y": "https://a.test/x/y",
	} {
		if got := load(t, text).Server().String(); got != want {
			t.Errorf("%q: got %s; want %s", text, got, want)
		}
	}
}

func TestSecurity(t *testing.T) {
	d := load(t, `openapi: 3.1.0
security: [{k: [], b: []}, {}]
paths: {/a: {get: {}, put: {security: []}}}
components: {securitySchemes: {k: {type: apiKey, in: query, name: key}, b: {type: http, scheme: Basic}, o: {type: oauth2}, m: {type: mutualTLS}}}`)
	var schemes []string
	for _, s := range d.Schemes() {
		schemes = append(schemes, fmt.Sprintf("{%s %s %s %s}", s.ID, s.Kind, s.In, s.Name))
	}
	got := fmt.Sprint(schemes) + fmt.Sprint(d.Operations[0].Security()) + fmt.Sprint(d.Operations[1].Security())
	if want := "[{k apiKey query key} {b basic header Authorization} {o bearer header Authorization}][[k b] []] true[] true"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestAnHTTPSchemeKeepsItsName(t *testing.T) {
	for scheme, want := range map[string]string{
		"type: http, scheme: Token": "Token", "type: http, scheme: digest": "digest", "type: http, scheme: BEARER": "Bearer",
		"type: http, scheme: basic": "Basic", "type: http, scheme: 'a b'": "Bearer", "type: oauth2, scheme: x": "Bearer", "type: apiKey": "",
	} {
		if got := load(t, v30+"\ncomponents: {securitySchemes: {s: {"+scheme+"}}}").Schemes()[0].AuthScheme; got != want {
			t.Errorf("%s: got %q; want %q", scheme, got, want)
		}
	}
}

func TestFlows(t *testing.T) {
	for _, text := range []string{
		v2 + "\nsecurityDefinitions: {s: {type: oauth2, flow: application, tokenUrl: /t, scopes: {read: x}}}",
		v30 + "\ncomponents: {securitySchemes: {s: {type: oauth2, flows: {x-a: {}, clientCredentials: {tokenUrl: /t, scopes: {read: x}}}}}}",
	} {
		if got := fmt.Sprint(load(t, text).Schemes()[0].Flows); got != "[{clientCredentials /t   [read]}]" {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestAnIndexOfDocumentsNamesOne(t *testing.T) {
	_, err := Load(inMemory(`{"paths":{"api":{"serverRelativeURL":"/docs/api?hash=1"},"api/v1":{"serverRelativeURL":"/docs/api/v1?hash=2"}}}`))
	if err == nil || !strings.HasSuffix(err.Error(), "an index of them; give the URL of one, such as /docs/api/v1") {
		t.Errorf("got %v", err)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"openapi":"3.1.0","servers":[{"url":"/{v}"}],"paths":{"/a/{id}?x={y}":{"parameters":[{"name":"id","in":"path","schema":{"type":"integer","minimum":1}}],` +
		`"post":{"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/s"}}}},"responses":{"200":{"content":{"a/b":{"schema":{"$ref":"#/s"}}}}}}}},` +
		`"s":{"required":["a"],"properties":{"a":{"oneOf":[{"$ref":"#/s"},{"enum":[1,"x"],"pattern":"^a"}]},"b":{"items":{"allOf":[{"$ref":"#/s"}],"not":{}}}}}}`)
	f.Add("swagger: '2.0'\npaths:\n  /{+p}:\n    put:\n      parameters:\n      - &f {name: f, in: formData, type: file}\n      - {name: q, in: query, type: array, items: *f, default: [1]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Load(inMemory(text))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\r\n") {
				t.Fatalf("%q is not one line", err)
			}
			return
		}
		if d.Server() == nil {
			t.Fatal("no server")
		}
		for _, o := range d.Operations {
			if accept := o.Replies().Accept; accept == "" || strings.ContainsAny(accept, "\r\n") {
				t.Fatalf("%s accepts %q", o, accept)
			}
			for _, reply := range o.Replies().Schemas(200) {
				mustCompile(t, string(reply.Advertise(schema.Style{Budget: 2000, Reply: true})))
			}
			in, err := o.Inputs("")
			if err != nil {
				continue
			}
			for _, part := range in.Path {
				if part.Placeholder && !slices.ContainsFunc(in.Parameters, func(p Parameter) bool { return p.In == InPath && p.Name == part.Text && p.Required }) {
					t.Fatalf("%s: nothing fills {%s}", o, part.Text)
				}
			}
			mustCompile(t, arguments(in))
			if in.Body != nil {
				if _, faults := in.Body.Schema.Fit("body", jsontree.MustParse(`{"a":"1","b":[{"a":null}]}`), schema.AsBody); len(faults) > schema.MostFaults {
					t.Fatalf("%s: %d faults", o, len(faults))
				}
			}
		}
	})
}

func mustCompile(t *testing.T, text string) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	document, err := jsontree.ParseUnique([]byte(text), jsontree.MaxDepth)
	if err == nil {
		err = compiler.AddResource("urn:schema", document.Any())
	}
	if err == nil {
		_, err = compiler.Compile("urn:schema")
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}

func TestAnOverlayChangesOnlyOneOfTheParametersThatAreWrittenAlike(t *testing.T) {
	const item = `{"get":{"parameters":[{"name":"top","in":"query","schema":{"type":"integer"}}]}}`
	source := inMemory(`{"openapi":"3.0.3","paths":{"/a":` + item + `,"/b":` + item + `,"/c":` + item + `}}`)
	bound, err := overlay.Parse("bound", []byte(`{"overlay":"1.0.0","actions":[
		{"target":"$.paths['/b'].get.parameters[0].schema","update":{"maximum":3}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	source.Overlays = []*overlay.Overlay{bound}
	d, err := Load(source)
	if err != nil || len(d.Operations) != 3 {
		t.Fatal(err)
	}
	for _, op := range d.Operations {
		in, err := op.Inputs("")
		isBounded := strings.Contains(arguments(in), `"maximum":3`)
		if isBounded != (op.Path == "/b") || err != nil {
			t.Errorf("%s: got %s, %v", op, arguments(in), err)
		}
	}
}
