//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	acceptedToolName     = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)
	acceptedArgumentName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

// listedTool is a tool as `toolgate tools --json` prints it.
type listedTool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// clientFaults returns the reasons for which a client or a model's API would refuse the tool.
func (l listedTool) clientFaults() []string {
	var faults clientFaults
	faults.unless(acceptedToolName.MatchString(l.Name), "its name is not accepted")
	length := utf8.RuneCountInString(l.Description)
	faults.unless(length > 0 && length <= 1024, "its description has %d characters", length)
	faults.unless(!strings.ContainsFunc(l.Description, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }), "its description has a control character")

	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(l.InputSchema))
	if err == nil {
		err = compileAs2020(decoded)
	}
	faults.unless(err == nil, "its schema does not compile: %v", err)
	root, _ := decoded.(map[string]any)
	arguments, hasProperties := root["properties"].(map[string]any)
	faults.unless(root["type"] == "object" && hasProperties, "its root is not an object with properties")
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "if", "enum"} {
		faults.unless(root[keyword] == nil, "its root has %s", keyword)
	}
	for name := range arguments {
		faults.unless(acceptedArgumentName.MatchString(name), "the argument name %q is not accepted", name)
	}
	faults.walk("", root)
	return faults
}

// compileAs2020 compiles patterns with Go's engine, and so refuses lookaround as some clients do.
func compileAs2020(schema any) error {
	const name = "mem:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, schema); err != nil {
		return err
	}
	_, err := compiler.Compile(name)
	return err
}

type clientFaults []string

func (f *clientFaults) unless(holds bool, format string, args ...any) {
	if !holds {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func (f *clientFaults) walk(at string, node any) {
	schema, _ := node.(map[string]any)
	for _, keyword := range []string{"$ref", "$defs", "definitions", "nullable", "discriminator", "xml", "example"} {
		f.unless(schema[keyword] == nil, "%s has %s", at, keyword)
	}
	types, _ := schema["type"].([]any)
	f.unless(schema["items"] != nil || schema["type"] != "array" && !slices.Contains(types, "array"), "%s is an array without items", at)
	if format, ok := schema["format"].(string); ok {
		standard := "date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 uri uri-reference iri iri-reference uuid uri-template json-pointer relative-json-pointer regex"
		f.unless(slices.Contains(strings.Fields(standard), format), "%s has the made-up format %q", at, format)
	}
	values, _ := schema["enum"].([]any)
	seen := map[string]bool{}
	for _, value := range values {
		key := fmt.Sprintf("%T %v", value, value)
		f.unless(!seen[key], "%s lists %v twice", at, value)
		seen[key] = true
	}
	for keyword, value := range schema {
		switch keyword {
		case "properties", "patternProperties":
			properties, _ := value.(map[string]any)
			for name, property := range properties {
				f.walk(at+"/"+name, property)
			}
		case "anyOf", "oneOf", "allOf", "prefixItems":
			branches, _ := value.([]any)
			for _, branch := range branches {
				f.walk(at+"/"+keyword, branch)
			}
		case "items", "additionalProperties", "not":
			f.walk(at+"/"+keyword, value)
		}
	}
}

func TestClientRulesFindFaults(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"a":{"type":"array","items":{"format":"date"}}}`: "",
		`{"a[]":{}}`:                                  "argument name",
		`{"a":{"exclusiveMinimum":true}}`:             "does not compile",
		`{"a":{"pattern":"^(?!b)"}}`:                  "does not compile",
		`{"a":{"anyOf":[{"type":["array","null"]}]}}`: "without items",
		`{"a":{"enum":[1,1]}}`:                        "twice",
		`{"a":{"format":"int64"}}`:                    "made-up format",
		`{"a":{"$ref":"#"}}`:                          "has $ref",
	} {
		tool := listedTool{"name", "A description.", []byte(`{"type":"object","properties":` + arguments + `}`)}
		if got := strings.Join(tool.clientFaults(), "; "); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q; want %q", arguments, got, want)
		}
	}
}
