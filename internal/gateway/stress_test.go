package gateway_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func endless(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	block := bytes.Repeat([]byte("[1,2,3],"), 4096)
	for range 1 << 30 / len(block) {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

// raw answers with these bytes, and then resets the connection.
func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		if _, _ = io.WriteString(conn, text); text == "" {
			_ = conn.(*net.TCPConn).SetLinger(0)
		}
		_ = conn.Close()
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func drip(w http.ResponseWriter, r *http.Request) {
	for ; r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		_, _ = io.WriteString(w, " ")
		_ = http.NewResponseController(w).Flush()
	}
}

func compressed(coding string, data []byte) string {
	var out bytes.Buffer
	w := map[string]func() io.WriteCloser{
		"gzip": func() io.WriteCloser { return gzip.NewWriter(&out) }, "deflate": func() io.WriteCloser { return zlib.NewWriter(&out) },
		"bare": func() io.WriteCloser { w, _ := flate.NewWriter(&out, 1); return w }, "br": func() io.WriteCloser { return brotli.NewWriterLevel(&out, 1) },
		"zstd": func() io.WriteCloser { w, _ := zstd.NewWriter(&out); return w },
	}[coding]()
	_, _ = w.Write(data)
	_ = w.Close()
	return out.String()
}

func TestFaultyAPIs(t *testing.T) {
	const half = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
	bomb := bytes.Repeat([]byte(" "), 8<<20)
	for name, tt := range map[string]struct {
		reply       http.HandlerFunc
		read, write string
	}{
		"hangs":             {hang, "api.timeout", "outcome is unknown"},
		"drips":             {drip, "api.timeout", "do not repeat it"},
		"resets":            {raw(""), "did not answer", "outcome is unknown"},
		"speaks no HTTP":    {raw("hello\r\n\r\n"), "did not answer", "outcome is unknown"},
		"breaks off":        {raw(half + "Transfer-Encoding: chunked\r\n\r\n9\r\n{\"token\":"), "broke off", "do not repeat it"},
		"sends too little":  {raw(half + "Content-Length: 100\r\n\r\n{}"), "broke off", "do not repeat it"},
		"claims a gigabyte": {raw(half + "Content-Length: 1073741824\r\n\r\n" + strings.Repeat(" ", 9000)), "limits.reply_bytes", "do not repeat it"},
		"sends a gigabyte":  {endless, "limits.reply_bytes", "do not repeat it"},
		"gzip bomb":         {rig.JSON(200, compressed("gzip", bomb), "Content-Encoding", "gzip"), "limits.reply_bytes", "do not repeat it"},
		"brotli bomb":       {rig.JSON(200, compressed("br", bomb), "Content-Encoding", "br"), "limits.reply_bytes", "do not repeat it"},
		"zstd bomb":         {rig.JSON(200, compressed("zstd", bomb), "Content-Encoding", "zstd"), "limits.reply_bytes", "do not repeat it"},
		"bad gzip":          {rig.JSON(200, "{\"not\":\"gzip\"}", "Content-Encoding", "gzip"), "damaged", "do not repeat it"},
		"redirects forever": {rig.JSON(307, "", "Location", "/tasks"), "limits.redirects", "limits.redirects"},
		"gateway timeout":   {rig.JSON(504, ""), "504", "outcome is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := map[bool]string{true: "1s", false: "1m"}[tt.read == "api.timeout"]
			r := rig.New(t, tracker, "  timeout: "+timeout+"\nlimits: {reply_bytes: 1000000}\n"+all).Open()
			r.API.Answer(tt.reply)
			out := r.Call("list_tasks", "")
			if rig.Holds(t, out.Text, tt.read, "!unknown"); !out.IsError {
				t.Error("the read is no error")
			}
			r.API.Take()
			rig.Holds(t, r.Call("create_task", "").Text, tt.write)
			if sent := len(r.API.Take()); sent != 1 && name != "redirects forever" {
				t.Errorf("the write was sent %d times", sent)
			}
			r.API.Answer(rig.JSON(200, "{}"))
			r.Sent("list_tasks", "")
		})
	}
}

func TestAWriteIsNotReplayedOnAReusedConnection(t *testing.T) {
	r := rig.New(t, tracker, "tools: [{operation: createTask}, {operation: listTasks}, {operation: exportTasks, hints: {read_only: false}}]").Open()
	for tool, arguments := range map[string]string{"create_task": `{"Idempotency-Key":"a"}`, "export_tasks": ""} {
		r.API.Answer(rig.JSON(200, "{}"))
		r.Sent("list_tasks", "")
		r.API.Answer(raw(""))
		rig.Holds(t, r.Call(tool, arguments).Text, "outcome is unknown")
		if sent := r.API.Take(); len(sent) != 1 || tool == "create_task" && sent[0].Header.Get("Idempotency-Key") != "a" {
			t.Errorf("%s was sent as %v", tool, sent)
		}
	}
}

func TestAWriteThatNeverLeftIsKnownToHaveFailed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	r := rig.New(t, tracker, all)
	r.Env["API"] = "http://" + listener.Addr().String()
	rig.Holds(t, r.Open().Call("create_task", "").Text, "did not answer", "!unknown")
}

func TestOnlyAShortWaitIsRetried(t *testing.T) {
	r := rig.New(t, tracker, all).Open()
	for _, tt := range []struct {
		status int
		after  string
		want   int
	}{{429, "0", 2}, {503, "Mon, 02 Jan 2006 15:04:05 GMT", 2}, {429, "60", 1}, {429, "", 1}, {500, "0", 1}} {
		r.API.Answer(rig.JSON(tt.status, "{}", "Retry-After", tt.after, "X-Request-Id", "r-17"))
		rig.Holds(t, r.Call("list_tasks", "").Text, `"Retry-After":"`+tt.after, "r-17")
		if sent := len(r.API.Take()); sent != tt.want {
			t.Errorf("%d after %q was sent %d times", tt.status, tt.after, sent)
		}
	}
}

func TestCodings(t *testing.T) {
	r := rig.New(t, tracker, all).Open()
	for coding, header := range map[string]string{"gzip": "GZIP", "deflate": "deflate", "bare": "deflate", "br": "br", "zstd": "zstd"} {
		r.API.Answer(rig.JSON(200, compressed(coding, []byte(`{"a": 1}`)), "Content-Encoding", header))
		rig.Holds(t, r.Call("list_tasks", "").Text, `{"a":1}`)
	}
}

func TestOverload(t *testing.T) {
	r := rig.New(t, tracker, "server: {in_flight: 2, held_bytes: 2000000}\n"+all).Open()
	release, arrived := make(chan struct{}), make(chan struct{})
	r.API.Answer(func(http.ResponseWriter, *http.Request) { arrived <- struct{}{}; <-release })
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { r.Call("list_tasks", "") })
		<-arrived
	}
	r.API.Take()
	r.Refused("list_tasks", "", "server.in_flight); retry in")
	close(release)
	group.Wait()

	for range 5 { // each gives its bytes back
		r.API.Answer(rig.JSON(200, strings.Repeat(" ", 4000000)+"1"))
		rig.Holds(t, r.Call("list_tasks", "").Text, "raise server.held_bytes", "!retry")
		r.API.Answer(rig.JSON(200, strings.Repeat(" ", 200000)+"1"))
		other := r.Services.Memory.Lease("another caller")
		_ = other.Charge(1900000)
		rig.Holds(t, r.Call("list_tasks", "").Text, "server.held_bytes); retry in")
		other.Release()
		rig.Holds(t, r.Call("list_tasks", "").Text, "\n1\n")
	}
}

func TestRateIsForEachCaller(t *testing.T) {
	r := rig.New(t, tracker, "server: {rate: 2}\n"+all).Open()
	limited := 0
	for range 50 {
		if strings.Contains(r.Call("list_tasks", "").Text, "(--rate); retry in") {
			limited++
		}
	}
	if sent := len(r.API.Take()); limited < 25 || sent < 2 || sent+limited != 50 || r.CallAs(caller("other"), "list_tasks", "").IsError {
		t.Errorf("%d sent and %d limited", sent, limited)
	}
}
