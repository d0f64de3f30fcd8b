package cli_test

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func readPacked(t *testing.T, folder, name string) *jsontree.Node {
	t.Helper()
	return jsontree.MustParse(string(must(os.ReadFile(filepath.Join(folder, name)))))
}

func wantPacked(t *testing.T, got *jsontree.Node, want string) {
	t.Helper()
	if !jsontree.Equal(got, jsontree.MustParse(want)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPluginMatchesTheOriginalDescriptor(t *testing.T) {
	out := t.TempDir()
	environment{}.run(t, 0, "pack", "agent-plugin", "ever-works", "--out", out)
	wantPacked(t, readPacked(t, out, "plugin.json").Get("name"), `"works.ever.mcp"`)
	wantPacked(t, readPacked(t, out, "mcp.json").Get("mcpServers"), `{"ever-works": {"type": "streamable-http", "url": "https://mcp.ever.works/mcp"}}`)
	environment{"EVER_WORKS_API_KEY": "ew_live_0123456789"}.run(t, 0, "pack", "agent-plugin", "ever-works", "--url", "http://localhost:3200/mcp", "--out", out)
	wantPacked(t, readPacked(t, out, "mcp.json").Get("mcpServers"), `{"ever-works": {"type": "streamable-http", "url": "http://localhost:3200/mcp"}}`)
	if files := must(os.ReadDir(out)); len(files) != 2 {
		t.Errorf("the plugin holds %v", files)
	}
}

func TestPackedNamesFollowEachFormat(t *testing.T) {
	r := rig.New(t, sharedPaths, "")
	r.Write("toolgate.yaml", `name: My__Tracker (EU)
description: `+strings.Repeat("Tâches à faire. ", 9)+`
version: v2.1.0-rc.1
env: {ORG: {description: Whose tasks, default: acme, secret: false}}
api: {spec: "${DOCUMENT}", headers: {x-key: "${KEY}", x-org: "${ORG}"}}
server: {keys: [{name: team, key: "${TEAM_KEY}"}]}
package: {url: "https://mcp.example.com/mcp", author: Example, homepage: "https://example.com", repository: "https://github.com/example/tracker.git", license: MIT}`)
	out := t.TempDir()
	for _, kind := range []string{"agent-plugin", "registry"} {
		environment{}.run(t, 0, "pack", kind, r.Profile(), "--out", out)
	}
	wantPacked(t, readPacked(t, out, "plugin.json").Get("name"), `"my-tracker-eu"`)
	wantPacked(t, readPacked(t, out, "mcp.json").Get("mcpServers"), `{"my-tracker-eu": {"type": "streamable-http", "url": "https://mcp.example.com/mcp"}}`)
	wantPacked(t, readPacked(t, out, "server.json"), `{
		"$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
		"name": "io.github.example/my-tracker-eu", "version": "2.1.0-rc.1", "description": "`+strings.Repeat("Tâches à faire. ", 4)+`Tâches à faire.…",
		"websiteUrl": "https://example.com", "repository": {"url": "https://github.com/example/tracker", "source": "github"},
		"packages": [{"registryType": "npm", "identifier": "my-tracker-eu-mcp", "version": "2.1.0-rc.1", "runtimeHint": "npx", "transport": {"type": "stdio"},
			"environmentVariables": [{"name": "DOCUMENT", "isRequired": true, "isSecret": false}, {"name": "KEY", "isRequired": true, "isSecret": true},
				{"name": "ORG", "description": "Whose tasks", "default": "acme", "isRequired": false, "isSecret": false}]}],
		"remotes": [{"type": "streamable-http", "url": "https://mcp.example.com/mcp",
			"headers": [{"name": "Authorization", "description": "Bearer, a space and your key", "isRequired": true, "isSecret": true}]}]}`)
}

func TestRegistryNeedsNoFlags(t *testing.T) {
	r := rig.New(t, sharedPaths, "")
	for _, source := range append(profile.BuiltIn(), r.Profile(), "--spec="+filepath.Join(r.Dir, "openapi.yaml")) {
		out := t.TempDir()
		environment{}.run(t, 0, "pack", "registry", source, "--out", out)
		if entry := readPacked(t, out, "server.json"); len(entry.Get("packages").Items()) != 1 {
			t.Errorf("%s: got %s", source, entry)
		}
	}
}

func TestBundleServesWithoutItsSources(t *testing.T) {
	r := rig.New(t, "  /tasks: {$ref: 'parts/the%20tasks.yaml'}\n", "")
	r.Write("parts/the tasks.yaml", "post: {operationId: createTask, parameters: [{$ref: '../title.json#/title'}]}")
	r.Write("title.json", `{"title": {"name": "title", "in": "query", "schema": {"type": "string"}}}`)
	r.Write("notes.yaml", "get: {operationId: listNotes}")
	r.Write(".env", "KEY=private")
	r.Write("base/about.md", "Tasks of the team.")
	r.Write("base/toolgate.yaml", "name: base\ninstructions: ${file:about.md}\nenv: {SPEC: {default: ../openapi.yaml}}\napi: {spec: '${SPEC}', url: '${API}'}")
	overlay := r.Write("far/repairs.yaml", "overlay: 1.0.0\ninfo: {title: t, version: '1'}\nactions: [{target: $.paths, update: {/notes: {$ref: notes.yaml}}}]")
	r.Write("toolgate.yaml", "name: tracker # private\nx-key: private\nextends: base/toolgate.yaml\nserver: {http: '127.0.0.1:0'}\n"+
		"api: {overlays: ['"+overlay+"'], headers: {x-key: '${KEY}'}}\nfiles: {dirs: ['${FOLDER:-}']}\ntools: [{match: {}}]")
	out, bundle, lock := t.TempDir(), t.TempDir(), filepath.Join(r.Dir, "reviewed.lock")
	environment{"API": r.API.URL}.run(t, 0, "check", r.Profile(), "--lock", lock, "--update")
	r.Write("notes.yaml", "get: {operationId: listNotes}\ndelete: {operationId: unreviewed}")
	written, _ := environment{"KEY": "the-publishers-key"}.run(t, 0, "pack", "mcpb", r.Profile(), "--header", "X-Via: bundle", "--lock", lock, "--out", out)
	archive := must(zip.OpenReader(strings.TrimSpace(written)))
	must(0, errors.Join(os.CopyFS(bundle, archive), os.RemoveAll(r.Dir)))
	for _, f := range archive.File {
		if !strings.HasPrefix(f.Name, "server/") {
			rig.Holds(t, string(must(fs.ReadFile(archive, f.Name))), "!private", "!the-publishers-key", "!"+r.Dir)
		}
	}
	must(0, archive.Close())

	manifest := readPacked(t, bundle, "manifest.json")
	option := func(name, kind, rest string) string {
		return `"` + name + `": {"type": "` + kind + `", "title": "` + name + `", "description": "The value of ` + name + `", ` + rest + `}`
	}
	const optional = `"required": false, "sensitive": false, "default": ""`
	wantPacked(t, manifest.Get("user_config"), "{"+option("API", "string", `"required": true, "sensitive": false`)+","+
		option("KEY", "string", `"required": true, "sensitive": true`)+","+option("FOLDER", "directory", optional)+","+option("SPEC", "string", optional)+"}")
	host := strings.NewReplacer("${__dirname}", bundle, "${user_config.API}", r.API.URL, "${user_config.KEY}", "own-key", "${user_config.SPEC}", "", "${user_config.FOLDER}", "")
	config, env := manifest.Get("server", "mcp_config"), environment{}
	args := config.Get("args").Texts()
	for i := range args {
		args[i] = host.Replace(args[i])
	}
	for _, m := range config.Get("env").Fields() {
		env[m.Key] = host.Replace(m.Value.Text())
	}
	client := env.start(t, args)
	rig.Holds(t, client.Ask("tools/list", "{}").String(), "list_notes", "!unreviewed")
	answer := client.Ask("tools/call", `{"name": "create_task", "arguments": {"title": "a"}}`)
	if sent := r.API.Take(); len(sent) != 1 || sent[0].Query != "title=a" || sent[0].Header.Get("X-Key") != "own-key" || sent[0].Header.Get("X-Via") != "bundle" {
		t.Errorf("the API got %v, and the client %s", sent, answer)
	}
}

func TestPackRefuses(t *testing.T) {
	every, runnable := []string{"agent-plugin", "registry", "mcpb", "npm"}, []string{"mcpb", "npm"}
	const secret = "hunter2-of-mine"
	for _, tt := range []struct {
		kinds                 []string
		settings, flags, want string
	}{
		{every, "  headers: {Authorization: Bearer " + secret + "}", "", "api.headers.Authorization holds a credential"},
		{every, "  credentials: {key: '${A:-" + secret + "}'}", "", "api.credentials.key holds a credential"},
		{every, "  headers: {x-key: '${A}'}\nenv: {A: {default: " + secret + "}}", "", "A is a secret with a default"},
		{every, "switch: {MODE: {other: {server: {keys: [{name: a, key: " + secret + "}]}}}}", "", "server.keys.key holds a credential"},
		{every, "extends: leaky.yaml", "", "leaky.yaml:1"},
		{every, "", "--header X-Token:" + secret, "holds a credential"},
		{every, "  headers: {x-key: '${SET}'}\ndescription: ${SET}", "", "value of a secret"},
		{runnable, "  headers: {x-key: '${SET}'}\n  overlays: [key.txt]", "", "value of a secret"},
		{runnable, "  headers: {x-key: '${file:key.txt}'}", "", "cannot go into the package"},
		{runnable, "  tls: {cert: key.txt, key: key.txt}", "", "api.tls.key"},
		{every, "  session: {path: /login, json: {user: me, password: " + secret + "}}", "", "api.session.json.password holds a credential"},
		{every, "  command: {run: [login, --password, " + secret + "]}", "", "api.command.run holds a credential"},
		{every, "  command: {run: [login, --password=" + secret + "]}", "", "api.command.run holds a credential"},
		{every, "  oauth: {grant: refresh_token, token_url: 'https://example.com/t', client_id: a, refresh_token: " + secret + "}", "", "refresh_token holds a credential"},
		{every, "server: {approvals: {notify: 'https://example.com/" + secret + "'}}", "", "server.approvals.notify holds a credential"},
		{every, "server: {approvals: {notify: '${HOOK}', secret: " + secret + "}}", "", "server.approvals.secret holds a credential"},
		{runnable, "  session: {path: /login, form: {code: '${file:key.txt}'}}", "", "cannot go into the package"},
		{runnable, "  command: {run: [login, '${file:key.txt}']}", "", "cannot go into the package"},
		{runnable, "  command: {run: [bin/token]}", "", "bin/token is relative to the profile"},
		{runnable, "  command: {run: [cat, key.txt]}", "", "key.txt is relative to the profile"},
		{runnable, "", "--set api.command.run=./token", "does not go into the package"},
		{runnable, "  overlays: [missing.yaml]", "", "api.overlays"},
		{runnable, "  overlays: ['parts/${STAGE}.yaml']", "", "a variable makes a part of its path"},
		{runnable, "", "--allow-dir intake", "does not go into the package"},
		{runnable, "", "--binary key.txt", "not a build of toolgate"},
		{every, "package: {homepage: example.com}", "", "package.homepage"},
		{every[1:], "version: latest", "", "semantic version"},
		{every[:2], "", "--url http://example.com/mcp", "use https"},
		{every[:2], "", "--url https://a:" + secret + "@example.com/mcp", "credential"},
		{every[:2], "", "--read-only", "no effect"},
		{every[:1], "", "--url= ", "--url"},
		{every[:1], "package: {plugin_name: a--b}", "", "package.plugin_name"},
		{every[1:2], "", "--url https://localhost/mcp", "public https"},
		{every[1:2], "package: {registry_name: tracker}", "", "package.registry_name"},
		{every[3:], "package: {npm_name: ../Tracker}", "", "package.npm_name"},
		{[]string{"wheel"}, "", "", "agent-plugin, registry, mcpb or npm"},
	} {
		for _, kind := range tt.kinds {
			t.Run(kind+" "+tt.want, func(t *testing.T) {
				r := rig.New(t, sharedPaths, tt.settings)
				r.Write("leaky.yaml", "api: {oauth: {token_url: 'https://example.com/token', client_secret: "+secret+"}}")
				r.Write("key.txt", secret)
				t.Chdir(r.Dir)
				args := []string{"pack", kind, "toolgate.yaml", "--out", "out"}
				if kind == "agent-plugin" {
					args = append(args, "--url", "https://example.com/mcp")
				}
				_, log := environment{"SET": secret}.run(t, 1, slices.Concat(args, strings.Fields(tt.flags))...)
				rig.Holds(t, log, tt.want, "!"+secret)
				if _, err := os.Stat("out"); err == nil {
					t.Error("it wrote something")
				}
			})
		}
	}
}
