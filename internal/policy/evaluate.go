package policy

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// longestAmount is in characters, written out. 1e999999999 is a short text for a number that would fill the memory.
const longestAmount = 60

// An evaluation runs programs on one request.
type evaluation struct {
	ctx       context.Context
	input     *jsontree.Node
	variables jq.Variables
}

func (e evaluation) run(program *jq.Program) (*jsontree.Node, error) {
	return program.Run(e.ctx, e.input, e.variables)
}

func (e evaluation) givesTrue(program *jq.Program) bool {
	output, err := e.run(program)
	return err == nil && isTrue(output)
}

// isTrue accepts true alone, where jq takes anything but false and null.
func isTrue(output *jsontree.Node) bool { return output.Kind() == jsontree.Bool && output.IsTrue() }

func (e evaluation) applyRule(r rule, v *Verdict) {
	output, err := e.run(r.program)
	if err == nil && isTrue(output) {
		return
	}
	described := fmt.Sprintf("%s: %s", r.At, plain.Line(r.Require))
	if err != nil { // Nobody can say what the rule meant for this call, so a person is not asked either.
		v.note(Refuse, fmt.Sprintf("The operator's rule at %s cannot be applied to this call.", r.At), described)
		return
	}
	reason := r.Reason
	if reason == "" {
		reason = fmt.Sprintf("The call does not meet the operator's rule at %s.", r.At)
	}
	action := actionOf(r.Else)
	v.note(action, reason, described)
	if v.Action == action {
		v.Grounds = append(v.Grounds, r.Require)
	}
}

func (e evaluation) costs(budgets []budget, v *Verdict) []Cost {
	var costs []Cost
	for _, b := range budgets {
		amount, ok := e.amount(b)
		if !ok {
			reason := fmt.Sprintf("The budget at %s needs this call's amount as a number of 0 or more, "+
				"in at most %d characters.", b.At, longestAmount)
			v.note(Refuse, reason, fmt.Sprintf("%s: %s", b.At, plain.Line(b.Sum)))
		}
		costs = append(costs, Cost{Budget: b.Budget, Else: actionOf(b.Else), Amount: amount})
	}
	return costs
}

func (e evaluation) amount(b budget) (*big.Rat, bool) {
	if b.sum == nil {
		return big.NewRat(1, 1), true
	}
	output, err := e.run(b.sum)
	if err != nil || output.Kind() != jsontree.Number {
		return nil, false
	}
	digits := output.Decimal().Plain()
	if output.Decimal().Sign() < 0 || len(digits) > longestAmount || strings.Contains(digits, "e") {
		return nil, false
	}
	return new(big.Rat).SetString(digits)
}

func (e evaluation) summarize(asks []*jq.Program, v *Verdict) {
	var lines []string
	for _, ask := range asks {
		output, err := e.run(ask)
		switch {
		case err != nil:
			v.note(Refuse, "The operator's question for a person (ask) cannot be made for this call.", "")
			return
		case output.Kind() == jsontree.String:
			lines = append(lines, output.Text())
		default:
			lines = append(lines, output.String())
		}
	}
	v.Summary = strings.Join(slices.Compact(lines), "\n")
}
