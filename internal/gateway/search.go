package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/search"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

func (g *Gateway) buildIndex() *search.Index {
	const ofDescription = 400
	entries := make([]search.Entry, len(g.Tools))
	for i, t := range g.Tools {
		op := t.Operation
		entries[i] = search.Entry{Name: t.Name, Method: op.Method, Path: op.Path, Deprecated: op.Deprecated,
			Summary:     strings.TrimSpace(t.Entry.Title + " " + plain.Text(op.Summary(), ofDescription)),
			Description: plain.Text(cmp.Or(t.Entry.Description, op.Description()), ofDescription),
			Tags:        append(slices.Clip(op.Tags), t.Entry.Group), Keywords: t.Entry.Keywords, Arguments: t.ArgumentNames()}
	}
	return search.NewIndex(entries)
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

// Search returns at most limit of the tools that allowed accepts, best first.
func (g *Gateway) Search(query string, limit int, allowed func(*Tool) bool) []*Tool {
	var hits []*Tool
	for _, i := range g.index().Search(query, limit, func(i int) bool { return allowed(g.Tools[i]) }) {
		hits = append(hits, g.Tools[i])
	}
	return hits
}

func (r *run) search(query string, limit int) string {
	hits := r.Search(query, limit, func(t *Tool) bool { return mayUse(r.Caller, t.Tool) })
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
	for _, argumentWords := range []int{brief.argument, 50, 0} {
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
	return strings.Join(lines, "\n") + "\n\n" + usage(best, best.Description(brief.description), inputSchema)
}
