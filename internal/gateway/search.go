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
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/signature"
)

const (
	mostQueries = 10

	searchSchema = `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Every action that the job needs, in a few words each: ` +
		`list open invoices; send an invoice"},` +
		`"limit":{"type":"integer"}},"required":["query"]}`
	// searchAccepts takes the list of queries that models also send.
	searchAccepts = `{"type":"object","properties":{"query":{"type":["string","array"],"items":{"type":"string"}},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50}},"required":["query"]}`

	describeDescription = "Gives a tool's whole description, arguments and reply."
	describeSchema      = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`
)

func (g *Gateway) searchDescription() string {
	const longestTitle = 60
	var titles []string
	for _, a := range g.APIs {
		titles = append(titles, cmp.Or(plain.Text(a.Document.Title, longestTitle), a.Profile.Name))
	}
	return "Finds the tools of " + strings.Join(titles, " and ") +
		". Start here. Gives signatures, best first; … marks what is left out."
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
	queries := queriesIn(given.Get("query"))
	if len(queries) > mostQueries {
		return x.fail(request.Faults{fmt.Sprintf("query: give at most %d at once", mostQueries)})
	}
	limit, err := strconv.Atoi(given.Get("limit").Text())
	if err != nil {
		limit = signature.DefaultHits
	}
	callerMayUse := func(t *Tool) bool { return mayUse(x.call.Caller, t.Tool) }
	found := make([]signature.Hits, len(queries))
	for i, query := range queries {
		found[i].Query = query
		for _, hit := range x.gateway.Search(query, limit, callerMayUse) {
			found[i].Tools = append(found[i].Tools, hit.Tool)
		}
	}
	return answer(signature.Answer(found...))
}

// queriesIn takes a list of queries, or one text with semicolons between them. It returns at least one.
func queriesIn(value *jsontree.Node) []string {
	text := value.Text()
	if value.Kind() == jsontree.Array {
		text = strings.Join(value.Texts(), ";")
	}
	var queries []string
	for query := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(query) != "" {
			queries = append(queries, strings.TrimSpace(query))
		}
	}
	if queries == nil {
		return []string{""}
	}
	return queries
}

func (x *exchange) describeTool(_ context.Context, given *jsontree.Node) Result {
	name := given.Get("name").Text()
	t := x.gateway.findFor(x.call.Caller, name)
	if t == nil {
		return x.fail(x.gateway.unknownTool(x.call.Caller, name))
	}
	// A model asks for this when the list's schema was too short, so it may be several times that.
	const schemaBudgets = 4
	return answer(signature.Full(t.Tool, schemaBudgets*t.API.Profile.Limits.SchemaBytes))
}
