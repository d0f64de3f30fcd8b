//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// askToDelete makes the first half of a call that needs confirming.
func askToDelete(t *testing.T, c rawCaller, id int) toolAnswer {
	t.Helper()
	question := c.call(t, "delete_note", map[string]any{"id": id})
	if message := question.InputRequests["confirm"].Params.Message; !strings.Contains(message, "/notes/"+strconv.Itoa(id)) {
		t.Fatalf("want a question that shows the request, got %+v", question)
	}
	return question
}

func acceptDelete(t *testing.T, c rawCaller, id int, question toolAnswer) toolAnswer {
	answer, err := c.send(t.Context(), "delete_note", map[string]any{"id": id}, map[string]any{
		"requestState": question.RequestState, "inputResponses": map[string]any{"confirm": map[string]any{"action": "accept", "content": map[string]any{"confirm": true}}},
	})
	if err != nil { // a state that does not verify is a fault of the protocol
		answer.IsError = true
		t.Log(err)
	}
	return answer
}

func (a *notesAPI) wantRequests(t *testing.T, route string, want int) {
	t.Helper()
	if got := len(a.requests(route)); got != want {
		t.Errorf("the API received %s %d times; want %d", route, got, want)
	}
}

func TestReplicasShareConfirmations(t *testing.T) {
	c := startCluster(t, 0)
	caller := c.caller(firstTeamKey)
	question := askToDelete(t, caller, 1)
	c.api.wantRequests(t, "DELETE /notes/1", 0)
	if done := acceptDelete(t, caller, 1, question); done.IsError || done.replica() == question.replica() {
		t.Errorf("asked on %s, and on %s got %q; want success on another replica", question.replica(), done.replica(), done.text())
	}
	for range c.replicas {
		if again := acceptDelete(t, caller, 1, question); !again.IsError {
			t.Errorf("%s took a used confirmation", again.replica())
		}
	}
	c.api.wantRequests(t, "DELETE /notes/1", 1)

	question = askToDelete(t, caller, 2)
	acceptDelete(t, c.caller(secondTeamKey), 2, question)
	acceptDelete(t, caller, 3, question)
	c.api.wantRequests(t, "DELETE /notes/2", 0)
	var racing sync.WaitGroup
	for range 12 {
		racing.Go(func() { acceptDelete(t, caller, 2, question) })
	}
	racing.Wait()
	c.api.wantRequests(t, "DELETE /notes/2", 1)
	c.api.wantRequests(t, "DELETE /notes/3", 0)
}

// nextReading returns the arguments for read_result that a cut result offers, or nil.
func nextReading(t *testing.T, page toolAnswer) (arguments map[string]any) {
	if offered := regexp.MustCompile(`read_result with (\{.*?\})`).FindStringSubmatch(page.text()); offered != nil {
		if err := json.Unmarshal([]byte(offered[1]), &arguments); err != nil {
			t.Fatal(err)
		}
	}
	return arguments
}

func TestReplicasShareKeptReplies(t *testing.T) {
	c := startCluster(t, 0)
	caller := c.caller(firstTeamKey)
	first := caller.succeed(t, "list_notes", nil)
	read, replicas := 0, map[string]bool{}
	for page := first; ; page = caller.succeed(t, "read_result", nextReading(t, page)) {
		var notes []note
		page.decode(t, &notes)
		for _, n := range notes {
			if n.ID != read {
				t.Fatalf("got note %d after %d others", n.ID, read)
			}
			read++
		}
		if replicas[page.replica()] = true; nextReading(t, page) == nil {
			break
		}
	}
	if read != noteCount || len(replicas) != len(c.replicas) {
		t.Errorf("read %d notes on %d replicas; want %d on all", read, len(replicas), noteCount)
	}
	c.api.wantRequests(t, "GET /notes", 1)
	for range c.replicas {
		if foreign := c.caller(secondTeamKey).call(t, "read_result", nextReading(t, first)); !foreign.IsError {
			t.Errorf("%s showed a kept reply to another caller", foreign.replica())
		}
	}
}

func TestReplicasShareTheRateLimit(t *testing.T) {
	const rate = 5
	c := startCluster(t, rate)
	admitted, refusing, start := 0, map[string]bool{}, time.Now()
	for range 12 * rate {
		switch answer := c.caller(firstTeamKey).call(t, "get_note", map[string]any{"id": 1}); {
		case !answer.IsError:
			admitted++
		case strings.Contains(answer.text(), "rate limit") && strings.Contains(answer.text(), "retry in"):
			refusing[answer.replica()] = true
		default:
			t.Fatalf("an unexpected error: %s", answer.text())
		}
	}
	// One burst, and what the time since has added. Replicas that counted alone would admit three times as many.
	if most := rate + int(rate*time.Since(start).Seconds()) + 1; admitted < rate || admitted > most || len(refusing) != len(c.replicas) {
		t.Errorf("%d calls were admitted, and %d replicas refused; want %d to %d, and all", admitted, len(refusing), rate, most)
	}
	c.api.wantRequests(t, "GET /notes/1", admitted)
	c.caller(secondTeamKey).succeed(t, "get_note", map[string]any{"id": 2})
}

// holdOneWrite returns when a write from the replica is in flight, and will be until release.
func (a *notesAPI) holdOneWrite(t *testing.T, replica int) (release func()) {
	var isHeld atomic.Bool
	held, release := context.WithCancel(t.Context())
	a.mu.Lock()
	a.hold = func(r notesRequest) {
		if r.header.Get("X-Replica") == strconv.Itoa(replica) && isHeld.CompareAndSwap(false, true) {
			<-held.Done()
		}
	}
	a.mu.Unlock()
	waitUntil(t, "the replica is sending a write", isHeld.Load)
	return release
}

func TestRollingRestartLosesAndRepeatsNothing(t *testing.T) {
	c := startCluster(t, 0)
	var sent atomic.Int64
	var load sync.WaitGroup
	loading, stop := context.WithCancel(t.Context())
	defer load.Wait()
	defer stop()
	for range 8 {
		load.Go(func() {
			for loading.Err() == nil {
				text := fmt.Sprintf("note %d.", sent.Add(1))
				answer, err := c.caller(firstTeamKey).send(t.Context(), "add_note", map[string]any{"text": text}, nil)
				if err != nil || answer.IsError || !strings.Contains(answer.fenced(), text) {
					t.Errorf("%s was lost: %q, %v", text, answer.text(), err)
					return
				}
			}
		})
	}
	for i, old := range c.replicas {
		release := c.api.holdOneWrite(t, i)
		if i > 0 { // the first is stopped while nginx still uses it
			c.reloadNginx(t, i)
		}
		if err := old.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		waitUntil(t, "the replica has closed its port", func() bool { return !acceptsConnections(old.address()) })
		release()
		if waitUntil(t, "the replica has ended", old.hasEnded); !old.cmd.ProcessState.Success() {
			t.Errorf("replica %d ended with %s", i, old.cmd.ProcessState)
		}
		c.startReplica(t, i)
		c.reloadNginx(t, noReplica)
		c.api.holdOneWrite(t, i)() // the new one takes its share
	}
	stop()
	load.Wait()
	written := map[string]bool{}
	for _, request := range c.api.requests("POST /notes") {
		if written[request.text] {
			t.Errorf("%s was written twice", request.text)
		}
		written[request.text] = true
	}
	if len(written) != int(sent.Load()) {
		t.Errorf("%d of %d notes were written", len(written), sent.Load())
	}
	t.Logf("%d writes across three restarts", sent.Load())
}

func TestKilledReplicaRepeatsNoWrite(t *testing.T) {
	c := startCluster(t, 0)
	c.api.hold = func(r notesRequest) {
		if r.route == "POST /notes" {
			i, _ := strconv.Atoi(r.header.Get("X-Replica"))
			_ = c.replicas[i].cmd.Process.Kill()
			<-c.replicas[i].ended
		}
	}
	caller := c.caller(firstTeamKey)
	if answer, _ := caller.send(t.Context(), "add_note", map[string]any{"text": "once"}, nil); answer.status != http.StatusBadGateway {
		t.Errorf("got %+v; want nginx's 502", answer)
	}
	c.api.wantRequests(t, "POST /notes", 1)
	for range 2 * len(c.replicas) {
		caller.succeed(t, "get_note", map[string]any{"id": 1})
	}
}

func TestWithRedisStoppedOnlyConfirmationsFail(t *testing.T) {
	c := startCluster(t, 1000)
	caller := c.caller(firstTeamKey)
	earlier := askToDelete(t, caller, 1)
	c.redis.stop()
	for range c.replicas {
		if answer := acceptDelete(t, caller, 1, earlier); !answer.IsError || !strings.Contains(answer.text(), "store is down") {
			t.Errorf("an earlier confirmation on %s: got %q; want a refusal that names the store", answer.replica(), answer.text())
		}
	}
	for range c.replicas {
		if answer := caller.call(t, "delete_note", map[string]any{"id": 1}); !answer.IsError || answer.RequestState != "" {
			t.Errorf("a new confirmation on %s: got %+v; want a refusal", answer.replica(), answer)
		}
	}
	for range c.replicas {
		caller.succeed(t, "add_note", map[string]any{"text": "plain"})
	}
	caller.succeed(t, "list_notes", nil)
	c.api.wantRequests(t, "POST /notes", len(c.replicas))

	c.startRedis(t)
	for _, replica := range c.replicas {
		waitUntil(t, "the replica is using Redis again", func() bool {
			return !rawCaller{replica.url, firstTeamKey}.call(t, "delete_note", map[string]any{"id": 2}).IsError
		})
	}
	if !acceptDelete(t, caller, 1, earlier).IsError {
		t.Error("a confirmation that the store has lost still counted")
	}
	acceptDelete(t, caller, 2, askToDelete(t, caller, 2))
	c.api.wantRequests(t, "DELETE /notes/1", 0)
	c.api.wantRequests(t, "DELETE /notes/2", 1)
}

type teamKeyTransport struct{}

func (teamKeyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+firstTeamKey)
	return oneShotClient().Transport.RoundTrip(r)
}

func TestOlderClientsBehindNginx(t *testing.T) {
	c := startCluster(t, 0)
	call := func(options *mcp.ClientOptions, tool string) *mcp.CallToolResult {
		transport := &mcp.StreamableClientTransport{Endpoint: c.caller("").url, HTTPClient: &http.Client{Transport: teamKeyTransport{}}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "older"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = session.Close() }()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]any{"id": 1}})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if call(nil, "get_note").IsError || !call(nil, "delete_note").IsError {
		t.Error("a client that cannot ask must make plain calls on any replica, and no others")
	}
	c.api.wantRequests(t, "DELETE /notes/1", 0)

	c.isSticky = true
	c.reloadNginx(t, noReplica)
	call(&mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
	}}, "delete_note")
	c.api.wantRequests(t, "DELETE /notes/1", 1)
}

// toolgate compares a page's Origin, which has a port, with the Host.
func TestNginxKeepsTheHostsPort(t *testing.T) {
	c := startCluster(t, 0)
	for origin, want := range map[string]int{"http://" + c.nginxFront: http.StatusNoContent, "http://127.0.0.1": http.StatusForbidden} {
		request, _ := http.NewRequest(http.MethodOptions, "http://"+c.nginxFront+"/mcp", nil)
		request.Header.Set("Origin", origin)
		response, err := oneShotClient().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("a page of %s got %d; want %d", origin, response.StatusCode, want)
		}
	}
}
