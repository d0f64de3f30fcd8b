package serve_test

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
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
	soakMemberKey   = "member-key-of-the-soak"
	soakVisitorKey  = "visitor-key-of-the-soak"
	// soakBudget is how many calls of the tool spend each caller may make.
	soakBudget = 5

	soakProfile = `  session: {path: /login, json: {password: open-sesame}, token: .token}
scripts: write
limits: {result_chars: 4000}
server:
  rate: 0
  kept_bytes: 2000000
  audit: audit.jsonl
  keys:
    - {name: agent, key: ` + soakAgentKey + `}
    - {name: approver, key: ` + soakApproverKey + `, approves: true}
    - {name: member, key: ` + soakMemberKey + `}
    - {name: visitor, key: ` + soakVisitorKey + `}
  oauth: {resource: "http://localhost/mcp", login: {keys: true, token_life: 1s}}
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

// soak is what the callers share.
type soak struct {
	t      *testing.T
	url    string
	client *http.Client
	// writes are those that the API must have got, and spent counts those of them under the budget.
	writes tally
	spent  atomic.Int64
	logins loginCounts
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

func (s *soak) address(path string) string { return strings.TrimSuffix(s.url, "/mcp") + path }

func (s *soak) overHTTP(params string) *jsontree.Node { return s.callAs(soakAgentKey, params) }

func (s *soak) callAs(bearer, params string) *jsontree.Node {
	return s.request("POST", s.url, bearer, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`)
}

// decide answers the open request whose summary is the mark.
func (s *soak) decide(mark, decision string) {
	page := s.address("/approvals")
	for _, item := range s.request("GET", page, soakApproverKey, "").Items() {
		if item.Value.Get("summary").Text() == mark {
			s.request("POST", page+"/"+item.Value.Get("id").Text(), soakApproverKey, `{"decision":"`+decision+`"}`)
			return
		}
	}
	s.t.Errorf("no request is open for %s", mark)
}

// usage is what must stay flat. The store's grants are counted apart, since they grow up to their limit.
type usage struct{ heapKB, goroutines, files, storeKB int }

func measure(stateDir string) usage {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	var stored int64
	_ = filepath.WalkDir(stateDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, grantFolder) {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stored += info.Size()
		}
		return err
	})
	return usage{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(files), int(stored >> 10)}
}

func (u usage) hasGrownFrom(first usage) bool {
	return u.heapKB > first.heapKB+8<<10 || u.goroutines > first.goroutines+90 || u.files > first.files+60 ||
		u.storeKB > first.storeKB+80
}

// TestSoak mixes calls, faults, rules, budgets, scripts and approvals on stdio and HTTP, while the API's session
// ends again and again, and callers sign in and out. Each answer must be its own call's, each write must arrive once,
// and nothing may pile up.
func TestSoak(t *testing.T) {
	const rounds = 10
	api := &soakAPI{}
	apiServer := httptest.NewServer(api)
	defer apiServer.Close()
	r := rig.New(t, paths, fmt.Sprintf(soakProfile, soakBudget))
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
	const members = 4
	for i := range uint64(members) {
		login := s.signIn(soakMemberKey)
		member := &soakCaller{soak: s, send: login.send, random: rand.New(rand.NewPCG(i, 2)), isRemote: true}
		// The others leave their tokens alone until they expire.
		if i%2 == 0 {
			member.changeTokens = login.changeTokens
		}
		callers = append(callers, member)
	}

	stateDir := filepath.Join(r.Env["XDG_STATE_HOME"], "toolgate")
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
		s.checkGrants(stateDir, members)
		now := measure(stateDir)
		t.Logf("after %d jobs: %+v", (round+1)*jobs*len(callers), now)
		if round == 1 {
			settled = now
		}
		if round > 1 && now.hasGrownFrom(settled) {
			t.Fatalf("use grew from %+v to %+v", settled, now)
		}
	}

	t.Logf("%s; %d logins to the API; %s", &api.writes, api.logins.Load(), &s.logins)
	if api.writes.String() != s.writes.String() {
		t.Errorf("%s were allowed, and the API got %s", &s.writes, &api.writes)
	}
	if api.logins.Load() > rounds+1 {
		t.Errorf("%d logins for %d sessions", api.logins.Load(), rounds+1)
	}
	// The agent's key is one caller, all the members' tokens another, and all of stdio a third.
	if spent := s.spent.Load(); spent == 0 || spent > 3*soakBudget {
		t.Errorf("three budgets of %d let %d calls go", soakBudget, spent)
	}
}
