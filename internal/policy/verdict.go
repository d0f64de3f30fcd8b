package policy

import (
	"math/big"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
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
	// Reasons say which rules a call has broken. They hold the operator's words, and nothing that a lookup read.
	Reasons []string
	// Rules are the guards that led to the action, each rule with its place and program.
	Rules []string
	// Grounds are the programs of the broken rules among those. Unlike a place, a program is the same on every replica.
	Grounds []string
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
	if reason != "" && !slices.Contains(v.Reasons, reason) {
		v.Reasons = append(v.Reasons, reason)
	}
	if rule != "" {
		v.Rules = append(v.Rules, rule)
	}
}
