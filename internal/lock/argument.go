package lock

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// argumentSource is all that an argument's line is made from.
type argumentSource struct {
	facts       string
	value       *schema.Schema
	description *jsontree.Node
	encoding    openapi.Encoding
	allowsEmpty bool
}

// argument returns an argument's line.
func (s *Snapshot) argument(t *tool.Tool, a *tool.Argument) string {
	const longestText = 200
	source := sourceOf(t, a)
	line, isKnown := s.lines[source]
	if !isKnown {
		line = withDigest(outline(source, longestText), s.digestOf(source))
		s.lines[source] = line
	}
	return line
}

func sourceOf(t *tool.Tool, a *tool.Argument) argumentSource {
	var line facts
	line.add(location(a))
	line.addIf(takesFile(t, a), strings.TrimSpace("file "+a.Takes))
	line.addIf(a.RequiredInDocument, "required")
	line.addIf(a.Parameter != nil && a.Parameter.Deprecated, "deprecated")
	source := argumentSource{facts: line.String(), value: declaredSchema(t, a)}
	if p := a.Parameter; p != nil {
		source.description = p.Description
		source.encoding = p.Encoding
		source.allowsEmpty = p.AllowEmpty
		return source
	}
	source.encoding = t.Inputs.Body.Encodings[a.Key]
	if a.Key == "" {
		source.description = t.Inputs.Body.Description
	}
	return source
}

func location(a *tool.Argument) string {
	if a.Key == "" || a.Key == a.Name {
		return "in " + string(a.In)
	}
	return "in " + string(a.In) + " as " + a.Key
}

// takesFile reports whether an argument is a file, or a whole body that holds one.
func takesFile(t *tool.Tool, a *tool.Argument) bool {
	if a.In != openapi.InBody {
		return false
	}
	_, isFile := t.Files[a.Key]
	return isFile || a.Key == "" && len(t.Files) > 0
}

// declaredSchema returns an argument's schema before guards changed it. The guards are recorded as they are written.
func declaredSchema(t *tool.Tool, a *tool.Argument) *schema.Schema {
	switch {
	case a.Parameter != nil:
		return a.Parameter.Schema
	case a.Key == "":
		return t.Inputs.Body.Schema
	}
	if property, ok := t.Inputs.Body.Schema.Simplified().Property(a.Key); ok {
		return property
	}
	return t.Extra
}

func (s *Snapshot) digestOf(source argumentSource) digest {
	flag := func(isSet bool, word string) string {
		if isSet {
			return word
		}
		return ""
	}
	value := s.digester.schema(source.value)
	parts := []string{
		string(value[:]),
		source.encoding.Style,
		source.encoding.Separator,
		source.encoding.Inner,
		source.encoding.MediaType,
		flag(source.encoding.Explode, "explode"),
		flag(source.encoding.AllowReserved, "reserved"),
		flag(source.allowsEmpty, "empty"),
		oneLine(source.description.Text()),
	}
	return sum([]byte(strings.Join(parts, "\n")))
}

// outline says in a line what a value is. Its choices and its description are each cut to longest.
func outline(source argumentSource, longest int) string {
	shape := source.value.Simplified()
	var line facts
	line.add(source.facts)
	line.add(strings.Join(typeNames(shape.Types), " or "))
	if len(shape.Enum) > 0 {
		line.add("one of " + plain.Clip(choices(shape.Enum), longest))
	}
	text := line.String()

	description := source.description.Text()
	if description == "" {
		description = shape.Description.Text()
	}
	description = plain.Clip(oneLine(description), longest)
	if text != "" && description != "" {
		text += ": "
	}
	return plain.Visible(strings.TrimSpace(text + description))
}

func typeNames(types schema.Types) []string {
	var names facts
	names.addIf(types&schema.String != 0, "string")
	names.addIf(types&schema.Number != 0, "number")
	names.addIf(types&schema.Integer != 0 && types&schema.Number == 0, "integer")
	names.addIf(types&schema.Boolean != 0, "boolean")
	names.addIf(types&schema.Array != 0, "array")
	names.addIf(types&schema.Object != 0, "object")
	return names
}

func choices(enum []*jsontree.Node) string {
	var values []string
	for _, value := range enum {
		values = append(values, value.String())
	}
	slices.Sort(values)
	return strings.ReplaceAll(strings.Join(values, " "), `"`, "")
}

// fields returns the nested fields, as many whole levels of them as fit. They decide nothing,
// since an argument's digest covers every depth; they let a change be named.
func (s *Snapshot) fields(t *tool.Tool) *jsontree.Node {
	const (
		mostFields  = 80
		longestText = 80
	)
	var level []schema.Property
	for i := range t.Arguments {
		a := &t.Arguments[i]
		level = append(level, schema.Property{Name: a.Name, Schema: declaredSchema(t, a)})
	}
	var lines []jsontree.Member
	for len(level) > 0 {
		level = nextLevel(level, mostFields-len(lines))
		for _, p := range level {
			line := withShortDigest(outline(argumentSource{value: p.Schema}, longestText), s.digester.schema(p.Schema))
			lines = append(lines, jsontree.Member{Key: plain.Visible(p.Name), Value: jsontree.NewString(line)})
		}
	}
	return jsontree.NewObject(sorted(lines)...)
}

// nextLevel returns the fields of all the parents under their dotted names, or nil if there are more than most.
func nextLevel(parents []schema.Property, most int) []schema.Property {
	var level []schema.Property
	for _, parent := range parents {
		seen := map[string]bool{}
		for _, p := range tool.PropertiesOf(parent.Schema) {
			if !seen[p.Name] && !p.Schema.Shape().ReadOnly {
				seen[p.Name] = true
				level = append(level, schema.Property{Name: parent.Name + "." + p.Name, Schema: p.Schema})
			}
		}
		if len(level) > most {
			return nil
		}
	}
	return level
}
