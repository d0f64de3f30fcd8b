package signature

import (
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// DefaultHits is how many tools a query should find unless the model asks for more.
const DefaultHits = 5

// Hits are the tools that one query found, best first.
type Hits struct {
	Query string
	Tools []*tool.Tool
}

// Answer writes the result of a search: for each query, the [Brief] of its best hit and a [Line]
// for each of the others. An empty line parts the queries, and nothing is said twice.
func Answer(found ...Hits) string {
	isBest := map[*tool.Tool]bool{}
	for _, hits := range found {
		if len(hits.Tools) > 0 {
			isBest[hits.Tools[0]] = true
		}
	}
	isTold := map[*tool.Tool]bool{}
	var parts []string
	for _, hits := range found {
		if len(hits.Tools) == 0 {
			parts = append(parts, "No tool matches. Try other words for the action and the thing it acts on.")
			continue
		}
		best := hits.Tools[0]
		lines := []string{best.Name + " // as above"}
		if !isTold[best] {
			lines[0] = Brief(best, hits.Query, BriefBudget)
			isTold[best] = true
		}
		for _, t := range hits.Tools[1:] {
			if !isTold[t] && !isBest[t] {
				lines = append(lines, Line(t))
				isTold[t] = true
			}
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	return strings.Join(parts, "\n\n")
}
