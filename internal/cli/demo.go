package cli

import (
	"context"
	"fmt"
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
		Example: "  toolgate demo\n  toolgate demo --http 8080\n  DEMO_KEY=… toolgate demo --api 8080",
		Args:    cobra.NoArgs,
	}
	stdio := cmd.Flags().Bool("stdio", false, "serve the demo to a client on stdio, in place of showing calls")
	address := cmd.Flags().String("http", "", "after the calls, keep serving on this address")
	apiPort := cmd.Flags().Uint16("api", 0, "serve only the sample API, on this port of loopback, with the key in DEMO_KEY")
	cmd.MarkFlagsMutuallyExclusive("api", "stdio")
	cmd.MarkFlagsMutuallyExclusive("api", "http")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("api") {
			key, _ := system.Env("DEMO_KEY")
			return demo.ServeAPI(cmd.Context(), *apiPort, key, system.Out)
		}
		d, err := demo.Start()
		if err != nil {
			return err
		}
		defer d.Close()
		if *stdio {
			return demoSource(system, d).serve(cmd.Context(), []string{d.Profile}, nil)
		}
		return runTour(cmd.Context(), system, d, *address)
	}
	return cmd
}

// anyFreePort is an address on loopback.
const anyFreePort = "0"

func demoSource(system System, d *demo.Demo) *source {
	system.Env = d.Env
	return &source{system: system, settings: []string{"api.url=" + d.URL, "server.log_level=warn"}}
}

// serveDuring serves a profile over HTTP for as long as use runs, and returns the error of either.
func (s *source) serveDuring(ctx context.Context, name, address string, use func(url string) error) error {
	s.addSetting("server.http=" + address)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	used := make(chan error, 1)
	onListening := func(url string) {
		used <- use(url)
		stop()
	}
	if err := s.serve(ctx, []string{name}, onListening); err != nil {
		return err
	}
	return <-used
}

// runTour shows the demo's calls, and how to connect a client. Given an address, it then keeps serving there.
func runTour(ctx context.Context, system System, d *demo.Demo, address string) error {
	out := system.Out
	keepsServing := address != ""
	if !keepsServing {
		address = anyFreePort
	}
	return demoSource(system, d).serveDuring(ctx, d.Profile, address, func(url string) error {
		fmt.Fprintf(out, "A sample task API runs at %s, and toolgate serves it at %s.\n\n", d.URL, url)
		if err := d.Tour(ctx, out, url); err != nil {
			return err
		}
		if err := showApproval(ctx, system, d); err != nil {
			return err
		}
		fmt.Fprint(out, "To connect Claude Code to this demo:\n\n")
		if !keepsServing {
			fmt.Fprintf(out, "  claude mcp add demo -- %s demo --stdio\n\n", ownCommand())
			fmt.Fprintln(out, "Any other client can start that same command, or connect to toolgate demo --http 8080.")
			return nil
		}
		fmt.Fprintf(out, "  claude mcp add --transport http demo %s\n\nServing until you press Ctrl-C.\n", url)
		<-ctx.Done()
		return nil
	})
}

// showApproval runs a server of its own, since an approver has a key and the demo's clients are to need none.
func showApproval(ctx context.Context, system System, d *demo.Demo) error {
	return demoSource(system, d).serveDuring(ctx, d.TeamProfile, anyFreePort, func(url string) error {
		return d.ShowApproval(ctx, system.Out, url)
	})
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
