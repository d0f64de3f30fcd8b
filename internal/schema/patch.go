package schema

import (
	"slices"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// AsMergePatch returns the schema of a JSON Merge Patch (RFC 7396) to a value of s. In its objects,
// at any depth, every field may be null, which removes it, and none is required or has a default.
// An array is replaced whole, so its items stay as they are.
func (s *Schema) AsMergePatch() *Schema { return s.patch(false) }

// AsMergePatchField is [Schema.AsMergePatch] for a field of the patch, which may itself be null.
func (s *Schema) AsMergePatchField() *Schema { return s.patch(true) }

type patchKey struct {
	original *Schema
	isField  bool
}

// patch makes one schema for each original, and only when it is read, so that cycles stay cycles.
func (s *Schema) patch(isField bool) *Schema {
	if s == nil {
		return nil
	}
	fresh := &Schema{set: s.set, derive: func() *Shape { return s.Shape().patch(isField) }}
	stored, _ := s.set.patches.LoadOrStore(patchKey{s, isField}, fresh)
	patch, _ := stored.(*Schema)
	return patch
}

func (s *Shape) patch(isField bool) *Shape {
	p := s.clone()
	p.Nullable = s.Nullable || isField && !s.Never
	p.Default = nil
	p.Required = nil
	if s.Allows(Object) {
		// These speak of the whole object, of which a patch has only a part.
		p.assertions = nil
		p.Limits = slices.DeleteFunc(p.Limits, func(limit jsontree.Member) bool { return limit.Key == "minProperties" })
	}
	p.Properties = patchFields(s.Properties)
	p.PatternProperties = patchFields(s.PatternProperties)
	p.Additional = s.Additional.AsMergePatchField()
	for i, union := range s.Unions {
		p.Unions[i] = nil
		for _, variant := range union {
			p.Unions[i] = append(p.Unions[i], variant.AsMergePatch())
		}
	}
	if s.subtypes != nil {
		p.subtypes = sync.OnceValue(func() []subtype { return s.changedSubtypes((*Schema).AsMergePatch) })
	}
	p.indexProperties()
	return p
}

func patchFields(properties []Property) []Property {
	fields := slices.Clone(properties)
	for i := range fields {
		fields[i].Schema = fields[i].Schema.AsMergePatchField()
	}
	return fields
}

// jsonPatch describes what RFC 6902 allows.
const jsonPatch = `{"type":"array","items":{"type":"object","required":["op","path"],"properties":{
	"op":{"enum":["add","remove","replace","move","copy","test"]},
	"path":{"type":"string","description":"A JSON Pointer, such as /tags/0."},
	"from":{"type":"string"},
	"value":{}}}}`

// AsJSONPatch returns the schema of a JSON Patch (RFC 6902), given what a document says of one. It is an array
// whatever the document says. An operation's value may be null, and any JSON where a generator calls it an object.
func (s *Schema) AsJSONPatch() *Schema {
	shape := s.Simplified()
	isArray := slices.ContainsFunc(shape.Variants(), func(variant *Shape) bool { return variant.Types&Array != 0 })
	if !isArray {
		standard := *Standalone(jsontree.MustParse(jsonPatch)).Shape()
		standard.Description = shape.Description
		return Of(standard)
	}
	return s.Rewrite(func(operation *Shape) {
		if i := operation.propertyIndex("value"); i >= 0 {
			operation.Properties[i].Schema = patchValue(operation.Properties[i].Schema.Simplified())
		}
	})
}

func patchValue(declared *Shape) *Schema {
	if declared.Is(Object) && len(declared.Properties) == 0 {
		return Of(Shape{Description: declared.Description})
	}
	value := declared.clone()
	value.Nullable = true
	return Of(*value)
}
