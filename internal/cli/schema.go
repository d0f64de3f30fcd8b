package cli

import (
	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func schemaCommand(system System) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the profile format's JSON Schema, for editors",
		Long: `Print the profile format's JSON Schema. With it saved beside a profile, an editor completes
and checks keys once the profile starts with:

  # yaml-language-server: $schema=toolgate.schema.json`,
		Example: "  toolgate schema > toolgate.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return printJSON(system, profile.JSONSchema()) },
	}
}
