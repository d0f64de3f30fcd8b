package profiles_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/testkit/builtin"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

var update = flag.Bool("update", false, "rewrite the snapshots, and the list of tools in the docs")

// toolsByGroup returns a line of Markdown for each group, in the order of the profile.
func toolsByGroup(p *profile.Profile) string {
	var groups []string
	names := map[string][]string{}
	for _, entry := range p.Tools {
		if names[entry.Group] == nil {
			groups = append(groups, entry.Group)
		}
		names[entry.Group] = append(names[entry.Group], "`"+entry.Name+"`")
	}
	var list strings.Builder
	for _, group := range groups {
		fmt.Fprintf(&list, "- **%s:** %s\n", group, strings.Join(names[group], ", "))
	}
	return list.String()
}

func TestEverWorksDocs(t *testing.T) {
	const start, end = "<!-- tools -->\n", "<!-- /tools -->\n"
	page := builtin.Read(t, "../docs/ever-works.md")
	before, rest, _ := strings.Cut(page, start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("docs/ever-works.md has no %q and %q", start, end)
	}
	works := loadWorks(t, nil)
	want := before + start + "\n" + toolsByGroup(works) + "\n" + end + after
	if *update {
		builtin.Write(t, "../docs", "ever-works.md", want)
	} else if page != want {
		t.Error("the tools in docs/ever-works.md are stale; run go test ./profiles -run Docs -update")
	}
	rig.Holds(t, page, fmt.Sprintf("the %d tools", len(works.Tools)))
	for _, fields := range builtin.ClosedFields(t) {
		for field := range fields {
			rig.Holds(t, page, "`"+field+"`")
		}
	}
}

func TestDocsNameEveryVariableAndTool(t *testing.T) {
	for _, name := range profile.BuiltIn() {
		p, err := profile.Load(name, profile.Options{Env: env{}.LookUp})
		if err != nil {
			t.Fatal(err)
		}
		page := builtin.Read(t, "../docs/"+name+".md")
		for _, variable := range p.Variables() {
			rig.Holds(t, page, "| `"+variable.Name+"` |")
		}
		for _, entry := range p.Tools {
			rig.Holds(t, page, "`"+entry.Name+"`")
		}
	}
}
