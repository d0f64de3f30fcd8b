package cli_test

import (
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// drafted writes the draft of a rig's document over its profile, and returns it once it has passed check.
func drafted(t *testing.T, r *rig.Rig, flags ...string) string {
	t.Helper()
	args := []string{"init", "--spec", filepath.Join(r.Dir, "openapi.yaml"), "--base-url", r.API.URL, "--out", "-"}
	draft, _ := environment(r.Env).run(t, 0, append(args, flags...)...)
	r.Write("toolgate.yaml", draft)
	fitsProfileSchema(t, draft)
	environment(r.Env).run(t, 0, "check", r.Profile())
	return draft
}

func TestInitJudgesEachOperation(t *testing.T) {
	const on, off = "  - {", "  # - {"
	query := func(name, more string) string {
		return "{parameters: [{name: " + name + ", in: query, " + more + "}]}"
	}
	for _, tt := range []struct{ route, operation, state, want string }{
		{"GET /pods/{name}/exec", "{}", off, "confirm: true"},
		{"GET /pods/{name}/attach", "{}", off, "confirm: true"},
		{"GET /pods/{name}/portforward", "{}", off, "confirm: true"},
		{"GET /nodes/{name}/proxy/{rest}", "{}", off, "confirm: true"},
		{"GET /machines/{id}/serial", "{operationId: connectSerial}", off, "confirm: true"},
		{"GET /tasks/{id}/delete", "{}", off, "confirm: true"},
		{"GET /executions/{id}/attachments", "{}", on, ""},

		{"GET /secret/data/{path}", "{}", off, "may give secrets"},
		{"GET /database/creds/{role}", "{}", off, "may give secrets"},
		{"GET /accounts/{id}/api-keys", "{}", off, "may give secrets"},
		{"GET /locker/{name}", "{summary: Retrieve the secret at a place}", off, "may give secrets"},
		{"GET /transit/export/{name}", "{tags: [secrets]}", off, "may give secrets"},
		{"POST /secrets/search", "{summary: Search them}", off, "may give secrets"},
		{"GET /sys/raw/{name}", "{}", off, "memory or storage"},
		{"GET /auth/logout", "{}", off, ""},
		{"GET /secret/metadata/{name}", "{tags: [secrets]}", on, ""},
		{"GET /users/{id}/keys", "{summary: Lists public keys}", on, ""},
		{"GET /repos/{id}/raw/{name}", "{}", on, ""},

		{"GET /blocks", query("include_secrets", "schema: {type: boolean}"), on, "omit: [include_secrets]"},
		{"GET /blocks", query("WithDecryption", "schema: {type: boolean, default: true}"), on, "fixed: {WithDecryption: false}"},
		{"GET /blocks", query("reveal", "required: true, schema: {type: boolean}"), on, "fixed: {reveal: false}"},
		{"GET /blocks", query("maskSecrets", "schema: {type: boolean}"), on, "fixed: {maskSecrets: true}"},
		{"GET /blocks", query("expand", "schema: {type: array, items: {enum: [owner, secrets]}}"), on, "omit: [expand]"},
		{"GET /blocks", query("reveal", "required: true, schema: {type: string}"), off, "may give secrets"},
		{"GET /blocks", query("list", "required: true, schema: {type: string, enum: ['true']}"), on, `fixed: {list: "true"}`},
		{"GET /blocks", query("v", "required: true, schema: {const: 2}"), on, "fixed: {v: 2}"},
		{"GET /blocks", query("list", "schema: {enum: [a]}"), on, "!fixed"},
		{"GET /files/{path}", "{}", on, "empty_last_segment: true"},

		{"POST /runs/filter", "{summary: Read Runs}", on, "hints: {read_only: true}"},
		{"POST /runs:search", "{operationId: searchRuns}", on, "hints: {read_only: true}"},
		{"POST /runs/search", "{}", off, "hints: {read_only: true}"},
		{"POST /rpc/Clusters", "{operationId: DescribeClusters}", off, "hints: {read_only: true}"},
		{"POST /rpc/Cluster", "{operationId: GetOrCreateCluster}", off, "!read_only"},
		{"POST /sql/query", "{summary: Returns the rows}", off, "may do more than read"},
		{"POST /runs/search", "{summary: Search and replace}", off, ""},
		{"POST /runs/search", "{summary: Save a search}", off, "!read_only"},
		{"POST /mail/filter", "{operationId: createFilter, summary: Filter mail}", off, "!read_only"},
		{"POST /runs/bulk_delete", "{}", off, "confirm: true"},
		{"GET /old", "{deprecated: true}", off, "deprecated"},

		{"GET /flows/{id}", "{operationId: read_flow_flows__id__get}", on, "name: read_flow,"},
		{"GET /flows/{id}", "{operationId: readFlowUsingGET_1}", on, "name: read_flow,"},
		{"GET /flows/{id}", "{operationId: FlowsController_read}", on, "name: flows_read,"},
		{"GET /ns/{namespace}/jobs", "{operationId: listBatchV1NamespacedJob, tags: [batch_v1]}", on, "name: list_job,"},
		{"GET /api/v2/kernels/{kernel_id}", "{}", on, "name: get_kernels_by_id,"},
		{"GET /results", "{operationId: read_result_results_get}", on, "!name: read_result,"},
	} {
		t.Run(tt.route, func(t *testing.T) {
			method, path, _ := strings.Cut(tt.route, " ")
			r := rig.New(t, fmt.Sprintf("\n  /ping: {get: {}}\n  %q: {%s: %s}", path, strings.ToLower(method), tt.operation), "")
			draft := drafted(t, r)
			line := regexp.MustCompile(`.*operation: "` + regexp.QuoteMeta(tt.route) + `".*`).FindString(draft)
			if !strings.HasPrefix(line, tt.state) {
				t.Errorf("got %q, want it to start with %q", line, tt.state)
			}
			rig.Holds(t, line, tt.want)
			environment(r.Env).run(t, 0, "check", r.Write("toolgate.yaml", switchWritesOn(draft)))
		})
	}
}

func TestADraftSendsWhatItFixedAndNotWhatItOmitted(t *testing.T) {
	r := rig.New(t, `
  /names: {get: {operationId: listNames, parameters: [{name: list, in: query, required: true, schema: {enum: ["true"]}}]}}
  /blocks/filter:
    post:
      operationId: read_blocks_blocks_filter_post
      requestBody: {content: {application/json: {schema: {properties: {limit: {}, include_secrets: {type: boolean}}}}}}`, "")
	drafted(t, r)
	env := environment(r.Env)
	env.run(t, 0, "call", r.Profile(), "list_names")
	env.run(t, 1, "call", r.Profile(), "read_blocks", `{"include_secrets":true}`)
	env.run(t, 0, "call", r.Profile(), "read_blocks", `{"limit":2}`, "--read-only")
	rig.Holds(t, fmt.Sprintf("%s", r.API.Take()), "list=true", `{"limit":2}`, "!include_secrets")
}

// largeAPI returns paths for so many resources in a random order. The one named widgets has the most operations.
func largeAPI(random *rand.Rand, resources int) string {
	var lines []string
	add := func(path, methods string) {
		var operations []string
		for method := range strings.FieldsSeq(methods) {
			id := []string{"", "handle", "listItems"}[random.IntN(3)]
			operations = append(operations, fmt.Sprintf("%s: {operationId: %q, summary: Does it}", method, id))
		}
		lines = append(lines, fmt.Sprintf("  %q: {%s}\n", path, strings.Join(operations, ", ")))
	}
	for i := range resources {
		path := fmt.Sprintf("/v1/orgs/{org}/things%d", i)
		add(path, "get post")
		add(path+"/{id}", []string{"get", "get put", "get put delete"}[random.IntN(3)])
	}
	add("/v1/orgs/{org}/widgets", "get post")
	add("/v1/orgs/{org}/widgets/{id}", "get put patch delete")
	add("/v1/orgs/{org}/widgets/{id}/exec", "get post")
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return "\n" + strings.Join(lines, "")
}

func TestADraftOfALargeAPIIsShort(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 2))
		resources := 50 + random.IntN(150)
		r := rig.New(t, largeAPI(random, resources), "")
		draft := drafted(t, r)
		rig.Holds(t, draft, `"GET /v1/orgs/{org}/widgets"`, `"PATCH /v1/orgs/{org}/widgets/{id}"`, "!/exec", "--all")
		if lines := strings.Count(draft, "\n"); lines > 150 {
			t.Errorf("seed %d: the draft has %d lines", seed, lines)
		}
		whole := drafted(t, r, "--all")
		if reads, want := strings.Count(whole, "\n  - {"), 2*resources+2; reads != want {
			t.Errorf("seed %d: --all switches %d tools on, want %d", seed, reads, want)
		}
		environment(r.Env).run(t, 0, "check", r.Write("toolgate.yaml", switchWritesOn(whole)))
	}
}

func TestALargeAPIWithoutReadsStillGetsEntries(t *testing.T) {
	var paths strings.Builder
	for i := range 150 {
		fmt.Fprintf(&paths, "  /Do%d: {post: {}}\n", i)
	}
	r := rig.New(t, paths.String(), "")
	told := typed(t, r, "", "init", "--spec", filepath.Join(r.Dir, "openapi.yaml"), "--out", filepath.Join(r.Dir, "new.yaml"))
	rig.Holds(t, told, "Writes to switch on: 40", "No tool is on yet", "keep it short: 110")
}

func TestInitCarriesAPrivateCAAndFindsTheBasePath(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/v1/spec":
			fmt.Fprint(w, "openapi: 3.1.0\ninfo: {title: Acme Acme REST API}\npaths: {/spec: {get: {}}, /ping: {get: {}}}")
		case "/v1/ping":
			fmt.Fprint(w, "pong")
		default:
			http.NotFound(w, request)
		}
	}))
	defer server.Close()
	r := rig.New(t, "", "")
	t.Chdir(r.Dir)
	r.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	out := filepath.Join("profiles", "acme.yaml")
	draft := []string{"init", "--spec", server.URL + "/v1/spec", "--out", out}

	rig.Holds(t, typed(t, r, "", draft...), "status 1", "api.tls.ca")
	rig.Holds(t, typed(t, r, "", append(draft, "--set", "mode=list")...), "status 1", "keys of api and limits")
	rig.Holds(t, typed(t, r, "", append(draft, "--set", "api.tls.ca=ca.pem", "--set", "limits.redirects=2", "--set", "api.timeout=9s")...), "status 0")
	text := string(must(os.ReadFile(out)))
	rig.Holds(t, text, "name: acme\n", "${ACME_TOKEN}", "  timeout: \"9s\"\n  tls:\n    ca: \"../ca.pem\"\nlimits:\n  redirects: 2\n")
	fitsProfileSchema(t, text)
	rig.Holds(t, typed(t, r, "", "call", out, "get_ping"), "status 0", "pong")
}

func securedPaths(scheme string) string {
	return `
  /notes:
    get: {operationId: listNotes, security: [{main: [notes.read]}]}
    post: {operationId: addNote, security: [{main: [notes.write]}]}
  /login:
    post:
      security: []
      requestBody: {content: {application/json: {schema: {properties: {remember: {}, email: {}, password: {}}}}}}
components: {securitySchemes: {main: ` + scheme + `}}`
}

func TestInitDraftsALoginThatWorks(t *testing.T) {
	for _, tt := range []struct{ name, scheme, login, call string }{
		{"client credentials", "{type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {}}}}", "scope=notes.read", "Bearer issued-token"},
		{"password", "{type: oauth2, flows: {password: {tokenUrl: token, scopes: {}}}}", "password=the-password", "Bearer issued-token"},
		{"cookie", "{type: apiKey, in: cookie, name: sid}", `{"email":"me@example.com","password":"the-password"}`, "sid=issued-cookie"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, securedPaths(tt.scheme), "")
			r.API.Answer(rig.JSON(200, `{"access_token":"issued-token","token_type":"Bearer"}`, "Set-Cookie", "sid=issued-cookie"))
			rig.Holds(t, drafted(t, r), "!notes.write")
			env := environment{"TRACKER_CLIENT_ID": "the-client", "TRACKER_CLIENT_SECRET": "the-client-secret",
				"TRACKER_USERNAME": "me", "TRACKER_EMAIL": "me@example.com", "TRACKER_PASSWORD": "the-password"}
			env.run(t, 0, "call", r.Profile(), "list_notes")
			sent := r.API.Take()
			if len(sent) != 2 {
				t.Fatalf("the API got %s, want a login and a call", sent)
			}
			rig.Holds(t, sent[0].Body, tt.login)
			rig.Holds(t, fmt.Sprint(sent[1].Header), tt.call)
		})
	}
}

func TestInitDraftsTheLoginThatASchemeOffers(t *testing.T) {
	const browser = "{type: oauth2, flows: {authorizationCode: {authorizationUrl: /authorize, tokenUrl: /token, scopes: {}}}}"
	for _, tt := range []struct {
		scheme      string
		flags, want []string
	}{
		{browser, nil, []string{"grant: authorization_code", "/authorize\"", "toolgate login", "scopes: [notes.read]"}},
		{browser, []string{"--header", "Authorization: Bearer s3cr3t"}, []string{"!oauth"}},
		{browser, []string{"--set", "api.credentials.main=s3cr3t"}, []string{"!oauth", `main: "${TRACKER_MAIN}"`}},
		{browser, []string{"--set", "api.oauth.token_url=http://127.0.0.1:1/t", "--set", "api.oauth.client_id=me", "--set", "api.oauth.client_secret=s3cr3t"},
			[]string{"!authorization_code", "${TRACKER_CLIENT_SECRET}"}},
		{"{type: oauth2, flows: {deviceAuthorization: {deviceAuthorizationUrl: /device, tokenUrl: /token}}}", nil, []string{"grant: device_code"}},
		{"{type: openIdConnect, openIdConnectUrl: /id/.well-known/openid-configuration}", nil, []string{"/id\"", "offline_access"}},
		{"{type: oauth2, flows: {implicit: {authorizationUrl: /authorize}}}", nil, []string{"!oauth:", "main: ${TRACKER_TOKEN}"}},
		{"{type: oauth2, flows: {clientCredentials: {tokenUrl: 'http://id.invalid/token'}}}", nil, []string{"!oauth:", "!id.invalid"}},
		{"{type: http, scheme: digest}", nil, []string{"user:password"}},
	} {
		r := rig.New(t, securedPaths(tt.scheme), "")
		rig.Holds(t, drafted(t, r, tt.flags...), append(tt.want, "!s3cr3t")...)
	}
}
