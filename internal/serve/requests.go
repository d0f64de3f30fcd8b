package serve

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// requestIDHeader ties what the SDK hands to middleware to the HTTP request that it came in.
// A caller's own header of this name is overwritten.
const requestIDHeader = "Toolgate-Request"

// openRequest is an HTTP request that has not been answered yet.
type openRequest struct {
	id      string
	caller  *access.Caller
	account string
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// isInSession says that the call may outlive the request, and that its session cancels it.
	isInSession bool
	// arguments are those that [splitArguments] took from the message, or nil.
	arguments *jsontree.Node

	// call and tool are set for an older client's tools/call, so that a notice can cancel it.
	call callName
	tool string
}

// callName is the best that tells one client's call from another's, when neither has a session.
type callName struct{ caller, host, userAgent, id string }

// openRequests are all the open requests. It is safe for concurrent use.
type openRequests struct {
	mu        sync.Mutex
	lastID    int64
	byID      map[string]*openRequest
	byAccount map[string][]*openRequest
}

func newOpenRequests() *openRequests {
	return &openRequests{byID: map[string]*openRequest{}, byAccount: map[string][]*openRequest{}}
}

// add gives a request its id, unless its account has the most that it may.
func (o *openRequests) add(r *openRequest, most int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.byAccount[r.account]) >= most {
		return false
	}
	o.lastID++
	r.id = strconv.FormatInt(o.lastID, 10)
	o.byID[r.id] = r
	o.byAccount[r.account] = append(o.byAccount[r.account], r)
	return true
}

func (o *openRequests) remove(r *openRequest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byID, r.id)
	others := slices.DeleteFunc(o.byAccount[r.account], func(other *openRequest) bool { return other == r })
	if len(others) == 0 {
		delete(o.byAccount, r.account)
		return
	}
	o.byAccount[r.account] = others
}

func (o *openRequests) find(id string) *openRequest {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byID[id]
}

func (o *openRequests) nameCall(r *openRequest, name callName, tool string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r.call = name
	r.tool = tool
}

// findOnlyCall returns a caller's call of this name, or nil if they have none or several.
func (o *openRequests) findOnlyCall(caller *access.Caller, name callName) *openRequest {
	o.mu.Lock()
	defer o.mu.Unlock()
	// The caller's account may have changed since the call began, from the one to the other.
	calls := slices.Concat(o.byAccount[caller.BaseID], o.byAccount[caller.ID])
	calls = slices.DeleteFunc(calls, func(r *openRequest) bool { return r.call != name })
	if len(calls) != 1 {
		return nil
	}
	return calls[0]
}
