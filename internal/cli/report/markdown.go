package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Table returns only the table of tools, in Markdown.
func (r *Report) Table() []byte {
	t := table{head: []string{"Group", "Tool", "Route", "Hints", "Guards"}, empty: "There are no tools."}
	for i := range r.tools {
		e := &r.tools[i]
		t.rows = append(t.rows, []cell{words(e.group), {{e.name, true}}, {{e.route(), true}}, words(e.hints), lines(e.guards...)})
	}
	var m markdown
	m.rows(t)
	return m.Bytes()
}

// Markdown returns the whole report.
func (r *Report) Markdown() []byte {
	var m markdown
	fmt.Fprintf(&m, "# What an agent can do with %s\n", escape(r.title))
	m.paragraph(words(r.about))
	m.WriteString("\n")
	for _, f := range r.figures() {
		fmt.Fprintf(&m, "- %s %s\n", number(f.value), f.label)
	}
	m.sections(r.before)
	m.WriteString("\n## Tools\n\n")
	m.Write(r.Table())
	for i := range r.tools {
		m.tool(&r.tools[i])
	}
	m.sections(append([]table{r.costTable()}, r.after...))
	return m.Bytes()
}

func (r *Report) costTable() table {
	const widest = 24
	t := table{title: "Context cost", lead: r.costLead(), head: []string{"Tool", "Bytes", "Size"}}
	sorted := r.costliest()
	for _, e := range sorted {
		t.rows = append(t.rows, []cell{{{e.name, true}}, words(number(e.bytes)), words(strings.Repeat("█", max(1, widest*e.bytes/sorted[0].bytes)))})
	}
	return t
}

type markdown struct{ bytes.Buffer }

func (m *markdown) tool(e *entry) {
	fmt.Fprintf(m, "\n### %s\n", escape(e.name))
	m.paragraph(cell{{e.route(), true}, {text: " (" + e.hints + ")"}})
	m.paragraph(words(e.description))
	m.WriteString("\n")
	m.rows(e.arguments)
	if e.guards != nil {
		m.WriteString("\nGuards:\n\n")
	}
	for _, guard := range e.guards {
		fmt.Fprintf(m, "- %s\n", inline(guard))
	}
	for _, guard := range e.spelt {
		m.paragraph(guard)
	}
	if len(e.hidden) > 0 {
		m.paragraph(slices.Concat(words("Hidden from the agent: "), e.hidden))
	}
}

func (m *markdown) sections(tables []table) {
	for _, t := range tables {
		if t.rows != nil || t.empty != "" {
			fmt.Fprintf(m, "\n## %s\n", t.title)
			if t.rows != nil {
				m.paragraph(words(t.lead))
			}
			m.WriteString("\n")
			m.rows(t)
		}
	}
}

func (m *markdown) paragraph(c cell) {
	text := inline(c)
	// What would start a list or underline a heading.
	if i := len(text) - len(strings.TrimLeft(text, "0123456789")); i < len(text) && strings.IndexByte("-+=.)", text[i]) >= 0 {
		text = text[:i] + `\` + text[i:]
	}
	if text != "" {
		fmt.Fprintf(m, "\n%s\n", text)
	}
}

func (m *markdown) rows(t table) {
	if t.rows == nil {
		fmt.Fprintln(m, t.empty)
		return
	}
	fmt.Fprintf(m, "| %s |\n|%s\n", strings.Join(t.head, " | "), strings.Repeat("---|", len(t.head)))
	for _, row := range t.rows {
		for _, c := range row {
			m.WriteString("| " + inline(c) + " ")
		}
		m.WriteString("|\n")
	}
}

func inline(c cell) string {
	var out strings.Builder
	for _, s := range c {
		switch {
		case s == lineBreak:
			out.WriteString("<br>")
		case s.isCode && !strings.ContainsAny(s.text, "`|<"): // readers differ on these inside code in a table
			out.WriteString("`" + s.text + "`")
		default:
			out.WriteString(escape(s.text))
		}
	}
	return out.String()
}

// escape keeps one line from becoming markup, a link or a table's edge.
func escape(text string) string {
	isWord := func(i int) bool {
		return i >= 0 && i < len(text) && text[i] < unicode.MaxASCII && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	var out strings.Builder
	for i := range len(text) {
		switch c := text[i]; {
		case c == '<':
			out.WriteString("&lt;")
			continue
		case c == '_' && isWord(i-1) && isWord(i+1):
		case strings.IndexByte("\\`*_[]>|&~#$@", c) >= 0,
			c == ':' && strings.HasPrefix(text[i:], "://"),
			c == '.' && strings.EqualFold(text[max(0, i-3):i], "www"):
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
