package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

func validateProfile(text string) error {
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("urn:toolgate", profile.JSONSchema().Any()))
	return compiler.MustCompile("urn:toolgate").Validate(must(jsontree.ParseFile([]byte(text), 100)).Any())
}

func fitsProfileSchema(t *testing.T, text string) {
	t.Helper()
	if err := validateProfile(text); err != nil {
		t.Error(err)
	}
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	printed, _ := environment{}.run(t, 0, "schema")
	published := must(os.ReadFile(filepath.Join(testkit.Root(t), "docs", "toolgate.schema.json")))
	if printed != strings.ReplaceAll(string(published), "\r\n", "\n") {
		t.Error("docs/toolgate.schema.json is stale; run: go run ./cmd/toolgate schema > docs/toolgate.schema.json")
	}
}

func TestSchemaAcceptsOurProfilesAndRefusesSlips(t *testing.T) {
	for _, pattern := range []string{"profiles/*/toolgate.yaml", "examples/*.yaml", "internal/cli/demo/toolgate.yaml"} {
		paths := must(filepath.Glob(filepath.Join(testkit.Root(t), pattern)))
		if len(paths) == 0 {
			t.Errorf("nothing is at %s", pattern)
		}
		for _, path := range paths {
			if err := validateProfile(string(must(os.ReadFile(path)))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	for _, slip := range []string{"tool: []", "mode: lits", "tools: [{omitt: [a]}]", "api: {headers: [a]}", "switch: {A: {b: {nevr: []}}}"} {
		if validateProfile(slip) == nil {
			t.Errorf("the schema accepts %s", slip)
		}
	}
}
