package schema

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// assertions are the keywords of one schema object that are enforced but never advertised, since clients refuse them.
type assertions struct {
	node                       *jsontree.Node
	not                        *Schema
	condition, then, otherwise *Schema
	contains                   *Schema
	propertyNames              *Schema
	dependentSchemas           []Property
}

func isAssertion(keyword string) bool {
	switch keyword {
	case "not", "if", "contains", "propertyNames", "dependentRequired", "dependentSchemas":
		return true
	}
	return false
}

func (set *Set) readAssertions(src source) *assertions {
	a := &assertions{
		node:          src.node,
		not:           set.subschema(src, "not"),
		condition:     set.subschema(src, "if"),
		then:          set.subschema(src, "then"),
		otherwise:     set.subschema(src, "else"),
		contains:      set.subschema(src, "contains"),
		propertyNames: set.subschema(src, "propertyNames"),
	}
	for _, m := range src.node.Get("dependentSchemas").Fields() {
		a.dependentSchemas = append(a.dependentSchemas, Property{m.Key, set.Schema(m.Value, src.file)})
	}
	return a
}

// subschema returns nil for a keyword that is no schema or refers to nothing. Elsewhere
// such a one allows any value, which under "not" would allow none.
func (set *Set) subschema(src source, keyword string) *Schema {
	node := src.node.Get(keyword)
	if node.Kind() != jsontree.Object && node.Kind() != jsontree.Bool {
		return nil
	}
	ref := node.Get("$ref")
	if ref != nil && src.file != nil {
		if _, _, err := src.file.Resolve(ref.Text()); err != nil {
			set.report(err)
			return nil
		}
	}
	return set.Schema(node, src.file)
}

// Conditional returns the properties that only a condition declares, or that only it or a variant requires.
func (s *Shape) Conditional() []Property {
	if s.Closed || s.assertions == nil && s.Unions == nil {
		return nil
	}
	var branches []*Schema
	var needed []string
	for _, a := range s.assertions {
		branches = append(branches, a.then, a.otherwise)
		for _, dependent := range a.dependentSchemas {
			branches = append(branches, dependent.Schema)
		}
		for _, m := range a.node.Get("dependentRequired").Fields() {
			needed = append(needed, m.Value.Texts()...)
		}
	}
	var found Shape
	for _, branch := range branches {
		needed = append(needed, branch.Shape().Required...)
		for _, p := range branch.Shape().Properties {
			if s.propertyIndex(p.Name) < 0 {
				found.addAlternative(p)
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

// addAlternative adds a property, or lets one that is there have this schema too.
func (s *Shape) addAlternative(p Property) {
	i := s.propertyIndex(p.Name)
	if i < 0 {
		s.addProperty(p)
		return
	}
	s.Properties[i].Schema = Of(Shape{Unions: [][]*Schema{{s.Properties[i].Schema, p.Schema}}})
}

// source returns a keyword's value as the document writes it, for a message.
func (a *assertions) source(keyword string) lazyText {
	const longest = 300
	return listed([]*jsontree.Node{a.node.Get(keyword)}, "", longest)
}

func (f *fitter) checkAssertions(s *Shape, a *assertions, value *jsontree.Node) {
	if a.not != nil && f.passes(a.not, value) {
		f.fail("must not be %s%s", a.source("not"), s.why("not"))
	}
	if a.condition != nil {
		branch := a.otherwise
		if f.passes(a.condition, value) {
			branch = a.then
		}
		f.require(branch, value)
	}
	if value.Kind() == jsontree.Array && a.contains != nil {
		f.checkContains(a, value)
	}
	if value.Kind() == jsontree.Object {
		f.checkPropertyNames(a, value)
		f.checkDependents(a, value)
	}
}

// require records the first fault of a value that must fit a schema as it is.
func (f *fitter) require(s *Schema, value *jsontree.Node) { f.add(f.try(s, value, Exact).fault) }

func (f *fitter) checkContains(a *assertions, array *jsontree.Node) {
	count := 0
	for _, item := range array.Items() {
		if f.passes(a.contains, item.Value) {
			count++
		}
	}
	least := a.node.Get("minContains")
	if least == nil {
		least = jsontree.NewInt(1)
	}
	if least.Kind() == jsontree.Number && compareCount(count, least) < 0 {
		f.fail("must have at least %s items that are %s", least, a.source("contains"))
	}
	most := a.node.Get("maxContains")
	if most.Kind() == jsontree.Number && compareCount(count, most) > 0 {
		f.fail("must have at most %s items that are %s", most, a.source("contains"))
	}
}

func (f *fitter) checkPropertyNames(a *assertions, object *jsontree.Node) {
	if a.propertyNames == nil {
		return
	}
	for _, m := range object.Fields() {
		f.work.enter(fieldStep(m.Key))
		f.require(a.propertyNames, jsontree.NewString(m.Key))
		f.work.leave()
	}
}

// checkDependents checks what the presence of one field asks of the others.
func (f *fitter) checkDependents(a *assertions, object *jsontree.Node) {
	dependentRequired := a.node.Get("dependentRequired").Fields()
	if dependentRequired == nil && a.dependentSchemas == nil {
		return
	}
	f.work.steps += len(dependentRequired) + len(a.dependentSchemas)
	find := object.Finder(len(object.Fields()))
	for _, dependent := range a.dependentSchemas {
		if find(dependent.Name) != nil {
			f.require(dependent.Schema, object)
		}
	}
	for _, m := range dependentRequired {
		if find(m.Key) == nil {
			continue
		}
		for _, needed := range m.Value.Texts() {
			f.work.steps++
			if find(needed) == nil {
				f.failAt(needed, "is required with %s", m.Key)
			}
		}
	}
}
