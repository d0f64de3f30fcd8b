package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
func (h *scriptHost) hold(call script.Call, out script.Output, q question) (grant, error) {
	held := &heldCall{number: call.Number, question: q}
	h.holding.Lock()
	h.held = append(h.held, held)
	h.holding.Unlock()
	if err := out.Pause(); err != nil {
		return grant{}, fmt.Errorf("its script ended before a person had decided: %w", err)
	}
	return held.answer.grant, held.answer.err
}

// Unblock asks about all the held calls at once.
func (h *scriptHost) Unblock(ctx context.Context) {
	h.holding.Lock()
	held := h.held
	h.held = nil
	h.holding.Unlock()
	slices.SortFunc(held, func(a, b *heldCall) int { return a.number - b.number })

	answer := h.put(ctx, h.combine(held))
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
	all.Changes = nil
	var exact, shown []string
	for i, call := range held {
		one := call.question.request
		combined.action = policy.Strictest(combined.action, call.question.action)
		exact = append(exact, fmt.Sprintf("%q %q", one.Tool, one.Exact))
		heading := strings.TrimSuffix(fmt.Sprintf("%d of %d, %s: %s", i+1, len(held), one.Tool, one.Summary), ": ")
		shown = append(shown, heading+"\n"+one.Shown)
		for _, reason := range one.Reasons {
			if !slices.Contains(all.Reasons, reason) {
				all.Reasons = append(all.Reasons, reason)
			}
		}
		for _, change := range one.Changes {
			change.Field = fmt.Sprintf("%d: %s", i+1, change.Field)
			all.Changes = append(all.Changes, change)
		}
	}
	all.Exact = strings.Join(exact, "\n")
	all.Shown = strings.Join(shown, "\n\n")
	return combined
}
