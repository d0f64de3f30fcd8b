// Package report shows a reviewer what a server lets an agent do, as Markdown or as one HTML page.
//
// [New] gathers the facts as text with the secrets removed. The writers only lay it out and escape it.
package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/redact"
)

// Report is what a gateway exposes.
type Report struct {
	title, about string
	tools        []entry
	// before and after are the tables on either side of the tools.
	before, after []table

	operations, unexposed, never int
	// listed is the size of the list that a client gets, and total that of a list of every tool.
	listed, total int
	searching     bool

	secrets *redact.Redactor
	// cleaned remembers what clean gave, since a large document repeats most of its text.
	cleaned map[string]string
}

// span is one line of text, or of code. A cell is spans in a row, with "\n" between its lines.
type span struct {
	text   string
	isCode bool
}

type cell []span

type table struct {
	id, title, lead string
	head            []string
	rows            [][]cell
	// empty stands in for a table with no rows. Without it, such a table is left out.
	empty string
}

var lineBreak = span{text: "\n"}

// New gathers the facts.
func New(g *gateway.Gateway) *Report {
	r := &Report{searching: g.Searching, cleaned: map[string]string{}}
	var names, abouts, secrets []string
	for _, a := range g.APIs {
		names, abouts = append(names, a.Profile.Name), append(abouts, a.Profile.Description)
		secrets = append(secrets, a.Secrets()...)
		r.operations += len(a.Document.Operations)
	}
	r.secrets = redact.New(redact.Rules{Values: secrets})
	r.title, r.about = r.clean(strings.Join(names, ", ")), r.clean(strings.Join(abouts, " "))
	if a := g.APIs[0]; len(a.Profile.Sources) == 0 {
		r.title = cmp.Or(r.clean(plain.Clip(a.Document.Title, 100)), r.title)
	}
	for _, l := range g.Listings() {
		r.tools, r.total = append(r.tools, r.entry(l)), r.total+l.Size()
	}
	for _, l := range g.List(access.Local()) {
		r.listed += l.Size()
	}
	never, unexposed := r.neverRoutes(g), r.notExposed(g)
	r.never, r.unexposed = len(never.rows), len(unexposed.rows)
	r.before = []table{r.withheld(g), r.reach(g), r.variables(g), never}
	r.after = []table{r.resources(g), r.prompts(g), unexposed}
	return r
}

// clean returns text as one line without secrets, in which nothing is invisible.
func (r *Report) clean(text string) string {
	line, known := r.cleaned[text]
	if !known {
		line = plain.Visible(strings.Join(strings.Fields(r.secrets.Text(text)), " "))
		r.cleaned[text] = line
	}
	return line
}

func (r *Report) text(text string) cell { return cell{{text: r.clean(text)}} }

// code returns the items as code, between commas.
func (r *Report) code(items ...string) cell {
	var c cell
	for _, item := range items {
		if item = r.clean(item); item != "" {
			c = append(c, span{text: ", "}, span{item, true})
		}
	}
	return c[min(1, len(c)):]
}

// words is text of our own.
func words(text string) cell { return cell{{text: text}} }

func lines(cells ...cell) cell {
	var c cell
	for _, line := range cells {
		if len(line) > 0 && (len(line) > 1 || line[0].text != "") {
			c = append(append(c, lineBreak), line...)
		}
	}
	return c[min(1, len(c)):]
}

func (r *Report) guard(g lock.Guard) cell {
	c := words(g.Kind)
	if g.Name != "" {
		c = slices.Concat(c, words(" "), r.code(g.Name))
	}
	if g.Value != "" {
		c = slices.Concat(c, words(": "), r.code(g.Value))
	}
	return c
}

// costliest returns the tools, largest first.
func (r *Report) costliest() []*entry {
	sorted := make([]*entry, len(r.tools))
	for i := range r.tools {
		sorted[i] = &r.tools[i]
	}
	slices.SortStableFunc(sorted, func(a, b *entry) int { return b.bytes - a.bytes })
	return sorted
}

func (r *Report) count(holds func(*entry) bool) (n int) {
	for i := range r.tools {
		if holds(&r.tools[i]) {
			n++
		}
	}
	return n
}

// figure is a headline number.
type figure struct {
	value int
	label string
}

func (r *Report) figures() []figure {
	return []figure{
		{len(r.tools), "tools"},
		{r.count(func(e *entry) bool { return e.effect != reads }), "change data"},
		{r.count(func(e *entry) bool { return e.effect == destroys }), "may delete or overwrite"},
		{r.count(func(e *entry) bool { return e.confirms }), "ask the person first"},
		{r.never, "never routes"},
		{r.unexposed, "of " + number(r.operations) + " operations not exposed"},
	}
}

func (r *Report) costLead() string {
	if r.searching {
		return "The tools are offered through search, so a client's list takes " + number(r.listed) + " bytes. A list of them all would take " +
			number(r.total) + ". A tool costs about its own size when it is found."
	}
	return "A client's list takes " + number(r.listed) + " bytes of the model's context, toolgate's own read_result included."
}

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
