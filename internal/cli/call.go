package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

func callCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call SOURCE TOOL [JSON]",
		Short: "Make one call, and print what the model would see",
		Long:  "Make one call, and print what the model would see. JSON is the arguments, or - to read them from standard input.",
		Example: `  toolgate call toolgate.yaml list_tasks '{"status":"open"}'
  toolgate call --spec openapi.yaml --all create_task '{"title":"Sow beans"}' --dry-run`,
	}
	s := newSource(cmd, system)
	s.addCallFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "print the request, without its secrets, in place of sending it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		call := gateway.Call{Caller: access.Local(), DryRun: *dryRun}
		if last := len(args) - 1; last > 0 && (args[last] == "-" || !profile.IsToolName(args[last])) {
			call.Arguments, args = []byte(args[last]), args[:last]
		}
		if len(args) == 0 || len(args) == 1 && !s.has("api.spec=") {
			return errors.New("name a source and a tool, as in: toolgate call toolgate.yaml list_tasks '{}'")
		}
		call.Name = args[len(args)-1]
		g, release, err := s.open(cmd.Context(), args[:len(args)-1], gateway.ForCalls)
		if err != nil {
			return err
		}
		defer release()
		if string(call.Arguments) == "-" {
			if call.Arguments, err = io.ReadAll(io.LimitReader(system.In, g.APIs[0].Profile.Limits.CallBytes+1)); err != nil {
				return err
			}
		}
		if !g.Lists(call.Caller, call.Name) && g.Find(call.Name) == nil {
			g.Report() // it may say why the tool is missing
		}
		return printOutcome(system, g.CallAsking(cmd.Context(), call, asker(system)))
	}
	return cmd
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// asker returns a way to ask the person at the terminal, or nil. A pipe is no person.
func asker(system System) func(string) bool {
	if !isTerminal(system.In) {
		return nil
	}
	return func(message string) bool {
		_, _ = fmt.Fprintf(system.Err, "%s\n\nSend it? [y/N] ", message)
		answer, _ := bufio.NewReader(system.In).ReadString('\n')
		answer = strings.ToLower(strings.TrimSpace(answer))
		return answer == "y" || answer == "yes"
	}
}

func printOutcome(system System, out gateway.Outcome) error {
	text := out.Text
	if isTerminal(system.Out) {
		text = plain.Visible(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if _, err := fmt.Fprintln(system.Out, text); err != nil || !out.IsError {
		return err
	}
	return errReported
}
