package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/cli/draft"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/screen"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

func (c checker) tools(listings []gateway.Listing) {
	described := map[string]string{}
	for _, l := range listings {
		c.body(l.Tool.Tool)
		c.description(l.Tool.Tool, described)
		c.gates(l.Tool.Tool)
		if l.Tool.Operation.Deprecated && l.Tool.Entry.Match == nil {
			c.add(Advice, "deprecated", l.Name, "%s: the tool %s uses %s, which is deprecated; move it to the operation that replaces it", l.Tool.Entry.At, l.Name, l.Tool.Operation)
		}
		if limit := c.api.Profile.Limits.SchemaBytes; len(l.InputSchema) > limit {
			c.add(Advice, "large_schema", l.Name, "the tool %s has %d arguments in %d bytes, past limits.schema_bytes even with their insides left out; keep those that matter with only",
				l.Name, len(l.Tool.Arguments), len(l.InputSchema))
		}
	}
}

// body finds a body of which the document says nothing, as generators write for a class that they cannot see into.
func (c checker) body(t *tool.Tool) {
	body := t.Inputs.Body
	if body == nil || body.Kind > openapi.MultipartBody || t.Operation.Method == "GET" || t.Operation.Method == "HEAD" {
		return
	}
	i := slices.IndexFunc(t.Arguments, func(a tool.Argument) bool { return a.In == openapi.InBody && a.Key == "" })
	if i < 0 {
		return
	}
	shape := t.Arguments[i].Schema.Simplified()
	if !shape.IsFreeForm() || shape.Open || shape.PatternProperties != nil || shape.Types != 0 && !shape.Is(schema.Object) || shape.Enum != nil ||
		len(shape.Properties) > 0 || len(body.Schema.Simplified().Properties) > 0 {
		return
	}
	const remedy = "declare its fields with an overlay, or additionalProperties if it takes any; or, if it takes none, omit body"
	if body.Required && shape.Description.Text() == "" && body.Description.Text() == "" {
		c.add(Error, "empty_body", t.Name, "the tool %s (%s) needs a body whose schema is empty, so a model cannot know what to send; %s", t.Name, t.Operation, remedy)
	} else {
		c.add(Advice, "empty_body", t.Name, "the tool %s (%s) has a body whose schema is empty; %s", t.Name, t.Operation, remedy)
	}
}

func (c checker) description(t *tool.Tool, described map[string]string) {
	const fewestWords, fewestLetters, remedy = 3, 16, "give the tool a description that says what it does and when to use it"
	bare := *t
	bare.Confirm = false // toolgate's own sentence says nothing of what the tool does
	text := bare.Description(tool.LongestDescription)
	isSpaced := !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) })
	switch earlier, folded := described[text], words.Fold(text); {
	case t.Summary() == "":
		c.add(Advice, "weak_description", t.Name, "the tool %s has no description; %s", t.Name, remedy)
	case folded == words.Fold(t.Name) || folded == words.Fold(t.Operation.ID) || isSpaced && len(strings.Fields(text)) < fewestWords && len(text) < fewestLetters:
		c.add(Advice, "weak_description", t.Name, "the tool %s is described only as %q; %s", t.Name, text, remedy)
	case earlier != "":
		c.add(Advice, "weak_description", t.Name, "the tools %s and %s have the same description; say in one how they differ", earlier, t.Name)
	default:
		described[text] = t.Name
	}
	if length := utf8.RuneCountInString(plain.Line(t.Entry.Description)); length > tool.LongestDescription {
		c.add(Advice, "client", t.Name, "%s: the description of %s has %d characters, and a list shows %d, since some clients refuse more; shorten it",
			t.Entry.At, t.Name, length, tool.LongestDescription)
	} else if t.Entry.Description == "" && screen.Addressed(text) {
		c.add(Advice, "addressed", t.Name, "the document's description of %s looks addressed to a model; read it, and replace it with your own if it gives orders", t.Name)
	}
}

// gates finds what looks like a decision for people, in a tool that nobody has picked by name or guarded.
func (c checker) gates(t *tool.Tool) {
	if t.Confirm || t.Entry.Match == nil {
		return
	}
	if draft.IsLikelyGate(t.Operation) {
		c.add(Advice, "likely_gate", t.Name, "the tool %s (%s) looks like a decision for people; put it in never, or list it by name", t.Name, t.Operation)
	} else if names := draft.LikelyBypasses(t); names != nil && !t.Hints.ReadOnly {
		c.add(Advice, "likely_gate", t.Name, "the tool %s offers %s, which may get around a check; omit that, or list the tool by name", t.Name, strings.Join(names, " and "))
	}
}
