package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/policy"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// checkTools checks those of the listings that are this profile's.
func (c checker) checkTools(listings []gateway.Listing) {
	firstDescribedAs := map[string]string{}
	for _, l := range listings {
		if l.Tool.API != c.api {
			continue
		}
		t := l.Tool.Tool
		c.checkBody(t)
		c.checkDescription(t, firstDescribedAs)
		c.checkLikelyGates(t)
		c.checkDeprecation(t)
		c.checkRules(t)
		if size := len(l.InputSchema); size > c.api.Profile.Limits.SchemaBytes {
			c.add(Advice, "large_schema", t.Name, "the tool %s has %d arguments in %d bytes, past limits.schema_bytes "+
				"even with their insides left out; keep those that matter with only", t.Name, len(t.Arguments), size)
		}
	}
}

// checkRules finds a rule or budget that reads a field which the operation does not have.
func (c checker) checkRules(t *tool.Tool) {
	compiled, err := policy.New(t)
	if err != nil {
		c.add(Error, "profile", t.Name, "%v", err)
		return
	}
	for _, warning := range compiled.Warnings() {
		c.add(Advice, "rule", t.Name, "%s", warning)
	}
}

func (c checker) checkDeprecation(t *tool.Tool) {
	if t.Operation.Deprecated && t.Entry.Match == nil {
		c.add(Advice, "deprecated", t.Name, "%s: the tool %s uses %s, which is deprecated; "+
			"move it to the operation that replaces it", t.Entry.At, t.Name, t.Operation)
	}
}

// checkBody finds a body of which the document says nothing. Generators write one for a class that they cannot read.
func (c checker) checkBody(t *tool.Tool) {
	const remedy = "declare its fields with an overlay, or additionalProperties if it takes any; " +
		"or, if it takes none, omit body"
	argument := wholeBodyArgument(t)
	if argument == nil {
		return
	}
	body := t.Inputs.Body
	shape := argument.Schema.Simplified()
	// Guards may have taken every field from the argument, so the document's own schema has a say too.
	if !saysNothing(shape) || len(body.Schema.Simplified().Properties) > 0 {
		return
	}
	isDescribed := shape.Description.Text() != "" || body.Description.Text() != ""
	if body.Required && !isDescribed {
		c.add(Error, "empty_body", t.Name, "the tool %s (%s) needs a body whose schema is empty, "+
			"so a model cannot know what to send; %s", t.Name, t.Operation, remedy)
		return
	}
	c.add(Advice, "empty_body", t.Name, "the tool %s (%s) has a body whose schema is empty; %s",
		t.Name, t.Operation, remedy)
}

// wholeBodyArgument returns the argument that is a write's whole body, if that is a body of fields.
func wholeBodyArgument(t *tool.Tool) *tool.Argument {
	body := t.Inputs.Body
	if body == nil || t.Operation.Method == http.MethodGet || t.Operation.Method == http.MethodHead {
		return nil
	}
	if !slices.Contains([]openapi.BodyKind{openapi.JSONBody, openapi.FormBody, openapi.MultipartBody}, body.Kind) {
		return nil
	}
	for i, a := range t.Arguments {
		if a.In == openapi.InBody && a.Key == "" {
			return &t.Arguments[i]
		}
	}
	return nil
}

// saysNothing reports whether a schema tells no more than that its value may be an object.
func saysNothing(shape *schema.Shape) bool {
	namesFields := len(shape.Properties) > 0 || shape.PatternProperties != nil
	isOtherType := shape.Types != 0 && !shape.Is(schema.Object)
	if namesFields || isOtherType || shape.Open || shape.Enum != nil {
		return false
	}
	return shape.IsFreeForm()
}

// checkLikelyGates finds what init would guard, in a tool that nobody has picked by name or put behind a person.
func (c checker) checkLikelyGates(t *tool.Tool) {
	if t.Confirm || t.Entry.Match == nil {
		return
	}
	if concern := concernAbout(t); concern != "" {
		c.add(Advice, "likely_gate", t.Name, "the tool %s (%s) %s; put it in never, or list it by name",
			t.Name, t.Operation, concern)
		return
	}
	if names := draft.SecretSwitches(t); len(names) > 0 {
		c.add(Advice, "likely_gate", t.Name, "the tool %s offers %s, which may ask for secrets; "+
			"omit that, or list the tool by name", t.Name, strings.Join(names, " and "))
	}
	if t.Hints.ReadOnly {
		return
	}
	if names := draft.LikelyBypasses(t); len(names) > 0 {
		c.add(Advice, "likely_gate", t.Name, "the tool %s offers %s, which may get around a check; "+
			"omit that, or list the tool by name", t.Name, strings.Join(names, " and "))
	}
}

// concernAbout returns why a person should choose a whole tool, and not a match, or "".
func concernAbout(t *tool.Tool) string {
	if t.Hints.ReadOnly {
		return draft.Concern(t)
	}
	if listsOnlyReads(t.Entry.Match.Methods) {
		return "counts as a write, though its match lists only methods that read"
	}
	if draft.IsLikelyDecision(t.Operation) {
		return "looks like a decision for people"
	}
	return ""
}

func listsOnlyReads(methods []string) bool {
	isWrite := func(method string) bool {
		operation := openapi.Operation{Method: strings.ToUpper(method)}
		return !operation.IsRead()
	}
	return len(methods) > 0 && !slices.ContainsFunc(methods, isWrite)
}
