package profiles_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

var update = flag.Bool("update", false, "rewrite the snapshots, and the tool tables in the docs")

// holdTable compares a page's table of tools with what toolgate docs writes, and returns the page.
func holdTable(t *testing.T, name string, variables env) string {
	t.Helper()
	const start, end = "<!-- tools -->\n", "<!-- /tools -->\n"
	table, err := command(t, variables, "docs", name, "--table").Output()
	if err != nil {
		t.Fatal(err)
	}
	page := read(t, "../docs/"+name+".md")
	before, rest, _ := strings.Cut(page, start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("docs/%s.md has no %q and %q", name, start, end)
	}
	if want := before + start + "\n" + strings.TrimSpace(string(table)) + "\n\n" + end + after; *update {
		return read(t, write(t, "../docs", name+".md", want))
	} else if page != want {
		t.Errorf("the table in docs/%s.md is stale; run go test ./profiles -run Docs -update", name)
	}
	return page
}

func TestTamperlensDocs(t *testing.T) { holdTable(t, "tamperlens", nil) }

func TestEverWorksDocs(t *testing.T) {
	page := holdTable(t, "ever-works", worksEnv(t, startAPI(t), ownDocument(t)))
	counts := map[string]int{}
	for _, entry := range loadWorks(t, nil).Tools {
		counts[entry.Group]++
	}
	for group, count := range counts {
		contains(t, page, fmt.Sprintf("%s (%d)", group, count))
	}
	for _, fields := range closedFields(t) {
		for field := range fields {
			contains(t, page, "`"+field+"`")
		}
	}
}

func TestDocsNameEveryVariable(t *testing.T) {
	for _, name := range profile.BuiltIn() {
		p, err := profile.Load(name, profile.Options{Env: lookup(nil)})
		if err != nil {
			t.Fatal(err)
		}
		for _, variable := range p.Variables() {
			contains(t, read(t, "../docs/"+name+".md"), "| `"+variable.Name+"` |")
		}
	}
}
