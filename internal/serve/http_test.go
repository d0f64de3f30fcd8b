package serve_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const (
	keys = `server:
  origins: [https://app.example]
  hosts: [mcp.example]
  keys:
    - {name: owner, key: owner-5f1c9a7e, metrics: true}
    - {name: reader, key: reader-20d4b6c8, groups: [tasks], read_only: true}
`
	owner, reader = "Bearer owner-5f1c9a7e", "Bearer reader-20d4b6c8"
	list          = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	callList      = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list"}}`
)

// fetch returns a reply's status, header and body as text.
func (s *running) fetch(method, path, body string, header ...string) string {
	request, _ := http.NewRequestWithContext(s.t.Context(), method, strings.TrimSuffix(s.url, "/mcp")+path, strings.NewReader(body))
	reply, err := append(withHeaders{"Content-Type", "application/json"}, header...).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = reply.Body.Close() }()
	text, _ := io.ReadAll(reply.Body)
	return fmt.Sprintf("%s %v %s", reply.Status, reply.Header, text)
}

// await repeats a request to the server until its answer is the one wanted.
func await(ask func() bool) {
	for !ask() {
		runtime.Gosched()
	}
}

func TestWhoMayCall(t *testing.T) {
	s := start(t, rig.New(t, paths, "limits: {call_bytes: 50000}\n"+keys+all)).listen()
	for _, tt := range []struct {
		method, path, body string
		header, want       []string
	}{
		{"GET", "/health", "", []string{"Host", "10.0.0.7"}, []string{"200 OK", `{"status":"ok"}`}},
		{"POST", "/mcp", list, nil, []string{"401", "Www-Authenticate:[Bearer"}},
		{"POST", "/mcp", list, []string{"Authorization", owner + "x"}, []string{"401", "invalid_token"}},
		{"POST", "/mcp?access_token=owner-5f1c9a7e", list, nil, []string{"401"}},
		{"POST", "/mcp", list, []string{"Authorization", owner}, []string{"200 OK", "application/json", `"create"`, "!Mcp-Session-Id"}},
		{"POST", "/mcp", list, []string{"Authorization", reader, "Toolgate-Request", "1"}, []string{`"list"`, `!"create"`, `!"export"`}},
		{"POST", "/mcp", strings.Replace(callList, "list", "create", 1), []string{"Authorization", reader}, []string{"no tool"}},
		{"POST", "/mcp", "[" + strings.Replace(callList, "list", "export", 1) + "]", []string{"Authorization", reader}, []string{"no tool"}},
		{"POST", "/mcp", list, []string{"Authorization", owner, "Origin", "https://evil.example"}, []string{"403", "server.origins"}},
		{"POST", "/mcp", list, []string{"Authorization", owner, "Origin", "http://localhost:1"}, []string{"403"}},
		{"POST", "/mcp", list, []string{"Authorization", owner, "Origin", "null"}, []string{"403"}},
		{"POST", "/mcp", list, []string{"Authorization", owner, "Host", "evil.example"}, []string{"403", "server.hosts"}},
		{"POST", "/mcp", list, []string{"Authorization", owner, "Host", "MCP.example:443", "Origin", "https://app.example"}, []string{"200 OK", "Allow-Origin:[https://app.example]"}},
		{"OPTIONS", "/mcp", "", []string{"Origin", "https://app.example"}, []string{"204", "Authorization"}},
		{"POST", "/mcp", strings.Repeat(" ", 50001), []string{"Authorization", owner}, []string{"413", "limits.call_bytes"}},
		{"POST", "/mcp", strings.Repeat("[", 40000), []string{"Authorization", owner}, []string{"400"}},
		{"GET", "/mcp", "", []string{"Authorization", owner}, []string{"405"}},
		{"GET", "/metrics", "", nil, []string{"401"}},
		{"GET", "/metrics", "", []string{"Authorization", reader}, []string{"403"}},
		{"GET", "/metrics", "", []string{"Authorization", owner}, []string{`toolgate_calls_total{outcome="refused",tool="create"} 1`, `denials_total{status="401"}`, "!owner-"}},
	} {
		rig.Holds(t, s.fetch(tt.method, tt.path, tt.body, tt.header...), tt.want...)
	}
	if rig.Holds(t, s.Log.String(), "!5f1c9a7e"); len(s.API.Take()) > 0 {
		t.Error("the API was called")
	}
	s.fetch("POST", "/mcp", callList, "Authorization", owner, "Cookie", "mine=1")
	rig.Holds(t, fmt.Sprint(s.API.Take()), "GET /tasks", "!owner-", "!mine")

	s.SetProfile(strings.Replace(keys, "reader-", "new-", 1) + all)
	s.reload()
	rig.Holds(t, s.fetch("POST", "/mcp", list, "Authorization", reader), "401")
	s.SetProfile(all)
	s.reload()
	rig.Holds(t, s.fetch("POST", "/mcp", list), "401")
}

func TestNoKeyMeansLoopbackOnly(t *testing.T) {
	s := start(t, rig.New(t, paths, all))
	if _, err := s.server.Listen("0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "TOOLGATE_KEY") {
		t.Errorf("got %v", err)
	}
	handler, err := s.server.Handler()
	if err != nil {
		t.Fatal(err)
	}
	reply := httptest.NewRecorder()
	if handler.ServeHTTP(reply, httptest.NewRequest("POST", "http://localhost/mcp", strings.NewReader(list))); reply.Code != http.StatusForbidden {
		t.Errorf("a remote caller got %d", reply.Code)
	}
}

func TestASessionIsItsCallers(t *testing.T) {
	s := start(t, rig.New(t, paths, keys+"tools: [{operation: list}, {operation: create, confirm: true}]")).listen()
	asks := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return nil, io.EOF }}
	id := s.connect(legacy, asks, "Authorization", owner).ID()
	if id == "" || s.connect(legacy, nil, "Authorization", owner).ID() != "" {
		t.Fatal("only a client that can elicit gets a session")
	}
	rig.Holds(t, s.fetch("POST", "/mcp", list, "Authorization", reader, "Mcp-Session-Id", id), "404")
}

func TestFiftyCallersNeverCross(t *testing.T) {
	s := start(t, rig.New(t, paths, "  caller_credential: {header: x-own}\nlimits: {result_chars: 1500}\nserver: {admit_credential: true}\n"+all)).listen()
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		if who := r.FormValue("who"); r.Header.Get("Authorization") != "credential-of-"+who {
			t.Errorf("the request of %s carried %s", who, r.Header.Get("Authorization"))
		}
		rig.JSON(200, "["+strings.Repeat(`"for `+r.FormValue("who")+`",`, 400)+"0]")(w, r)
	})
	const count = 50
	var sessions [count]*mcp.ClientSession
	for i := range sessions {
		sessions[i] = s.connect([]string{modern, legacy}[i%2], nil, "X-Own", fmt.Sprint("credential-of-", i))
	}
	var group sync.WaitGroup
	for i, session := range sessions {
		group.Go(func() {
			for range 4 {
				text := call(t.Context(), session, "list", map[string]any{"who": i})
				reading := map[string]any{"handle": regexp.MustCompile(`"handle":"(\w+)"|$`).FindStringSubmatch(text)[1], "path": "$[399]"}
				rig.Holds(t, call(t.Context(), session, "read_result", reading), fmt.Sprintf(`"for %d"`, i))
				rig.Holds(t, call(t.Context(), sessions[(i+1)%count], "read_result", reading), "no reply of yours")
			}
		})
	}
	group.Wait()
}

func TestDrainFinishesCallsInFlight(t *testing.T) {
	s := start(t, rig.New(t, paths, all)).listen()
	s.connect(modern, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {}}) // holds a stream open
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		s.stop()
		await(func() bool { return strings.Contains(s.fetch("GET", "/health", ""), "refused") })
		rig.JSON(200, `"done"`)(w, r)
	})
	rig.Holds(t, s.fetch("POST", "/mcp", callList), "200 OK", "done")
	select {
	case <-s.stopped:
	case <-time.After(time.Minute):
		t.Fatal("the server did not stop")
	}
}

func TestSlowAndVanishingCallersHarmNoOthers(t *testing.T) {
	s := start(t, rig.New(t, paths, "server:\n  in_flight: 4\n"+strings.TrimPrefix(keys, "server:\n")+all)).listen()
	var slow []net.Conn
	for range 20 {
		conn, err := net.Dial("tcp", strings.TrimSuffix(strings.TrimPrefix(s.url, "http://"), "/mcp"))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: 99\r\n\r\n{", reader)
		slow = append(slow, conn)
	}
	await(func() bool {
		return strings.Contains(s.fetch("POST", "/mcp", callList, "Authorization", reader), "Retry-After:[1]")
	})
	rig.Holds(t, s.fetch("POST", "/mcp", callList, "Authorization", owner), "200 OK", "untrusted")
	for _, conn := range slow {
		_ = conn.Close()
	}
	await(func() bool {
		return strings.Contains(s.fetch("POST", "/mcp", callList, "Authorization", reader), "untrusted")
	})
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	r := rig.New(t, paths, "server: {tls: {cert: cert.pem, key: key.pem}}\n"+all)
	key, _ := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	r.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	reply, err := donor.Client().Post(start(t, r).listen().url, "application/json", strings.NewReader(callList))
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK || reply.TLS.Version < tls.VersionTLS12 {
		t.Error(reply, err)
	}
}

func TestTraces(t *testing.T) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	collector := rig.NewAPI(t)
	collector.Answer(func(http.ResponseWriter, *http.Request) {})
	s := start(t, rig.New(t, paths, "server: {traces: '"+collector.URL+"'}\n"+all)).listen()
	s.fetch("POST", "/mcp", strings.Replace(callList, `"list"`, `"list","arguments":{"who":"private"}`, 1), "Traceparent", "00-"+trace+"-00f067aa0ba902b7-01")
	rig.Holds(t, s.API.Take()[0].Header.Get("Traceparent"), trace, "!00f067aa0ba902b7")
	_ = s.Services.Close()
	rig.Holds(t, fmt.Sprint(collector.Take()), "/v1/traces", "tools/call list", "GET /tasks", "!private")
}

func TestMadeUpCredentialsShareOneRate(t *testing.T) {
	s := start(t, rig.New(t, paths, "  caller_credential: {header: x-own}\nserver: {admit_credential: true, rate: 2}\n"+all)).listen()
	rig.Holds(t, s.fetch("POST", "/mcp", callList, "X-Own", "a-real-one"), "untrusted")
	s.API.Answer(rig.JSON(401, "{}"))
	for i := range 60 {
		s.fetch("POST", "/mcp", callList, "X-Own", fmt.Sprint("made-up-", i))
	}
	if sent := len(s.API.Take()); sent > 30 {
		t.Errorf("%d calls got past a rate of 2", sent)
	}
	rig.Holds(t, s.fetch("POST", "/mcp", callList, "X-Own", "a-real-one"), "!rate limit")
}

func TestANoticeOfCancellationNeverEndsAnotherClientsWrite(t *testing.T) {
	s := start(t, rig.New(t, paths, all)).listen()
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		rig.Holds(t, s.fetch("POST", "/mcp", `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`), "202")
		s.API.Answer(rig.JSON(200, "{}"))
		s.fetch("POST", "/mcp", callList) // a whole call later, a cancellation would have arrived
		rig.JSON(200, `"done"`)(w, r)
	})
	rig.Holds(t, s.fetch("POST", "/mcp", strings.Replace(callList, `"list"`, `"create"`, 1)), "done", "!cancelled")
}

func TestAKeyIsWithdrawnWhileAFetchHangs(t *testing.T) {
	r := rig.New(t, paths, "")
	const settings = "name: slow\napi: {url: '${API}', spec_path: /doc}\n" + all
	r.Write("toolgate.yaml", settings+keys)
	fetching := make(chan struct{}, 10)
	r.API.Answer(func(_ http.ResponseWriter, r *http.Request) { fetching <- struct{}{}; <-r.Context().Done() })
	s := start(t, r).listen()
	<-fetching
	for _, name := range []string{"owner-", "reader-"} { // during the first load, then during a reload
		r.Write("toolgate.yaml", settings+strings.ReplaceAll(keys, name, "another-"))
		s.hangup <- syscall.SIGHUP
		<-fetching
		rig.Holds(t, s.fetch("GET", "/metrics", "", "Authorization", map[string]string{"owner-": owner, "reader-": reader}[name]), "401")
	}
	rig.Holds(t, s.Log.String(), "!not available", "!reload failed")
}

func TestLargeMessagesCountAgainstTheirCallersShare(t *testing.T) {
	s := start(t, rig.New(t, paths, "server:\n  held_bytes: 8000000\n"+strings.TrimPrefix(keys, "server:\n")+all)).listen()
	padded := func(size int) string { return callList + strings.Repeat(" ", size) }
	s.API.Answer(func(w http.ResponseWriter, r *http.Request) {
		s.API.Answer(rig.JSON(200, "{}"))
		rig.Holds(t, s.fetch("POST", "/mcp", padded(600000), "Authorization", reader), "429", "Retry-After:[1]", "server.held_bytes")
		rig.Holds(t, s.fetch("POST", "/mcp", callList, "Authorization", reader), "200 OK", "untrusted")
		rig.Holds(t, s.fetch("POST", "/mcp", padded(600000), "Authorization", owner), "200 OK", "untrusted")
		rig.JSON(200, "{}")(w, r)
	})
	rig.Holds(t, s.fetch("POST", "/mcp", padded(1000000), "Authorization", reader), "200 OK", "untrusted")
	rig.Holds(t, s.fetch("POST", "/mcp", padded(2100000), "Authorization", reader), "!200 OK")

	client := s.lines()
	client.Initialize()
	rig.Holds(t, client.Ask("tools/call", `{"name":"list"`+strings.Repeat(" ", 2100000)+"}").String(), "server.held_bytes")
	rig.Holds(t, client.Ask("tools/call", `{"name":"list"`+strings.Repeat(" ", 600000)+"}").String(), "untrusted")
	await(func() bool { return s.Services.Memory.Held() == 0 })
}

func TestApprovalsAreServedBesideMCP(t *testing.T) {
	const approver = "Bearer approver-77c1e0aa"
	settings := keys + "    - {name: approver, key: approver-77c1e0aa, approves: true}\n  approvals: {wait: 0s}\n"
	s := start(t, rig.New(t, paths, settings+"tools: [{operation: list, approve: true}]")).listen()
	rig.Holds(t, s.fetch("POST", "/mcp", callList, "Authorization", owner), "https://mcp.example/approvals")
	open := func(header ...string) string {
		return s.fetch("GET", "/approvals", "", append(header, "Accept", "application/json")...)
	}
	rig.Holds(t, open("Authorization", owner), "!key:owner")
	rig.Holds(t, open("Authorization", approver, "Host", "evil.example"), "403", "server.hosts")
	listed := open("Authorization", approver, "Origin", "https://app.example")
	rig.Holds(t, listed, "key:owner", "!Allow-Origin")
	id := regexp.MustCompile(`"id":"([^"]+)"|$`).FindStringSubmatch(listed)[1]
	s.fetch("POST", "/approvals/"+id, `{"decision":"approve"}`, "Authorization", approver)
	rig.Holds(t, s.fetch("POST", "/mcp", callList, "Authorization", owner), "untrusted")
}
