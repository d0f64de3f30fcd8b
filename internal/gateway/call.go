package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/result"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Call is one use of a tool.
type Call struct {
	Caller *access.Caller
	Name   string
	// Arguments is a JSON object, or empty.
	Arguments []byte
	// Parsed, unless it is nil, stands for Arguments: an object from [jsontree.ParseUnique] that nobody has opened.
	Parsed *jsontree.Node
	// DryRun returns the request in place of sending it.
	DryRun bool
	// CanAsk, if set, reports whether the client can put a question to its person.
	CanAsk func() bool
	// Answer is what that person said to an earlier [Result.Question], or nil.
	Answer *confirm.Answer
	// Progress, if set, hears how many bytes of a file transfer are done. A total of 0 is unknown.
	Progress func(done, total int64)
}

// Result is what a call gives the model, or a question for a person to answer first.
type Result struct {
	result.Result
	Question *confirm.Question
	Outcome  audit.Outcome
	// Status is the API's, or 0 if it gave none.
	Status int
	// Cause is why there is no reply, or nil. The text says it in words.
	Cause error
}

// Call makes a call. Whatever goes wrong is a result with IsError, in words for the model.
func (g *Gateway) Call(ctx context.Context, call *Call) Result {
	x := g.newExchange(call)
	return x.supervise(ctx, x.dispatch)
}

// CallAsking makes a call, and puts its questions to ask. A nil ask means that there is no one to ask.
func (g *Gateway) CallAsking(ctx context.Context, call Call, ask func(message string) bool) Result {
	call.CanAsk = func() bool { return ask != nil }
	out := g.Call(ctx, &call)
	for out.Question != nil { // a script may have several
		call.Answer = &confirm.Answer{State: out.Question.State, Accepted: ask(out.Question.Message)}
		out = g.Call(ctx, &call)
	}
	return out
}

// dispatch runs the tool that the call names: one of an API's, or one of toolgate's own.
func (x *exchange) dispatch(ctx context.Context) Result {
	g := x.gateway
	if t := g.findFor(x.call.Caller, x.call.Name); t != nil {
		arguments, err := x.parseArguments(t.API.Profile.Limits.Nesting)
		if err != nil {
			return x.fail(err)
		}
		invocation := x.Invoke(ctx, t, arguments)
		return x.Present(ctx, invocation, view{isDirect: true})
	}
	if own := g.findOwn(x.call.Name); own != nil {
		return x.runOwn(ctx, own)
	}
	return x.fail(g.unknownTool(x.call.Caller, x.call.Name))
}

// findFor returns the API's tool of this name if the caller may use it, or nil.
func (g *Gateway) findFor(c *access.Caller, name string) *Tool {
	t := g.byName[name]
	if t == nil || !mayUse(c, t.Tool) {
		return nil
	}
	return t
}

// RequireListed refuses a name that is not in the caller's list, and records the refusal.
// The protocol wants that as an error of its own, not as a call's result.
func (g *Gateway) RequireListed(ctx context.Context, caller *access.Caller, name string) error {
	err := g.checkListed(caller, name)
	if err == nil {
		return nil
	}
	x := g.newExchange(&Call{Caller: caller, Name: name})
	refusal := x.supervise(ctx, func(context.Context) Result { return x.fail(err) })
	return errors.New(refusal.Text)
}

// Lists reports whether a client can call a tool by this name.
func (g *Gateway) Lists(c *access.Caller, name string) bool { return g.checkListed(c, name) == nil }

func (g *Gateway) checkListed(c *access.Caller, name string) error {
	t := g.findFor(c, name)
	if t == nil && g.findOwn(name) == nil {
		return g.unknownTool(c, name)
	}
	if t != nil && !g.isListed(t) {
		return fmt.Errorf("%s is not in the tool list; call it through %s or %s", name, tool.CallReadTool, tool.CallWriteTool)
	}
	return nil
}

// unknownTool says the same of a tool that does not exist as of one that the caller may not use.
func (g *Gateway) unknownTool(c *access.Caller, name string) error {
	const longestName = 80
	var names []string
	for _, t := range g.Tools {
		if mayUse(c, t.Tool) {
			names = append(names, t.Name)
		}
	}
	name = plain.Clip(plain.Line(name), longestName)
	if suggestion := words.Suggest(name, names); suggestion != "" {
		return fmt.Errorf("there is no tool %q%s", name, suggestion)
	}
	if g.Searching {
		return fmt.Errorf("there is no tool %q; find one with %s", name, tool.SearchTools)
	}
	return fmt.Errorf("there is no tool %q; use a name from the tool list", name)
}
