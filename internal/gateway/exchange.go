package gateway

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/memory"
	"github.com/toolgate-mcp/toolgate/internal/redact"
	"github.com/toolgate-mcp/toolgate/internal/restore"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// exchange is one call in progress. It belongs to one goroutine.
type exchange struct {
	gateway  *Gateway
	services *Services
	call     *Call
	// account is the name under which the caller's limits count.
	account string
	// lease is the memory that the call holds. It is released when the call ends.
	lease *memory.Lease

	// tool is nil until the call has come to one of an API's, and arguments until they are parsed.
	tool      *Tool
	arguments *jsontree.Node
	// redactor knows every secret that the call has met so far.
	redactor *redact.Redactor
	// restored is nil unless secrets were put back into an edit.
	restored *restore.Restored
	// answer is the call's, until a question has used it.
	answer *confirm.Answer
	// relay, in a script's call, passes a question to the call that runs the script.
	relay func(question) (grant, error)
	// acceptedFiles are the uploads as a person has accepted them. It is nil if nobody was asked.
	acceptedFiles fingerprints
	record        record
}

func (g *Gateway) newExchange(call *Call) *exchange {
	account := g.services.Account(call.Caller)
	return &exchange{
		gateway:  g,
		services: g.services,
		call:     call,
		answer:   call.Answer,
		account:  account,
		lease:    g.services.Memory.Lease(account),
		redactor: g.services.cleaner.Load(),
		record:   record{started: time.Now()},
	}
}

// newChild returns the exchange for a read that this call needs first.
func (x *exchange) newChild(call *Call) *exchange {
	call.Caller = x.call.Caller
	child := x.gateway.newExchange(call)
	child.relay = x.relay
	child.record.script = x.record.script
	child.record.parent = x.record.id()
	return child
}

// supervise does what every call needs around its work: the caller's limits, recovery from
// a panic, and the record of how it ended.
func (x *exchange) supervise(ctx context.Context, work func(context.Context) Result) (out Result) {
	defer x.lease.Release()
	ctx = x.services.traces.Start(ctx)
	defer func() {
		if cause := recover(); cause != nil {
			out = x.failFromPanic(cause)
		}
		x.recordEnd(ctx, &out)
	}()
	leave, err := x.enter(ctx)
	if err != nil {
		return x.fail(err)
	}
	defer leave()
	return work(ctx)
}

// enter holds the call to its caller's limits. Unless it fails, leave must follow.
func (x *exchange) enter(ctx context.Context) (leave func(), err error) {
	limiter, limits := x.services.limiter, x.gateway.server
	// A call that another one makes is in flight as a part of that. It is slowed to the rate,
	// since refusing it would leave a job half done.
	if x.record.script != "" || x.record.parent != "" {
		return func() {}, limiter.awaitRate(ctx, x.account, limits.Rate)
	}
	if err := limiter.checkRate(ctx, x.account, limits.Rate); err != nil {
		return nil, err
	}
	if err := limiter.enter(x.account, limits); err != nil {
		return nil, err
	}
	return func() { limiter.leave(x.account) }, nil
}

func (x *exchange) failFromPanic(cause any) Result {
	x.services.Log.Error("a call panicked", "tool", x.call.Name, "panic", cause, "stack", string(debug.Stack()))
	return x.fail(&upstream.Failure{
		Cause:          errors.New("toolgate hit a fault of its own, which is in its log"),
		MayHaveArrived: x.record.writeAnnounced,
	})
}

// settleOn notes which of an API's tools the call has come to, and with which arguments.
func (x *exchange) settleOn(t *Tool, arguments *jsontree.Node) {
	x.tool = t
	x.arguments = arguments
	x.redactor = t.API.secrecy.Redactor(t.API.redactor, t.Tool)
	if x.call.Caller.IsOAuth {
		x.redactor = x.redactor.With(x.call.Caller.Bearer)
	}
}
