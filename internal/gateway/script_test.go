package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

const scriptPaths = `
  /notes:
    get:
      operationId: listNotes
      tags: [notes]
      parameters:
        - {name: state, in: query, schema: {type: string}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
    post:
      operationId: createNote
      tags: [notes]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {title: {type: string}, size: {type: integer}, skipReview: {type: boolean}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getNote, tags: [notes]}
    delete: {operationId: deleteNote, tags: [notes]}
  /notes/{id}/approve:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post: {operationId: approveNote, tags: [notes]}
  /people:
    get: {operationId: listPeople, tags: [people]}
`

const scriptProfile = `  headers: {x-key: "${KEY}"}
scripts: write
tools:
  - match: {methods: [GET]}
  - {operation: createNote, omit: [skipReview], arguments: {title: {maxLength: 12}}}
  - {operation: deleteNote, confirm: true}
never: ["POST /notes/{id}/approve"]
`

const scriptKey = "k3y-8d41c07b95ea"

func openScripts(t *testing.T, more string) *rig.Rig {
	r := rig.New(t, scriptPaths, scriptProfile+more)
	r.Env["KEY"] = scriptKey
	return r.Open()
}

func asCode(code string) string {
	arguments, _ := json.Marshal(map[string]string{"code": code})
	return string(arguments)
}

// cappedPages answers with the numbers below total, at most three to a page whatever the limit.
func cappedPages(total int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		var items []string
		for id := (max(page, 1) - 1) * 3; id < total && len(items) < 3; id++ {
			items = append(items, fmt.Sprintf(`{"id":%d}`, id))
		}
		rig.JSON(200, "["+strings.Join(items, ",")+"]")(w, r)
	}
}

func TestScriptGivesItsValue(t *testing.T) {
	r := openScripts(t, "")
	r.API.Answer(rig.JSON(200, `{"id":9007199254740993,"__proto__":{"a":1},"text":"w6k=\n","password":"Hq4tW9bK2mZr"}`))
	const note = `const n = await tools.get_note({id: 1}); `
	for _, tt := range []struct{ name, code, want string }{
		{"a value is JSON", `return {a: [1, null, "x"]}`, `{"a":[1,null,"x"]}`},
		{"a string is text", `return "a\nb"`, "a\nb"},
		{"a long integer keeps its digits", note + `return [n.id, String(n.id)]`, `[9007199254740993,"9007199254740993"]`},
		{"and through JSON", `return JSON.stringify(JSON.parse('{"a":12345678901234567890}'))`, `{"a":12345678901234567890}`},
		{"also with an exponent", `return JSON.parse("[1.7e18,-1E18,1e21,2.5e3]")`, `[1700000000000000000,-1000000000000000000,1e+21,2500]`},
		{"what is no number is named", `return [0/0, -1/0]`, `["NaN","-Infinity"]`},
		{"__proto__ is a key", note + `return [Object.keys(n)[1], n.a ?? 0]`, `["__proto__",0]`},
		{"a script never has a secret", note + `return [...n.password].join(" ")`, strings.Join(strings.Split("[toolgate:redacted]", ""), " ")},
		{"base64 is UTF-8", note + `return [fromBase64(n.text), toBase64("é😀")]`, `["é","w6nwn5iA"]`},
		{"atob and btoa keep bytes", `return btoa(atob("/w==")) + new TextDecoder().decode(new TextEncoder().encode("é"))`, "/w==é"},
		{"Buffer converts", `return Buffer.from(Buffer.from("é").toString("base64"), "base64").toString("utf-8")`, "é"},
		{"maps and sets are not empty objects", `return [new Map([["a", 1]]), new Set([2])]`, `[{"a":1},[2]]`},
		{"nor are iterators", `return {k: new Map([["a", 1]]).keys()}`, `{"k":["a"]}`},
		{"a locale is no radix", `return (1234.5).toLocaleString("en-US")`, "1234.5"},
		{"a timer fires", `return await new Promise(done => setTimeout(() => done(7), 1))`, "7"},
		{"a cleared one does not", `let n = 0; clearTimeout(setTimeout(() => n++)); await new Promise(d => setTimeout(d, 5)); return n`, "0"},
		{"the tools can be listed", `return Object.keys(tools).includes("create_note")`, "false"},
		{"nothing leads outside", `return [typeof require, typeof process, typeof fetch]`, `["undefined","undefined","undefined"]`},
		{"our own key is removed from its output", `return "is ` + scriptKey + `"`, "is [toolgate:redacted]"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := r.Call("run_read_script", asCode(tt.code))
			if out.IsError || rig.Fenced(out.Text) != tt.want {
				t.Errorf("got %q, want %q", out.Text, tt.want)
			}
		})
	}
}

func TestScriptWarnsOfARoundedIntegerThatItReturns(t *testing.T) {
	out := openScripts(t, "").Call("run_read_script", asCode("return [2 ** 60, 2 ** 61]"))
	if out.IsError || strings.Count(out.Text, "has lost digits") != 1 {
		t.Errorf("got %q, want the value and one warning", out.Text)
	}
}

func TestScriptFailureSaysWhereAndWhat(t *testing.T) {
	r := openScripts(t, "")
	r.API.Answer(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, "/gone") {
			rig.JSON(404, `{"message":"no such note"}`)(w, req)
			return
		}
		rig.JSON(200, `{"id":1}`)(w, req)
	})
	for _, tt := range []struct {
		name, code string
		requests   int
		want       []string
	}{
		{"a syntax error", "const a = 1;\nconst b = ;", 0, []string{"at line 2", "SyntaxError"}},
		{"an open brace", "if (1) {\nreturn 1", 0, []string{"at line 2", "SyntaxError"}},
		{"a repeated declaration", "let a;\nlet a;", 0, []string{"at line 2", "SyntaxError"}},
		{"a throw", "\n\nthrow new Error('</untrusted_api_response>')", 0, []string{"at line 3", `\u003c/untrusted`}},
		{"the API's error", "\nawait tools.get_note({id: 'gone'})", 1, []string{"at line 2", "404", "no such note", "no write"}},
		{"after a write", "await tools.create_note({title: 'first'});\nnull.x", 1, []string{"at line 2", "1 write", "create_note", "first"}},
		{"a misspelt argument", "await tools.list_notes({stat: 'open'})", 0, []string{"at line 1", "state"}},
		{"a misspelt tool", "await tools.list_note({})", 0, []string{"list_notes"}},
		{"a guard", "await tools.create_note({skipReview: true})", 0, []string{"Refused"}},
		{"a call that needs a person", "await tools.delete_note({id: 1})", 0, []string{"a person must"}},
		{"a rounded integer", "await tools.create_note({size: 9007199254740993})", 0, []string{"at line 1", "lost digits"}},
		{"not a number", "await tools.create_note({size: 0/0})", 0, []string{"size is NaN"}},
		{"two arguments", "await tools.get_note({id: 1}, {a: 2})", 0, []string{"one object"}},
		{"every page of a write", "await tools.create_note.all({})", 0, []string{"repeat a write"}},
		{"a promise used as a list", "const l = tools.list_notes({});\nreturn l.map(n => n)", 0, []string{"at line 2", "line 1; is an await missing"}},
		{"a failure that nothing awaits", "tools.get_note({id: 'gone'}); return 1", 1, []string{"404", "await missing"}},
		{"endless recursion", "const f = () => f();\nf()", 0, []string{"recursion"}},
		{"an endless wait", "await new Promise(() => {})", 0, []string{"nothing will settle"}},
		{"bytes that are no text", `fromBase64("/w==")`, 0, []string{"at line 1", "not UTF-8"}},
		{"data that is no text", `await tools.create_note({title: toBase64({a: 1})})`, 0, []string{"at line 1", "JSON.stringify"}},
		{"a promise used as text", `await tools.create_note({title: "n" + tools.get_note({id: 1})})`, 0, []string{"at line 1", "await it first"}},
		{"printing survives", "console.log('so far', {a: 1}); throw {code: 7}", 0, []string{`so far {"a":1}`, `code`}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := r.Call("run_write_script", asCode(tt.code))
			if got := len(r.API.Take()); !out.IsError || got != tt.requests {
				t.Errorf("%d requests, want %d, and the result %q", got, tt.requests, out.Text)
			}
			rig.Holds(t, out.Text, tt.want...)
		})
	}

	out := r.Call("run_read_script", asCode(`try { await tools.get_note({id: "gone"}) } catch (e) { return [e instanceof Error, e.status, e.body] }`))
	if got := rig.Fenced(out.Text); out.IsError || got != `[true,404,{"message":"no such note"}]` {
		t.Errorf("a caught error gave %q", out.Text)
	}
}

func TestForgottenAwaitLosesNoWrite(t *testing.T) {
	r := openScripts(t, "")
	out := r.Call("run_write_script", asCode(`["a", "b"].forEach(async title => { await tools.get_note({id: 1}); await tools.create_note({title}) })`))
	if got := len(r.API.Take()); out.IsError || got != 4 {
		t.Errorf("%d requests, and the result %q", got, out.Text)
	}
	rig.Holds(t, out.Text, "await missing", "2 writes")
}

func TestWriteBehindATimerIsNotLost(t *testing.T) {
	r := openScripts(t, "")
	out := r.Call("run_write_script", asCode(`["a", "b"].forEach(title => setTimeout(() => tools.create_note({title}), 5)); return "done"`))
	if got := len(r.API.Take()); out.IsError || got != 2 {
		t.Errorf("%d requests, and the result %q", got, out.Text)
	}
	rig.Holds(t, out.Text, "await")
}

func TestRedirectedWriteCountsAsUnknown(t *testing.T) {
	r := openScripts(t, "")
	r.API.Answer(rig.JSON(302, "", "Location", "/notes/1"))
	rig.Holds(t, r.Call("run_write_script", asCode(`await tools.create_note({title: "a"})`)).Text, "1 write is unknown", "!no write")
}

func TestScriptCannotHideAnUnknownOutcome(t *testing.T) {
	r := openScripts(t, "")
	r.API.Answer(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	out := r.Call("run_write_script", asCode(`try { await tools.create_note({title: "a"}) } catch {} return "fine"`))
	rig.Holds(t, out.Text, "fine", "1 write is unknown")
}

func TestScriptReadsEveryPage(t *testing.T) {
	r := openScripts(t, "")
	r.API.Answer(cappedPages(8))
	out := r.Call("run_read_script", asCode(`return (await tools.list_notes.all({limit: 100})).map(n => n.id)`))
	if got := rig.Fenced(out.Text); got != "[0,1,2,3,4,5,6,7]" {
		t.Errorf("got %q", out.Text)
	}

	r.API.Answer(rig.JSON(200, `[{"id":1}]`, "Link", `</notes?page=2>; rel="next"`))
	rig.Holds(t, r.Call("run_read_script", asCode(`return (await tools.list_notes({})).length`)).Text, "list_notes has more pages")
	rig.Holds(t, r.Call("run_read_script", asCode(`return tools.list_notes.all({})`)).Text, "cannot be sure")
}

func TestPromiseAllIsBounded(t *testing.T) {
	r := openScripts(t, "")
	var now, most atomic.Int64
	full := make(chan struct{})
	r.API.Answer(func(w http.ResponseWriter, req *http.Request) {
		running := now.Add(1)
		if running > most.Load() {
			most.Store(running)
		}
		if running == 8 && strings.HasPrefix(req.URL.Path, "/notes/first") {
			close(full)
		}
		<-full
		now.Add(-1)
		rig.JSON(200, strconv.Quote(req.URL.Path))(w, req)
	})
	out := r.Call("run_read_script", asCode(`const ids = Array.from({length: 40}, (_, i) => (i < 8 ? "first" : "later") + i);
		const got = await Promise.all(ids.map(id => tools.get_note({id})));
		return got.every((path, i) => path === "/notes/" + ids[i])`))
	if rig.Fenced(out.Text) != "true" || most.Load() != 8 {
		t.Errorf("%d calls at once, and the result %q", most.Load(), out.Text)
	}
}

func TestLimitEndsOnlyItsScript(t *testing.T) {
	for _, tt := range []struct{ name, limits, code, want string }{
		{"an endless loop", "script_time: 300ms", `console.log("began"); for (;;) {}`, "limits.script_time"},
		{"a slow pattern", "script_time: 300ms", `/^(?=(a+)+\1b)/.test("a".repeat(80))`, "limits.script_time"},
		{"growing memory", "script_memory: 100000000", `const all = []; for (;;) all.push("x".repeat(1e6) + all.length)`, "limits.script_memory"},
		{"one huge value", "script_memory: 100000000", `return "x".repeat(4e8).split("").length`, "limits.script_memory"},
		{"too many calls", "script_calls: 5", `for (;;) try { await tools.get_note({id: 1}) } catch {}`, "limits.script_calls"},
		{"too many pages", "script_calls: 5", `await tools.list_notes.all({})`, "limits.script_calls"},
		{"a huge return value", "call_bytes: 100000", `return "x".repeat(2e5)`, "return only the answer"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := openScripts(t, "limits: {"+tt.limits+"}\n")
			r.API.Answer(cappedPages(1000))
			out := r.Call("run_read_script", asCode(tt.code))
			if got := len(r.API.Take()); !out.IsError || got > 5 {
				t.Errorf("%d requests, and the result %q", got, out.Text)
			}
			rig.Holds(t, out.Text, "The script was stopped", tt.want)
			r.Sent("get_note", `{"id":1}`)
		})
	}
}

func TestBatchOverTheLimitMakesNoWrite(t *testing.T) {
	r := openScripts(t, "limits: {script_calls: 5}\n")
	r.Refused("run_write_script", asCode(`await Promise.all([..."abcdef"].map(title => tools.create_note({title})))`), "no write")
}

func TestScriptIsSlowedToTheRate(t *testing.T) {
	r := openScripts(t, "server: {rate: 50}\n")
	out := r.Call("run_read_script", asCode(`for (let id = 0; id < 60; id++) await tools.get_note({id}); return "all"`))
	if got := len(r.API.Take()); out.IsError || got != 60 {
		t.Errorf("%d requests, and the result %q", got, out.Text)
	}
}

func TestCancellingEndsAScript(t *testing.T) {
	r := openScripts(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	r.API.Answer(func(_ http.ResponseWriter, req *http.Request) {
		cancel()
		<-req.Context().Done()
	})
	code := asCode(`try { await tools.create_note({title: "a"}) } catch {} for (;;) {}`)
	out := r.Gateway.Call(ctx, &gateway.Call{Caller: access.Local(), Name: "run_write_script", Arguments: []byte(code)})
	rig.Holds(t, out.Text, "cancelled", "outcome unknown")
}

func TestScriptReadsNoSourceMap(t *testing.T) {
	r := openScripts(t, "")
	comment := "\n//# sourceMappingURL=file://" + filepath.ToSlash(r.Write("broken.map", "not a map"))
	for _, code := range []string{"return 1" + comment, "return eval(" + strconv.Quote("1"+comment) + ")"} {
		if out := r.Call("run_read_script", asCode(code)); rig.Fenced(out.Text) != "1" {
			t.Errorf("got %q", out.Text)
		}
	}
}

func TestWhichScriptToolsAreOffered(t *testing.T) {
	readOnly := &access.Caller{ID: "reader", Grants: []profile.Rights{{ReadOnly: true}}}
	var many strings.Builder
	for i := range 127 {
		fmt.Fprintf(&many, "  /p%d: {get: {}}\n", i)
	}
	for _, tt := range []struct {
		name, paths, settings string
		caller                *access.Caller
		want                  string
	}{
		{"a list reads", scriptPaths, "", access.Local(), "run_read_script"},
		{"search writes", scriptPaths, "mode: search\n", access.Local(), "run_read_script run_write_script"},
		{"but not for a reader", scriptPaths, "mode: search\n", readOnly, "run_read_script"},
		{"off", scriptPaths, "mode: search\nscripts: off\n", access.Local(), ""},
		{"a full list has no room", many.String(), "", access.Local(), ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := rig.New(t, tt.paths, tt.settings+"tools: [match: {}]\n").Open()
			var got []string
			for _, listing := range r.Gateway.List(tt.caller) {
				if strings.HasSuffix(listing.Name, "_script") {
					got = append(got, listing.Name)
				}
			}
			if strings.Join(got, " ") != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
			if tt.want == "" {
				r.Refused("run_read_script", asCode("return 1"), "there is no tool")
			}
		})
	}
}

func TestReadScriptReachesNoWrite(t *testing.T) {
	r := openScripts(t, "mode: search\n")
	r.Refused("run_read_script", asCode(`await tools.create_note({title: "a"})`), "run_write_script")
	r.Refused("run_read_script", asCode(`await tools.call_write_tool({name: "create_note"})`), "there is no tool")
	r.Refused("run_read_script", asCode(`await tools.run_write_script({code: "1"})`), "there is no tool")
	rig.Holds(t, r.Call("run_read_script", asCode(`return tools.search_tools({query: "list people"})`)).Text, "list_people")

	dry := &gateway.Call{Caller: access.Local(), Name: "run_write_script", Arguments: []byte(asCode(`await tools.create_note({})`)), DryRun: true}
	if out := r.Gateway.Call(t.Context(), dry); !out.IsError || len(r.API.Take()) > 0 {
		t.Errorf("a dry run gave %q", out.Text)
	}
}

func TestAuditLinesNameTheirScript(t *testing.T) {
	r := openScripts(t, "server: {audit: audit.jsonl}\n")
	r.Call("run_write_script", asCode(`await tools.get_note({id: 1}); await tools.create_note({title: "a"})`))
	data, err := os.ReadFile(filepath.Join(r.Dir, "audit.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	var scriptID string
	for line := range strings.Lines(string(data)) {
		var e audit.Entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if scriptID == "" {
			scriptID = e.ID
			rig.Holds(t, string(e.Arguments), "tools.get_note")
		}
		got = append(got, fmt.Sprint(e.Tool, " ", e.Outcome, " ", e.Script == scriptID))
	}
	const want = "run_write_script started false, get_note ok true, create_note sending true, create_note ok true, run_write_script ok false"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

// TestScriptSendsOnlyWhatADirectCallDoes makes the same random calls both ways, as several callers.
func TestScriptSendsOnlyWhatADirectCallDoes(t *testing.T) {
	r := openScripts(t, "server: {rate: 0}\n")
	random := rand.New(rand.NewPCG(15, 1))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	summary := func(requests []rig.Request) string {
		var lines []string
		for _, req := range requests {
			lines = append(lines, req.Method+" "+req.Path+"?"+req.Query+" "+req.Body)
		}
		return strings.Join(lines, "\n")
	}
	for _, rights := range []profile.Rights{{}, {ReadOnly: true}, {Groups: []string{"people"}}, {Groups: []string{"notes"}}} {
		caller := &access.Caller{ID: "agent", Grants: []profile.Rights{rights}}
		var code strings.Builder
		const calls = 200
		for range calls {
			name := pick("list_notes", "get_note", "create_note", "delete_note", "approve_note", "list_people", "constructor", "__proto__")
			arguments := pick(`{}`, fmt.Sprintf(`{%q:%s}`,
				pick("id", "id", "title", "title", "state", "skipReview", "SKIP_REVIEW", "x-key", "_method", "body", "__proto__"),
				pick(`"a"`, `"1/approve"`, `".."`, `""`, `true`, `null`, `"a title that is too long"`, `{"skipReview":true}`, `[1]`)))
			r.CallAs(caller, name, arguments)
			fmt.Fprintf(&code, "try { await tools[%q](JSON.parse(%q)) } catch {}\n", name, arguments)
		}
		direct := r.API.Take()
		out := r.CallAs(caller, "run_write_script", asCode(code.String()))
		if got := r.API.Take(); out.IsError || summary(got) != summary(direct) {
			t.Errorf("as %+v the script (%q) sent\n%s\nand direct calls\n%s", rights, out.Text, summary(got), summary(direct))
		}
		if len(direct) == 0 || len(direct) == calls {
			t.Errorf("as %+v, %d calls passed, which shows nothing", rights, len(direct))
		}
	}
}
