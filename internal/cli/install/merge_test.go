package install

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func variables(values map[string]string) Env {
	return func(name string) (string, bool) { value, isSet := values[name]; return value, isSet }
}

func client(t *testing.T, name string) Client {
	t.Helper()
	c, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// tracker is an entry with one copied variable and any further needs.
func tracker(t *testing.T, clientName, org string, needs ...profile.Need) *Entry {
	t.Helper()
	e, err := client(t, clientName).Local("tracker", Local{Command: "toolgate", Sources: []string{"t"},
		Needs: append(needs, profile.Need{Name: "ORG"}), Env: variables(map[string]string{"ORG": org})})
	if err != nil {
		t.Fatal(err)
	}
	if len(needs) == 0 {
		e.value.Delete(passedOnKey) // The system's variables have a test of their own.
	}
	return e
}

func TestMergeChangesOnlyTheEntry(t *testing.T) {
	const entry = "\"tracker\": {\n      \"command\": \"toolgate\",\n      \"args\": [\n        \"serve\",\n        \"t\"\n      ],\n      \"env\": {\n        \"ORG\": \"acme\"\n      }\n    }"
	const table = "[mcp_servers.tracker]\ncommand = \"toolgate\"\nargs = [\"serve\", \"t\"]\nenv = { ORG = \"acme\" }\n"
	const ours = "command = 'toolgate'\nargs = ['serve', 't']\n"
	for _, tt := range []struct {
		name, client, before, after string
		force                       bool
	}{
		{"empty file", "cursor", "", "{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}\n", false},
		{"comments alone", "cursor", "// mine", "// mine\n{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}\n", false},
		{"null for the servers", "cursor", "{\n  \"mcpServers\": null\n}", "{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}", false},
		{"a comment stays with its entry", "cursor", "{\n  \"mcpServers\": {\n    \"a\": {\"n\": 1.10} // mine\n  }\n} // end",
			"{\n  \"mcpServers\": {\n    \"a\": {\"n\": 1.10}, // mine\n    " + entry + "\n  }\n} // end", false},
		{"trailing comma", "cursor", "{\n  \"mcpServers\": {\n    \"a\": {},\n  },\n}", "{\n  \"mcpServers\": {\n    \"a\": {},\n    " + entry + ",\n  },\n}", false},
		{"an update keeps additions", "cursor",
			`{"mcpServers": {"tracker": {"command": "/old/toolgate", /* c */ "args": ["serve", "t"], "env": {"ORG": "x", "PROXY": "p"}, "timeout": 5}}}`,
			`{"mcpServers": {"tracker": {"command": "toolgate", /* c */ "args": ["serve", "t"], "env": {"ORG": "acme", "PROXY": "p"}, "timeout": 5}}}`, false},
		{"force replaces all of another", "cursor", "{\n  \"mcpServers\": {\n    \"tracker\": {\"url\": \"u\"}\n  }\n}", "{\n  \"mcpServers\": {\n    " + entry + "\n  }\n}", true},

		{"table after the rest", "codex", "model = 'm' # mine\n[mcp_servers.a]\ncommand = 'a'", "model = 'm' # mine\n[mcp_servers.a]\ncommand = 'a'\n\n" + table, false},
		{"a header in a string is text", "codex", "note = '''\n[mcp_servers.tracker]\n'''\n", "note = '''\n[mcp_servers.tracker]\n'''\n\n" + table, false},
		{"value in a table of its own", "codex", "[mcp_servers.tracker]\n" + ours + "[mcp_servers.tracker.env]\nORG = 'x' # why\n",
			"[mcp_servers.tracker]\n" + ours + "[mcp_servers.tracker.env]\nORG = \"acme\" # why\n", false},
		{"new key", "codex", "[ mcp_servers . 'tracker' ] # mine\n" + ours, "[ mcp_servers . 'tracker' ] # mine\nenv = { ORG = \"acme\" }\n" + ours, false},
		{"inline entry", "codex", "[mcp_servers]\ntracker = {command = 'toolgate', args = ['serve', 't'], tool_timeout_sec = 120}\n",
			"[mcp_servers]\ntracker = { args = [\"serve\", \"t\"], command = \"toolgate\", tool_timeout_sec = 120, env = { ORG = \"acme\" } }\n", false},
		{"dotted keys", "codex", "mcp_servers.tracker.command = 'toolgate'\nmcp_servers.tracker.args = ['serve', 't']\n",
			"mcp_servers.tracker.env = { ORG = \"acme\" }\nmcp_servers.tracker.command = 'toolgate'\nmcp_servers.tracker.args = ['serve', 't']\n", false},
		{"force keeps comments and neighbours", "codex", "[mcp_servers.tracker]\nurl = 'u'\n# about b\n[b]\nx = 1\n[mcp_servers.tracker.http_headers]\nA = 'a'\n",
			"# about b\n[b]\nx = 1\n\n" + table, true},
	} {
		for saved, save := range map[string]func(string) string{
			"plain":        func(text string) string { return text },
			"BOM and CRLF": func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			if saved != "plain" && !strings.Contains(tt.before, "\n") {
				continue
			}
			t.Run(tt.name+", "+saved, func(t *testing.T) {
				if got, err := tracker(t, tt.client, "acme").merge(save(tt.before), tt.force); err != nil || got != save(tt.after) {
					t.Errorf("got %v and\n%s\nwant\n%s", err, got, tt.after)
				}
			})
		}
	}
}

func TestMergeRefuses(t *testing.T) {
	for _, tt := range []struct{ client, text, want string }{
		{"cursor", "{\n\"a\": 1 \"b\": 2}", "line 2"},
		{"cursor", `{"mcpServers": {`, "cannot be parsed"},
		{"cursor", `[]`, "not a JSON object"},
		{"cursor", `{"mcpServers": []}`, "mcpServers is not an object"},
		{"cursor", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"cursor", `{"mcpServers": {"tracker": {"command": "npx", "args": ["serve", "t"]}}}`, "--force"},
		{"cursor", `{"mcpServers": {"tracker": {"command": "toolgate", "args": ["serve", "other"]}}}`, "--force"},
		{"cursor", `{"mcpServers": {"tracker": {"command": "toolgate", "args": ["serve", "t", "other"]}}}`, "--force"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "[a]\n[a]\n", "cannot be parsed"},
		{"codex", "mcp_servers = {a = {command = 'a'}}\n", "not written as tables"},
		{"codex", "[[mcp_servers]]\nname = 'a'\n", "not written as tables"},
		{"codex", "[mcp_servers.tracker]\nurl = 'u'\n", "--force"},
	} {
		key := profile.Need{Name: "KEY", Secret: true, Required: true}
		if got, err := tracker(t, tt.client, "acme", key).merge(tt.text, false); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s %q: got %q, %v; want an error with %q", tt.client, tt.text, got, err, tt.want)
		}
	}
}

func decode(t *testing.T, c Client, text string) (settings map[string]any) {
	t.Helper()
	var err error
	if data := []byte(text); c.layout.isTOML {
		err = toml.Unmarshal(data, &settings)
	} else if data, err = hujson.Standardize(data); err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return settings
}

func randomSettings(random *rand.Rand, c Client) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var text string
	if c.layout.isTOML {
		for i := range random.IntN(4) {
			text += fmt.Sprintf("[%s.s%d]%scommand = %s%s", pick(c.layout.servers, "other"), i, pick("\n", " # [c]\n"), pick(`'}'`, "[\n1, # ]\n]", "1979-05-27"), pick("\n", "\n\n# c\n"))
		}
		return strings.TrimSuffix(text, pick("", "\n"))
	}
	gap := func() string { return pick("", " ", "\n", "\n\t", " // c, }\n", "/* , */", "\r\n  ", "// c \r\n") }
	object := func(members ...string) string {
		body := gap()
		for i, member := range members {
			if body += member + gap(); i < len(members)-1 || random.IntN(2) == 0 {
				body += "," + gap()
			}
		}
		return "{" + body + "}"
	}
	servers := []string{`"a":` + gap() + object(`"command": "//"`), `"b": null`}[:random.IntN(3)]
	members := []string{`"n": 1e3`, `"` + c.layout.servers + `":` + gap() + object(servers...), `"inputs": [` + gap() + pick("", `{"id": "x"}`, `{"id": "x"},`) + gap() + "]"}
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return gap() + object(members[:random.IntN(4)]...) + gap()
}

func isSubsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		if whole[i] == part[0] {
			part = part[1:]
		}
	}
	return part == ""
}

func TestMergeOnlyAddsAndIsIdempotent(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	for i := range 600 {
		c := Clients()[1+i%(len(Clients())-1)]
		org := "o" + string([]rune("\"\\\n\x01\x7f\u2028é😀'#<")[random.IntN(11)]) + "g"
		e := tracker(t, c.Name, org, profile.Need{Name: "KEY", Secret: true, Required: true})
		before := randomSettings(random, c)
		after, err := e.merge(before, false)
		if again, _ := e.merge(after, false); err != nil || again != after || !isSubsequence(before, after) {
			t.Fatalf("%s: %v\nbefore:\n%s\nafter:\n%s\nagain:\n%s", c.Name, err, before, after, again)
		}
		was, is := decode(t, c, before), decode(t, c, after)
		servers := is[c.layout.servers].(map[string]any)
		if got := servers["tracker"].(map[string]any)[c.layout.env].(map[string]any)["ORG"]; got != org {
			t.Fatalf("%s: ORG is %q, want %q", c.Name, got, org)
		}
		delete(servers, "tracker")
		for key, value := range was {
			if !reflect.DeepEqual(value, is[key]) {
				t.Fatalf("%s: %s changed from\n%s\nto\n%s", c.Name, key, before, after)
			}
		}
	}
}
