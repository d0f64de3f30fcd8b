package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page's style and script
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// HTML returns the report as one page. Its content policy lets it load nothing, and run only its own script.
func (r *Report) HTML() []byte {
	// A browser hashes inline text after it has turned CRLF into LF, and a checkout may have either.
	style := strings.ReplaceAll(pageStyle, "\r\n", "\n")
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + hashSource(style) + "; script-src " + hashSource(script)

	p := &page{report: r}
	p.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s: what an agent can do</title>`, policy, r.title)
	p.out.WriteString("<style>" + style + "</style></head><body>\n")
	p.header()
	p.toolbar()
	p.put(`<main><p id="nothing" hidden>Nothing matches.</p>`)
	p.sections(r.faults)
	p.tools(r.changes())
	p.sections(r.limits...)
	p.tools(r.reads())
	p.chart()
	p.sections(r.others...)
	p.out.WriteString("</main><script>" + script + "</script></body></html>\n")
	return p.out.Bytes()
}

// hashSource returns the source by which a content policy allows exactly this inline text.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page writes a report as HTML.
type page struct {
	report *Report
	out    bytes.Buffer
}

// put writes markup, with every value in it escaped. All of a report's text is written through it.
func (p *page) put(markup string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(value)
	}
	fmt.Fprintf(&p.out, markup, escaped...)
}

func (p *page) header() {
	r := p.report
	p.put(`<header><p class="kicker">What an agent can do with</p><h1>%s</h1>`, r.title)
	p.put(`<p class="lead">%s</p><ul class="figures">`, r.about)
	for _, f := range r.figures {
		p.put(`<li><b>%s</b> %s</li>`, number(f.value), f.label)
	}
	p.put("</ul></header>\n")
}

// toolbar writes the search box, the filter and the links. The filter's values are classes of [classesOf].
func (p *page) toolbar() {
	p.put(`<nav><div class="find">
<input id="query" type="search" placeholder="Search" aria-label="Search" autocomplete="off">
<select id="kind" aria-label="Kind of tool">
<option value="">Everything</option>
<option value="read-only">Read-only tools</option>
<option value="changes">Tools that change data</option>
<option value="destructive">Destructive tools</option>
<option value="unguarded">Writes with no guard</option>
<option value="guarded">Guarded tools</option>
<option value="files">Tools that take files</option>
</select>
<button id="expand" type="button">Open all</button>
</div><div class="links">`)
	r := p.report
	p.links(r.faults)
	p.put(`<a href="#changes">Changes</a>`)
	p.links(r.limits...)
	p.put(`<a href="#reads">Reads</a><a href="#cost">Context cost</a>`)
	p.links(r.others...)
	p.put("</div></nav>\n")
}

func (p *page) links(tables ...table) {
	for _, t := range tables {
		if t.isShown() {
			p.put(`<a href="#%s">%s</a>`, t.id, t.title)
		}
	}
}

// openSection starts a section. The script shows in its output element how many rows a search has left.
func (p *page) openSection(id, title string) {
	p.put(`<section id="%s"><h2>%s <output></output></h2>`, id, title)
}

func (p *page) lead(text string) {
	p.put(`<p class="lead">%s</p>`, text)
}

func (p *page) sections(tables ...table) {
	for _, t := range tables {
		if !t.isShown() {
			continue
		}
		p.openSection(t.id, t.title)
		if len(t.rows) > 0 {
			p.lead(t.lead)
		}
		p.table(t, "row")
		p.put("</section>\n")
	}
}

func (p *page) table(t table, rowClass string) {
	if len(t.rows) == 0 {
		p.lead(t.empty)
		return
	}
	p.put(`<table><thead><tr>`)
	for _, name := range t.head {
		p.put(`<th>%s</th>`, name)
	}
	p.put(`</tr></thead><tbody>`)
	for _, row := range t.rows {
		p.put(`<tr class="%s">`, rowClass)
		for _, c := range row {
			p.element("td", c)
		}
		p.put("</tr>\n")
	}
	p.put(`</tbody></table>`)
}

// element writes a cell inside an element. The spaces keep words apart in the text that the script searches.
func (p *page) element(tag string, c cell) {
	p.put(`<%s>`, tag)
	for _, s := range c {
		switch s.kind {
		case lineBreak:
			p.put(" <br>")
		case codeSpan:
			p.put(`<code>%s</code>`, s.text)
		case strongSpan:
			p.put(`<b>%s</b>`, s.text)
		case textSpan:
			p.put(`%s`, s.text)
		}
	}
	p.put(` </%s>`, tag)
}

func (p *page) paragraphs(cells ...cell) {
	for _, c := range cells {
		if len(c) > 0 {
			p.element("p", c)
		}
	}
}

func (p *page) chart() {
	const legend = `<p class="legend">Bytes for the largest tools: <span class="read-only">read-only</span> ` +
		`<span class="writes">writes</span> <span class="destructive">destructive</span></p>`
	p.openSection("cost", "Context cost")
	p.lead(p.report.costLead)
	p.put(legend)
	p.put(`<ol class="chart" tabindex="0" aria-label="Bytes for the largest tools">`)
	tools := p.report.costliest()
	for _, t := range tools {
		percent := fmt.Sprintf("%.1f", 100*float64(t.bytes)/float64(tools[0].bytes))
		p.put(`<li class="%s"><a href="#tool-%s" title="%s">%s</a>`, string(t.effect), t.name, t.name, t.name)
		p.put(`<svg aria-hidden="true"><rect width="%s%%" height="100%%" rx="3"/></svg>`, percent)
		p.put("<span>%s</span></li>\n", number(t.bytes))
	}
	p.put("</ol></section>\n")
}

func (p *page) tools(s toolSection) {
	p.openSection(s.id, s.title)
	switch {
	case len(s.tools) == 0:
		p.lead(s.empty)
	case p.report.hasDetails:
		p.lead(s.lead)
	default:
		p.lead(s.lead + " " + withoutDetails)
	}
	for _, t := range s.tools {
		p.put(`<details id="tool-%s" class="%s">`, t.name, classesOf(t))
		p.toolSummary(t)
		p.toolDetails(t)
		p.put("</details>\n")
	}
	p.put("</section>\n")
}

// classesOf returns the classes by which the page colours and filters a tool.
func classesOf(t *toolFacts) string {
	classes := []string{"tool", string(t.effect)}
	if t.changesData() {
		classes = append(classes, "changes")
	}
	if t.isUnguardedWrite() {
		classes = append(classes, "unguarded")
	} else if len(t.guards) > 0 {
		classes = append(classes, "guarded")
	}
	if t.takesFiles {
		classes = append(classes, "files")
	}
	return strings.Join(classes, " ")
}

// toolSummary writes what shows while a tool is closed.
func (p *page) toolSummary(t *toolFacts) {
	p.put(`<summary><b>%s</b> <code class="route"><i>%s</i> %s</code> `, t.name, t.method, t.path)
	p.put(`<span class="tags"><span class="effect">%s</span> `, string(t.effect))
	if t.asksFirst {
		p.put(`<span>asks first</span> `)
	}
	if t.takesFiles {
		p.put(`<span>takes files</span> `)
	}
	p.put(`</span><span class="summary">%s</span> <span class="guards">`, t.summary)
	if t.isUnguardedWrite() {
		p.put(`<span class="warning">No guard</span> `)
	}
	if t.concern != "" {
		p.put(`<span class="warning">%s</span> `, t.concern)
	}
	for _, guard := range t.guards {
		p.element("span", guard)
		p.put(" ")
	}
	p.put(`</span></summary>`)
}

func (p *page) toolDetails(t *toolFacts) {
	p.put(`<div class="more">`)
	if p.report.hasDetails {
		p.paragraphs(words(t.description))
		p.table(t.fields, "argument")
	} else {
		p.paragraphs(words(t.summary), slices.Concat(words("The agent gives: "), orElse(t.offered, "nothing")))
	}
	p.paragraphs(t.longGuards...)
	p.paragraphs(t.hidden)

	facts := []string{t.hints, number(t.bytes) + " bytes"}
	if t.group != "" {
		facts = slices.Insert(facts, 0, t.group)
	}
	p.lead(strings.Join(facts, " · "))
	p.put(`</div>`)
}
