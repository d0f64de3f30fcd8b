package request_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/tool/tooltest"
)

// selectTools applies a profile's entry, given by its keys, to a document of one operation.
func selectTools(t testing.TB, route, operation, entry string) *tool.Set {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	paths := fmt.Sprintf("  '%s': {%s: {operationId: it, %s}}", path, strings.ToLower(method), operation)
	return tooltest.New(t, paths+components, "tools: [{operation: it, "+entry+"}]").Set
}

const components = `
components:
  schemas:
    Bed:
      required: [name, watered]
      properties:
        name: {type: string}
        watered: {type: boolean, default: true}
        soil: {required: [kind], properties: {kind: {enum: [clay]}, next: {$ref: '#/components/schemas/Bed'}}}
        rows: {items: {required: [crop], properties: {crop: {type: string}, note: {type: string}}}}
    Plant:
      required: [kind]
      properties: {kind: {type: string}, owner: {type: string}}
      additionalProperties: false
      discriminator: {propertyName: kind, mapping: {climber: '#/components/schemas/Vine'}}
    Vine: {allOf: [{$ref: '#/components/schemas/Plant'}, {required: [height], properties: {height: {type: integer}}}]}
    Tree: {allOf: [{$ref: '#/components/schemas/Plant'}, {properties: {girth: {type: number}}}]}
`

const bed = "{$ref: '#/components/schemas/Bed'}"

func newTool(t testing.TB, route, operation, entry string) *tool.Tool {
	t.Helper()
	set := selectTools(t, route, operation, entry)
	if len(set.Tools) != 1 {
		t.Fatalf("no tool: %q %q", set.Faults, set.Defects)
	}
	return set.Tools[0]
}

func body(mediaType, content string) string {
	return "requestBody: {content: {'" + mediaType + "': {schema: " + content + "}}}"
}

// send returns what a call would send and its notes, or else "refused:" and its faults.
func send(t testing.TB, it *tool.Tool, arguments string) string {
	t.Helper()
	r, err := request.Build(it, jsontree.MustParse(arguments), false)
	if err != nil {
		return "refused: " + err.Error()
	}
	text := strings.TrimSuffix(r.Path+"?"+r.Query, "?")
	payload, err := r.Open(nil)
	if err != nil {
		t.Fatal(err)
	}
	if payload != nil {
		content, _ := io.ReadAll(payload.Reader())
		if int64(len(content)) != payload.Length {
			t.Errorf("the body has %d bytes, not %d", len(content), payload.Length)
		}
		text += " " + string(content)
	}
	for _, note := range r.Notes {
		text += " | " + note
	}
	return text
}

// expect compares what each call sends. A wanted text that ends in … is a prefix.
func expect(t *testing.T, it *tool.Tool, calls map[string]string) {
	t.Helper()
	for arguments, want := range calls {
		got := send(t, it, arguments)
		prefix, isPrefix := strings.CutSuffix(want, "…")
		if got != want && (!isPrefix || !strings.HasPrefix(got, prefix)) {
			t.Errorf("%s\n got %q\nwant %q", arguments, got, want)
		}
	}
}

func advertised(it *tool.Tool, keys ...string) string {
	return jsontree.MustParse(string(it.InputSchema(schema.Style{Budget: 4800, Description: 200}))).Get(keys...).String()
}

const (
	noNull  = " | Not sent, since the API's document allows no null there: "
	noEmpty = " | Not sent, since the request has no way to say an empty value there: "
	filters = `parameters: [
    {name: ids, in: query, schema: {type: array}},
    {name: yard, in: query, schema: {type: string}},
    {name: flag, in: query, allowEmptyValue: true},
    {name: f, in: query, style: deepObject, schema: {type: object}},
    {name: q, in: query, content: {application/json: {}}}]`
)

func TestAWriteDoesNotLoseAnEmptyFilter(t *testing.T) {
	expect(t, newTool(t, "DELETE /a", filters, ""), map[string]string{
		`{"ids":[]}`:             "refused: ids: is empty…",
		`{"ids":"[]"}`:           "refused: ids: is empty…",
		`{"ids":[null]}`:         "refused: ids: is empty…",
		`{"yard":""}`:            "refused: yard: is empty…",
		`{"f":{}}`:               "refused: f: is empty…",
		`{"f":{"a":1,"ids":[]}}`: "refused: f: is empty…",
		`{"flag":"","q":[]}`:     "/a?flag=&q=%5B%5D",
		`{"yard":null}`:          "/a" + noNull + "yard.",
		`{"ids":[1,null]}`:       "/a?ids=1" + noNull + "ids[1].",
	})
}

func TestAReadTakesAnEmptyFilterForNone(t *testing.T) {
	calls := map[string]string{`{"ids":[],"yard":"","f":{},"q":null}`: "/a"}
	expect(t, newTool(t, "GET /a", filters, ""), calls)
	expect(t, newTool(t, "POST /a", filters, "hints: {read_only: true}"), calls)
	expect(t, newTool(t, "GET /a", "parameters: [{name: ids, in: query, required: true, schema: {type: array}}]", ""),
		map[string]string{`{"ids":[]}`: "refused: ids: is empty…"})
}

func TestFixedValuesGoFirst(t *testing.T) {
	expect(t, newTool(t, "GET /a", filters, "fixed: {f.owner: me}"), map[string]string{
		`{"ids":[1],"f":{"a":2}}`: "/a?f%5Bowner%5D=me&f%5Ba%5D=2&ids=1",
	})
	const fields = "{properties: {ids: {type: array}, owner: {type: string}}}"
	expect(t, newTool(t, "POST /a", body("application/x-www-form-urlencoded", fields), "fixed: {owner: me}"), map[string]string{
		`{"ids":[1,2]}`: "/a owner=me&ids=1&ids=2",
	})
	expect(t, newTool(t, "POST /a", body("multipart/form-data", fields), "fixed: {owner: me}"), map[string]string{
		`{"ids":[1]}`: "/a --boundary\r\nContent-Disposition: form-data; name=\"owner\"…",
	})
}

func TestAWriteNamesWhatItDrops(t *testing.T) {
	expect(t, newTool(t, "PUT /a", body("application/json", bed), ""), map[string]string{
		`{"name":"n","soil":null}`:                              `/a {"name":"n","watered":true}` + noNull + "soil.",
		`{"name":"n","rows":[{"note":null,"crop":1}]}`:          `/a {"name":"n","rows":[{"crop":"1"}],"watered":true}` + noNull + "rows[0].note.",
		`{"name":"n","rows":"[{\"crop\":\"\",\"note\":null}]"}`: `/a {"name":"n","rows":[{"crop":""}],"watered":true}` + noNull + "rows[0].note.",
	})
	expect(t, newTool(t, "POST /a", body("application/x-www-form-urlencoded", "{properties: {a: {}, b: {}, c: {}}}"), ""), map[string]string{
		`{"a":null,"b":[],"c":{"d":null}}`: "/a c=%7B%22d%22%3Anull%7D" + noNull + "a." + noEmpty + "b.",
	})
}

func TestAPatchChangesOnlyWhatItNames(t *testing.T) {
	const nested = "{properties: {a: {type: string}, in: {properties: {b: {type: string}}}}}"
	expect(t, newTool(t, "PATCH /a", body("application/json", nested), ""), map[string]string{
		`{"a":null}`:                "refused: a: cannot be null…",
		`{"in":{"b":null}}`:         "refused: in.b: cannot be null…",
		`{"a":"x","in":{"b":null}}`: `/a {"a":"x","in":{}}` + noNull + "in.b.",
	})
	expect(t, newTool(t, "PATCH /a", body("application/json", nested), "arguments: {a: {nullable: true}}"), map[string]string{
		`{"a":null}`: `/a {"a":null}`,
	})
	expect(t, newTool(t, "PATCH /a", body("application/json", bed), ""), map[string]string{`{"name":"n"}`: `/a {"name":"n"}`})
}

func TestMergePatch(t *testing.T) {
	for _, mediaType := range []string{"application/merge-patch+json", "application/strategic-merge-patch+json; charset=utf-8"} {
		it := newTool(t, "PATCH /a", body(mediaType, bed), "")
		expect(t, it, map[string]string{
			`{"name":null}`: `/a {"name":null}`,
			`{"soil":{"kind":null,"next":{"soil":{"next":{"name":null}}}}}`: `/a {"soil":{"kind":null,"next":{"soil":{"next":{"name":null}}}}}`,
			`{"soil":{"kind":"sand"}}`:                                      "refused: soil.kind: must be one of…",
			`{"rows":[{}]}`:                                                 "refused: rows[0].crop: is required…",
		})
		if got := advertised(it, "properties", "watered"); got != `{"type":["boolean","null"]}` {
			t.Errorf("watered is offered as %s", got)
		}
		if got := advertised(it, "properties", "soil", "properties", "kind", "enum"); got != `["clay",null]` {
			t.Errorf("the kinds of soil are %s", got)
		}
	}
	mistyped := newTool(t, "PATCH /a", body("application/json", bed), "body_type: application/merge-patch+json")
	expect(t, mistyped, map[string]string{`{"name":null}`: `/a {"name":null}`})
	if got := mistyped.Inputs.Body.MediaType; got != "application/merge-patch+json" {
		t.Errorf("the body is sent as %s", got)
	}
	union := newTool(t, "PATCH /a", body("application/merge-patch+json", "{oneOf: ["+bed+", {required: [x], properties: {x: {}}}]}"), "")
	expect(t, union, map[string]string{`{"body":{"name":null}}`: `/a {"name":null}`})
}

func TestJSONPatch(t *testing.T) {
	const (
		operations = `[{"op":"add","path":"/a","value":null},{"op":"add","path":"/b","value":7}]`
		operation  = "{properties: {op: {type: string}, path: {type: string}, value: {type: object}}}"
	)
	for _, content := range []string{"{type: object}", "{}", bed, operation, "{items: " + operation + "}"} {
		expect(t, newTool(t, "PATCH /a", body("application/json-patch+json", content), ""), map[string]string{
			`{"body":` + operations + `}`: "/a " + operations,
			`{"body":{"op":"add"}}`:       "refused: body: must be array…",
		})
	}
	// Some generators give the type to every body.
	expect(t, newTool(t, "POST /a", body("application/json-patch+json", bed), ""), map[string]string{
		`{"name":"n"}`: `/a {"name":"n","watered":true}`,
	})
}

func TestJSONLines(t *testing.T) {
	const line = "{properties: {a: {type: integer}}}"
	for _, operation := range []string{
		body("application/x-ndjson", "{items: "+line+"}"),
		body("application/jsonl", line),
		"requestBody: {content: {application/jsonl: {itemSchema: " + line + "}}}",
	} {
		expect(t, newTool(t, "POST /a", operation, ""), map[string]string{
			`{"body":[{"a":"1"},{"b":"x\ny"}]}`: "/a {\"a\":1}\n{\"b\":\"x\\ny\"}\n",
			`{"body":"[{\"a\":1}]"}`:            "/a {\"a\":1}\n",
			`{"body":"{\"a\":1}\n{\"a\":2}"}`:   "/a {\"a\":1}\n{\"a\":2}",
			`{"body":[{"a":"x"}]}`:              "refused: body[0].a: must be integer…",
		})
	}
	expect(t, newTool(t, "POST /a", body("application/json-seq", "{type: string}"), ""), map[string]string{
		`{"body":[1,2]}`: "/a \x1e1\n\x1e2\n",
		`{"body":"[1]"}`: "/a [1]",
	})
}

func TestAMultipartArrayHasAPartForEachItem(t *testing.T) {
	it := newTool(t, "POST /a", `requestBody: {content: {multipart/form-data: {
    schema: {properties: {rows: {items: {type: object}}}}, encoding: {rows: {contentType: application/json}}}}}`, "")
	const head = "--boundary\r\nContent-Disposition: form-data; name=\"rows\"\r\nContent-Type: application/json\r\n\r\n"
	expect(t, it, map[string]string{`{"rows":[{"a":1},{}]}`: "/a " + head + "{\"a\":1}\r\n" + head + "{}\r\n--boundary--\r\n"})
}

func TestAnUploadOfNothingIsRefused(t *testing.T) {
	expect(t, newTool(t, "PUT /a", body("image/png", "{}"), ""), map[string]string{`{"body":" "}`: "refused: body: is empty…"})
	form := body("multipart/form-data", "{required: [all], properties: {one: {type: string, contentEncoding: binary}, all: {items: {format: binary}}}}")
	expect(t, newTool(t, "POST /a", form, ""), map[string]string{
		`{"one":"","all":["/x"]}`: "refused: one: is empty…",
		`{"all":[]}`:              "refused: all: is empty…",
	})
	expect(t, newTool(t, "PUT /a", body("image/png", "{}"), "files: {body: {path: path, url: url}}"), map[string]string{
		`{"path":"","url":"https://a.test/x"}`: `/a <the file "https://a.test/x">`,
		`{"path":"/x","url":""}`:               `/a <the file "/x">`,
		`{"path":"","url":""}`:                 "refused: path or url: is empty; give a file's path or URL",
		`{"path":null,"url":""}`:               "refused: path or url: is empty; give a file's path or URL",
	})
}

func TestSubtypes(t *testing.T) {
	plant := body("application/json", "{$ref: '#/components/schemas/Plant'}")
	it := newTool(t, "POST /a", plant, "")
	expect(t, it, map[string]string{
		`{"body":{"kind":"climber","height":"3"}}`: `/a {"kind":"climber","height":3}`,
		`{"body":{"kind":"Tree","girth":1.5}}`:     `/a {"kind":"Tree","girth":1.5}`,
		`{"body":{"kind":"climber"}}`:              "refused: body.height: is required…",
		`{"body":{"kind":"Tree","height":3}}`:      "refused: body.height: is not a known field…",
	})
	const (
		vine = `{"type":"object","properties":{"kind":{"type":"string","enum":["climber"]},"height":{"type":"integer"}},"required":["height"]}`
		tree = `{"type":"object","properties":{"kind":{"type":"string","enum":["Tree"]},"girth":{"type":"number"}}}`
	)
	if got := advertised(it, "properties", "body", "anyOf"); got != "["+vine+","+tree+"]" {
		t.Errorf("the subtypes are %s", got)
	}
	for _, style := range []schema.Style{{Budget: 4800, Gemini: true}, {Budget: 300}} {
		got := string(it.InputSchema(style))
		if !strings.Contains(got, `kind is one of \"climber\" (with height), \"Tree\" (with girth).`) || !strings.Contains(got, "owner") {
			t.Errorf("%+v gives %s", style, got)
		}
	}
	guarded := newTool(t, "POST /a", plant, "omit: [height], arguments: {kind: {enum: [climber]}}")
	if got := advertised(guarded); strings.Contains(got, "height") || strings.Contains(got, "girth") {
		t.Errorf("a guarded tool offers %s", got)
	}
	union := newTool(t, "POST /a", body("application/json", `{oneOf: [{$ref: '#/components/schemas/Vine'}, {$ref: '#/components/schemas/Tree'}],
    discriminator: {propertyName: kind, mapping: {ivy: Vine}}}`), "")
	if got := advertised(union); !strings.Contains(got, `kind is \"ivy\".`) || !strings.Contains(got, `kind is \"Tree\".`) {
		t.Errorf("a union offers %s", got)
	}
}

func TestPathValues(t *testing.T) {
	expect(t, newTool(t, "GET /{scope}/b", "parameters: [{name: scope, in: path, x-ms-skip-url-encoding: true}]", ""), map[string]string{
		`{"scope":"a/b c?d#e%2F"}`: "/a/b%20c%3Fd%23e%252F/b",
		`{"scope":""}`:             "refused: scope: is part of the path…",
	})
	expect(t, newTool(t, "GET /{a}/{b}", "", "empty_last_segment: true"), map[string]string{
		`{"a":"x","b":""}`: "/x/",
		`{"a":"x"}`:        "/x/",
		`{"a":"","b":"y"}`: "refused: a: is part of the path…",
	})
}

func TestAWrongDocumentCostsOneLine(t *testing.T) {
	const hint = "\n- (If the API does take this, the operator can set lenient or parameters on this tool.)"
	operation := body("application/json", "{properties: {content: {type: string}}}")
	expect(t, newTool(t, "PUT /a", operation, ""), map[string]string{
		`{"content":{}}`: "refused: content: must be string, not object" + hint,
		`{"hash":1}`:     "refused: hash: is not an argument of this tool; it takes content" + hint,
		`{"contnet":""}`: `refused: contnet: is not an argument of this tool; did you mean "content"?`,
	})
	expect(t, newTool(t, "PUT /a", operation, "arguments: {content: {maxLength: 1, description: One letter.}}"), map[string]string{
		`{"content":"ab"}`: "refused: content: must have at most 1 characters (One letter.)",
	})
	expect(t, newTool(t, "PUT /a", operation, "lenient: true"), map[string]string{`{"content":{},"x":1}`: `/a {"content":{},"x":1}`})
	expect(t, newTool(t, "PUT /a", operation, "parameters: {hash: {type: integer}, v: , x: {in: body}, content: {in: body, type: object}}"), map[string]string{
		`{"hash":"1","v":2,"x":[],"content":"c"}`: `/a?hash=1&v=2 {"x":[],"content":"c"}`,
	})
	expect(t, newTool(t, "POST /a", "", "parameters: {x: {in: body, required: true}, v: {}}, fixed: {v: two}"), map[string]string{
		`{"x":1}`: `/a?v=two {"x":1}`,
		`{}`:      "refused: x: is required",
	})
	for _, entry := range []string{"{Authorization: {in: header}}", "{_method: {}}", "{'a b': {in: header}}", "{x: {in: body}}"} {
		set := selectTools(t, "PUT /a", body("text/plain", "{}"), "parameters: "+entry)
		if len(set.Tools) != 0 || !strings.Contains(strings.Join(set.Faults, ""), "parameters: ") {
			t.Errorf("%s gives the faults %q", entry, set.Faults)
		}
	}
}

func TestClientsOwnArgumentsAreNotSent(t *testing.T) {
	expect(t, newTool(t, "POST /a", body("application/json", "{properties: {a: {}}, additionalProperties: true}"), ""), map[string]string{
		`{"a":1,"wait_for_previous":true}`:    `/a {"a":1}`,
		`{"a":1,"toolCallId":"x","action":1}`: `/a {"a":1}`,
		`{"a":1,"action":1}`:                  `/a {"a":1,"action":1}`,
	})
}

func TestANameInAnotherScriptIsTold(t *testing.T) {
	it := newTool(t, "GET /a", "parameters: [{name: 城市, in: query, description: Where.}]", "")
	if got := advertised(it, "properties", "value", "description"); got != `"Where. The API calls this 城市."` {
		t.Errorf("got %s", got)
	}
	expect(t, it, map[string]string{`{"value":1}`: "/a?%E5%9F%8E%E5%B8%82=1"})
}

// TestNothingLeavesAWriteUnsaid gives random values to a write. Each must be sent, refused or named in a note.
func TestNothingLeavesAWriteUnsaid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := strings.Fields(`null "" [] {} [null] [[]] {"k":null} {"k":[]} "x" 0 false [1] {"k":1} "null" "[]"`)
	schemas := []string{"{}", "{type: string}", "{type: array}", "{type: object}", "{properties: {k: {type: integer}}}", "{type: [integer, 'null']}"}
	styles := []string{"explode: true", "explode: false", "style: deepObject", "content: {application/json: {}}"}
	mediaTypes := []string{"application/json", "application/merge-patch+json", "application/x-www-form-urlencoded"}
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	for range 150 {
		operation := "parameters: [{name: q, in: query, " + pick(styles) + ", schema: " + pick(schemas) + "}], " +
			body(pick(mediaTypes), "{properties: {b: "+pick(schemas)+"}}")
		it := newTool(t, "POST /a", operation, "")
		for _, value := range values {
			for _, name := range []string{"q", "b"} {
				got := send(t, it, `{"`+name+`":`+value+`}`)
				if strings.TrimSpace(got) == "/a" || got == "/a {}" {
					t.Errorf("%s\nloses %s: %s without a word", operation, name, value)
				}
			}
		}
	}
}

// BenchmarkLargeCall builds and encodes 1 MB of arguments, as records with many kinds of bounds and as one text.
func BenchmarkLargeCall(b *testing.B) {
	it := newTool(b, "PUT /a", body("application/json", `{properties: {name: {type: string}, rows: {items: {
    required: [code, count], additionalProperties: false, properties: {
    code: {type: string, pattern: '^[A-Z]{2}-[0-9]+$'}, count: {type: integer, minimum: 0, maximum: 1000},
    price: {type: number, multipleOf: 0.25}, state: {enum: [open, closed]},
    tags: {uniqueItems: true, items: {type: string, maxLength: 20}},
    place: {oneOf: [{type: string}, {required: [shelf], properties: {shelf: {type: integer}, note: {type: string}}}]}}}}}}`), "")
	row := `{"code":"AB-000123","count":123,"price":33.25,"state":"open","tags":["red","tag123"],` +
		`"place":{"shelf":3,"note":"Sown late, under glass, and moved outside after the last frost."}}`
	for name, arguments := range map[string]string{
		"records": `{"name":"n","rows":[` + strings.Repeat(row+",", 1<<20/len(row)) + row + `]}`,
		"text":    `{"name":"` + strings.Repeat(`A line of \"prose\" in a long file.\n`, 1<<20/37) + `"}`,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r, err := request.Build(it, jsontree.MustParse(arguments), false)
				if err != nil {
					b.Fatal(err)
				}
				if _, err := r.Open(nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
