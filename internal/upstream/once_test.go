package upstream_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const tasks = `
  /tasks:
    get: {operationId: list}
    delete: {operationId: clear}
    post:
      operationId: create
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {title: {type: string}}}}}}
  /start: {post: {operationId: start}}
  /pump: {get: {operationId: pump}}
`

const taskTools = `
tools:
  - {operation: pump, hints: {read_only: false}}
  - match: {}
`

func writes() map[string][2]string {
	return map[string][2]string{
		"POST with a body":            {"create", `{"title":"a"}`},
		"POST with an idempotent key": {"create", `{"title":"a","Idempotency-Key":"k"}`},
		"POST without a body":         {"start", `{}`},
		"DELETE":                      {"clear", `{}`},
		"GET that writes":             {"pump", `{}`},
	}
}

// trusting returns a rig for a TLS server, whose certificate is in ca.pem.
func trusting(t *testing.T, server *httptest.Server, settings string) *rig.Rig {
	r := rig.New(t, tasks, settings+taskTools)
	r.Env["API"] = server.URL
	r.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return r
}

// droppingHTTP2 starts a server that reads each request whole and counts it.
// It drops the first in the given way, and answers the others with 204.
func droppingHTTP2(t *testing.T, drop func(*http2.Framer, uint32) error) (*httptest.Server, *atomic.Int32) {
	const status204 = 0x89 // in HPACK's static table
	requests := new(atomic.Int32)
	serve := func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		framer := http2.NewFramer(conn, conn)
		_, err := io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
		if err == nil {
			err = framer.WriteSettings()
		}
		for err == nil {
			var frame http2.Frame
			if frame, err = framer.ReadFrame(); err != nil {
				return
			}
			if part, ok := frame.(interface{ StreamEnded() bool }); !ok || !part.StreamEnded() {
				continue
			}
			stream := frame.Header().StreamID
			if requests.Add(1) == 1 {
				err = drop(framer, stream)
				continue
			}
			err = framer.WriteHeaders(http2.HeadersFrameParam{
				StreamID: stream, BlockFragment: []byte{status204}, EndHeaders: true, EndStream: true,
			})
		}
	}
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serve}
	server.StartTLS()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server, requests
}

func TestWriteLeavesOnceOverHTTP2(t *testing.T) {
	for way, drop := range map[string]func(*http2.Framer, uint32) error{
		"PROTOCOL_ERROR": func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeProtocol) },
		"REFUSED_STREAM": func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeRefusedStream) },
		"GOAWAY":         func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeNo, nil) },
	} {
		for name, call := range writes() {
			t.Run(way+"/"+name, func(t *testing.T) {
				server, requests := droppingHTTP2(t, drop)
				r := trusting(t, server, "  tls: {ca: ca.pem}").Open()
				rig.Holds(t, r.Call(call[0], call[1]).Text, "is not sent again", "unknown")
				// The read shares the connection, so the server has by then seen all that came before.
				if out := r.Call("list", "{}"); out.IsError || requests.Load() != 2 {
					t.Errorf("%d requests for a write and a read; the read gave %q", requests.Load(), out.Text)
				}
			})
		}
		t.Run(way+"/a read is repeated", func(t *testing.T) {
			server, requests := droppingHTTP2(t, drop)
			out := trusting(t, server, "  tls: {ca: ca.pem}").Open().Call("list", "{}")
			if out.IsError || requests.Load() != 2 {
				t.Errorf("%d requests, and %q", requests.Load(), out.Text)
			}
		})
	}
}

func TestWriteLeavesOnceOverAReusedHTTP1Connection(t *testing.T) {
	for name, call := range writes() {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, tasks, taskTools).Open()
			r.Sent("list", "{}")
			r.API.Answer(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			rig.Holds(t, r.Call(call[0], call[1]).Text, "unknown")
			r.API.Answer(rig.JSON(http.StatusOK, "{}"))
			r.Call("list", "{}")
			if requests := r.API.Take(); len(requests) != 2 {
				t.Errorf("a write and a read made %d requests", len(requests))
			}
		})
	}
}

func TestRedirectDoesNotRepeatAGetThatWrites(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther} {
		r := rig.New(t, tasks, taskTools).Open()
		r.API.Answer(rig.JSON(status, "{}", "Location", "/pump?done=1"))
		rig.Holds(t, r.Call("pump", "{}").Text, "whether the write was done")
		if requests := r.API.Take(); len(requests) != 1 {
			t.Errorf("%d: %d requests", status, len(requests))
		}
	}
}

func TestWriteWithoutABodyHasLengthZero(t *testing.T) {
	if sent := rig.New(t, tasks, taskTools).Open().Sent("start", "{}"); sent.Header.Get("Content-Length") != "0" {
		t.Errorf("its headers are %v", sent.Header)
	}
}
