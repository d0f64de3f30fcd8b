package restore

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// A Call is a write's arguments, with those that make up its body set apart.
type Call struct {
	// Body has its fields under the names that the API gives them. It is nil if there is none.
	Body *jsontree.Node
	// Others are the remaining arguments.
	Others *jsontree.Node

	tool *tool.Tool
	// bodyNames are the names of the arguments that Body was made from, in its order.
	bodyNames []string
}

// Split sets the body's arguments apart from the others.
func Split(t *tool.Tool, arguments *jsontree.Node) Call {
	call := Call{Others: jsontree.NewObject(), tool: t}
	if t.Flat {
		call.Body = jsontree.NewObject()
	}
	for _, member := range arguments.Fields() {
		key, isInBody := member.Key, t.Flat
		if a := t.Argument(member.Key); a != nil {
			key = a.Key
			isInBody = a.In == openapi.InBody && a.Takes == ""
		}
		if !isInBody {
			call.Others.Add(member.Key, member.Value)
			continue
		}
		call.bodyNames = append(call.bodyNames, member.Key)
		if t.Flat {
			call.Body.Add(key, member.Value)
		} else {
			call.Body = member.Value
		}
	}
	return call
}

// With returns the call's arguments with another body, which has the same fields.
func (c Call) With(body *jsontree.Node) *jsontree.Node {
	arguments := jsontree.NewObject(slices.Clone(c.Others.Fields())...)
	for i, name := range c.bodyNames {
		if c.tool.Flat {
			arguments.Add(name, body.Fields()[i].Value)
		} else {
			arguments.Add(name, body)
		}
	}
	return arguments
}

// ArgumentsFor returns the arguments with which a tool of the same route reads what the call writes.
func (c Call) ArgumentsFor(reader *tool.Tool) *jsontree.Node {
	arguments := jsontree.NewObject()
	// Two operations may name the placeholders of one route differently.
	readNames, writeNames := route.Variables(reader.Operation.Path), route.Variables(c.tool.Operation.Path)
	for _, a := range reader.Arguments {
		var value *jsontree.Node
		position := slices.Index(readNames, a.Key)
		switch {
		case a.In == openapi.InPath && position >= 0 && position < len(writeNames):
			value = c.parameter(openapi.InPath, writeNames[position])
		case a.In == openapi.InQuery:
			value = c.selector(a.Key)
		case a.In == openapi.InHeader && !isCondition(a.Key):
			value = c.parameter(a.In, a.Key)
		}
		if value != nil {
			arguments.Add(a.Name, value)
		}
	}
	return arguments
}

// isCondition reports whether a header is one such as If-Match, which means something else in a read.
func isCondition(header string) bool {
	return len(header) > len("if-") && strings.EqualFold(header[:len("if-")], "if-")
}

// selector returns the value for a parameter of the read's query.
func (c Call) selector(key string) *jsontree.Node {
	if value := c.parameter(openapi.InQuery, key); value != nil {
		return value
	}
	if key == "ref" { // The APIs of Git hosts read a file at a "ref", and write it to a "branch".
		if branch := c.Body.Get("branch"); branch != nil {
			return branch
		}
		return c.fixed(openapi.InBody, "branch")
	}
	return nil
}

// parameter returns the value that the write gives a parameter, or nil.
func (c Call) parameter(in openapi.Location, key string) *jsontree.Node {
	for _, a := range c.tool.Arguments {
		if a.In == in && a.Key == key {
			return c.Others.Get(a.Name)
		}
	}
	return c.fixed(in, key)
}

// fixed returns the value that the profile gives a parameter or a top-level field, or nil.
func (c Call) fixed(in openapi.Location, key string) *jsontree.Node {
	for _, rule := range c.tool.Rules.Fixed {
		for _, place := range rule.Places {
			isParameter := place.Parameter != nil && place.Parameter.Name == key && place.Keys == nil
			isField := place.Parameter == nil && slices.Equal(place.Keys, []string{key})
			if place.In == in && (isParameter || isField) {
				return place.Value
			}
		}
	}
	return nil
}
