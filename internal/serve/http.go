package serve

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
	"github.com/toolgate-mcp/toolgate/internal/authserver"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

const (
	// streamKeepAlive is shorter than the idle time after which proxies commonly cut a stream.
	streamKeepAlive = 25 * time.Second
	sessionTimeout  = 30 * time.Minute
)

// httpHandler is the HTTP side of a server. It lets callers in, and hands their MCP requests to the SDK.
type httpHandler struct {
	server *Server
	// isPublic says that the listener reaches beyond loopback.
	isPublic bool
	policy   atomic.Pointer[policy]
	metrics  *telemetry.Metrics

	// The SDK's handlers: for answers in JSON, for answers as events, and for older clients that confirm calls.
	withJSON, withEvents, withSession http.Handler

	requests *openRequests
	sessions *sessions
	calls    *callGroup

	isDraining atomic.Bool
	// streams ends the event streams that would never end by themselves.
	streams    context.Context
	endStreams context.CancelFunc
}

// Handler returns the HTTP handler: /health, /ready, /metrics, /approvals, OAuth's metadata and endpoints,
// and MCP at any path that ends in /mcp.
func (s *Server) Handler() (http.Handler, error) {
	h, err := s.newHTTPHandler(false)
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (s *Server) newHTTPHandler(isPublic bool) (*httpHandler, error) {
	inSession := mcp.StreamableHTTPOptions{SessionTimeout: sessionTimeout, StreamKeepAlive: streamKeepAlive}
	h := &httpHandler{
		server:      s,
		isPublic:    isPublic,
		metrics:     telemetry.NewMetrics(),
		withJSON:    s.sdkHandler(mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
		withEvents:  s.sdkHandler(mcp.StreamableHTTPOptions{Stateless: true, StreamKeepAlive: streamKeepAlive}),
		withSession: s.sdkHandler(inSession),
		requests:    newOpenRequests(),
		sessions:    &sessions{accountOf: s.services.Account},
		calls:       newCallGroup(),
	}
	if err := h.configure(s.config.Load()); err != nil {
		return nil, err
	}
	h.streams, h.endStreams = context.WithCancel(context.Background())
	s.services.Metrics.Store(h.metrics)
	s.http.Store(h)
	return h, nil
}

func (s *Server) sdkHandler(options mcp.StreamableHTTPOptions) http.Handler {
	// The Host header and the body's size are checked before a request reaches the SDK.
	options.DisableLocalhostProtection = true
	options.MaxRequestBodyBytes = -1
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &options)
}

func (h *httpHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := h.policy.Load()
	path := strings.TrimSuffix(r.URL.Path, "/")
	if h.isDraining.Load() {
		w.Header().Set("Connection", "close")
	}
	if path == "/health" || path == "/ready" {
		h.serveHealth(w, path)
		return
	}
	if err := p.checkAddresses(r); err != nil {
		h.deny(w, http.StatusForbidden, err.Error())
		return
	}
	// The pages for people are for no other origin, listed or not, and see to that themselves.
	if p.login != nil && authserver.IsPage(path) {
		p.login.ServeHTTP(w, r)
		return
	}
	if path == page.Path || strings.HasPrefix(path, page.Path+"/") {
		h.serveApprovals(w, r, p)
		return
	}
	if err := p.checkOrigin(r); err != nil {
		h.deny(w, http.StatusForbidden, err.Error())
		return
	}
	if isPreflight := p.addCORSHeaders(w.Header(), r); isPreflight {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	switch {
	case strings.HasPrefix(path, access.MetadataPath):
		serveMetadata(w, p)
	case p.login != nil && authserver.IsEndpoint(path):
		p.login.ServeHTTP(w, r)
	case path == "/metrics":
		h.serveMetrics(w, r, p)
	case strings.HasSuffix(path, "/mcp"):
		h.serveMCP(w, r, p)
	default:
		notFound(w)
	}
}

func (h *httpHandler) serveHealth(w http.ResponseWriter, path string) {
	switch {
	case h.isDraining.Load():
		writeJSON(w, http.StatusServiceUnavailable, map[string]string{"status": "draining"})
	case path == "/ready" && h.server.gateway.Load() == nil:
		writeJSON(w, http.StatusServiceUnavailable, map[string]string{"status": "loading"})
	default:
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	}
}

func serveMetadata(w http.ResponseWriter, p *policy) {
	metadata := p.authenticator.Metadata()
	if metadata == nil {
		notFound(w)
		return
	}
	writeJSON(w, http.StatusOK, metadata)
}

func (h *httpHandler) serveMetrics(w http.ResponseWriter, r *http.Request, p *policy) {
	caller, denial := p.authenticator.Identify(r)
	switch {
	case denial != nil:
		h.challenge(w, p, denial)
	case !caller.Metrics:
		h.deny(w, http.StatusForbidden, "metrics need a key with metrics: true")
	default:
		h.metrics.ServeHTTP(w, r)
	}
}

func (h *httpHandler) serveApprovals(w http.ResponseWriter, r *http.Request, p *policy) {
	g := h.server.gateway.Load()
	if g == nil {
		h.deny(w, http.StatusServiceUnavailable, "the document has not loaded yet; try again shortly")
		return
	}
	identify := func(r *http.Request) (*access.Caller, *access.Denial) {
		caller, denial := p.identifyApprover(r)
		if denial != nil {
			h.metrics.Denial(strconv.Itoa(denial.Status))
		}
		return caller, denial
	}
	approvals := g.ApprovalsPage(identify)
	if p.login != nil {
		approvals.SignIn = p.login.SignInAddress()
	}
	approvals.ServeHTTP(w, r)
}

// challenge turns a request away, and says how to sign in.
func (h *httpHandler) challenge(w http.ResponseWriter, p *policy, denial *access.Denial) {
	switch {
	case denial.Status == http.StatusTooManyRequests:
		w.Header().Set("Retry-After", access.GuessRetryAfter)
	case denial.Status < http.StatusInternalServerError:
		// Some clients sign in again on any challenge, which mends nothing while the fault is the server's.
		w.Header().Set("WWW-Authenticate", p.authenticator.Challenge(denial))
	}
	h.deny(w, denial.Status, denial.Reason)
}

// deny turns a request away before it has become a call.
func (h *httpHandler) deny(w http.ResponseWriter, status int, reason string) {
	h.metrics.Denial(strconv.Itoa(status))
	isTemporary := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
	if isTemporary && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Connection", "close") // its body may be unread
	writeJSON(w, status, map[string]string{"error": reason})
}

func notFound(w http.ResponseWriter) {
	writeJSON(w, http.StatusNotFound, map[string]string{"error": "MCP is served at /mcp"})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the caller has gone
}
