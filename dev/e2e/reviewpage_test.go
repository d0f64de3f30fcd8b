//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/kubernetes"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func (b *browser) search(text string) {
	b.value(`query.value = ""; query.dispatchEvent(new Event("input")); query.focus()`)
	b.ask("Input.insertText", map[string]any{"text": text}, nil)
}

func shownOnPage(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

// wantQuiet checks that the page has loaded nothing and logged no error, and that nothing sticks out of the window.
func (b *browser) wantQuiet() {
	b.t.Helper()
	b.want("document.documentElement.scrollWidth <= innerWidth", "true")
	if requests := b.eventsWith(`"Network.requestWillBeSent"`); len(requests) != 1 {
		b.t.Errorf("the page made the requests %q, want its own alone", requests)
	}
	if faults := append(b.eventsWith("Log.entryAdded"), b.eventsWith("Runtime.exceptionThrown")...); faults != nil {
		b.t.Errorf("the browser logged %q", faults)
	}
}

func TestReviewPage(t *testing.T) {
	dir, b := t.TempDir(), startBrowser(t)
	write := func(name string, source ...string) string {
		path := filepath.Join(dir, name+".html")
		runToolgateIn(t, dir, nil, append([]string{"docs", "--html", "--out", path, "--base-url", "http://127.0.0.1:1"}, source...)...)
		return path
	}
	github := testkit.NPM(t, "@octokit/openapi/generated/api.github.com.json")
	small, large := write("small", filepath.Join(testkit.Root(t), "examples", "github.yaml"), "--spec", github, "--full"), write("large", "--spec", github, "--all", "--full")
	for _, width := range []int{1280, 360} {
		size := strconv.Itoa(width)
		b.open(small, width)
		b.want(shownOnPage(".tool")+".length", "10")
		b.screenshot("small-top-" + size)
		b.search("MERGE pulls/{pull_number}/m")
		b.want(shownOnPage("section")+".map(e => e.id)", `["never","unexposed"]`)
		b.screenshot("small-search-" + size)
		b.search("not_planned")
		b.want(shownOnPage(".tool, .chart a")+".map(e => e.id || e.hash)", `["tool-close_issue","#tool-close_issue"]`)
		b.value(`new Promise(done => { addEventListener("hashchange", done); document.querySelector("[href='#tool-close_issue']").click() })`)
		b.want(`document.getElementById("tool-close_issue").open`, "true")
		b.screenshot("small-tool-" + size)
		b.search("no such words anywhere")
		b.want(shownOnPage("section, #nothing")+".map(e => e.id)", `["nothing"]`)
		b.search("")
		b.value(`kind.value = "unguarded"; kind.dispatchEvent(new Event("change"))`)
		b.want(shownOnPage(".tool")+".map(e => e.id)", `["tool-add_comment"]`)
		b.wantQuiet()

		b.open(large, width)
		b.want(`document.querySelectorAll(".tool").length > 1200 && document.querySelectorAll(".tool").length == document.querySelectorAll(".chart rect").length`, "true")
		b.value(`cost.scrollIntoView()`)
		b.screenshot("large-chart-" + size)
		b.search("bypass_actors PUT")
		b.want(shownOnPage(".tool")+".map(e => e.id)", `["tool-repos_update_org_ruleset","tool-repos_update_repo_ruleset"]`)
		b.value(`expand.click(); changes.scrollIntoView()`)
		b.ask("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]any{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
		b.screenshot("large-open-" + size)
		b.ask("Emulation.setEmulatedMedia", map[string]any{"features": []any{}}, nil)
		b.wantQuiet()
	}

	const markup = `</script><img src=x onerror="document.title=1"><b>bold</b>`
	r := rig.New(t, "  '/a"+markup+"': {get: {tags: ['"+markup+"'], parameters: [{name: '"+markup+"', in: query}]}}", "description: '"+markup+"'\ntools: [match: {}]")
	b.open(write("markup", r.Profile()), 360)
	b.want(`[document.images.length, document.scripts.length, document.querySelector(".more .lead").textContent.startsWith(`+strconv.Quote(markup)+`)]`, "[0,1,true]")
	b.wantQuiet()
}

func TestAReportOnKubernetesCanBeReadInTenMinutes(t *testing.T) {
	const wordsAMinute = 200
	cluster, dir, b := kubernetes.Start(t), t.TempDir(), startBrowser(t)
	env := []string{"TOKEN=" + cluster.Token}
	draftKubernetes(t, cluster, dir, "--tag", "apps_v1")
	editFile(t, filepath.Join(dir, "toolgate.yaml"), func(draft string) string {
		return regexp.MustCompile(`(?m)^  # (- \{name: (create|replace|patch|delete)_)`).ReplaceAllString(draft, "  $1")
	})

	markdown := runToolgateIn(t, dir, env, "docs", "toolgate.yaml")
	rig.Holds(t, markdown, "- 62 tools", "- 39 change data")
	runToolgateIn(t, dir, env, "docs", "toolgate.yaml", "--out", "review.html")
	for _, width := range []int{1280, 360} {
		b.open(filepath.Join(dir, "review.html"), width)
		b.want(`document.querySelector("section").id`, `"changes"`)
		b.want(`document.querySelector(".tool").className`, `"tool destructive changes unguarded"`)
		b.screenshot("kubernetes-" + strconv.Itoa(width))
		b.wantQuiet()
	}

	// What a closed tool hides is not to be read, and the browser lays out only what is in view.
	b.value(`document.querySelectorAll(".more, script").forEach(e => e.remove())`)
	shown := len(strings.Fields(b.value(`document.body.textContent.replace(/\s+/g, " ")`)))
	written := len(strings.Fields(strings.ReplaceAll(markdown, "|", " ")))
	t.Logf("the page shows %d words; the Markdown has %d in %d bytes", shown, written, len(markdown))
	if max(shown, written) > 10*wordsAMinute {
		t.Error("that takes more than ten minutes to read")
	}
}
