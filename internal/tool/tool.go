// Package tool turns the operations that a profile allows into immutable tools.
//
// A tool knows its arguments, where each goes in a request, and the rules that the
// gates hold it to. One whose guards cannot be enforced is withheld, never served without them.
package tool

import (
	"cmp"
	"slices"
	"strings"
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

// MayBeEmpty reports whether a path parameter may be empty: the profile allows it, and it is the whole last segment.
func (t *Tool) MayBeEmpty(parameter string) bool {
	if !t.Entry.EmptyLastSegment || !t.Operation.Route.EndsOpen() {
		return false
	}
	last := t.Inputs.Path[len(t.Inputs.Path)-1]
	return last.Placeholder && last.Text == parameter
}

// SendsFirst reports whether a parameter or top-level form field holds a value that a guard fixes or requires.
// Many servers stop reading after 1,000 parameters, so these are written before the others.
func (t *Tool) SendsFirst(in openapi.Location, name string) bool {
	for _, rule := range t.Rules.Fixed {
		for _, p := range rule.Places {
			if p.In == in && (p.Parameter != nil && p.Parameter.Name == name || p.Parameter == nil && len(p.Keys) > 0 && p.Keys[0] == name) {
				return true
			}
		}
	}
	return false
}

// Tool is an operation as an agent may use it.
type Tool struct {
	Name, Group string
	Entry       *profile.Tool
	Operation   *openapi.Operation
	Inputs      openapi.Inputs
	Hints       Hints
	Arguments   []Argument
	// Guards are the entry's own and all that it inherits; Rules is what they come to.
	Guards  []profile.Guards
	Rules   Rules
	Confirm bool

	// Flat says that the body's properties are arguments. Extra is then the schema of further
	// ones if Open, and Whole what must hold of them together.
	Flat, Open   bool
	Extra, Whole *schema.Schema
	// Files are the body's file fields by key, or under "" the body itself.
	Files map[string]profile.FileArgument
	// Reserved are the parameters that carry credentials.
	Reserved []openapi.Scheme
	// Replies reads the operation's responses when first called.
	Replies func() openapi.Replies

	hidden []Argument
}

// Hints tell a client what a call may do.
type Hints struct {
	ReadOnly, Destructive, Idempotent bool
	OpenWorld                         *bool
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
}

// Rules are a tool's guards, resolved against its operation.
type Rules struct {
	Omit, Fixed, Narrow []Rule
	// Only holds a list for each guard that has one. A field must be on every list.
	Only [][]Rule
}

// Rule names a field of the request.
type Rule struct {
	// Name is as the profile writes it.
	Name string
	// In limits the rule to one part of the request; "" means any, since many servers merge them.
	In   openapi.Location
	Path field.Path
	// Value is a fixed value, or the keywords that narrow one. Schema enforces those.
	Value  *jsontree.Node
	Schema *schema.Schema
	// IsPart says that the keywords stand inside another rule's, which shows them.
	IsPart bool
	// Steady counts the last steps of a fixed value's path that lie past any array, and so are always sent.
	Steady int
	// Places are where the document has the field.
	Places []Place

	entry *profile.Tool
}

// Place is a field as the document spells it: a parameter's name or none for the body, then nested keys.
type Place struct {
	In        openapi.Location
	Parameter *openapi.Parameter
	Keys      []string
	// Schema is that of the parameter or body, and Value a fixed value in the field's type.
	Schema *schema.Schema
	Value  *jsontree.Node
}

// name spells the place out, from the parameter or the top of the body.
func (p Place) name() string {
	if p.Parameter != nil && (p.Keys == nil || !Lifts(p.Parameter.Encoding) && p.In != openapi.InQueryString) {
		return strings.Join(append([]string{p.Parameter.Name}, p.Keys...), ".")
	}
	return strings.Join(p.Keys, ".")
}

// field returns the schema of the field itself.
func (p Place) field() *schema.Schema {
	s := p.Schema
	for _, key := range p.Keys {
		s, _ = cmp.Or(s.Simplified().Items, s).Simplified().Property(key)
	}
	return s
}

// isArray reports whether the field is an array in every place that it has.
func (r Rule) isArray() bool {
	return r.Places != nil && !slices.ContainsFunc(r.Places, func(p Place) bool { return !p.field().Simplified().Is(schema.Array) })
}

// IsGuarded reports whether the tool restricts or filters its operation, so that
// reaching the operation through another tool would get around something.
func (t *Tool) IsGuarded() bool {
	return len(t.Guards) > 0 || t.Entry.Result.JQ != "" || t.Entry.Result.Screen
}

// GuardsPath reports whether a value of the path is fixed or narrowed.
func (t *Tool) GuardsPath() bool {
	inPath := func(r Rule) bool {
		return slices.ContainsFunc(r.Places, func(p Place) bool { return p.In == openapi.InPath })
	}
	return slices.ContainsFunc(t.Rules.Fixed, inPath) || slices.ContainsFunc(t.Rules.Narrow, func(r Rule) bool { return r.Schema != nil && inPath(r) })
}

// GuardsBodyFields reports whether a field inside the body is omitted, fixed or narrowed.
func (t *Tool) GuardsBodyFields() bool {
	return slices.ContainsFunc(slices.Concat(t.Rules.Omit, t.Rules.Fixed, t.Rules.Narrow), Rule.isInsideBody)
}

func (r Rule) isInsideBody() bool {
	return slices.ContainsFunc(r.Places, func(p Place) bool { return p.In == openapi.InBody && len(p.Keys) > 0 })
}

// Exploded returns the names of the objects whose keys are sent as parameters or form fields of their own.
func (t *Tool) Exploded(in openapi.Location) (names []string) {
	for _, p := range t.Inputs.Parameters {
		if p.In == in && Lifts(p.Encoding) && p.Schema.Simplified().Is(schema.Object) {
			names = append(names, p.Name)
		}
	}
	if body := t.Inputs.Body; in == openapi.InBody && body != nil {
		for name, e := range body.Encodings {
			if Lifts(e) {
				names = append(names, name)
			}
		}
	}
	return names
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

// Hides reports whether the name is that of an argument which a guard has taken away.
func (t *Tool) Hides(name string) bool {
	return slices.ContainsFunc(t.hidden, func(a Argument) bool { return Spells(name, a.Name) || Spells(name, a.Key) })
}

// Spells reports whether a server could read a name as that of a field, or of something inside it.
func Spells(name, key string) bool {
	path := field.Parse(key)
	relation, _ := path.Enter(name)
	return len(path) > 0 && (relation == field.Same || relation == field.Within)
}

// Hidden returns the arguments that guards have taken away.
func (t *Tool) Hidden() []Argument { return t.hidden }

// IsNeeded reports whether every call must give the argument.
func (t *Tool) IsNeeded(a *Argument) bool {
	pair := t.Files[a.Key]
	return a.Required && a.Schema.Shape().Default.Kind() <= jsontree.Null &&
		(a.In != openapi.InBody || t.Inputs.Body.Required && (pair.Path == "" || pair.URL == ""))
}

func newTool(entry *profile.Tool, op *openapi.Operation) *Tool {
	t := &Tool{Entry: entry, Operation: op, Group: entry.Group, Replies: sync.OnceValue(op.Replies)}
	if t.Group == "" && len(op.Tags) > 0 {
		t.Group = op.Tags[0]
	}
	or := func(set *bool, implied bool) bool { return set == nil && implied || set != nil && *set }
	h, method := &t.Hints, op.Method
	h.ReadOnly = or(entry.Hints.ReadOnly, op.IsRead())
	h.Destructive = or(entry.Hints.Destructive, !h.ReadOnly && method != "POST" && method != "OPTIONS" && method != "TRACE")
	h.Idempotent = or(entry.Hints.Idempotent, h.ReadOnly && op.IsRead() || method == "PUT" || method == "DELETE")
	h.OpenWorld = entry.Hints.OpenWorld
	return t
}
