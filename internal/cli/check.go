package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/check"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

func checkCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Find a profile's faults, and what has changed since its review",
		Long: `Find a profile's faults, stale entries, overlay actions that match nothing, the document's defects,
weak descriptions, and what some clients refuse. It makes no call to the API, other than for its document.

With a lock file, each change since the review is an error. --update records the tools as they now are,
and a server given that file serves only those.

The exit status is 1 after an error, and with --strict after advice too.`,
		Example: `  toolgate check toolgate.yaml
  toolgate check toolgate.yaml --lock toolgate.lock --update
  toolgate check toolgate.yaml --lock toolgate.lock --strict --json`,
	}
	s := newSource(cmd, system)
	s.config.IgnoreLock = true
	update := cmd.Flags().Bool("update", false, "accept the changes: write the lock file")
	strict := cmd.Flags().Bool("strict", false, "fail on advice too")
	asJSON := cmd.Flags().Bool("json", false, "print every finding as JSON")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		outcome := s.check(cmd.Context(), names, *update)
		passed := outcome.Count(check.Error) == 0 && (!*strict || outcome.Count(check.Advice) == 0)
		var err error
		if *asJSON {
			err = printJSON(system, struct {
				OK     bool `json:"ok"`
				Errors int  `json:"errors"`
				Advice int  `json:"advice"`
				*check.Outcome
			}{passed, outcome.Count(check.Error), outcome.Count(check.Advice), outcome})
		} else {
			printFindings(system, outcome)
		}
		if err == nil && !passed {
			return errReported
		}
		return err
	}
	return cmd
}

func (s *source) check(ctx context.Context, names []string, update bool) *check.Outcome {
	g, release, err := s.open(ctx, names, gateway.ForListing)
	if err != nil {
		return check.Stopped(err)
	}
	defer release()
	for _, a := range g.APIs {
		if update && a.Profile.Lock == "" {
			return check.Stopped(errors.New("--update needs a lock file to write; give --lock FILE, or set lock in the profile " + a.Profile.Name))
		}
	}
	return check.Run(g, update)
}

func printFindings(system System, outcome *check.Outcome) {
	const mostOfAKind = 10 // errors are all shown
	var text strings.Builder
	seen, unshown, hasDrift := map[string]int{}, 0, false
	for _, f := range outcome.Findings {
		if seen[f.Kind]++; f.Level != check.Error && seen[f.Kind] > mostOfAKind {
			unshown++
			continue
		}
		hasDrift = hasDrift || f.Drift && f.Level == check.Error
		fmt.Fprintf(&text, "%s: %s\n", f.Level, strings.ReplaceAll(plain.Visible(f.Message), "\n", " "))
	}
	if unshown > 0 {
		fmt.Fprintf(&text, "and %d more like those; --json lists them all\n", unshown)
	}
	if hasDrift {
		text.WriteString("A server with this lock file withholds what is new or changed. Review it, then accept it with --update.\n")
	}
	for _, name := range outcome.Written {
		fmt.Fprintf(&text, "Wrote %s.\n", plain.Visible(name))
	}
	fmt.Fprintf(system.Out, "%sTools: %d. Errors: %d. Advice: %d.\n", &text, outcome.Tools, outcome.Count(check.Error), outcome.Count(check.Advice))
}
