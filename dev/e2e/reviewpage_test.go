//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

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
	small, large := write("small", filepath.Join(testkit.Root(t), "examples", "github.yaml"), "--spec", github), write("large", "--spec", github, "--all")
	for _, width := range []int{1280, 360} {
		size := strconv.Itoa(width)
		b.open(small, width)
		b.want(shownOnPage(".tool")+".length", "10")
		b.screenshot("small-top-" + size)
		b.search("MERGE pulls/{pull_number}/m")
		b.want(shownOnPage("section")+".map(e => e.id)", `["never","unexposed"]`)
		b.screenshot("small-search-" + size)
		b.search("not_planned")
		b.want(shownOnPage(".tool, .chart a")+".map(e => e.id || e.hash)", `["#tool-close_issue","tool-close_issue"]`)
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
		b.value(`expand.click(); tools.scrollIntoView()`)
		b.ask("Emulation.setEmulatedMedia", map[string]any{"features": []any{map[string]any{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
		b.screenshot("large-open-" + size)
		b.ask("Emulation.setEmulatedMedia", map[string]any{"features": []any{}}, nil)
		b.wantQuiet()
	}

	const markup = `</script><img src=x onerror="document.title=1"><b>bold</b>`
	r := rig.New(t, "  '/a"+markup+"': {get: {tags: ['"+markup+"'], parameters: [{name: '"+markup+"', in: query}]}}", "description: '"+markup+"'\ntools: [match: {}]")
	b.open(write("markup", r.Profile()), 360)
	b.want(`[document.images.length, document.scripts.length, document.querySelector("h3").textContent == `+strconv.Quote(markup)+`]`, "[0,1,true]")
	b.wantQuiet()
}
