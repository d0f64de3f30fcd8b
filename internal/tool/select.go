package tool

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Set is what a profile makes of a document.
type Set struct {
	Tools []*Tool
	// Resources are in the order of the profile's, with nil for one that is withheld.
	Resources []*Tool
	// Never holds the routes that no call may reach: the profile's, with and without the
	// base path, and the operations that a misspelt one was probably meant for.
	Never profile.Routes

	// Faults are the profile's. Each costs a tool, or shows an entry that does not do what it says.
	Faults []string
	// Defects are the document's, which is broken there or differs from the lock file. Each costs its tool.
	Defects []string
	// Advice is worth a look by the operator, and costs nothing.
	Advice []string
}

// A selector makes one Set.
type selector struct {
	profile  *profile.Profile
	document *openapi.Document
	schemes  []openapi.Scheme
	// names holds each operation's default name.
	names map[*openapi.Operation]string
	// index and basePaths are made when first asked for, since many profiles need neither.
	index     func() operationIndex
	basePaths func() [][]string

	// selected holds the entries that name or match each operation, dropped ones included.
	selected map[*openapi.Operation][]*profile.Tool
	// lost are guarded entries whose operationId the document lacks.
	lost []*profile.Tool
	// suspected are the operations that a never route is a slip away from.
	suspected profile.Routes
	set       Set
}

// Select builds the tools. An error is a fault of the profile that must stop the server.
func Select(p *profile.Profile, document *openapi.Document) (*Set, error) {
	s := newSelector(p, document)
	for _, forms := range s.withoutBasePaths(p.Never) {
		s.set.Never = append(s.set.Never, forms...)
		s.checkNever(forms)
	}
	var candidates []*Tool
	for i := range p.Tools {
		entry := &p.Tools[i]
		for _, op := range s.operationsOf(entry) {
			s.selected[op] = append(s.selected[op], entry)
			candidates = append(candidates, s.candidate(entry, op))
		}
	}
	faults := append(s.checkBudgets(candidates), s.checkDrops(candidates))
	admitted, err := s.admit(candidates)
	if err := errors.Join(append(faults, err)...); err != nil {
		return nil, err
	}
	s.addTools(admitted)
	if err := s.addResources(); err != nil {
		return nil, err
	}
	s.set.Never = append(s.set.Never, s.suspected...)
	return &s.set, nil
}

func newSelector(p *profile.Profile, document *openapi.Document) *selector {
	s := &selector{
		profile:  p,
		document: document,
		schemes:  document.Schemes(),
		names:    make(map[*openapi.Operation]string, len(document.Operations)),
		selected: map[*openapi.Operation][]*profile.Tool{},
	}
	for i, name := range Names(document.Operations, p.Prefix) {
		s.names[document.Operations[i]] = name
	}
	s.index = sync.OnceValue(s.buildIndex)
	s.basePaths = sync.OnceValue(s.findBasePaths)
	return s
}

func (s *selector) fault(at profile.Place, format string, args ...any) {
	s.set.Faults = append(s.set.Faults, at.String()+": "+fmt.Sprintf(format, args...))
}

func (s *selector) advise(at profile.Place, format string, args ...any) {
	s.set.Advice = append(s.set.Advice, at.String()+": "+fmt.Sprintf(format, args...))
}

// candidate returns a tool that has a name, but no arguments or rules yet.
func (s *selector) candidate(entry *profile.Tool, op *openapi.Operation) *Tool {
	t := newTool(entry, op)
	t.Name = s.defaultedName(entry, op)
	return t
}

// defaultedName returns the name of the tool that an entry makes of an operation, without the profile's prefix.
func (s *selector) defaultedName(entry *profile.Tool, op *openapi.Operation) string {
	if entry.Name != "" {
		return entry.Name
	}
	return s.names[op]
}

// admit returns the candidates that become tools, with their final names.
func (s *selector) admit(candidates []*Tool) ([]*Tool, error) {
	var admitted []*Tool
	var faults []error
	positions := map[string]int{}
	for _, t := range candidates {
		if t.Entry.Dropped || s.profile.Drops(t.Name, t.Entry) || s.matchYields(t) {
			continue
		}
		t.Name = s.profile.Prefix + t.Name
		if never := s.set.Never.Covering(t.Operation.Route); never != nil {
			faults = append(faults, t.Entry.OnNever(never))
			continue
		}
		if IsOwnName(t.Name) {
			faults = append(faults, fmt.Errorf("%s: %s is the name of one of toolgate's own tools; rename it",
				t.Entry.At, t.Name))
			continue
		}
		position, isTaken := positions[t.Name]
		if !isTaken {
			positions[t.Name] = len(admitted)
			admitted = append(admitted, t)
			continue
		}
		earlier := admitted[position]
		if earlier.Operation == t.Operation && earlier.Entry.Layer < t.Entry.Layer { // An extending file restates it.
			admitted[position] = t
			continue
		}
		faults = append(faults, fmt.Errorf("%s: the tool name %q is also that of %s (%s); rename one",
			t.Entry.At, t.Name, earlier.Operation, earlier.Entry.At))
	}
	return admitted, errors.Join(faults...)
}

// matchYields reports whether a match makes no tool of an operation that it selects. It yields
// to a never route, to an earlier match, and to an entry that names the operation, even a dropped one.
func (s *selector) matchYields(t *Tool) bool {
	if t.Entry.Match == nil {
		return false
	}
	entries := s.selected[t.Operation]
	return entries[0] != t.Entry || namesOperation(entries) || s.set.Never.Covering(t.Operation.Route) != nil
}

// checkDrops refuses a name in drop that is no tool's, since the tool that was meant would be served.
func (s *selector) checkDrops(candidates []*Tool) error {
	p := s.profile
	if len(p.Drop) == 0 {
		return nil
	}
	var known []string
	for _, t := range candidates {
		known = append(known, t.Name)
	}
	for _, entry := range p.Tools {
		known = append(known, entry.Name)
	}
	var faults []error
	for _, name := range p.Drop {
		if !slices.Contains(known, name) {
			advice := suggestOr(name, known, "; remove it from the list")
			faults = append(faults, fmt.Errorf("drop: there is no tool %q%s", name, advice))
		}
	}
	if faults != nil && len(p.Sources) > 0 {
		return fmt.Errorf("%s: %w", p.Sources[len(p.Sources)-1], errors.Join(faults...))
	}
	return errors.Join(faults...)
}
