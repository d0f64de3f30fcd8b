package serve

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// visitorHeader ties what the SDK hands to middleware to the HTTP request that it came in. A caller's own is overwritten.
const visitorHeader = "Toolgate-Visitor"

// visitor is an open HTTP request.
type visitor struct {
	caller         *access.Caller
	account, token string
	ctx            context.Context
	cancel         context.CancelCauseFunc
	// outlivesRequest says that a session holds the call, and cancels it by itself.
	outlivesRequest bool
	// call names an older client's call of a tool, for its notice of cancellation.
	call, tool string
}

type visitors struct {
	mu       sync.Mutex
	count    int64
	byToken  map[string]*visitor
	byCaller map[string][]*visitor
}

func (vs *visitors) enter(v *visitor, most int) bool {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.byToken == nil {
		vs.byToken, vs.byCaller = map[string]*visitor{}, map[string][]*visitor{}
	}
	if len(vs.byCaller[v.account]) >= most {
		return false
	}
	vs.count++
	v.token = strconv.FormatInt(vs.count, 36)
	vs.byToken[v.token], vs.byCaller[v.account] = v, append(vs.byCaller[v.account], v)
	return true
}

func (vs *visitors) leave(v *visitor) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	delete(vs.byToken, v.token)
	id := v.account
	if vs.byCaller[id] = slices.DeleteFunc(vs.byCaller[id], func(other *visitor) bool { return other == v }); len(vs.byCaller[id]) == 0 {
		delete(vs.byCaller, id)
	}
}

func (vs *visitors) find(header http.Header) *visitor {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return vs.byToken[header.Get(visitorHeader)]
}

// track lets an older client without a session cancel a call, which it does in a request of its own.
// Clients that share a key may use the same id, so a notice that fits two calls cancels neither.
// One that comes late can fit another client's call alone, so none cancels a write.
func (w *web) track(v *visitor, r *http.Request, message *jsontree.Node, isModern bool) {
	vs := &w.visitors
	method := message.Get("method").Text()
	if isModern || method != "tools/call" && method != "notifications/cancelled" {
		return
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	client := v.caller.ID + " " + host + " " + r.UserAgent() + " "
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if method == "tools/call" {
		v.call, v.tool = client+message.Get("id").String(), message.Get("params", "name").Text()
		return
	}
	call := client + message.Get("params", "requestId").String()
	open := slices.Clone(vs.byCaller[v.caller.ID])
	if v.caller.Sponsor != "" {
		open = append(open, vs.byCaller[v.caller.Sponsor]...)
	}
	if named := slices.DeleteFunc(open, func(other *visitor) bool { return other.call != call }); len(named) == 1 && w.onlyReads(named[0].tool) {
		named[0].cancel(errors.New("the caller cancelled it"))
	}
}

func (w *web) onlyReads(name string) bool {
	g := w.gateway.Load()
	return name == tool.CallReadTool || g != nil && g.Find(name) != nil && g.Find(name).Hints.ReadOnly
}

func (w *web) callerOf(ctx context.Context, header http.Header) (context.Context, *access.Caller, func(), error) {
	v := w.visitors.find(header)
	if v == nil {
		return nil, nil, nil, errCallerGone
	} else if v.outlivesRequest {
		return ctx, v.caller, func() {}, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(v.ctx, func() { cancel(context.Cause(v.ctx)) })
	return ctx, v.caller, func() { stop(); cancel(nil) }, nil
}

// bindSession gives a new session to the caller who opened it.
func (w *web) bindSession(session *mcp.ServerSession, header http.Header) {
	if v := w.visitors.find(header); v != nil && session.ID() != "" {
		w.sessions.Store(session.ID(), v.caller)
		go func() {
			_ = session.Wait() // however it ended
			w.sessions.Delete(session.ID())
		}()
	}
}

// hasRoomForSession bounds the sessions. A client that gets none can still make every call that needs no confirmation.
func (w *web) hasRoomForSession(caller *access.Caller) bool {
	const most, mostForOne = 10000, 500
	all, own, account := 0, 0, w.services.Account(caller)
	for _, owner := range w.sessions.Range {
		if all++; w.services.Account(owner.(*access.Caller)) == account {
			own++
		}
	}
	return all < most && own < mostForOne
}
