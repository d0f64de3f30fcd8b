package tool

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// budgetsOf returns the budgets that cover a tool. One that covered its operation in
// the profile extended still does, whatever name, group or hint the tool has now.
func (s *selector) budgetsOf(t *Tool) []*profile.Budget {
	if len(s.profile.Budgets) == 0 {
		return nil
	}
	identities := []*Tool{t}
	for _, entry := range s.selected[t.Operation] {
		if entry.Layer < t.Entry.Layer {
			earlier := s.candidate(entry, t.Operation)
			earlier.Hints = HintsFor(entry.Hints, t.Operation, onlyReads(t.Operation))
			identities = append(identities, earlier)
		}
	}
	var budgets []*profile.Budget
	for i := range s.profile.Budgets {
		budget := &s.profile.Budgets[i]
		isCovered := func(t *Tool) bool {
			return slices.ContainsFunc(budget.Tools, func(name string) bool { return s.isCalled(t, name) })
		}
		if slices.ContainsFunc(identities, isCovered) {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

// isCalled reports whether a name in a budget stands for a tool. A tool's name may have the prefix or not.
func (s *selector) isCalled(t *Tool, name string) bool {
	if name == profile.AllWrites && !t.Hints.ReadOnly {
		return true
	}
	prefix := s.profile.Prefix
	if name == t.Name || prefix+name == t.Name || name == prefix+t.Name {
		return true
	}
	return t.Group != "" && words.Fold(name) == words.Fold(t.Group)
}

// checkBudgets refuses a name in a budget that is no tool's and no group's,
// since the tool that was meant would have no bound.
func (s *selector) checkBudgets(candidates []*Tool) []error {
	if len(s.profile.Budgets) == 0 {
		return nil
	}
	known := slices.Clone(candidates)
	for _, entry := range s.profile.Tools { // The document may lack an entry's operation for now.
		known = append(known, &Tool{Name: entry.Name, Group: entry.Group})
	}
	for _, resource := range s.profile.Resources {
		known = append(known, &Tool{Name: resource.Name, Group: resource.Group})
	}
	var names []string
	for _, t := range known {
		names = append(names, t.Name, t.Group)
	}
	var faults []error
	for _, budget := range s.profile.Budgets {
		for _, name := range budget.Tools {
			if name != profile.AllWrites && !slices.ContainsFunc(known, func(t *Tool) bool { return s.isCalled(t, name) }) {
				advice := suggestOr(name, append(names, profile.AllWrites), "; name a tool, a group, or writes")
				faults = append(faults, fmt.Errorf("%s: budgets: there is no tool or group %q%s", budget.At, name, advice))
			}
		}
	}
	return faults
}
