package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
)

// bodyTimeout is how long a request's body may take to arrive.
const bodyTimeout = 30 * time.Second

// httpMessage is what routing needs to know of an MCP request. The SDK judges whether it is valid.
type httpMessage struct {
	method      string
	id, params  *jsontree.Node
	sessionID   string
	isModern    bool
	takesEvents bool
}

func parseHTTPMessage(r *http.Request, body []byte) httpMessage {
	var root *jsontree.Node
	if len(body) > 0 {
		root, _ = jsontree.Parse(body, jsontree.MaxDepth)
	}
	return httpMessage{
		method:      root.Get("method").Text(),
		id:          root.Get("id"),
		params:      root.Get("params"),
		sessionID:   r.Header.Get("Mcp-Session-Id"),
		isModern:    isModern(r.Header.Get("Mcp-Protocol-Version")),
		takesEvents: strings.Contains(r.Header.Get("Accept"), "text/event-stream"),
	}
}

func (m httpMessage) isInSession() bool { return m.sessionID != "" && !m.isModern }

// canUseSession reports whether the message opens an older client's connection, and that client can be asked to confirm.
func (m httpMessage) canUseSession() bool {
	if m.method != "initialize" || m.isModern || !m.takesEvents {
		return false
	}
	return m.params.Get("capabilities", "elicitation") != nil
}

func (m httpMessage) wantsEvents() bool {
	if m.method == "subscriptions/listen" {
		return true
	}
	return m.takesEvents && m.params.Get("_meta", "progressToken") != nil
}

// serveMCP lets a caller in, reads their message within the limits, and hands it to the SDK.
func (h *httpHandler) serveMCP(w http.ResponseWriter, r *http.Request, p *policy) {
	caller, denial := p.authenticator.Authenticate(r)
	if denial != nil {
		h.challenge(w, p, denial)
		return
	}
	services := h.server.services
	open := &openRequest{caller: caller, account: services.Account(caller)}
	open.ctx, open.cancel = context.WithCancelCause(r.Context())
	defer open.cancel(errCallerGone)
	// A caller with all its calls in flight must still be able to cancel one, so it may have more requests than calls.
	if !h.requests.add(open, 2*p.settings.InFlight) {
		h.deny(w, http.StatusTooManyRequests, "you have too many requests open (server.in_flight); retry in 1 second")
		return
	}
	defer h.requests.remove(open)

	lease := services.Memory.Lease(open.account)
	defer lease.Release()
	body, err := readBody(w, r, p.callBytes, lease)
	if err != nil {
		h.denyBody(w, err)
		return
	}
	body, open.arguments = splitArguments(body)
	if err := lease.Charge(memory.DecodingCost(body) + open.arguments.IndexBytes()); err != nil {
		h.denyBody(w, err)
		return
	}
	message := parseHTTPMessage(r, body)
	if denial := h.checkScope(r.Context(), p, caller, message); denial != nil {
		h.challenge(w, p, denial)
		return
	}
	if message.isInSession() && !h.sessions.belongsTo(message.sessionID, caller) {
		h.deny(w, http.StatusNotFound, "this replica has no such session of yours; initialize again")
		return
	}
	open.isInSession = message.isInSession()
	h.followCancellation(open, r, message)

	ctx := r.Context()
	if r.Method == http.MethodGet || message.method == "subscriptions/listen" {
		ctx = open.ctx
		stop := context.AfterFunc(h.streams, func() { open.cancel(errCallerGone) })
		defer stop()
	}
	forwarded := r.Clone(ctx)
	forwarded.Body = io.NopCloser(bytes.NewReader(body))
	forwarded.ContentLength = int64(len(body))
	forwarded.Header.Set(requestIDHeader, open.id)
	h.forward(w, forwarded, p, caller, message)
}

// forward picks the SDK's handler for a message. Only an older client that may have to confirm a call gets a
// session, since that ties it to one replica.
func (h *httpHandler) forward(w http.ResponseWriter, r *http.Request, p *policy, caller *access.Caller, m httpMessage) {
	opensSession := p.mayConfirm && m.canUseSession() && h.sessions.hasRoomFor(caller)
	switch {
	case m.isInSession() || opensSession:
		h.withSession.ServeHTTP(w, r)
	case m.wantsEvents():
		h.withEvents.ServeHTTP(w, r)
	default:
		// The SDK insists that a client take events too, but this answer is JSON anyway.
		if accept := r.Header.Get("Accept"); accept == "" || strings.Contains(accept, "application/json") {
			r.Header.Set("Accept", "application/json, text/event-stream")
		}
		h.withJSON.ServeHTTP(w, r)
	}
}

// readBody reads the body of a POST, and charges the lease for it as it arrives.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, lease *memory.Lease) ([]byte, error) {
	if r.Method != http.MethodPost {
		return nil, nil
	}
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // a host's own writer may have no deadlines
	limited := http.MaxBytesReader(w, r.Body, limit)
	body, err := memory.ReadMessage(limited, lease)
	if errors.Is(err, memory.ErrBusy) {
		// A client that is still sending would see a broken connection in place of the refusal.
		_, _ = io.Copy(io.Discard, limited)
	}
	if err != nil {
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

// denyBody answers for a body that could not be read, or held.
func (h *httpHandler) denyBody(w http.ResponseWriter, err error) {
	tooLong, isTooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLong:
		h.deny(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the message is larger than the limit of %d bytes "+
			"(limits.call_bytes); send less, or give a file by URL", tooLong.Limit))
	case errors.Is(err, memory.ErrTooLarge):
		h.deny(w, http.StatusRequestEntityTooLarge, "the message was not read: "+err.Error())
	case errors.Is(err, memory.ErrBusy):
		h.deny(w, http.StatusTooManyRequests, "the message was not read: "+err.Error())
	default:
		h.deny(w, http.StatusRequestTimeout, "the message did not arrive whole within 30 seconds; send it again")
	}
}

// checkScope denies a call that a wider token would allow, so that the client can ask for one.
// It is a courtesy: the gateway judges every call itself.
func (h *httpHandler) checkScope(ctx context.Context, p *policy, caller *access.Caller, m httpMessage) *access.Denial {
	if !caller.IsOAuth || m.method != "tools/call" {
		return nil
	}
	g := h.server.gateway.Load()
	if g == nil {
		return nil
	}
	t := g.Find(m.params.Get("name").Text())
	if t == nil || caller.May(t.Group, t.Hints.ReadOnly) {
		return nil
	}
	denial := p.authenticator.DenyTool(caller, t.Group, t.Hints.ReadOnly)
	if denial != nil {
		_ = g.RequireListed(ctx, caller, t.Name) // it puts the refusal on the record
	}
	return denial
}

// followCancellation lets an older client without a session cancel a call, which it does in a request of its own.
//
// Clients that share a key may use the same id, so a notice that fits two calls cancels neither.
// One that comes late can fit another client's call alone, so none cancels a write.
func (h *httpHandler) followCancellation(open *openRequest, r *http.Request, m httpMessage) {
	if m.isModern || m.isInSession() {
		return
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	name := callName{caller: open.caller.ID, host: host, userAgent: r.UserAgent()}
	switch m.method {
	case "tools/call":
		name.id = m.id.String()
		h.requests.nameCall(open, name, m.params.Get("name").Text())
	case "notifications/cancelled":
		name.id = m.params.Get("requestId").String()
		call := h.requests.findOnlyCall(open.caller, name)
		g := h.server.gateway.Load()
		if call != nil && g != nil && g.OnlyReads(call.tool) {
			call.cancel(errors.New("the caller cancelled it"))
		}
	}
}
