package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/demo"
)

func demoCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try toolgate on a bundled task API, with no set-up",
		Long: `Start a small task API on loopback, serve it through toolgate,
and show a few calls as a model would see them.`,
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
		s.system.Env = d.Env
		if *stdio {
			return s.serve(cmd.Context(), []string{d.Profile}, nil)
		}
		return s.serveAndTour(cmd.Context(), d, *address)
	}
	return cmd
}

// serveAndTour serves the demo over HTTP and shows its calls. Given an address, it then keeps serving there.
func (s *source) serveAndTour(ctx context.Context, d *demo.Demo, address string) error {
	const anyFreePort = "0"
	keepsServing := address != ""
	if !keepsServing {
		address = anyFreePort
	}
	s.addSetting("server.http=" + address)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	toured := make(chan error, 1)
	onListening := func(url string) {
		err := tour(ctx, s.system.Out, d, url, keepsServing)
		toured <- err
		if err != nil || !keepsServing {
			stop()
		}
	}
	if err := s.serve(ctx, []string{d.Profile}, onListening); err != nil {
		return err
	}
	return <-toured
}

// tour shows the demo's calls to the server at a URL, and then how to connect a client.
func tour(ctx context.Context, out io.Writer, d *demo.Demo, url string, keepsServing bool) error {
	fmt.Fprintf(out, "A sample task API runs at %s, and toolgate serves it at %s.\n\n", d.URL, url)
	if err := d.Tour(ctx, out, url); err != nil {
		return err
	}
	fmt.Fprint(out, "To connect Claude Code to this demo:\n\n")
	if keepsServing {
		fmt.Fprintf(out, "  claude mcp add --transport http demo %s\n\nServing until you press Ctrl-C.\n", url)
		return nil
	}
	fmt.Fprintf(out, "  claude mcp add demo -- %s demo --stdio\n\n", ownCommand())
	fmt.Fprintln(out, "Any other client can start that same command, or connect to toolgate demo --http 8080.")
	return nil
}

// ownCommand returns a shell command that starts this program again.
func ownCommand() string {
	binary, err := os.Executable()
	if err != nil {
		return "toolgate"
	}
	// The binary of go run is gone when the run ends.
	dir, err := os.Getwd()
	if err == nil && strings.Contains(binary, "go-build") {
		return "go -C " + quoteForShell(dir) + " run ./cmd/toolgate"
	}
	return quoteForShell(binary)
}

func quoteForShell(path string) string {
	if !strings.ContainsAny(path, " '\"$&;()<>|*?`") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
