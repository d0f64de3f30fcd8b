package pack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/profiles"
)

func load(t *testing.T, source string, options profile.Options) *profile.Profile {
	t.Helper()
	options.Env = func(string) (string, bool) { return "", false }
	p, err := profile.Load(source, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// carried packs a profile, and loads the copy.
func carried(t *testing.T, original *profile.Profile, settings ...string) (*profile.Profile, *packer) {
	t.Helper()
	p := &packer{server: Server{Name: "package", Profiles: []*profile.Profile{original}, Settings: settings}, judge: setting.NewJudge()}
	folder := t.TempDir()
	payload, err := p.carry()
	for _, err := range []error{p.refuseCredentials(), err, Write(folder, payload.files)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return load(t, filepath.Join(folder, payload.sources[0]), profile.Options{}), p
}

// meaning writes out a profile's guards and texts, without the places that they came from.
func meaning(p *profile.Profile) string {
	parts := []string{p.Name, p.Version, p.Instructions, p.API.URL, p.API.Timeout.String()}
	for _, tool := range p.Tools {
		parts = append(parts, tool.Name, tool.Operation, tool.Description, tool.Result.JQ, tool.Result.Summary, strings.Join(tool.Omit, ","), strings.Join(tool.Only, ","))
		if tool.Fixed != nil {
			parts = append(parts, tool.Fixed.String())
		}
		if tool.Arguments != nil {
			parts = append(parts, tool.Arguments.String())
		}
		if tool.Match != nil {
			parts = append(parts, "match "+strings.Join(tool.Match.Methods, ","))
		}
	}
	for _, never := range p.Never {
		parts = append(parts, never.Text)
	}
	for _, need := range p.Variables() {
		parts = append(parts, need.Name, need.Default, strings.Join(need.Settings, ","))
	}
	return strings.Join(parts, "\n")
}

func TestCopyMeansTheSame(t *testing.T) {
	r := rig.New(t, "  /tasks: {get: {}}\n", `version: 1.10
instructions: >
  Folded, with $${escapes},
    an indented line

  and "quotes".
x-shared: &shared {operation: GET /tasks, omit: []}
tools:
  - <<: *shared
    name: a
    description:
    fixed: {a: "007", b: 007, c: 1.10, d: "true", e: no, f: ~, g: "", h: 2024-01-01, i: !!str 5, "<<": x, j: 12345678901234567890123, k: "a\u2028b\x85", 200: [{}]}`)
	if err := os.CopyFS(filepath.Join(r.Dir, "own"), profiles.FS); err != nil {
		t.Fatal(err)
	}
	sources := []string{r.Profile()}
	for _, name := range profile.BuiltIn() {
		sources = append(sources, filepath.Join(r.Dir, "own", name, "toolgate.yaml"), r.Write(name+".yaml", "extends: "+name))
	}
	for _, source := range sources {
		original := load(t, source, profile.Options{})
		if copied, _ := carried(t, original); meaning(copied) != meaning(original) {
			t.Errorf("%s became\n%s\nfrom\n%s", source, meaning(copied), meaning(original))
		}
	}
}

func TestFlagsBecomeAProfile(t *testing.T) {
	r := rig.New(t, "  /tasks: {get: {}}\n", "")
	t.Chdir(r.Dir)
	r.Write("a/fix.yaml", "first")
	r.Write("b/Fix.yaml", "second")
	r.Write("reviewed.lock", "lock")
	settings := []string{"api.spec=openapi.yaml", "api.overlays=a/fix.yaml", "api.overlays=b/Fix.yaml", "lock=reviewed.lock", "api.headers.X.Key=${KEY}"}
	for _, all := range []bool{false, true} {
		original := load(t, "", profile.Options{Set: settings, All: all})
		copied, _ := carried(t, original, settings...)
		var contents []string
		for _, file := range append(copied.API.Overlays, copied.Lock) {
			data, _ := file.Read()
			contents = append(contents, string(data))
		}
		if got := strings.Join(contents, " "); got != "first second lock" || meaning(copied) != meaning(original) || strings.HasPrefix(string(copied.Lock), r.Dir) {
			t.Errorf("all %v: got the files %q and\n%s", all, got, meaning(copied))
		}
	}
}

func TestDocumentTakesNothingFromOutsideItsFolder(t *testing.T) {
	r := rig.New(t, "", "")
	r.Write("outside.yaml", "get: {}")
	r.Write("api/.env", "KEY=1")
	r.Write("api/loop.yaml", "$ref: openapi.yaml")
	document := r.Write("api/openapi.yaml", "paths: {/a: {$ref: ../outside.yaml}, /b: {$ref: link.yaml}, /c: {$ref: .env}, /d: {$ref: loop.yaml}}")
	if err := os.Symlink("../outside.yaml", filepath.Join(r.Dir, "api", "link.yaml")); err != nil {
		t.Skip(err)
	}
	settings := []string{"api.spec=" + document}
	copied, p := carried(t, load(t, "", profile.Options{Set: settings}), settings...)
	if files, _ := os.ReadDir(filepath.Dir(string(copied.API.Spec))); len(files) != 2 {
		t.Errorf("the package holds %v", files)
	}
	rig.Holds(t, strings.Join(p.notes, "\n"), "../outside.yaml", "link.yaml", ".env")
}

func TestDocumentTakesSchemasFromBesideItsFolder(t *testing.T) {
	r := rig.New(t, "", "")
	r.Write("specs/shared/tasks.yaml", "get: {operationId: listTasks, parameters: [{$ref: ../../state.json}]}")
	r.Write("state.json", `{"name": "state", "in": "query", "schema": {"type": "string"}}`)
	r.Write(".kube/config.yaml", "get: {operationId: hidden}")
	r.Write("specs/v1/openapi.yaml", "openapi: 3.1.0\ninfo: {title: t, version: '1'}\n"+
		"paths: {/tasks: {$ref: ../shared/tasks.yaml}, /b: {$ref: ../../.kube/config.yaml}}")
	source := r.Write("own.yaml", "name: own\napi: {spec: specs/v1/openapi.yaml, url: '${API}'}\ntools: [{match: {}}]")
	copied, p := carried(t, load(t, source, profile.Options{}))
	rig.Holds(t, strings.Join(p.notes, "\n"), ".kube/config.yaml", "!state.json")
	if err := os.RemoveAll(r.Dir); err != nil {
		t.Fatal(err)
	}
	r.Dir = filepath.Dir(string(copied.Sources[0]))
	r.Open("own.yaml")
	rig.Holds(t, r.Names(), "list_tasks", "!hidden")
	if sent := r.Sent("list_tasks", `{"state": "open"}`); sent.Query != "state=open" {
		t.Errorf("the API got %v", sent)
	}
}
