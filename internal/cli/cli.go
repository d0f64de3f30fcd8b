// Package cli holds toolgate's commands.
//
// A command reads its flags, calls the package that is named for its job, and prints. It takes its streams
// and environment from a [System] and returns a status, so tests run it as it is typed. No guard lives here:
// every call goes through the gateway.
package cli

import (
	"context"
	"encoding/json"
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
	In  io.Reader
	Out io.Writer
	Err io.Writer
	Env func(name string) (string, bool)
}

// The exit statuses.
const (
	succeeded = 0
	failed    = 1
)

// errReported is a failure that the command has already shown.
var errReported = errors.New("reported")

// Run runs a command line and returns its exit status.
func Run(ctx context.Context, args []string, system System) int {
	root := rootCommand(system)
	// Given nil, cobra would read the process's own arguments.
	root.SetArgs(append([]string{}, args...))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return succeeded
	}
	if !errors.Is(err, errReported) {
		printError(system, err)
	}
	return failed
}

func rootCommand(system System) *cobra.Command {
	root := &cobra.Command{
		Use:   "toolgate",
		Short: "Put an HTTP API in front of AI agents as MCP tools",
		Long: `toolgate puts an HTTP API in front of AI agents as MCP tools.

A SOURCE is one or more profiles (a file or a built-in name), or --spec with an OpenAPI document.`,
		Example: `  toolgate demo
  toolgate serve --spec openapi.yaml --header 'Authorization: Bearer ${API_TOKEN}'
  toolgate serve toolgate.yaml --http 8080`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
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
		initCommand(system),
		checkCommand(system),
		docsCommand(system),
		schemaCommand(system),
		approvalsCommand(system),
	)
	root.AddCommand(loginCommands(system)...)
	root.AddCommand(shareCommands(system)...)
	addCompletion(root)
	return root
}

// addCompletion adds cobra's completion command, and makes it refuse a shell that it does not know.
// cobra checks the arguments only of a command that has something to run.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// printError prints each line of an error. It may quote a document, so control characters are spelt out.
func printError(system System, err error) {
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		_, _ = fmt.Fprintln(system.Err, "toolgate:", plain.Visible(line))
	}
}

func printJSON(system System, value any) error {
	encoder := json.NewEncoder(system.Out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
