package tool

import (
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// A guarder resolves guards against one tool's arguments, and collects what is wrong with them.
type guarder struct {
	tool *Tool
	// unrenamed are the arguments under their default names.
	unrenamed []Argument

	// fault is the first reason to withhold the tool.
	fault error
	// warnings fail check, and advice does not. Neither costs the tool.
	warnings []string
	advice   []string
	// reached says, for each name in the guards of a match, whether this operation has such a field.
	reached map[matchGuard]bool
	// onlyEntries holds the entry that each list of Rules.Only is from.
	onlyEntries []*profile.Tool
}

// matchGuard is a name in omit, fixed or arguments of an entry that has match.
type matchGuard struct {
	entry *profile.Tool
	name  string
}

func (g *guarder) withhold(format string, args ...any) {
	if g.fault == nil {
		g.fault = fmt.Errorf(format, args...)
	}
}

func (g *guarder) warn(format string, args ...any) {
	g.warnings = append(g.warnings, fmt.Sprintf(format, args...))
}

// apply gives the tool the guards of the entries, and changes its arguments to show them.
func (g *guarder) apply(entries []*profile.Tool) {
	if len(entries) == 0 {
		return
	}
	t := g.tool
	for _, entry := range entries {
		t.Guards = append(t.Guards, entry.Guards)
		t.Confirm = t.Confirm || entry.Confirm
		t.Approve = t.Approve || entry.Approve
		for _, name := range entry.Omit {
			g.addOmit(name, entry)
		}
		for _, m := range entry.Fixed.Fields() {
			g.addFixed(m.Key, m.Value, entry)
		}
		for _, m := range entry.Arguments.Fields() {
			g.addNarrow(m.Key, m.Value, entry)
		}
		if entry.Only != nil {
			g.addOnly(entry)
		}
	}
	g.checkFixed()
	g.decideRequired()
	g.offerArguments()
	g.checkRequired()
}

// mustResolve returns the rule for a name under a key of the profile, such as fixed.
func (g *guarder) mustResolve(key, name string, entry *profile.Tool) Rule {
	rule := g.resolve(name, entry)
	g.checkResolved(key, &rule)
	return rule
}

// checkResolved withholds the tool unless the gate will be able to enforce a rule.
func (g *guarder) checkResolved(key string, rule *Rule) {
	isFound := rule.Places != nil
	isOfMatch := rule.entry.Match != nil
	switch {
	case (isFound || !isOfMatch) && g.hasWildcard(rule.Name, rule.entry):
		g.withhold("%s: %q has a wildcard, which guards do not have; name each field, or the whole value that holds them",
			key, rule.Name)
	case g.cannotSee(rule):
		g.withhold("%s: %s", key, g.whyUnseen(rule.Name))
	case isOfMatch:
		g.noteReach(rule, isFound)
	case !isFound:
		g.withhold("%s: %s", key, g.whyUnknown(rule.Name))
	}
}

// noteReach records whether a match's guard fits this operation. It need not, as long as it fits another.
func (g *guarder) noteReach(rule *Rule, reaches bool) {
	if g.reached == nil {
		g.reached = map[matchGuard]bool{}
	}
	g.reached[matchGuard{rule.entry, rule.Name}] = reaches
}

func (g *guarder) whyUnknown(name string) string {
	advice := suggestOr(name, g.tool.ArgumentNames(), "; correct the name, or declare it with an overlay")
	return fmt.Sprintf("%s has no parameter or body field %q%s", g.tool.Operation, name, advice)
}

func (g *guarder) whyUnseen(name string) string {
	return fmt.Sprintf("%q cannot be guarded inside a body of type %s; choose another body_type, or omit the whole body",
		name, g.tool.Inputs.Body.MediaType)
}

// cannotSee reports whether a rule is, or may be, about the inside of a file or of an opaque body.
func (g *guarder) cannotSee(rule *Rule) bool {
	mayBeInBody := rule.Places == nil || rule.isInsideBody()
	if mayBeInBody && isOpaque(g.tool.Inputs.Body) {
		return true
	}
	return slices.ContainsFunc(rule.Places, func(p Place) bool { return len(p.Keys) > 1 && g.isInFile(p) })
}

// isInFile reports whether a place is a file field of the body, or lies inside one.
func (g *guarder) isInFile(p Place) bool {
	_, isFile := g.tool.Files[p.outermost()]
	return isFile && p.In == openapi.InBody
}

// isOpaque reports whether a body can change a field without showing it as a key, as text or a JSON Patch can.
func isOpaque(body *openapi.Body) bool {
	if body == nil {
		return false
	}
	if !body.IsStructured() || media.IsJSONPatch(body.MediaType) {
		return true
	}
	for _, variant := range body.Schema.Shape().Variants() {
		if slices.ContainsFunc(variant.Items.Shape().Variants(), isPatchOperation) {
			return true
		}
	}
	return false
}

func isPatchOperation(item *schema.Shape) bool {
	_, hasOp := item.Property("op")
	_, hasPath := item.Property("path")
	return hasOp && hasPath
}
