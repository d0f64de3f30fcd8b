package gateway_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const jobPaths = `
  /jobs/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getJob}
    delete: {operationId: deleteJob}
    patch:
      operationId: editJob
      parameters: [{name: If-Match, in: header, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {size: {type: integer}}}}}}
  /refunds:
    post:
      operationId: refund
      requestBody: {content: {application/json: {schema: {type: object, properties: {amount: {type: number}}}}}}
  /alerts:
    post:
      operationId: alert
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: {type: string}}}}}}
`

const jobTools = `
scripts: write
tools:
  - {operation: deleteJob, approve: true}
  - operation: editJob
    lookup: {target: {operation: "GET /jobs/{id}"}}
    rules:
      - {require: '$target.owner == "data"', reason: Only the data team's jobs.}
      - {require: '$target.stage != "prod"', else: approve, reason: It is in production.}
    ask: '"Resize \($target.name)"'
  - {operation: refund}
  - {operation: alert, confirm: true}
`

// office is a server with an agent, two approvers, and an API whose jobs can change.
type office struct {
	*rig.Rig
	t     *testing.T
	agent *access.Caller
	job   atomic.Value
}

func openOffice(t *testing.T, approvals, more string) *office {
	o := &office{t: t, agent: remote("agent")}
	o.Rig = rig.New(t, jobPaths, jobTools+more+`server:
  audit: audit.jsonl
  keys:
    - {name: agent, key: agent-key-0001}
    - {name: ann, key: ann-key-0002, approves: true}
    - {name: bob, key: bob-key-0003, approves: true}
`+approvals)
	o.job.Store(`{"name":"nightly","owner":"data","stage":"prod","size":1,"private":"looked-up"}`)
	o.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			rig.JSON(200, o.job.Load().(string), "ETag", `"v7"`)(w, r)
			return
		}
		rig.JSON(200, `{"done":true}`)(w, r)
	})
	o.Open()
	return o
}

const noWait = "  approvals: {wait: 0s}\n"

func remote(name string) *access.Caller {
	return &access.Caller{ID: "key:" + name, Remote: true, Grants: []profile.Rights{{}}}
}

func (o *office) call(tool, arguments string) gateway.Result {
	return o.CallAs(o.agent, tool, arguments)
}

// writes returns the writes that the API got since it was last asked.
func (o *office) writes() (writes []rig.Request) {
	for _, request := range o.API.Take() {
		if request.Method != http.MethodGet {
			writes = append(writes, request)
		}
	}
	return writes
}

func (o *office) page(key, method, path, body string, header ...string) *httptest.ResponseRecorder {
	o.t.Helper()
	config, err := o.Load()
	if err != nil {
		o.t.Fatal(err)
	}
	authenticator, err := access.NewAuthenticator(config.Server(), nil, nil)
	if err != nil {
		o.t.Fatal(err)
	}
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	recorder := httptest.NewRecorder()
	o.Gateway.ApprovalsPage(authenticator.Identify).ServeHTTP(recorder, request)
	return recorder
}

func (o *office) waiting() (items []approval.Item) {
	o.t.Helper()
	if err := json.Unmarshal(o.page("ann-key-0002", "GET", "/approvals", "").Body.Bytes(), &items); err != nil {
		o.t.Fatal(err)
	}
	return items
}

// decideOnly decides the one request that waits, and returns it.
func (o *office) decideOnly(body string) approval.Item {
	o.t.Helper()
	items := o.waiting()
	if len(items) != 1 {
		o.t.Fatalf("%d requests wait", len(items))
	}
	if answer := o.page("ann-key-0002", "POST", "/approvals/"+items[0].ID, body); answer.Code != 200 {
		o.t.Fatalf("deciding gave %d %s", answer.Code, answer.Body)
	}
	return items[0]
}

func (o *office) wantWrites(count int) []rig.Request {
	o.t.Helper()
	writes := o.writes()
	if len(writes) != count {
		o.t.Fatalf("the API got %v, want %d writes", writes, count)
	}
	return writes
}

const approve = `{"decision":"approve"}`

func TestApprovalOpensOneIdenticalRequest(t *testing.T) {
	o := openOffice(t, noWait, "")
	rig.Holds(t, o.call("delete_job", `{"id":"1"}`).Text, "/approvals", "repeat the call")
	o.call("delete_job", `{"id":"1"}`)
	item := o.decideOnly(approve)
	rig.Holds(t, item.Caller+" "+item.Tool+" "+item.Request, "key:agent delete_job DELETE ", "/jobs/1")

	o.call("delete_job", `{"id":"2"}`)
	o.CallAs(remote("other"), "delete_job", `{"id":"1"}`)
	o.wantWrites(0)

	o.Open() // a restart
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { o.call("delete_job", `{"id":"1"}`) })
	}
	group.Wait()
	o.wantWrites(1)

	log, _ := os.ReadFile(filepath.Join(o.Dir, "audit.jsonl"))
	rig.Holds(t, string(log), `"outcome":"asked"`, `"outcome":"approved","decided_by":"key:ann"`, `"outcome":"ok","confirmed":true,"decided_by":"key:ann"`)
}

func TestOnlyAnotherApproverDecides(t *testing.T) {
	o := openOffice(t, noWait, "")
	o.CallAs(remote("ann"), "delete_job", `{"id":"1"}`)
	// A credential for the API beside the key does not make its owner someone else.
	o.CallAs(&access.Caller{ID: "key:ann+1f", BaseID: "key:ann", Remote: true, Grants: []profile.Rights{{}}}, "delete_job", `{"id":"1"}`)
	for _, item := range o.waiting() {
		path := "/approvals/" + item.ID
		for name, tt := range map[string]struct {
			answer *httptest.ResponseRecorder
			want   int
		}{
			"no key":           {o.page("", "POST", path, approve), 401},
			"the agent's":      {o.page("agent-key-0001", "POST", path, approve), 403},
			"the agent's list": {o.page("agent-key-0001", "GET", "/approvals", ""), 403},
			"the asker's own":  {o.page("ann-key-0002", "POST", path, approve), 403},
			"a link":           {o.page("bob-key-0003", "GET", path+"?decision=approve", ""), 303},
			"another site":     {o.page("bob-key-0003", "POST", path, approve, "Sec-Fetch-Site", "cross-site"), 403},
			"no decision":      {o.page("bob-key-0003", "POST", path, `{"decision":"yes"}`), 400},
			"a made-up id":     {o.page("bob-key-0003", "POST", path+"x", approve), 404},
		} {
			if tt.answer.Code != tt.want {
				t.Errorf("%s: got %d %s, want %d", name, tt.answer.Code, tt.answer.Body, tt.want)
			}
		}
		first := o.page("bob-key-0003", "POST", path, `{"decision":"reject"}`)
		second := o.page("bob-key-0003", "POST", path, approve)
		if first.Code != 200 || second.Code != 409 {
			t.Errorf("another approver got %d, and then %d", first.Code, second.Code)
		}
	}
	o.CallAs(remote("ann"), "delete_job", `{"id":"1"}`)
	o.wantWrites(0)
}

func TestWaitingCallHearsTheDecisionAndTheWebhookIsSigned(t *testing.T) {
	posts := make(chan *http.Request, 1)
	var body []byte
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ = io.ReadAll(r.Body)
		posts <- r
	}))
	defer hook.Close()
	o := openOffice(t, "  approvals: {notify: '"+hook.URL+"', secret: hook-secret, url: 'https://mcp.example.com/approvals'}\n", "")
	o.job.Store("{\"name\":\"<!channel> `@here\\u202e\",\"owner\":\"data\",\"stage\":\"prod\"}")
	results := make(chan gateway.Result)
	go func() { results <- o.call("edit_job", `{"id":"1","size":3}`) }()

	post := <-posts
	mac := hmac.New(sha256.New, []byte("hook-secret"))
	fmt.Fprintf(mac, "%s.%s.%s", post.Header.Get("Webhook-Id"), post.Header.Get("Webhook-Timestamp"), body)
	if got := post.Header.Get("Webhook-Signature"); got != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		t.Errorf("the signature is %q", got)
	}
	var message struct{ Text string }
	_ = json.Unmarshal(body, &message)
	rig.Holds(t, message.Text, "edit_job", "Resize", "https://mcp.example.com/approvals", "!<!channel>", "!@here", "!\u202e")

	item := o.decideOnly(`{"decision":"reject","note":"Not before Monday."}`)
	rig.Holds(t, item.Summary, `\u202e`)
	rig.Holds(t, (<-results).Text, "rejected", "Not before Monday.")
	o.wantWrites(0)
	rig.Holds(t, o.page("bob-key-0003", "GET", "/approvals/recent", "").Body.String(), `"state":"rejected"`, `"decided_by":"key:ann"`)
}

func TestRulesJudgeTheTargetAgainWhenAnApprovalIsUsed(t *testing.T) {
	o := openOffice(t, noWait, "")
	const edit = `{"id":"1","size":3}`
	rig.Holds(t, o.call("edit_job", edit).Text, "must approve", "!looked-up", "!nightly")
	item := o.decideOnly(approve)
	rig.Holds(t, fmt.Sprint(item.Summary, item.Reasons, item.Changes), "Resize nightly", "It is in production.", "{size 1 3}", "!owner")

	o.job.Store(`{"name":"nightly","owner":"billing","stage":"prod"}`)
	rig.Holds(t, o.call("edit_job", edit).Text, "Only the data team's jobs.", "!billing")
	o.wantWrites(0)

	o.job.Store(`{"name":"nightly","owner":"data","stage":"dev"}`)
	o.call("edit_job", `{"id":"1","size":4}`)
	if got := o.wantWrites(1)[0].Header.Get("If-Match"); got != `"v7"` {
		t.Errorf("If-Match is %q", got)
	}

	for _, broken := range []http.HandlerFunc{rig.JSON(404, `{"owner":"data"}`), rig.JSON(200, `{"owner":"data"`), rig.JSON(200, "")} {
		o.API.Answer(broken)
		rig.Holds(t, o.call("edit_job", edit).Text, "Refused")
		o.wantWrites(0)
	}
}

func TestDryRunNamesTheRuleAndAsksNobody(t *testing.T) {
	o := openOffice(t, noWait, "")
	out := o.Gateway.Call(t.Context(), &gateway.Call{Caller: o.agent, Name: "edit_job", Arguments: []byte(`{"id":"1","size":3}`), DryRun: true})
	rig.Holds(t, out.Text, "PATCH ", "must approve", "toolgate.yaml:", `$target.stage`)
	o.wantWrites(0)
	if len(o.waiting()) > 0 {
		t.Error("a dry run opened a request")
	}
}

func TestConfirmFallsBackOnlyWhereApprovalsAreSet(t *testing.T) {
	rig.Holds(t, openOffice(t, "", "").call("alert", `{"text":"a"}`).Text, "cannot ask")

	o := openOffice(t, noWait, "")
	o.call("alert", `{"text":"a"}`)
	o.decideOnly(approve)
	o.call("alert", `{"text":"a"}`)
	o.wantWrites(1)

	// A yes in the client is no approval.
	o.Gateway.CallAsking(t.Context(), gateway.Call{Caller: o.agent, Name: "delete_job", Arguments: []byte(`{"id":"1"}`)}, func(string) bool { return true })
	o.wantWrites(0)
}

func TestOpenRequestsOfACallerAreBounded(t *testing.T) {
	o := openOffice(t, "  approvals: {wait: 0s, open: 3}\n", "")
	var last gateway.Result
	for id := range 5 {
		last = o.call("delete_job", fmt.Sprintf(`{"id":"%d"}`, id))
	}
	rig.Holds(t, last.Text, "server.approvals.open")
	o.CallAs(remote("other"), "delete_job", `{"id":"1"}`)
	if got := len(o.waiting()); got != 4 {
		t.Errorf("%d requests wait", got)
	}
}

func TestStoreThatIsDownRefuses(t *testing.T) {
	o := openOffice(t, noWait, "budgets: [{tools: [refund], max: 5, per: 1h}]\n")
	o.Env["XDG_STATE_HOME"] = o.Write("a-file", "")
	o.Open()
	rig.Holds(t, o.call("refund", `{"amount":1}`).Text, "budgets cannot be checked")
	rig.Holds(t, o.call("delete_job", `{"id":"1"}`).Text, "approvals cannot be reached")
	o.wantWrites(0)
}

func TestBudgetsAreExact(t *testing.T) {
	o := openOffice(t, noWait, `budgets:
  - {tools: [writes], max: 5, per: 1h}
  - {tools: [refund], sum: .body.amount, max: 100, per: 24h, else: approve}
`)
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() { o.call("refund", `{"amount":33.3}`) })
	}
	group.Wait()
	o.wantWrites(3)
	rig.Holds(t, fmt.Sprint(o.decideOnly(approve).Reasons), "budget of 100 in .body.amount per 24h")
	o.call("refund", `{"amount":33.3}`)
	o.wantWrites(1)
	for _, arguments := range []string{`{"amount":-50}`, `{}`} {
		rig.Holds(t, o.call("refund", arguments).Text, "Refused")
	}

	// What was never sent costs nothing, and what may have been counts.
	o.job.Store(`{"owner":"data"}`)
	closed := httptest.NewServer(nil)
	closed.Close()
	o.Env["API"] = closed.URL
	o.Open()
	fresh := remote("fresh")
	for range 6 {
		rig.Holds(t, o.CallAs(fresh, "refund", `{"amount":1}`).Text, "The call failed")
	}
	o.Env["API"] = o.API.URL
	o.Open()
	o.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			panic(http.ErrAbortHandler)
		}
		rig.JSON(200, `{"owner":"data"}`)(w, r)
	})
	rig.Holds(t, o.call("edit_job", `{"id":"1"}`).Text, "outcome is unknown")
	rig.Holds(t, o.call("edit_job", `{"id":"1"}`).Text, "budget of 5 calls per 1h", "room again in")
	rig.Holds(t, o.call("run_write_script", asCode(`await tools.edit_job({id: 1})`)).Text, "budget of 5 calls")
	o.wantWrites(1)
}

func TestScriptAsksOnceAndIsNotRunTwice(t *testing.T) {
	o := openOffice(t, noWait, "")
	code := asCode(`await tools.refund({amount: 1});
		const done = await Promise.all(Array.from({length: 30}, (_, id) => tools.delete_job({id})));
		return done.length`)
	for range 2 {
		rig.Holds(t, o.call("run_write_script", code).Text, "waiting, after 1 write", "/approvals")
	}
	o.wantWrites(1)
	item := o.decideOnly(approve)
	rig.Holds(t, item.Summary+item.Request, "30 requests", "1 of 30, delete_job\nDELETE ", "/jobs/0\n", "/jobs/29")

	// Another replica does not start it over.
	here := o.Gateway
	o.Open()
	rig.Holds(t, o.call("run_write_script", code).Text, "not started over", "1 write")
	o.wantWrites(0)

	o.Gateway = here
	if out := o.call("run_write_script", code); rig.Fenced(out.Text) != "30" {
		t.Errorf("got %q", out.Text)
	}
	o.wantWrites(30)
}

func TestScriptIsConfirmedInTheClient(t *testing.T) {
	o := openOffice(t, "", "")
	code := asCode(`await tools.refund({amount: 1});
		await Promise.all(["a", "b"].map(text => tools.alert({text})));
		try { await tools.alert({text: "c"}) } catch (e) { return e.message }`)
	var questions []string
	out := o.Gateway.CallAsking(t.Context(), gateway.Call{Caller: o.agent, Name: "run_write_script", Arguments: []byte(code)}, func(message string) bool {
		questions = append(questions, message)
		return len(questions) == 1
	})
	if len(questions) != 2 {
		t.Fatalf("it asked %q, and gave %q", questions, out.Text)
	}
	rig.Holds(t, questions[0], `{"text":"a"}`, `{"text":"b"}`, `!"c"`)
	rig.Holds(t, out.Text, "did not confirm")
	o.wantWrites(3)
}

func TestScriptThatFailsSendsNoHeldCall(t *testing.T) {
	o := openOffice(t, noWait, "")
	out := o.call("run_write_script", asCode(`await Promise.all([tools.delete_job({id: 1}), tools.refund({amount: "x"})])`))
	rig.Holds(t, out.Text, "failed", "no write")
	o.wantWrites(0)
}

func TestScriptAsksNoMoreOftenThanClientsAnswer(t *testing.T) {
	o := openOffice(t, "", "")
	code := asCode(`for (const text of "abcdefghijkl") await tools.alert({text})`)
	out := o.Gateway.CallAsking(t.Context(), gateway.Call{Caller: o.agent, Name: "run_write_script", Arguments: []byte(code)}, func(string) bool { return true })
	rig.Holds(t, out.Text, "Promise.all", "8 writes")
	o.wantWrites(8)
}
