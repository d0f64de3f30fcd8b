package cli

import (
	"context"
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

// docsFlags are the flags of toolgate docs.
type docsFlags struct {
	source  *source
	asHTML  bool
	asTable bool
	full    bool
	out     string
}

func docsCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "docs SOURCE",
		Short: "Report what an agent can do, for a reviewer",
		Long: `Report what an agent can do: first what can change data and what guards it, then the never routes,
the files and hosts in reach, what can be read, what the tools cost in context, and what is not exposed.

The report is Markdown, or one HTML page that can be searched and loads nothing. It holds no secret's value.`,
		Example: `  toolgate docs toolgate.yaml > TOOLS.md
  toolgate docs toolgate.yaml --html --out review.html
  toolgate docs --spec openapi.yaml --all --table`,
	}
	f := &docsFlags{source: newSource(cmd, system)}
	flags := cmd.Flags()
	flags.BoolVar(&f.asHTML, "html", false, "write one self-contained HTML page (default when --out ends in .html)")
	flags.BoolVar(&f.asTable, "table", false, "write only the Markdown table of tools")
	flags.BoolVar(&f.full, "full", false, "list every nested field and every operation that is not exposed, however many")
	flags.StringVar(&f.out, "out", "", "the `FILE` to write, in place of standard output")
	cmd.MarkFlagsMutuallyExclusive("html", "table")
	cmd.RunE = func(cmd *cobra.Command, names []string) error { return f.run(cmd.Context(), names) }
	return cmd
}

func (f *docsFlags) run(ctx context.Context, names []string) error {
	g, release, err := f.source.open(ctx, names, gateway.ForListing)
	if err != nil {
		return err
	}
	defer release()
	if isSourceFile(g, f.out) {
		return fmt.Errorf("%s is one of the files that the report is about; give --out another name", f.out)
	}
	text := f.format(report.New(g, f.full))
	g.Report()

	if f.out == "" || f.out == standardStream {
		_, err := f.source.system.Out.Write(text)
		return err
	}
	if err := os.WriteFile(f.out, text, 0o644); err != nil {
		return fmt.Errorf("%w; give --out a file in a folder that exists", err)
	}
	return nil
}

func (f *docsFlags) format(r *report.Report) []byte {
	switch {
	case f.asTable:
		return r.Table()
	case f.asHTML || strings.EqualFold(filepath.Ext(f.out), ".html"):
		return r.HTML()
	}
	return r.Markdown()
}

// isSourceFile reports whether a name leads to a profile, document, overlay or lock file of the gateway.
func isSourceFile(g *gateway.Gateway, name string) bool {
	target, err := os.Stat(name)
	if err != nil {
		return false
	}
	for _, api := range g.APIs {
		p := api.Profile
		for _, file := range slices.Concat(p.Sources, p.API.Overlays, []profile.Path{p.API.Spec, p.Lock}) {
			info, err := os.Stat(string(file))
			if err == nil && os.SameFile(info, target) {
				return true
			}
		}
	}
	return false
}
