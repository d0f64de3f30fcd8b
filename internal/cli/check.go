package cli

import (
	"context"
	"fmt"
	"io"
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

The exit status is 1 after an error, and with --strict after advice too,
other than that which only says how far a guard reaches.`,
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
		passed := outcome.Passes(*strict)
		if err := printOutcome(system, outcome, passed, *asJSON); err != nil {
			return err
		}
		if !passed {
			return errReported
		}
		return nil
	}
	return cmd
}

func (s *source) check(ctx context.Context, names []string, update bool) *check.Outcome {
	g, release, err := s.open(ctx, names, gateway.ForListing)
	if err != nil {
		return check.Stopped(err)
	}
	defer release()
	for _, api := range g.APIs {
		if update && api.Profile.Lock == "" {
			return check.Stopped(fmt.Errorf("--update needs a lock file to write; "+
				"give --lock FILE, or set lock in the profile %s", api.Profile.Name))
		}
	}
	return check.Run(g, update)
}

// outcomeJSON is what check --json prints.
type outcomeJSON struct {
	OK     bool `json:"ok"`
	Errors int  `json:"errors"`
	Advice int  `json:"advice"`
	*check.Outcome
}

func printOutcome(system System, outcome *check.Outcome, passed, asJSON bool) error {
	if asJSON {
		return printJSON(system, outcomeJSON{
			OK:      passed,
			Errors:  outcome.Count(check.Error),
			Advice:  outcome.Count(check.Advice),
			Outcome: outcome,
		})
	}
	_, err := io.WriteString(system.Out, outcomeText(outcome))
	return err
}

// outcomeText shows every error, and the first few of each other kind of finding.
func outcomeText(outcome *check.Outcome) string {
	const mostOfAKind = 10
	var text strings.Builder
	seen := map[string]int{}
	unshown := 0
	hasDrift := false
	for _, f := range outcome.Findings {
		if f.Level != check.Error {
			seen[f.Kind]++
		}
		if f.Level != check.Error && seen[f.Kind] > mostOfAKind {
			unshown++
			continue
		}
		if f.Level == check.Error && f.Drift {
			hasDrift = true
		}
		fmt.Fprintf(&text, "%s: %s\n", f.Level, strings.ReplaceAll(plain.Visible(f.Message), "\n", " "))
	}
	if unshown > 0 {
		fmt.Fprintf(&text, "and %d more like those; --json lists them all\n", unshown)
	}
	if hasDrift {
		text.WriteString("A server with this lock file withholds what is new or changed. " +
			"Review it, then accept it with --update.\n")
	}
	for _, name := range outcome.Written {
		fmt.Fprintf(&text, "Wrote %s.\n", plain.Visible(name))
	}
	fmt.Fprintf(&text, "Tools: %d. Errors: %d. Advice: %d.\n",
		outcome.Tools, outcome.Count(check.Error), outcome.Count(check.Advice))
	return text.String()
}
