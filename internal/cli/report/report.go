// Package report shows a reviewer what a server lets an agent do, as Markdown or as one HTML page.
//
// A report opens with the tools that change data and what guards each. [New] gathers the facts as text with
// the secrets removed, and the writers only lay that out and escape it. What would take too long to read,
// such as every nested field of a large API, is summed up unless the full report is asked for.
//
// It shows what the profile and the document say. Whether an operation does what they say, it cannot know.
package report

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// Report is what a gateway exposes.
type Report struct {
	title   string
	about   string
	figures []figure
	// tools are in the profile's order.
	tools []*toolFacts
	// hasDetails says that each tool has its description and a table of all its fields.
	hasDetails bool

	faults table
	// limits stand between the tools that change data and those that read, and others after those.
	limits []table
	others []table

	costLead string
}

// figure is a headline number.
type figure struct {
	value int
	label string
}

// New gathers the facts. With full, nothing is summed up.
func New(g *gateway.Gateway, full bool) *Report {
	c := newCleaner(g)
	listings := g.Listings()
	never := neverTable(c, g)
	unexposed := unexposedOperations(g)
	r := &Report{
		title:    titleOf(c, g),
		about:    aboutOf(c, g),
		faults:   faultsTable(c, g),
		limits:   []table{never, reachTable(c, g)},
		costLead: costLead(g, listings),
		others: []table{
			resourcesTable(c, g),
			promptsTable(c, g),
			variablesTable(c, g),
			unexposedTable(c, unexposed, full),
		},
	}
	for _, l := range listings {
		r.tools = append(r.tools, factsOf(c, l))
	}
	r.hasDetails = addDetails(c, r.tools, listings, full)

	operations := 0
	for _, api := range g.APIs {
		operations += len(api.Document.Operations)
	}
	r.figures = []figure{
		{len(r.tools), "tools"},
		{r.count((*toolFacts).changesData), "change data"},
		{r.count((*toolFacts).isUnguardedWrite), "of those have no guard"},
		{r.count(func(t *toolFacts) bool { return t.asksFirst }), "ask a person first"},
		{len(never.rows), "never routes"},
		{len(unexposed), "of " + number(operations) + " operations not exposed"},
	}
	return r
}

// titleOf returns the profiles' names, or the document's title where there is no profile.
func titleOf(c *cleaner, g *gateway.Gateway) string {
	const longest = 100
	first := g.APIs[0]
	if len(first.Profile.Sources) == 0 && c.clean(first.Document.Title) != "" {
		return plain.Clip(c.clean(first.Document.Title), longest)
	}
	var names []string
	for _, api := range g.APIs {
		names = append(names, api.Profile.Name)
	}
	return c.clean(strings.Join(names, ", "))
}

func aboutOf(c *cleaner, g *gateway.Gateway) string {
	var descriptions []string
	for _, api := range g.APIs {
		descriptions = append(descriptions, api.Profile.Description)
	}
	return c.clean(strings.Join(descriptions, " "))
}

func costLead(g *gateway.Gateway, listings []gateway.Listing) string {
	listed := number(sizeOf(g.List(access.Local())))
	if !g.Searching {
		return "A client's list takes " + listed + " bytes of the model's context, toolgate's own tools included."
	}
	return "The tools are offered through search, so a client's list takes " + listed + " bytes. " +
		"A list of them all would take " + number(sizeOf(listings)) + ". " +
		"A tool costs about its own size when it is found."
}

func sizeOf(listings []gateway.Listing) int {
	size := 0
	for _, l := range listings {
		size += l.Size()
	}
	return size
}

func (r *Report) count(holds func(*toolFacts) bool) int {
	count := 0
	for _, t := range r.tools {
		if holds(t) {
			count++
		}
	}
	return count
}

// toolSection is the tools of one kind, as both writers show them.
type toolSection struct {
	id    string
	title string
	lead  string
	// empty stands in for the lead when there is no such tool.
	empty string
	tools []*toolFacts
}

// changes returns the tools that change data, those first that need the closest look.
func (r *Report) changes() toolSection {
	tools := slices.DeleteFunc(slices.Clone(r.tools), func(t *toolFacts) bool { return !t.changesData() })
	slices.SortStableFunc(tools, func(a, b *toolFacts) int { return b.risk() - a.risk() })
	return toolSection{
		id:    "changes",
		title: "What can change data",
		lead:  "Tools with no guard come first, and those that ask a person last. Guards are enforced on each request.",
		empty: "Nothing: every tool only reads.",
		tools: tools,
	}
}

// reads returns the tools that only read, those first that deserve a second look.
func (r *Report) reads() toolSection {
	var concerning, others []*toolFacts
	for _, t := range r.tools {
		switch {
		case t.changesData():
		case t.concern != "":
			concerning = append(concerning, t)
		default:
			others = append(others, t)
		}
	}
	return toolSection{
		id:    "reads",
		title: "What can be read",
		lead:  "Reads that deserve a second look come first. That is guessed from their names.",
		empty: "No tool only reads.",
		tools: append(concerning, others...),
	}
}

// costliest returns the largest tools, or all of them in a report with details, the largest first.
func (r *Report) costliest() []*toolFacts {
	const mostWithoutDetails = 10
	sorted := slices.Clone(r.tools)
	slices.SortStableFunc(sorted, func(a, b *toolFacts) int { return b.bytes - a.bytes })
	if !r.hasDetails && len(sorted) > mostWithoutDetails {
		return sorted[:mostWithoutDetails]
	}
	return sorted
}

// withoutDetails tells the reader of a report that has no details where to get them.
const withoutDetails = "Arguments are named without their nested fields. toolgate docs --full lists them all."
