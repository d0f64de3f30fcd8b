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

func isSlash(r rune) bool { return r == '/' || r == '\\' }

// bare returns a segment without the parameters that Java servers cut off, and the spaces that others trim.
func bare(segment string) string {
	segment, _, _ = strings.Cut(segment, ";")
	return strings.TrimSpace(segment)
}

func isDots(segment string) bool { return bare(segment) == "." || bare(segment) == ".." }

func (j *judge) pathValue(f request.Field) {
	values := f.Value.Members()
	if len(values) == 0 {
		values = []jsontree.Member{{Value: f.Value}}
	}
	for _, m := range values {
		switch segments := strings.FieldsFunc(m.Value.Text(), isSlash); {
		// To a lax server slashes alone are empty, and move the values after them. Only a plain read may risk that.
		case len(m.Value.Members()) == 0 && (m.Value.Text() == "" || len(segments) == 0 && (!j.tool.Hints.ReadOnly || j.tool.GuardsPath())):
			j.refuse("%s: is part of the path, so it cannot be empty", shown(f.Name))
		case slices.ContainsFunc(segments, isDots):
			j.refuse("%s: is part of the path, so it cannot hold . or .. as a segment", shown(f.Name))
		}
	}
}

// readings returns a path's segments as sent, and as servers read them that decode it before they parse it.
func readings(escaped string) [][]string {
	all := [][]string{route.AsSent(escaped)}
	if !strings.ContainsAny(escaped, `%;\`) {
		return all
	}
	decoded := route.Decoded(escaped)
	all = append(all, decoded)
	for _, segments := range all[:2] {
		var cut []string
		for _, segment := range segments {
			end := strings.IndexAny(segment+"?", "?#\x00")
			if text := bare(segment[:end]); text != "" {
				cut = append(cut, text)
			}
			if end < len(segment) {
				break
			}
		}
		all = append(all, cut)
	}
	return slices.CompactFunc(all, slices.Equal)
}

func (p *Passage) judgeNever(j *judge, method string, all [][]string) {
	for _, segments := range all {
		if slices.ContainsFunc(segments, isDots) {
			j.refuse("the path cannot hold . or .. as a segment")
		}
		plain := slices.Clone(segments) // Rails and others take a format after any route
		if last := len(plain) - 1; last >= 0 {
			plain[last] = strings.TrimSuffix(strings.TrimSuffix(plain[last], ".json"), ".xml")
		}
		for _, never := range p.gate.never {
			if never.Matches(method, segments) || never.Matches(method, plain) || p.spills(never.Route, method, segments) {
				j.refuse("%s is for people only; ask the user to do it themselves", never.Text)
			}
		}
	}
}

// spills reports whether a value's slashes lead onto a deeper route whose last placeholder may take slashes too, as a branch's name does.
func (p *Passage) spills(onto route.Route, method string, segments []string) bool {
	depth := onto.Depth()
	return depth > p.request.Tool.Operation.Route.Depth() && len(segments) > depth && onto.EndsOpen() && onto.Matches(method, segments[:depth])
}

func (p *Passage) judgePath(j *judge, method, escaped string, redirected bool) {
	all := readings(escaped)
	if p.judgeNever(j, method, all); j.reasons != nil {
		return
	}
	own := p.request.Tool.Operation
	shortest := len(route.Decoded(escaped))
	for i, segments := range all {
		if i > 0 && len(segments) < min(shortest, own.Route.Depth()) { // cut short at a value such as #general, which is no way to another route
			continue
		}
		candidates := p.gate.byDepth[len(segments)]
		if own.Route.Matches(method, segments) {
			candidates = p.gate.rivalsOf(own)
		}
		var others []*openapi.Operation
		for _, op := range candidates {
			if op.Route.Matches(method, segments) {
				others = append(others, op)
			}
		}
		for _, op := range p.gate.greedy {
			if p.spills(op.Route, method, segments) {
				others = append(others, op)
			}
		}
		for _, op := range others {
			// Of the routes that a redirect fits, the API meant the narrowest.
			if redirected && slices.ContainsFunc(others, func(rival *openapi.Operation) bool { return isNarrower(rival.Route, op.Route) }) {
				continue
			}
			if i := slices.IndexFunc(p.gate.open[op], p.mayUse); i >= 0 && p.maySwitchTo(p.gate.open[op][i]) {
				p.Reached = append(p.Reached, p.gate.open[op][i])
			} else {
				j.refuse("the path would reach %s, which is not this tool's to call; check the values that go in the path", shown(op.String()))
			}
		}
	}
}

// rivalsOf returns the narrower routes that a request on an operation's own route could also be on.
func (g *Gate) rivalsOf(own *openapi.Operation) []*openapi.Operation {
	if known, ok := g.rivals.Load(own); ok {
		return known.([]*openapi.Operation)
	}
	rivals := slices.DeleteFunc(slices.Clone(g.byDepth[own.Route.Depth()]), func(op *openapi.Operation) bool {
		return !isNarrower(op.Route, own.Route) || own.Route.IsApart(op.Route)
	})
	g.rivals.Store(own, slices.Clone(rivals))
	return rivals
}

func isNarrower(a, b route.Route) bool {
	return a.Literals > b.Literals && a.Placeholders <= b.Placeholders
}

// maySwitchTo keeps a call that a client took for a read from becoming a write.
func (p *Passage) maySwitchTo(other *tool.Tool) bool {
	return other.Hints.ReadOnly || !p.request.Tool.Hints.ReadOnly
}
