package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
)

// inProcess is a transport that calls a handler, and streams its reply as a connection would.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	// The handler gets none of the caller's context values, as it would not over a network.
	ctx, cancel := context.WithCancel(context.Background())
	body, out := io.Pipe()
	stop := context.AfterFunc(r.Context(), func() { cancel(); _ = out.CloseWithError(context.Cause(r.Context())) })
	w := &pipeWriter{PipeWriter: out, header: http.Header{}, started: make(chan *http.Response, 1)}
	served := r.Clone(ctx)
	served.Host, served.RequestURI, served.RemoteAddr = cmp.Or(r.Host, r.URL.Host), r.URL.RequestURI(), "in-process"
	served.URL.Scheme, served.URL.Host, served.Header = "", "", http.Header{}
	for name, values := range r.Header {
		served.Header[http.CanonicalHeaderKey(name)] = values
	}
	if served.Body == nil {
		served.Body = http.NoBody
	}
	errPanic := errors.New("its handler panicked")
	go func() {
		err := errPanic
		defer func() {
			_ = recover() // told as errPanic, without a value that may hold a secret
			stop()
			cancel()
			close(w.started)
			_ = out.CloseWithError(err)
		}()
		t.handler.ServeHTTP(w, served)
		w.WriteHeader(http.StatusOK)
		err = nil
	}()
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

type pipeWriter struct {
	*io.PipeWriter
	header  http.Header
	started chan *http.Response
	begun   bool
}

func (w *pipeWriter) Header() http.Header { return w.header }
func (w *pipeWriter) Flush()              { w.WriteHeader(http.StatusOK) }

func (w *pipeWriter) WriteHeader(status int) {
	if !w.begun && status >= http.StatusOK {
		w.begun = true
		w.started <- &http.Response{StatusCode: status, Header: w.header.Clone(), ContentLength: -1}
	}
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}
