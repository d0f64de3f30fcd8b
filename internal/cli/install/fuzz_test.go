package install

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// FuzzMerge installs into any settings file. If that succeeds, the client's own parser finds the entry,
// and all else as it was, and a second install changes nothing.
func FuzzMerge(f *testing.F) {
	f.Add("cursor", "{\n  \"mcpServers\": {\"a\": {\"n\": 1}, // mine\n}, \"b\": [1,]}", false)
	f.Add("cursor", `{"mcpServers": {"tracker": {"command": "toolgate", "args": ["serve", "t"], "env": null}}}`, false)
	f.Add("cursor", "\uFEFF{\"mcpServers\": {\"tracker\": 1 /* c */}\r\n}", true)
	f.Add("codex", "m = 'm' # c\n[mcp_servers.a]\ncommand = '''\n[x]'''", false)
	f.Add("codex", "[mcp_servers]\ntracker = {command = 'toolgate', args = ['serve', 't'], t = 1.0}\n", false)
	f.Add("codex", "[mcp_servers.tracker]\nurl = 'u'\n[b]\nx = 1\n[[mcp_servers.tracker.h]]\nA = 'a'\n", true)
	f.Fuzz(func(t *testing.T, clientName, before string, force bool) {
		if clientName != "codex" {
			clientName = "cursor"
		}
		after, err := tracker(t, clientName, "acme").merge(before, force)
		if err != nil || !utf8.ValidString(before) {
			return
		}
		if again, err := tracker(t, clientName, "acme").merge(after, force); err != nil || again != after {
			t.Fatalf("a second install gave %v and\n%s\nafter\n%s", err, again, after)
		}
		c := client(t, clientName)
		entry, rest := splitEntry(t, c, after)
		if !strings.Contains(entry, "ORG:acme") || !strings.Contains(entry, "command:toolgate") {
			t.Errorf("the entry is %s in\n%s", entry, after)
		}
		if _, was := splitEntry(t, c, before); rest != was {
			t.Errorf("the rest was %s, and is %s", was, rest)
		}
	})
}

// splitEntry returns the entry in a settings file, and everything else, each as text that can be compared.
func splitEntry(t *testing.T, c Client, text string) (entry, rest string) {
	text = strings.TrimPrefix(text, byteOrderMark)
	if !c.layout.isTOML {
		d, _ := parseJSON(text, "\n") // It gives a file of comments its object.
		text = quoteNumbers(d.(*jsonDocument))
	}
	settings := decode(t, c, text)
	servers, _ := settings[c.layout.servers].(map[string]any)
	entry = fmt.Sprint(servers["tracker"])
	delete(servers, "tracker")
	delete(settings, c.layout.servers)
	return entry, fmt.Sprint(servers, settings)
}

// quoteNumbers returns a document with its numbers as strings, since some are too large for encoding/json.
func quoteNumbers(d *jsonDocument) string {
	for value := range d.root.All() {
		if literal, isLiteral := value.Value.(hujson.Literal); isLiteral && literal.Kind() == '0' {
			value.Value = hujson.String(string(literal))
		}
	}
	return d.root.String()
}
