package openapi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

const v2, v30, v31, v32 = "swagger: '2.0'", "openapi: 3.0.3", "openapi: 3.1.1", "openapi: 3.2.0"

func operation(t *testing.T, version, path, text string) *Operation {
	t.Helper()
	return load(t, version+"\ns: {type: string}\npaths: {'"+path+"': {post: {"+text+"}}}").Operations[0]
}

func inputs(t *testing.T, version, path, text string) Inputs {
	t.Helper()
	in, err := operation(t, version, path, text).Inputs("")
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestEncodings(t *testing.T) {
	simple, reserved := Encoding{Style: "simple", Separator: ","}, Encoding{Style: "simple", Separator: ",", AllowReserved: true}
	for _, tt := range []struct {
		version, path, parameter string
		want                     Encoding
	}{
		{v30, "/", "in: query", Encoding{Style: "form", Separator: ",", Explode: true}},
		{v30, "/", "in: query, explode: false, allowReserved: true", Encoding{Style: "form", Separator: ",", AllowReserved: true}},
		{v30, "/", "in: query, style: pipeDelimited", Encoding{Style: "form", Separator: "|"}},
		{v30, "/", "in: query, content: {application/json: {}}", Encoding{MediaType: "application/json"}},
		{v30, "/{x}", "in: path, style: matrix", Encoding{Style: "matrix", Separator: ","}},
		{v30, "/{x}", "in: path, allowReserved: true", simple},
		{v31, "/{x}", "in: path, allowReserved: true", simple},
		{v32, "/{x}", "in: path, allowReserved: true", reserved},
		{v30, "/{+x}", "in: path", reserved},
		{v32, "/", "in: header, allowReserved: true", simple},
		{v32, "/", "in: cookie, style: cookie", Encoding{Style: "cookie", Separator: ",", Explode: true}},
		{v2, "/", "in: query, type: array", Encoding{Style: "form", Separator: ","}},
		{v2, "/", "in: query, type: array, collectionFormat: multi, items: {type: array, collectionFormat: tsv}", Encoding{Style: "form", Separator: ",", Inner: "\t", Explode: true}},
	} {
		if got := inputs(t, tt.version, tt.path, "parameters: [{name: x, "+tt.parameter+"}]").Parameters; len(got) != 1 || got[0].Encoding != tt.want {
			t.Errorf("%s, %s: got %+v; want %+v", tt.version, tt.parameter, got, tt.want)
		}
	}
}

func TestParametersFollowTheTemplate(t *testing.T) {
	for _, tt := range []struct{ path, parameters, want string }{
		{"/a/{id}#get", "{name: stray, in: path}", "[{/a/ false} {id true}]? path:id"},
		{"/a{?q}", "{name: q, in: query}", "[{/a false}]? query:q"},
		{"/a?op=x&k={v}", "{name: op, in: query}, {name: v, in: path}", "[{/a false}]?op=x query:k"},
		{"/a", "{name: x-a, in: header}, {name: x-a, in: query}, {name: X-A, in: header}", "[{/a false}]? query:x-a header:X-A"},
	} {
		in := inputs(t, v30, tt.path, "parameters: ["+tt.parameters+"]")
		got := fmt.Sprint(in.Path, "?", in.Query)
		for _, p := range in.Parameters {
			got += fmt.Sprint(" ", p.In, ":", p.Name)
		}
		if strings.ReplaceAll(got, ": ", ":") != tt.want {
			t.Errorf("%s: got %s; want %s", tt.path, got, tt.want)
		}
	}
}

func TestKeywordsBesideAReference(t *testing.T) {
	for version, want := range map[string]bool{v2: false, "openapi: 3": false, v30: false, v31: true, v32: true} {
		got := arguments(inputs(t, version, "/", "parameters: [{name: x, in: query, schema: {$ref: '#/s', maxLength: 3, description: Own}}]"))
		if strings.Contains(got, "maxLength") != want || !strings.Contains(got, "Own") {
			t.Errorf("%s: got %s", version, got)
		}
	}
}

func TestBodyChoice(t *testing.T) {
	content := func(types string) string { return "requestBody: {content: {" + types + "}}" }
	for _, tt := range []struct {
		version, text, wanted string
		kind                  BodyKind
		mediaType             string // "" for a refusal
	}{
		{v30, content("application/xml: {}, application/json-patch+json: {}, application/json: {}"), "", JSONBody, media.JSON},
		{v30, content("application/xml: {}, application/json: {}"), "Application/XML", TextBody, "application/xml"},
		{v30, content("application/json: {}"), "text/csv", 0, ""},
		{v30, content("'*/*': {}"), "", JSONBody, media.JSON},
		{v30, content("image/*: {}"), "", FileBody, "image/*"},
		{v31, content("application/json: {}, multipart/form-data: {schema: {properties: {f: {contentMediaType: image/png}}}}"), "", MultipartBody, media.Multipart},
		{v30, "parameters: [{name: old, in: formData}], " + content("application/json: {}"), "", JSONBody, media.JSON},
		{v2, "parameters: [{name: b, in: body}]", "", JSONBody, media.JSON},
		{v2, "parameters: [{name: f, in: formData, type: string}]", "", FormBody, media.Form},
		{v2, "parameters: [{name: f, in: formData, type: string}]", media.JSON, 0, ""},
		{v2, "parameters: [{name: f, in: formData, type: file}]", "", MultipartBody, media.Multipart},
	} {
		in, err := operation(t, tt.version, "/", tt.text).Inputs(tt.wanted)
		if (err != nil) != (tt.mediaType == "") || err == nil && (in.Body.Kind != tt.kind || in.Body.MediaType != tt.mediaType) {
			t.Errorf("%s: got %+v, %v", tt.text, in.Body, err)
		}
	}
}

func TestReplies(t *testing.T) {
	replies := operation(t, v30, "/", `responses: {
  200: {content: {text/csv: {}, application/hal+json: {schema: {type: object}}}}, 410: {$ref: '#/gone'},
  4xx: {content: {application/json: {schema: {type: array}}}}, default: {schema: {$ref: '#/s'}}}`).Replies()
	if replies.Accept != "application/hal+json" {
		t.Errorf("accepts %s", replies.Accept)
	}
	for status, want := range map[int]schema.Types{200: schema.Object, 206: schema.Object, 410: schema.Array, 500: schema.String} {
		if got := replies.Schemas(status); len(got) == 0 || !got[0].Shape().Is(want) {
			t.Errorf("%d: got %v", status, got)
		}
	}
}

func TestOverloadedPathsSendOnlyTheirRealQuery(t *testing.T) {
	for query, want := range map[string]string{"comp=list": "comp=list", "_overload=byName": "", "comp=page&Update": "comp=page", "q={q}": ""} {
		d := load(t, v2+"\nx-ms-paths: {'/a?"+query+"': {get: {}}}")
		if in, err := d.Operations[0].Inputs(""); err != nil || in.Query != want {
			t.Errorf("%s: got %q, %v; want %q", query, in.Query, err, want)
		}
	}
}

func TestSlashSegments(t *testing.T) {
	const marked = "parameters: [{name: s, in: path, x-ms-skip-url-encoding: true}, {name: q, in: query, x-ms-skip-url-encoding: true}]"
	for path, want := range map[string]string{"/{s}/b/{id}": "[0]", "/a/{id}/{s}:run": "[2]", "/a/{+x}/{s}": "[1 2]", "/a/{id}": "[]"} {
		if got := fmt.Sprint(operation(t, v2, path, marked).SlashSegments()); got != want {
			t.Errorf("%s: got %s; want %s", path, got, want)
		}
	}
}

func TestDeclaredReplyHeaders(t *testing.T) {
	replies := operation(t, v30, "/", "responses: {200: {}, 2XX: {headers: {X-Id: {}}}, default: {headers: {X-Why: {}}}}").Replies()
	if got := fmt.Sprint(replies.Headers(200), replies.Headers(204), replies.Headers(404)); got != "[] [X-Id] [X-Why]" {
		t.Errorf("got %s", got)
	}
}
