package gate

import (
	"net/url"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/field"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// mostParameters is how many parameters of a query or a form Express and PHP read. They ignore the rest.
const mostParameters = 1000

// checkRequired refuses a request that lacks a field whose absence would get around its bound: without its
// filter, a DELETE means everything. Only the document's own spelling counts, since a strict server knows no other.
func (j *judge) checkRequired(r *request.Request) {
	for i := range j.rules.Narrow {
		rule := &j.rules.Narrow[i]
		for _, place := range rule.RequiredAt {
			if !j.isGiven(rule, place, r.ValueHolding(place), place.Keys) {
				j.refuse("%s: is required by the operator's profile%s; give a value", rule.Name, described(rule))
			}
		}
	}
}

// isGiven reports whether a value has something at the keys. In an array, each item must.
func (j *judge) isGiven(rule *tool.Rule, place tool.Place, value *jsontree.Node, keys []string) bool {
	if len(keys) == 0 {
		return j.isValue(rule, place, value)
	}
	if value.Kind() == jsontree.Object {
		return j.isGiven(rule, place, value.Get(keys[0]), keys[1:])
	}
	items := value.Items()
	if len(items) == 0 { // Nothing is in order only if the field belongs to the items of an array, which then has none.
		return place.HasArrayFrom(len(place.Keys) - len(keys))
	}
	for _, item := range items {
		if !j.isGiven(rule, place, item.Value, keys) {
			return false
		}
	}
	return true
}

// isValue reports whether a server gets something of a value. Outside JSON, an empty one is written as nothing.
func (j *judge) isValue(rule *tool.Rule, place tool.Place, value *jsontree.Node) bool {
	if value == nil {
		return false
	}
	if place.In == openapi.InBody && j.isJSON {
		return value.Kind() != jsontree.Null || rule.AllowsNull
	}
	return !isBlank(value)
}

func isBlank(value *jsontree.Node) bool {
	for _, m := range value.Members() {
		if !isBlank(m.Value) {
			return false
		}
	}
	return value.IsContainer() || value.Kind() == jsontree.Null || strings.TrimSpace(value.Text()) == ""
}

// checkParameterCount refuses a request in which a fixed or required field comes after so many others that a server
// may not read it. Such fields are written first, so this is left for those that lie inside a large object.
func (j *judge) checkParameterCount(r *request.Request) {
	for place := range j.rules.MustArrive {
		isLate := false
		switch {
		case place.In == openapi.InQuery:
			isLate = isLateInQuery(r.Query, place)
		case place.In == openapi.InBody && r.Form.IsForm():
			isLate = isLateInForm(r, place)
		}
		if isLate {
			j.refuse("the request has over %d parameters, so the API may not read %s, which the operator's profile needs; "+
				"send fewer in one call", mostParameters, shown(place.Name()))
		}
	}
}

func isLateInQuery(query string, place tool.Place) bool {
	if strings.Count(query, "&") < mostParameters {
		return false
	}
	path := field.Parse(place.Name())
	unread := strings.Split(query, "&")[mostParameters:]
	for _, pair := range unread {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped)
		if path.IsSetBy(name) {
			return true
		}
	}
	return false
}

// isLateInForm counts the values of the fields that are written first, of which the place is one.
func isLateInForm(r *request.Request, place tool.Place) bool {
	count := 0
	for _, m := range r.Body.Fields() {
		if r.Tool.SendsFirst(place.In, m.Key) {
			count += countValues(m.Value)
		}
	}
	return count > mostParameters
}

func countValues(value *jsontree.Node) int {
	if !value.IsContainer() {
		return 1
	}
	count := 0
	for _, m := range value.Members() {
		count += countValues(m.Value)
	}
	return count
}
