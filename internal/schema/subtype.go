package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// subtype is one of the forms that a discriminator chooses among.
type subtype struct {
	// tag is the value of the discriminator's property that chooses it.
	tag string
	// added is an object of the fields that the subtype has beyond its parent's.
	added *Schema
}

// tagged is a schema object, with the discriminator's value for it.
type tagged struct {
	tag    string
	source source
}

// Subtypes returns the schemas that a discriminator can choose: those of its
// mapping, and the components that extend this one through allOf.
func (s *Shape) Subtypes() []*Schema {
	parents := s.discriminators
	if s.Derived && s.component.node != nil {
		parents = append(slices.Clip(parents), s.component)
	}
	var subtypes []*Schema
	var seen map[*jsontree.Node]bool
	for _, parent := range parents {
		for _, choice := range s.set.choices(parent) {
			if !seen[choice.source.node] {
				put(&seen, choice.source.node, true)
				subtypes = append(subtypes, s.set.Schema(choice.source.node, choice.source.file))
			}
		}
	}
	return subtypes
}

// choices returns what a parent's mapping names, and then its other descendants under their own names.
func (set *Set) choices(parent source) []tagged {
	choices := mapping(parent)
	isMapped := map[*jsontree.Node]bool{}
	for _, choice := range choices {
		isMapped[choice.source.node] = true
	}
	children := set.childrenIn(parent.file)
	seen := map[*jsontree.Node]bool{parent.node: true}
	queue := []*jsontree.Node{parent.node}
	for i := 0; i < len(queue); i++ {
		for _, child := range children[queue[i]] {
			if seen[child.Value] {
				continue
			}
			seen[child.Value] = true
			queue = append(queue, child.Value)
			if !isMapped[child.Value] {
				choices = append(choices, tagged{ownTag(child.Value, child.Key), source{node: child.Value, file: parent.file}})
			}
		}
	}
	return choices
}

// mapping returns the entries of a discriminator's mapping that can be followed.
func mapping(parent source) []tagged {
	written := parent.node.Get("discriminator", "mapping").Fields()
	entries := make([]tagged, 0, len(written))
	for _, m := range written {
		ref := m.Value.Text()
		if !strings.ContainsAny(ref, "#/") {
			ref = "#/components/schemas/" + ref
		}
		if target, file, err := parent.file.Resolve(ref); err == nil {
			entries = append(entries, tagged{m.Key, source{node: target, file: file}})
		}
	}
	return entries
}

// ownTag returns the tag of a component that no mapping names.
// Swagger 2.0 has no mapping, so generators add their own key.
func ownTag(component *jsontree.Node, name string) string {
	return cmp.Or(component.Get("x-ms-discriminator-value").Text(), component.Get("x-discriminator-value").Text(), name)
}

// family maps each schema object to the components, by name, that have it in their allOf.
type family map[*jsontree.Node][]jsontree.Member

func (set *Set) childrenIn(file File) family {
	cached, _ := set.children.Load(file)
	if known, ok := cached.(family); ok {
		return known
	}
	children := family{}
	for _, section := range []string{"#/components/schemas", "#/definitions"} {
		components, _, _ := file.Resolve(section) // a document has at most one of them
		for _, component := range components.Fields() {
			for _, part := range component.Value.Get("allOf").Items() {
				if ref := part.Value.Get("$ref"); ref != nil {
					parent, _, _ := file.Resolve(ref.Text())
					children[parent] = append(children[parent], component)
				}
			}
		}
	}
	set.children.Store(file, children)
	return children
}

// tagName returns the name of the discriminator's property, or "" if the shape has no discriminator of its own.
func (s *Shape) tagName() string {
	if s.discriminators == nil {
		return ""
	}
	discriminator := s.discriminators[0].node.Get("discriminator")
	// In Swagger 2.0 the discriminator is the name itself.
	return cmp.Or(discriminator.Get("propertyName").Text(), discriminator.Text())
}

// readSubtypes returns none for the root of a whole API's types, since no model is helped by a list of those.
func (s *Shape) readSubtypes() []subtype {
	const mostSubtypes = 300
	parent := s.discriminators[0]
	choices := s.set.choices(parent)
	if len(choices) == 0 || len(choices) > mostSubtypes || s.tagName() == "" {
		return nil
	}
	// Without a mapping, the parent's own name is a tag too.
	if len(mapping(parent)) == 0 && len(s.Names) > 0 {
		choices = append(choices, tagged{ownTag(parent.node, s.Names[0]), parent})
	}
	inherited := setOf(s.Required)
	var subtypes []subtype
	for _, choice := range choices {
		whole := s.set.Schema(choice.source.node, choice.source.file).Shape()
		added := Shape{Types: Object, set: s.set}
		for _, p := range whole.Properties {
			if s.propertyIndex(p.Name) < 0 && p.Name != s.tagName() {
				added.Properties = append(added.Properties, p)
			}
		}
		for _, name := range whole.Required {
			if !inherited[name] {
				added.Required = append(added.Required, name)
			}
		}
		subtypes = append(subtypes, subtype{tag: choice.tag, added: Of(added)})
	}
	return subtypes
}

// changedSubtypes returns the shape's subtypes with a change made to what each adds.
func (s *Shape) changedSubtypes(change func(added *Schema) *Schema) []subtype {
	changed := slices.Clone(s.subtypes())
	for i := range changed {
		changed[i].added = change(changed[i].added)
	}
	return changed
}

// offeredSubtypes returns the subtypes whose tags the discriminator's property allows.
func (s *Shape) offeredSubtypes() []subtype {
	if s.subtypes == nil {
		return nil
	}
	property, _ := s.Property(s.tagName())
	allowed := property.Shape().Enum
	if allowed == nil {
		return s.subtypes()
	}
	return slices.DeleteFunc(slices.Clone(s.subtypes()), func(sub subtype) bool {
		return !slices.ContainsFunc(allowed, func(value *jsontree.Node) bool { return value.Text() == sub.tag })
	})
}

// variantOf returns a subtype as a variant of its parent: its tag, and the fields that it adds.
func (s *Shape) variantOf(sub subtype) *Shape {
	property, _ := s.Property(s.tagName())
	tag := Shape{Enum: retype([]*jsontree.Node{jsontree.NewString(sub.tag)}, property.Shape())}
	tag.Types = typeOf(tag.Enum[0])
	variant := *sub.added.Shape()
	variant.Properties = slices.Concat([]Property{{s.tagName(), Of(tag)}}, variant.Properties)
	variant.byName = nil
	variant.indexProperties()
	return &variant
}

// variantTags returns the first tag that the discriminator's mapping gives to each schema object.
func (s *Shape) variantTags() map[*jsontree.Node]string {
	if s.discriminators == nil {
		return nil
	}
	tags := map[*jsontree.Node]string{}
	for _, entry := range slices.Backward(mapping(s.discriminators[0])) {
		tags[entry.source.node] = entry.tag
	}
	return tags
}

// tagOf returns the tag that chooses one of a union's variants, or "" if there is none or the variant says it itself.
func (s *Shape) tagOf(variant *Shape, mapped map[*jsontree.Node]string) string {
	component := variant.component.node
	if s.tagName() == "" || component == nil {
		return ""
	}
	property, _ := variant.Property(s.tagName())
	allowed := property.Shape().Enum
	if len(allowed) == 1 {
		return ""
	}
	if tag, isMapped := mapped[component]; isMapped {
		return tag
	}
	if allowed != nil {
		return "" // the component's name need not be among them
	}
	return ownTag(component, variant.Names[0])
}

// asSubtype returns the shape with the fields of the subtype that an object names, if it names one.
func (f *fitter) asSubtype(s *Shape, object *jsontree.Node) *Shape {
	if s.subtypes == nil {
		return s
	}
	tag := object.Get(s.tagName()).Text()
	i := slices.IndexFunc(s.subtypes(), func(sub subtype) bool { return sub.tag == tag })
	if i < 0 {
		return s
	}
	added := s.subtypes()[i].added
	key := extension{parent: s, added: added}
	if f.work.extended[key] == nil {
		extended := s.clone()
		extended.Properties = append(extended.Properties, added.Shape().Properties...)
		extended.Required = append(extended.Required, added.Shape().Required...)
		extended.indexProperties()
		put(&f.work.extended, key, extended)
	}
	return f.work.extended[key]
}

// extension is a parent together with one of its subtypes.
type extension struct {
	parent *Shape
	added  *Schema
}
