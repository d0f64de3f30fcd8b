package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

const (
	searchSchema = `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"One action in a few words, such as: list open invoices."},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50,"default":8}},"required":["query"]}`

	describeDescription = "Returns a found tool's full description and argument schema."
	describeSchema      = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`
)

func (g *Gateway) searchDescription() string {
	const longestTitle = 60
	var titles []string
	for _, a := range g.APIs {
		titles = append(titles, cmp.Or(plain.Text(a.Document.Title, longestTitle), a.Profile.Name))
	}
	return "Finds the tools of " + strings.Join(titles, " and ") +
		". Start here. Returns ranked hits, then the best one's arguments, ready to call."
}

func (g *Gateway) buildIndex() *search.Index {
	const indexedChars = 400
	entries := make([]search.Entry, len(g.Tools))
	for i, t := range g.Tools {
		op := t.Operation
		entries[i] = search.Entry{
			Name:        t.Name,
			Method:      op.Method,
			Path:        op.Path,
			Deprecated:  op.Deprecated,
			Summary:     strings.TrimSpace(t.Entry.Title + " " + plain.Text(op.Summary(), indexedChars)),
			Description: plain.Text(cmp.Or(t.Entry.Description, op.Description()), indexedChars),
			Tags:        append(slices.Clip(op.Tags), t.Entry.Group),
			Keywords:    t.Entry.Keywords,
			Arguments:   t.ArgumentNames(),
		}
	}
	return search.NewIndex(entries)
}

// Search returns at most limit of the tools that allowed accepts, best first.
func (g *Gateway) Search(query string, limit int, allowed func(*Tool) bool) []*Tool {
	var hits []*Tool
	for _, i := range g.index().Search(query, limit, func(i int) bool { return allowed(g.Tools[i]) }) {
		hits = append(hits, g.Tools[i])
	}
	return hits
}

func (x *exchange) searchTools(_ context.Context, given *jsontree.Node) Result {
	limit, _ := strconv.Atoi(cmp.Or(given.Get("limit").Text(), "8"))
	return answer(x.search(given.Get("query").Text(), limit))
}

func (x *exchange) describeTool(_ context.Context, given *jsontree.Node) Result {
	name := given.Get("name").Text()
	t := x.gateway.findFor(x.call.Caller, name)
	if t == nil {
		return x.fail(x.gateway.unknownTool(x.call.Caller, name))
	}
	return answer(hitLine(t) + "\n" + usage(t, t.Description(wholeDetail.descriptionChars), t.InputSchema(t.API.style(wholeDetail))))
}

func hitLine(t *Tool) string {
	const longestRoute = 200
	return strings.TrimSuffix(t.Name+" "+plain.Clip(plain.Line(t.Operation.String()), longestRoute)+" - "+t.Summary(), " - ")
}

func usage(t *Tool, description string, inputSchema []byte) string {
	through := tool.CallWriteTool
	if t.Hints.ReadOnly {
		through = tool.CallReadTool
	}
	return fmt.Sprintf("%s\nCall %s with %s. Arguments: %s", description, t.Name, through, inputSchema)
}

func (x *exchange) search(query string, limit int) string {
	hits := x.gateway.Search(query, limit, func(t *Tool) bool { return mayUse(x.call.Caller, t.Tool) })
	if len(hits) == 0 {
		return "No tool matches. Try other words for the action and the thing it acts on."
	}
	var lines []string
	for _, t := range hits {
		lines = append(lines, hitLine(t))
	}
	// The best hit's schema gives up words, then depth, to keep the answer near a thousand tokens.
	const schemaBytes = 2800
	best := hits[0]
	var inputSchema []byte
	for _, argumentWords := range []int{briefDetail.argumentChars, 50, 0} {
		budget := best.API.Profile.Limits.SchemaBytes
		if argumentWords == 0 {
			budget = schemaBytes
		}
		if inputSchema = best.InputSchema(schema.Style{Budget: budget, Description: argumentWords}); len(inputSchema) <= schemaBytes {
			break
		}
	}
	if len(inputSchema) > schemaBytes {
		inputSchema = []byte(plain.Clip(strings.Join(best.ArgumentNames(), ", "), schemaBytes/2) + " (" + tool.DescribeTool + " has their schemas)")
	}
	return strings.Join(lines, "\n") + "\n\n" + usage(best, best.Description(briefDetail.descriptionChars), inputSchema)
}
