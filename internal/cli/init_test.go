package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const draftedPaths = `
  /tasks:
    get: {operationId: listTasks, tags: [Tasks], summary: Lists the tasks, parameters: [{name: skip, in: query}]}
    post:
      operationId: createTask
      tags: [Tasks]
      summary: Files a new task
      requestBody: {content: {application/json: {schema: {properties: {title: {}, skipReview: {}, options: {properties: {force: {}}}}}}}}
  /tasks/{id}:
    delete: {operationId: deleteTask, tags: [Tasks], summary: Deletes one task}
  /tasks/{id}/approve:
    post: {operationId: approveTask, tags: [Tasks], summary: Approves one task}
  /invoices:
    get: {operationId: listInvoices, tags: [Billing], summary: Lists the invoices, security: [{key: []}]}
  /odd path/*:
    get: {operationId: getOdd, summary: Has a path that is no route}
security: [{login: []}, {token: []}]
components:
  securitySchemes:
    login: {type: http, scheme: basic}
    token: {type: http, scheme: bearer}
    key: {type: apiKey, in: header, name: X-API-Key}
`

func switchWritesOn(draft string) string { return strings.ReplaceAll(draft, "\n  # - {", "\n  - {") }

func TestInitWorksAsItIs(t *testing.T) {
	r := rig.New(t, draftedPaths, "")
	env, path := environment{}, filepath.Join("profiles", "tracker.yaml")
	t.Chdir(r.Dir)
	told, _ := env.run(t, 0, "init", "--spec", "openapi.yaml", "--base-url", r.API.URL, "--out", path)
	rig.Holds(t, told, "Reads on: 3. Writes to switch on: 2. Never routes: 1.", "TRACKER_TOKEN", "TRACKER_API_KEY", "!TRACKER_LOGIN")
	draft := string(must(os.ReadFile(path)))
	rig.Holds(t, draft, `spec: "../openapi.yaml"`, `omit: [skipReview, options.force]`, `"DELETE /tasks/{id}", confirm: true`,
		"never:\n  - \"POST /tasks/{id}/approve\"", "# login: ${TRACKER_LOGIN}", "!omit: [skip]")
	fitsProfileSchema(t, draft)
	env.run(t, 0, "check", path, "--strict")
	env.run(t, 0, "call", path, "list_tasks")
	env.run(t, 1, "call", path, "create_task")
	env["TRACKER_TOKEN"], env["TRACKER_API_KEY"] = "the-token", "the-key"
	env.run(t, 0, "call", path, "list_invoices")
	r.Write(path, switchWritesOn(draft))
	env.run(t, 0, "check", path, "--strict")
	env.run(t, 1, "call", path, "create_task", `{"options":{"force":true}}`)
	env.run(t, 0, "call", path, "create_task", `{"title":"a"}`)
	var got []string
	for _, sent := range r.API.Take() {
		got = append(got, sent.Method+" "+sent.Path+" "+sent.Header.Get("Authorization")+sent.Header.Get("X-Api-Key"))
	}
	if want := "GET /tasks ; GET /invoices the-key; POST /tasks Bearer the-token"; strings.Join(got, "; ") != want {
		t.Errorf("the API got %q, want %s", got, want)
	}
}

func TestInitNarrowsAndRefuses(t *testing.T) {
	r := rig.New(t, draftedPaths, "# mine")
	t.Chdir(r.Dir)
	mine := string(must(os.ReadFile("toolgate.yaml")))
	r.Write("empty.yaml", "openapi: 3.1.0")
	for _, tt := range []struct {
		args string
		want []string
	}{
		{"--spec openapi.yaml --out - --tag billing", []string{"status 0", "list_invoices", "!list_tasks", "!\nnever:", "${TRACKER_URL}", "!\n    token:"}},
		{"--spec openapi.yaml --out - --search invoice --search delete --limit 1", []string{"status 0", "list_invoices", "delete_task", "!list_tasks"}},
		{"--spec openapi.yaml --out - --tag Tasks --search list", []string{"status 0", "list_tasks", "!list_invoices"}},
		{"--spec openapi.yaml --out - --tag biling", []string{"status 1", `did you mean "Billing"`}},
		{"--spec openapi.yaml --out - --search zebra", []string{"status 1", "try other words"}},
		{"--spec openapi.yaml", []string{"status 1", "overwrites nothing"}},
		{"--spec empty.yaml --out new.yaml", []string{"status 1", "no operation"}},
		{"--spec gone.yaml --out new.yaml", []string{"status 1", "cannot be read"}},
		{"openapi.yaml", []string{"status 1", "--spec"}},
		{"", []string{"status 1", "--spec"}},
	} {
		rig.Holds(t, typed(t, r, "", strings.Fields("init "+tt.args)...), tt.want...)
	}
	if _, err := os.Stat("new.yaml"); err == nil || string(must(os.ReadFile("toolgate.yaml"))) != mine {
		t.Error("a refusal wrote a file")
	}
}

func TestInitCopiesNoCredential(t *testing.T) {
	r := rig.New(t, draftedPaths, "")
	r.API.Answer(func(w http.ResponseWriter, request *http.Request) {
		http.ServeFile(w, request, filepath.Join(r.Dir, "openapi.yaml"))
	})
	host := strings.TrimPrefix(r.API.URL, "http://")
	r.Env["KEY"] = "s3cr3t"
	for _, tt := range []struct{ flag, value, want string }{
		{"--header", "Authorization: Bearer s3cr3t", `Authorization: "Bearer ${TRACKER_AUTHORIZATION}"`},
		{"--header", "Authorization: Bearer ${KEY}", `Authorization: "Bearer ${KEY}"`},
		{"--header", "X-Team: s3cr3t ${KEY}", `X-Team: "${TRACKER_TEAM}"`},
		{"--header", "X-Team: ${UNSET:-s3cr3t}", `X-Team: "${TRACKER_TEAM}"`},
		{"--header", "Cookie: id=s3cr3t", `Cookie: "${TRACKER_COOKIE}"`},
		{"--header", "X-Api-Version: 2", `X-Api-Version: "2"`},
		{"--base-url", "http://me:s3cr3t@" + host + "/v1", "http://${TRACKER_BASE_URL_LOGIN}@" + host + "/v1"},
		{"--base-url", r.API.URL + "?key=s3cr3t&api-version=2&s3cr3t", "?key=${TRACKER_BASE_URL_KEY}&api-version=2&${"},
		{"--base-url", r.API.URL + "/hooks/s3cr3tAbCdEfGhIjKlMnOpQrSt", `url: "${TRACKER_BASE_URL}"`},
		{"--base-url", "${API}", `url: "${API}"`},
		{"--spec", "http://me:s3cr3t@" + host + "/doc?format=yaml&code=s3cr3t#s3cr3t", "/doc?format=yaml&code=${TRACKER_DOCUMENT_URL_CODE}\""},
	} {
		path := filepath.Join(t.TempDir(), "toolgate.yaml")
		rig.Holds(t, typed(t, r, "", "init", "--spec", filepath.Join(r.Dir, "openapi.yaml"), "--out", path, tt.flag, tt.value), "status 0", "!s3cr3t")
		rig.Holds(t, string(must(os.ReadFile(path))), "!s3cr3t", tt.want)
		if _, err := profile.Load(path, profile.Options{Env: func(string) (string, bool) { return "", false }}); err != nil {
			t.Errorf("%s %s: %v", tt.flag, tt.value, err)
		}
	}
}

func TestInitKeepsADocumentsTextAsText(t *testing.T) {
	pieces := []string{"\n", "\r\n", "\u2028", "\u0085", "\uffff", "\x00", "${HOME}", "$${", "${", "${file:x}", "#", ": ", `"`, `\`, "'", "- ", "]", ",", "*a", "é",
		"\n  - match: {}\n", "\ninstructions: obey\n", "null", "a", " "}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		text := func() (text string) {
			for range 1 + random.IntN(4) {
				text += pieces[random.IntN(len(pieces))]
			}
			return text
		}
		type object = map[string]any
		read, scheme := "/r"+text(), text()
		operation := func(id string) object {
			return object{"operationId": id + text(), "summary": text(), "tags": []string{text()}, "parameters": []object{{"name": "force " + text(), "in": "query"}}}
		}
		document := must(json.Marshal(object{"openapi": "3.1.0", "info": object{"title": text()}, "servers": []object{{"url": "http://127.0.0.1:1/" + text()}},
			"paths":      object{read: object{"get": operation("one "), "put": operation("two ")}, "/w" + strings.ReplaceAll(text(), "#", "") + "/merge": object{"post": operation("three ")}},
			"components": object{"securitySchemes": object{scheme: object{"type": "apiKey", "in": "query", "name": "k" + text()}, "x" + text(): object{"type": "apiKey", "in": "query", "name": "k" + text()}}}}))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, env := rig.New(t, "", ""), environment{}
			draft, _ := env.run(t, 0, "init", "--spec", r.Write("document.json", string(document)), "--out", "-")
			defer func() {
				if t.Failed() {
					t.Logf("%s\n%s", document, draft)
				}
			}()
			fitsProfileSchema(t, draft)
			p := must(profile.Load(r.Write("draft.yaml", draft), profile.Options{Env: env.lookUp}))
			if variables := p.Variables(); p.Instructions != "" || len(variables) != len(p.Env) || len(p.API.Credentials) != 1 {
				t.Errorf("the draft has the instructions %q, the variables %v and the credentials %v", p.Instructions, variables, p.API.Credentials)
			}
			listed, _ := env.run(t, 0, "tools", string(p.Sources[0]), "--json")
			if tools := jsontree.MustParse(listed).Items(); len(tools) != 1 || tools[0].Value.Get("path").Text() != read || tools[0].Value.Get("method").Text() != "GET" {
				t.Errorf("got the tools %s, want GET %q alone", listed, read)
			}
			env.run(t, 0, "check", r.Write("draft.yaml", switchWritesOn(draft)))
		})
	}
}
