package cli

import "github.com/spf13/cobra"

// reviewCommands are those that draft a profile and show what it allows.
func reviewCommands(system System) []*cobra.Command {
	return []*cobra.Command{initCommand(system), checkCommand(system), docsCommand(system), schemaCommand(system)}
}
