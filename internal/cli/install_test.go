package cli_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/toolgate-mcp/toolgate/internal/cli/install"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func settingsOf(client, text string) *jsontree.Node {
	if client != "codex" {
		return jsontree.MustParse(text)
	}
	var settings any
	must(0, toml.Unmarshal([]byte(text), &settings))
	return jsontree.MustParse(string(must(json.Marshal(settings))))
}

func entryOf(settings *jsontree.Node, name string) *jsontree.Node {
	return cmp.Or(settings.Get("mcpServers", name), settings.Get("servers", name), settings.Get("mcp_servers", name), settings.Get("mcp", name))
}

// asClient fills references in as each client documents, and returns the server's arguments and variables.
func asClient(client string, settings *jsontree.Node, name string, own environment) (args []string, env environment) {
	pattern := map[string]string{"claude-code": `\$\{(\w+)(?::-)?\}`, "cursor": `\$\{env:(\w+)\}`, "vscode": `\$\{env:(\w+)\}`,
		"gemini-cli": `\$\{?(\w+)(?::-)?\}?`, "copilot-cli": `\$\{?(\w+)(?::-)?\}?`, "opencode": `\{(?:env|file):([^}]+)\}`}[client]
	reference := regexp.MustCompile(cmp.Or(pattern, `(\x00)`))
	fill := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(match string) string {
			return own[reference.FindStringSubmatch(match)[1]]
		})
	}
	entry, env := entryOf(settings, name), environment{}
	words := entry.Get("args").Texts()
	if client == "opencode" {
		words = entry.Get("command").Texts()[1:]
	}
	for _, arg := range words {
		args = append(args, fill(arg))
	}
	for _, m := range cmp.Or(entry.Get("env"), entry.Get("environment")).Fields() {
		env[m.Key] = fill(m.Value.Text())
	}
	for _, variable := range entry.Get("env_vars").Texts() {
		if value, isSet := own[variable]; isSet {
			env[variable] = value
		}
	}
	return args, env
}

func TestInstalledEntryMakesACall(t *testing.T) {
	for _, client := range install.Clients() {
		secret := "s3cr3t-${of}-100%"
		if client.Name == "gemini-cli" {
			secret = "s3cr3t-{of}-100%" // See TestInstallRefusesAValueThatTheClientWouldChange.
		}
		for form, source := range map[string][]string{
			"profile": {"toolgate.yaml"},
			"flags": {"--spec", "50% $HOME/openapi.yaml", "--base-url", "${API}", "--header", "Authorization: Bearer ${KEY}", "--header", "X-Org: ${ORG}",
				"--overlay", "none.yaml", "--all", "--mode", "list", "--set", "limits.result_chars=5000"},
		} {
			t.Run(client.Name+" "+form, func(t *testing.T) {
				r := rig.New(t, sharedPaths, `  headers: {Authorization: "Bearer ${KEY}", X-Org: "${ORG}", X-Extra: "${EXTRA:-}"}
env: {ORG: {secret: false}}
server: {http: "127.0.0.1:0"}
tools: [{match: {}}]`)
				r.Write("50% $HOME/openapi.yaml", string(must(os.ReadFile(filepath.Join(r.Dir, "openapi.yaml")))))
				r.Write("none.yaml", "overlay: 1.0.0\ninfo: {title: t, version: '1'}\nactions: [{target: $.info, update: {title: t}}]")
				t.Chdir(r.Dir)
				shell := environment{"HOME": t.TempDir(), "USERPROFILE": t.TempDir(), "API": r.API.URL, "KEY": secret, "ORG": "acme"}
				command := append([]string{"install", client.Name, "--name", "tracker", "--command", "toolgate"}, source...)
				out, notes := shell.run(t, 0, command...)
				file := regexp.MustCompile(`to (.*)\. Restart`).FindStringSubmatch(out)[1]
				text := string(must(os.ReadFile(file)))
				again, _ := shell.run(t, 0, command...)
				printed, _ := shell.run(t, 0, append(command, "--print")...)
				rig.Holds(t, again+notes+printed, "already", "KEY", "!s3cr3t")
				if strings.Contains(text, "s3cr3t") != (client.Name == "claude-desktop") || string(must(os.ReadFile(file))) != text {
					t.Errorf("the file is now\n%s", text)
				}

				args, env := asClient(client.Name, settingsOf(client.Name, text), "tracker", shell)
				rig.Holds(t, strings.Join(args, " "), "!s3cr3t")
				answer := env.start(t, args).Ask("tools/call", `{"name": "create_task"}`)
				sent := r.API.Take()
				if len(sent) != 1 || sent[0].Header.Get("Authorization") != "Bearer "+secret || sent[0].Header.Get("X-Org") != "acme" || sent[0].Header["X-Extra"] != nil {
					t.Errorf("with\n%s\nthe API got %v, and the client %s", text, sent, answer)
				}
			})
		}
	}
}

func TestInstallCarriesEveryFlagOfServe(t *testing.T) {
	r := rig.New(t, sharedPaths, "tools: [{match: {}}]")
	r.Write("a.lock", "")
	t.Chdir(r.Dir)
	out, _ := environment{}.run(t, 0, "install", "codex", "--print", "tamperlens", "toolgate.yaml", "--name", "both", "--read-only", "--lenient", "--groups", "a,b",
		"--allow-dir", "in", "--allow-dir", "~/in", "--lock", "a.lock", "--rate", "5", "--set", "instructions=${file:notes.md}")
	here := func(name string) string { return filepath.Join(r.Dir, name) }
	want := []string{"serve", "tamperlens", r.Profile(), "--allow-dir", here("in"), "--allow-dir", "~/in", "--lock", here("a.lock"), "--rate", "5",
		"--set", "instructions=${file:" + here("notes.md") + "}", "--groups", "a,b", "--read-only", "--lenient"}
	if got := entryOf(settingsOf("codex", out), "both").Get("args").Texts(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestInstallRemote(t *testing.T) {
	const url = `"https://mcp.example.com/mcp"`
	for client, want := range map[string]string{
		"claude-code": `{"type": "http", "url": ` + url + `, "headers": {"Authorization": "Bearer ${KEY}", "X-Own": "${OWN}", "X-Org": "acme"}}`,
		"cursor":      `{"url": ` + url + `, "headers": {"Authorization": "Bearer ${env:KEY}", "X-Own": "${env:OWN}", "X-Org": "acme"}}`,
		"vscode":      `{"type": "http", "url": ` + url + `, "headers": {"Authorization": "Bearer ${env:KEY}", "X-Own": "${env:OWN}", "X-Org": "acme"}}`,
		"copilot-cli": `{"type": "http", "url": ` + url + `, "headers": {"Authorization": "Bearer ${KEY}", "X-Own": "${OWN}", "X-Org": "acme"}}`,
		"opencode":    `{"type": "remote", "url": ` + url + `, "headers": {"Authorization": "Bearer {env:KEY}", "X-Own": "{env:OWN}", "X-Org": "acme"}}`,
		"codex":       `{"url": ` + url + `, "bearer_token_env_var": "KEY", "env_http_headers": {"X-Own": "OWN"}, "http_headers": {"X-Org": "acme"}}`,
		"gemini-cli":  `{"httpUrl": ` + url + `, "headers": {"Authorization": "Bearer ${KEY}", "X-Own": "${OWN}", "X-Org": "acme"}}`,
	} {
		out, _ := environment{}.run(t, 0, "install", client, "--print", "--url", strings.Trim(url, `"`),
			"--header", "Authorization: Bearer ${KEY}", "--header", "X-Own: ${OWN}", "--header", "X-Org: acme")
		if got := entryOf(settingsOf(client, out), "example"); !jsontree.Equal(got, jsontree.MustParse(want)) {
			t.Errorf("%s: got %s\nwant %s", client, out, want)
		}
	}
}

func TestInstallRefersToAnUnsetPartOfAPath(t *testing.T) {
	out, _ := environment{}.run(t, 0, "install", "cursor", "--print", "--name", "api", "--spec", "${HOST}/openapi.json")
	if got := entryOf(settingsOf("cursor", out), "api").Get("env", "HOST").Text(); got != "${env:HOST}" {
		t.Errorf("got %s", out)
	}
}

func TestInstallingAgainKeepsVariables(t *testing.T) {
	r := rig.New(t, notePaths, "  headers: {x-key: '${KEY}'}\ntools: [{match: {}}]")
	for _, client := range []string{"cursor", "claude-desktop"} {
		file := filepath.Join(r.Dir, client+".json")
		install := []string{"install", client, r.Profile(), "--file", file, "--command", "toolgate"}
		environment{"API": "http://127.0.0.1:1", "KEY": "k3y"}.run(t, 0, install...)
		r.Write(client+".json", strings.ReplaceAll(string(must(os.ReadFile(file))), "${env:KEY}", "k3y"))
		_, notes := environment{}.run(t, 0, append(install, "--read-only")...)
		rig.Holds(t, string(must(os.ReadFile(file)))+notes, "127.0.0.1:1", `"k3y"`, "--read-only", "KEY keeps the value", "!Start ")
	}
}

func TestInstallLeavesCodexOneSourceForAHeader(t *testing.T) {
	install := []string{"install", "codex", "--url", "http://127.0.0.1:1/mcp", "--file", filepath.Join(t.TempDir(), "c.toml"), "--header"}
	environment{}.run(t, 0, append(install, "Authorization: Bearer ${A}")...)
	_, fault := environment{}.run(t, 1, append(install, "Authorization: ${B}")...)
	rig.Holds(t, fault, "bearer_token_env_var", "--force")
}

func TestInstallInAProject(t *testing.T) {
	t.Chdir(t.TempDir())
	for client, file := range map[string]string{
		"claude-code": ".mcp.json", "cursor": ".cursor/mcp.json", "vscode": ".vscode/mcp.json", "codex": ".codex/config.toml", "gemini-cli": ".gemini/settings.json",
	} {
		environment{}.run(t, 0, "install", client, "tamperlens", "--scope", "project", "--command", "toolgate")
		if text := string(must(os.ReadFile(file))); entryOf(settingsOf(client, text), "tamperlens").Get("command").Text() != "toolgate" {
			t.Errorf("%s holds %s", file, text)
		}
	}
}

func TestInstallRefuses(t *testing.T) {
	r := rig.New(t, sharedPaths, "  headers: {X-Key: '${KEY}'}\ntools: [{match: {}}]")
	t.Chdir(r.Dir)
	const remote = " --url https://example.com/mcp"
	for line, want := range map[string]string{
		"":                     "give a client",
		"claude toolgate.yaml": "claude-desktop, claude-code",
		"cursor":               "give a profile",
		"cursor toolgate.yaml": "temporary copy", // as a test's binary is
		"cursor --spec missing.yaml --command toolgate":                "would not start",
		"cursor toolgate.yaml --command toolgate --name a.b":           "--name",
		"cursor toolgate.yaml --command toolgate --scope machine":      "user or project",
		"cursor toolgate.yaml --command toolgate --mode fast":          "auto, list or search",
		"cursor --spec openapi.yaml --header Authorization:hunter2":    "holds a credential",
		"cursor --spec openapi.yaml --base-url http://a:hunter2@host":  "holds a credential",
		"claude-desktop toolgate.yaml --command toolgate":              "KEY must be copied",
		"claude-desktop tamperlens --command toolgate --scope project": "no settings for a project",
		"claude-desktop" + remote:                                      "connector",
		"cursor --url http://example.com/mcp":                          "https",
		"cursor --url https://a:hunter2@example.com/mcp":               "credential",
		"cursor --read-only" + remote:                                  "only --header",
		"cursor --header X-Own:${file:own}" + remote:                   "${NAME}",
		"codex --header Cookie:sid=${SID}" + remote:                    "whole value",
	} {
		home := t.TempDir()
		_, log := environment{"HOME": home, "USERPROFILE": home}.run(t, 1, strings.Fields("install "+line)...)
		rig.Holds(t, log, want, "!hunter2")
		if written := must(os.ReadDir(home)); len(written) > 0 {
			t.Errorf("%s wrote %v", line, written)
		}
	}
}

func TestInstallingAgainKeepsRestrictions(t *testing.T) {
	r := rig.New(t, sharedPaths, "tools: [{match: {}}]")
	r.Write("a.lock", "")
	r.Write("b.lock", "")
	t.Chdir(r.Dir)
	const narrow = "--lock a.lock --audit log --rate 5 --set scripts=off --groups a --read-only"
	for _, tt := range []struct{ name, first, second, want string }{
		{"nothing given", narrow, "", narrow},
		{"force is no removal", narrow, "--force", narrow},
		{"removed by name", narrow, "--without read-only,lock --without scripts --without=--rate", "--audit log --groups a"},
		{"switched off", "--read-only", "--read-only=false", ""},
		{"a misspelt removal", "--read-only", "--without readonly", "--read-only"},
		{"a new value", "--lock a.lock --read-only", "--set lock=b.lock", "--lock b.lock --read-only"},
		{"guards add up", "--set redact.keys=a --set redact.keys=b", "--set redact.keys=b", "--set redact.keys=b --set redact.keys=a"},
		{"grants go", "--lenient --allow-dir in --download-dir out --read-only", "", "--read-only"},
		{"a reference stays toolgate's", "--header X-Org:${ORG} --base-url ${BOX}/50%25", "--rate 1", "--rate 1 --header X-Org: ${ORG} --base-url ${BOX}/50%25"},
	} {
		for _, client := range install.Names() {
			t.Run(tt.name+", "+client, func(t *testing.T) {
				file := filepath.Join(t.TempDir(), "settings")
				shell := environment{"API": r.API.URL, "ORG": "acme", "BOX": r.API.URL}
				command := []string{"install", client, "toolgate.yaml", "--name", "t", "--file", file, "--command", "toolgate"}
				shell.run(t, 0, slices.Concat(command, strings.Fields(tt.first))...)
				shell.run(t, 0, slices.Concat(command, strings.Fields(tt.second))...)
				again, _ := shell.run(t, 0, slices.Concat(command, strings.Fields(tt.second))...)
				rig.Holds(t, again, "already")

				args, _ := asClient(client, settingsOf(client, string(must(os.ReadFile(file)))), "t", shell)
				got := strings.Join(args, " ")
				if escaped, ok := strings.CutPrefix(got, "unescape "); ok {
					got = must(install.Unescape(escaped))
				}
				got = strings.ReplaceAll(got, r.Dir+string(filepath.Separator), "")
				if want := strings.TrimSpace("serve toolgate.yaml " + tt.want); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		}
	}
}

func TestInstallingAgainKeepsFlagsThatWereAddedByHand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "mcp.json")
	const byHand = `"--read-only=true","--lock=${workspaceFolder}/a.lock","--log-level","warn"`
	must(0, os.WriteFile(file, []byte(`{"servers": {"tamperlens": {"command": "toolgate", "args": ["serve", "tamperlens", `+byHand+`]}}}`), 0o600))
	_, notes := environment{}.run(t, 0, "install", "vscode", "tamperlens", "--file", file, "--command", "toolgate", "--header", "X-Org: ${ORG}")
	got := entryOf(settingsOf("vscode", string(must(os.ReadFile(file)))), "tamperlens").Get("args").String()
	if want := `["unescape","serve","tamperlens","--header","X-Org: %24{ORG}",` + byHand + `]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	rig.Holds(t, notes, "--without read-only", "--without lock")
}

func TestInstallNamesTheVariablesThatAClientWithholds(t *testing.T) {
	shell := environment{"SSL_CERT_DIR": "/certs", "DISPLAY": ":0", "HTTPS_PROXY": "http://me:hunter2-of-mine@127.0.0.1:1"}
	for client, want := range map[string][]string{
		"codex":          {`"HTTPS_PROXY"`, `"NO_PROXY"`, `"SSL_CERT_DIR"`, `"BROWSER"`, `"DISPLAY"`, `"XDG_STATE_HOME"`},
		"gemini-cli":     {"${HTTPS_PROXY:-}", "${SSL_CERT_DIR:-}", "${DISPLAY:-}", "!SSL_CERT_FILE"},
		"claude-desktop": {`"/certs"`, "!DISPLAY", "HTTPS_PROXY holds a credential"},
		"claude-code":    {"!PROXY"},
	} {
		out, notes := shell.run(t, 0, "install", client, "tamperlens", "--print")
		rig.Holds(t, out+notes, append(want, "!hunter2")...)
	}
}

func TestInstallRefusesAValueThatTheClientWouldChange(t *testing.T) {
	r := rig.New(t, sharedPaths, "  headers: {X-Key: '${KEY}'}\ntools: [{match: {}}]")
	for client, value := range map[string]string{"gemini-cli": "hunter2$name", "opencode": `hunter2"`} {
		command := []string{"install", client, r.Profile(), "--file", filepath.Join(r.Dir, client), "--command", "toolgate"}
		_, fresh := environment{"KEY": value}.run(t, 1, command...)
		environment{"KEY": "plain"}.run(t, 0, command...)
		_, again := environment{"KEY": value}.run(t, 1, command...)
		rig.Holds(t, fresh, "would change the value of KEY", "${file:PATH}", "!hunter2")
		rig.Holds(t, again, "would change the value of KEY")
	}
}

func TestInstallCopiesNoSecretOfALoginOrWebhook(t *testing.T) {
	shell := environment{"API": "http://127.0.0.1:1", "A": "hunter2", "B": "https://example.com/hunter2"}
	for _, settings := range []string{
		"  session: {path: /login, json: {user: me, code: '${A}'}}",
		"  command: {run: [login, --password, '${A}']}",
		"  command: {run: [login, '--password=${A}']}",
		"  oauth: {grant: refresh_token, token_url: 'https://example.com/t', client_id: a, refresh_token: '${A}'}",
		"server: {approvals: {notify: '${B}', secret: '${A}'}}",
	} {
		r := rig.New(t, sharedPaths, settings+"\ntools: [{match: {}}]")
		out, _ := shell.run(t, 0, "install", "claude-code", r.Profile(), "--print")
		rig.Holds(t, settings+out, `"A": "${A}"`, "!hunter2")
	}
}
