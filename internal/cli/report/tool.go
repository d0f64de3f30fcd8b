package report

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// effect is the most that a tool's hints admit to.
type effect string

const (
	reads    effect = "read-only"
	writes   effect = "writes"
	destroys effect = "destructive"
)

// toolFacts is what the report says of one tool. Its text is cleaned.
type toolFacts struct {
	name    string
	group   string
	method  string
	path    string
	summary string
	effect  effect
	// hints is the effect with the tool's other hints.
	hints string
	// concern says why a read deserves a second look, or is "".
	concern    string
	takesFiles bool
	bytes      int

	// guards are in short. longGuards holds in full those whose values are too long for that.
	guards     []cell
	longGuards []cell
	// guardsRequest says that some guard restricts what is sent, and not only what comes back.
	guardsRequest bool
	asksFirst     bool

	// offered names the arguments that an agent can give, and hidden those that guards have taken away.
	offered cell
	hidden  cell

	// description and fields are set in a report with details.
	description string
	fields      table
}

func (t *toolFacts) route() string { return t.method + " " + t.path }

func (t *toolFacts) changesData() bool { return t.effect != reads }

func (t *toolFacts) isUnguardedWrite() bool { return t.changesData() && !t.guardsRequest }

// risk ranks the tools that change data: by what stands in their way, and then by what they can do.
func (t *toolFacts) risk() int {
	const (
		unguarded   = 4
		unasked     = 2
		destructive = 1
	)
	risk := 0
	if !t.guardsRequest {
		risk += unguarded
	}
	if !t.asksFirst {
		risk += unasked
	}
	if t.effect == destroys {
		risk += destructive
	}
	return risk
}

func factsOf(c *cleaner, l gateway.Listing) *toolFacts {
	t := l.Tool
	facts := &toolFacts{
		name:       t.Name,
		group:      c.clean(t.Group),
		method:     c.clean(t.Operation.Method),
		path:       c.clean(t.Operation.Path),
		summary:    summaryOf(c, t.Tool),
		effect:     effectOf(t.Hints),
		hints:      hintsText(t.Hints),
		concern:    c.clean(concernAbout(t.Tool)),
		takesFiles: len(t.Files) > 0,
		bytes:      l.Size(),
		offered:    offeredArguments(c, t.Tool),
		hidden:     hiddenArguments(c, t.Tool),
	}
	for _, guard := range lock.Guards(t.API.Profile, t.Tool, c.redactor) {
		facts.addGuard(c, guard)
	}
	return facts
}

// concernAbout returns why a read deserves a second look, or "". Every write gets one anyway.
func concernAbout(t *tool.Tool) string {
	if !t.Hints.ReadOnly {
		return ""
	}
	if concern := draft.Concern(t); concern != "" {
		return "It " + concern
	}
	if switches := draft.SecretSwitches(t); len(switches) > 0 {
		return "It may give secrets through " + strings.Join(switches, " and ")
	}
	if !t.Operation.IsRead() {
		return "Only the profile says that it reads"
	}
	return ""
}

func summaryOf(c *cleaner, t *tool.Tool) string {
	const longest = 140
	if t.Entry.Description == "" {
		return c.clean(t.Summary())
	}
	// The profile's text is cleaned before it is cut, so that no part of a secret is left.
	return plain.Clip(c.clean(t.Entry.Description), longest)
}

func effectOf(hints tool.Hints) effect {
	switch {
	case hints.ReadOnly:
		return reads
	case hints.Destructive:
		return destroys
	}
	return writes
}

func hintsText(hints tool.Hints) string {
	text := string(effectOf(hints))
	if hints.Idempotent && !hints.ReadOnly {
		text += ", idempotent"
	}
	if hints.OpenWorld != nil && *hints.OpenWorld {
		text += ", open world"
	}
	return text
}

func (t *toolFacts) addGuard(c *cleaner, guard lock.Guard) {
	const longestValue = 400
	if guard.Kind == "confirm" || guard.Kind == "approve" {
		t.asksFirst = true
	}
	if restrictsRequest(guard) {
		t.guardsRequest = true
	}
	if len(guard.Value) > longestValue || guard.Kind == "result.jq" {
		t.longGuards = append(t.longGuards, guardCell(c, guard))
		guard.Value = ""
	}
	t.guards = append(t.guards, guardCell(c, guard))
}

// restrictsRequest reports whether a guard can stop or narrow a call. Others shape its reply, or loosen a check.
func restrictsRequest(guard lock.Guard) bool {
	switch guard.Kind {
	case "omit", "only", "fixed", "arguments", "rules", "budgets", "confirm", "approve":
		return true
	}
	return false
}

func guardCell(c *cleaner, guard lock.Guard) cell {
	shown := words(guard.Kind)
	if guard.Name != "" {
		shown = slices.Concat(shown, words(" "), c.code(guard.Name))
	}
	if guard.Value != "" {
		shown = slices.Concat(shown, words(": "), c.code(guard.Value))
	}
	return shown
}

func offeredArguments(c *cleaner, t *tool.Tool) cell {
	names := c.code(t.ArgumentNames()...)
	if takesOtherFields(t) {
		return commas(names, words("any other field"))
	}
	return names
}

// takesOtherFields reports whether an agent can send body fields that the document does not name.
func takesOtherFields(t *tool.Tool) bool {
	return t.Open && len(t.Rules.Only) == 0
}

func hiddenArguments(c *cleaner, t *tool.Tool) cell {
	var names []string
	for _, a := range t.Hidden() {
		names = append(names, a.Name)
	}
	return c.labelled("Hidden from the agent:", names...)
}
