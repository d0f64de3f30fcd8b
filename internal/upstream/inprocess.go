package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// errPanic leaves out the panic's value, which may hold a secret.
var errPanic = errors.New("its handler panicked")

// inProcess is a transport that calls a handler, and streams its reply as a connection would.
type inProcess struct{ handler http.Handler }

// inProcessBase returns the base URL of an API that is a handler, given the document's server.
func inProcessBase(server *url.URL) *url.URL {
	base := &url.URL{Scheme: "http", Host: server.Host, Path: "/" + strings.TrimPrefix(server.Path, "/")}
	if base.Host == "" {
		base.Host = "localhost"
	}
	return base
}

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	body, out := io.Pipe()
	w := &pipeWriter{out: out, header: http.Header{}, started: make(chan *http.Response, 1)}
	go t.serve(w, r)
	select {
	case <-r.Context().Done():
		return nil, context.Cause(r.Context())
	case reply := <-w.started:
		if reply == nil {
			return nil, errPanic
		}
		reply.Body = body
		return reply, nil
	}
}

// serve runs the handler, and ends its reply when it returns or the caller gives up.
func (t inProcess) serve(w *pipeWriter, r *http.Request) {
	// The handler gets none of the caller's context values, as it would not over a network.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stop := context.AfterFunc(r.Context(), func() {
		w.out.CloseWithError(context.Cause(r.Context()))
		cancel()
	})
	defer stop()
	defer func() {
		if recover() != nil {
			w.out.CloseWithError(errPanic)
		}
		w.out.CloseWithError(nil) // The first close counts.
		close(w.started)
	}()
	t.handler.ServeHTTP(w, asReceived(ctx, r))
	w.WriteHeader(http.StatusOK)
}

// asReceived returns a client's request as a server would see it.
func asReceived(ctx context.Context, r *http.Request) *http.Request {
	received := r.Clone(ctx)
	if received.Host == "" {
		received.Host = r.URL.Host
	}
	received.RequestURI = r.URL.RequestURI()
	received.RemoteAddr = "in-process"
	received.URL.Scheme = ""
	received.URL.Host = ""
	received.Header = http.Header{}
	for name, values := range r.Header {
		received.Header[http.CanonicalHeaderKey(name)] = values
	}
	if received.Body == nil {
		received.Body = http.NoBody
	}
	return received
}

// pipeWriter is the handler's [http.ResponseWriter].
type pipeWriter struct {
	out        *io.PipeWriter
	header     http.Header
	started    chan *http.Response
	hasStarted bool
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) Flush() { w.WriteHeader(http.StatusOK) }

func (w *pipeWriter) WriteHeader(status int) {
	isInformational := status < http.StatusOK
	if w.hasStarted || isInformational {
		return
	}
	w.hasStarted = true
	w.started <- &http.Response{StatusCode: status, Header: w.header.Clone(), ContentLength: -1}
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.out.Write(p)
}
