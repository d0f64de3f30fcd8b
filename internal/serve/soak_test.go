package serve_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/script/sandbox"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

var soakCalls = flag.Int("soak", 2000, "how many jobs TestSoak does")

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

const (
	soakAgentKey    = "agent-key-of-the-soak"
	soakApproverKey = "approver-key-of-the-soak"
	// soakBudget is how many calls of the tool spend each caller may make.
	soakBudget = 5

	soakProfile = `  session: {path: /login, json: {password: open-sesame}, token: .token}
scripts: write
limits: {result_chars: 4000}
server:
  rate: 0
  kept_bytes: 2000000
  audit: audit.jsonl
  keys: [{name: agent, key: %s}, {name: approver, key: %s, approves: true}]
  approvals: {wait: 0s}
tools:
  - {name: list, operation: list}
  - {name: create, operation: create}
  - {name: spend, operation: create}
  - {name: publish, operation: create, approve: true, ask: .body.n}
  - name: create_checked
    operation: create
    lookup: {target: {operation: list, arguments: {who: .body.n}}}
    rules: [{require: '$target.mark | startswith("plain")', reason: Only plain marks.}]
budgets: [{tools: [spend], max: %d, per: 1h}]
`
)

// soakAPI echoes each call's mark, after the fault that the mark asks for. It needs a login.
type soakAPI struct {
	// session is the number of the only session that is open.
	session atomic.Int64
	logins  atomic.Int64
	writes  atomic.Int64
}

func (a *soakAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := fmt.Sprint("session-token-", a.session.Load())
	if r.URL.Path == "/login" {
		a.logins.Add(1)
		rig.JSON(200, `{"token":"`+token+`"}`)(w, r)
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+token {
		rig.JSON(401, `{}`)(w, r)
		return
	}
	mark := r.URL.Query().Get("who")
	if r.Method == http.MethodPost {
		var body struct{ N string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		mark = body.N
		a.writes.Add(1)
	}
	switch kind, _, _ := strings.Cut(mark, "-"); kind {
	case "reset":
		panic(http.ErrAbortHandler)
	case "torn":
		w.Header().Set("Content-Length", "99")
		_, _ = io.WriteString(w, "{")
	case "loop":
		http.Redirect(w, r, r.RequestURI, http.StatusFound)
	case "error":
		rig.JSON(500, `"`+mark+`"`)(w, r)
	case "large":
		rig.JSON(200, "["+strings.Repeat(`"`+mark+`",`, 600)+"0]")(w, r)
	default:
		rig.JSON(200, `{"mark":"`+mark+`","token":"hunter22","note":"`+token+`"}`)(w, r)
	}
}

// soak is what the callers share.
type soak struct {
	t      *testing.T
	url    string
	client *http.Client
	// writes counts those that the API must have got, and spent those of them under the budget.
	writes, spent atomic.Int64
}

// request sends the server one HTTP request, and returns its JSON answer.
func (s *soak) request(method, url, key, body string) *jsontree.Node {
	request, _ := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	reply, err := s.client.Do(request)
	if err != nil {
		return jsontree.NewString(err.Error())
	}
	defer func() { _ = reply.Body.Close() }()
	data, _ := io.ReadAll(reply.Body)
	answer, _ := jsontree.Parse(data, 100)
	return answer
}

func (s *soak) overHTTP(params string) *jsontree.Node {
	return s.request("POST", s.url, soakAgentKey, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`)
}

// decide answers the open request whose summary is the mark.
func (s *soak) decide(mark, decision string) {
	page := strings.TrimSuffix(s.url, "/mcp") + "/approvals"
	for _, item := range s.request("GET", page, soakApproverKey, "").Items() {
		if item.Value.Get("summary").Text() == mark {
			s.request("POST", page+"/"+item.Value.Get("id").Text(), soakApproverKey, `{"decision":"`+decision+`"}`)
			return
		}
	}
	s.t.Errorf("no request is open for %s", mark)
}

// soakCaller is one client. It makes one call at a time.
type soakCaller struct {
	*soak
	send     func(params string) *jsontree.Node
	isRemote bool
	random   *rand.Rand
}

// call returns a result's text. It repeats a write that met the end of a session, as the result says that it may.
func (c *soakCaller) call(tool, arguments string) string {
	text := c.callOnce(tool, arguments)
	if strings.Contains(text, "HTTP 401") && tool != "publish" {
		text = c.callOnce(tool, arguments)
	}
	rig.Holds(c.t, text, "!hunter22", "!session-token-", "!open-sesame")
	return text
}

func (c *soakCaller) callOnce(tool, arguments string) string {
	answer := c.send(`{"name":"` + tool + `","arguments":` + arguments + `}`)
	if content := answer.Get("result", "content").Items(); len(content) > 0 {
		return content[0].Value.Get("text").Text()
	}
	return answer.String()
}

func (c *soakCaller) newMark(kind string) string { return fmt.Sprint(kind, "-", c.random.Uint64()) }

func (c *soakCaller) readOrWrite(mark string) string {
	if c.random.IntN(4) == 0 {
		c.writes.Add(1)
		return c.call("create", `{"n":"`+mark+`"}`)
	}
	return c.call("list", `{"who":"`+mark+`"}`)
}

// doJob does one job, picked by the percentages here.
func (c *soakCaller) doJob() {
	switch n := c.random.IntN(100); {
	case n < 5:
		c.meetFault()
	case n < 10:
		c.readLargeReply()
	case n < 15:
		c.writeUnderRule()
	case n < 17:
		c.spend()
	case n < 18:
		c.runScript()
	case n < 20 && c.isRemote: // A local caller's request would open a browser.
		c.askForApproval()
	default:
		mark := c.newMark("plain")
		rig.Holds(c.t, c.readOrWrite(mark), mark)
	}
}

func (c *soakCaller) meetFault() {
	faults := [][2]string{{"reset", "did not answer"}, {"torn", "broke off"}, {"loop", "not followed"}, {"error", "HTTP 500"}}
	fault := faults[c.random.IntN(len(faults))]
	rig.Holds(c.t, c.readOrWrite(c.newMark(fault[0])), fault[1])
	rig.Holds(c.t, c.call("list", `{"nope":1}`), "not an argument")
}

var keptHandle = regexp.MustCompile(`"handle":"\w+"`)

func (c *soakCaller) readLargeReply() {
	mark := c.newMark("large")
	text := c.readOrWrite(mark)
	rig.Holds(c.t, text, mark)
	more := c.call("read_result", "{"+keptHandle.FindString(text)+`,"path":"$[599]"}`)
	// The store is small, so that it turns over; a reply may have gone from it.
	if !strings.Contains(more, "may have expired") {
		rig.Holds(c.t, more, mark)
	}
}

func (c *soakCaller) writeUnderRule() {
	rig.Holds(c.t, c.call("create_checked", `{"n":"`+c.newMark("other")+`"}`), "Only plain marks.")
	mark := c.newMark("plain")
	c.writes.Add(1)
	rig.Holds(c.t, c.call("create_checked", `{"n":"`+mark+`"}`), mark)
}

func (c *soakCaller) spend() {
	mark := c.newMark("plain")
	text := c.call("spend", `{"n":"`+mark+`"}`)
	if !strings.Contains(text, mark) {
		rig.Holds(c.t, text, "budget")
		return
	}
	c.writes.Add(1)
	c.spent.Add(1)
}

func (c *soakCaller) runScript() {
	mark := c.newMark("plain")
	code := `const read = await Promise.all([1, 2, 3].map(n => tools.list({who: "` + mark + `-" + n})));
		return [read, await tools.create({n: "` + mark + `-written"})]`
	c.writes.Add(1)
	text := c.call("run_write_script", `{"code":`+jsontree.NewString(code).String()+`}`)
	rig.Holds(c.t, text, mark+"-1", mark+"-3", mark+"-written")
}

func (c *soakCaller) askForApproval() {
	mark := c.newMark("plain")
	arguments := `{"n":"` + mark + `"}`
	rig.Holds(c.t, c.call("publish", arguments), "a person must approve")
	if c.random.IntN(3) == 0 {
		c.decide(mark, "reject")
		rig.Holds(c.t, c.call("publish", arguments), "rejected")
		return
	}
	c.decide(mark, "approve")
	// A write that meets the end of a session has used its approval.
	if text := c.call("publish", arguments); !strings.Contains(text, "HTTP 401") {
		c.writes.Add(1)
		rig.Holds(c.t, text, mark)
	}
}

type usage struct{ heapKB, goroutines, files int }

func measure() usage {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	return usage{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(files)}
}

func (u usage) hasGrownFrom(first usage) bool {
	return u.heapKB > first.heapKB+8<<10 || u.goroutines > first.goroutines+60 || u.files > first.files+40
}

// TestSoak mixes calls, faults, rules, budgets, scripts and approvals on stdio and HTTP, while the API's session
// ends again and again. Each answer must be its own call's, each write must arrive once, and nothing may pile up.
func TestSoak(t *testing.T) {
	const rounds = 10
	api := &soakAPI{}
	apiServer := httptest.NewServer(api)
	defer apiServer.Close()
	r := rig.New(t, paths, fmt.Sprintf(soakProfile, soakAgentKey, soakApproverKey, soakBudget))
	r.Env["API"] = apiServer.URL
	r.Quiet = true
	server := start(t, r).listen()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}, Timeout: 2 * time.Minute}
	defer client.CloseIdleConnections()

	s := &soak{t: t, url: server.url, client: client}
	var callers []*soakCaller
	for i := range uint64(4) {
		lines := server.lines()
		lines.Initialize()
		onStdio := func(params string) *jsontree.Node { return lines.Ask("tools/call", params) }
		callers = append(callers,
			&soakCaller{soak: s, send: onStdio, random: rand.New(rand.NewPCG(i, 0))},
			&soakCaller{soak: s, send: s.overHTTP, random: rand.New(rand.NewPCG(i, 1)), isRemote: true})
	}

	jobs := *soakCalls / rounds / len(callers)
	var settled usage
	for round := range rounds {
		var group sync.WaitGroup
		for i, caller := range callers {
			group.Go(func() {
				for n := 0; n < jobs && !t.Failed(); n++ {
					if i == 0 && n == jobs/2 {
						api.session.Add(1)
					}
					caller.doJob()
				}
			})
		}
		group.Wait()
		now := measure()
		t.Logf("after %d jobs: %+v", (round+1)*jobs*len(callers), now)
		if round == 1 {
			settled = now
		}
		if round > 1 && now.hasGrownFrom(settled) {
			t.Fatalf("use grew from %+v to %+v", settled, now)
		}
	}

	t.Logf("%d writes, %d logins", api.writes.Load(), api.logins.Load())
	if api.writes.Load() != s.writes.Load() {
		t.Errorf("%d writes were allowed, and the API got %d", s.writes.Load(), api.writes.Load())
	}
	if api.logins.Load() > rounds+1 {
		t.Errorf("%d logins for %d sessions", api.logins.Load(), rounds+1)
	}
	// The key is one caller, and all of stdio another.
	if spent := s.spent.Load(); spent == 0 || spent > 2*soakBudget {
		t.Errorf("two budgets of %d let %d calls go", soakBudget, spent)
	}
}
