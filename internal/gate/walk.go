package gate

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// A visitor hears of what a request holds on the way to a rule's field.
type visitor struct {
	// field hears of each value of the field. isWhole is false for a part of one, as in limit[max].
	field func(value *jsontree.Node, isWhole bool)
	// parent, if set, hears of each value above the field.
	parent func(parent)
}

// parent is a value above a guarded field, as spec is above spec.replicas.
type parent struct {
	value *jsontree.Node
	// hasChild says that it has the next step towards the field.
	hasChild bool
	// isAboveArray says that the document declares an array between it and the field, or declares it as one.
	isAboveArray bool
}

// follow shows the visitor all that one field of the request holds of a rule's field, in any spelling.
func (j *judge) follow(rule *tool.Rule, f request.Field, v visitor) {
	relation, rest := rule.Reaches(f.In, f.Name)
	if relation == field.Apart {
		return
	}
	j.checkSeparators(f)
	// A key such as 0 may hold the field, but is no parent of it. Nor is a body, of a field that belongs in the query.
	isIndex := f.Name != "" && len(rest) == len(rule.Path)
	if isIndex || !rule.HasPlaceIn(f.In) {
		v.parent = nil
	}
	v.visit(rule, relation, rest, f.Value)
}

// visit goes on from a value that stands in a relation to the field, with the rest of the field's path.
func (v visitor) visit(rule *tool.Rule, relation field.Relation, rest field.Path, value *jsontree.Node) {
	if relation == field.Apart {
		return
	}
	if relation.SetsField() {
		v.field(value, relation == field.Same)
		return
	}
	value = decoded(value)
	hasChild := value.Kind() == jsontree.Array
	for _, m := range value.Members() {
		childRelation, childRest := rest.Enter(m.Key)
		isIndex := value.Kind() == jsontree.Object && childRelation == field.Above && len(childRest) == len(rest)
		if isIndex {
			visitor{field: v.field}.visit(rule, childRelation, childRest, m.Value)
			continue
		}
		hasChild = hasChild || childRelation != field.Apart
		v.visit(rule, childRelation, childRest, m.Value)
	}
	if v.parent != nil {
		v.parent(parent{value: value, hasChild: hasChild, isAboveArray: len(rest) > rule.StepsPastArrays})
	}
}

// decoded returns the JSON that a string holds, since many servers decode it, and any other value as it is.
func decoded(value *jsontree.Node) *jsontree.Node {
	for value.Kind() == jsontree.String {
		text := strings.TrimLeft(value.Text(), " \t\r\n\uFEFF")
		if text == "" || !strings.ContainsAny(text[:1], `{["`) {
			break
		}
		inner, err := jsontree.Parse([]byte(text), jsontree.MaxDepth)
		if err != nil {
			break
		}
		value = inner
	}
	return value
}
