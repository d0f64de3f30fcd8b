package gateway

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/gate"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// sendCleared sends a request once its rules, its budgets and any person that they ask for allow it.
func (x *exchange) sendCleared(ctx context.Context, admitted admitted) (*sent, error) {
	if x.tool.policy == nil {
		return x.send(ctx, admitted)
	}
	ruled, receipt, err := x.clear(ctx, admitted.request)
	if err != nil {
		return nil, err
	}
	x.addPrecondition(admitted.request, ruled.target)
	sent, err := x.send(ctx, admitted)
	if err != nil && receipt != nil && x.wasNeverSent(err) {
		if err := receipt.Refund(context.WithoutCancel(ctx)); err != nil {
			x.services.Log.Warn("a call that was not sent still counts against its budget", "error", err)
		}
	}
	return sent, err
}

// clear returns the ruling under which a request may leave, with its budgets charged.
func (x *exchange) clear(ctx context.Context, req *request.Request) (*ruling, *budget.Receipt, error) {
	ruled, err := x.rule(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	// A call that needs nobody is charged at once. Any other holds no budget while a person thinks.
	var receipt *budget.Receipt
	if ruled.Action == policy.Allow {
		receipt, err = x.charge(ctx, ruled, policy.Allow)
	} else {
		err = x.checkBudgets(ctx, ruled)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case ruled.Action == policy.Allow:
		return ruled, receipt, nil
	case ruled.Action == policy.Refuse:
		return nil, nil, gate.Refusal(ruled.Reasons)
	}
	granted, err := x.askPerson(ctx, req, ruled)
	if err != nil {
		return nil, nil, err
	}
	return x.clearWith(ctx, req, granted)
}

// clearWith judges a request again after a person's yes, since its target and the budgets may have changed meanwhile.
func (x *exchange) clearWith(ctx context.Context, req *request.Request, granted grant) (*ruling, *budget.Receipt, error) {
	ruled, err := x.rule(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	var receipt *budget.Receipt
	if covers(granted.action, ruled.Action) {
		receipt, err = x.charge(ctx, ruled, granted.action)
	}
	if err != nil {
		return nil, nil, err
	}
	if !covers(granted.action, ruled.Action) { // a budget without room makes the ruling stricter
		return nil, nil, append(gate.Refusal{"things have changed since the person was asked"}, ruled.Reasons...)
	}
	return ruled, receipt, nil
}

// covers reports whether what a person granted is enough for what a rule or budget needs.
func covers(granted, needed policy.Action) bool {
	return needed != policy.Refuse && policy.Strictest(granted, needed) == granted
}

// wasNeverSent reports whether a call that failed certainly did not reach the API.
func (x *exchange) wasNeverSent(err error) bool {
	failure, wasTried := errors.AsType[*upstream.Failure](err)
	if !wasTried {
		return true
	}
	if !x.tool.Hints.ReadOnly {
		return !failure.MayHaveArrived
	}
	// Nobody keeps track of whether a read arrived, but one that got no connection did not.
	operation, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && operation.Op == "dial"
}

// previewRuling says for a dry run what the rules and budgets would do, and which of them decided.
// It makes the lookups, but asks nobody and charges nothing.
func (x *exchange) previewRuling(ctx context.Context, req *request.Request) ([]string, error) {
	if x.tool.policy == nil {
		return nil, nil
	}
	ruled, err := x.rule(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := x.checkBudgets(ctx, ruled); err != nil {
		return nil, err
	}
	grounds := slices.Concat(ruled.Reasons, ruled.Rules)
	switch ruled.Action {
	case policy.Refuse:
		return nil, gate.Refusal(grounds)
	case policy.Allow:
		return []string{"The rules and budgets allow this call."}, nil
	}
	lines := append([]string{"A person must " + ruled.Action.String() + " this call."}, grounds...)
	return []string{strings.Join(lines, "\n- ")}, nil
}
