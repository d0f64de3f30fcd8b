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
	"math/big"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jq"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Action is what is done with a call. Its zero value refuses.
type Action int

// The actions, the strictest first.
const (
	Refuse  Action = iota
	Approve        // a person decides outside the client
	Confirm        // a person decides in the client
	Allow
)

// Strictest returns the action that lets less through.
func Strictest(a, b Action) Action { return min(a, b) }

func (a Action) String() string {
	switch a {
	case Allow:
		return "allow"
	case Confirm:
		return profile.ElseConfirm
	case Approve:
		return profile.ElseApprove
	}
	return profile.ElseRefuse
}

// actionOf reads the key else of a rule or a budget.
func actionOf(written string) Action {
	switch written {
	case profile.ElseConfirm:
		return Confirm
	case profile.ElseApprove:
		return Approve
	}
	return Refuse
}

// Caller is who makes a call, as programs see it.
type Caller struct {
	ID   string
	Name string
}

// Verdict is the policy's word on one request. Its zero value refuses.
type Verdict struct {
	Action Action
	// Reasons say why the action is not Allow. They hold the operator's words, and nothing that a lookup read.
	Reasons []string
	// Rules are the place and the program of each rule that led to the action.
	Rules []string
	// Summary is what ask gave. It may hold what a lookup read, so it is for a person only.
	Summary string
	// Costs are what the call takes from each of the tool's budgets, if it is sent.
	Costs []Cost
}

// Cost is what a call takes from one budget.
type Cost struct {
	Budget *profile.Budget
	// Else is the action if the budget has no room.
	Else   Action
	Amount *big.Rat
}

// note adds the outcome of one guard. Only the reasons for the strictest action are kept.
func (v *Verdict) note(action Action, reason, rule string) {
	if action > v.Action {
		return
	}
	if action < v.Action {
		*v = Verdict{Action: action}
	}
	if !slices.Contains(v.Reasons, reason) {
		v.Reasons = append(v.Reasons, reason)
	}
	if rule != "" {
		v.Rules = append(v.Rules, rule)
	}
}

// Policy holds one tool's compiled programs. It is safe for concurrent use, and a nil Policy allows everything.
type Policy struct {
	tool    *tool.Tool
	lookups []Lookup
	rules   []rule
	asks    []*jq.Program
	budgets []budget
	// mentions are the fields of a request that the programs name.
	mentions mentions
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
	if c.fault != nil {
		return nil, c.fault
	}
	return c.policy, nil
}

// A compiler makes one Policy, and keeps the first fault.
type compiler struct {
	policy *Policy
	// variables are the names of the lookups so far.
	variables []string
	fault     error
}

func (c *compiler) compile(at profile.Place, key, source string, variables []string) *jq.Program {
	program, err := jq.Compile(source, jq.Options{Variables: variables})
	if err != nil && c.fault == nil {
		c.fault = fmt.Errorf("%s: %s of the tool %s: %w; correct the jq program", at, key, c.policy.tool.Name, err)
	}
	c.policy.mentions.add(source)
	return program
}

func (c *compiler) addLookup(declared tool.Lookup) {
	lookup := Lookup{
		Name:     declared.Name,
		Tool:     declared.Tool,
		sources:  declared.Sources,
		programs: map[string]*jq.Program{},
	}
	for name, source := range declared.Written.Arguments {
		lookup.programs[name] = c.compile(declared.Written.At, "lookup."+declared.Name+".arguments", source, nil)
	}
	for _, source := range declared.Sources {
		c.policy.mentions.addPlace(source)
	}
	c.policy.lookups = append(c.policy.lookups, lookup)
	c.variables = append(c.variables, declared.Name)
}

func (c *compiler) addGuards(guards profile.Guards) {
	p := c.policy
	for _, written := range guards.Rules {
		program := c.compile(written.At, "rules.require", written.Require, c.variables)
		p.rules = append(p.rules, rule{Rule: written, program: program})
	}
	if guards.Ask != "" {
		p.asks = append(p.asks, c.compile(p.tool.Entry.At, "ask", guards.Ask, c.variables))
	}
}

func (c *compiler) addBudget(written *profile.Budget) {
	b := budget{Budget: written}
	if written.Sum != "" {
		b.sum = c.compile(written.At, "budgets.sum", written.Sum, c.variables)
	}
	c.policy.budgets = append(c.policy.budgets, b)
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
			v.note(Refuse, fmt.Sprintf("the lookup %s, which the operator's rules need, gave nothing", lookup.Name), "")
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
		v.note(Confirm, "the operator has a person confirm each call of this tool", "")
	}
	if p.tool.Approve {
		v.note(Approve, "the operator has a person approve each call of this tool", "")
	}
	e := evaluation{ctx: ctx, variables: replies}
	if p.mentions.hasPrograms {
		e.input = inputOf(r, caller)
	}
	for _, rule := range p.rules {
		e.applyRule(rule, &v)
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

// An evaluation runs programs on one request.
type evaluation struct {
	ctx       context.Context
	input     *jsontree.Node
	variables jq.Variables
}

func (e evaluation) run(program *jq.Program) (*jsontree.Node, error) {
	return program.Run(e.ctx, e.input, e.variables)
}

func (e evaluation) applyRule(r rule, v *Verdict) {
	output, err := e.run(r.program)
	if err == nil && output.IsTrue() {
		return
	}
	described := fmt.Sprintf("%s: %s", r.At, plain.Line(r.Require))
	if err != nil { // Nobody can say what the rule meant for this call, so a person is not asked either.
		v.note(Refuse, fmt.Sprintf("the operator's rule at %s cannot be applied to this call", r.At), described)
		return
	}
	reason := r.Reason
	if reason == "" {
		reason = fmt.Sprintf("the call does not meet the operator's rule at %s", r.At)
	}
	v.note(actionOf(r.Else), reason, described)
}

func (e evaluation) costs(budgets []budget, v *Verdict) []Cost {
	var costs []Cost
	for _, b := range budgets {
		amount, ok := e.amount(b)
		if !ok {
			reason := fmt.Sprintf("the budget at %s needs this call's amount as a number of 0 or more", b.At)
			v.note(Refuse, reason, fmt.Sprintf("%s: %s", b.At, plain.Line(b.Sum)))
		}
		costs = append(costs, Cost{Budget: b.Budget, Else: actionOf(b.Else), Amount: amount})
	}
	return costs
}

func (e evaluation) amount(b budget) (*big.Rat, bool) {
	const mostDigits = 60 // 1e999999999 is a short text for a number that would fill the memory.
	if b.sum == nil {
		return big.NewRat(1, 1), true
	}
	output, err := e.run(b.sum)
	if err != nil || output.Kind() != jsontree.Number {
		return nil, false
	}
	digits := output.Decimal().Plain()
	if output.Decimal().Sign() < 0 || len(digits) > mostDigits || strings.Contains(digits, "e") {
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
			v.note(Refuse, "the operator's question for a person (ask) cannot be made for this call", "")
			return
		case output.Kind() == jsontree.String:
			lines = append(lines, output.Text())
		default:
			lines = append(lines, output.String())
		}
	}
	v.Summary = strings.Join(slices.Compact(lines), "\n")
}
