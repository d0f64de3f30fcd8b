package tool

import (
	"cmp"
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
	return cmp.Or(plain.Text(cmp.Or(t.Entry.Description, t.Operation.Summary()), longest), plain.Text(t.Operation.Description(), longest))
}

// Description returns the profile's description, or the summary and then up to detail
// characters of the document's, as plain text.
func (t *Tool) Description(detail int) string {
	var notes string
	if t.Operation.Deprecated {
		notes = " Deprecated."
	}
	if t.Confirm {
		notes += " The user is asked to confirm each call."
	}
	room := max(detail, LongestDescription) - len(notes) - len(".")
	if t.Entry.Description != "" {
		return joinSentences(plain.Clip(plain.Line(t.Entry.Description), room), notes)
	}
	summary, more := plain.Text(t.Operation.Summary(), room), plain.Text(t.Operation.Description(), detail)
	if stem := strings.TrimSuffix(summary, "."); len(more) >= len(stem) && strings.EqualFold(more[:len(stem)], stem) {
		summary = ""
	}
	return joinSentences(plain.Clip(cmp.Or(joinSentences(summary, more), plain.Line(t.Operation.String())), room), notes)
}

func joinSentences(first, second string) string {
	if last, _ := utf8.DecodeLastRuneInString(first); first != "" && second != "" && !strings.ContainsRune(".!?:…。", last) {
		first += "."
	}
	return strings.TrimSpace(first + " " + strings.TrimSpace(second))
}

// InputSchema returns the schema of the arguments, as a client is shown it.
func (t *Tool) InputSchema(style schema.Style) []byte {
	root := schema.Shape{Types: schema.Object, Open: t.Open && len(t.Rules.Only) == 0, Closed: len(t.Arguments) == 0}
	if root.Open {
		root.Additional, root.Closed = t.Extra, false
	}
	for i := range t.Arguments {
		a := &t.Arguments[i]
		root.Properties = append(root.Properties, schema.Property{Name: a.Name, Schema: flagged(a)})
		style.Abouts = append(style.Abouts, t.about(a))
		if a.In == openapi.InBody && a.Key == "" {
			style.Wrapped = 1
		}
		if t.IsNeeded(a) {
			root.Required = append(root.Required, a.Name)
		}
	}
	return schema.Of(root).Advertise(style)
}

// about returns what the document says beside an argument's schema, unless the profile has replaced it.
func (t *Tool) about(a *Argument) (about *jsontree.Node) {
	shape := a.Schema.Shape()
	_, isFile := t.Files[a.Key]
	if a.Parameter != nil {
		about = a.Parameter.Description
	} else if a.Key == "" && !isFile && (t.Inputs.Body.Kind != openapi.TextBody || shape.Description == nil) {
		about = t.Inputs.Body.Description
	}
	for _, rule := range t.Rules.Narrow {
		if text := rule.Value.Get("description"); text != nil && text.Text() == shape.Description.Text() {
			about = nil
		}
	}
	if about.Text() == "" {
		return nil
	}
	return about
}

// flagged returns an argument's schema, deprecated if its parameter is, and never read-only.
func flagged(a *Argument) *schema.Schema {
	isOld := a.Parameter != nil && a.Parameter.Deprecated
	if !isOld && !a.Schema.Shape().ReadOnly {
		return a.Schema
	}
	changed := *a.Schema.Shape()
	changed.Deprecated, changed.ReadOnly = changed.Deprecated || isOld, false
	return schema.Of(changed)
}

// OutputSchema returns the schema of structuredContent: the reply under "result", since
// older clients take objects only. It is nil unless the profile asks for one.
func (t *Tool) OutputSchema(style schema.Style) []byte {
	if !t.Entry.OutputSchema {
		return nil
	}
	var reply *schema.Schema
	if declared := t.Replies().Schemas(200); len(declared) > 0 && t.Entry.Result.JQ == "" {
		reply = declared[0]
	}
	style.Reply = true
	return schema.Of(schema.Shape{Types: schema.Object, Properties: []schema.Property{{Name: "result", Schema: reply}}}).Advertise(style)
}
