package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

func TestDocsShowWhatAReviewerNeeds(t *testing.T) {
	r := rig.New(t, draftedPaths, `  origins: ["https://uploads.example.com"]
  credentials: {token: "${TOKEN}"}
tools:
  - operation: listTasks
  - {operation: createTask, omit: [skipReview], fixed: {options.force: false}, arguments: {title: {maxLength: 9}}}
  - {operation: deleteTask, confirm: true, result: {jq: .id}}
  - operation: GET /gone
never: ["POST /tasks/{id}/approve"]
files: {allow_ips: [10.0.0.0/8], download_dir: .}
server: {keys: [{name: intern, key: "${INTERN}", read_only: true}, {name: scraper, key: "${SCRAPER}", groups: [], metrics: true}]}`)
	env := environment(r.Env)
	table, _ := env.run(t, 0, "docs", r.Profile(), "--table")
	want := strings.ReplaceAll(`| Group | Tool | Route | Hints | Guards |
|---|---|---|---|---|
| Tasks | 'list_tasks' | 'GET /tasks' | read-only |  |
| Tasks | 'create_task' | 'POST /tasks' | writes | omit 'skipReview'<br>fixed 'options.force': 'false'<br>arguments 'title': '{"maxLength":9}' |
| Tasks | 'delete_task' | 'DELETE /tasks/{id}' | destructive, idempotent | confirm<br>result.jq |
`, "'", "`")
	if table != want {
		t.Errorf("got\n%s\nwant\n%s", table, want)
	}
	markdown, _ := env.run(t, 0, "docs", r.Profile())
	page := filepath.Join(r.Dir, "review.html")
	env.run(t, 0, "docs", r.Profile(), "--out", page)
	text, _ := readPage(string(must(os.ReadFile(page))))
	for _, report := range []string{strings.ReplaceAll(markdown, "`", ""), text} {
		rig.Holds(t, report, "3 of 6 operations not exposed", "Hidden from the agent: skipReview", "maxLength: 9", "result.jq: .id", "POST /tasks/{id}/approve", "GET /invoices",
			"https://uploads.example.com", "10.0.0.0/8", "Binary replies, in", "The key intern: any tool that only reads", "The key scraper: no tool; the metrics", "TOKEN", "no operation GET /gone", "Context cost")
	}
	narrowed, _ := env.run(t, 0, "docs", r.Profile(), "--read-only")
	rig.Holds(t, narrowed, "!create_task", "| `POST /tasks` | Files a new task | left out by --groups or --read-only |", "| Approves one task | never |")
}

func TestDocsOpenWithWhatChangesData(t *testing.T) {
	r := rig.New(t, checkedPaths, `tools:
  - operation: listTasks
  - {operation: deleteOld, confirm: true}
  - {operation: createTask, omit: [force]}
  - {operation: approveTask, result: {jq: .id}}
  - {operation: putWeak}
  - {operation: postTwin, hints: {read_only: true}}
  - operation: listSecrets`)
	markdown, _ := environment(r.Env).run(t, 0, "docs", r.Profile())
	page, _ := environment(r.Env).run(t, 0, "docs", r.Profile(), "--html")
	_, page, _ = strings.Cut(page, "</nav>")
	text, _ := readPage(page)
	rig.Holds(t, markdown, "4 change data", "2 of those have no guard", "1 ask a person first")
	for _, report := range []string{markdown, text} {
		rest := report
		for _, next := range []string{"What can change data", "put_weak", "No guard", "approve_task", "No guard", "create_task", "delete_old",
			"Reach", "run_read_script", "only the tools that read", "What can be read", "post_twin", "Only the profile says", "list_secrets", "may give secrets", "list_tasks"} {
			var found bool
			if _, rest, found = strings.Cut(rest, next); !found {
				t.Fatalf("%q is not in its place in:\n%s", next, report)
			}
		}
	}
}

func TestDocsShowRulesBudgetsAndApprovers(t *testing.T) {
	r := rig.New(t, checkedPaths, `tools:
  - {operation: createTask, rules: [{require: '.body.title != "x"', else: approve}]}
  - {operation: deleteOld, approve: true}
  - {operation: putWeak, lenient: true}
  - operation: postTwin
budgets: [{tools: [post_twin], max: 5, per: 1h}]
server:
  keys: [{name: on-call, key: "${KEY}", approves: true}]
  approvals: {notify: "https://hooks.example.com/s3cr3t"}`)
	markdown, _ := environment(r.Env).run(t, 0, "docs", r.Profile())
	rig.Holds(t, markdown, "1 of those have no guard", "1 ask a person first", "**No guard**<br>lenient", `.body.title != "x", else approve`,
		"at most 5 calls in 1h", "approves other callers", "hooks.example.com", "!s3cr3t")
}

func TestDocsSumUpWhatIsTooLongToRead(t *testing.T) {
	var paths strings.Builder
	for i := range 120 {
		fmt.Fprintf(&paths, "  /things%d: {post: {tags: [t%d], requestBody: {content: {application/json: {schema: "+
			"{properties: {spec: {properties: {size: {}, colour: {description: Its shade}}}}}}}}}}\n", i, i%2)
	}
	r := rig.New(t, paths.String(), "tools: [{match: {tags: [t0]}, arguments: {spec.size: {maximum: 5}}}]")
	for _, format := range []string{"--html", "--html=false"} {
		short, _ := environment(r.Env).run(t, 0, "docs", r.Profile(), format)
		rig.Holds(t, short, "POST", "/things118", "spec.size", "maximum", "t1 (60)", "--full", "!Its shade", "!/things119")
		full, _ := environment(r.Env).run(t, 0, "docs", r.Profile(), format, "--full")
		rig.Holds(t, full, "spec.colour", "Its shade", "/things119", "!--full")
	}
}

// readPage returns a page's text, and its elements and attributes.
func readPage(page string) (text string, parts []string) {
	var out strings.Builder
	for n := range must(html.Parse(strings.NewReader(page))).Descendants() {
		switch n.Type {
		case html.TextNode:
			out.WriteString(n.Data)
		case html.ElementNode:
			parts = append(parts, n.Data)
		}
		for _, a := range n.Attr {
			parts = append(parts, n.Data+" "+a.Key)
		}
	}
	return out.String(), parts
}

func TestDocsShowTextAsText(t *testing.T) {
	reports := func(text string) (markdown, page string) {
		quoted := "'" + text + "'"
		r := rig.New(t, strings.ReplaceAll(`
  '/a`+text+`':
    get: {operationId: getA, tags: [TEXT], parameters: [{name: TEXT, description: TEXT, in: query, schema: {enum: [TEXT]}}]}
  '/b`+text+`': {get: {}}`, "TEXT", quoted), "description: "+quoted+"\ntools: [{operation: getA, description: "+quoted+"}]")
		markdown, _ = environment(r.Env).run(t, 0, "docs", r.Profile())
		page, _ = environment(r.Env).run(t, 0, "docs", r.Profile(), "--html")
		return markdown, page
	}
	const odd = "1. \"><img src=x onerror=a()></script>|`[a](http://example.com) www.example.com *b* &lt; %s\u202e"
	plainMarkdown, plainPage := reports("plain text")
	markdown, page := reports(odd)
	_, wanted := readPage(plainPage)
	text, parts := readPage(page)
	if !slices.Equal(parts, wanted) {
		t.Errorf("the text changed the page's elements:\n%q\n%q", parts, wanted)
	}
	rig.Holds(t, text, "GET /a"+strings.TrimSuffix(odd, "\u202e"), "!\u202e")
	rig.Holds(t, markdown, "!<img", "!</script", "!\u202e", "\n1\\. \"\\>&lt;img src=x onerror=a()\\>&lt;/script\\>\\|\\`\\[a\\](http\\://example.com) www\\.example.com \\*b\\* \\&lt; %s")
	edges := func(markdown string) int { return strings.Count(markdown, "|") - strings.Count(markdown, `\|`) }
	if edges(markdown) != edges(plainMarkdown) || strings.Count(markdown, "\n") != strings.Count(plainMarkdown, "\n") {
		t.Errorf("the text changed the tables:\n%s", markdown)
	}
}

func TestDocsHoldNoSecret(t *testing.T) {
	r := rig.New(t, checkedPaths, `  headers: {x-key: "${KEY}", Authorization: Bearer s3cr3t-written}
env: {MARKED: {secret: true, default: s3cr3t-default}}
instructions: Use ${KEY}
tools:
  - {operation: createTask, description: "As ${KEY}", fixed: {title: "${UNMARKED}"}, arguments: {force: {description: "${KEY}"}}}
  - {operation: patchBlank, fixed: {a: ["${MARKED}"], b: "${file:key.txt}", c: {password: s3cr3t-nested}, d: "${MARKED:-s3cr3t-fallback}"}}
server: {keys: [{name: a, key: s3cr3t-caller}]}`)
	r.Write("key.txt", "s3cr3t-file")
	r.Env["KEY"], r.Env["UNMARKED"], r.Env["MARKED"] = "s3cr3t<&key", "s3cr3t-unmarked", "s3cr3t-marked"
	for _, format := range []string{"--html", "--table", "--html=false"} {
		rig.Holds(t, typed(t, r, "", "docs", r.Profile(), format, "--base-url", "http://me:s3cr3t-login@127.0.0.1:1/v1/s3cr3t0123456789abcdefgh?k=s3cr3t-query"), "status 0", "!s3cr3t", "${UNMARKED}")
	}
}
