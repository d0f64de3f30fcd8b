//go:build e2e && unix

package e2e

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// lookaheadPattern serves the published schemas, whose patterns Go's regexp cannot compile.
type lookaheadPattern struct{ *regexp2.Regexp }

func (p lookaheadPattern) MatchString(text string) bool {
	matches, err := p.Regexp.MatchString(text)
	return err == nil && matches
}

func wantFitsSchema(t *testing.T, files fs.FS, name, schema string) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		compiled, err := regexp2.Compile(pattern)
		return lookaheadPattern{compiled}, err
	})
	data, err := fs.ReadFile(files, name)
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if err := compiler.MustCompile(testkit.Shared(t, "data/schemas/"+schema+".schema.json")).Validate(value); err != nil {
		t.Errorf("%v in\n%s", err, data)
	}
}

func TestPackagesFitTheirPublishedSchemas(t *testing.T) {
	testkit.Shared(t, "data/schemas")
	r := rig.New(t, "  /tasks: {get: {}}\n", "")
	r.Write("toolgate.yaml", `name: My__Tracker (EU)
description: `+strings.Repeat("Tâches à faire. ", 9)+`
version: v2.1.0-rc.1
env: {ORG: {description: Whose tasks, default: acme, secret: false}}
api: {spec: openapi.yaml, headers: {x-key: "${KEY}", x-org: "${ORG}"}}
files: {dirs: ["${FOLDER:-}"]}
server: {keys: [{name: team, key: "${TEAM_KEY}"}]}
package: {author: Example, homepage: "https://example.com", repository: "https://github.com/example/tracker.git", license: MIT}`)
	for _, source := range append(profile.BuiltIn(), r.Profile(), "--spec=openapi.yaml") {
		out := t.TempDir()
		pack := func(args ...string) string {
			args = append([]string{"pack"}, append(args, source, "--out", out)...)
			return strings.TrimSpace(printedBy(t, commandIn(t, r.Dir, nil, testkit.Binary(t), args...)))
		}
		pack("agent-plugin", "--url", "https://mcp.example.com/mcp")
		pack("registry", "--url", "https://mcp.example.com/mcp")
		wantFitsSchema(t, os.DirFS(out), "plugin.json", "agent-plugins/plugin")
		wantFitsSchema(t, os.DirFS(out), "mcp.json", "agent-plugins/mcp")
		wantFitsSchema(t, os.DirFS(out), "server.json", "mcp-registry/server-2025-12-11")
		if source != r.Profile() {
			continue // A bundle takes seconds to compress.
		}
		bundle, err := zip.OpenReader(pack("mcpb"))
		if err != nil {
			t.Fatal(err)
		}
		wantFitsSchema(t, bundle, "manifest.json", "mcpb/mcpb-manifest-v0.3")
		_ = bundle.Close()
	}
}
