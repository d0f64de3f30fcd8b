package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	gateway *Gateway
	// parent is the call that runs the script, and id is that call's in the audit log.
	parent  *exchange
	id      string
	reach   scriptReach
	journal *scriptJournal
}

func newScriptHost(x *exchange, reach scriptReach) *scriptHost {
	return &scriptHost{gateway: x.gateway, parent: x, id: x.record.id(), reach: reach, journal: newScriptJournal()}
}

// toolNames returns the tools that the script can call.
func (h *scriptHost) toolNames() []string {
	var names []string
	for _, t := range h.gateway.Tools {
		needed := reachNeededBy(t)
		if needed <= h.reach && needed <= h.gateway.reachOf(t.API) && mayUse(h.parent.call.Caller, t.Tool) {
			names = append(names, t.Name)
		}
	}
	return names
}

// find returns the tool of this name, if the script may call it.
func (h *scriptHost) find(name string) (*Tool, error) {
	caller := h.parent.call.Caller
	t := h.gateway.findFor(caller, name)
	if t == nil {
		return nil, h.gateway.unknownTool(caller, name)
	}
	needed := reachNeededBy(t)
	if needed > h.gateway.reachOf(t.API) {
		return nil, fmt.Errorf("the operator's profile does not let a script call %s; call it by itself", name)
	}
	if needed > h.reach {
		return nil, fmt.Errorf("%s changes data; call it from %s", name, tool.RunWriteScript)
	}
	return t, nil
}

// Call makes one of the script's calls.
func (h *scriptHost) Call(ctx context.Context, call script.Call, out script.Output) error {
	if own := h.gateway.findOwnForScript(call.Tool); own != nil && !call.All {
		return h.callOwn(ctx, own, call, out)
	}
	if call.All {
		return h.callEveryPage(ctx, call, out)
	}
	return h.invoke(ctx, call, func(x *exchange, r *reply.Reply) error {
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
		if err := h.invoke(ctx, call, takePage); err != nil || walk.Done() {
			return err
		}
		if err := out.NextPage(); err != nil {
			return err
		}
		call.Arguments = walk.Arguments().Append(nil)
	}
}

// invoke makes one request, and hands a successful reply to use while its memory is still counted.
func (h *scriptHost) invoke(ctx context.Context, call script.Call, use func(*exchange, *reply.Reply) error) error {
	x := h.newExchange(call)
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
	x := h.gateway.newExchange(&Call{Caller: h.parent.call.Caller, Name: call.Tool, Arguments: call.Arguments})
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

// mayHaveChangedData reports whether a write that ended so may have been done. An error of
// the server's own, unlike a refusal, does not say that it was not.
func mayHaveChangedData(out Result) bool {
	return out.Outcome == audit.OK || out.Outcome == audit.Unknown || out.Status >= 500
}
