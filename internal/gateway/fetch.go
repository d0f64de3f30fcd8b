package gateway

import (
	"context"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// fetch makes a read that this call needs before it can go on, as a call of its own: with the
// caller's limits, the gates and an audit line. It hands the response to use with its secrets
// still in it, so nothing of it may reach the model. The error is the read's, or else use's.
func (x *exchange) fetch(
	ctx context.Context, t *Tool, arguments *jsontree.Node, use func(*exchange, admitted, *sent) error,
) error {
	read := x.newChild(&Call{Name: t.Name})
	var useErr error
	out := read.supervise(ctx, func(ctx context.Context) Result {
		read.settleOn(t, arguments)
		admitted, err := read.admit(ctx)
		if err != nil {
			return read.fail(err)
		}
		sent, err := read.sendCleared(ctx, admitted)
		if err != nil {
			return read.fail(err)
		}
		defer sent.close()
		useErr = use(read, admitted, sent)
		read.record.replyBytes = sent.response.Received
		if sent.response.Status/100 != 2 {
			return Result{Outcome: audit.APIError, Status: sent.response.Status}
		}
		return Result{Outcome: audit.OK, Status: sent.response.Status}
	})
	if out.Cause != nil {
		// Only its words carry over: the read's outcome is not that of the call which needed it.
		return readFailure(read.redactor.Message(out.Cause.Error()))
	}
	return useErr
}

// readFailure is why a read that a call needed got no reply.
type readFailure string

func (r readFailure) Error() string { return string(r) }
