package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/approval"
	"github.com/toolgate-mcp/toolgate/internal/approval/page"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// The key is a variable, not a flag, since other programs can read a command line.
const (
	approverKeyVariable = "TOOLGATE_APPROVER_KEY"
	serverURLVariable   = "TOOLGATE_URL"
)

// approvals is the commands that decide a running server's requests.
type approvals struct {
	system  System
	address string
}

func approvalsCommand(system System) *cobra.Command {
	a := &approvals{system: system}
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List, approve and reject the requests that wait for a person",
		Long: "List, approve and reject the requests that wait for a person at a running server.\n" +
			approverKeyVariable + " holds one of its keys that has approves: true.",
		Example: `  toolgate approvals list --url https://mcp.example.com
  toolgate approvals reject ID --url https://mcp.example.com --note 'Not before Monday.'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&a.address, "url", "", "the server's `URL` (default: $"+serverURLVariable+")")
	cmd.AddCommand(
		a.listCommand(),
		a.decideCommand("approve", "Let each of these requests be sent, once"),
		a.decideCommand("reject", "Refuse these requests"),
	)
	return cmd
}

func (a *approvals) client() (*page.Client, error) {
	fromVariable, _ := a.system.Env(serverURLVariable)
	address := strings.TrimSpace(cmp.Or(a.address, fromVariable))
	if address == "" {
		return nil, fmt.Errorf("give the server's address with --url or %s", serverURLVariable)
	}
	key, _ := a.system.Env(approverKeyVariable)
	key = strings.TrimSpace(key)
	if key == "" {
		return nil, fmt.Errorf("set %s to one of the server's keys that has approves: true", approverKeyVariable)
	}
	return page.NewClient(address, key)
}

func (a *approvals) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show the waiting requests", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		items, err := client.ListOpen(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.system, items)
		}
		if len(items) == 0 {
			fmt.Fprintln(a.system.Out, "Nothing is waiting.")
		}
		for _, item := range items {
			fmt.Fprintln(a.system.Out, plain.Visible(describeItem(item)))
		}
		return nil
	}
	return cmd
}

// describeItem indents all but the first line, so that no request's text can pose as another request.
func describeItem(item approval.Item) string {
	expires := item.Expires.Local().Format(time.DateTime)
	lines := []string{fmt.Sprintf("%s  %s asks to call %s, until %s", item.ID, item.Caller, item.Tool, expires)}
	if item.Summary != "" {
		lines = append(lines, item.Summary)
	}
	lines = append(lines, item.Reasons...)
	for _, change := range item.Changes {
		lines = append(lines, fmt.Sprintf("%s: %s -> %s", change.Field, cmp.Or(change.Before, "absent"), cmp.Or(change.After, "absent")))
	}
	lines = append(lines, item.Request)
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n    ") + "\n"
}

func (a *approvals) decideCommand(decision, short string) *cobra.Command {
	cmd := &cobra.Command{Use: decision + " ID...", Short: short, Args: cobra.MinimumNArgs(1)}
	note := cmd.Flags().String("note", "", "a `TEXT` for the audit log, and after a rejection for the agent")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		client, err := a.client()
		if err != nil {
			return err
		}
		for _, id := range ids {
			item, err := client.Decide(cmd.Context(), id, decision, *note)
			if err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			fmt.Fprintln(a.system.Out, plain.Visible(fmt.Sprintf("%s  %s: %s", item.ID, item.State, cmp.Or(item.Summary, item.Tool))))
		}
		return nil
	}
	return cmd
}
