package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Table returns only a table of the tools, in Markdown.
func (r *Report) Table() []byte {
	t := table{head: []string{"Group", "Tool", "Route", "Hints", "Guards"}, empty: "There are no tools."}
	for _, tool := range r.tools {
		t.add(words(tool.group), code(tool.name), code(tool.route()), words(tool.hints), lines(tool.guards...))
	}
	var m markdown
	m.table(t)
	return m.out.Bytes()
}

// Markdown returns the whole report.
func (r *Report) Markdown() []byte {
	var m markdown
	m.printf("# What an agent can do with %s\n", escapeMarkdown(r.title))
	m.paragraph(words(r.about))
	m.printf("\n")
	for _, f := range r.figures {
		m.printf("- %s %s\n", number(f.value), f.label)
	}
	m.sections(r.faults, changesTable(r.changes()))
	m.sections(r.limits...)
	m.sections(readsTable(r.reads()), r.costTable())
	m.sections(r.others...)
	if r.hasDetails {
		m.printf("\n## Each tool\n")
		for _, t := range r.tools {
			m.details(t)
		}
	} else {
		m.paragraph(words(withoutDetails))
	}
	return m.out.Bytes()
}

func changesTable(s toolSection) table {
	t := table{title: s.title, lead: s.lead, empty: s.empty, head: []string{"Tool", "Route", "Guards", "The agent gives"}}
	for _, tool := range s.tools {
		guards := allGuards(tool)
		if tool.isUnguardedWrite() {
			guards = lines(strong("No guard"), guards)
		}
		name := lines(code(tool.name), words(tool.summary))
		route := lines(code(tool.route()), words(string(tool.effect)))
		t.add(name, route, guards, orElse(tool.offered, "nothing"))
	}
	return t
}

func readsTable(s toolSection) table {
	t := table{title: s.title, lead: s.lead, empty: s.empty, head: []string{"Tool", "Route", "Guards"}}
	for _, tool := range s.tools {
		route := code(tool.route())
		if tool.concern != "" {
			route = lines(route, strong(tool.concern))
		}
		t.add(code(tool.name), route, allGuards(tool))
	}
	return t
}

// allGuards returns a tool's guards, and after them the long ones again in full.
func allGuards(t *toolFacts) cell {
	return lines(slices.Concat(t.guards, t.longGuards)...)
}

func (r *Report) costTable() table {
	const widestBar = 24
	t := table{title: "Context cost", lead: r.costLead, head: []string{"Tool", "Bytes", "Size"}}
	tools := r.costliest()
	for _, tool := range tools {
		bar := strings.Repeat("█", max(1, widestBar*tool.bytes/tools[0].bytes))
		t.add(code(tool.name), words(number(tool.bytes)), words(bar))
	}
	return t
}

// markdown writes cells and tables with all their text escaped.
type markdown struct {
	out bytes.Buffer
}

func (m *markdown) printf(format string, args ...any) {
	fmt.Fprintf(&m.out, format, args...)
}

func (m *markdown) details(t *toolFacts) {
	m.printf("\n### %s\n", escapeMarkdown(t.name))
	m.paragraph(slices.Concat(code(t.route()), words(" ("+t.hints+")")))
	m.paragraph(words(t.description))
	m.printf("\n")
	m.table(t.fields)
	m.paragraph(t.hidden)
}

func (m *markdown) sections(tables ...table) {
	for _, t := range tables {
		if !t.isShown() {
			continue
		}
		m.printf("\n## %s\n", t.title)
		if len(t.rows) > 0 {
			m.paragraph(words(t.lead))
		}
		m.printf("\n")
		m.table(t)
	}
}

func (m *markdown) paragraph(c cell) {
	if len(c) > 0 {
		m.printf("\n%s\n", escapeLineStart(inline(c)))
	}
}

func (m *markdown) table(t table) {
	if len(t.rows) == 0 {
		m.printf("%s\n", t.empty)
		return
	}
	m.printf("| %s |\n", strings.Join(t.head, " | "))
	m.printf("|%s\n", strings.Repeat("---|", len(t.head)))
	for _, row := range t.rows {
		for _, c := range row {
			m.printf("| %s ", inline(c))
		}
		m.printf("|\n")
	}
}

// inline returns a cell as Markdown on one line.
func inline(c cell) string {
	// Readers of Markdown differ on what these mean inside code in a table.
	const unsafeInCode = "`|<"
	var out strings.Builder
	for _, s := range c {
		switch {
		case s.kind == lineBreak:
			out.WriteString("<br>")
		case s.kind == strongSpan:
			out.WriteString("**" + escapeMarkdown(s.text) + "**")
		case s.kind == codeSpan && !strings.ContainsAny(s.text, unsafeInCode):
			out.WriteString("`" + s.text + "`")
		default:
			out.WriteString(escapeMarkdown(s.text))
		}
	}
	return out.String()
}

// escapeLineStart keeps a paragraph from starting a list, as "1." would, or underlining a heading, as "=" would.
func escapeLineStart(line string) string {
	afterDigits := strings.TrimLeft(line, "0123456789")
	if strings.IndexAny(afterDigits, "-+=.)") != 0 {
		return line
	}
	return strings.TrimSuffix(line, afterDigits) + `\` + afterDigits
}

// escapeMarkdown keeps one line from becoming markup, a link or a table's edge.
func escapeMarkdown(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if text[i] == '<' {
			out.WriteString("&lt;")
			continue
		}
		if isMarkup(text[:i], text[i], text[i+1:]) {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// isMarkup reports whether a character means something to Markdown between the text before and after it.
func isMarkup(before string, c byte, after string) bool {
	const host = "www"
	switch c {
	case '\\', '`', '*', '[', ']', '>', '|', '&', '~', '#', '$', '@':
		return true
	case '_':
		isInsideWord := before != "" && after != "" && isAlphanumeric(before[len(before)-1]) && isAlphanumeric(after[0])
		return !isInsideWord
	case ':':
		return strings.HasPrefix(after, "//")
	case '.':
		return len(before) >= len(host) && strings.EqualFold(before[len(before)-len(host):], host)
	}
	return false
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
