//go:build e2e && linux

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const loadDocument = `openapi: 3.1.0
info: {title: Loads, version: "1"}
paths:
  /reply/{kind}:
    get: {operationId: reply, parameters: [{name: kind, in: path, required: true, schema: {type: string}}]}
  /take:
    post:
      operationId: take
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string}
                numbers: {type: array, items: {type: integer}}
                objects: {type: array, items: {type: object, properties: {a: {type: string}}}}
                lists: {type: array, items: {type: array, items: {type: array, items: {}}}}
`

const megabyte = 1 << 20

// bigReply is a reply of one item over and over.
type bigReply struct{ mediaType, start, item, end string }

func bigReplies() map[string]bigReply {
	return map[string]bigReply{
		"xml":          {"application/xml", "<list>", `<item id="7"><name>Renew it</name><token>hunter22</token></item>`, "</list>"},
		"tiny-xml":     {"application/xml", "<list>", `<a>1</a>`, "</list>"},
		"yaml":         {"application/yaml", "", "- id: 7\n  name: Renew it\n  token: hunter22\n", ""},
		"tiny-yaml":    {"application/yaml", "", "- a: 1\n", ""},
		"json":         {"application/json", "[", `{"id":7,"name":"Renew it","token":"hunter22"},`, "{}]"},
		"tiny-json":    {"application/json", "[", `[],`, "1]"},
		"json-members": {"application/json", "{", `"a":1,`, `"b":1}`},
		"csv":          {"text/csv", "id,name,token\n", "7,Renew it,hunter22\n", ""},
	}
}

// loadAPI sends 60 MB of each kind of big reply. The kind stalled sends 15 MB, and then waits for its caller to go.
type loadAPI struct{ stalled atomic.Int32 }

func (a *loadAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	kind := strings.TrimPrefix(r.URL.Path, "/reply/")
	reply, isBig := bigReplies()[kind]
	switch {
	case isBig:
		reply.send(w, 60)
	case kind == "medium":
		bigReplies()["json"].send(w, 20)
	case kind == "stalled":
		w.Header().Set("Content-Length", strconv.Itoa(60*megabyte))
		bigReply{"application/json", "[", "1234567,", ""}.send(w, 15)
		a.stalled.Add(1)
		<-r.Context().Done()
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	}
}

func (b bigReply) send(w http.ResponseWriter, megabytes int) {
	w.Header().Set("Content-Type", b.mediaType)
	block := bytes.Repeat([]byte(b.item), 1_000_000/len(b.item))
	_, _ = io.WriteString(w, b.start)
	for range megabytes {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
	_, _ = io.WriteString(w, b.end)
}

// startLoadAPI returns the API, and a profile for it with the default limits.
func startLoadAPI(t *testing.T) (*loadAPI, string) {
	api := &loadAPI{}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return api, saveInTemp(t, "toolgate.yaml", fmt.Sprintf(`name: loads
api: {spec: %q, url: %s}
tools: [{match: {}}]
server:
  audit: /dev/null
  keys: [{name: first, key: %s}, {name: second, key: %s}]
`, saveInTemp(t, "openapi.yaml", loadDocument), server.URL, firstTeamKey, secondTeamKey))
}

func peakMegabytes(t *testing.T, process *os.Process) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if err != nil {
		t.Fatal(err)
	}
	kilobytes, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	return kilobytes * 1024 / 1_000_000
}

// A flood makes the same call many times at once. It returns the answers, and the server's peak memory.
type flood func(t *testing.T, settings, params string, count int) (answers []string, peak int)

func floodHTTP(t *testing.T, settings, params string, count int) ([]string, int) {
	server := startHTTPGateway(t, nil, settings)
	message := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + "}"
	answers := make([]string, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() {
			request, _ := http.NewRequest(http.MethodPost, server.url, strings.NewReader(message))
			request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + firstTeamKey}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				answers[i] = err.Error()
				return
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			answers[i] = string(body)
		})
	}
	calls.Wait()
	return answers, peakMegabytes(t, server.cmd.Process)
}

func floodStdio(t *testing.T, settings, params string, count int) ([]string, int) {
	server := exec.CommandContext(t.Context(), testkit.Binary(t), "serve", settings)
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = in.Close(), server.Wait() }()
	lines := bufio.NewReader(out)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"load","version":"1"}}}`)
	_, _ = lines.ReadString('\n')
	go func() {
		fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		for i := range count {
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`+"\n", i+1, params)
		}
	}()
	answers := make([]string, count)
	for i := range answers {
		answers[i], _ = lines.ReadString('\n')
	}
	return answers, peakMegabytes(t, server.Process)
}

func TestDefaultLimitsBoundMemory(t *testing.T) {
	type load struct {
		params string
		count  int
	}
	taking := func(member string) load { return load{`{"name":"take","arguments":{` + member + `}}`, 64} }
	repeated := func(item string) string { return strings.Repeat(item, 3_000_000/len(item)) }
	loads := map[string]load{
		"arguments of text":    taking(`"text":"` + repeated("word ") + `"`),
		"arguments of numbers": taking(`"numbers":[` + repeated("1,") + "1]"),
		"arguments of objects": taking(`"objects":[` + repeated(`{"a":1},`) + "{}]"),
		"arguments of lists":   taking(`"lists":[` + repeated(`[[]],`) + "[]]"),
		"meta of objects":      {`{"name":"take","_meta":{"a":[` + repeated(`{"a":1},`) + `1]}}`, 64},
	}
	for kind := range bigReplies() {
		loads["replies of "+kind] = load{`{"name":"reply","arguments":{"kind":"` + kind + `"}}`, 8}
	}
	for name, load := range loads {
		for transport, flood := range map[string]flood{"http": floodHTTP, "stdio": floodStdio} {
			t.Run(name+" on "+transport, func(t *testing.T) {
				_, settings := startLoadAPI(t)
				answers, peak := flood(t, settings, load.params, load.count)
				served := 0
				for _, answer := range answers {
					switch {
					case strings.Contains(answer, "untrusted_api_response") && !strings.Contains(answer, `"isError":true`):
						served++
					case !strings.Contains(answer, "server.held_bytes"):
						t.Errorf("a call was neither served nor told of the limit: %.300s", answer)
					}
				}
				t.Logf("%d of %d served, with a peak of %d MB", served, load.count, peak)
				if served == 0 || peak >= 1000 {
					t.Error("want some served, and less than 1,000 MB")
				}
			})
		}
	}
}

func TestOneCallersStalledRepliesLeaveRoomForAnother(t *testing.T) {
	api, settings := startLoadAPI(t)
	server := startHTTPGateway(t, nil, settings)
	for range 32 {
		go func() {
			_, _ = rawCaller{server.url, firstTeamKey}.send(t.Context(), "reply", map[string]any{"kind": "stalled"}, nil)
		}()
	}
	waitUntil(t, "the replies have stalled", func() bool { return api.stalled.Load() == 32 })
	rawCaller{server.url, secondTeamKey}.succeed(t, "reply", map[string]any{"kind": "medium"})
	rawCaller{server.url, firstTeamKey}.succeed(t, "reply", map[string]any{"kind": "small"})
}

func TestOneCallerCannotPushOutAnothersKeptReply(t *testing.T) {
	_, settings := startLoadAPI(t)
	server := startHTTPGateway(t, nil, settings)
	first, second := rawCaller{server.url, firstTeamKey}, rawCaller{server.url, secondTeamKey}
	medium := map[string]any{"kind": "medium"}
	handle := regexp.MustCompile(`"handle":"(\w+)"`).FindStringSubmatch(second.succeed(t, "reply", medium).text())[1]
	for range 8 {
		first.succeed(t, "reply", medium)
	}
	second.succeed(t, "read_result", map[string]any{"handle": handle, "path": "$[1].name"})
}

// Under a load that lasts, garbage would grow as large as what is held, if the server did not limit its heap.
func TestALastingLoadStaysWithinTheBudgets(t *testing.T) {
	_, settings := startLoadAPI(t)
	server := startHTTPGateway(t, nil, settings)
	var served atomic.Int32
	var callers sync.WaitGroup
	for i := range 8 {
		caller := rawCaller{server.url, []string{firstTeamKey, secondTeamKey}[i%2]}
		callers.Go(func() {
			for served.Load() < 6 {
				answer, err := caller.send(t.Context(), "reply", map[string]any{"kind": "json"}, nil)
				if err != nil {
					t.Error(err)
					return
				}
				if !answer.IsError {
					served.Add(1)
				}
			}
		})
	}
	callers.Wait()
	peak := peakMegabytes(t, server.cmd.Process)
	t.Logf("the peak was %d MB", peak)
	if peak >= 1000 {
		t.Error("want less than 1,000 MB")
	}
}
