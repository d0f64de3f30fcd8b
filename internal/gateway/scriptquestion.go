package gateway

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/budget"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/script"
)

// heldCall is a script's call that needs a person.
type heldCall struct {
	// number is its place among the script's calls.
	number   int
	question question
	answer   scriptAnswer
}

type scriptAnswer struct {
	grant grant
	err   error
}

// hold keeps a call back until the script can go no further, so that the calls which it made
// together reach a person together.
func (h *scriptHost) hold(held *heldCall, out script.Output) error {
	h.holding.Lock()
	h.held = append(h.held, held)
	h.holding.Unlock()
	if err := out.Pause(); err != nil {
		return fmt.Errorf("its script ended before a person had decided: %w", err)
	}
	return held.answer.err
}

// Unblock asks about all the held calls at once.
func (h *scriptHost) Unblock(ctx context.Context) {
	h.holding.Lock()
	held := h.held
	h.held = nil
	h.holding.Unlock()
	slices.SortFunc(held, func(a, b *heldCall) int { return a.number - b.number })

	q := h.combine(held)
	answer := scriptAnswer{err: addJointShortfalls(ctx, &q, held)}
	if answer.err == nil {
		answer = h.put(ctx, q)
	}
	for _, call := range held {
		call.answer = answer
	}
}

func (h *scriptHost) put(ctx context.Context, q question) scriptAnswer {
	select {
	case h.questions <- q:
	case <-ctx.Done():
		return scriptAnswer{err: context.Cause(ctx)}
	}
	select {
	case answer := <-h.answers:
		return answer
	case <-ctx.Done():
		return scriptAnswer{err: context.Cause(ctx)}
	}
}

// combine returns one question that lists each request, and is as strict as the strictest.
func (h *scriptHost) combine(held []*heldCall) question {
	combined := held[0].question
	if len(held) == 1 {
		return combined
	}
	all := &combined.request
	all.Tool = h.name
	all.Summary = fmt.Sprintf("%d requests from one script", len(held))
	all.Reasons = nil
	all.Grounds = nil
	all.Changes = nil
	var exact, shown []string
	for i, call := range held {
		one := call.question.request
		combined.action = policy.Strictest(combined.action, call.question.action)
		exact = append(exact, fmt.Sprintf("%q %q", one.Tool, one.Exact))
		heading := strings.TrimSuffix(fmt.Sprintf("%d of %d, %s: %s", i+1, len(held), one.Tool, one.Summary), ": ")
		shown = append(shown, heading+"\n"+one.Shown)
		all.Reasons = appendNew(all.Reasons, one.Reasons...)
		all.Grounds = appendNew(all.Grounds, one.Grounds...)
		for _, change := range one.Changes {
			change.Field = fmt.Sprintf("%d: %s", i+1, change.Field)
			all.Changes = append(all.Changes, change)
		}
	}
	all.Exact = strings.Join(exact, "\n")
	all.Shown = strings.Join(shown, "\n\n")
	return combined
}

func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// addJointShortfalls tells the person of each budget that the calls exceed together, though each alone may fit.
func addJointShortfalls(ctx context.Context, q *question, held []*heldCall) error {
	if len(held) == 1 {
		return nil
	}
	for _, total := range totalCosts(held) {
		shortfalls, err := checkBudgets(ctx, total.account, []policy.Cost{total.cost})
		if err != nil {
			return err
		}
		if shortfalls == nil {
			continue
		}
		reason := "Together, these are over " + describeBudget(total.cost.Budget)
		if total.cost.Else == policy.Refuse {
			q.request.Reasons = append(q.request.Reasons, reason+", so some will be refused.")
			continue
		}
		q.action = policy.Strictest(q.action, total.cost.Else)
		q.request.Reasons = append(q.request.Reasons, reason+".")
		q.request.Grounds = appendNew(q.request.Grounds, budgetGround(total.cost.Budget))
	}
	return nil
}

// totalCost is what several calls take from one budget.
type totalCost struct {
	account budget.Account
	cost    policy.Cost
}

func totalCosts(held []*heldCall) []totalCost {
	var totals []totalCost
	for _, call := range held {
		for _, cost := range call.question.costs {
			i := slices.IndexFunc(totals, func(t totalCost) bool { return t.cost.Budget == cost.Budget })
			if i < 0 {
				totals = append(totals, totalCost{account: call.question.account, cost: cost})
				continue
			}
			totals[i].cost.Amount = new(big.Rat).Add(totals[i].cost.Amount, cost.Amount)
		}
	}
	return totals
}
