package cli

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

func toolsCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tools SOURCE",
		Short:   "List the tools, with their routes and sizes",
		Example: "  toolgate tools toolgate.yaml\n  toolgate tools --spec openapi.yaml --all --json",
	}
	s := newSource(cmd, system)
	asJSON := cmd.Flags().Bool("json", false, "print each tool as JSON, with its schema")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		g, release, err := s.open(cmd.Context(), names, gateway.ForListing)
		if err != nil {
			return err
		}
		defer release()
		listings := g.Listings()
		g.Report()
		if *asJSON {
			return printJSON(system, toolsAsJSON(listings))
		}
		return printTools(system, g, listings)
	}
	return cmd
}

func printJSON(system System, value any) error {
	encoder := json.NewEncoder(system.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func toolsAsJSON(listings []gateway.Listing) any {
	type entry struct {
		Name         string          `json:"name"`
		Title        string          `json:"title,omitempty"`
		Method       string          `json:"method"`
		Path         string          `json:"path"`
		Group        string          `json:"group,omitempty"`
		Bytes        int             `json:"bytes"`
		Description  string          `json:"description"`
		Annotations  map[string]bool `json:"annotations"`
		Confirm      bool            `json:"confirm,omitempty"`
		InputSchema  json.RawMessage `json:"inputSchema"`
		OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	}
	entries := make([]entry, len(listings))
	for i, l := range listings {
		hints := map[string]bool{"readOnlyHint": l.Hints.ReadOnly, "destructiveHint": l.Hints.Destructive, "idempotentHint": l.Hints.Idempotent}
		entries[i] = entry{l.Name, l.Title, l.Tool.Operation.Method, l.Tool.Operation.Path, l.Tool.Group, l.Size(), l.Description, hints, l.Tool.Confirm, l.InputSchema, l.OutputSchema}
	}
	return entries
}

func printTools(system System, g *gateway.Gateway, listings []gateway.Listing) error {
	table := tabwriter.NewWriter(system.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tROUTE\tBYTES")
	for _, l := range listings {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\n", l.Name, plain.Line(l.Tool.Operation.String()), l.Size())
	}
	sent := 0
	for _, l := range g.List(access.Local()) {
		sent += l.Size()
	}
	_, _ = fmt.Fprintf(table, "\n%d tools. In %s mode a client's list takes about %d bytes.\n", len(listings), g.Mode(), sent)
	return table.Flush()
}
