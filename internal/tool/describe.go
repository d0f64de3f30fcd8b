package tool

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// LongestDescription is what every client accepts.
const LongestDescription = 1024

// Summary returns one short line about the tool.
func (t *Tool) Summary() string {
	const longest = 100
	for _, markup := range []string{t.Entry.Description, t.Operation.Summary(), t.Operation.Description()} {
		if text := plain.Text(markup, longest); text != "" {
			return text
		}
	}
	return plain.Text(t.lostID(), longest)
}

// lostID returns an operationId that is in a script which the tool's name cannot hold, or else "".
func (t *Tool) lostID() string {
	if !hasOtherScript(t.Operation.ID) {
		return ""
	}
	return t.Operation.ID
}

// Description returns the profile's description, or the summary and then up to detail
// characters of the document's, as plain text.
func (t *Tool) Description(detail int) string {
	notes := t.descriptionNotes()
	room := max(detail, LongestDescription) - len(notes) - len(".")
	text := plain.Line(t.Entry.Description)
	if t.Entry.Description == "" {
		text = t.documentWords(room, detail)
	}
	return joinSentences(plain.Clip(text, room), notes)
}

// descriptionNotes returns the sentences that end a description, each after a space.
func (t *Tool) descriptionNotes() string {
	var notes string
	if t.Operation.Deprecated {
		notes += " Deprecated."
	}
	if t.Inputs.Body != nil && t.Inputs.Body.IsMergePatch() {
		notes += " Give only the fields to change; null removes one."
	}
	if t.Entry.Lenient {
		notes += " Its schema may be wrong, so values that do not fit it are sent too."
	}
	switch {
	case t.Approve:
		notes += " Each call needs a person's approval."
	case t.Confirm:
		notes += " The user is asked to confirm each call."
	}
	return notes
}

func (t *Tool) documentWords(room, detail int) string {
	summary := plain.Text(t.Operation.Summary(), room)
	more := plain.Text(t.Operation.Description(), detail)
	if summary == "" && more == "" {
		return joinSentences(plain.Line(t.lostID()), plain.Line(t.Operation.String()))
	}
	// Many descriptions start by repeating the summary.
	stem := strings.TrimSuffix(summary, ".")
	if len(more) >= len(stem) && strings.EqualFold(more[:len(stem)], stem) {
		return more
	}
	return joinSentences(summary, more)
}

func joinSentences(first, second string) string {
	last, _ := utf8.DecodeLastRuneInString(first)
	isFinished := strings.ContainsRune(".!?:…。", last)
	if first != "" && second != "" && !isFinished {
		first += "."
	}
	return strings.TrimSpace(first + " " + strings.TrimSpace(second))
}

// InputSchema returns the schema of the arguments, as a client is shown it.
func (t *Tool) InputSchema(style schema.Style) []byte { return t.ListedSchema(style).JSON }

// ListedSchema is [Tool.InputSchema], and also tells whether the style's budget has collapsed a part of it.
func (t *Tool) ListedSchema(style schema.Style) schema.Advertised {
	root := schema.Shape{Types: schema.Object}
	if t.Open && len(t.Rules.Only) == 0 {
		root.Open = true
		root.Additional = t.Extra
	} else {
		root.Closed = len(t.Arguments) == 0
	}
	root.Properties = slices.Grow(root.Properties, len(t.Arguments))
	style.Abouts = slices.Grow(style.Abouts, len(t.Arguments))
	for i := range t.Arguments {
		a := &t.Arguments[i]
		root.Properties = append(root.Properties, schema.Property{Name: a.Name, Schema: shownSchema(a)})
		style.Abouts = append(style.Abouts, t.about(a))
		if a.In == openapi.InBody && a.Key == "" {
			style.Wrapped = 1
		}
		if t.IsNeeded(a) {
			root.Required = append(root.Required, a.Name)
		}
	}
	return schema.Of(root).Advertised(style)
}

// about returns what the document says beside an argument's schema. It returns nil
// where the schema's own description is to be shown, as one from the profile is.
func (t *Tool) about(a *Argument) *jsontree.Node {
	own := a.Schema.Shape().Description
	var about *jsontree.Node
	if a.Parameter != nil {
		about = a.Parameter.Description
	} else if a.Key == "" && !t.quotesBodyDescription(own) {
		about = t.Inputs.Body.Description
	}
	if about.Text() == "" {
		return nil
	}
	for _, rule := range t.Rules.Narrow {
		written := rule.Value.Get("description")
		if written != nil && written.Text() == own.Text() {
			return nil
		}
	}
	return about
}

// quotesBodyDescription reports whether a whole body's own description is the better one, as for a file or a text.
func (t *Tool) quotesBodyDescription(own *jsontree.Node) bool {
	_, isFile := t.Files[""]
	return isFile || t.Inputs.Body.Kind == openapi.TextBody && own != nil
}

// shownSchema returns an argument's schema, deprecated if its parameter is, and never read-only.
// If the argument's name has lost the API's word for it, the schema gives that word.
func shownSchema(a *Argument) *schema.Schema {
	const longestKey = 100
	shown := a.Schema
	isDeprecated := a.Parameter != nil && a.Parameter.Deprecated
	if isDeprecated || shown.Shape().ReadOnly {
		changed := *shown.Shape()
		changed.Deprecated = changed.Deprecated || isDeprecated
		changed.ReadOnly = false
		shown = schema.Of(changed)
	}
	if !isASCII(a.Key) {
		shown = shown.WithNote("The API calls this " + plain.Clip(plain.Line(a.Key), longestKey) + ".")
	}
	return shown
}

// OutputSchema returns the schema of structuredContent, or nil unless the profile asks for one. The reply is under
// "result", since older clients take objects only. "text" has the rest, for clients that show the model nothing else.
func (t *Tool) OutputSchema(style schema.Style) []byte {
	if !t.Entry.OutputSchema {
		return nil
	}
	var reply *schema.Schema
	declared := t.Replies().Schemas(http.StatusOK)
	if len(declared) > 0 && t.Entry.Result.JQ == "" {
		reply = declared[0]
	}
	root := schema.Shape{
		Types: schema.Object,
		Properties: []schema.Property{
			{Name: "result", Schema: reply},
			{Name: "text", Schema: schema.Of(schema.Shape{Types: schema.String})},
		},
	}
	style.Reply = true
	return schema.Of(root).Advertise(style)
}
