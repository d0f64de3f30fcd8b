// Package gate decides whether a request may leave.
//
// It judges the request, not the arguments that made it, and reads it the ways that a lax
// server would: names in any spelling, and paths decoded once, in any letter case. A request
// that breaks a rule is refused whole, never trimmed. [Gate.Admit] lists the rules, and each is
// a function whose name starts with check.
//
// The gate knows routes and fields, not meanings: it cannot tell that another field or
// operation has the same effect as one that the profile has closed.
package gate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Gate holds one API's routes. It is safe for concurrent use.
type Gate struct {
	never      []profile.Route
	operations []*openapi.Operation
	// byDepth holds the operations by the number of segments in their paths.
	byDepth map[int][]*openapi.Operation
	// unguarded holds the tools that add no restriction to their operation.
	unguarded map[*openapi.Operation][]*tool.Tool
	// narrower caches the result of narrowerThan by operation.
	narrower sync.Map
}

// New returns the gate for a document's operations and the tools made of them.
func New(never []profile.Route, operations []*openapi.Operation, tools []*tool.Tool) *Gate {
	g := &Gate{
		never:      never,
		operations: operations,
		byDepth:    map[int][]*openapi.Operation{},
		unguarded:  map[*openapi.Operation][]*tool.Tool{},
	}
	for _, op := range operations {
		depth := op.Route.Depth()
		g.byDepth[depth] = append(g.byDepth[depth], op)
	}
	for _, t := range tools {
		if !t.IsGuarded() {
			g.unguarded[t.Operation] = append(g.unguarded[t.Operation], t)
		}
	}
	return g
}

// Refusal lists the rules that a request breaks.
type Refusal []string

func (r Refusal) Error() string { return strings.Join(r, "\n- ") }

// Decision is the gate's permission for one request. Its redirects are judged by [Decision.Redirect].
type Decision struct {
	// Reached are the other tools whose routes the call may have landed on.
	// What their documents say about secrets counts for the reply too.
	Reached []*tool.Tool

	gate    *Gate
	request *request.Request
	mayUse  func(*tool.Tool) bool
}

// Admit judges a request for a caller who may use the tools that mayUse accepts. Its error is a [Refusal].
func (g *Gate) Admit(r *request.Request, mayUse func(*tool.Tool) bool) (*Decision, error) {
	d := &Decision{gate: g, request: r, mayUse: mayUse}
	j := newJudge(r)
	hasPathValues := false
	for _, f := range r.Fields {
		if f.In == openapi.InPath {
			hasPathValues = true
			j.checkPathValue(f)
		}
		j.checkControlCharacters(f)
		j.checkReservedNames(f)
		if j.rules.AreNone() {
			continue
		}
		j.checkGuards(f)
		j.checkOnly(f)
		j.checkSpreadKeys(f)
		j.checkJSONPatch(f)
	}
	j.checkRequired(r)
	j.checkParameterCount(r)

	// With no values in it, the path is the operation's own, and only a never route can still forbid it.
	if j.reasons == nil && (hasPathValues || g.never != nil) {
		d.checkPath(j, r.Tool.Operation.Route.Method, r.Path, false)
	}
	if j.reasons != nil {
		return nil, j.reasons
	}
	return d, nil
}

// A judge collects the rules that one request breaks.
type judge struct {
	tool  *tool.Tool
	rules *tool.Rules
	// isJSON says that the body keeps its values' types, where a form or a query has only text.
	isJSON bool
	// isPatch says that the API merges the body into what it has stored.
	isPatch bool
	reasons Refusal
}

func newJudge(r *request.Request) *judge {
	j := &judge{tool: r.Tool, rules: &r.Tool.Rules}
	if r.Form != nil {
		j.isJSON = r.Form.Kind == openapi.JSONBody
		j.isPatch = r.Tool.Operation.Method == "PATCH" || r.Form.IsMergePatch()
	}
	return j
}

func (j *judge) refuse(format string, args ...any) {
	if len(j.reasons) >= schema.MostFaults {
		return
	}
	reason := fmt.Sprintf(format, args...)
	if !slices.Contains(j.reasons, reason) {
		j.reasons = append(j.reasons, reason)
	}
}

func (j *judge) refuseField(name string) { j.refuse("%s: %s", shown(name), request.NotAllowed) }

// shown makes a name that a model or a document chose fit for a message.
func shown(name string) string {
	const longest = 80
	return plain.Clip(plain.Line(name), longest)
}
