package tool

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// build gives a candidate its hints, arguments and rules. It returns what is wrong with the
// profile, or an error for a defect of the document. It changes nothing but the candidate.
func (s *selector) build(t *Tool) (*guarder, error) {
	g := &guarder{tool: t}
	guards := s.guardsOf(t)
	t.Entry = s.tightened(t)
	t.Hints = HintsFor(t.Entry.Hints, t.Operation, onlyReads(t.Operation))

	b := binder{Tool: t, profile: s.profile, schemes: s.schemes}
	b.bindArguments()
	if b.defect != nil {
		return g, b.defect
	}
	g.warnings = b.warnings
	g.unrenamed = b.unrenamed
	if g.unrenamed == nil {
		g.unrenamed = t.Arguments
	}
	for _, fault := range []error{s.suspicion(t), s.mayEscape(t), b.fault} {
		if fault != nil {
			g.withhold("%w", fault)
		}
	}
	g.apply(guards)
	s.addLookups(g)
	t.Budgets = s.budgetsOf(t)

	paging := t.Entry.Paging.Argument
	if paging != "" && t.Argument(paging) == nil && t.Entry.Match == nil {
		g.warn("paging: it has no argument %q%s", paging, words.Suggest(paging, t.ArgumentNames()))
	}
	return g, nil
}

// addTools builds the candidates on every core, and adds those that are sound to the set.
func (s *selector) addTools(candidates []*Tool) {
	guarders := make([]*guarder, len(candidates))
	defects := make([]error, len(candidates))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(candidates); i += workers {
				guarders[i], defects[i] = s.build(candidates[i])
			}
		})
	}
	group.Wait()

	s.checkMatchGuards(guarders)
	for i, t := range candidates {
		g := guarders[i]
		s.report(g)
		switch {
		case defects[i] != nil:
			defect := fmt.Sprintf("%s: %v; the tool %s is left out until the document or an overlay repairs it",
				t.Operation, defects[i], t.Name)
			s.set.Defects = append(s.set.Defects, defect)
		case g.fault != nil:
			s.fault(t.Entry.At, "the tool %s is withheld: %v", t.Name, g.fault)
		default:
			s.set.Tools = append(s.set.Tools, t)
		}
	}
}

func (s *selector) report(g *guarder) {
	for _, warning := range g.warnings {
		s.fault(g.tool.Entry.At, "the tool %s: %s", g.tool.Name, warning)
	}
	for _, advice := range g.advice {
		s.advise(g.tool.Entry.At, "the tool %s: %s", g.tool.Name, advice)
	}
}

// checkMatchGuards looks at each guard of a match across its tools. One that reaches none of
// them is misspelt, and withholds them all. Of any other, it names the tools that it misses.
func (s *selector) checkMatchGuards(guarders []*guarder) {
	reachesAny := map[matchGuard]bool{}
	missed := map[matchGuard][]*guarder{}
	for _, g := range guarders {
		for guard, reaches := range g.reached {
			if reaches {
				reachesAny[guard] = true
			} else {
				missed[guard] = append(missed[guard], g)
			}
		}
	}
	var advice []string
	for guard, tools := range missed {
		var names []string
		for _, g := range tools {
			names = append(names, g.tool.Name)
			if !reachesAny[guard] {
				g.withhold("no operation that the match at %s selects has a parameter or body field %q; correct the name",
					guard.entry.At, guard.name)
			}
		}
		if reachesAny[guard] {
			line := fmt.Sprintf("%s: the guard on %s does not reach these tools, which have no such field: %s",
				guard.entry.At, guard.name, strings.Join(names, ", "))
			advice = append(advice, line)
		}
	}
	slices.Sort(advice)
	s.set.Advice = append(s.set.Advice, advice...)
}
