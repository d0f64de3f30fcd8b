package draft

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// entry is one line of the draft's tools.
type entry struct {
	tool *tool.Tool
	name string
	// reads says that the operation changes nothing. needsHint says that its method does not tell that.
	reads     bool
	needsHint bool
	// held says why a read is switched off, in words that follow "it". It is "" for one that is on.
	held string
	// opensRoot says that the path ends in the name of a folder, which is empty for the root.
	opensRoot bool

	// omit holds names, and fixed holds "name: value" pairs, both as YAML.
	omit    []string
	fixed   []string
	confirm bool
}

func (e *entry) isOn() bool {
	return e.reads && e.held == ""
}

// entriesFor returns an entry for each tool that is on no never route. The entries have no names yet.
func entriesFor(document *openapi.Document, tools []*tool.Tool, never []neverRoute) []*entry {
	var entries []*entry
	for _, t := range tools {
		if isCovered(t.Operation, never) {
			continue
		}
		e := newEntry(t)
		e.opensRoot = e.isOn() && browsesFolders(document, t.Operation)
		entries = append(entries, e)
	}
	return entries
}

// browsesFolders reports whether an operation such as GET /contents/{path} is the only way to the root folder.
func browsesFolders(document *openapi.Document, op *openapi.Operation) bool {
	parent, endsInPath := strings.CutSuffix(strings.TrimSuffix(op.Path, "/"), "/{path}")
	if !endsInPath {
		return false
	}
	root := route.New(op.Method, parent).Key()
	return !slices.ContainsFunc(document.Operations, func(other *openapi.Operation) bool {
		return other.Route.Key() == root
	})
}

func newEntry(t *tool.Tool) *entry {
	op := t.Operation
	asPost := readsByPost(t)
	e := &entry{tool: t, needsHint: asPost != notARead}
	e.reads = t.Hints.ReadOnly || e.needsHint
	if e.reads {
		e.held = reasonToHold(t, asPost)
	}

	if opensTunnel(op, segmentsOf(op)) {
		e.confirm = true
	} else if !e.reads {
		e.confirm = removes(op) || IsLikelyDecision(op)
	}
	for _, f := range fieldsOf(t) {
		e.guard(f)
	}
	return e
}

func reasonToHold(t *tool.Tool, asPost certainty) string {
	concern := Concern(t)
	switch {
	case concern != "":
		return concern
	case asPost == perhapsARead:
		return mayWrite
	case isDeprecated(t.Operation):
		return "is deprecated"
	}
	return ""
}

// guard omits or fixes a field that an agent is not to choose.
func (e *entry) guard(f field) {
	if value, ok := f.onlyValue(); ok {
		e.fix(f, value)
		return
	}
	switch {
	case f.showsSecrets():
		e.keepSecrets(f, "false")
	case f.hidesSecrets():
		e.keepSecrets(f, "true")
	case f.offersSecrets():
		e.keepSecrets(f, "")
	case f.skipsACheck() && !f.isRequired:
		e.omit = append(e.omit, literal(f.name))
	}
}

// keepSecrets guards a field that can bring secrets into a reply. As a switch, it keeps them out at the value safe.
func (e *entry) keepSecrets(f field, safe string) {
	// A switch that shows secrets is off unless the document says otherwise. One that hides them may be off too.
	isSafeUnsent := f.defaultsTo(safe) || safe != "true" && !f.defaultsTo("true")
	switch {
	case isSafeUnsent && !f.isRequired:
		e.omit = append(e.omit, literal(f.name))
	case f.isBoolean() && safe != "":
		e.fix(f, safe)
	case e.reads:
		e.held = mayGiveSecrets
	}
}

func (e *entry) fix(f field, value string) {
	e.fixed = append(e.fixed, scalar(f.name)+": "+value)
}

// line returns the entry as a YAML flow mapping, with the operation's summary as a comment.
func (e *entry) line() string {
	op := e.tool.Operation
	operation := op.String()
	summary := e.tool.Summary()
	if !canNameByRoute(op) {
		summary = operation + ": " + summary
		operation = e.tool.Name
	}
	if e.held != "" {
		summary = "Off, since it " + e.held + ". " + summary
	} else if op.Deprecated {
		summary = "Deprecated. " + summary
	}

	keys := []string{"name: " + literal(e.name), "operation: " + literal(operation)}
	if e.needsHint {
		keys = append(keys, "hints: {read_only: true}")
	}
	if e.opensRoot {
		keys = append(keys, "empty_last_segment: true")
	}
	if len(e.omit) > 0 {
		keys = append(keys, "omit: ["+strings.Join(e.omit, ", ")+"]")
	}
	if len(e.fixed) > 0 {
		keys = append(keys, "fixed: {"+strings.Join(e.fixed, ", ")+"}")
	}
	if e.confirm {
		keys = append(keys, "confirm: true")
	}
	return "{" + strings.Join(keys, ", ") + "}" + trailingComment(summary)
}
