package gate

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// checkOnly refuses what a list of only does not name. The path's values and the fixed fields need not be listed.
func (j *judge) checkOnly(f request.Field) {
	if f.In == openapi.InPath {
		return
	}
	for _, only := range j.rules.Only {
		allowed := slices.Concat(only, j.rules.Fixed)
		inside, all := tool.OnlyAllows(allowed, f.In, f.Name)
		if all {
			continue
		}
		// An object whose keys are sent without its name need not be listed itself.
		isSentByKeys := (f.Spread || isWholeBody(f)) && f.Value.Kind() == jsontree.Object
		if inside == nil && isSentByKeys {
			for _, key := range keysAsFields(f) {
				j.checkListed(allowed, key, key.Name)
			}
			continue
		}
		j.checkSeparators(f)
		j.checkInside(inside, f.Value, f.Name)
	}
}

// checkListed refuses all of a field that the rules do not allow. Name is the field's whole name, for messages.
func (j *judge) checkListed(allowed []tool.Rule, f request.Field, name string) {
	if inside, all := tool.OnlyAllows(allowed, f.In, f.Name); !all {
		j.checkInside(inside, f.Value, name)
	}
}

// checkInside judges a value of which only some fields are allowed, or with no rules nothing.
func (j *judge) checkInside(allowed []tool.Rule, value *jsontree.Node, name string) {
	value = decoded(value)
	if allowed == nil || !value.IsContainer() {
		j.refuseField(strings.TrimPrefix(name, "."))
		return
	}
	for _, item := range value.Items() {
		j.checkInside(allowed, item.Value, name)
	}
	for _, m := range value.Fields() {
		j.checkListed(allowed, request.Field{Name: m.Key, Value: m.Value}, shown(name)+"."+m.Key)
	}
}
