// Package policy says what a tool's rules and budgets make of one request: it may go, it needs a person, or it is refused.
//
// Programs see the request that will leave, in the document's spelling. A request that a server could
// read otherwise than the programs do is refused, and so is one on which a program fails. What a lookup
// read reaches only [Verdict.Summary], which is for a person. The package sends nothing and counts
// nothing: its caller makes the lookups, asks the person and keeps the budgets' ledger.
package policy

import (
	"context"
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Policy holds one tool's compiled programs. It is safe for concurrent use, and a nil Policy allows everything.
type Policy struct {
	tool    *tool.Tool
	lookups []Lookup
	rules   []rule
	// allRules gives true if every rule does. Most calls pass, and one run costs less than several.
	allRules *jq.Program
	asks     []*jq.Program
	budgets  []budget
	// mentions are the fields of a request that the programs name.
	mentions mentions
	// judgedInBody are the paths below the body that the rules read, without those that only ask or sum does.
	judgedInBody [][]string
}

type rule struct {
	profile.Rule
	program *jq.Program
}

type budget struct {
	*profile.Budget
	sum *jq.Program // nil if each call counts 1
}

// New compiles a tool's programs. It returns nil for a tool with no rule, budget or question for a person.
func New(t *tool.Tool) (*Policy, error) {
	if !t.JudgesValues() && len(t.Budgets) == 0 {
		return nil, nil
	}
	c := compiler{policy: &Policy{tool: t}}
	for _, lookup := range t.Lookups {
		c.addLookup(lookup)
	}
	for _, guards := range t.Guards {
		c.addGuards(guards)
	}
	for _, b := range t.Budgets {
		c.addBudget(b)
	}
	c.joinRules()
	if c.fault != nil {
		return nil, c.fault
	}
	return c.policy, nil
}

// Lookups returns the reads whose replies [Policy.Judge] needs.
func (p *Policy) Lookups() []Lookup {
	if p == nil {
		return nil
	}
	return p.lookups
}

// Judge gives the verdict on a request. Replies holds the reply to each lookup, by its name.
func (p *Policy) Judge(ctx context.Context, r *request.Request, caller Caller, replies map[string]*jsontree.Node) Verdict {
	v := Verdict{Action: Allow}
	if p == nil {
		return v
	}
	for _, lookup := range p.lookups {
		if replies[lookup.Name] == nil {
			v.note(Refuse, fmt.Sprintf("The lookup %s, which the operator's rules need, gave nothing.", lookup.Name), "")
		}
	}
	if p.mentions.hasPrograms {
		for _, reason := range p.ambiguities(r) {
			v.note(Refuse, reason, "")
		}
	}
	if v.Action == Refuse {
		return v
	}
	if p.tool.Confirm {
		v.note(Confirm, "", "confirm: true")
	}
	if p.tool.Approve {
		v.note(Approve, "", "approve: true")
	}
	e := evaluation{ctx: ctx, variables: replies}
	if p.mentions.hasPrograms {
		e.input = inputOf(r, caller)
	}
	if p.allRules != nil && !e.givesTrue(p.allRules) {
		for _, r := range p.rules {
			e.applyRule(r, &v)
		}
	}
	costs := e.costs(p.budgets, &v)
	if v.Action == Refuse {
		return v
	}
	mayBeOverBudget := slices.ContainsFunc(costs, func(c Cost) bool { return c.Else != Refuse })
	if v.Action != Allow || mayBeOverBudget {
		e.summarize(p.asks, &v)
	}
	if v.Action != Refuse {
		v.Costs = costs
	}
	return v
}
