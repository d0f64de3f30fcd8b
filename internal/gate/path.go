package gate

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// mostSegments bounds the work of comparing one path with every route.
const mostSegments = 1000

// checkPathValue refuses a value that would take its segment out of the path, or climb above it.
func (j *judge) checkPathValue(f request.Field) {
	values := f.Value.Members()
	if len(values) == 0 {
		values = []jsontree.Member{{Value: f.Value}}
	}
	for _, m := range values {
		segments := strings.FieldsFunc(m.Value.Text(), func(r rune) bool { return r == '/' || r == '\\' })
		if slices.ContainsFunc(segments, isDots) {
			j.refuse("%s: is part of the path, so it cannot hold . or .. as a segment", shown(f.Name))
		}
		isEmpty := len(segments) == 0 && len(m.Value.Members()) == 0
		if isEmpty && !j.mayBeEmpty(f.Name, m.Value.Text()) {
			j.refuse("%s: is part of the path, so it cannot be empty", shown(f.Name))
		}
	}
}

// mayBeEmpty reports whether a value that is empty, or slashes alone, may stand in the path.
func (j *judge) mayBeEmpty(name, text string) bool {
	if j.tool.MayBeEmpty(name) {
		return true
	}
	// To a lax server slashes alone are empty, and move the values after them. Only a plain read may risk that.
	return text != "" && j.tool.Hints.ReadOnly && !j.rules.GuardPath()
}

func isDots(segment string) bool {
	segment = trimSegment(segment)
	return segment == "." || segment == ".."
}

// trimSegment cuts off the parameters that Java servers do, and the spaces that others trim.
func trimSegment(segment string) string {
	segment, _, _ = strings.Cut(segment, ";")
	return strings.TrimSpace(segment)
}

// readings returns a path's segments as a strict server reads them, and then in the ways that lax ones do.
func readings(escaped string) [][]string {
	asSent := route.AsSent(escaped)
	if !strings.ContainsAny(escaped, `%;\`) {
		return [][]string{asSent}
	}
	var all [][]string
	// A server that decodes before it routes may divide the path at a value's slashes, its backslashes, or both.
	for _, separators := range []string{"", `/`, `\`, `/\`} {
		divided := divide(asSent, separators)
		for _, reading := range [][]string{divided, parsedAgain(divided)} {
			isSame := func(known []string) bool { return slices.Equal(known, reading) }
			if !slices.ContainsFunc(all, isSame) {
				all = append(all, reading)
			}
		}
	}
	return all
}

// divide splits each segment further, at any of some characters.
func divide(segments []string, separators string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	var divided []string
	for _, segment := range segments {
		divided = append(divided, strings.FieldsFunc(segment, isSeparator)...)
	}
	return divided
}

// parsedAgain returns the path that a server finds if it parses the decoded one as a URL.
func parsedAgain(segments []string) []string {
	var path []string
	for _, segment := range segments {
		end := strings.IndexAny(segment, "?#\x00")
		if end >= 0 {
			segment = segment[:end]
		}
		if trimmed := trimSegment(segment); trimmed != "" {
			path = append(path, trimmed)
		}
		if end >= 0 {
			break
		}
	}
	return path
}

// checkPath refuses a path that any server could take for a never route, or for another operation.
func (d *Decision) checkPath(j *judge, method, escaped string, isRedirect bool) {
	all := readings(escaped)
	d.checkNever(j, method, all)
	if j.reasons != nil {
		return
	}
	d.checkOtherRoutes(j, method, all[0], isRedirect)
	laxReadings := all[1:]
	if len(laxReadings) == 0 {
		return
	}
	fullDepth := min(len(route.Decoded(escaped)), d.ownRoute().Depth())
	for _, segments := range laxReadings {
		// A reading that is cut short at a value such as #general is no way to another route.
		if len(segments) >= fullDepth {
			d.checkOtherRoutes(j, method, segments, isRedirect)
		}
	}
}

func (d *Decision) ownRoute() route.Route { return d.request.Tool.Operation.Route }

// checkNever refuses a path that is, in any reading, on a route that only people may use.
func (d *Decision) checkNever(j *judge, method string, readings [][]string) {
	for _, segments := range readings {
		if len(segments) > mostSegments {
			j.refuse("the path cannot have over %d segments", mostSegments)
			return
		}
		if slices.ContainsFunc(segments, isDots) {
			j.refuse("the path cannot hold . or .. as a segment")
		}
		unformatted := withoutFormat(segments)
		for _, never := range d.gate.never {
			isOnIt := never.Matches(method, segments) || never.Matches(method, unformatted)
			if isOnIt || d.runsPast(never.Route, method, segments) {
				j.refuse("%s is for people only; ask the user to do it themselves", never.Text)
			}
		}
	}
}

// withoutFormat removes the ending that Rails and others accept after any route.
func withoutFormat(segments []string) []string {
	if len(segments) == 0 {
		return nil
	}
	last := len(segments) - 1
	name := strings.TrimSuffix(strings.TrimSuffix(segments[last], ".json"), ".xml")
	if name == segments[last] {
		return segments
	}
	return append(slices.Clone(segments[:last]), name)
}

// runsPast reports whether a value's slashes lead onto a deeper route and beyond
// its end, where its last placeholder may take slashes too, as a branch's name does.
func (d *Decision) runsPast(deeper route.Route, method string, segments []string) bool {
	depth := deeper.Depth()
	if depth <= d.ownRoute().Depth() || len(segments) <= depth {
		return false
	}
	return deeper.EndsOpen() && deeper.Matches(method, segments[:depth])
}

// checkOtherRoutes refuses a path that the API may route to another
// operation, unless the caller could have called that one just as well.
func (d *Decision) checkOtherRoutes(j *judge, method string, segments []string, isRedirect bool) {
	others := d.otherOperations(method, segments)
	for _, op := range others {
		// Of the routes that a redirect fits, the API meant the narrowest.
		isNarrower := func(other *openapi.Operation) bool { return other.Route.IsNarrower(op.Route) }
		if isRedirect && slices.ContainsFunc(others, isNarrower) {
			continue
		}
		other := d.usableTool(op)
		if other == nil {
			j.refuse("the path would reach %s, which is not this tool's to call; check the values that go in the path",
				shown(op.String()))
			continue
		}
		d.Reached = append(d.Reached, other)
	}
}

// usableTool returns an unguarded tool of the caller's for an operation, or nil.
func (d *Decision) usableTool(op *openapi.Operation) *tool.Tool {
	for _, other := range d.gate.unguarded[op] {
		// A call that a client took for a read must not become a write.
		becomesWrite := d.request.Tool.Hints.ReadOnly && !other.Hints.ReadOnly
		if d.mayUse(other) && !becomesWrite {
			return other
		}
	}
	return nil
}

// otherOperations returns the operations that a router could prefer to the tool's own for a path.
func (d *Decision) otherOperations(method string, segments []string) []*openapi.Operation {
	own := d.request.Tool.Operation
	candidates := d.gate.byDepth[len(segments)]
	if own.Route.Matches(method, segments) {
		candidates = d.gate.narrowerThan(own)
	}
	var others []*openapi.Operation
	for _, op := range candidates {
		if op.Route.Matches(method, segments) {
			others = append(others, op)
		}
	}
	if len(segments) <= own.Route.Depth() {
		return others
	}
	for _, op := range d.gate.operations {
		if outranks(op.Route, own.Route) && takesSlashes(op, method, segments) {
			others = append(others, op)
		}
	}
	return others
}

// outranks reports whether a router tries a route before another, when the placeholders of both take slashes.
func outranks(r, own route.Route) bool {
	return r.Depth() > own.Depth() || r.Depth() == own.Depth() && r.IsNarrower(own)
}

// takesSlashes reports whether a path is on a shorter route because a placeholder of it takes slashes, as {+path} does.
func takesSlashes(op *openapi.Operation, method string, segments []string) bool {
	if len(segments) <= op.Route.Depth() {
		return false
	}
	// Asking which placeholders take slashes reads the operation's parameters, so it comes last.
	if !op.Route.MatchesSpanning(method, segments, func(int) bool { return true }) {
		return false
	}
	spanning := op.SlashSegments()
	return op.Route.MatchesSpanning(method, segments, func(i int) bool { return slices.Contains(spanning, i) })
}

// narrowerThan returns the operations that a request on an operation's own route could also be on.
func (g *Gate) narrowerThan(own *openapi.Operation) []*openapi.Operation {
	if known, ok := g.narrower.Load(own); ok {
		return known.([]*openapi.Operation)
	}
	var narrower []*openapi.Operation
	for _, op := range g.byDepth[own.Route.Depth()] {
		if op.Route.IsNarrower(own.Route) && !own.Route.IsApart(op.Route) {
			narrower = append(narrower, op)
		}
	}
	g.narrower.Store(own, narrower)
	return narrower
}
