package policy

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

// A spellingCheck finds what a server could read in a request that a program would not see there. A program
// looks for one exact key, but many servers take AMOUNT, amount[] or a query's amount for the body's amount.
type spellingCheck struct {
	mentions *mentions
	// declared caches the names of each schema's properties, since the items of an array share them.
	declared map[*schema.Schema][]name
	reasons  []string
}

// ambiguities returns why the programs cannot judge a request, or nil if they can.
func (p *Policy) ambiguities(r *request.Request) []string {
	c := spellingCheck{mentions: &p.mentions, declared: map[*schema.Schema][]name{}}
	for _, f := range r.Fields {
		c.checkSeparators(f)
		if f.Spread {
			c.checkSpreadKeys(r, f)
		}
		if f.In != openapi.InBody && f.Value.IsContainer() {
			c.checkValue(parameterSchema(r.Tool, f), f.Value)
		}
	}
	if r.Body != nil {
		c.checkValue(r.Form.Schema, r.Body)
		c.checkBodyAgainstQuery(r)
	}
	if r.Body != nil && (r.Tool.Operation.Method == "PATCH" || r.Form.IsMergePatch()) {
		for _, path := range p.judgedInBody {
			c.checkRemoval(inBody, r.Body, path)
		}
	}
	return c.reasons
}

func parameterSchema(t *tool.Tool, f request.Field) *schema.Schema {
	for _, p := range t.Inputs.Parameters {
		if p.In == f.In && p.Name == f.Name {
			return p.Schema
		}
	}
	return nil
}

func (c *spellingCheck) refuse(key, format string, args ...any) {
	const longestKey = 80
	if len(c.reasons) >= schema.MostFaults {
		return
	}
	shown := plain.Clip(plain.Line(key), longestKey)
	c.reasons = append(c.reasons, shown+": "+fmt.Sprintf(format, args...))
}

// refuseSpellings refuses a key that a server could take for one of the names.
func (c *spellingCheck) refuseSpellings(key string, names []name) {
	steps := field.Parse(key)
	for _, n := range names {
		if n.path.IsSetByPath(steps) {
			c.refuse(key, "the API may read this as %s, which the operator's rules judge; "+
				"give it there, under that name", n.spelt)
			return
		}
	}
}

// checkValue refuses, at any depth, another spelling of a field that the document declares or a program names.
func (c *spellingCheck) checkValue(s *schema.Schema, value *jsontree.Node) {
	for _, item := range value.Items() {
		c.checkValue(itemsOf(s), item.Value)
	}
	for _, m := range value.Fields() {
		property, isDeclared := propertyOf(s, m.Key)
		if !isDeclared && !c.mentions.has(m.Key) {
			if c.declared[s] == nil {
				c.declared[s] = namesOf(s)
			}
			c.refuseSpellings(m.Key, c.declared[s])
			c.refuseSpellings(m.Key, c.mentions.names)
			c.checkEmptyKey(m)
		}
		c.checkValue(property, m.Value)
	}
}

// checkEmptyKey refuses a key such as [] around an object, which some servers read as if it were not there.
func (c *spellingCheck) checkEmptyKey(m jsontree.Member) {
	if m.Value.IsContainer() && field.Parse(m.Key) == nil {
		c.refuse(m.Key, "the operator's rules cannot judge what a key with no name holds; name it")
	}
}

func itemsOf(s *schema.Schema) *schema.Schema {
	for _, variant := range s.Shape().Variants() {
		if variant.Items != nil {
			return variant.Items
		}
	}
	return nil
}

func propertyOf(s *schema.Schema, key string) (*schema.Schema, bool) {
	shape := s.Shape()
	if property, isDeclared := shape.Property(key); isDeclared {
		return property, true
	}
	for _, variant := range shape.Variants() {
		if property, isDeclared := variant.Property(key); isDeclared {
			return property, true
		}
	}
	return shape.Additional, false
}

func namesOf(s *schema.Schema) []name {
	names := []name{}
	for _, p := range tool.PropertiesOf(s) {
		names = append(names, nameOf(p.Name))
	}
	return names
}

// checkSpreadKeys refuses a key of an object that, sent as a parameter of its own, could stand for another field.
func (c *spellingCheck) checkSpreadKeys(r *request.Request, f request.Field) {
	others := c.mentions.atTopOf(inBody)
	if f.In == openapi.InBody {
		others = slices.Concat(others, c.mentions.atTopOf(inQuery), namesOf(r.Form.Schema))
	}
	for _, p := range r.Tool.Inputs.Parameters {
		if p.In != openapi.InHeader && (p.In != f.In || p.Name != f.Name) {
			others = append(others, nameOf(p.Name))
		}
	}
	// Two objects with the same key give the server two values, of which the programs see one.
	for _, sibling := range r.Fields {
		if sibling.Value == f.Value {
			continue
		}
		for _, m := range spreadKeys(sibling) {
			if c.mentions.has(m.Key) {
				others = append(others, nameOf(m.Key))
			}
		}
	}
	for _, m := range f.Value.Fields() {
		c.refuseSpellings(m.Key, others)
	}
}

// checkBodyAgainstQuery refuses an undeclared body field with the name of a
// query parameter that a program reads, since many servers merge the two.
func (c *spellingCheck) checkBodyAgainstQuery(r *request.Request) {
	inTheQuery := c.mentions.atTopOf(inQuery)
	if inTheQuery == nil {
		return
	}
	for _, m := range r.Body.Fields() {
		if _, isDeclared := propertyOf(r.Form.Schema, m.Key); !isDeclared {
			c.refuseSpellings(m.Key, inTheQuery)
		}
	}
}

// checkRemoval refuses a patch that removes the field at a path, by a null or by a directive such as $patch
// at or above it. To a program that looks like a patch which leaves the field alone.
func (c *spellingCheck) checkRemoval(key string, value *jsontree.Node, path []string) {
	const advice = "could remove a field that the operator's rules judge; send the values themselves"
	if value.Kind() == jsontree.Null && !slices.Contains(c.mentions.tested, key) {
		c.refuse(key, "null "+advice)
	}
	for _, item := range value.Items() {
		c.checkRemoval(key, item.Value, path)
	}
	for _, m := range value.Fields() {
		switch {
		case len(path) > 0 && m.Key == path[0]:
			c.checkRemoval(m.Key, m.Value, path[1:])
		case field.IsDirective(m.Key, true):
			c.refuse(m.Key, advice)
		}
	}
}

// checkSeparators refuses a list or object that a server would split into more items than the programs see.
func (c *spellingCheck) checkSeparators(f request.Field) {
	if f.Separators == "" {
		return
	}
	for _, m := range f.Value.Members() {
		if m.Value.IsContainer() || strings.ContainsAny(m.Key+m.Value.Text(), f.Separators) {
			c.refuse(f.Name, "its items must be single values without %q, which separates them", f.Separators)
			return
		}
	}
}
