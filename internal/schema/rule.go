package schema

import (
	"cmp"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// rule holds the keywords of one schema object that are enforced but never advertised.
type rule struct {
	node                                      *jsontree.Node
	not, condition, then, otherwise, contains *Schema
	names                                     *Schema
	dependents                                []Property
}

func isRuleKeyword(key string) bool {
	switch key {
	case "not", "if", "contains", "propertyNames", "dependentRequired", "dependentSchemas":
		return true
	}
	return false
}

func (set *Set) rule(src source) *rule {
	// What is no schema, or refers to nothing, allows any value; under "not" that would allow none.
	keyword := func(name string) *Schema {
		node := src.node.Get(name)
		if ref := node.Get("$ref"); ref != nil && src.file != nil {
			if _, _, err := src.file.Resolve(ref.Text()); err != nil {
				set.report(err)
				return nil
			}
		}
		if node.Kind() != jsontree.Object && node.Kind() != jsontree.Bool {
			return nil
		}
		return set.Schema(node, src.file)
	}
	r := &rule{node: src.node, not: keyword("not"), condition: keyword("if"), then: keyword("then"),
		otherwise: keyword("else"), contains: keyword("contains"), names: keyword("propertyNames")}
	for _, m := range src.node.Get("dependentSchemas").Fields() {
		r.dependents = append(r.dependents, Property{m.Key, set.Schema(m.Value, src.file)})
	}
	return r
}

// Conditional returns the properties that only a condition declares, or that only it or a variant requires.
func (s *Shape) Conditional() []Property {
	if s.Closed || s.rules == nil && s.Unions == nil {
		return nil
	}
	var branches []*Schema
	var needed []string
	for _, r := range s.rules {
		branches = append(branches, r.then, r.otherwise)
		for _, dependent := range r.dependents {
			branches = append(branches, dependent.Schema)
		}
		for _, m := range r.node.Get("dependentRequired").Fields() {
			needed = append(needed, m.Value.Texts()...)
		}
	}
	var found Shape
	for _, branch := range branches {
		needed = append(needed, branch.Shape().Required...)
		for _, p := range branch.Shape().Properties {
			if i := found.propertyIndex(p.Name); i >= 0 {
				found.Properties[i].Schema = Of(Shape{Unions: [][]*Schema{{found.Properties[i].Schema, p.Schema}}})
			} else if s.propertyIndex(p.Name) < 0 {
				found.addProperty(p)
			}
		}
	}
	for _, variant := range slices.Concat(s.Unions...) {
		if shape := variant.Shape(); shape.Properties == nil {
			needed = append(needed, shape.Required...)
		}
	}
	for _, name := range needed {
		if s.propertyIndex(name) < 0 && found.propertyIndex(name) < 0 {
			found.addProperty(Property{name, s.Additional})
		}
	}
	return found.Properties
}

func (r *rule) text(keyword string) later {
	return listed([]*jsontree.Node{r.node.Get(keyword)}, "", 300)
}

func (f *fitter) checkRules(s *Shape, value *jsontree.Node) {
	for _, r := range s.rules {
		if r.not != nil && f.passes(r.not, value) {
			f.fail("must not be %s", r.text("not"))
		}
		if r.condition != nil && f.passes(r.condition, value) {
			f.require(r.then, value)
		} else if r.condition != nil {
			f.require(r.otherwise, value)
		}
		if value.Kind() == jsontree.Array && r.contains != nil {
			f.checkContains(r, value)
		} else if value.Kind() == jsontree.Object {
			f.checkKeys(r, value)
		}
	}
}

func (f *fitter) require(s *Schema, value *jsontree.Node) { f.add(f.try(s, value, Exact).fault) }

func (f *fitter) checkContains(r *rule, array *jsontree.Node) {
	count := 0
	for _, item := range array.Items() {
		if f.passes(r.contains, item.Value) {
			count++
		}
	}
	found := jsontree.NewInt(count).Decimal()
	if least := cmp.Or(r.node.Get("minContains"), jsontree.NewInt(1)); least.Kind() == jsontree.Number && found.Compare(least.Decimal()) < 0 {
		f.fail("must have at least %s items that are %s", least, r.text("contains"))
	}
	if most := r.node.Get("maxContains"); most.Kind() == jsontree.Number && found.Compare(most.Decimal()) > 0 {
		f.fail("must have at most %s items that are %s", most, r.text("contains"))
	}
}

func (f *fitter) checkKeys(r *rule, object *jsontree.Node) {
	if r.names != nil {
		for _, m := range object.Fields() {
			f.at(step{m.Key, -1}, func() { f.require(r.names, jsontree.NewString(m.Key)) })
		}
	}
	needs := r.node.Get("dependentRequired").Fields()
	if needs == nil && r.dependents == nil {
		return
	}
	f.steps += len(needs) + len(r.dependents)
	find := object.Finder(len(object.Fields()))
	for _, dependent := range r.dependents {
		if find(dependent.Name) != nil {
			f.require(dependent.Schema, object)
		}
	}
	for _, m := range needs {
		if find(m.Key) == nil {
			continue
		}
		for _, needed := range m.Value.Texts() {
			if f.steps++; find(needed) == nil {
				f.at(step{needed, -1}, func() { f.fail("is required with %s", m.Key) })
			}
		}
	}
}
