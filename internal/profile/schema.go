package profile

import (
	"reflect"
	"strings"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// JSONSchema returns the format's JSON Schema, for editors.
func JSONSchema() *jsontree.Node {
	root := jsontree.MustParse(`{
		"$schema": "https://json-schema.org/draft/2020-12/schema",
		"title": "toolgate profile",
		"patternProperties": {"^(x-|\\$schema$)": {}}
	}`)
	for _, m := range schemaOf(reflect.TypeFor[Profile](), "").Members() {
		root.Set(m.Key, m.Value)
	}
	return root
}

// schemaOf describes one setting. Any single value may be a string, since it may come from a variable.
func schemaOf(t reflect.Type, tag reflect.StructTag) *jsontree.Node {
	switch t {
	case reflect.TypeFor[Switch]():
		return mapOf(mapOf(jsontree.MustParse(`{"$ref":"#"}`), `"object"`), `"object"`)
	case reflect.TypeFor[*jsontree.Node]():
		if tag.Get("type") == "number" {
			return ofType(`["number","string"]`)
		}
		return ofType(`"object"`)
	case reflect.TypeFor[Route](), reflect.TypeFor[time.Duration]():
		return ofType(`"string"`)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case reflect.Bool:
		return ofType(`["boolean","string"]`)
	case reflect.String:
		return textSchema(tag.Get("enum"))
	case reflect.Slice:
		list := ofType(`["array","string","null"]`)
		list.Set("items", schemaOf(t.Elem(), ""))
		return list
	case reflect.Map:
		return mapOf(schemaOf(t.Elem(), ""), `["object","null"]`)
	case reflect.Struct:
		return structSchema(formatOf(t))
	}
	return ofType(`["integer","string"]`)
}

func ofType(types string) *jsontree.Node { return jsontree.MustParse(`{"type":` + types + `}`) }

func mapOf(values *jsontree.Node, types string) *jsontree.Node {
	object := ofType(types)
	object.Set("additionalProperties", values)
	return object
}

func textSchema(choices string) *jsontree.Node {
	if choices == "" {
		return ofType(`["string","number","boolean"]`)
	}
	listed := jsontree.NewObject()
	listed.Set("enum", jsontree.NewTexts(strings.Split(choices, ",")))
	variable := jsontree.MustParse(`{"type":"string","pattern":"\\$\\{"}`)
	return jsontree.NewObject(jsontree.Member{Key: "anyOf", Value: jsontree.NewArray(listed, variable)})
}

func structSchema(f format) *jsontree.Node {
	properties := jsontree.NewObject()
	for i, key := range f.keys {
		property := schemaOf(f.fields[i].Type, f.fields[i].Tag)
		property.Set("description", jsontree.NewString(f.fields[i].Tag.Get("doc")))
		properties.Set(key, property)
	}
	object := mapOf(jsontree.NewBool(false), `["object","null"]`)
	object.Set("properties", properties)
	return object
}
