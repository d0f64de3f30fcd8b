package redact_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/redact"
)

const gitHubDocument = "@octokit/openapi/generated/api.github.com.json"

type object = map[string]any

func readObject(t testing.TB, path string) object {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return decode[object](t, string(data))
}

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

// A reply is an example from a document.
type reply struct {
	value any
	hint  redact.Hint
}

func replyExamples(document object) []reply {
	var found []reply
	paths := dig[object](document, "paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, operation := range dig[object](paths[path]) {
			for _, response := range dig[object](operation, "responses") {
				response, _ := resolve(document, response)
				media := dig[object](response, "content", "application/json")
				hint := hintFor(document, media["schema"])
				for _, example := range dig[object](media, "examples") {
					example, _ := resolve(document, example)
					found = append(found, reply{example["value"], hint})
				}
				if media["example"] != nil {
					found = append(found, reply{media["example"], hint})
				}
			}
		}
	}
	return found
}

// removals cleans a reply and calls report with the key of each value that changed.
func removals(t testing.TB, r *redact.Redactor, example reply, report func(key string)) {
	t.Helper()
	cleaned, _ := r.Body(encode(t, example.value), "application/json", example.hint)
	var compare func(key string, before, after any)
	compare = func(key string, before, after any) {
		switch before := before.(type) {
		case object:
			for key, value := range before {
				compare(key, value, dig[any](after, key))
			}
		case []any:
			for i, item := range before {
				compare(key, item, after.([]any)[i])
			}
		default:
			if before != after {
				report(key)
			}
		}
	}
	compare("", example.value, decode[any](t, string(cleaned)))
}
