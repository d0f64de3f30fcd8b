package request

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// IsBookkeeping reports whether an argument is one that n8n adds to every call.
func IsBookkeeping(name string, arguments *jsontree.Node) bool {
	return slices.Contains([]string{"toolCallId", "sessionId", "action", "chatInput", "tool"}, name) && arguments.Get("toolCallId") != nil
}

// holdsMarker finds [toolgate:redacted] or [toolgate:elided], also inside the JSON or URL that a string holds.
func holdsMarker(value *jsontree.Node) bool {
	text := value.Text()
	if strings.Contains(text, "toolgate") {
		text = strings.NewReplacer("%3A", ":", "%3a", ":").Replace(text)
		if strings.Contains(text, "toolgate:redacted") || strings.Contains(text, "toolgate:elided") {
			return true
		}
	}
	if strings.Contains(text, `\u`) {
		inner, _ := jsontree.Parse([]byte(text), jsontree.MaxDepth)
		return holdsMarker(inner)
	}
	return slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return holdsMarker(m.Value) || strings.Contains(m.Key, "[toolgate:") })
}

func (b *builder) readArguments(arguments *jsontree.Node) {
	t := b.Tool
	given := map[string]bool{} // the body's keys
	var missing []*tool.Argument
	for _, m := range arguments.Fields() {
		if a := t.Argument(m.Key); a == nil && !IsBookkeeping(m.Key, arguments) {
			b.readUnknown(m.Key, m.Value)
		} else if a != nil && !b.isAbsent(a, m.Value) {
			if a.In == openapi.InBody && given[a.Key] {
				b.fail(b.spelling(a), "give exactly one of them, not both")
			}
			given[a.Key] = given[a.Key] || a.In == openapi.InBody
			b.read(a, m.Value)
		}
	}
	for i := range t.Arguments {
		if a := &t.Arguments[i]; a.Parameter != nil && b.parameters[a.Parameter] == nil || a.Parameter == nil && !given[a.Key] {
			missing = append(missing, a)
			given[a.Key] = given[a.Key] || a.In == openapi.InBody
		}
	}
	hasBody := b.body != nil || b.Form != nil && b.Form.Required || slices.ContainsFunc(t.Rules.Fixed, func(r tool.Rule) bool {
		return slices.ContainsFunc(r.Places, func(p tool.Place) bool { return p.In == openapi.InBody })
	})
	for _, a := range missing {
		required := a.Required && (a.In != openapi.InBody || hasBody)
		if fallback := a.Schema.Shape().Default; fallback.Kind() > jsontree.Null && (required || a.In == openapi.InHeader && fallback.Source() != `""`) {
			fallback, _ = a.Schema.Fit(a.Name, fallback, schema.AsParameter)
			b.put(a, fallback)
		} else if required && (!b.lenient || a.In == openapi.InPath) {
			b.fail(b.spelling(a), "is required")
		}
	}
}

// spelling names an argument, or both of a file's pair.
func (b *builder) spelling(a *tool.Argument) string {
	if pair := b.Tool.Files[a.Key]; a.Takes != "" && pair.Path != "" && pair.URL != "" {
		return pair.Path + " or " + pair.URL
	}
	return a.Name
}

// isAbsent reports whether a value is a client's way to leave an argument out.
func (b *builder) isAbsent(a *tool.Argument, value *jsontree.Node) bool {
	_, isFile := b.Tool.Files[a.Key]
	switch {
	case value.Kind() == jsontree.Null:
		return a.Parameter != nil || isFile || a.Key == "" && !a.Required || b.Form.Kind != openapi.JSONBody || !a.Schema.AllowsNull()
	case isFile && a.Parameter == nil:
		return value.Kind() == jsontree.String && strings.TrimSpace(value.Text()) == ""
	case a.Parameter == nil || a.Required:
		return false
	case value.Kind() == jsontree.String && value.Text() == "":
		return a.In == openapi.InQuery && !a.Parameter.AllowEmpty || !a.Schema.Simplified().Allows(schema.String) && !a.Parameter.AllowEmpty
	}
	return value.IsContainer() && len(value.Members()) == 0 && a.Parameter.MediaType == ""
}

func (b *builder) read(a *tool.Argument, value *jsontree.Node) {
	leniency := schema.AsParameter
	if a.In == openapi.InBody && b.Form.Kind == openapi.JSONBody {
		leniency = schema.AsBody
	}
	if a.Parameter == nil || !a.Parameter.AllowEmpty || value.Kind() != jsontree.String || value.Text() != "" {
		value = b.fit(a.Schema, a.Name, value, leniency)
	}
	if a.Parameter != nil && b.isAbsent(a, value) { // a string that held null or []
		return
	}
	if a.In == openapi.InPath && value.Kind() == jsontree.String && value.Text() == "" { // the gate would say so, but a retry later
		b.fail(a.Name, "is part of the path, so it cannot be empty")
	}
	for _, source := range value.Texts() {
		if a.Takes != "" && files.IsURL(source) != (a.Takes == "url") {
			b.fail(a.Name, "must be %s", map[string]string{"url": "an http or https URL", "path": "a local path, not a URL"}[a.Takes])
		}
	}
	b.put(a, value)
}

func (b *builder) put(a *tool.Argument, value *jsontree.Node) {
	switch {
	case a.Parameter != nil:
		b.parameters[a.Parameter] = value
	case a.Key == "":
		b.Body = value
	default:
		b.body = append(b.body, jsontree.Member{Key: a.Key, Value: value})
	}
}

func (b *builder) readUnknown(name string, value *jsontree.Node) {
	t, shown := b.Tool, plain.Clip(plain.Line(name), 80)
	sameKey := slices.IndexFunc(t.Arguments, func(a tool.Argument) bool { return a.Key == name && a.Key != "" })
	switch {
	case len(b.faults) > schema.MostFaults:
	case t.Hides(name):
		b.fail(shown, NotAllowed)
	case sameKey >= 0:
		b.fail(shown, "is called %s here", t.Arguments[sameKey].Name)
	case t.Flat && (t.Open || b.lenient):
		if value.Kind() != jsontree.Null || t.Extra.AllowsNull() {
			b.body = append(b.body, jsontree.Member{Key: name, Value: b.fit(t.Extra, shown, value, schema.AsBody)})
		}
	default:
		names := t.ArgumentNames()
		b.fail(shown, "is not an argument of this tool%s", cmp.Or(words.Suggest(name, names), "; it takes "+cmp.Or(plain.Clip(strings.Join(names, ", "), 400), "none")))
	}
}
