package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/script"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// scriptHost makes one script's calls. Each is a call of its own on the one path, with the
// rights of whoever ran the script. It is safe for concurrent use.
type scriptHost struct {
	// gateway and caller are those of the call that attends the script. A script that has waited
	// for a person goes on under the profile and the rights as they now are.
	gateway atomic.Pointer[Gateway]
	caller  atomic.Pointer[access.Caller]
	// id and name are those of the call that started the script.
	id, name string
	reach    scriptReach
	journal  *scriptJournal

	// The calls that need a person are held, and go as one question to the call that attends the script.
	holding   sync.Mutex
	held      []*heldCall
	questions chan question
	answers   chan scriptAnswer
}

func newScriptHost(x *exchange, reach scriptReach) *scriptHost {
	h := &scriptHost{
		id:        x.record.id(),
		name:      x.call.Name,
		reach:     reach,
		journal:   newScriptJournal(),
		questions: make(chan question),
		answers:   make(chan scriptAnswer),
	}
	h.bindTo(x)
	return h
}

func (h *scriptHost) bindTo(x *exchange) {
	h.gateway.Store(x.gateway)
	h.caller.Store(x.call.Caller)
}

// toolNames returns the tools that the script can call.
func (h *scriptHost) toolNames() []string {
	g := h.gateway.Load()
	var names []string
	for _, t := range g.Tools {
		needed := reachNeededBy(t)
		if needed <= h.reach && needed <= g.reachOf(t.API) && mayUse(h.caller.Load(), t.Tool) {
			names = append(names, t.Name)
		}
	}
	return names
}

// find returns the tool of this name, if the script may call it.
func (h *scriptHost) find(name string) (*Tool, error) {
	g, caller := h.gateway.Load(), h.caller.Load()
	t := g.findFor(caller, name)
	if t == nil {
		return nil, g.unknownTool(caller, name)
	}
	needed := reachNeededBy(t)
	if needed > g.reachOf(t.API) {
		return nil, fmt.Errorf("the operator's profile does not let a script call %s; call it by itself", name)
	}
	if needed > h.reach {
		return nil, fmt.Errorf("%s changes data; call it from %s", name, tool.RunWriteScript)
	}
	return t, nil
}

// Call makes one of the script's calls.
func (h *scriptHost) Call(ctx context.Context, call script.Call, out script.Output) error {
	if own := h.gateway.Load().findOwnForScript(call.Tool); own != nil && !call.All {
		return h.callOwn(ctx, own, call, out)
	}
	if call.All {
		return h.callEveryPage(ctx, call, out)
	}
	return h.invoke(ctx, call, out, func(x *exchange, r *reply.Reply) error {
		h.journal.noteMorePages(x.tool.Name, r.NextPage != nil)
		out.Give(valueOf(r))
		return nil
	})
}

// callOwn lets a script look tools up. It gets the text that a model would.
func (h *scriptHost) callOwn(ctx context.Context, own *ownTool, call script.Call, out script.Output) error {
	x := h.newExchange(call)
	answered := x.supervise(ctx, func(ctx context.Context) Result { return x.runOwn(ctx, own) })
	if answered.IsError {
		return errors.New(answered.Text)
	}
	out.Give(jsontree.AppendQuote(nil, answered.Text))
	return nil
}

// callEveryPage hands the script each page's items as they come, so that only its process holds them all.
func (h *scriptHost) callEveryPage(ctx context.Context, call script.Call, out script.Output) error {
	var walk *paging.Walk
	takePage := func(x *exchange, r *reply.Reply) error {
		if walk == nil {
			walk = paging.NewWalk(x.tool.Tool, x.arguments)
		}
		items, err := walk.Take(r.Page())
		if err != nil {
			return fmt.Errorf("%s.all %w", call.Tool, err)
		}
		out.Give(jsontree.NewArray(items...).Append(nil))
		return nil
	}
	for {
		if err := h.invoke(ctx, call, out, takePage); err != nil || walk.Done() {
			return err
		}
		if err := out.NextPage(); err != nil {
			return err
		}
		call.Arguments = walk.Arguments().Append(nil)
	}
}

// replyUser takes the successful reply of a script's call. Its error is thrown in the script.
type replyUser func(*exchange, *reply.Reply) error

// errReloaded ends a call that waited for a person under an earlier version of the profile.
var errReloaded = errors.New("the profile was reloaded while a person was asked, so the call is judged again")

// invoke makes one request, and hands a successful reply to use while its memory is still counted.
func (h *scriptHost) invoke(ctx context.Context, call script.Call, out script.Output, use replyUser) error {
	var accepted *heldCall
	for {
		x := h.newExchange(call)
		x.relay = func(q question) (grant, error) {
			if accepted != nil && accepted.question.request.Exact == q.request.Exact {
				return accepted.answer.grant, nil
			}
			held := &heldCall{number: call.Number, question: q}
			if err := h.hold(held, out); err != nil {
				return grant{}, err
			}
			if h.gateway.Load() != x.gateway {
				accepted = held
				return grant{}, errReloaded
			}
			return held.answer.grant, nil
		}
		if err := h.attempt(ctx, x, call, use); !errors.Is(err, errReloaded) {
			return err
		}
	}
}

func (h *scriptHost) attempt(ctx context.Context, x *exchange, call script.Call, use replyUser) error {
	var thrown error
	out := x.supervise(ctx, func(ctx context.Context) Result {
		invocation := h.invokeNamed(ctx, x, call)
		if invocation.Err != nil {
			return x.fail(invocation.Err)
		}
		h.journal.noteCaveats(x.tool.Name, invocation)
		if invocation.Reply.Failed {
			thrown = apiErrorOf(call.Tool, invocation.Reply)
		} else {
			thrown = use(x, invocation.Reply)
		}
		return Result{Outcome: invocation.Outcome, Status: invocation.Reply.Status}
	})
	h.journal.noteEnd(x, out)
	if errors.Is(out.Cause, errReloaded) {
		return errReloaded
	}
	if out.Cause != nil {
		return errors.New(call.Tool + ": " + out.Text)
	}
	return thrown
}

func (h *scriptHost) invokeNamed(ctx context.Context, x *exchange, call script.Call) Invocation {
	t, err := h.find(call.Tool)
	if err != nil {
		return failed(err)
	}
	if call.All && !t.Hints.ReadOnly {
		return failed(errors.New(".all would repeat a write; call the tool without it"))
	}
	arguments, err := x.parseArguments(t.API.Profile.Limits.Nesting)
	if err != nil {
		return failed(err)
	}
	return x.Invoke(ctx, t, arguments)
}

func (h *scriptHost) newExchange(call script.Call) *exchange {
	x := h.gateway.Load().newExchange(&Call{Caller: h.caller.Load(), Name: call.Tool, Arguments: call.Arguments})
	x.record.script = h.id
	return x
}

// valueOf returns a reply as the JSON value that a script gets.
func valueOf(r *reply.Reply) []byte {
	switch {
	case r.IsJSON && len(r.Data) > 0:
		return r.Data
	case len(r.Data) > 0:
		return jsontree.AppendQuote(nil, string(r.Data))
	case r.SavedAs != "":
		return jsontree.AppendQuote(nil, r.SavedAs)
	case r.Headers != nil: // an empty reply may answer in a header
		return r.Headers.Append(nil)
	}
	return []byte("null")
}

func apiErrorOf(toolName string, r *reply.Reply) *script.APIError {
	return &script.APIError{
		Message: toolName + ": " + strings.Join(r.Notes, " "),
		Status:  r.Status,
		Body:    valueOf(r),
	}
}

// mayHaveChangedData reports whether a write that ended so may have been done. Only a 4xx says
// that it was not: a redirect or an error of the server's own leaves that open.
func mayHaveChangedData(out Result) bool {
	if out.Outcome == audit.APIError {
		return out.Status/100 != 4
	}
	return out.Outcome == audit.OK || out.Outcome == audit.Unknown
}
