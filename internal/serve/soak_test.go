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
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

var soakCalls = flag.Int("soak", 4000, "how many calls TestSoak makes")

// soakAPI echoes each call's mark, after the fault that the mark asks for.
func soakAPI(writes *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mark := r.URL.Query().Get("who")
		if r.Method == "POST" {
			var body struct{ N string }
			_ = json.NewDecoder(r.Body).Decode(&body)
			mark = body.N
			writes.Add(1)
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
			rig.JSON(200, `{"mark":"`+mark+`","token":"hunter22"}`)(w, r)
		}
	}
}

type usage struct{ heap, goroutines, files int }

func measure() usage {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	return usage{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(files)}
}

// TestSoak makes mixed calls on stdio and HTTP, 5% of them faulty. Each answer must be its own call's.
func TestSoak(t *testing.T) {
	var writes, asked atomic.Int64
	api := httptest.NewServer(soakAPI(&writes))
	defer api.Close()
	r := rig.New(t, paths, "limits: {result_chars: 4000}\nserver: {rate: 0, kept_bytes: 2000000}\n"+all)
	r.Env["API"], r.Quiet = api.URL, true
	s := start(t, r).listen()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}, Timeout: 2 * time.Minute}
	defer client.CloseIdleConnections()
	overHTTP := func(params string) *jsontree.Node {
		reply, err := client.Post(s.url, "application/json", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+params+`}`))
		if err != nil {
			return jsontree.NewString(err.Error())
		}
		defer func() { _ = reply.Body.Close() }()
		body, _ := io.ReadAll(reply.Body)
		answer, _ := jsontree.Parse(body, 100)
		return answer
	}
	callers := []func(string) *jsontree.Node{overHTTP, overHTTP, overHTTP, overHTTP}
	for range 4 {
		lines := s.lines()
		lines.Initialize()
		callers = append(callers, func(params string) *jsontree.Node { return lines.Ask("tools/call", params) })
	}
	handle := regexp.MustCompile(`"handle":"\w+"`)
	one := func(send func(string) *jsontree.Node, random *rand.Rand) {
		call := func(tool, arguments string) string {
			answer := send(`{"name":"` + tool + `","arguments":` + arguments + `}`)
			if content := answer.Get("result", "content").Items(); len(content) > 0 {
				return content[0].Value.Get("text").Text()
			}
			return answer.String()
		}
		kind, want := "plain", ""
		if n := random.IntN(100); n < 5 {
			kind, want = []string{"reset", "torn", "loop", "error", "invalid"}[n], []string{"did not answer", "broke off", "not followed", "", "not an argument"}[n]
		} else if n < 10 {
			kind = "large"
		}
		mark := fmt.Sprint(kind, "-", random.Uint64())
		var text string
		switch {
		case kind == "invalid":
			text = call("list", `{"nope":1}`)
		case random.IntN(4) == 0:
			asked.Add(1)
			text = call("create", `{"n":"`+mark+`"}`)
		default:
			text = call("list", `{"who":"`+mark+`"}`)
		}
		if kind == "large" && random.IntN(2) == 0 {
			// The store is small, so that it turns over; a reply may have gone from it.
			if more := call("read_result", "{"+handle.FindString(text)+`,"path":"$[599]"}`); !strings.Contains(more, "may have expired") {
				text = more
			}
		}
		if want == "" {
			want = `"` + mark + `"`
		}
		rig.Holds(t, text, want, "!hunter22")
	}
	const rounds = 10
	var first usage
	for round := range rounds {
		var group sync.WaitGroup
		for i, send := range callers {
			group.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(i)))
				for n := 0; n < *soakCalls/rounds/len(callers) && !t.Failed(); n++ {
					one(send, random)
				}
			})
		}
		group.Wait()
		now := measure()
		if t.Logf("after %d calls: heap %d KB, %d goroutines, %d files", (round+1)**soakCalls/rounds, now.heap, now.goroutines, now.files); round == 1 {
			first = now
		} else if round > 1 && (now.heap > first.heap+8<<10 || now.goroutines > first.goroutines+60 || now.files > first.files+40) {
			t.Fatalf("use grew from %+v to %+v", first, now)
		}
	}
	if writes.Load() != asked.Load() {
		t.Errorf("%d writes were asked for, and the API got %d", asked.Load(), writes.Load())
	}
}
