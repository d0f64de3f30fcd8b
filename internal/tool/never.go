package tool

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

// withoutBasePaths adds, for each route that was copied from a URL, its form in the document's terms.
// The result holds a list for each route, with the route as it is written first.
func (s *selector) withoutBasePaths(routes profile.Routes) []profile.Routes {
	var all []profile.Routes
	for _, written := range routes {
		forms := profile.Routes{written}
		for _, base := range s.basePaths() {
			trimmed, hasBase := written.TrimPrefix(base)
			if hasBase && !s.isOwnPrefix(base, written) {
				forms = append(forms, profile.Route{Route: trimmed, Text: written.Text, At: written.At})
			}
		}
		all = append(all, forms)
	}
	return all
}

// isOwnPrefix reports whether the document's own paths start with a base path too, and the route means those.
func (s *selector) isOwnPrefix(base []string, written profile.Route) bool {
	return slices.ContainsFunc(s.document.Operations, func(op *openapi.Operation) bool {
		_, hasBase := op.Route.TrimPrefix(base)
		return hasBase && written.Overlaps(op.Route)
	})
}

// findBasePaths returns what may stand before an operation's path in a URL: the path
// of api.url or of one of the document's servers, or the end of such a path.
func (s *selector) findBasePaths() [][]string {
	servers := []*url.URL{s.document.Server()}
	if configured, err := url.Parse(s.profile.API.URL); err == nil {
		servers = append(servers, configured)
	}
	for _, op := range s.document.Operations {
		servers = append(servers, op.Server())
	}
	var bases [][]string
	for _, server := range servers {
		if server == nil {
			continue
		}
		segments := route.AsSent(server.EscapedPath())
		for start := range segments {
			bases = append(bases, segments[start:])
		}
	}
	slices.SortFunc(bases, slices.Compare)
	return slices.CompactFunc(bases, slices.Equal)
}

// checkNever tells of a never route, given in all its forms, that covers no operation.
// If it is a slip away from some, they are withheld, since it was probably meant for them.
func (s *selector) checkNever(forms profile.Routes) {
	never := forms[0]
	if s.operationsWhere(forms, route.Route.Covers) != nil || s.coversOptionalTool(forms) {
		return
	}
	if meant := s.probablyMeant(forms); meant != nil {
		s.fault(never.At, "the never route %s matches no operation of the document, but is close to %s, "+
			"which is withheld; correct the route, or remove it", never.Text, meant[0])
		for _, op := range meant {
			s.suspected = append(s.suspected, profile.Route{Route: op.Route, Text: op.String(), At: never.At})
		}
		return
	}
	if s.operationsWhere(forms, route.Route.Overlaps) != nil { // It keeps some values of a placeholder out.
		return
	}
	if holders := s.operationsWhere(forms, route.Route.LiesInValueOf); holders != nil {
		s.advise(never.At, "the never route %s is no operation of the document; it holds for the values of %s",
			never.Text, holders[0])
		return
	}
	s.faultIdleRoute("never", never)
}

// probablyMeant returns the operations that a route which covers none is a slip away from.
func (s *selector) probablyMeant(forms profile.Routes) []*openapi.Operation {
	isSpeltRight := s.operationsWhere(forms, route.Route.CoversPath) != nil
	if misspelt := s.operationsWhere(forms, route.Route.Misspells); misspelt != nil && !isSpeltRight {
		return misspelt
	}
	if s.operationsWhere(forms, route.Route.Overlaps) != nil {
		return nil
	}
	// One who lists PUT /works/{id} and forbids PATCH /works/{id} has told the two apart.
	similar := slices.DeleteFunc(s.operationsWhere(forms, route.Route.Resembles), s.isListed)
	return append(s.operationsWhere(forms, route.Route.DiffersByPrefix), similar...)
}

// isListed reports whether an entry of the profile names an operation.
func (s *selector) isListed(op *openapi.Operation) bool {
	return slices.ContainsFunc(s.profile.Tools, func(entry profile.Tool) bool {
		return entry.Match == nil && slices.Contains(s.lookUp(entry.Operation), op)
	})
}

// operationsWhere returns the operations that any of the routes stands in a relation to.
func (s *selector) operationsWhere(routes profile.Routes, relation func(r, op route.Route) bool) []*openapi.Operation {
	var found []*openapi.Operation
	for _, op := range s.document.Operations {
		if slices.ContainsFunc(routes, func(r profile.Route) bool { return relation(r.Route, op.Route) }) {
			found = append(found, op)
		}
	}
	return found
}

// coversOptionalTool reports whether a route has the path of an optional tool, and so is there for a later document.
func (s *selector) coversOptionalTool(forms profile.Routes) bool {
	for _, entry := range s.profile.Tools {
		expected, err := route.Parse(entry.Operation)
		if !entry.Optional || err != nil || s.lookUp(entry.Operation) != nil {
			continue
		}
		if slices.ContainsFunc(forms, func(r profile.Route) bool { return r.CoversPath(expected) }) {
			return true
		}
	}
	return false
}

func (s *selector) faultIdleRoute(key string, r profile.Route) {
	s.fault(r.At, "the %s route %s matches no operation of the document; check it against the document's paths",
		key, r.Text)
}

// suspicion refuses a tool on an operation that a never route was probably meant for.
func (s *selector) suspicion(t *Tool) error {
	if never := s.suspected.Covering(t.Operation.Route); never != nil {
		return fmt.Errorf("the never route at %s may be meant for it", never.At)
	}
	return nil
}
