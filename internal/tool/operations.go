package tool

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// operationIndex finds operations in each of the ways that an entry can name one.
type operationIndex struct {
	byID    map[string][]*openapi.Operation
	byRoute map[string][]*openapi.Operation
	byName  map[string][]*openapi.Operation
}

func (s *selector) buildIndex() operationIndex {
	index := operationIndex{
		byID:    map[string][]*openapi.Operation{},
		byRoute: map[string][]*openapi.Operation{},
		byName:  map[string][]*openapi.Operation{},
	}
	for _, op := range s.document.Operations {
		key := op.Route.Key()
		name := s.names[op]
		index.byID[op.ID] = append(index.byID[op.ID], op)
		index.byRoute[key] = append(index.byRoute[key], op)
		index.byName[name] = append(index.byName[name], op)
	}
	return index
}

// lookUp finds operations by their operationId, or else their route or default name.
func (s *selector) lookUp(text string) []*openapi.Operation {
	index := s.index()
	if found := index.byID[text]; found != nil {
		return found
	}
	if r, err := route.Parse(text); err == nil {
		return index.byRoute[r.Key()]
	}
	return index.byName[text]
}

// operationsOf returns what an entry names or matches, and tells of an entry that has none.
func (s *selector) operationsOf(entry *profile.Tool) []*openapi.Operation {
	if entry.Match != nil {
		return s.matched(entry)
	}
	found := s.lookUp(entry.Operation)
	for _, op := range found {
		if op.String() == entry.Operation { // Routes that differ only in their spelling are told apart by it.
			return []*openapi.Operation{op}
		}
	}
	if len(found) == 1 || entry.Dropped {
		return found
	}
	if len(found) > 1 {
		s.fault(entry.At, "%s fits both %s and %s, so the tool is left out; write the route exactly as the document does",
			entry.Operation, found[0], found[1])
		return nil
	}
	s.noteMissing(entry)
	return nil
}

func (s *selector) matched(entry *profile.Tool) []*openapi.Operation {
	match := *entry.Match
	match.Routes = slices.Concat(s.withoutBasePaths(entry.Match.Routes)...)
	match.Except = nil
	for _, forms := range s.withoutBasePaths(entry.Match.Except) {
		match.Except = append(match.Except, forms...)
		if s.operationsWhere(forms, route.Route.Covers) == nil {
			s.faultIdleRoute("except", forms[0])
		}
	}
	var found []*openapi.Operation
	for _, op := range s.document.Operations {
		if match.Selects(op.ID, op.Tags, op.Route) && (!match.ReadsOnly || onlyReads(op)) {
			found = append(found, op)
		}
	}
	isWritten := len(s.profile.Sources) > 0
	if found == nil && isWritten && !entry.Optional {
		s.fault(entry.At, "match selects no operation; check its tags, methods and routes against the document")
	}
	return found
}

// noteMissing tells of an entry whose operation the document lacks.
func (s *selector) noteMissing(entry *profile.Tool) {
	if _, err := route.Parse(entry.Operation); err != nil { // An operationId may have been renamed.
		s.lost = append(s.lost, entry.Guarded()...)
	}
	name := entry.Name
	if name == "" {
		name = "for it"
	}
	if entry.Optional {
		s.advise(entry.At, "the document has no operation %s, so the optional tool %s is left out", entry.Operation, name)
		return
	}
	s.fault(entry.At, "the document has no operation %s, so the tool %s is left out%s",
		entry.Operation, name, s.guess(entry.Operation))
}

// guess suggests the operationId that was meant, or a route of the same method and depth.
func (s *selector) guess(text string) string {
	const (
		mostGuesses = 20 // With more faults than this, the document is probably the wrong one.
		noGuess     = "; correct or remove the entry"
	)
	if len(s.set.Faults) >= mostGuesses {
		return noGuess
	}
	r, err := route.Parse(text)
	var known []string
	for _, op := range s.document.Operations {
		switch {
		case err != nil:
			known = append(known, op.ID)
		case op.Route.Method == r.Method && op.Route.Depth() == r.Depth():
			known = append(known, op.String())
		}
	}
	return suggestOr(text, known, noGuess)
}

// suggestOr suggests the known name that a text may misspell, or else gives the advice.
func suggestOr(text string, known []string, advice string) string {
	if suggestion := words.Suggest(text, known); suggestion != "" {
		return suggestion
	}
	return advice
}

func namesOperation(entries []*profile.Tool) bool {
	return slices.ContainsFunc(entries, func(e *profile.Tool) bool { return e.Match == nil })
}
