package tool

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Set is what a profile makes of a document.
type Set struct {
	Tools []*Tool
	// Resources are in the order of the profile's, with nil for one that is withheld.
	Resources []*Tool
	// Faults cost a tool or show a stale entry. Defects come from the document, which is broken there or differs from the lock file, and cost their tool.
	Faults, Defects []string
	// Advice is for check to show. It costs no tool.
	Advice []string
	// Never holds the profile's never routes, and again without the base path those that were written with it.
	Never profile.Routes
}

type selector struct {
	profile  *profile.Profile
	document *openapi.Document
	names    map[*openapi.Operation]string
	schemes  []openapi.Scheme
	// selected holds the entries that name or match each operation, dropped ones included.
	selected map[*openapi.Operation][]*profile.Tool
	// lost are guarded entries whose operationId the document lacks.
	lost  []*profile.Tool
	index map[[2]string][]*openapi.Operation
	set   Set
}

// Select builds the tools. An error is a fault of the profile that must stop the server.
func Select(p *profile.Profile, document *openapi.Document) (*Set, error) {
	s := selector{profile: p, document: document, schemes: document.Schemes(),
		names: map[*openapi.Operation]string{}, selected: map[*openapi.Operation][]*profile.Tool{}}
	for i, name := range Names(document.Operations, p.Prefix) {
		s.names[document.Operations[i]] = name
	}
	s.set.Never = p.Never
	var candidates []*Tool
	for i := range p.Tools {
		entry := &p.Tools[i]
		for _, op := range s.operations(entry) {
			s.selected[op] = append(s.selected[op], entry)
			candidates = append(candidates, s.candidate(entry, op))
		}
	}
	candidates, err := s.admit(candidates)
	if err != nil {
		return nil, err
	}
	s.set.Tools = slices.DeleteFunc(s.bindAll(candidates), func(t *Tool) bool { return t == nil })
	if err := s.addResources(); err != nil {
		return nil, err
	}
	s.checkRoutes("never", p.Never, profile.Route.Overlaps)
	for _, entry := range p.Tools {
		if entry.Match != nil {
			s.checkRoutes("except", entry.Match.Except, profile.Route.Covers)
		}
	}
	return &s.set, nil
}

// checkRoutes tells of routes that keep nothing out.
func (s *selector) checkRoutes(key string, routes []profile.Route, keepsOut func(profile.Route, route.Route) bool) {
	for _, r := range routes {
		if !slices.ContainsFunc(s.document.Operations, func(op *openapi.Operation) bool { return keepsOut(r, op.Route) }) {
			s.fault(r.At, "the %s route %s matches no operation of the document; check it against the document's paths", key, r.Text)
		}
	}
}

func (s *selector) fault(at profile.Place, format string, args ...any) {
	s.set.Faults = append(s.set.Faults, at.String()+": "+fmt.Sprintf(format, args...))
}

func (s *selector) candidate(entry *profile.Tool, op *openapi.Operation) *Tool {
	t := newTool(entry, op)
	t.Name = cmp.Or(entry.Name, s.names[op])
	return t
}

// operations returns what an entry names or matches.
func (s *selector) operations(entry *profile.Tool) []*openapi.Operation {
	var found []*openapi.Operation
	if entry.Match != nil {
		for _, op := range s.document.Operations {
			if entry.Match.Selects(op.ID, op.Tags, op.Route) && (op.IsRead() || !entry.Match.ReadsOnly) {
				found = append(found, op)
			}
		}
		if len(found) == 0 && len(s.profile.Sources) > 0 {
			s.fault(entry.At, "match selects no operation; check its tags, methods and routes against the document")
		}
		return found
	}
	found = s.lookUp(entry.Operation)
	if i := slices.IndexFunc(found, func(op *openapi.Operation) bool { return op.String() == entry.Operation }); i >= 0 {
		return found[i : i+1]
	}
	switch {
	case len(found) == 1 || entry.Dropped:
		return found
	case len(found) > 1:
		s.fault(entry.At, "%s fits both %s and %s, so the tool is left out; write the route exactly as the document does", entry.Operation, found[0], found[1])
	default:
		if _, notARoute := route.Parse(entry.Operation); notARoute != nil {
			s.lost = append(s.lost, entry.Guarded()...)
		}
		if entry.Optional {
			return nil
		}
		s.fault(entry.At, "the document has no operation %s, so the tool %s is left out%s", entry.Operation,
			cmp.Or(entry.Name, "for it"), cmp.Or(s.guess(entry.Operation), "; correct or remove the entry"))
	}
	return nil
}

// guess suggests the operationId that was meant, or a route of the same method and depth.
func (s *selector) guess(text string) string {
	const worthAGuess = 20
	if len(s.set.Faults) >= worthAGuess {
		return ""
	}
	r, notARoute := route.Parse(text)
	var known []string
	for _, op := range s.document.Operations {
		if notARoute != nil {
			known = append(known, op.ID)
		} else if op.Route.Method == r.Method && op.Route.Depth() == r.Depth() {
			known = append(known, op.String())
		}
	}
	return words.Suggest(text, known)
}

// lookUp finds operations by their operationId, or else their route or default name.
func (s *selector) lookUp(text string) []*openapi.Operation {
	if s.index == nil {
		s.index = map[[2]string][]*openapi.Operation{}
		for _, op := range s.document.Operations {
			for _, key := range [][2]string{{"id", op.ID}, {"route", op.Route.Key()}, {"name", s.names[op]}} {
				s.index[key] = append(s.index[key], op)
			}
		}
	}
	if found := s.index[[2]string{"id", text}]; found != nil {
		return found
	} else if r, err := route.Parse(text); err == nil {
		return s.index[[2]string{"route", r.Key()}]
	}
	return s.index[[2]string{"name", text}]
}

// admit returns the candidates that become tools, with their final names.
func (s *selector) admit(candidates []*Tool) ([]*Tool, error) {
	p := s.profile
	var admitted []*Tool
	var faults []error
	var all []string
	named := map[string]*Tool{}
	for _, t := range candidates {
		all = append(all, t.Name)
		entries, never := s.selected[t.Operation], p.Forbids(t.Operation.Route)
		isNamed := func(e *profile.Tool) bool { return e.Match == nil }
		// A match yields to an entry that names the operation, even a dropped one, and to an earlier match.
		yields := t.Entry.Match != nil && (never != nil || entries[0] != t.Entry || slices.ContainsFunc(entries, isNamed))
		if yields || t.Entry.Dropped || p.Drops(t.Name, t.Entry) {
			continue
		}
		t.Name = p.Prefix + t.Name
		switch earlier := named[t.Name]; {
		case never != nil:
			faults = append(faults, t.Entry.OnNever(never))
		case IsOwnName(t.Name):
			faults = append(faults, fmt.Errorf("%s: %s is the name of one of toolgate's own tools; rename it", t.Entry.At, t.Name))
		case earlier != nil && earlier.Operation == t.Operation && earlier.Entry.Layer < t.Entry.Layer:
			admitted[slices.Index(admitted, earlier)], named[t.Name] = t, t
		case earlier != nil:
			faults = append(faults, fmt.Errorf("%s: the tool name %q is also that of %s (%s); rename one", t.Entry.At, t.Name, earlier.Operation, earlier.Entry.At))
		default:
			admitted, named[t.Name] = append(admitted, t), t
		}
	}
	for _, name := range p.Drop {
		if !slices.Contains(all, name) && !slices.ContainsFunc(p.Tools, func(e profile.Tool) bool { return e.Name == name }) {
			faults = append(faults, fmt.Errorf("%s: drop: there is no tool %q%s", p.Sources[len(p.Sources)-1], name, cmp.Or(words.Suggest(name, all), "; remove it from the list")))
		}
	}
	return admitted, errors.Join(faults...)
}

func (s *selector) bind(t *Tool) binder {
	b := binder{Tool: t, profile: s.profile, schemes: s.schemes, fault: s.mayEscape(t)}
	b.bind(s.guards(t))
	return b
}

// bindAll reads each candidate's operation, and returns nil in place of those that are withheld.
func (s *selector) bindAll(candidates []*Tool) []*Tool {
	binders := make([]binder, len(candidates))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		group.Go(func() {
			for i := w; i < len(candidates); i += workers {
				binders[i] = s.bind(candidates[i])
			}
		})
	}
	group.Wait()
	fitted := map[matchName]bool{}
	for _, b := range binders {
		for name, fits := range b.matchNames {
			fitted[name] = fitted[name] || fits
		}
	}
	for i, b := range binders {
		for name := range b.matchNames {
			if !fitted[name] {
				b.fault = fmt.Errorf("no operation that the match at %s selects has a parameter or body field %q; correct the name", name.entry.At, name.name)
			}
		}
		for _, warning := range b.warnings {
			s.fault(b.Entry.At, "the tool %s: %s", b.Name, warning)
		}
		if b.defect != nil {
			s.set.Defects = append(s.set.Defects, fmt.Sprintf("%s: %v; the tool %s is left out until the document or an overlay repairs it", b.Operation, b.defect, b.Name))
		} else if b.fault != nil {
			s.fault(b.Entry.At, "the tool %s is withheld: %v", b.Name, b.fault)
		}
		if b.defect != nil || b.fault != nil {
			candidates[i] = nil
		}
	}
	return candidates
}

func (s *selector) addResources() error {
	for i := range s.profile.Resources {
		r := &s.profile.Resources[i]
		s.set.Resources = append(s.set.Resources, nil)
		for _, op := range s.operations(&r.Tool) {
			t := s.candidate(&r.Tool, op)
			if never := s.profile.Forbids(op.Route); never != nil {
				return r.OnNever(never)
			} else if !t.Hints.ReadOnly {
				return fmt.Errorf("%s: a resource only reads, and %s does not; make it a tool", r.At, op)
			}
			b := s.bind(t)
			if err := cmp.Or(b.defect, b.fault, t.takes(r.URI)); err != nil {
				s.fault(r.At, "the resource %s is withheld: %v", r.URI, err)
			} else {
				s.set.Resources[i] = t
			}
		}
	}
	return nil
}

// takes checks that a URI template's placeholders are the tool's arguments.
func (t *Tool) takes(uri string) error {
	given := map[string]bool{}
	for _, name := range route.Variables(uri) {
		if given[name] = true; t.Argument(name) == nil {
			return fmt.Errorf("its operation has no argument %q; correct the uri", name)
		}
	}
	for i, a := range t.Arguments {
		if t.IsNeeded(&t.Arguments[i]) && !given[a.Name] {
			return fmt.Errorf("its operation needs %s; put {%[1]s} in the uri, or fix its value", a.Name)
		}
	}
	return nil
}
