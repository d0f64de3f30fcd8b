package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// mostUnexposed is how many operations that an agent cannot use are worth reading one by one.
const mostUnexposed = 50

// unexposed is an operation that no tool or resource offers.
type unexposed struct {
	operation *openapi.Operation
	why       string
}

func unexposedOperations(g *gateway.Gateway) []unexposed {
	isExposed := map[*openapi.Operation]bool{}
	for _, t := range g.Tools {
		isExposed[t.Operation] = true
	}
	for _, resource := range g.Resources {
		isExposed[resource.Operation] = true
	}

	var all []unexposed
	for _, api := range g.APIs {
		isInProfile := map[*openapi.Operation]bool{}
		for _, t := range api.Set.Tools {
			isInProfile[t.Operation] = true
		}
		for _, op := range api.Document.Operations {
			switch {
			case isExposed[op]:
			case api.Set.Never.Covering(op.Route) != nil:
				all = append(all, unexposed{op, "never"})
			case isInProfile[op]:
				all = append(all, unexposed{op, "left out by --groups or --read-only"})
			default:
				all = append(all, unexposed{op, "no tool"})
			}
		}
	}
	return all
}

func unexposedTable(c *cleaner, all []unexposed, full bool) table {
	t := table{
		id:    "unexposed",
		title: "Not exposed",
		lead:  "The document's operations that no tool or resource offers.",
		empty: "Every operation of the document is exposed.",
	}
	if len(all) > mostUnexposed && !full {
		t.lead += " toolgate docs --full lists each."
		t.head = []string{"Operations, by tag"}
		t.add(countsByTag(c, all))
		return t
	}
	t.head = []string{"Route", "Summary", "Why"}
	for _, u := range all {
		t.add(c.code(u.operation.String()), operationSummary(c, u.operation), words(u.why))
	}
	return t
}

func countsByTag(c *cleaner, all []unexposed) cell {
	counts := map[string]int{}
	for _, u := range all {
		tag := "no tag"
		if len(u.operation.Tags) > 0 {
			tag = u.operation.Tags[0]
		}
		counts[tag]++
	}
	var cells []cell
	for _, tag := range slices.Sorted(maps.Keys(counts)) {
		cells = append(cells, c.text(tag+" ("+number(counts[tag])+")"))
	}
	return commas(cells...)
}

func operationSummary(c *cleaner, op *openapi.Operation) cell {
	const longest = 100
	text := op.Summary()
	if text == "" {
		text = op.Description()
	}
	return c.text(strings.TrimSuffix(plain.Text(text, longest), "."))
}
