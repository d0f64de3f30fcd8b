package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const start = "name: a\napi:\n  spec: doc.yaml\n"

func everything(string) bool { return true }

// load reads text as a profile, with variables given as NAME=value.
func load(t testing.TB, dir, text string, env ...string) (*profile.Profile, error) {
	path := filepath.Join(dir, "p.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Load(path, profile.Options{Env: func(name string) (string, bool) {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}})
	if err != nil {
		return nil, err
	}
	return p, p.Unset(everything)
}

func TestFaultsNameTheirPlaceAndFix(t *testing.T) {
	for text, want := range map[string][]string{
		"tools:\n  - operation: a\n    omitt: [x]": {"p.yaml:6", "tools[0]", `"omitt"`, `did you mean "omit"`},
		"zzz: 1":                                       {"p.yaml:4", "the keys here are"},
		"name: b":                                      {"p.yaml:4", "also on line 1"},
		"  timeout: 30":                                {"p.yaml:4", "api.timeout", "30s"},
		"  url: localhost:3000":                        {"api.url", "https://host"},
		"  headers: {x-key: '${KEY}'}":                 {"p.yaml:4", "KEY", "set it"},
		"  headers: {x-key: '${KEY'}":                  {"p.yaml:4", "not closed"},
		"  headers: {x-key: '${file:nope}'}":           {"p.yaml:4", "nope"},
		"  headers: {x-key: \"a\\nb\"}":                {"x-key", "line break"},
		"  caller_credential: {header: authorization}": {"never passed on"},
		"mode: lists":                                  {"p.yaml:4", "auto, list, search"},
		"never: [/tasks]":                              {"p.yaml:4", "a method and a path"},
		"never: {POST: /a}":                            {"p.yaml:4", "a list"},
		"never: [POST /a/{id}/b]":                      {"p.yaml", "needs quotes"},
		"  url: ${HOST}/api":                           {"HOST is not set"},
		"mode:\u00a0list\nprefix: a":                   {"no-break space"},
		"```":                                          {"Markdown fence"},
		"description: ${ECHO}":                         {"ECHO is not set"},
		"tools: [{name: x}]":                           {"p.yaml:4", "operation or match"},
		"tools: [{match: }]":                           {"p.yaml:4", "write {}"},
		"tools: [{name: a.b, operation: a}]":           {"p.yaml:4", `"a.b"`},
		"tools: [{operation: a, arguments: {x: {enmu: [1]}}}]":         {"p.yaml:4", `did you mean "enum"`},
		"tools: [{operation: a, arguments: {x: 1}}]":                   {"use fixed"},
		"tools: [{operation: a, confirm: maybe}]":                      {"true or false"},
		"tools: [{operation: 'POST /A/'}]\nnever: [post /a]":           {"p.yaml:4", "p.yaml:5", "remove the tool"},
		"tools:\n- {name: x, operation: a}\n- {name: x, operation: b}": {"p.yaml:6", "p.yaml:5"},
		"extends: p.yaml":                                         {"extends itself"},
		"server: {http: abc}":                                     {"server.http", "port"},
		"server: {store: 'foo://x'}":                              {"not a Redis URL", "state_key"},
		"server: {store: 'redis://:12/q@x'}":                      {"percent-encoded"},
		"server: {oauth: {issuer: 'https://a.test'}}":             {"issuer and resource"},
		"extends: nope":                                           {`no profile`, "built-in"},
		"openapi: 3.0.0":                                          {"--spec"},
		"prompts: [{name: p, text: '{{x}}'}]":                     {"p.yaml:4", "{{x}}"},
		"switch: {V: {a: {mdoe: list}}}\nenv: {V: {default: ''}}": {"p.yaml:4", `did you mean "mode"`},
		"switch: {V: {a: {}}}\nenv: {V: {default: b}}":            {"V is", "one of a"},
		"env: {V: {required: true}}\ndescription: '${V}${BLANK}'": {"V is not set"},
	} {
		_, err := load(t, t.TempDir(), start+text, "BLANK=", "ECHO=${ECHO}")
		rig.Holds(t, fmt.Sprint(err), want...)
	}
}

func TestVariables(t *testing.T) {
	dir := t.TempDir()
	p, err := load(t, dir, start+`  url: ${URL:-${OTHER:-http://localhost:1}}/api/
  strip_suffix: /api
  timeout: ${MS}ms
  headers:
    X-Key: ${KEY}
    X-Org: ${ORG}
    Authorization: Bearer ${TOKEN:-}
    X-Note: $${KEY} costs $5
env:
  ORG: {secret: false}
  MS: {default: "250", pattern: '[1-9]\d*'}
files: {dirs: ["${DIRS}", in, "${NONE:-}"], allow_ips: "${IPS}"}
tools: [{operation: a, fixed: {org: "${ORG}", n: 12345678901234567890}}]
switch: {MODE: {search: {mode: search}}}`,
		"KEY= k: [${ORG}] #x\n", "ORG=acme", "MS=-1", "MODE=Search", "IPS=10.0.0.1, ::1", "DIRS=/a"+string(os.PathListSeparator)+"rel,/b")
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range [][2]any{
		{p.API.URL, "http://localhost:1"}, {p.API.Timeout, 250 * time.Millisecond}, {p.Mode, "search"}, {len(p.Warnings), 1},
		{p.API.Headers, map[string]string{"x-key": "k: [${ORG}] #x", "x-org": "acme", "authorization": "", "x-note": "${KEY} costs $5"}},
		{p.Secrets, []string{"k: [${ORG}] #x"}},
		{p.Files.Dirs, []profile.Folder{"/a", "rel", "/b", profile.Folder(filepath.Join(dir, "in"))}}, {p.Files.AllowIPs, []string{"10.0.0.1", "::1"}},
		{p.Tools[0].Fixed.String(), `{"org":"acme","n":12345678901234567890}`}, {p.AsWritten(p.Tools[0].Fixed).Get("org").Text(), "${ORG}"},
		{p.Setting("files.dirs"), "DIRS or NONE (files.dirs)"},
		{slices.IndexFunc(p.Variables(), func(n profile.Need) bool { return n.Name == "KEY" && n.Secret && n.Required }) >= 0, true},
	} {
		if !reflect.DeepEqual(tt[0], tt[1]) {
			t.Errorf("got %#v; want %#v", tt[0], tt[1])
		}
	}
}

func TestVariablesInAURL(t *testing.T) {
	p, err := load(t, t.TempDir(), start+"  url: https://${USER}:${P}@${HOST}/bot${BOT_TOKEN}?appid=${K}&api-version=${V}",
		"USER=ada", "P=12/q+#@=", "HOST=a.test", "BOT_TOKEN=t0ken", "K=k3y", "V=2031")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(p.API.URL, p.Secrets)
	if want := "https://ada:12%2Fq+%23%40=@a.test/bott0ken?appid=k3y&api-version=2031[12/q+#@= t0ken k3y]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestAProfileAsPeopleSaveIt(t *testing.T) {
	const clean = "name: a\nmode: list\napi: {spec: doc.yaml, timeout: 1m}\ntools:\n  - {name: b, operation: GET /b, omit: [x], confirm: true}\nnever: [POST /c]\n"
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	dir := t.TempDir()
	gist := func(text string) string {
		p, err := load(t, dir, text)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(p.Name, p.Mode, p.API.Spec, p.API.Timeout, p.Tools[0].Name, p.Tools[0].Guards, p.Never[0].Key())
	}
	for _, text := range []string{
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "  \r\n"), string(wide), "%YAML 1.2\n---\n# note\n" + clean + "...\n",
		strings.NewReplacer("list", "LIST", "true", "Yes", "POST /c", "post  /C/", "[x]", "x", "1m", "60 s").Replace(clean),
		"x-guard: &guard {omit: [x], confirm: true}\n" + strings.Replace(clean, "omit: [x], confirm: true", "<<: *guard", 1),
		"{\n\t\"$schema\": \"s\", \"name\": \"a\", \"mode\": \"list\",\n\t\"api\": {\"spec\":\"doc.yaml\", \"timeout\": \"1m\"},\n\t\"never\": [\"POST \\/c\"],\n" +
			"\t\"tools\": [{\"name\": \"b\", \"operation\": \"GET /b\", \"omit\": [\"x\"], \"confirm\": true}]\n}",
	} {
		if got, want := gist(text), gist(clean); got != want || !strings.HasPrefix(want, "alist") {
			t.Errorf("%q gave %s; want %s", text, got, want)
		}
	}
}

func TestAnEmptyOnlyAllowsNothing(t *testing.T) {
	for _, only := range []string{"[]", "", `["${NONE:-}"]`} {
		if p, err := load(t, t.TempDir(), start+"tools:\n- operation: a\n  only: "+only); err != nil || p.Tools[0].IsZero() {
			t.Errorf("only: %s is no guard: %v", only, err)
		}
	}
}

func TestAliasBombIsRefused(t *testing.T) {
	many := func(item string) string { return "[" + strings.Repeat(item+",", 2000) + "]" }
	_, err := load(t, t.TempDir(), start+"x-a: &a "+many("k")+"\nx-b: &b {operation: a, keywords: *a}\ntools: "+many("*b"))
	rig.Holds(t, fmt.Sprint(err), "aliases")
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"tools: [{operation: 'GET /a', omit: [x], fixed: {a: '${A}'}}]\nnever: ['* /b/**']", "  headers: {k: 'x${A:-${B}}'}",
		"x-a: &a {name: t}\ntools: [{<<: *a, operation: b}]", "switch: {A: {s3cr3t-77: {drop: [t]}}}", "server: {keys: [{name: a, key: '${A}'}]}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") || strings.Contains(text, "extends") || strings.Contains(text, `\`) {
			t.Skip("it could name any file of this machine")
		}
		p, err := load(t, dir, start+text, "A=s3cr3t-77")
		if err != nil {
			rig.Holds(t, err.Error(), "p.yaml")
			return
		}
		for i, tool := range p.Tools {
			if (tool.Operation == "") == (tool.Match == nil) || tool.Name != "" && !tool.Dropped && slices.ContainsFunc(p.Tools[:i], func(e profile.Tool) bool { return e.Name == tool.Name && !e.Dropped }) {
				t.Errorf("the tool %+v was accepted", tool)
			}
		}
		for name, value := range p.API.Headers {
			isUnmarked := strings.Contains(value, "s3cr3t-77") && p.Secrets == nil && p.Env["A"].Secret == nil && !strings.Contains(text, "s3cr3t")
			if strings.ContainsAny(name+value, "\r\n") || isUnmarked {
				t.Errorf("the header %q: %q was accepted, with the secrets %q", name, value, p.Secrets)
			}
		}
	})
}

func TestABlankValueSwitchesNoGuardOff(t *testing.T) {
	for _, text := range []string{
		"lock: BLANK", "scripts: BLANK", "never: [BLANK]", "drop: [BLANK]", "extends: ''",
		"tools: [{operation: a, confirm: BLANK}]", "tools: [{operation: a, omit: [x, BLANK]}]",
		"tools: [{operation: a, hints: {read_only: BLANK}}]", "tools: [{match: {except: [BLANK]}}]",
		"tools: [{operation: a, result: {jq: BLANK}}]", "tools: [{operation: a, redact: {keys: [BLANK]}}]",
		"tools: [{operation: a, arguments: {x: {pattern: BLANK}}}]", "tools: [{operation: a, fixed: {x: '${EMPTY}'}}]",
		"tools: [{operation: a, fixed: {x: 'team-${EMPTY}'}}]", "server: {keys: [{name: a, key: b, read_only: BLANK}]}",
	} {
		for _, blank := range []string{"''", "null", "'${EMPTY}'", "'${UNSET:-}'"} {
			if _, err := load(t, t.TempDir(), start+strings.ReplaceAll(text, "BLANK", blank), "EMPTY= "); err == nil {
				t.Errorf("%s loads with %s", text, blank)
			}
		}
	}
	unchosen := start + "switch: {MODE: {lax: {}, strict: {lock: '${LOCK:-}'}}}"
	if _, err := load(t, t.TempDir(), unchosen, "MODE=lax"); err != nil {
		t.Errorf("a case that was not chosen stops the server: %v", err)
	}
}

func TestABlankVariableSkipsASwitchOnlyIfTheProfileAllowsIt(t *testing.T) {
	const guarded = start + "switch: {STAGE: {dev: {}, prod: {never: [DELETE /tasks]}}}\n"
	for _, blank := range []string{"STAGE=", "STAGE= "} {
		_, err := load(t, t.TempDir(), guarded, blank)
		rig.Holds(t, fmt.Sprint(err), "p.yaml:4", `STAGE is ""`, "one of dev, prod")
	}
	for _, text := range []string{guarded + "env: {STAGE: {default: ''}}", start + "switch: {STAGE: {'': {}, prod: {}}}"} {
		if _, err := load(t, t.TempDir(), text, "STAGE="); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAMistypedVariableDoesNotChooseTheDefaultCase(t *testing.T) {
	const guarded = start + "switch: {STAGE: {dev: {}, prod: {never: [DELETE /tasks]}}}\n" +
		"env: {STAGE: {default: dev, pattern: dev|prod}}"
	_, err := load(t, t.TempDir(), guarded, "STAGE=prdo")
	rig.Holds(t, fmt.Sprint(err), "p.yaml:4", "STAGE does not match", "one of dev, prod")
	if _, err := load(t, t.TempDir(), guarded, "STAGE="); err != nil {
		t.Errorf("a blank variable did not take its default: %v", err)
	}
}

func TestExtendsMergesKeyByKey(t *testing.T) {
	dir := t.TempDir()
	const base = `scripts: read
tools: [{name: t, operation: a, rename: {a: b}, files: {f: {path: p}}, paging: {cursor: $.next, argument: c}, requires: [A]}]`
	if err := os.WriteFile(filepath.Join(dir, "base.yaml"), []byte(start+base), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := load(t, dir, `extends: base.yaml
scripts: write
tools: [{name: t, rename: {c: d}, files: {f: {url: u}}, paging: {argument: d}, requires: [B]}]`)
	if err != nil {
		t.Fatal(err)
	}
	merged := p.Tools[1]
	got := fmt.Sprintf("%s %v %s %s %v %v", p.Scripts, merged.Rename, merged.Files["f"].Path, merged.Files["f"].URL, merged.Paging, merged.Requires)
	if want := "read map[a:b c:d] p u {$.next d} [A B]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestASecretFileMayBeSavedAsWindowsDoes(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"k9Z\n", "\uFEFFk9Z\r\n", "\xff\xfek\x009\x00Z\x00\r\x00\n\x00"} {
		if err := os.WriteFile(filepath.Join(dir, "key.txt"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := load(t, dir, start+"  headers: {x-key: '${file:key.txt}'}")
		if err != nil || p.API.Headers["x-key"] != "k9Z" {
			t.Errorf("%q was not read as k9Z: %v", content, err)
		}
	}
}

func TestASecretFileThatIsNoTextIsRefused(t *testing.T) {
	dir := t.TempDir()
	for _, content := range []string{"caf\xe9", "k\x009\x00Z\x00", "\xff\xfe\x00\x00k\x00\x00\x00"} {
		if err := os.WriteFile(filepath.Join(dir, "key.txt"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := load(t, dir, start+"  headers: {x-key: '${file:key.txt}'}")
		rig.Holds(t, fmt.Sprint(err), "key.txt is not text in UTF-8")
	}
}
