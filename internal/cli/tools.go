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

// toolJSON is one tool as tools --json prints it.
type toolJSON struct {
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

func toolsAsJSON(listings []gateway.Listing) []toolJSON {
	tools := make([]toolJSON, len(listings))
	for i, l := range listings {
		tools[i] = toolJSON{
			Name:        l.Name,
			Title:       l.Title,
			Method:      l.Tool.Operation.Method,
			Path:        l.Tool.Operation.Path,
			Group:       l.Tool.Group,
			Bytes:       l.Size(),
			Description: l.Description,
			Annotations: map[string]bool{
				"readOnlyHint":    l.Hints.ReadOnly,
				"destructiveHint": l.Hints.Destructive,
				"idempotentHint":  l.Hints.Idempotent,
			},
			Confirm:      l.Tool.Confirm,
			InputSchema:  l.InputSchema,
			OutputSchema: l.OutputSchema,
		}
	}
	return tools
}

func printTools(system System, g *gateway.Gateway, listings []gateway.Listing) error {
	// The table keeps what is written to it, so a failure to print shows when it is flushed.
	table := tabwriter.NewWriter(system.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tROUTE\tBYTES")
	for _, l := range listings {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\n", l.Name, plain.Line(l.Tool.Operation.String()), l.Size())
	}
	listBytes := 0
	for _, l := range g.List(access.Local()) {
		listBytes += l.Size()
	}
	_, _ = fmt.Fprintf(table, "\n%s. In %s mode a client's list takes about %d bytes.\n",
		plain.Counted(len(listings), "tool"), g.Mode(), listBytes)
	return table.Flush()
}
