package profile

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// Tool is an entry of the allowlist: one operation, or all that match.
type Tool struct {
	At               Place
	Name             string   `key:"name" doc:"The tool's name. Default: the operationId in snake_case."`
	Operation        string   `key:"operation" doc:"A route such as POST /tasks, or an operationId."`
	Match            *Match   `key:"match" doc:"Make a tool of every operation that fits all the keys given. {} takes all."`
	Title            string   `key:"title" doc:"A name for people."`
	Description      string   `key:"description" doc:"Replaces the document's."`
	Group            string   `key:"group" doc:"A name that --groups, keys and scopes select. Default: the operation's first tag."`
	Keywords         []string `key:"keywords" doc:"Further words by which search finds the tool."`
	Pinned           bool     `key:"pinned" doc:"Stay listed in search mode."`
	Optional         bool     `key:"optional" doc:"The document may lack the operation. The tool is then left out, and check passes."`
	EmptyLastSegment bool     `key:"empty_last_segment" doc:"The value that ends the path may be empty, as the name of a root folder is."`
	Hints            Hints    `key:"hints" doc:"Hints for clients. Default: from the method."`
	Requires         []string `key:"requires" guard:"" doc:"Variables without which a call is refused."`
	Redact           Redact   `key:"redact" doc:"Additions to secret removal for this tool's replies."`
	RequestSettings
	ReplySettings
	Guards

	// Earlier are the guarded entries of this name in the profiles extended.
	Earlier []*Tool
	// Layer is 0 in the profile at the bottom of an extends chain, and grows by one a file.
	Layer int
	// FirstLayer is below Layer for an entry that has taken the place of others of its name. It is that of the first.
	FirstLayer int
	// Dropped entries make no tool, but their guards still bind later layers.
	Dropped bool
	// Lacks are the required variables that are blank.
	Lacks []string
}

// Guards restrict what a tool sends. Names may go into objects and through arrays with dots.
type Guards struct {
	Omit      []string          `key:"omit" guard:"" doc:"Parameters and body fields that the agent may not set."`
	Only      []string          `key:"only" doc:"The only fields that the agent may set, beside the path's parameters."`
	Fixed     *jsontree.Node    `key:"fixed" guard:"" doc:"Values that are always sent and never offered."`
	Arguments *jsontree.Node    `key:"arguments" guard:"" doc:"JSON Schema keywords for each argument, which correct the document's or bound the value."`
	Confirm   bool              `key:"confirm" guard:"" doc:"Ask the person in the client before each call."`
	Approve   bool              `key:"approve" guard:"" doc:"Have a person approve each call outside the client, where the agent cannot answer."`
	Lookup    map[string]Lookup `key:"lookup" doc:"Reads that toolgate makes first. Rules see each reply as a variable of that name."`
	Rules     []Rule            `key:"rules" doc:"Conditions on each call. The strictest outcome wins."`
	Ask       string            `key:"ask" guard:"" doc:"A jq program, as in rules, whose text is shown to a person above the request."`
}

// IsZero reports whether the guards restrict nothing.
func (g Guards) IsZero() bool {
	if g.Confirm || g.Approve || g.Only != nil {
		return false
	}
	if len(g.Rules) > 0 || len(g.Lookup) > 0 || g.Ask != "" {
		return false
	}
	return len(g.Omit) == 0 && len(g.Fixed.Fields()) == 0 && len(g.Arguments.Fields()) == 0
}

// Guarded returns the entries whose guards t has: those that it inherits by name, then itself.
func (t *Tool) Guarded() []*Tool {
	if t.IsZero() {
		return t.Earlier
	}
	return append(slices.Clip(t.Earlier), t)
}

// Succeeds reports whether the entry has taken the place of an earlier one, directly or through others.
func (t *Tool) Succeeds(earlier *Tool) bool {
	return t.Name != "" && t.Name == earlier.Name && t.FirstLayer <= earlier.Layer && earlier.Layer < t.Layer
}

// Hints override what the method implies.
type Hints struct {
	ReadOnly    *bool `key:"read_only" guard:"" doc:"The tool changes nothing. This also decides --read-only and call_read_tool."`
	Destructive *bool `key:"destructive" guard:"" doc:"The tool may delete or overwrite."`
	Idempotent  *bool `key:"idempotent" guard:"" doc:"Repeating a call changes nothing more."`
	OpenWorld   *bool `key:"open_world" guard:"" doc:"The tool reaches beyond the API's own data."`
}

// Resource is a read operation offered at a URI.
type Resource struct {
	URI string `key:"uri" doc:"Such as tracker://tasks/{id}. Each placeholder is an argument."`
	Tool
}

// AsWritten returns a value of fixed or arguments with its variables left as references.
func (p *Profile) AsWritten(value *jsontree.Node) *jsontree.Node {
	if text, ok := p.written[value]; ok {
		return jsontree.NewString(text)
	}
	if !value.IsContainer() {
		return value
	}
	members := slices.Clone(value.Members())
	for i := range members {
		members[i].Value = p.AsWritten(members[i].Value)
	}
	return jsontree.NewContainer(value.Kind(), members)
}
