package gateway

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/confirm"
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
	if err := x.heedEarlierQuestion(ctx, req, ruled); err != nil {
		return nil, nil, err
	}

	// A call that needs nobody is charged at once. Any other holds no budget while a person thinks.
	var receipt *budget.Receipt
	var shortfalls []budget.Shortfall
	if ruled.Action == policy.Allow {
		receipt, shortfalls, err = x.charge(ctx, ruled.Costs, grant{})
	} else {
		shortfalls, err = checkBudgets(ctx, x.budgetAccount(), ruled.Costs)
	}
	if err != nil {
		return nil, nil, err
	}
	ruled.addShortfalls(shortfalls)

	switch ruled.Action {
	case policy.Allow:
		return ruled, receipt, nil
	case policy.Refuse:
		return nil, nil, gate.Refusal(ruled.Reasons)
	}
	granted, err := x.askPerson(ctx, req, ruled)
	if err != nil {
		return nil, nil, err
	}
	return x.clearWith(ctx, req, granted)
}

// heedEarlierQuestion keeps a person in a ruling that would no longer ask them, if they have
// answered for this request already. Otherwise a no would be lost when a budget frees up.
func (x *exchange) heedEarlierQuestion(ctx context.Context, req *request.Request, ruled *ruling) error {
	if ruled.Action != policy.Allow || !x.tool.MayAskAPerson() {
		return nil
	}
	if x.answer != nil {
		ruled.Action = policy.Confirm
		return nil
	}
	describe := func() (confirm.Request, error) {
		uploads, err := x.fingerprintUploads(ctx, req)
		if err != nil {
			return confirm.Request{}, err
		}
		return x.describeForPerson(req, uploads, ruled), nil
	}
	isDecided, err := x.gateway.approvalQueue().Withdraw(ctx, x.account, describe)
	if isDecided {
		ruled.Action = policy.Approve
	}
	return err
}

// clearWith judges a request again after a person's yes, since its target and the budgets may have changed meanwhile.
func (x *exchange) clearWith(ctx context.Context, req *request.Request, granted grant) (*ruling, *budget.Receipt, error) {
	ruled, err := x.rule(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	if !granted.covers(ruled.Action, ruled.Grounds...) {
		return nil, nil, ruled.outgrownGrant()
	}
	receipt, shortfalls, err := x.charge(ctx, ruled.Costs, granted)
	if shortfalls != nil {
		ruled.addShortfalls(shortfalls)
		return nil, nil, ruled.outgrownGrant()
	}
	return ruled, receipt, err
}

// outgrownGrant is the refusal of a request that needs more than a person said yes to.
func (r *ruling) outgrownGrant() gate.Refusal {
	if r.Action == policy.Refuse {
		return r.Reasons
	}
	return append(gate.Refusal{"things have changed since the person was asked; repeat the call to ask again"}, r.Reasons...)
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
	shortfalls, err := checkBudgets(ctx, x.budgetAccount(), ruled.Costs)
	if err != nil {
		return nil, err
	}
	ruled.addShortfalls(shortfalls)
	explanation := slices.Concat(ruled.Reasons, ruled.Rules)
	switch ruled.Action {
	case policy.Refuse:
		return nil, gate.Refusal(explanation)
	case policy.Allow:
		return []string{"The rules and budgets allow this call."}, nil
	}
	lines := append([]string{"A person must " + ruled.Action.String() + " this call."}, explanation...)
	return []string{strings.Join(lines, "\n- ")}, nil
}
