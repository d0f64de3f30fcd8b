package profile

import (
	"maps"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// What a rule or a budget does with a call that does not pass. A blank else means ElseRefuse.
const (
	ElseRefuse  = "refuse"
	ElseConfirm = "confirm"
	ElseApprove = "approve"
)

// AllWrites stands in a budget's tools for every tool that is not read-only.
const AllWrites = "writes"

// Lookup is a read that toolgate makes before it judges a call.
type Lookup struct {
	At        Place
	Operation string            `key:"operation" doc:"A route such as GET /tasks/{id}, or an operationId."`
	Arguments map[string]string `key:"arguments" guard:"" doc:"For each argument of the read, a jq program on the request. Default: the call's own value."`
}

// Rule is a condition on a call.
type Rule struct {
	At      Place
	Require string `key:"require" guard:"" doc:"A jq program on the request, which must give true."`
	Else    string `key:"else" enum:"refuse,confirm,approve" guard:"" doc:"What happens otherwise. Default: refuse."`
	Reason  string `key:"reason" doc:"What the model, and a person who is asked, are told."`
}

// Budget bounds how much each caller may do with some tools in any stretch of time.
type Budget struct {
	At    Place
	Tools []string       `key:"tools" guard:"" doc:"Names of tools or groups, or writes for every tool that is not read-only."`
	Sum   string         `key:"sum" guard:"" doc:"A jq program, as in rules, that gives a call's amount. Default: each call counts 1."`
	Max   *jsontree.Node `key:"max" type:"number" guard:"" doc:"The most that the calls may come to."`
	Per   time.Duration  `key:"per" guard:"" doc:"The stretch of time."`
	Else  string         `key:"else" enum:"refuse,confirm,approve" guard:"" doc:"What happens to a call beyond it. Default: refuse."`
}

// MayConfirm reports whether any call could need a person's answer in the client.
func (p *Profile) MayConfirm() bool { return p.mayLeadTo(ElseConfirm) }

// MayAskAPerson reports whether any call could need a person's answer, in the client or outside it.
func (p *Profile) MayAskAPerson() bool { return p.mayLeadTo(ElseConfirm) || p.mayLeadTo(ElseApprove) }

func (p *Profile) mayLeadTo(action string) bool {
	for i := range p.Tools {
		if p.Tools[i].MayLeadTo(action) {
			return true
		}
	}
	return slices.ContainsFunc(p.Budgets, func(b Budget) bool { return b.Else == action })
}

// MayLeadTo reports whether the guards could have a call confirmed, for [ElseConfirm], or approved, for [ElseApprove].
func (g Guards) MayLeadTo(action string) bool {
	if action == ElseConfirm && g.Confirm || action == ElseApprove && g.Approve {
		return true
	}
	return slices.ContainsFunc(g.Rules, func(r Rule) bool { return r.Else == action })
}

func (d *decoder) validateRules(t *Tool) {
	for _, rule := range t.Rules {
		if rule.Require == "" {
			d.refuse(rule.At, "a rule needs require, a jq program that gives true for the calls that may pass")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Lookup)) {
		if !isVariableName(name) {
			d.refuse(t.At, "the lookup %q becomes a jq variable; name it in letters, digits and _", name)
		}
		if t.Lookup[name].Operation == "" {
			d.refuse(t.At, "the lookup %s needs an operation, such as GET /tasks/{id}", name)
		}
	}
}

func (d *decoder) validateBudgets() {
	for _, b := range d.profile.Budgets {
		switch {
		case len(b.Tools) == 0 || b.Max == nil || b.Per == 0:
			d.refuse(b.At, "a budget needs tools, max and per, as in {tools: [writes], max: 5, per: 1h}")
		case b.Sum == "" && !b.Max.Decimal().IsInteger():
			d.refuse(b.At, "a budget without sum counts calls, so its max must be a whole number")
		}
	}
}
