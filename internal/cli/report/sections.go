package report

import (
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/lock"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func faultsTable(c *cleaner, g *gateway.Gateway) table {
	t := table{
		id:    "faults",
		title: "Faults",
		lead:  "Each of these costs a tool or shows a stale entry. toolgate check fails on them.",
		head:  []string{"Fault"},
	}
	for _, api := range g.APIs {
		for _, fault := range slices.Concat(api.Set.Faults, api.Document.Unmatched, api.Set.Defects) {
			t.add(c.text(fault))
		}
	}
	return t
}

func neverTable(c *cleaner, g *gateway.Gateway) table {
	t := table{
		id:    "never",
		title: "Never",
		lead:  "Routes that only people may use. A request to one is refused, whichever tool makes it.",
		head:  []string{"Route", "Operations on it"},
		empty: "The profile has no never routes.",
	}
	for _, api := range g.APIs {
		for _, never := range api.Profile.Never {
			t.add(c.code(never.Text), describeOperations(c, operationsOn(api, never)))
		}
	}
	return t
}

// operationsOn returns the operations that a never route covers, with or without the base path.
func operationsOn(api *gateway.API, never profile.Route) []*openapi.Operation {
	forms := slices.DeleteFunc(slices.Clone(api.Set.Never), func(r profile.Route) bool { return r.Text != never.Text })
	var covered []*openapi.Operation
	for _, op := range api.Document.Operations {
		if forms.Covering(op.Route) != nil {
			covered = append(covered, op)
		}
	}
	return covered
}

func describeOperations(c *cleaner, operations []*openapi.Operation) cell {
	const mostNamed = 5
	if len(operations) > mostNamed {
		return words(number(len(operations)) + " operations")
	}
	var described []cell
	for _, op := range operations {
		described = append(described, orElse(operationSummary(c, op), c.clean(op.String())))
	}
	return orElse(lines(described...), "None that the document lists by this route.")
}

func resourcesTable(c *cleaner, g *gateway.Gateway) table {
	t := table{id: "resources", title: "Resources", head: []string{"URI", "Route", "Guards"}}
	for _, resource := range g.Resources {
		var guards []cell
		for _, guard := range lock.Guards(resource.API.Profile, resource.Tool.Tool, c.redactor) {
			guards = append(guards, guardCell(c, guard))
		}
		t.add(c.code(resource.URI), c.code(resource.Operation.String()), lines(guards...))
	}
	return t
}

func promptsTable(c *cleaner, g *gateway.Gateway) table {
	t := table{id: "prompts", title: "Prompts", head: []string{"Prompt", "Text"}}
	for _, api := range g.APIs {
		for _, prompt := range api.Profile.Prompts {
			t.add(c.code(prompt.Name), c.text(prompt.Text))
		}
	}
	return t
}

func variablesTable(c *cleaner, g *gateway.Gateway) table {
	t := table{id: "variables", title: "Variables", head: []string{"Variable", "Kind", "Used in", "Description"}}
	for _, api := range g.APIs {
		for _, v := range api.Profile.Variables() {
			t.add(c.code(v.Name), kindOfVariable(c, v), c.code(slices.Compact(v.Settings)...), c.text(v.Description))
		}
	}
	return t
}

func kindOfVariable(c *cleaner, v profile.Need) cell {
	need := words("optional")
	if v.Required {
		need = words("required")
	}
	if v.Secret {
		return commas(need, words("secret"))
	}
	return commas(need, c.labelled("by default", v.Default))
}
