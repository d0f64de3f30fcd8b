package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const tracker = `
  /tasks:
    get:
      operationId: listTasks
      tags: [tasks]
      summary: List tasks
      parameters:
        - {name: org, in: query, schema: {type: string}}
        - {name: hidden, in: query, schema: {type: boolean}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: cursor, in: query, schema: {type: string}}
        - {name: labels, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, schema: {type: object}}
        - {name: where, in: query, style: deepObject, schema: {type: object}}
    post:
      operationId: createTask
      tags: [tasks]
      summary: Create a task
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                title: {type: string}
                force: {type: boolean}
                pin: {type: string, format: password}
                limit: {}
                options: {type: [object, "null"], properties: {bypass: {type: boolean}, dry: {type: boolean}, note: {type: string}}}
                steps: {type: array, items: {type: object, properties: {name: {type: string}, force: {type: boolean}}}}
                extra: {}
  /tasks/{id}:
    get: {operationId: getTask, tags: [tasks], summary: Get a task}
    delete: {operationId: deleteTask, tags: [tasks], summary: Delete a task}
    patch:
      operationId: editTask
      tags: [tasks]
      requestBody: {content: {application/json: {schema: {type: object, properties: {id: {type: string}, title: {type: string}}}}}}
  /tasks/export:
    get: {operationId: exportTasks, tags: [admin], summary: Export all tasks}
  /tasks/{id}/{action}:
    post: {operationId: act, tags: [tasks]}
  /forms:
    post:
      operationId: sendForm
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
`

func TestGuards(t *testing.T) {
	for _, tt := range []struct {
		name, entry string
		// sent maps arguments to the query or body that they give.
		sent    map[string]string
		refused []string
	}{
		{"omit holds in nested spellings", "operation: createTask, omit: [options.bypass, steps.force]",
			map[string]string{`{"options":{"dry":true},"force":true}`: `{"options":{"dry":true},"force":true}`},
			[]string{`{"options":{"By_Pass":1}}`, `{"options":"{\"bypass\":true}"}`, `{"steps":[{},{"FORCE":null}]}`, `{"options":{"bypass[x]":1}}`}},
		{"omit holds in a form", "operation: sendForm, omit: [user.admin]",
			map[string]string{`{"body":{"user[name]":"a&user[admin]=1"}}`: "user%5Bname%5D=a%26user%5Badmin%5D%3D1"},
			[]string{`{"body":{"user[admin]":1}}`, `{"body":{"user.admin":1}}`, `{"body":{"user":{"admin":1}}}`, `{"body":{"user":"{\"admin\":1}"}}`, `{"body":{"user[0][admin]":1}}`, `{"body":{"_method":"DELETE"}}`}},
		{"omit holds in exploded objects", "operation: listTasks, omit: [hidden, where.owner]",
			map[string]string{`{"filter":{"a":1},"where":{"b":2}}`: "a=1&where%5Bb%5D=2"},
			[]string{`{"filter":{"HIDDEN":true}}`, `{"filter":{"hidden[]":true}}`, `{"filter":{"where[owner]":1}}`, `{"where":{"owner":{"eq":1}}}`, `{"where":{"owner][eq":1}}`, `{"filter":{"_method":"POST"}}`}},
		{"fixed goes into objects and through arrays", "operation: createTask, fixed: {options.dry: true, steps.force: false}",
			map[string]string{`{}`: `{"options":{"dry":true}}`, `{"steps":[{"name":"a"}],"options":{"note":"b"}}`: `{"steps":[{"name":"a","force":false}],"options":{"note":"b","dry":true}}`},
			[]string{`{"options":{"dry":false}}`, `{"options":{"Dry":false}}`, `{"options":null}`, `{"steps":[{"force":true}]}`}},
		{"fixed takes its parameter's type", `operation: listTasks, fixed: {page: "2", org: acme}`,
			map[string]string{`{}`: "org=acme&page=2"},
			[]string{`{"org":"b"}`, `{"filter":{"org":"b"}}`, `{"filter":{"Org[]":"b"}}`}},
		{"only goes into objects", "operation: createTask, only: [title, options.note, steps.name]",
			map[string]string{`{"title":"a","options":{"note":"b"},"steps":[{"name":"c"}]}`: `{"title":"a","options":{"note":"b"},"steps":[{"name":"c"}]}`},
			[]string{`{"force":true}`, `{"options":{"dry":true}}`, `{"options":{"new":1}}`, `{"steps":[{"name":"a","x":1}]}`, `{"Idempotency-Key":"a"}`}},
		{"only with fixed", "operation: createTask, only: [title], fixed: {force: false}",
			map[string]string{`{"title":"a"}`: `{"title":"a","force":false}`}, []string{`{"force":true}`}},
		{"only in a free-form body", "operation: sendForm, only: [a]",
			map[string]string{`{"body":{"a":1}}`: "a=1"}, []string{`{"body":{"b":1}}`, `{"body":{"":1}}`, `{"body":{"0":1}}`}},
		{"an exploded object cannot spell what only leaves out", "operation: listTasks, only: [filter]",
			map[string]string{`{"filter":{"a":1}}`: "a=1"}, []string{`{"filter":{"hidden":true}}`, `{"filter":{"hidden[0]":true}}`, `{"filter":{"where[a]":1}}`}},
		{"a bound implies its type", "operation: createTask, arguments: {limit: {maximum: 10}}",
			map[string]string{`{"limit":10}`: `{"limit":10}`}, []string{`{"limit":11}`, `{"limit":"9999"}`, `{"limit":[9999]}`, `{"limit":null}`}},
		{"nested keywords hold in any spelling", "operation: createTask, arguments: {options: {properties: {bypass: {const: false}}}}",
			map[string]string{`{"options":{"bypass":false}}`: `{"options":{"bypass":false}}`}, []string{`{"options":{"BYPASS":true}}`}},
		{"a separator cannot add items", "operation: listTasks, arguments: {labels: {maxItems: 1}}",
			map[string]string{`{"labels":["a"]}`: "labels=a"}, []string{`{"labels":["a,b"]}`, `{"filter":{"labels":"a,b"}}`}},
		{"a scalar's keywords hold for an array's items", "operation: listTasks, arguments: {labels: {enum: [a, b], maxItems: 2}}",
			map[string]string{`{"labels":["a","b"]}`: "labels=a,b"}, []string{`{"labels":["c"]}`, `{"labels":["a","a","a"]}`}},
		{"a star may stand for an array's items", "operation: createTask, omit: ['steps[*].force']",
			map[string]string{`{"steps":[{"name":"a"}]}`: `{"steps":[{"name":"a"}]}`}, []string{`{"steps":[{"force":true}]}`}},
		{"a guard can use the new name", "operation: createTask, rename: {force: hard, title: heading}, omit: [hard]",
			map[string]string{`{"heading":"a"}`: `{"title":"a"}`}, []string{`{"hard":true}`, `{"force":true}`, `{"title":"a"}`}},
		{"the mark of a removed secret is not sent", "operation: createTask", nil,
			[]string{`{"extra":{"a":["x [toolgate:redacted]"]}}`, `{"title":"\u005btoolgate\u003aredacted]"}`, `{"options":"{\"note\":\"[tool\\u0067ate:redacted]\"}"}`, `{"title":"a","title":"b"}`}},
	} {
		for _, lenient := range []bool{false, true} {
			t.Run(tt.name, func(t *testing.T) {
				r := rig.New(t, tracker, "tools: [{name: it, "+tt.entry+"}]")
				r.Config.Lenient = lenient
				r.Open()
				for arguments, want := range tt.sent {
					if got := r.Sent("it", arguments); got.Query+got.Body != want {
						t.Errorf("%s sent %s; want %s", arguments, got.Query+got.Body, want)
					}
				}
				for _, arguments := range tt.refused {
					r.Refused("it", arguments, "othing was sent")
				}
			})
		}
	}
}

func TestGuardsOnAClash(t *testing.T) {
	r := rig.New(t, tracker, `tools:
  - {name: both, operation: editTask, fixed: {id: "7"}}
  - {name: in_path, operation: editTask, fixed: {id_path: "7"}}
  - {name: in_body, operation: editTask, omit: [id]}
  - {name: withheld, operation: getTask, omit: [id]}`).Open()
	for _, tt := range [][3]string{{"both", `{}`, `/tasks/7{"id":"7"}`}, {"in_path", `{"id":"8"}`, `/tasks/7{"id":"8"}`}, {"in_body", `{"id_path":"9"}`, `/tasks/9`}} {
		if got := r.Sent(tt[0], tt[1]); got.Path+got.Body != tt[2] {
			t.Errorf("%s sent %s; want %s", tt[0], got.Path+got.Body, tt[2])
		}
	}
	rig.Holds(t, r.Names(), "!withheld")
}

func TestPaths(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{operation: act}, {operation: getTask}]\nnever: ['POST /tasks/{id}/approve', '* /tasks/admin/**']").Open()
	for _, action := range []string{"approve", "approve/", "/Approve", `approve\\`, "approve;x", "approve?x", "approve#", "approve.json", "approve "} {
		r.Refused("act", `{"id":"7","action":"`+action+`"}`, "people only")
	}
	r.Refused("act", `{"id":"ADMIN","action":"x"}`, "people only")
	for _, id := range []string{"..", "a/../b", `..\\x`, "..;", "/", ""} {
		r.Refused("get_task", `{"id":"`+id+`"}`, "path")
	}
	r.Refused("get_task", `{"id":"Export/"}`, "/tasks/export")
	for id, want := range map[string]string{"%2e%2e": "/tasks/%252e%252e", "a..b": "/tasks/a..b", "%65xport": "/tasks/%2565xport"} {
		if got := r.Sent("get_task", `{"id":"`+id+`"}`); got.Path != want {
			t.Errorf("%s went to %s; want %s", id, got.Path, want)
		}
	}
}

func TestAnotherRouteNeedsItsOwnRight(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{operation: getTask}, {operation: exportTasks}]").Open()
	r.Sent("get_task", `{"id":"export"}`)
	narrow := &access.Caller{ID: "narrow", Grants: []profile.Rights{{Groups: []string{"tasks"}}}}
	if out := r.CallAs(narrow, "get_task", `{"id":"export"}`); !out.IsError || len(r.API.Take()) > 0 {
		t.Errorf("a caller reached a tool outside their groups: %s", out.Text)
	}
	r.SetProfile("tools: [{operation: getTask}, {operation: exportTasks, confirm: true}]")
	r.Open().Refused("get_task", `{"id":"export"}`, "/tasks/export")
}

func TestRedirects(t *testing.T) {
	const settings = `  headers: {x-key: "${KEY}", x-org: acme}
files: {allow_ips: [127.0.0.1]}
never: ['POST /tasks/{id}/approve']
tools: [{operation: getTask}, {operation: act}, {operation: listTasks, omit: [hidden], fixed: {org: acme}}, {operation: createTask}]`
	const key = "k3y-5f1c9a7e20d4"
	for _, tt := range []struct {
		name, tool, arguments string
		status                int
		location              string
		home, away            int
		isError               bool
		want                  string
	}{
		{"same route", "get_task", `{"id":"1"}`, 301, "/tasks/2", 2, 0, false, "{}"},
		{"a route that is no tool", "get_task", `{"id":"1"}`, 302, "/tasks/export", 1, 0, true, "/tasks/export"},
		{"a never route", "act", `{"id":"1","action":"go"}`, 307, "/tasks/1/APPROVE/", 1, 0, true, "people only"},
		{"an omitted parameter", "list_tasks", `{}`, 302, "/tasks?org=acme&hidden=true", 1, 0, true, "hidden"},
		{"a changed fixed value", "list_tasks", `{}`, 302, "/tasks?org=rival", 1, 0, true, "org"},
		{"a dropped fixed value", "list_tasks", `{}`, 302, "/tasks/", 1, 0, true, "org"},
		{"a read goes away bare", "get_task", `{"id":"1"}`, 302, "OTHER/file", 1, 1, false, "{}"},
		{"the key in the Location", "get_task", `{"id":"1"}`, 302, "OTHER/file?k=" + key, 1, 0, true, "credential"},
		{"a write stays home", "create_task", `{}`, 307, "OTHER/tasks", 1, 0, true, "api.origins"},
		{"a write is repeated only when told to", "create_task", `{}`, 302, "/tasks/", 1, 0, true, "whether the write was done"},
		{"a write follows 308", "create_task", `{}`, 308, "/tasks/", 2, 0, false, "{}"},
		{"a write that is done is no error", "create_task", `{}`, 303, "/tasks/export", 1, 0, false, "303"},
		{"see other", "create_task", `{}`, 303, "/tasks/9", 2, 0, false, "{}"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r, other := rig.New(t, tracker, settings), rig.NewAPI(t)
			r.Env["KEY"] = key
			r.API.Answer(func(w http.ResponseWriter, req *http.Request) {
				r.API.Answer(rig.JSON(200, "{}"))
				rig.JSON(tt.status, "", "Location", strings.Replace(tt.location, "OTHER", other.URL, 1))(w, req)
			})
			out := r.Open().Call(tt.tool, tt.arguments)
			home, away := r.API.Take(), other.Take()
			if len(home) != tt.home || len(away) != tt.away || out.IsError != tt.isError {
				t.Errorf("home %v, away %v, result %q", home, away, out.Text)
			}
			rig.Holds(t, out.Text, tt.want, "!"+key)
			for _, request := range away {
				if request.Header.Get("X-Key")+request.Header.Get("X-Org") != "" {
					t.Errorf("the other origin got %v", request.Header)
				}
			}
		})
	}
}

func TestSelection(t *testing.T) {
	for _, tt := range []struct{ name, settings, tools, log, fault string }{
		{name: "a match yields to a named entry", settings: "tools: [{match: {tags: [Tasks], methods: [get]}}, {name: mine, operation: listTasks}]", tools: "get_task mine"},
		{name: "a withheld tool does not come back through a match", settings: "tools: [{match: {methods: [GET]}}, {operation: listTasks, omit: [where2.x.y], only: [org]}, {operation: getTask, omit: [nope]}]", tools: "export_tasks list_tasks", log: "nope"},
		{name: "a match's guard need fit only one operation", settings: "tools: [{match: {ids: ['*Task']}, omit: [force]}]", tools: "create_task get_task delete_task edit_task"},
		{name: "a match's misspelt guard withholds all", settings: "tools: [{match: {ids: ['*Task']}, omit: [forse]}]", log: "forse"},
		{name: "routes and except", settings: "tools: [{match: {routes: ['GET /tasks/**'], except: ['GET /tasks/export']}}]", tools: "list_tasks get_task"},
		{name: "prefix", settings: "prefix: t_\ntools: [{operation: listTasks}, {name: one, operation: 'get /tasks/:id'}]", tools: "t_list_tasks t_one"},
		{name: "a stale never is told", settings: "tools: [{operation: listTasks}]\nnever: [POST /aprove]", tools: "list_tasks", log: "matches no operation"},
		{name: "a stale except is told", settings: "tools: [{match: {ids: [listTasks], except: [GET /task]}}]", tools: "list_tasks", log: "except route GET /task matches no"},
		{name: "a wildcard guards nothing", settings: "tools: [{operation: createTask, omit: ['extra.*.admin']}, {operation: listTasks, omit: ['hid*']}]", log: "wildcard"},
		{name: "a misspelt drop stops the server", settings: "tools: [{match: {}}]\ndrop: [delete_tsak]", fault: `did you mean "delete_task"`},
		{name: "default names can clash", settings: "tools: [{operation: listTasks}, {name: list_tasks, operation: getTask}]", fault: "toolgate.yaml:5"},
		{name: "toolgate's own names are kept", settings: "tools: [{name: read_result, operation: getTask}]", fault: "own tools"},
		{name: "a bad jq program", settings: "tools: [{operation: getTask, result: {jq: '.['}}]", fault: "result.jq"},
		{name: "an unknown scheme", settings: "  credentials: {key: a}\ntools: []", fault: "no security scheme"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, tracker, tt.settings)
			if err := r.TryOpen(); err != nil && tt.fault != "" {
				rig.Holds(t, err.Error(), tt.fault)
			} else if err != nil || tt.fault != "" || r.Names() != tt.tools {
				t.Fatalf("got %v, and the log %s", err, r.Log.String())
			}
			rig.Holds(t, r.Log.String(), tt.log)
		})
	}
}

func TestGroupsAndReadOnly(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{match: {}}, {operation: act, group: work, hints: {read_only: true}}]")
	r.Config.Groups, r.Config.ReadOnly = []string{"Admin", "work"}, true
	if got := r.Open().Names(); got != "export_tasks act" {
		t.Errorf("the tools are %s", got)
	}
	r.Config.Groups = []string{"admn"}
	rig.Holds(t, r.TryOpen().Error(), `did you mean "admin"`)
}

func TestExtendsNeverLoosens(t *testing.T) {
	const base = `tools:
  - {name: create, operation: createTask, omit: [force], arguments: {title: {enum: [a]}}, description: Files one.}
  - {name: remove, operation: deleteTask, confirm: true}
  - {match: {ids: [listTasks]}, omit: [hidden]}
never: ['POST /tasks/{id}/approve']`
	for name, child := range map[string]string{
		"same name":       "tools: [{name: create, omit: [], arguments: {title: {enum: [a, b]}}}, {name: remove, confirm: false}, {operation: listTasks}, {operation: act}]",
		"dropped and new": "drop: [create, remove, list_tasks]\ntools: [{name: create, operation: createTask}, {name: remove, operation: deleteTask}, {operation: listTasks}, {operation: act}]\nnever: []",
		"another name":    "tools: [{name: create2, operation: createTask}, {name: remove2, operation: deleteTask}, {name: list_tasks2, operation: listTasks}, {match: {}}]",
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, tracker, base)
			r.Write("more/child.yaml", "extends: ../toolgate.yaml\n"+child)
			r.Open("more/child.yaml")
			suffix := map[string]string{"another name": "2"}[name]
			r.Sent("create"+suffix, `{"title":"a"}`)
			r.Refused("create"+suffix, `{"force":true}`, "force")
			r.Refused("create"+suffix, `{"title":"b"}`, "title")
			r.Refused("remove"+suffix, `{"id":"1"}`, "confirm")
			r.Refused("list_tasks"+suffix, `{"hidden":true}`, "hidden")
			r.Refused("act", `{"id":"1","action":"approve"}`, "people only")
		})
	}
}

func TestExtendsCannotFixItsWayPastAGuard(t *testing.T) {
	for _, tt := range []struct{ base, child, refusedBy string }{
		{"only: [title]", "name: it, fixed: {force: true}", "only"},
		{"only: [options.note]", "name: another, operation: createTask, fixed: {options.bypass: true}", "only"},
		{"omit: [options]", "name: it, fixed: {options.bypass: true}", "omit"},
		{"fixed: {force: false}", "name: it, fixed: {force: true}", "fixed"},
		{"arguments: {title: {enum: [a]}}", "name: it, fixed: {title: b}", "arguments"},
		{"only: [title, options]", "name: it, fixed: {title: a, options.dry: true}", ""},
		{"only: [title], fixed: {force: false}", "name: it, fixed: {force: false}", ""},
	} {
		r := rig.New(t, tracker, "tools: [{name: it, operation: createTask, "+tt.base+"}]")
		r.Write("child.yaml", "extends: toolgate.yaml\ntools: [{"+tt.child+"}]")
		if r.Open("child.yaml"); tt.refusedBy == "" {
			r.Sent("it", "{}")
			continue
		}
		rig.Holds(t, r.Log.String(), "withheld", "child.yaml:2 goes against the "+tt.refusedBy+" at ")
		rig.Holds(t, r.Names(), "!another")
	}
}

func TestExtendsCannotRenameItsWayPastAGuard(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{name: it, operation: createTask, rename: {force: hard}, omit: [hard]}]")
	r.Write("child.yaml", "extends: toolgate.yaml\ntools: [{name: it, rename: {force: firm, title: hard}}]")
	r.Open("child.yaml").Refused("it", `{"firm":true}`, "othing was sent")
	rig.Holds(t, r.Sent("it", `{"hard":"a"}`).Body, `{"title":"a"}`)
}

func TestExtendsFailsClosedOnARenamedOperation(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{name: old, operation: addTask, omit: [force]}, {operation: getTask}]")
	const child = "extends: toolgate.yaml\ntools: [{name: new, operation: POST /tasks}, {name: one, operation: getTask}]\n"
	r.Write("child.yaml", child)
	rig.Holds(t, r.Open("child.yaml").Names(), "get_task one", "!new")
	r.Write("child.yaml", child+"drop: [old]")
	rig.Holds(t, r.Open("child.yaml").Names(), "new")
}

func TestFixedGoesToTheNameAsSpelt(t *testing.T) {
	const paths = `
  /a:
    post:
      operationId: it
      parameters: [{name: sort, in: query}, {name: _sort, in: query}]
      requestBody: {content: {application/json: {schema: {properties: {type: {}, "@type": {}, item: {properties: {id: {}, _id: {}}}}}}}}`
	got := rig.New(t, paths, `tools: [{operation: it, fixed: {_sort: a, "@type": b, item._id: c}}]`).Open().Sent("it", "")
	if want := `_sort=a{"@type":"b","item":{"_id":"c"}}`; got.Query+got.Body != want {
		t.Errorf("sent %s; want %s", got.Query+got.Body, want)
	}
}

func TestSeveralProfilesKeepTheirOwnCredentials(t *testing.T) {
	r, second := rig.New(t, tracker, "  headers: {x-key: '${A}'}\ntools: [{operation: listTasks}]"), rig.NewAPI(t)
	r.Env["A"], r.Env["B"] = "first-5f1c9a7e", "second-20d4b6c8"
	text := "name: b\napi: {spec: openapi.yaml, url: '" + second.URL + "', headers: {x-key: '${B}'}}\ntools: [{operation: listTasks}]\n"
	r.Write("b.yaml", text)
	rig.Holds(t, r.TryOpen("toolgate.yaml", "b.yaml").Error(), "prefix")
	r.Write("b.yaml", text+"prefix: b_")
	r.Open("toolgate.yaml", "b.yaml")
	second.Answer(rig.JSON(200, `{"note":"first-5f1c9a7e"}`))
	rig.Holds(t, r.Call("b_list_tasks", "").Text, "!first-")
	if a, b := r.Sent("list_tasks", "").Header.Get("X-Key"), second.Take()[0].Header.Get("X-Key"); a != r.Env["A"] || b != r.Env["B"] {
		t.Errorf("the keys were %s and %s", a, b)
	}
}
