package redact_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

type object = map[string]any

func decode[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.200s", err, text)
	}
	return value
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// dig returns the value at a path of keys, or nil.
func dig[T any](value any, path ...string) T {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	found, _ := value.(T)
	return found
}

// resolve follows a $ref, and returns the name that it ends in.
func resolve(document object, value any) (object, string) {
	ref := dig[string](value, "$ref")
	if ref == "" {
		return dig[object](value), ""
	}
	path := strings.Split(ref, "/")[1:]
	return dig[object](document, path...), path[len(path)-1]
}

// A schemaHint reads a schema, its references and its branches.
type schemaHint struct {
	document object
	schemas  []object
	names    []string
}

func hintFor(document object, schemas ...any) redact.Hint {
	h := &schemaHint{document: document}
	for i := 0; i < len(schemas) && i < 100; i++ {
		schema, name := resolve(document, schemas[i])
		if name != "" {
			h.names = append(h.names, name)
		}
		if schema != nil {
			h.schemas = append(h.schemas, schema)
			schemas = slices.Concat(schemas, dig[[]any](schema, "allOf"), dig[[]any](schema, "oneOf"), dig[[]any](schema, "anyOf"))
		}
	}
	if len(h.schemas) == 0 && len(h.names) == 0 {
		return nil
	}
	return h
}

func (h *schemaHint) Names() []string               { return h.names }
func (h *schemaHint) Item() redact.Hint             { return h.below("items") }
func (h *schemaHint) Field(name []byte) redact.Hint { return h.below("properties", string(name)) }

func (h *schemaHint) Secret() bool {
	return slices.ContainsFunc(h.schemas, func(s object) bool { return s["format"] == "password" || s["writeOnly"] == true })
}

func (h *schemaHint) below(path ...string) redact.Hint {
	var found []any
	for _, schema := range h.schemas {
		found = append(found, dig[any](schema, path...))
	}
	return hintFor(h.document, found...)
}
