package profile

import (
	"path"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Tool is an entry of the allowlist: one operation, or all that match.
type Tool struct {
	At               Place
	Name             string   `key:"name" doc:"The tool's name. Default: the operationId in snake_case."`
	Operation        string   `key:"operation" doc:"A route such as POST /tasks, or an operationId."`
	Match            *Match   `key:"match" doc:"Make a tool of every operation that matches. Its guards hold for every tool on those operations."`
	Title            string   `key:"title" doc:"A name for people."`
	Description      string   `key:"description" doc:"Replaces the document's."`
	Group            string   `key:"group" doc:"A name that --groups, keys and scopes select. Default: the operation's first tag."`
	Keywords         []string `key:"keywords" doc:"Further words by which search finds the tool."`
	Pinned           bool     `key:"pinned" doc:"Stay listed in search mode."`
	Optional         bool     `key:"optional" doc:"The document may lack the operation. The tool is then left out, and check passes."`
	EmptyLastSegment bool     `key:"empty_last_segment" doc:"The value that ends the path may be empty, as the name of a root folder is."`
	Hints            Hints    `key:"hints" doc:"Hints for clients. Default: from the method."`
	Requires         []string `key:"requires" doc:"Variables without which a call is refused."`
	Redact           Redact   `key:"redact" doc:"Additions to secret removal for this tool's replies."`
	RequestSettings
	ReplySettings
	Guards

	// Earlier are the guarded entries of this name in the profiles extended.
	Earlier []*Tool
	// Layer is 0 in the profile at the bottom of an extends chain, and grows by one a file.
	Layer int
	// Dropped entries make no tool, but their guards still bind later layers.
	Dropped bool
	// Lacks are the required variables that are blank.
	Lacks []string
}

// Guards restrict what a tool sends. Names may go into objects and through arrays with dots.
type Guards struct {
	Omit      []string       `key:"omit" doc:"Parameters and body fields that are neither offered nor sent."`
	Only      []string       `key:"only" doc:"Omit all but these and the path's parameters."`
	Fixed     *jsontree.Node `key:"fixed" doc:"Values that are always sent and never offered."`
	Arguments *jsontree.Node `key:"arguments" doc:"JSON Schema keywords laid over the document's, by name."`
	Confirm   bool           `key:"confirm" doc:"Ask the person before each call."`
}

// IsZero reports whether the guards restrict nothing.
func (g Guards) IsZero() bool {
	return len(g.Omit) == 0 && g.Only == nil && len(g.Fixed.Fields()) == 0 && len(g.Arguments.Fields()) == 0 && !g.Confirm
}

// Guarded returns the entries whose guards t has: those that it inherits by name, then itself.
func (t *Tool) Guarded() []*Tool {
	if t.IsZero() {
		return t.Earlier
	}
	return append(slices.Clip(t.Earlier), t)
}

// Match selects operations. Every key that is given must hold.
type Match struct {
	Tags    []string `key:"tags" doc:"Any of these tags."`
	Methods []string `key:"methods" doc:"Any of these methods."`
	Routes  []Route  `key:"routes" doc:"Any of these routes, written as in never."`
	IDs     []string `key:"ids" doc:"Any of these operationIds; * stands for any text."`
	Except  []Route  `key:"except" doc:"None of these routes."`

	// ReadsOnly leaves out the operations that change something. It is set where there is no profile.
	ReadsOnly bool
}

// Selects reports whether an operation matches.
func (m *Match) Selects(id string, tags []string, r route.Route) bool {
	covers := func(listed Route) bool { return listed.Covers(r) }
	return anyOrUnset(m.Tags, func(tag string) bool {
		return slices.ContainsFunc(tags, func(t string) bool { return strings.EqualFold(t, tag) || words.Fold(t) == words.Fold(tag) })
	}) && anyOrUnset(m.Methods, func(method string) bool { return strings.EqualFold(method, r.Method) }) &&
		anyOrUnset(m.IDs, func(pattern string) bool {
			matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(id, "/", "\x00"))
			return matched
		}) && anyOrUnset(m.Routes, covers) && !slices.ContainsFunc(m.Except, covers)
}

func anyOrUnset[T any](list []T, holds func(T) bool) bool {
	return list == nil || slices.ContainsFunc(list, holds)
}

// Route is a route as a profile writes it.
type Route struct {
	route.Route
	Text string
	At   Place
}

// Routes is a list of routes, such as the never routes.
type Routes []Route

// Covering returns the first of the routes that covers r, or nil.
func (routes Routes) Covering(r route.Route) *Route {
	for i := range routes {
		if routes[i].Covers(r) {
			return &routes[i]
		}
	}
	return nil
}

// Hints override what the method implies.
type Hints struct {
	ReadOnly    *bool `key:"read_only" doc:"The tool changes nothing. This also decides --read-only and call_read_tool."`
	Destructive *bool `key:"destructive" doc:"The tool may delete or overwrite."`
	Idempotent  *bool `key:"idempotent" doc:"Repeating a call changes nothing more."`
	OpenWorld   *bool `key:"open_world" doc:"The tool reaches beyond the API's own data."`
}

// Resource is a read operation offered at a URI.
type Resource struct {
	URI string `key:"uri" doc:"Such as tracker://tasks/{id}. Each placeholder is an argument."`
	Tool
}

// Prompt is a text that a person can pick in a client.
type Prompt struct {
	At          Place
	Name        string           `key:"name" doc:"The prompt's name."`
	Title       string           `key:"title" doc:"A name for people."`
	Description string           `key:"description" doc:"What it is for."`
	Arguments   []PromptArgument `key:"arguments" doc:"What the person fills in."`
	Text        string           `key:"text" doc:"The message, with {{name}} for each argument."`
}

// PromptArgument is a blank in a prompt.
type PromptArgument struct {
	Name        string `key:"name" doc:"The argument's name."`
	Description string `key:"description" doc:"What to fill in."`
	Required    bool   `key:"required" doc:"It cannot be left out."`
	Default     string `key:"default" doc:"The text when it is left out."`
}

// AsWritten returns a value of fixed or arguments with its variables left as references.
func (p *Profile) AsWritten(value *jsontree.Node) *jsontree.Node {
	if text, ok := p.written[value]; ok {
		return jsontree.NewString(text)
	} else if !value.IsContainer() {
		return value
	}
	members := slices.Clone(value.Members())
	for i := range members {
		members[i].Value = p.AsWritten(members[i].Value)
	}
	return jsontree.NewContainer(value.Kind(), members)
}
