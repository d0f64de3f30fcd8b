// Package gate decides whether a request may leave.
//
// It judges the request, not the arguments that made it, and reads it the ways that a
// lax server would: names in any spelling, and paths decoded once, in any letter case.
// It knows only the routes of the document and the profile.
package gate

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Gate holds one API's routes. It is safe for concurrent use.
type Gate struct {
	never   []profile.Route
	byDepth map[int][]*openapi.Operation
	greedy  []*openapi.Operation                // those whose last placeholder takes slashes, as {+path} does
	open    map[*openapi.Operation][]*tool.Tool // the unguarded tools
	rivals  sync.Map                            // see rivalsOf
}

// New returns the gate for a document's operations and the tools made of them.
func New(never []profile.Route, operations []*openapi.Operation, tools []*tool.Tool) *Gate {
	g := &Gate{never: never, byDepth: map[int][]*openapi.Operation{}, open: map[*openapi.Operation][]*tool.Tool{}}
	for _, op := range operations {
		g.byDepth[op.Route.Depth()] = append(g.byDepth[op.Route.Depth()], op)
		if strings.ContainsAny(op.Path[strings.LastIndex(op.Path, "{")+1:], "+*") && op.Route.EndsOpen() {
			g.greedy = append(g.greedy, op)
		}
	}
	for _, t := range tools {
		if !t.IsGuarded() {
			g.open[t.Operation] = append(g.open[t.Operation], t)
		}
	}
	return g
}

// Refusal lists the rules that a request breaks.
type Refusal []string

func (r Refusal) Error() string { return strings.Join(r, "\n- ") }

// Decision is the gate's word on one request.
type Decision = Passage

// Passage is one call's way through the gate.
type Passage struct {
	gate    *Gate
	request *request.Request
	mayUse  func(*tool.Tool) bool
	// Reached are the other tools whose routes the call may have landed on. Their
	// documents' word on secrets counts for the reply too.
	Reached []*tool.Tool
}

// Admit judges a request for a caller who may use the tools that mayUse accepts. Its error is a [Refusal].
func (g *Gate) Admit(r *request.Request, mayUse func(*tool.Tool) bool) (*Passage, error) {
	p := &Passage{gate: g, request: r, mayUse: mayUse}
	j := judge{tool: r.Tool, isJSON: r.Form != nil && r.Form.Kind == openapi.JSONBody}
	j.fields(r.Fields)
	hasValues := false
	for _, f := range r.Fields {
		if f.In == openapi.InPath {
			hasValues = true
			j.pathValue(f)
		}
	}
	if j.reasons == nil && (hasValues || g.never != nil) {
		p.judgePath(&j, r.Tool.Operation.Route.Method, r.Path, false)
	}
	if j.reasons != nil {
		return nil, Refusal(j.reasons)
	}
	return p, nil
}

// Redirect judges a redirect to one of the API's own origins, whose routes start at the escaped path base.
func (p *Passage) Redirect(method string, target *url.URL, base string) error {
	t := p.request.Tool
	j := judge{tool: t}
	path := target.EscapedPath()
	prefix, segments := route.AsSent(base), strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	if len(segments) >= len(prefix) && slices.Equal(route.AsSent(path)[:len(prefix)], prefix) {
		path = "/" + strings.Join(segments[len(prefix):], "/")
		p.judgePath(&j, method, path, true)
	} else {
		p.judgeNever(&j, method, readings(path))
	}
	// The same route with other values would undo a guard on them.
	if own := t.Operation.Route; own.Matches(method, route.AsSent(path)) && !slices.Equal(route.AsSent(path), route.AsSent(p.request.Path)) {
		if t.GuardsPath() {
			j.refuse("it changes a value in the path, which the profile guards")
		}
		if t.Confirm {
			j.refuse("it leads elsewhere than the request that was confirmed")
		}
	}
	sent, _ := url.ParseQuery(p.request.Query)
	query := target.Query()
	for name, values := range query {
		for _, value := range values {
			if !slices.Contains(sent[name], value) {
				j.field(request.Field{In: openapi.InQuery, Name: name, Value: jsontree.NewString(value)})
			}
		}
		if t.Hides(name) && !slices.Equal(sent[name], values) || strings.EqualFold(name, "_method") {
			j.refuse(notAllowed, shown(name))
		}
	}
	for name := range sent {
		if !query.Has(name) && t.Hides(name) && (t.Operation.Route.Matches(method, route.AsSent(path)) || !t.Hints.ReadOnly && method != "GET") {
			j.refuse("it drops %s, which the profile fixes", shown(name))
		}
	}
	if j.reasons != nil {
		return Refusal(j.reasons)
	}
	return nil
}
