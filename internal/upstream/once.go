package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"sync/atomic"
)

var errNotRepeated = errors.New("the API dropped the request without an answer, and a write is not sent again")

// writeGuard keeps net/http from sending one request twice, which it does on its own:
//
//   - over HTTP/1, when a reused connection fails, for a GET, HEAD, OPTIONS or TRACE and for any
//     request with an Idempotency-Key header;
//   - over HTTP/2, for any request, after a GOAWAY, REFUSED_STREAM or PROTOCOL_ERROR.
//
// No setting turns that off, and a request without a body cannot be made unrepeatable. But every attempt,
// through a proxy too, reports its connection before it writes. So the guard stops there any attempt
// that follows one which had begun to write.
type writeGuard struct {
	cancel    context.CancelCauseFunc
	connected atomic.Bool
	written   atomic.Bool
}

// guardWrite returns the context for one request. The guard's resources end with the parent context.
func guardWrite(parent context.Context) (context.Context, *writeGuard) {
	ctx, cancel := context.WithCancelCause(parent)
	g := &writeGuard{cancel: cancel}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:          g.beforeAttempt,
		WroteHeaderField: func(string, []string) { g.written.Store(true) },
	}), g
}

func (g *writeGuard) beforeAttempt(info httptrace.GotConnInfo) {
	g.connected.Store(true)
	if !g.written.Load() {
		return
	}
	// HTTP/2 looks at the context before it writes, and shares its connection with other calls.
	// HTTP/1 does not look, but has the connection to itself.
	g.cancel(errNotRepeated)
	if !isHTTP2(info.Conn) {
		_ = info.Conn.Close() // Nothing has been written to it.
	}
}

func isHTTP2(conn net.Conn) bool {
	secure, ok := conn.(*tls.Conn)
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}
