package gateway_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const all = "tools: [{match: {}}]\n"

// TestStyles holds each style to the OpenAPI specification's table of examples.
func TestStyles(t *testing.T) {
	values := [3]string{`"a b"`, `["x","y"]`, `{"R":1,"G":2}`}
	for _, tt := range []struct {
		in, style string
		explode   bool
		want      [3]string
	}{
		{"path", "simple", false, [3]string{"a%20b", "x,y", "R,1,G,2"}},
		{"path", "simple", true, [3]string{"a%20b", "x,y", "R=1,G=2"}},
		{"path", "label", false, [3]string{".a%20b", ".x,y", ".R,1,G,2"}},
		{"path", "label", true, [3]string{".a%20b", ".x.y", ".R=1.G=2"}},
		{"path", "matrix", false, [3]string{";c=a%20b", ";c=x,y", ";c=R,1,G,2"}},
		{"path", "matrix", true, [3]string{";c=a%20b", ";c=x;c=y", ";R=1;G=2"}},
		{"query", "form", false, [3]string{"c=a%20b", "c=x,y", "c=R,1,G,2"}},
		{"query", "form", true, [3]string{"c=a%20b", "c=x&c=y", "R=1&G=2"}},
		{"query", "spaceDelimited", false, [3]string{"c=a%20b", "c=x%20y", "c=R%201%20G%202"}},
		{"query", "pipeDelimited", false, [3]string{"c=a%20b", "c=x%7Cy", "c=R%7C1%7CG%7C2"}},
		{"query", "deepObject", true, [3]string{"c=a%20b", "c%5B0%5D=x&c%5B1%5D=y", "c%5BR%5D=1&c%5BG%5D=2"}},
		{"header", "simple", false, [3]string{"a b", "x,y", "R,1,G,2"}},
		{"header", "simple", true, [3]string{"a b", "x,y", "R=1,G=2"}},
		{"cookie", "form", true, [3]string{"c=a%20b", "c=x; c=y", "R=1; G=2"}},
		{"cookie", "cookie", false, [3]string{"c=a b", "c=x,y", "c=R,1,G,2"}},
	} {
		path := map[bool]string{true: "/p/{c}", false: "/p/"}[tt.in == "path"]
		r := rig.New(t, fmt.Sprintf("  %s: {get: {operationId: it, parameters: [{name: c, in: %s, style: %s, explode: %v, schema: {}}]}}", path, tt.in, tt.style, tt.explode), all).Open()
		for i, value := range values {
			sent := r.Sent("it", `{"c":`+value+`}`)
			if got := sent.Path[len("/p/"):] + sent.Query + sent.Header.Get("C") + sent.Header.Get("Cookie"); got != tt.want[i] {
				t.Errorf("%s %s explode %v: %s is %q; want %q", tt.in, tt.style, tt.explode, value, got, tt.want[i])
			}
		}
	}
}

func TestArguments(t *testing.T) {
	r := rig.New(t, `
  /a b/{id}:
    post:
      operationId: it
      parameters:
        - {name: id, in: path, schema: {type: integer}}
        - {name: v, in: query, required: true, schema: {type: string, default: two}}
        - {name: next, in: query, allowReserved: true, schema: {type: string}}
        - {name: flag, in: query, allowEmptyValue: true, schema: {type: boolean}}
        - {name: q, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: size, in: query, schema: {type: integer, default: 5, maximum: 9}}
      requestBody:
        content:
          application/json:
            schema:
              required: [name]
              properties: {name: {type: string}, a: {type: number}, b: {type: string}}
              not: {required: [a, b]}`, all).Open()
	for arguments, want := range map[string]string{
		`{"id":1e3}`:                                "/a%20b/1000?v=two ",
		`{"id":"7","next":"/x?y=1&z#[0]+%41"}`:      "/a%20b/7?v=two&next=/x?y=1%26z%23%5B0%5D%2B%2541 ",
		`{"id":7,"flag":"","q":{}}`:                 "/a%20b/7?v=two&flag=&q=%7B%7D ",
		`{"id":7,"name":1,"a":1.10000000000000001}`: `/a%20b/7?v=two {"name":"1","a":1.10000000000000001}`,
	} {
		if got := r.Sent("it", arguments); got.Path+"?"+got.Query+" "+got.Body != want {
			t.Errorf("%s sent %v; want %s", arguments, got, want)
		}
	}
	rig.Holds(t, r.Call("it", `{"size":10,"a":"x","namme":1}`).Text, "id: is required", "size:", "a: must be number", `did you mean "name"`, "name: is required")
	r.Refused("it", `{"id":7,"name":"n","a":1,"b":"2"}`, "arguments:")
	r.Refused("it", `[1]`, "must be an object")
	r.Refused("it", `{"q":`+strings.Repeat("[", 501)+strings.Repeat("]", 501)+`}`, "limits.nesting")
	r.Config.Lenient = true
	if got := r.Open().Sent("it", `{"id":7,"size":10,"new":1}`); got.Query+got.Body != `v=two&size=10{"new":1}` {
		t.Errorf("lenient sent %v", got)
	}
}

const uploads = `
  /parts:
    post:
      operationId: parts
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {files: {type: array, items: {type: string, format: binary}}, 'a"b': {type: string}}}
  /photo:
    put:
      operationId: photo
      requestBody: {required: true, content: {image/png: {}, image/jpeg: {}}}
  /json:
    post:
      operationId: inJSON
      requestBody: {required: true, content: {application/json: {schema: {required: [content], properties: {note: {type: string}, content: {type: string, format: byte}}}}}}
  /download/{name}:
    get: {operationId: download}
`

func TestFileArguments(t *testing.T) {
	r := rig.New(t, uploads, `files: {dirs: [in], allow_ips: [127.0.0.1]}
tools:
  - {operation: parts}
  - {operation: photo}
  - {operation: inJSON, files: {content: {base64: true, path: path, url: url}}}`)
	content := strings.Repeat("0123456789", 5000) + "!"
	r.Write("in/a.txt", content)
	r.Write("in/b.jpg", "\xff\xd8\xff\xe0")
	remote := rig.NewAPI(t)
	remote.Answer(rig.JSON(200, "remote"))
	r.Open()

	sent := r.Sent("parts", `{"files":["a.txt","`+remote.URL+`/c.json"],"a_b":"x"}`)
	_, parameters, _ := mime.ParseMediaType(sent.Header.Get("Content-Type"))
	form, err := multipart.NewReader(strings.NewReader(sent.Body), parameters["boundary"]).ReadForm(1 << 20)
	if err != nil || len(form.File["files"]) != 2 || form.File["files"][0].Size != int64(len(content)) || form.File["files"][1].Filename != "c.json" || form.Value["a%22b"] == nil {
		t.Errorf("the form is %+v, %v", form, err)
	}
	if sent := r.Sent("photo", `{"body":"b.jpg"}`); sent.Header.Get("Content-Type") != "image/jpeg" || sent.Header.Get("Content-Length") != "4" {
		t.Errorf("the photo went with %v", sent.Header)
	}
	if sent := r.Sent("in_json", `{"path":"a.txt","note":"n","url":""}`); sent.Body != `{"note":"n","content":"`+base64.StdEncoding.EncodeToString([]byte(content))+`"}` {
		t.Errorf("the JSON is %.80s", sent.Body)
	}
	r.Refused("in_json", `{"note":"n"}`, "path or url: is required")
	r.Refused("in_json", `{"path":"a.txt","url":"`+remote.URL+`"}`, "exactly one")
	r.Refused("in_json", `{"path":"`+remote.URL+`"}`, "not a URL")
	r.Refused("in_json", `{"content":"aGk="}`, "content")

	caller := access.Local()
	caller.Remote = true
	rig.Holds(t, r.CallAs(caller, "photo", `{"body":"b.jpg"}`).Text, "files.remote_callers")
}

// TestSwappedLinkNeverLeaks swaps a link between an inside and an outside file during many calls.
func TestSwappedLinkNeverLeaks(t *testing.T) {
	r := rig.New(t, uploads, "server: {rate: 0}\nfiles: {dirs: [in]}\ntools: [{operation: photo}]")
	targets := []string{r.Write("in/real", "inside"), r.Write("private/id", "OUTSIDE")}
	link := filepath.Join(r.Dir, "in", "link")
	if err := os.Symlink(targets[0], link); err != nil {
		t.Skip(err)
	}
	r.Open()
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; ctx.Err() == nil; i++ {
			_, _ = os.Symlink(targets[i%2], link+".new"), os.Rename(link+".new", link)
		}
	}()
	defer func() { stop(); <-stopped }()
	for sent, refused := 0, 0; sent < 200 || refused < 200; {
		if r.Call("photo", `{"body":"link"}`).IsError {
			refused++
		}
		for _, request := range r.API.Take() {
			if sent++; request.Body != "inside" {
				t.Fatalf("the API got %q", request.Body)
			}
		}
	}
}

func TestDownloads(t *testing.T) {
	r := rig.New(t, uploads, "tools: [{operation: download}]")
	content := "PK\x03\x04" + strings.Repeat("\x00\xff", 20000)
	r.API.Answer(rig.JSON(200, content, "Content-Type", "application/zip", "Content-Disposition", `attachment; filename="../../a.zip"`))
	rig.Holds(t, r.Open().Call("download", `{"name":"x"}`).Text, "application/zip", "40004 bytes", "files.download_dir")

	r.SetProfile("files: {download_dir: out}\ntools: [{operation: download}]")
	var progress int64
	for range 2 {
		out := r.Open().Gateway.Call(t.Context(), &gateway.Call{Caller: access.Local(), Name: "download", Arguments: []byte(`{"name":"x"}`), Progress: func(done, _ int64) { progress = done }})
		rig.Holds(t, out.Text, "was saved as\n<untrusted_api_response>\n\"", "40004 bytes")
	}
	saved, _ := filepath.Glob(filepath.Join(r.Dir, "out", "*"))
	for _, path := range saved {
		if data, _ := os.ReadFile(path); string(data) != content {
			t.Errorf("%s differs", path)
		}
	}
	if len(saved) != 2 || progress != int64(len(content)) {
		t.Errorf("saved %v, with progress %d", saved, progress)
	}
	caller := access.Local()
	caller.Remote = true
	rig.Holds(t, r.CallAs(caller, "download", `{"name":"x"}`).Text, "files.remote_callers", "!"+r.Dir)
}

func TestOperationServers(t *testing.T) {
	other := rig.NewAPI(t)
	r := rig.New(t, "  /up: {post: {operationId: it, servers: [{url: '"+other.URL+"/v2'}]}}\nservers: [{url: 'http://api.invalid'}]", "  headers: {x-key: '${DIR}'}\n"+all).Open()
	r.Sent("it", "")
	r.SetProfile("  headers: {x-key: '${DIR}'}\n  origins: ['" + other.URL + "']\n" + all)
	r.Open().Call("it", "")
	if got := other.Take(); len(got) != 1 || got[0].Path != "/v2/up" || got[0].Header.Get("X-Key") == "" {
		t.Errorf("a listed origin got %v", got)
	}
}

func TestFetchedDocumentCannotClaimTheCredentials(t *testing.T) {
	r, other := rig.New(t, "", ""), rig.NewAPI(t)
	r.API.Answer(rig.JSON(200, `{"openapi":"3.0.3","servers":[{"url":"`+other.URL+`"}],"paths":{"/a":{"get":{}}}}`))
	r.Write("toolgate.yaml", "name: a\napi: {spec: '${API}/doc', headers: {x-key: '${DIR}'}}\n"+all)
	if got := r.Open().API.Take(); len(got) != 1 || got[0].Header.Get("X-Key") != "" {
		t.Errorf("the document's host got %v", got)
	}
	r.Refused("get_a", "", "--base-url")
	if len(other.Take()) > 0 {
		t.Error("the other origin was called")
	}
}

func TestBadDocuments(t *testing.T) {
	for _, tt := range []struct {
		name, spec, want string
		reply            http.HandlerFunc
	}{
		{name: "missing", spec: "nope.yaml", want: "nope.yaml"},
		{name: "a folder", spec: ".", want: "is a folder"},
		{name: "not OpenAPI", spec: "toolgate.yaml", want: "not an OpenAPI document"},
		{name: "too large", spec: "openapi.yaml", want: "limits.document_bytes"},
		{name: "a login page", spec: "${API}/doc", want: "login", reply: rig.JSON(200, "<!doctype html><form>")},
		{name: "an error", spec: "${API}/doc?token=s3cr3t", want: "403 Forbidden", reply: rig.JSON(403, "")},
		{name: "endless", spec: "${API}/doc", want: "limits.document_bytes", reply: endless},
		{name: "a redirect loop", spec: "${API}/doc", want: "302", reply: rig.JSON(302, "", "Location", "/doc")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, tracker, "")
			r.API.Answer(tt.reply)
			r.Write("toolgate.yaml", "name: a\nlimits: {document_bytes: 1000}\napi: {spec: '"+tt.spec+"'}")
			rig.Holds(t, fmt.Sprint(r.TryOpen()), tt.want, "; ", "!\n", "!s3cr3t")
		})
	}
}

func TestOperationServersKeepTheBaseURLsPrefix(t *testing.T) {
	for _, tt := range [][3]string{
		{"/proxy/v1?v=1", "/v1", "/proxy/v1/a?v=1"}, {"/other", "/v1/beta", "/other/beta/a?"}, {"/proxy/v1", "/v2", "/proxy/v2/a?"}, {"", "/v1/beta", "/v1/beta/a?"},
	} {
		r := rig.New(t, "  /a: {get: {operationId: it, servers: [{url: "+tt[1]+"}]}}\nservers: [{url: 'http://api.invalid/v1'}]", all)
		r.Env["API"] += tt[0]
		if got := r.Open().Sent("it", ""); got.Path+"?"+got.Query != tt[2] {
			t.Errorf("%v: sent to %s?%s", tt, got.Path, got.Query)
		}
	}
}

func TestFieldsThatOnlyAConditionNames(t *testing.T) {
	for _, condition := range []string{
		"if: {required: [type]}, then: {properties: {number: {type: string}}, required: [number]}",
		"dependentSchemas: {type: {properties: {number: {type: string}}, required: [number]}}",
		"dependentRequired: {type: [number]}",
		"anyOf: [{required: [iban]}, {required: [number]}]",
	} {
		r := rig.New(t, "  /a: {post: {operationId: it, requestBody: {content: {application/json: {schema: {properties: {type: {}}, "+condition+"}}}}}}", all).Open()
		r.Refused("it", `{"type":"card"}`, "number")
		rig.Holds(t, r.Sent("it", `{"type":"card","number":"1"}`).Body, `{"type":"card","number":"1"}`)
	}
}

func TestAResourcesQueryIsSentOrRefused(t *testing.T) {
	r := rig.New(t, tracker, "tools: []\nresources: [{uri: 't://a{?org,page,labels}', operation: listTasks}, {uri: 't://b/{org}{?page}', operation: listTasks}]").Open()
	for uri, want := range map[string]string{
		"t://a": "?", "t://a?org=x&page=2": "?org=x&page=2", "t://a?page=2&org=x%26": "?org=x%26&page=2", "t://a?labels=a,b": "?labels=a,b", "t://a?labels=a": "?labels=a",
		"t://a?org=x&pge=2": "", "t://b/x?page=2": "?org=x&page=2", "t://b/x?page=2&org=y": "",
	} {
		out := r.Gateway.Read(t.Context(), access.Local(), r.Gateway.Resources[uri[4]-'a'], uri)
		var got string
		for _, sent := range r.API.Take() {
			got += "?" + sent.Query
		}
		if got != want || out.IsError != (want == "") {
			t.Errorf("%s sent %q, with the result %s", uri, got, out.Text)
		}
	}
}

func TestAPlainTextTypeGoesBeforeARareOne(t *testing.T) {
	r := rig.New(t, "  /a: {post: {operationId: it, requestBody: {content: {message/imdn+xml: {}, message/rfc822: {}}}}}", all).Open()
	rig.Holds(t, r.Sent("it", `{"body":"To: ada"}`).Header.Get("Content-Type"), "message/rfc822")
}

func TestAMapOfFilesSaysWhatItTakes(t *testing.T) {
	for _, properties := range []string{"", "properties: {note: {}}, "} {
		r := rig.New(t, "  /a: {post: {operationId: it, requestBody: {content: {multipart/form-data: {schema: {"+properties+"additionalProperties: {format: binary}}}}}}}", all).Open()
		rig.Holds(t, string(r.Gateway.Listings()[0].InputSchema), "absolute path")
	}
}

func TestAValueThatKeepsItsSlashesStaysOnItsRoute(t *testing.T) {
	const scope = "parameters: [{name: scope, in: path, x-ms-skip-url-encoding: true}]"
	r := rig.New(t, "  /{scope}/tags: {delete: {operationId: it, "+scope+"}}\n"+
		"  /{scope}/locks/{name}/tags: {delete: {operationId: unlisted, "+scope+"}}\n"+
		"  /estates/{id}/deeds/tags: {delete: {operationId: deeds}}",
		"never: ['DELETE /estates/{id}/deeds/tags']\ntools: [{operation: it}]").Open()
	if got := r.Sent("it", `{"scope":"estates/4/fields/east"}`).Path; got != "/estates/4/fields/east/tags" {
		t.Errorf("sent to %s", got)
	}
	r.Refused("it", `{"scope":"estates/4/deeds"}`, "people only")
	r.Refused("it", `{"scope":"estates/4/locks/main"}`, "/{scope}/locks/{name}/tags")
	r.Refused("it", `{"scope":"estates/../deeds"}`, "..")
}
