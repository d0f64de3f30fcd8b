// Package tool turns the operations that a profile allows into immutable tools.
//
// A tool knows its arguments, where each goes in a request, and the rules that package gate
// holds it to. One whose guards cannot be enforced is withheld, never served without them.
// The package enforces nothing itself: what a tool's schema shows is only advice to a model.
package tool

import (
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// The names of toolgate's own tools, which no operation gets.
const (
	SearchTools    = "search_tools"
	DescribeTool   = "describe_tool"
	CallReadTool   = "call_read_tool"
	CallWriteTool  = "call_write_tool"
	ReadResult     = "read_result"
	RunReadScript  = "run_read_script"
	RunWriteScript = "run_write_script"
)

// IsOwnName reports whether a name is that of one of toolgate's own tools.
func IsOwnName(name string) bool {
	switch name {
	case SearchTools, DescribeTool, CallReadTool, CallWriteTool, ReadResult, RunReadScript, RunWriteScript:
		return true
	}
	return false
}

// Tool is an operation as an agent may use it.
type Tool struct {
	Name      string
	Group     string
	Entry     *profile.Tool
	Operation *openapi.Operation
	Inputs    openapi.Inputs
	Hints     Hints
	Arguments []Argument

	// Guards are the entry's own and all that it inherits, as they are written.
	Guards []profile.Guards
	// Rules are the guards on fields, resolved against the operation.
	Rules Rules
	// Confirm says that a person is asked in the client before each call, and Approve that one is asked outside it.
	Confirm bool
	Approve bool
	Lookups []Lookup
	Budgets []*profile.Budget

	// Flat says that each property of the body is an argument, and not the body as a whole.
	Flat bool
	// Open says that a flat body also takes undeclared properties, whose schema is Extra.
	Open  bool
	Extra *schema.Schema
	// Whole is what must hold of a flat body's properties together.
	Whole *schema.Schema
	// Files are the body's file fields by key, or under "" the body itself.
	Files map[string]profile.FileArgument
	// Reserved are the parameters that carry credentials.
	Reserved []openapi.Scheme
	// Replies reads the operation's responses when first called.
	Replies func() openapi.Replies

	hidden []Argument
}

// Argument is one top-level argument.
type Argument struct {
	Name string
	In   openapi.Location
	// Key is the name on the wire; "" for the whole body.
	Key       string
	Parameter *openapi.Parameter // nil in the body
	Schema    *schema.Schema
	// Required in an optional body means required once the body has any value.
	Required bool
	// RequiredInDocument is what Required was before guards and patch formats changed it. Lock files record it.
	RequiredInDocument bool
	// Takes is "path" or "url" for a file argument that takes only that.
	Takes string

	// requiredByGuard holds also where the document lets the whole body be left out.
	requiredByGuard bool
}

func newTool(entry *profile.Tool, op *openapi.Operation) *Tool {
	t := &Tool{
		Entry:     entry,
		Operation: op,
		Group:     entry.Group,
		Replies:   sync.OnceValue(op.Replies),
	}
	if t.Group == "" && len(op.Tags) > 0 {
		t.Group = op.Tags[0]
	}
	return t
}

// Argument returns the argument of this name, or nil.
func (t *Tool) Argument(name string) *Argument {
	for i := range t.Arguments {
		if t.Arguments[i].Name == name {
			return &t.Arguments[i]
		}
	}
	return nil
}

// IsNeeded reports whether every call must give the argument.
func (t *Tool) IsNeeded(a *Argument) bool {
	if !a.Required || hasDefault(a.Schema) {
		return false
	}
	if a.In != openapi.InBody {
		return true
	}
	if file := t.Files[a.Key]; file.Path != "" && file.URL != "" { // Either of the two arguments will do.
		return false
	}
	return t.Inputs.Body.Required || a.requiredByGuard
}

func hasDefault(s *schema.Schema) bool { return s.Shape().Default.Kind() > jsontree.Null }

// MayBeEmpty reports whether a path parameter may be empty: the profile allows it, and it is the whole last segment.
func (t *Tool) MayBeEmpty(parameter string) bool {
	if !t.Entry.EmptyLastSegment || !t.Operation.Route.EndsOpen() {
		return false
	}
	for _, part := range slices.Backward(t.Inputs.Path) { // A slash may follow the placeholder.
		if part.Placeholder {
			return part.Text == parameter
		}
	}
	return false
}

// Hidden returns the arguments that guards have taken away.
func (t *Tool) Hidden() []Argument { return t.hidden }

// Hides reports whether a server could read the name as that of an argument which a guard has taken away.
func (t *Tool) Hides(name string) bool {
	return slices.ContainsFunc(t.hidden, func(a Argument) bool {
		return field.Parse(a.Name).IsSetBy(name) || field.Parse(a.Key).IsSetBy(name)
	})
}

// IsGuarded reports whether the tool restricts or filters its operation, so that
// reaching the operation through another tool would get around something.
func (t *Tool) IsGuarded() bool {
	if len(t.Guards) > 0 || len(t.Budgets) > 0 {
		return true
	}
	return t.Entry.Result.JQ != "" || t.Entry.Result.Screen || len(t.Entry.Redact.Keys) > 0
}

// MayAskAPerson reports whether a call could need a confirmation or an approval.
func (t *Tool) MayAskAPerson() bool {
	for _, g := range t.Guards {
		if g.MayLeadTo(profile.ElseConfirm) || g.MayLeadTo(profile.ElseApprove) {
			return true
		}
	}
	return slices.ContainsFunc(t.Budgets, func(b *profile.Budget) bool {
		return b.Else == profile.ElseConfirm || b.Else == profile.ElseApprove
	})
}

// JudgesValues reports whether a rule, a sum or a person may have looked at any value of a request.
func (t *Tool) JudgesValues() bool {
	hasRules := func(g profile.Guards) bool { return len(g.Rules) > 0 }
	hasSum := func(b *profile.Budget) bool { return b.Sum != "" }
	return t.MayAskAPerson() || slices.ContainsFunc(t.Guards, hasRules) || slices.ContainsFunc(t.Budgets, hasSum)
}

// SendsFirst reports whether a parameter or top-level form field holds a value that a guard fixes or requires.
// Many servers stop reading after 1,000 parameters, so these are written before the others.
func (t *Tool) SendsFirst(in openapi.Location, name string) bool {
	for place := range t.Rules.MustArrive {
		if place.In == in && place.outermost() == name {
			return true
		}
	}
	return false
}

// SpreadObjects returns the names of the objects whose keys are sent as parameters or form fields of their own.
func (t *Tool) SpreadObjects(in openapi.Location) []string {
	var names []string
	for _, p := range t.Inputs.Parameters {
		if p.In == in && p.SpreadsKeys() && p.Schema.Simplified().Is(schema.Object) {
			names = append(names, p.Name)
		}
	}
	if in != openapi.InBody || t.Inputs.Body == nil {
		return names
	}
	for name, encoding := range t.Inputs.Body.Encodings {
		if encoding.SpreadsKeys() {
			names = append(names, name)
		}
	}
	return names
}
