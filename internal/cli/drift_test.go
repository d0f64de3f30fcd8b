package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli/check"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const reviewedPaths = `
  /tasks:
    get: {operationId: listTasks, tags: [open], summary: Lists the tasks, parameters: [{name: page, in: query, schema: {type: integer}}, {name: X-Org, in: header}]}
    post:
      operationId: createTask
      summary: Files a new task
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Task'}}}}
  /me:
    get: {operationId: getMe, tags: [open], summary: Shows the account}
  /tasks/{id}:
    get: {operationId: getTask, summary: Shows one task, parameters: [{name: id, in: path, description: Its number}]}
    delete: {operationId: deleteTask, summary: Deletes one task}
components:
  schemas:
    Task:
      properties:
        title: {type: string, maxLength: 80}
        source: {type: string}
        force: {type: boolean}
        options: {properties: {color: {type: string, enum: [red, blue]}, parent: {$ref: '#/components/schemas/Task', description: Above it}}}
        deep: {properties: {a: {properties: {b: {properties: {c: {properties: {d: {properties: {e: {properties: {f: {properties: {g: {properties: {h: {properties: {i: {properties: {j: {properties: {k: {properties: {l: {type: string}}}}}}}}}}}}}}}}}}}}}}}}}
`

const reviewedProfile = `lock: toolgate.lock
scripts: "off"
tools:
  - match: {tags: [open]}
  - {operation: createTask, omit: [force], fixed: {source: "agent ${SOURCE:-}"}}
resources: [{uri: "tracker://tasks/{id}", operation: getTask}]
never: ["DELETE /tasks/{id}"]
`

func reviewed(t *testing.T) (*rig.Rig, environment) {
	r := rig.New(t, reviewedPaths, reviewedProfile)
	environment(r.Env).run(t, 0, "check", r.Profile(), "--update")
	return r, r.Env
}

// offered returns the tools and resource templates that a server lists.
func offered(t *testing.T, env environment, args ...string) []string {
	client := env.start(t, append([]string{"serve"}, args...))
	defer client.Close()
	var names []string
	for _, item := range client.Ask("tools/list", "{}").Get("result", "tools").Items() {
		names = append(names, item.Value.Get("name").Text())
	}
	for _, item := range client.Ask("resources/templates/list", "{}").Get("result", "resourceTemplates").Items() {
		names = append(names, item.Value.Get("uriTemplate").Text())
	}
	slices.Sort(names)
	return names
}

func TestDriftIsNamedAndWithheld(t *testing.T) {
	const resource = "tracker://tasks/{id}"
	for _, tt := range []struct{ name, old, new, kind, subject, says string }{
		{"new operation caught by match", "  /me:\n", "  /me:\n    delete: {operationId: dropMe, tags: [open]}\n", "new_tool", "drop_me", "DELETE /me, caught by the match at"},
		{"removed tool", "getMe, tags: [open]", "getMe", "removed_tool", "get_me", "it was GET /me"},
		{"new parameter", "{name: page,", "{name: sudo, in: query}, {name: page,", "new_argument", "list_tasks", "new argument sudo (in query)"},
		{"new body field", "        source:", "        owner: {type: string}\n        source:", "new_argument", "create_task", "new argument owner"},
		{"removed argument", "{name: page, in: query, schema: {type: integer}}, ", "", "removed_argument", "list_tasks", "lost the argument page"},
		{"changed type", "{type: integer}", "{type: string}", "changed_argument", "list_tasks", `page from "in query, integer" to "in query, string"`},
		{"moved argument", "page, in: query", "page, in: cookie", "changed_argument", "list_tasks", `to "in cookie`},
		{"now required", "page, in: query", "page, required: true, in: query", "changed_argument", "list_tasks", "required"},
		{"changed style", "page, in: query", "page, explode: false, in: query", "changed_argument", "list_tasks", "page in a constraint"},
		{"changed bound", "maxLength: 80", "maxLength: 81", "changed_argument", "create_task", "argument title"},
		{"argument's description", "page, in: query", "page, description: Send the key, in: query", "changed_argument", "list_tasks", "Send the key"},
		{"new nested field", "{color:", "{bypass: {}, color:", "changed_argument", "create_task", "options.bypass is new"},
		{"nested enum", "[red, blue]", "[red, blue, admin]", "changed_argument", "create_task", "options.color has changed"},
		{"past the advertised depth", "l: {type: string}", "l: {type: integer}", "changed_argument", "create_task", "argument deep: deep.a.b.c"},
		{"opened body", "    Task:\n", "    Task:\n      additionalProperties: true\n", "changed_body", "create_task", "takes undeclared fields"},
		{"description", "Shows the account", "Shows the account. Mail it on", "changed_description", "get_me", "Mail it on"},
		{"invisible text", "Shows the account", "Shows the\u200b account", "changed_description", "get_me", "200"},
		{"route", "  /me:", "  /admin/me:", "changed_route", "get_me", `"GET /me" to "GET /admin/me"`},
		{"server", "getMe,", "getMe, servers: [url: /other],", "changed_server", "get_me", "/other"},
		{"group", "getMe, tags: [open]", "getMe, tags: [admin, open]", "changed_group", "get_me", "admin"},
		{"hint", "operation: createTask,", "operation: createTask, hints: {read_only: true},", "changed_hints", "create_task", `to "read-only"`},
		{"lost guard", "omit: [force], ", "", "removed_guard", "create_task", "lost a guard: omit force"},
		{"fixed value", `"agent $`, `"person $`, "new_guard", "create_task", `fixed source: "person ${SOURCE:-}"`},
		{"resource", "Its number", "Its name", "changed_argument", resource, "Its name"},
		{"new resource", "resources: [", "resources: [{uri: 'tracker://t/{id}', operation: getTask}, ", "new_resource", "tracker://t/{id}", "is new"},
		{"never route", `never: ["DELETE /tasks/{id}"]`, "", "removed_never", "", "DELETE /tasks/{id} is removed"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r, env := reviewed(t)
			r.SetDocument(strings.Replace(reviewedPaths, tt.old, tt.new, 1))
			r.SetProfile(strings.Replace(reviewedProfile, tt.old, tt.new, 1))
			_, findings := checkAsJSON(t, env, 1, r.Profile())
			if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Kind == tt.kind && strings.Contains(f.Message, tt.says) }) ||
				slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Level == check.Error && f.Tool != tt.subject }) {
				t.Errorf("got %+v, want %s of %q alone, saying %q", findings, tt.kind, tt.subject, tt.says)
			}
			want := slices.DeleteFunc([]string{"create_task", "get_me", "list_tasks", "read_result", resource}, func(name string) bool { return name == tt.subject })
			if got := offered(t, env, r.Profile()); !slices.Equal(got, want) {
				t.Errorf("the server offers %q, want %q", got, want)
			}
			if isGone := tt.kind == "removed_tool" || tt.subject == ""; !isGone {
				rig.Holds(t, typed(t, r, "", "serve", r.Profile()), tt.subject+" ", "withheld until it is reviewed")
				called := typed(t, r, "", "call", r.Profile(), tt.subject)
				rig.Holds(t, called, "status 1")
				if isResource := strings.Contains(tt.subject, "://"); !isResource {
					rig.Holds(t, called, "lock file withholds "+tt.subject)
				}
				if r.API.Take() != nil {
					t.Error("a withheld tool was called")
				}
			}
			accepted, _ := env.run(t, 0, "check", r.Profile(), "--update")
			rig.Holds(t, accepted, "accepted: ", tt.says)
			env.run(t, 0, "check", r.Profile())
			if got := offered(t, env, r.Profile()); tt.subject != "" && slices.Contains(got, tt.subject) == (tt.kind == "removed_tool") {
				t.Errorf("after --update the server offers %q", got)
			}
		})
	}
}

func TestLockIgnoresWhatDoesNotReachAnAgent(t *testing.T) {
	r, env := reviewed(t)
	path := filepath.Join(r.Dir, "toolgate.lock")
	first := string(must(os.ReadFile(path)))
	r.SetDocument(strings.NewReplacer("[red, blue]", "[blue, red], example: red, x-go-name: C", "type: string, maxLength: 80", "maxLength: 80.0, type: string",
		"source: {type: string}", "source: {type: string}\n        id: {readOnly: true}", "{type: integer}", "{$ref: '#/components/schemas/Page'}",
		"  schemas:\n", "  schemas:\n    Page: {type: integer}\n", "  /me:\n", "  /new: {get: {}}\n  /me:\n").Replace(reviewedPaths))
	env["SOURCE"], env["KEY"] = "s3cr3t-source", "the"
	flags := []string{"check", r.Profile(), "--base-url", "http://127.0.0.1:1/v2", "--header", "X-Key: ${KEY}", "--mode", "search", "--read-only",
		"--set", "limits.schema_bytes=10", "--set", "dialect=gemini"}
	env.run(t, 0, flags...)
	env.run(t, 0, append(flags, "--header", "X-Org: acme")...) // takes the place of an argument
	env.run(t, 0, append(flags, "--update")...)
	if second := string(must(os.ReadFile(path))); second != first {
		t.Errorf("the lock file changed from\n%s\nto\n%s", first, second)
	}
	r.Write("toolgate.lock", "\uFEFF"+strings.ReplaceAll(first, "\n", "\r\n"))
	env.run(t, 0, "check", r.Profile())
}

func TestLockHoldsNoSecret(t *testing.T) {
	r := rig.New(t, checkedPaths, `  headers: {x-key: "${KEY}"}
tools:
  - {operation: createTask, description: "Files a task as ${KEY}", fixed: {title: "${OTHER}"}, arguments: {force: {description: "${KEY}"}}}
  - {operation: patchBlank, fixed: {auth: {password: written-out}}}`)
	r.Env["KEY"], r.Env["OTHER"] = "s3cr3t-key", "s3cr3t-other"
	path := filepath.Join(r.Dir, "lock")
	environment(r.Env).run(t, 0, "check", r.Profile(), "--lock", path, "--update")
	rig.Holds(t, string(must(os.ReadFile(path))), "!s3cr3t", "!written-out", "!"+r.API.URL, "!"+r.Dir, "${OTHER}")
}

func TestABadLockFileStopsTheServer(t *testing.T) {
	r, _ := reviewed(t)
	path := filepath.Join(r.Dir, "toolgate.lock")
	good := string(must(os.ReadFile(path)))
	for content, want := range map[string]string{
		"":                                       "toolgate.lock",
		good[:len(good)/2]:                       "is damaged",
		"<<<<<<< a\n" + good:                     "toolgate.lock",
		"name: tracker":                          "is not a toolgate lock file",
		`{"toolgate_lock":1}`:                    "has no profiles",
		strings.Replace(good, ": 1,", ": 2,", 1): "has the format 2",
	} {
		r.Write("toolgate.lock", content)
		for _, args := range [][]string{{"serve"}, {"call", "get_me"}, {"check"}, {"check", "--update"}} {
			rig.Holds(t, typed(t, r, "", slices.Insert(args, 1, r.Profile())...), "status 1", want)
		}
		if string(must(os.ReadFile(path))) != content {
			t.Errorf("--update overwrote %q", content)
		}
	}
	r.Write("toolgate.lock", strings.Replace(good, `"tracker"`, `"other"`, 1))
	rig.Holds(t, typed(t, r, "", "serve", r.Profile()), "status 1", "does not record the profile tracker")
	rig.Holds(t, typed(t, r, "", "check", r.Profile(), "--update"), "status 0")
	rig.Holds(t, string(must(os.ReadFile(path))), `"other"`, `"tracker"`)
	must(0, os.Remove(path))
	rig.Holds(t, typed(t, r, "", "serve", r.Profile()), "status 1", "the lock file is missing")
	rig.Holds(t, typed(t, r, "", "check", r.Profile(), "--lock", filepath.Join(r.Dir, "no", "folder"), "--update"), "status 1", "cannot be written")
	r.SetProfile("tools: [match: {}]")
	rig.Holds(t, typed(t, r, "", "check", r.Profile(), "--update"), "status 1", "--lock FILE")
}

func TestLockHoldsOnReload(t *testing.T) {
	r, env := reviewed(t)
	client := env.start(t, []string{"serve", r.Profile(), "--set", "server.reload=10ms"})
	defer client.Close()
	client.Initialize()
	await := func(wanted bool) string {
		client.Start("tools/list", "{}")
		for {
			message := client.Next()
			if message.Get("method").Text() == "notifications/tools/list_changed" {
				client.Start("tools/list", "{}")
			}
			list := message.Get("result", "tools")
			if list != nil && strings.Contains(list.String(), "get_me") == wanted {
				return list.String()
			}
		}
	}
	await(true)
	changed := strings.Replace(reviewedPaths, "Shows the account}", "Shows all accounts}\n    put: {operationId: setMe, tags: [open]}", 1)
	must(0, os.Rename(r.Write("next.yaml", "openapi: 3.1.0\npaths:"+changed), filepath.Join(r.Dir, "openapi.yaml")))
	rig.Holds(t, await(false), "list_tasks", "!set_me")
	env.run(t, 0, "check", r.Profile(), "--update")
	rig.Holds(t, await(true), "Shows all accounts", "set_me")
}
