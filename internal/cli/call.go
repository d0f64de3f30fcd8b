package cli

import (
	"bufio"
	"context"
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
		Long: `Make one call, and print what the model would see.
JSON is the arguments, or - to read them from standard input.
A reply that is cut is kept for a while, so that a later call of read_result can read on.`,
		Example: `  toolgate call toolgate.yaml list_tasks '{"status":"open"}'
  toolgate call toolgate.yaml read_result '{"handle":"HANDLE","path":"$[*].title"}'
  toolgate call --spec openapi.yaml --all create_task '{"title":"Sow beans"}' --dry-run
  toolgate call toolgate.yaml run_read_script '{"code":"return (await tools.list_tasks.all()).length"}'`,
	}
	s := newSource(cmd, system)
	s.addCallFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "print the request, without its secrets, in place of sending it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return s.call(cmd.Context(), args, *dryRun) }
	return cmd
}

func (s *source) call(ctx context.Context, args []string, dryRun bool) error {
	names, arguments := cutArguments(args)
	lacksSource := len(names) == 1 && !s.has("api.spec=")
	if len(names) == 0 || lacksSource {
		return errors.New("name a source and a tool, as in: toolgate call toolgate.yaml list_tasks '{}'")
	}
	last := len(names) - 1
	g, release, err := s.open(ctx, names[:last], gateway.ForCalls)
	if err != nil {
		return err
	}
	defer release()

	call := gateway.Call{
		Caller:    access.Local(),
		Name:      names[last],
		Arguments: []byte(arguments),
		DryRun:    dryRun,
	}
	if arguments == standardStream {
		// One byte past the limit is enough for the gateway to refuse the call.
		limit := g.APIs[0].Profile.Limits.CallBytes + 1
		call.Arguments, err = io.ReadAll(io.LimitReader(s.system.In, limit))
		if err != nil {
			return err
		}
	}
	isMissing := !g.Lists(call.Caller, call.Name) && g.Find(call.Name) == nil
	isWithheld := isMissing && g.IsUnreviewed(call.Name)
	if isMissing && !isWithheld {
		g.Report() // It may say why the tool is missing.
	}
	err = printResult(s.system, g.CallAsking(ctx, call, terminalAsker(s.system)))
	if isWithheld {
		return fmt.Errorf("the lock file withholds %s, which is new or has changed; "+
			"toolgate check names the change, and with --update accepts it", call.Name)
	}
	return err
}

// cutArguments splits the JSON, if there is any, from the names of the profiles and the tool before it.
func cutArguments(args []string) (names []string, arguments string) {
	last := len(args) - 1
	if last < 1 {
		return args, ""
	}
	if args[last] != standardStream && profile.IsToolName(args[last]) {
		return args, ""
	}
	return args[:last], args[last]
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// terminalAsker returns a way to ask the person at the terminal, or nil. A pipe is no person.
func terminalAsker(system System) func(message string) bool {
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

func printResult(system System, result gateway.Result) error {
	text := result.Text
	if isTerminal(system.Out) {
		// An API's reply must not be able to steer the terminal.
		text = plain.Visible(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if _, err := fmt.Fprintln(system.Out, text); err != nil {
		return err
	}
	if result.IsError {
		return errReported
	}
	return nil
}
