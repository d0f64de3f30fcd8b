package paging

import (
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// An input is an argument, or a field of one, that has a role in paging.
type input struct {
	role     role
	argument string
	// field is the key inside the argument, as in {"page": {"number": 2}}, or "" for the argument itself.
	field string
	// name is the one that the API knows it by.
	name   string
	schema *schema.Schema
}

// inputs are the ways in which a tool can ask for a page.
type inputs struct {
	all []*input
	// declared is the one that the profile's `paging` names, or nil.
	declared *input
}

func inputsOf(t *tool.Tool) inputs {
	var found inputs
	for i := range t.Arguments {
		a := &t.Arguments[i]
		if a.Name == t.Entry.Paging.Argument {
			found.declared = &input{role: cursor, argument: a.Name, name: a.Key, schema: a.Schema}
			found.all = append(found.all, found.declared)
		} else if a.In != openapi.InPath {
			found.all = append(found.all, inputsIn(a)...)
		}
	}
	if start := found.find(rangeStart); start != nil && found.startsAnOffset(start) {
		start.role = itemOffset
	}
	return found
}

func inputsIn(a *tool.Argument) []*input {
	if groupsInputs(a.Name) && a.Schema.Simplified().Is(schema.Object) {
		var found []*input
		for _, p := range a.Schema.Simplified().Properties {
			role := roleOf(p.Name)
			if role == noRole {
				role = roleOf(a.Key + p.Name)
			}
			if role.suits(p.Schema) {
				found = append(found, &input{role: role, argument: a.Name, field: p.Name, name: p.Name, schema: p.Schema})
			}
		}
		return found
	}
	if role := roleOf(a.Key); role.suits(a.Schema) {
		return []*input{{role: role, argument: a.Name, name: a.Key, schema: a.Schema}}
	}
	return nil
}

// suits reports whether a value with this schema can play the role. An "after" that takes a date is a filter.
func (r role) suits(s *schema.Schema) bool {
	if r == noRole {
		return false
	}
	if r == rangeEnd {
		return true
	}
	shape := s.Simplified()
	isDate := strings.HasPrefix(shape.Format, "date")
	return !isDate && len(shape.Enum) == 0 && shape.Allows(schema.String|schema.Integer|schema.Number)
}

// startsAnOffset reports whether a "start" or "from" counts items: it is an integer, beside a page size and no end.
func (ins inputs) startsAnOffset(start *input) bool {
	if ins.find(rangeEnd) != nil || ins.find(itemOffset) != nil || ins.find(pageNumber) != nil {
		return false
	}
	return ins.find(pageSize) != nil && start.schema.Simplified().Is(schema.Integer)
}

func (ins inputs) find(r role) *input {
	for _, in := range ins.all {
		if in.role == r {
			return in
		}
	}
	return nil
}

// movesOn reports whether the tool can ask for any page but the first.
func (ins inputs) movesOn() bool {
	return slices.ContainsFunc(ins.all, func(in *input) bool { return in.role.isPosition() || in.role == rangeStart })
}

// taking returns the input that takes the value of a reply's field such as next_page_token, or nil.
func (ins inputs) taking(fieldName string) *input {
	parts := slices.DeleteFunc(words.Split(fieldName), func(word string) bool { return word == "next" || word == "x" })
	name := words.Fold(strings.Join(parts, ""))
	for _, in := range ins.all {
		if words.Fold(in.name) == name {
			return in
		}
	}
	if r := roleOf(name); r.counts() && ins.find(r) != nil {
		return ins.find(r)
	}
	if ins.declared != nil {
		return nil // its cursor is where the profile says, and nowhere else
	}
	if in := ins.find(cursor); in != nil {
		return in
	}
	return ins.find(afterItem)
}

// valueIn returns the input's value in a call's arguments, or nil if it has none.
func (in *input) valueIn(arguments *jsontree.Node) *jsontree.Node {
	value := arguments.Get(in.argument)
	if in.field != "" {
		value = objectIn(value).Get(in.field)
	}
	if value.Text() == "" {
		return nil
	}
	return value
}

// change returns the arguments to change so that the input has a value, in the type that it takes.
func (in *input) change(arguments, value *jsontree.Node) *jsontree.Node {
	value = fitted(in.schema, value)
	if in.field != "" {
		group := objectIn(arguments.Get(in.argument)).Clone()
		group.Set(in.field, value)
		value = group
	}
	return jsontree.NewObject(jsontree.Member{Key: in.argument, Value: value})
}

// start returns the value of the first page by the document, or nil.
func (in *input) start() *jsontree.Node {
	shape := in.schema.Simplified()
	if _, ok := wholeNumber(shape.Default); ok {
		return shape.Default
	}
	for _, limit := range shape.Limits {
		// A minimum of 0 is often written for pages that count from 1, so it proves nothing.
		if limit.Key == "minimum" && limit.Value.Text() == "1" {
			return limit.Value
		}
	}
	return nil
}

// objectIn returns an argument's object, which a model may have sent inside a string, or else an empty one.
func objectIn(value *jsontree.Node) *jsontree.Node {
	if value.Kind() == jsontree.String {
		value, _ = jsontree.Parse([]byte(value.Text()), jsontree.MaxDepth) // nil if it holds no JSON
	}
	if value.Kind() != jsontree.Object {
		return jsontree.NewObject()
	}
	return value
}

// fitted converts a value to a schema's type. One that does not fit stays as it is, for the call to refuse.
func fitted(s *schema.Schema, value *jsontree.Node) *jsontree.Node {
	converted, faults := s.Fit("", value, schema.AsParameter)
	if faults != nil || converted == nil {
		return value
	}
	return converted
}

func wholeNumber(value *jsontree.Node) (int, bool) {
	number, err := strconv.Atoi(value.Text())
	return number, err == nil && number >= 0
}
