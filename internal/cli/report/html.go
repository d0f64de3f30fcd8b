package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the page's style and script
	"encoding/base64"
	"fmt"
	"html"
	"strings"
)

var (
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

type page struct{ bytes.Buffer }

// put writes markup, with every value in it escaped.
func (p *page) put(markup string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = html.EscapeString(value)
	}
	fmt.Fprintf(p, markup, escaped...)
}

// allowed returns an embedded file as a browser reads it, and the source by which a content policy allows it.
func allowed(file string) (text, source string) {
	text = strings.ReplaceAll(file, "\r\n", "\n")
	sum := sha256.Sum256([]byte(text))
	return text, "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// HTML returns the report as one page. Its content policy lets it load nothing, and run only its own script.
func (r *Report) HTML() []byte {
	var p page
	css, cssSource := allowed(style)
	js, jsSource := allowed(script)
	p.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src %s">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>%s: what an agent can do</title>`, cssSource, jsSource, r.title)
	p.WriteString("<style>" + css + "</style></head><body>\n")
	p.put(`<header><p class="kicker">What an agent can do with</p><h1>%s</h1><p class="lead">%s</p><ul class="figures">`, r.title, r.about)
	for _, f := range r.figures() {
		p.put(`<li><b>%s</b> %s</li>`, number(f.value), f.label)
	}
	p.put("</ul></header>\n")
	p.toolbar(r)
	p.put(`<main><p id="nothing" hidden>Nothing matches.</p>`)
	p.sections(r.before)
	p.chart(r)
	p.tools(r)
	p.sections(r.after)
	p.WriteString("</main><script>" + js + "</script></body></html>\n")
	return p.Bytes()
}

func (p *page) toolbar(r *Report) {
	p.put(`<nav><div class="find"><input id="query" type="search" placeholder="Search" aria-label="Search" autocomplete="off">` +
		`<select id="kind" aria-label="Kind of tool"><option value="">Everything</option><option value="read-only">Read-only tools</option>` +
		`<option value="changes">Tools that change data</option><option value="destructive">Destructive tools</option>` +
		`<option value="unguarded">Writes with no guard</option><option value="guarded">Guarded tools</option><option value="files">Tools that take files</option></select></div><div class="links">`)
	link := func(tables []table) {
		for _, t := range tables {
			if t.rows != nil || t.empty != "" {
				p.put(`<a href="#%s">%s</a>`, t.id, t.title)
			}
		}
	}
	link(r.before)
	p.put(`<a href="#cost">Context cost</a><a href="#tools">Tools</a>`)
	link(r.after)
	p.put("</div></nav>\n")
}

func (p *page) heading(id, title, lead string) {
	p.put(`<section id="%s"><h2>%s <output></output></h2><p class="lead">%s</p>`, id, title, lead)
}

func (p *page) sections(tables []table) {
	for _, t := range tables {
		if t.rows == nil && t.empty == "" {
			continue
		} else if t.rows == nil {
			t.lead = ""
		}
		p.heading(t.id, t.title, t.lead)
		p.table(t, "row")
		p.put("</section>\n")
	}
}

func (p *page) table(t table, rowClass string) {
	if t.rows == nil {
		p.put(`<p class="lead">%s</p>`, t.empty)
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
			p.WriteString("<td>")
			p.cell(c)
			p.WriteString(" </td>")
		}
		p.WriteString("</tr>\n")
	}
	p.put(`</tbody></table>`)
}

func (p *page) cell(c cell) {
	for _, s := range c {
		switch {
		case s == lineBreak:
			p.WriteString(" <br>")
		case s.isCode:
			p.put(`<code>%s</code>`, s.text)
		default:
			p.put(`%s`, s.text)
		}
	}
}

func (p *page) chart(r *Report) {
	p.heading("cost", "Context cost", r.costLead())
	p.put(`<p class="legend">Bytes for each tool, largest first: <span class="read-only">read-only</span> <span class="writes">writes</span> <span class="destructive">destructive</span></p>` +
		`<ol class="chart" tabindex="0" aria-label="Bytes for each tool, largest first">`)
	sorted := r.costliest()
	for _, e := range sorted {
		p.put(`<li class="%s"><a href="#tool-%s" title="%[2]s">%[2]s</a><svg aria-hidden="true"><rect width="%s%%" height="100%%" rx="3"/></svg><span>%s</span></li>`+"\n",
			string(e.effect), e.name, fmt.Sprintf("%.1f", 100*float64(e.bytes)/float64(sorted[0].bytes)), number(e.bytes))
	}
	p.put("</ol></section>\n")
}

func (p *page) tools(r *Report) {
	p.heading("tools", "Tools", "Hints follow the method unless the profile sets them. Guards are enforced on each request.")
	p.put(`<button id="expand" type="button">Open all</button>`)
	var order []string
	groups := map[string][]*entry{}
	for i, e := range r.tools {
		if groups[e.group] == nil {
			order = append(order, e.group)
		}
		groups[e.group] = append(groups[e.group], &r.tools[i])
	}
	for _, group := range order {
		p.put(`<div class="group">`)
		if group != "" {
			p.put(`<h3>%s</h3>`, group)
		} else if len(order) > 1 {
			p.put(`<h3>No group</h3>`)
		}
		for _, e := range groups[group] {
			p.tool(e)
		}
		p.put("</div>")
	}
	p.put("</section>\n")
}

func (p *page) tool(e *entry) {
	kinds := string(e.effect)
	if e.effect != reads {
		kinds += " changes"
	}
	if e.guards != nil {
		kinds += " guarded"
	} else if e.effect != reads {
		kinds += " unguarded"
	}
	if e.takesFiles {
		kinds += " files"
	}
	p.put(`<details id="tool-%s" class="tool %s"><summary><b>%[1]s</b> <code class="route"><i>%[3]s</i> %s</code> <span class="tags"><span class="effect">%s</span> `,
		e.name, kinds, e.method, e.path, string(e.effect))
	if e.confirms {
		p.put(`<span>asks first</span> `)
	}
	if e.takesFiles {
		p.put(`<span>takes files</span> `)
	}
	p.put(`</span><span class="summary">%s</span> <span class="guards">`, e.summary)
	for _, guard := range e.guards {
		p.put(`<span>`)
		p.cell(guard)
		p.put(`</span> `)
	}
	p.put(`</span></summary><div class="more"><p>%s</p> `, e.description)
	p.table(e.arguments, "argument")
	for _, guard := range e.spelt {
		p.put(`<p>`)
		p.cell(guard)
		p.put(`</p> `)
	}
	if len(e.hidden) > 0 {
		p.put(`<p>Hidden from the agent: `)
		p.cell(e.hidden)
		p.put(`</p> `)
	}
	p.put(`<p class="lead">%s · %s bytes</p></div></details>`+"\n", strings.TrimPrefix(e.group+" · "+e.hints, " · "), number(e.bytes))
}
