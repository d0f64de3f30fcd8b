// Package cli holds the commands. Each is a thin layer over a package named for its job.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

// System is the process's streams and environment.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Env      func(name string) (string, bool)
}

// errReported is a failure that the command has already shown.
var errReported = errors.New("reported")

// Run runs a command line and returns its exit status.
func Run(ctx context.Context, args []string, system System) int {
	root := &cobra.Command{
		Use:   "toolgate",
		Short: "Put an HTTP API in front of AI agents as MCP tools",
		Long: `toolgate puts an HTTP API in front of AI agents as MCP tools.

A SOURCE is one or more profiles (a file or a built-in name), or --spec with an OpenAPI document.`,
		Example: `  toolgate demo
  toolgate serve --spec openapi.yaml --header 'Authorization: Bearer ${API_TOKEN}'
  toolgate serve toolgate.yaml --http 8080`,
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetArgs(append([]string{}, args...))
	root.SetIn(system.In)
	root.SetOut(system.Out)
	root.SetErr(system.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		serveCommand(system),
		demoCommand(system),
		toolsCommand(system),
		callCommand(system),
	)
	root.AddCommand(reviewCommands(system)...)
	root.AddCommand(shareCommands(system)...)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // only a command that runs checks its arguments
	}
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	} else if !errors.Is(err, errReported) {
		for line := range strings.Lines(strings.TrimSpace(err.Error())) {
			_, _ = fmt.Fprintln(system.Err, "toolgate:", plain.Visible(strings.TrimSuffix(line, "\n")))
		}
	}
	return 1
}
