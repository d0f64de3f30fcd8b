package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/report"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func docsCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "docs SOURCE",
		Short: "Report what an agent can do, for a reviewer",
		Long: `Report what an agent can do: each tool with its route, arguments and guards, the never routes,
what is not exposed, the files and hosts in reach, and what each tool costs in context.

The report is Markdown, or one HTML page that can be searched and loads nothing. It holds no secret's value.`,
		Example: `  toolgate docs toolgate.yaml > TOOLS.md
  toolgate docs toolgate.yaml --html --out review.html
  toolgate docs --spec openapi.yaml --all --table`,
	}
	s := newSource(cmd, system)
	asHTML := cmd.Flags().Bool("html", false, "write one self-contained HTML page (default when --out ends in .html)")
	asTable := cmd.Flags().Bool("table", false, "write only the Markdown table of tools")
	out := cmd.Flags().String("out", "", "the `FILE` to write, in place of standard output")
	cmd.MarkFlagsMutuallyExclusive("html", "table")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		g, release, err := s.open(cmd.Context(), names, gateway.ForListing)
		if err != nil {
			return err
		}
		defer release()
		if isSource(g, *out) {
			return fmt.Errorf("%s is one of the files that the report is about; give --out another name", *out)
		}
		r := report.New(g)
		g.Report()
		write := r.Markdown
		if *asTable {
			write = r.Table
		} else if *asHTML || strings.EqualFold(filepath.Ext(*out), ".html") {
			write = r.HTML
		}
		if *out == "" || *out == "-" {
			_, err = system.Out.Write(write())
		} else if err = os.WriteFile(*out, write(), 0o644); err != nil {
			err = fmt.Errorf("%w; give --out a file in a folder that exists", err)
		}
		return err
	}
	return cmd
}

func isSource(g *gateway.Gateway, name string) bool {
	target, err := os.Stat(name)
	return err == nil && slices.ContainsFunc(g.APIs, func(a *gateway.API) bool {
		p := a.Profile
		return slices.ContainsFunc(slices.Concat(p.Sources, p.API.Overlays, []profile.Path{p.API.Spec, p.Lock}), func(file profile.Path) bool {
			info, err := os.Stat(string(file))
			return err == nil && os.SameFile(info, target)
		})
	})
}
