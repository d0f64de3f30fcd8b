package request

import (
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// IsBookkeeping reports whether an argument that a tool lacks is one that a client adds to every call for its own use.
func IsBookkeeping(name string, arguments *jsontree.Node) bool {
	switch name {
	case "wait_for_previous": // Gemini CLI
		return true
	case "toolCallId", "sessionId", "action", "chatInput", "tool": // n8n
		return arguments.Get("toolCallId") != nil
	}
	return false
}

// readArguments takes each argument's value, and then deals with those that have none.
func (b *builder) readArguments(arguments *jsontree.Node) {
	// A file may be offered as two arguments, a path and a URL, so the body's are counted by their key.
	bodyKeys := map[string]bool{}
	for _, m := range arguments.Fields() {
		a := b.tool.Argument(m.Key)
		switch {
		case a == nil && IsBookkeeping(m.Key, arguments):
			continue
		case a == nil:
			b.readUnknown(m.Key, m.Value)
		case a.Parameter != nil:
			b.readParameter(a, m.Value)
		case b.meansNoValue(a, m.Value):
			b.dropped.addNull(a.Name, a.In)
		case isUnusedHalf(b.tool, a, arguments):
			continue
		case bodyKeys[a.Key]:
			b.fail(b.spelling(a), "give exactly one of them, not both")
		default:
			bodyKeys[a.Key] = true
			b.readInBody(a, m.Value)
		}
	}
	hasBody := b.hasBody()
	for i := range b.tool.Arguments {
		a := &b.tool.Arguments[i]
		if a.Parameter != nil && b.parameters[a.Parameter] == nil {
			b.supplyParameter(a)
		}
		if a.Parameter == nil && a.Required && hasBody && !bodyKeys[a.Key] {
			bodyKeys[a.Key] = true
			b.supplyInBody(a)
		}
	}
}

// hasBody reports whether a body will be sent. Only then are its required fields needed.
func (b *builder) hasBody() bool {
	form := b.request.Form
	if b.bodyFields != nil || form != nil && form.Required {
		return true
	}
	for _, rule := range b.tool.Rules.Fixed {
		for _, place := range rule.Places {
			if place.In == openapi.InBody {
				return true
			}
		}
	}
	return false
}

// readParameter takes a parameter's value, unless it is a client's way to leave the parameter out.
func (b *builder) readParameter(a *tool.Argument, value *jsontree.Node) {
	if b.skipsParameter(a, value) {
		return
	}
	if isEmptyString(value) && a.In == openapi.InPath && !b.tool.MayBeEmpty(a.Key) {
		b.fail(a.Name, "is part of the path, so it cannot be empty")
		return
	}
	if isEmptyString(value) && (a.Parameter.AllowEmpty || a.In == openapi.InPath) {
		b.parameters[a.Parameter] = value
		return
	}
	value = b.fit(a, value, schema.AsParameter)
	// The value may have been a string that held null or [].
	if b.skipsParameter(a, value) {
		return
	}
	b.parameters[a.Parameter] = value
	if a.In == openapi.InQuery && a.Parameter.Style != "" {
		b.checkFilter(a, value)
	}
}

// skipsParameter reports whether a value stands for none. Many clients fill in
// every argument, with null or an empty value for those that they do not mean.
func (b *builder) skipsParameter(a *tool.Argument, value *jsontree.Node) bool {
	if value.Kind() == jsontree.Null {
		b.dropped.addNull(a.Name, a.In)
		return true
	}
	if a.Required || !isVoid(a, value) {
		return false
	}
	if a.In == openapi.InQuery && b.isWrite() {
		b.fail(a.Name, emptyFilter)
	}
	b.dropped.empties.add(a.Name)
	return true
}

// isVoid reports whether a value is an empty one that the parameter has no way to say.
func isVoid(a *tool.Argument, value *jsontree.Node) bool {
	if !isEmptyString(value) {
		return isEmpty(value) && a.Parameter.MediaType == ""
	}
	if a.Parameter.AllowEmpty {
		return false
	}
	return a.In == openapi.InQuery || !a.Schema.Simplified().Allows(schema.String)
}

// meansNoValue reports whether a value in the body is a null that stands for none, because the body cannot hold it.
func (b *builder) meansNoValue(a *tool.Argument, value *jsontree.Node) bool {
	if value.Kind() != jsontree.Null {
		return false
	}
	isOptionalBody := a.Key == "" && !a.Required
	if isOptionalBody || isFile(b.tool, a) || b.request.Form.Kind != openapi.JSONBody {
		return true
	}
	return !a.Schema.AllowsNull()
}

// readInBody takes the value of the whole body, or of one of its fields.
func (b *builder) readInBody(a *tool.Argument, value *jsontree.Node) {
	switch form := b.request.Form; {
	case isFile(b.tool, a):
		value = b.fit(a, value, schema.AsBody)
		b.checkSources(a, value)
	case form.IsJSONLines():
		value = b.fitLines(a, value)
	case form.Kind == openapi.JSONBody:
		value = b.fit(a, value, schema.AsBody)
	default:
		value = b.fit(a, value, schema.AsParameter)
	}
	b.putInBody(a, value)
}

// fitLines takes an array for a body of JSON Lines, and also text that is already in lines.
func (b *builder) fitLines(a *tool.Argument, value *jsontree.Node) *jsontree.Node {
	if value.Kind() == jsontree.String && a.Schema.Simplified().Is(schema.Array) {
		decoded, err := jsontree.Parse([]byte(value.Text()), jsontree.MaxDepth)
		if err != nil || decoded.Kind() != jsontree.Array {
			return value
		}
	}
	return b.fit(a, value, schema.AsBody)
}

func (b *builder) putInBody(a *tool.Argument, value *jsontree.Node) {
	if a.Key == "" {
		b.request.Body = value
		return
	}
	b.bodyFields = append(b.bodyFields, jsontree.Member{Key: a.Key, Value: value})
}

// fit converts a value to its argument's schema, and records its faults and the nulls that it loses.
func (b *builder) fit(a *tool.Argument, given *jsontree.Node, leniency schema.Leniency) *jsontree.Node {
	fitted, faults := a.Schema.Fit(a.Name, given, leniency)
	if faults != nil && !b.lenient {
		b.faults = append(b.faults, faults...)
		b.blamesDocument = b.blamesDocument || !b.isBounded(a)
	}
	if b.isWrite() {
		b.dropped.findNulls(a.Name, a.In, given, fitted)
	}
	return fitted
}

// isBounded reports whether the profile narrows an argument, so that a fault may be no fault of the document's.
func (b *builder) isBounded(a *tool.Argument) bool {
	for _, rule := range b.tool.Rules.Narrow {
		if relation, _ := rule.Reaches(a.In, a.Key); relation != field.Apart {
			return true
		}
	}
	return false
}

// supplyParameter deals with a parameter that has no value. Of the optional ones, only a
// header gets its default, since documents use that for versions which the API needs.
func (b *builder) supplyParameter(a *tool.Argument) {
	if !a.Required && a.In != openapi.InHeader {
		return
	}
	fallback := defaultOf(a)
	switch {
	case fallback != nil && (a.Required || !isEmptyString(fallback)):
		b.parameters[a.Parameter] = fallback
	case a.In == openapi.InPath && b.tool.MayBeEmpty(a.Key):
		b.parameters[a.Parameter] = jsontree.NewString("")
	case a.In == openapi.InPath:
		b.fail(a.Name, "is required")
	case a.Required:
		b.failAsMissing(a)
	}
}

// supplyInBody deals with a required part of the body that has no value.
func (b *builder) supplyInBody(a *tool.Argument) {
	fallback := defaultOf(a)
	if fallback == nil {
		b.failAsMissing(a)
		return
	}
	// In a PATCH, a default would overwrite a value that the model meant to leave alone.
	if b.tool.Operation.Method != http.MethodPatch {
		b.putInBody(a, fallback)
	}
}

// defaultOf returns an argument's default in the argument's type, or nil.
func defaultOf(a *tool.Argument) *jsontree.Node {
	declared := a.Schema.Shape().Default
	if declared.Kind() <= jsontree.Null {
		return nil
	}
	// A default that breaks its own schema is still what the document says to send.
	fitted, _ := a.Schema.Fit(a.Name, declared, schema.AsParameter)
	return fitted
}

func (b *builder) failAsMissing(a *tool.Argument) {
	switch {
	case b.lenient:
		// The API has the last word on what its document requires, and the gates on what a bound does.
	case a.RequiredInDocument:
		b.fail(b.spelling(a), "is required")
	default:
		b.fail(b.spelling(a), "is required by the operator's profile")
	}
}

// readUnknown takes a name that is no argument as a further field of the body, if the body can have one.
func (b *builder) readUnknown(name string, value *jsontree.Node) {
	t := b.tool
	if len(b.faults) > schema.MostFaults {
		return
	}
	if t.Hides(name) {
		b.fail(shown(name), NotAllowed)
		return
	}
	for _, a := range t.Arguments {
		if a.Key != "" && a.Key == name {
			b.fail(shown(name), "is called %s here", a.Name)
			return
		}
	}
	if !t.Flat || !t.Open && !b.lenient {
		b.failAsUnknown(name)
		return
	}
	extra := &tool.Argument{Name: shown(name), In: openapi.InBody, Key: name, Schema: t.Extra}
	if value.Kind() == jsontree.Null && !t.Extra.AllowsNull() {
		b.dropped.addNull(extra.Name, extra.In)
		return
	}
	b.bodyFields = append(b.bodyFields, jsontree.Member{Key: name, Value: b.fit(extra, value, schema.AsBody)})
}

func (b *builder) failAsUnknown(name string) {
	const longestList = 400
	names := b.tool.ArgumentNames()
	if suggestion := words.Suggest(name, names); suggestion != "" {
		b.fail(shown(name), "is not an argument of this tool%s", suggestion)
		return
	}
	list := "none"
	if len(names) > 0 {
		list = plain.Clip(strings.Join(names, ", "), longestList)
	}
	b.fail(shown(name), "is not an argument of this tool; it takes %s", list)
	b.blamesDocument = true
}
