package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

// web is the HTTP side of a server.
type web struct {
	*Server
	// answering replies in JSON, streaming with events, and stateful keeps the sessions of older clients that can confirm.
	answering, streaming, stateful http.Handler
	// isPublic says that the listener reaches beyond loopback.
	isPublic bool
	policy   atomic.Pointer[policy]
	visitors visitors

	draining   atomic.Bool
	streams    context.Context // ends the streams that would never end by themselves
	endStreams context.CancelFunc
	sessions   sync.Map // session id to the *access.Caller who opened it
}

// Handler returns the HTTP handler: /health, /ready, /metrics, OAuth metadata, and MCP at any path that ends in /mcp.
func (s *Server) Handler() (http.Handler, error) {
	w, err := s.newWeb(false)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (s *Server) newWeb(isPublic bool) (*web, error) {
	handler := func(options mcp.StreamableHTTPOptions) http.Handler {
		options.DisableLocalhostProtection, options.MaxRequestBodyBytes = true, -1 // both are checked before
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &options)
	}
	w := &web{Server: s, isPublic: isPublic,
		answering: handler(mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
		streaming: handler(mcp.StreamableHTTPOptions{Stateless: true, StreamKeepAlive: 25 * time.Second}),
		stateful:  handler(mcp.StreamableHTTPOptions{SessionTimeout: 30 * time.Minute, StreamKeepAlive: 25 * time.Second}),
	}
	if err := w.configure(s.config.Load()); err != nil {
		return nil, err
	}
	w.streams, w.endStreams = context.WithCancel(context.Background())
	s.services.Metrics.Store(telemetry.NewMetrics())
	s.web.Store(w)
	return w, nil
}

func writeJSON(rw http.ResponseWriter, status int, value any) {
	rw.Header().Set("Content-Type", "application/json")
	rw.WriteHeader(status)
	_ = json.NewEncoder(rw).Encode(value) // the caller has gone
}

func (w *web) deny(rw http.ResponseWriter, status int, reason string) {
	w.services.Metrics.Load().Denial(strconv.Itoa(status))
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		rw.Header().Set("Retry-After", "1")
	}
	rw.Header().Set("Connection", "close") // its body may be unread
	writeJSON(rw, status, map[string]string{"error": reason})
}

func (w *web) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	p, path := w.policy.Load(), strings.TrimSuffix(r.URL.Path, "/")
	if w.draining.Load() {
		rw.Header().Set("Connection", "close")
	}
	if path == "/health" || path == "/ready" {
		w.serveHealth(rw, path == "/ready")
		return
	}
	if reason := p.refuses(r); reason != "" {
		w.deny(rw, http.StatusForbidden, reason)
		return
	}
	if p.allowBrowser(rw, r) {
		return
	}
	switch metadata := strings.HasPrefix(path, access.MetadataPath); {
	case metadata && p.door.Metadata() != nil:
		writeJSON(rw, http.StatusOK, p.door.Metadata())
		return
	case metadata || path != "/metrics" && !strings.HasSuffix(path, "/mcp"):
		writeJSON(rw, http.StatusNotFound, map[string]string{"error": "MCP is served at /mcp"})
		return
	}
	switch caller, denial := p.door.Admit(r); {
	case denial != nil:
		rw.Header().Set("WWW-Authenticate", p.door.Challenge(denial, nil))
		w.deny(rw, denial.Status, denial.Reason)
	case path != "/metrics":
		w.serveMCP(rw, r, p, caller)
	case caller.Metrics:
		w.services.Metrics.Load().ServeHTTP(rw, r)
	default:
		w.deny(rw, http.StatusForbidden, "metrics need a key with metrics: true")
	}
}

func (w *web) serveHealth(rw http.ResponseWriter, needsTools bool) {
	switch {
	case w.draining.Load():
		writeJSON(rw, http.StatusServiceUnavailable, map[string]string{"status": "draining"})
	case needsTools && w.gateway.Load() == nil:
		writeJSON(rw, http.StatusServiceUnavailable, map[string]string{"status": "loading"})
	default:
		writeJSON(rw, http.StatusOK, map[string]string{"status": "ok"})
	}
}

func (w *web) serveMCP(rw http.ResponseWriter, r *http.Request, p *policy, caller *access.Caller) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(errCallerGone)
	v := &visitor{caller: caller, account: w.services.Account(caller), ctx: ctx, cancel: cancel}
	if !w.visitors.enter(v, 2*p.server.InFlight) {
		w.deny(rw, http.StatusTooManyRequests, "you have too many requests open (server.in_flight); retry in 1 second")
		return
	}
	defer w.visitors.leave(v)
	message, ok := w.readMessage(rw, r, p.callBytes)
	if !ok || w.lacksScope(rw, r, p, caller, message) {
		return
	}
	r = r.WithContext(r.Context())
	r.Header = r.Header.Clone()
	r.Header.Set(visitorHeader, v.token)
	method, params := message.Get("method").Text(), message.Get("params")
	if r.Method == http.MethodGet || method == "subscriptions/listen" {
		defer context.AfterFunc(w.streams, func() { cancel(errCallerGone) })()
		r = r.WithContext(ctx)
	}
	takesEvents := strings.Contains(r.Header.Get("Accept"), "text/event-stream")
	isModern := r.Header.Get("Mcp-Protocol-Version") >= firstModern
	switch session := r.Header.Get("Mcp-Session-Id"); {
	case session != "" && !isModern:
		if owner, ok := w.sessions.Load(session); !ok || owner.(*access.Caller).ID != caller.ID {
			w.deny(rw, http.StatusNotFound, "this replica has no such session of yours; initialize again")
			return
		}
		v.outlivesRequest = true
		w.stateful.ServeHTTP(rw, r)
	case method == "initialize" && !isModern && takesEvents && params.Get("capabilities", "elicitation") != nil && p.mayConfirm && w.hasRoomForSession(caller):
		w.stateful.ServeHTTP(rw, r)
	case method == "subscriptions/listen" || takesEvents && params.Get("_meta", "progressToken") != nil:
		w.track(v, r, message, isModern)
		w.streaming.ServeHTTP(rw, r)
	default:
		if accept := r.Header.Get("Accept"); !takesEvents && (accept == "" || strings.Contains(accept, "application/json")) {
			r.Header.Set("Accept", "application/json, text/event-stream") // the answer is JSON anyway
		}
		w.track(v, r, message, isModern)
		w.answering.ServeHTTP(rw, r)
	}
}

// readMessage reads a request's body within the limits, and puts it back for the SDK, which judges it.
func (w *web) readMessage(rw http.ResponseWriter, r *http.Request, limit int64) (*jsontree.Node, bool) {
	if r.Method != http.MethodPost {
		return nil, true
	}
	var body bytes.Buffer
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= limit {
		control := http.NewResponseController(rw)
		_ = control.SetReadDeadline(time.Now().Add(30 * time.Second)) // a host's own writer may have no deadlines
		body.Grow(int(min(max(r.ContentLength, 0), 64<<10)) + bytes.MinRead)
		if _, err = body.ReadFrom(http.MaxBytesReader(rw, r.Body, limit)); err == nil {
			_ = control.SetReadDeadline(time.Time{})
		}
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		w.deny(rw, http.StatusRequestEntityTooLarge, fmt.Sprintf("the message is larger than the limit of %d bytes (limits.call_bytes); send less, or give a file by URL", limit))
		return nil, false
	} else if err != nil {
		w.deny(rw, http.StatusRequestTimeout, "the message did not arrive whole within 30 seconds; send it again")
		return nil, false
	}
	message, _ := jsontree.Parse(body.Bytes(), jsontree.MaxDepth)
	r.Body = io.NopCloser(bytes.NewReader(body.Bytes()))
	return message, true
}

// lacksScope answers a call that a wider token would allow with the challenge that lets a client ask for one.
// It is a courtesy: the gateway judges every call itself.
func (w *web) lacksScope(rw http.ResponseWriter, r *http.Request, p *policy, caller *access.Caller, message *jsontree.Node) bool {
	g := w.gateway.Load()
	if !caller.IsOAuth || g == nil || message.Get("method").Text() != "tools/call" {
		return false
	}
	t := g.Find(message.Get("params", "name").Text())
	if t == nil || caller.May(t.Group, t.Hints.ReadOnly) {
		return false
	}
	g.Call(r.Context(), &gateway.Call{Caller: caller, Name: t.Name}) // refused, and so on the record
	denial := &access.Denial{Status: http.StatusForbidden, Code: "insufficient_scope", Reason: "the token's scopes do not allow this tool"}
	rw.Header().Set("WWW-Authenticate", p.door.Challenge(denial, func(rights profile.Rights) bool { return access.Allows(rights, t.Group, t.Hints.ReadOnly) }))
	w.deny(rw, denial.Status, denial.Reason)
	return true
}
