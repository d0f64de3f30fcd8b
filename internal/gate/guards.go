package gate

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// checkGuards holds one field of a request to omit, fixed and arguments.
func (j *judge) checkGuards(f request.Field) {
	j.checkNamedGuards(f)
	j.checkOmittedAtAnyDepth(f)
}

// checkNamedGuards applies the rules that follow a field's path from the top of the request.
func (j *judge) checkNamedGuards(f request.Field) {
	for i := range j.rules.Omit {
		j.checkOmitted(&j.rules.Omit[i], f)
	}
	for i := range j.rules.Fixed {
		j.checkFixed(&j.rules.Fixed[i], f)
	}
	for i := range j.rules.Narrow {
		j.checkBound(&j.rules.Narrow[i], f)
	}
}

// checkOmitted refuses a field that the agent may not set, and a patch that would erase it along with its parent.
func (j *judge) checkOmitted(rule *tool.Rule, f request.Field) {
	if f.In == openapi.InPath {
		return
	}
	v := visitor{field: func(*jsontree.Node, bool) { j.refuseField(rule.Name) }}
	if j.isPatch && f.In == openapi.InBody {
		v.parent = func(p parent) { j.checkParent(rule, f, p) }
	}
	j.follow(rule, f, v)
}

// checkOmittedAtAnyDepth refuses a plain name of omit inside other fields, as in the items of a batch.
func (j *judge) checkOmittedAtAnyDepth(f request.Field) {
	holdsAtAnyDepth := func(rule tool.Rule) bool { return rule.AnyDepth }
	if f.In == openapi.InPath || !slices.ContainsFunc(j.rules.Omit, holdsAtAnyDepth) {
		return
	}
	operators := j.fixedValuesIn(f)
	var check func(key string, value *jsontree.Node)
	check = func(key string, value *jsontree.Node) {
		if operators[value] {
			return
		}
		steps := field.Parse(key)
		for i := range j.rules.Omit {
			if rule := &j.rules.Omit[i]; rule.AnyDepth && rule.Path.OccursIn(steps) {
				j.refuseField(rule.Name)
			}
		}
		for _, m := range decoded(value).Members() {
			check(m.Key, m.Value)
		}
	}
	check(f.Name, f.Value)
	j.checkSeparatedKeys(f)
}

// checkSeparatedKeys refuses an object such as a,1,b,2 whose values would give a server further keys.
func (j *judge) checkSeparatedKeys(f request.Field) {
	if f.Value.Kind() == jsontree.Object {
		j.checkSeparators(f)
	}
}

// fixedValuesIn returns the values in a field of the request that are the operator's own.
func (j *judge) fixedValuesIn(f request.Field) map[*jsontree.Node]bool {
	fixed := map[*jsontree.Node]bool{}
	for i := range j.rules.Fixed {
		rule := &j.rules.Fixed[i]
		v := visitor{field: func(value *jsontree.Node, isWhole bool) { fixed[value] = isWhole && rule.IsFixedTo(value) }}
		j.follow(rule, f, v)
		if f.Spread {
			j.follow(rule, request.Field{In: f.In, Value: f.Value}, v)
		}
	}
	return fixed
}

// checkFixed refuses another value for a fixed field, and a parent that lacks the
// field, since a second spelling of that parent could take the place of the first.
func (j *judge) checkFixed(rule *tool.Rule, f request.Field) {
	refuse := func() { j.refuse("%s: the operator's profile fixes its value; leave it out", rule.Name) }
	j.follow(rule, f, visitor{
		field: func(value *jsontree.Node, isWhole bool) {
			if !isWhole || !rule.IsFixedTo(value) {
				refuse()
			}
		},
		parent: func(p parent) {
			if !p.hasChild && !p.isAboveArray {
				refuse()
				return
			}
			j.checkParent(rule, f, p)
		},
	})
}

// checkBound refuses a value that breaks the keywords of arguments, and anything that takes the value away.
func (j *judge) checkBound(rule *tool.Rule, f request.Field) {
	if rule.Bound == nil {
		return
	}
	j.follow(rule, f, visitor{
		field:  func(value *jsontree.Node, isWhole bool) { j.checkBoundedValue(rule, f, value, isWhole) },
		parent: func(p parent) { j.checkParent(rule, f, p) },
	})
}

func (j *judge) checkBoundedValue(rule *tool.Rule, f request.Field, value *jsontree.Node, isWhole bool) {
	if !isWhole {
		j.refuse("%s: give it as one value", rule.Name)
		return
	}
	if value.Kind() == jsontree.Null {
		// Null gives the field whatever value the API likes, which no bound has judged.
		if !rule.AllowsNull {
			j.refuse("%s: cannot be null, since the operator's profile bounds it%s; give a value",
				rule.Name, described(rule))
		}
		return
	}
	j.checkDirectives(rule, value)
	for _, item := range value.Items() {
		j.checkDirectives(rule, item.Value)
	}
	leniency := schema.AsParameter // Outside JSON, 5 and "5" are the same text.
	if f.In == openapi.InBody && j.isJSON {
		leniency = schema.Exact
	}
	_, faults := rule.Bound.Fit(rule.Name, value, leniency)
	for _, fault := range faults {
		j.refuse("%s", fault)
	}
}

// described returns the operator's own words on a guard, in brackets, or "".
func described(rule *tool.Rule) string {
	description := rule.Value.Get("description").Text()
	if description == "" {
		return ""
	}
	return " (" + description + ")"
}

// checkParent refuses a value above a guarded field that would remove the field without naming it.
// With spec.replicas at least 1, the patch {"spec":null} leaves a Deployment with no replicas.
func (j *judge) checkParent(rule *tool.Rule, f request.Field, p parent) {
	isInPatch := j.isPatch && f.In == openapi.InBody
	if p.value.Kind() == jsontree.Null || isInPatch && replacesObject(p) {
		j.refuse("%s: the operator's profile guards it, so what holds it cannot be null or replaced; "+
			"send only the fields to change", rule.Name)
	}
	j.checkDirectives(rule, p.value)
}

// replacesObject reports whether a patch puts something with no fields in the place of an object.
func replacesObject(p parent) bool {
	hasFields := p.value.Kind() == jsontree.Object || len(p.value.Items()) > 0
	return !hasFields && !p.isAboveArray
}

// checkDirectives refuses a key such as $patch at or above a guarded field, which could change it without naming it.
func (j *judge) checkDirectives(rule *tool.Rule, object *jsontree.Node) {
	for _, m := range object.Fields() {
		if field.IsDirective(m.Key, j.isPatch) {
			j.refuse("%s: could change %s, which the operator's profile guards; send the fields themselves",
				shown(m.Key), rule.Name)
		}
	}
}
