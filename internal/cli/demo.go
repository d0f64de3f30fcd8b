package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/demo"
)

func demoCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Try toolgate on a bundled task API, with no set-up",
		Long:    "Start a small task API on loopback, serve it through toolgate, and show a few calls as a model would see them.",
		Example: "  toolgate demo\n  toolgate demo --http 8080",
		Args:    cobra.NoArgs,
	}
	stdio := cmd.Flags().Bool("stdio", false, "serve the demo to a client on stdio, in place of showing calls")
	address := cmd.Flags().String("http", "", "after the calls, keep serving on this address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d, err := demo.Start()
		if err != nil {
			return err
		}
		defer d.Close()
		s := &source{system: system, settings: []string{"api.url=" + d.URL, "server.log_level=warn"}}
		if s.system.Env = d.Env; *stdio {
			return s.serve(cmd.Context(), []string{d.Profile}, nil)
		}
		s.settings = append(s.settings, "server.http="+cmp.Or(*address, "0"))
		ctx, stop := context.WithCancel(cmd.Context())
		defer stop()
		toured := make(chan error, 1)
		err = s.serve(ctx, []string{d.Profile}, func(url string) {
			err := tour(ctx, system, d, url, *address != "")
			if toured <- err; err != nil || *address == "" {
				stop()
			}
		})
		if err != nil {
			return err
		}
		return <-toured
	}
	return cmd
}

func tour(ctx context.Context, system System, d *demo.Demo, url string, stays bool) error {
	_, _ = fmt.Fprintf(system.Out, "A sample task API runs at %s, and toolgate serves it at %s.\n\n", d.URL, url)
	if err := d.Tour(ctx, system.Out, url); err != nil {
		return err
	}
	line := "claude mcp add --transport http demo " + url + "\n\nServing until you press Ctrl-C."
	if !stays {
		line = "claude mcp add demo -- " + ownCommand() + " demo --stdio\n\nAny other client can start that same command, or connect to toolgate demo --http 8080."
	}
	_, err := fmt.Fprintf(system.Out, "To connect Claude Code to this demo:\n\n  %s\n", line)
	return err
}

// ownCommand returns a command that starts this program again, which under go run is not its temporary binary.
func ownCommand() string {
	quote := func(path string) string {
		if strings.ContainsAny(path, " '\"$&;()<>|*?`") {
			return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
		}
		return path
	}
	binary, _ := os.Executable()
	if dir, err := os.Getwd(); err == nil && strings.Contains(binary, "go-build") {
		return "go -C " + quote(dir) + " run ./cmd/toolgate"
	}
	return quote(cmp.Or(binary, "toolgate"))
}
