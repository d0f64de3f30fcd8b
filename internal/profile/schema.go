package profile

import (
	"reflect"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// JSONSchema returns the format's JSON Schema, for editors.
func JSONSchema() *jsontree.Node {
	root := jsontree.MustParse(`{"$schema":"https://json-schema.org/draft/2020-12/schema","title":"toolgate profile","patternProperties":{"^(x-|\\$schema$)":{}}}`)
	for _, m := range schemaOf(reflect.TypeFor[Profile](), "").Members() {
		root.Set(m.Key, m.Value)
	}
	return root
}

func schemaOf(t reflect.Type, tag reflect.StructTag) *jsontree.Node {
	switch t {
	case reflect.TypeFor[Switch]():
		return jsontree.MustParse(`{"type":"object","additionalProperties":{"type":"object","additionalProperties":{"$ref":"#"}}}`)
	case reflect.TypeFor[*jsontree.Node]():
		return jsontree.MustParse(`{"type":"object"}`)
	case reflect.TypeFor[Route](), reflect.TypeFor[time.Duration]():
		return jsontree.MustParse(`{"type":"string"}`)
	}
	// Any value may be a string, since it may come from a variable.
	s := jsontree.MustParse(`{"type":["integer","string"]}`)
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case reflect.Bool:
		s = jsontree.MustParse(`{"type":["boolean","string"]}`)
	case reflect.String:
		s = jsontree.MustParse(`{"type":["string","number","boolean"]}`)
		if values := tag.Get("enum"); values != "" {
			s = jsontree.MustParse(`{"anyOf":[{"enum":["` + strings.ReplaceAll(values, ",", `","`) + `"]},{"type":"string","pattern":"\\$\\{"}]}`)
		}
	case reflect.Slice:
		s = jsontree.MustParse(`{"type":["array","string","null"]}`)
		s.Set("items", schemaOf(t.Elem(), ""))
	case reflect.Map:
		s = jsontree.MustParse(`{"type":["object","null"]}`)
		s.Set("additionalProperties", schemaOf(t.Elem(), ""))
	case reflect.Struct:
		s = jsontree.MustParse(`{"type":["object","null"],"additionalProperties":false,"properties":{}}`)
		f := formatOf(t)
		for i, key := range f.keys {
			property := schemaOf(f.fields[i].Type, f.fields[i].Tag)
			property.Set("description", jsontree.NewString(f.fields[i].Tag.Get("doc")))
			s.Get("properties").Set(key, property)
		}
	}
	return s
}
