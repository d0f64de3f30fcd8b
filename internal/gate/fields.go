package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// judge collects what a request's fields break.
type judge struct {
	tool    *tool.Tool
	reasons []string
	// isJSON says that the body keeps its values' types.
	isJSON bool
}

func (j *judge) refuse(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); len(j.reasons) < schema.MostFaults && !slices.Contains(j.reasons, reason) {
		j.reasons = append(j.reasons, reason)
	}
}

func shown(name string) string { return plain.Clip(plain.Line(name), 80) }

// lifted returns the fields that an exploded object's keys become, or the whole body's.
func lifted(f request.Field) []request.Field {
	if !f.Lifted && (f.In != openapi.InBody || f.Name != "") {
		return nil
	}
	var fields []request.Field
	for _, m := range f.Value.Fields() {
		fields = append(fields, request.Field{In: f.In, Name: m.Key, Value: m.Value})
	}
	return fields
}

func (j *judge) fields(fields []request.Field) {
	for _, f := range fields {
		j.field(f)
		j.only(f)
		if f.In == openapi.InBody && f.Name == "" && isPatch(f.Value) && j.tool.GuardsBodyFields() {
			j.refuse("body: a JSON Patch could change a field that the operator's profile guards; send the fields themselves")
		}
		if f.In == openapi.InBody && j.tool.IsReserved(f.In, f.Name) {
			j.refuse("%s: could change the request's method; leave it out", shown(f.Name))
		}
		for _, inner := range lifted(f) {
			switch {
			case j.tool.IsReserved(inner.In, inner.Name):
				j.refuse("%s: is the name of a credential or of a method override; leave it out", shown(inner.Name))
			case f.Lifted && j.tool.Hides(inner.Name):
				j.refuse(notAllowed, shown(inner.Name))
			case f.Lifted:
				j.field(inner)
				for _, sibling := range j.tool.Exploded(f.In) { // on the wire, the key could be any exploded object's
					j.field(request.Field{In: f.In, Name: sibling + "." + inner.Name, Value: inner.Value})
				}
				if slices.ContainsFunc(j.tool.Arguments, func(a tool.Argument) bool { return a.Key != f.Name && tool.Spells(inner.Name, a.Key) }) {
					j.only(inner)
				}
			}
		}
	}
}

const notAllowed = "%s: " + request.NotAllowed

func isPatch(body *jsontree.Node) bool {
	return slices.ContainsFunc(body.Items(), func(m jsontree.Member) bool { return m.Value.Get("op") != nil && m.Value.Get("path") != nil })
}

func (j *judge) field(f request.Field) {
	rules := &j.tool.Rules
	for i := range rules.Omit {
		if rule := &rules.Omit[i]; f.In != openapi.InPath {
			j.follow(rule, f, visitor{found: func(*jsontree.Node, bool) { j.refuse(notAllowed, rule.Name) }})
		}
	}
	for i := range rules.Fixed {
		rule := &rules.Fixed[i]
		changed := func() { j.refuse("%s: the operator's profile fixes its value; leave it out", rule.Name) }
		v := visitor{found: func(value *jsontree.Node, whole bool) {
			if !whole || !jsontree.Equal(value, rule.Value) && !slices.ContainsFunc(rule.Places, func(p tool.Place) bool { return jsontree.Equal(value, p.Value) }) {
				changed()
			}
		}}
		// Another spelling of an enclosing object, or a null for it, could take the fixed value's place.
		if slices.ContainsFunc(rule.Places, func(p tool.Place) bool { return p.In == f.In }) {
			v.missing, v.steady = changed, rule.Steady
		}
		j.follow(rule, f, v)
	}
	for i := range rules.Narrow {
		if rule := &rules.Narrow[i]; rule.Schema != nil {
			j.follow(rule, f, visitor{found: func(value *jsontree.Node, whole bool) { j.narrowed(rule, f, value, whole) }})
		}
	}
}

func (j *judge) narrowed(rule *tool.Rule, f request.Field, value *jsontree.Node, whole bool) {
	if !whole {
		j.refuse("%s: give it as one value", rule.Name)
		return
	}
	leniency := schema.AsParameter // outside JSON, 5 and "5" are the same text
	if f.In == openapi.InBody && j.isJSON {
		leniency = schema.Exact
	}
	_, faults := rule.Schema.Fit(rule.Name, value, leniency)
	for _, fault := range faults {
		j.refuse("%s", fault)
	}
}

// visitor hears of each value that a rule names; whole is false for a part of one, as in a[b].
// missing, if set, hears of each enclosing value that lacks it.
type visitor struct {
	found   func(value *jsontree.Node, whole bool)
	missing func()
	steady  int // see [tool.Rule]
}

func (j *judge) follow(rule *tool.Rule, f request.Field, v visitor) {
	relation, rest := rule.Reaches(f.In, f.Name)
	if relation != field.Apart {
		j.unsplit(f)
	}
	if relation == field.Above && len(rest) == len(rule.Path) && f.Name != "" {
		v.missing = nil
	}
	v.visit(relation, rest, f.Value)
}

// unsplit refuses a guarded value that a server would split into more than was judged.
func (j *judge) unsplit(f request.Field) {
	for _, m := range f.Value.Members() {
		if f.Separators != "" && strings.ContainsAny(m.Key+m.Value.Text(), f.Separators) {
			j.refuse("%s: its items cannot hold %q, which separates them", shown(f.Name), f.Separators)
		} else if f.Separators != "" && m.Value.IsContainer() {
			j.refuse("%s: its items cannot be arrays or objects", shown(f.Name))
		}
	}
}

func (v visitor) visit(relation field.Relation, rest field.Path, value *jsontree.Node) {
	switch relation {
	case field.Same, field.Within:
		v.found(value, relation == field.Same)
	case field.Above:
		v.descend(rest, value)
	}
}

func (v visitor) descend(path field.Path, value *jsontree.Node) {
	value = opened(value)
	holds := value.Kind() == jsontree.Array
	for _, m := range value.Members() {
		relation, rest := path.Enter(m.Key)
		inner := v
		if relation == field.Above && len(rest) == len(path) && value.Kind() == jsontree.Object {
			inner.missing = nil // an index, or no name at all: it may hold the field, but need not
		} else {
			holds = holds || relation != field.Apart
		}
		inner.visit(relation, rest, m.Value)
	}
	if !holds && v.missing != nil && len(path) <= v.steady {
		v.missing()
	}
}

// opened returns the JSON that a string holds, since many servers decode it, and any other value as it is.
func opened(value *jsontree.Node) *jsontree.Node {
	if value.Kind() == jsontree.String {
		if text := strings.TrimLeft(value.Text(), " \t\r\n\uFEFF"); text != "" && strings.ContainsAny(text[:1], `{["`) {
			if inner, err := jsontree.Parse([]byte(text), jsontree.MaxDepth); err == nil {
				return opened(inner)
			}
		}
	}
	return value
}

// only refuses what a list of only does not name. Fixed fields are the operator's own.
func (j *judge) only(f request.Field) {
	if f.In == openapi.InPath {
		return
	}
	for _, only := range j.tool.Rules.Only {
		only = slices.Concat(only, j.tool.Rules.Fixed)
		below, whole := tool.Allowed(only, f.In, f.Name)
		switch {
		case whole:
		case below == nil && f.Value.Kind() == jsontree.Object && (f.Lifted || f.Name == ""):
			for _, inner := range lifted(f) {
				below, whole := tool.Allowed(only, f.In, inner.Name)
				j.within(inner.Name, below, whole, inner.Value)
			}
		default:
			j.unsplit(f)
			j.within(f.Name, below, false, f.Value)
		}
	}
}

func (j *judge) within(name string, only []tool.Rule, whole bool, value *jsontree.Node) {
	if whole {
		return
	}
	if value = opened(value); only == nil || !value.IsContainer() {
		j.refuse(notAllowed, shown(strings.TrimPrefix(name, ".")))
		return
	}
	for _, m := range value.Members() {
		if value.Kind() == jsontree.Array {
			j.within(name, only, false, m.Value)
			continue
		}
		below, whole := tool.Allowed(only, "", m.Key)
		j.within(shown(name)+"."+m.Key, below, whole, m.Value)
	}
}
