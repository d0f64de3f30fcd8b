package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// Invocation is what came of a call to an API's tool, as data. It has one of Reply, Preview and Err.
type Invocation struct {
	Outcome audit.Outcome
	// Reply is what the API answered, cleaned and whole. It may be an error of the API's.
	Reply *reply.Reply
	// Notes say what was dropped or changed on the way out.
	Notes []string
	// Preview is the request that a dry run would have sent.
	Preview string
	// Err is why there is no reply.
	Err error
}

// Invoke is the one path from arguments to an API and back: request, gates, rules, person, API, cleaning.
func (x *exchange) Invoke(ctx context.Context, t *Tool, arguments *jsontree.Node) Invocation {
	x.settleOn(t, arguments)
	admitted, err := x.admit(ctx)
	if err != nil {
		return failed(err)
	}
	if x.call.DryRun {
		return x.invokeDry(ctx, admitted.request)
	}
	sent, err := x.sendCleared(ctx, admitted)
	if err != nil {
		return failed(err)
	}
	defer sent.close()
	cleaned := x.readReply(admitted, sent)
	invocation := Invocation{Outcome: audit.OK, Reply: cleaned, Notes: admitted.request.Notes}
	if cleaned.Failed {
		invocation.Outcome = audit.APIError
	}
	return invocation
}

func (x *exchange) invokeDry(ctx context.Context, req *request.Request) Invocation {
	ruling, err := x.previewRuling(ctx, req)
	if err != nil {
		return failed(err)
	}
	text, err := x.preview(ctx, req)
	if err != nil {
		return failed(err)
	}
	return Invocation{Outcome: audit.OK, Preview: text, Notes: slices.Concat(req.Notes, ruling)}
}

// admitted is a request that has passed the gates.
type admitted struct {
	request *request.Request
	// decision judges the request's redirects too.
	decision *gate.Decision
}

// admit builds the request for the call's arguments, and has the gates judge it.
func (x *exchange) admit(ctx context.Context) (admitted, error) {
	if err := x.checkCallable(); err != nil {
		return admitted{}, err
	}
	arguments, err := x.restoreSecrets(ctx)
	if err != nil {
		return admitted{}, err
	}
	req, err := request.Build(x.tool.Tool, arguments, x.gateway.config.Lenient || x.tool.isLookup)
	if err != nil && x.namesHiddenArgument() {
		// A try at a guarded field is on the record as a refusal, not as a slip.
		return admitted{}, gate.Refusal{err.Error()}
	}
	if err != nil {
		return admitted{}, err
	}
	// A path value may lead to another route that the caller could call anyway. A lookup's may not:
	// its rules would then judge some other thing.
	mayReach := func(other *tool.Tool) bool { return !x.tool.isLookup && mayUse(x.call.Caller, other) }
	decision, err := x.tool.API.gate.Admit(req, mayReach)
	return admitted{request: req, decision: decision}, err
}

// checkCallable refuses a call that the operator's settings cannot carry, whatever its arguments.
func (x *exchange) checkCallable() error {
	if lacks := x.tool.Entry.Lacks; lacks != nil {
		return fmt.Errorf("this tool needs %s, which the operator has not set", strings.Join(lacks, " and "))
	}
	return x.tool.API.client.Unreachable()
}

// namesHiddenArgument reports whether the call gives an argument that a guard has taken away.
func (x *exchange) namesHiddenArgument() bool {
	return slices.ContainsFunc(x.arguments.Fields(), func(m jsontree.Member) bool {
		return x.tool.Argument(m.Key) == nil && x.tool.Hides(m.Key)
	})
}

func failed(err error) Invocation { return Invocation{Outcome: outcomeOf(err), Err: err} }

// outcomeOf sorts an error by the stage that it came from. Any other stops the call before it is sent.
func outcomeOf(err error) audit.Outcome {
	failure, gotNoReply := errors.AsType[*upstream.Failure](err)
	switch {
	case gotNoReply && failure.MayHaveArrived:
		return audit.Unknown
	case gotNoReply:
		return audit.Failed
	case isA[*confirm.Question](err), isA[*approval.Undecided](err):
		return audit.Asked
	case isA[request.Faults](err):
		return audit.Invalid
	case isA[overLimit](err), errors.Is(err, memory.ErrBusy):
		return audit.Limited
	}
	return audit.Refused
}

func isA[E error](err error) bool {
	_, is := errors.AsType[E](err)
	return is
}
