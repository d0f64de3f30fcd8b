package gateway

import (
	"context"
	"errors"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/audit"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/result"
)

// view says which part of a reply a call wants to see.
type view struct {
	// fields replace those that the profile picks.
	fields []string
	// search keeps only the lines or items that hold it.
	search string
	// isDirect says that the client called the tool by its own name, and so knows its output schema.
	isDirect bool
}

// Present turns an invocation into what the model reads: picked, cut to size and fenced.
func (x *exchange) Present(ctx context.Context, invocation Invocation, v view) Result {
	if invocation.Err != nil {
		return x.fail(invocation.Err)
	}
	if invocation.Reply == nil {
		return answer(strings.Join(append([]string{invocation.Preview}, invocation.Notes...), "\n\n"))
	}
	invocation.Reply.Notes = append(invocation.Reply.Notes, invocation.Notes...)
	options := x.resultOptions()
	options.Fields = v.fields
	options.DefaultFields = x.tool.Entry.Fields
	options.Search = v.search
	if v.isDirect && x.tool.Entry.OutputSchema {
		options.OutputSchema = x.tool.outputSchema()
	}
	return Result{
		Result:  x.tool.API.presenter.Present(ctx, invocation.Reply, options),
		Outcome: invocation.Outcome,
		Status:  invocation.Reply.Status,
	}
}

// resultOptions say whose a result is, and so who may read what is kept of it.
func (x *exchange) resultOptions() result.Options {
	return result.Options{Caller: x.call.Caller.ID, Account: x.account, Lease: x.lease}
}

// answer is a result in toolgate's own words.
func answer(text string) Result {
	return Result{Result: result.Result{Text: text}, Outcome: audit.OK}
}

// fail is the result of a call that got no reply.
func (x *exchange) fail(err error) Result {
	if question, isQuestion := errors.AsType[*confirm.Question](err); isQuestion {
		return Result{Question: question, Outcome: audit.Asked}
	}
	return Result{
		Result:  result.Result{Text: x.explain(err), IsError: true},
		Outcome: outcomeOf(err),
		Cause:   err,
	}
}

// explain tells the model why there is no reply, and above all whether anything was sent.
func (x *exchange) explain(err error) string {
	reason := x.redactor.Message(err.Error())
	outcome := outcomeOf(err)
	switch {
	case outcome == audit.Unknown:
		return "The call failed: " + reason + ". " + reply.OutcomeUnknown
	case outcome == audit.Failed:
		return "The call failed: " + reason + "."
	case outcome == audit.Invalid:
		return "Nothing was sent. Correct the arguments and call again:\n- " + reason
	case isA[gate.Refusal](err):
		return "Refused, and nothing was sent:\n- " + reason
	case strings.HasSuffix(reason, `"?`): // a suggestion ends the sentence itself
		return "Nothing was sent: " + reason
	}
	return "Nothing was sent: " + reason + "."
}
