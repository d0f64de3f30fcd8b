package cli

import "github.com/spf13/cobra"

// shareCommands are those that hand a server to its users.
func shareCommands(System) []*cobra.Command { return nil }
