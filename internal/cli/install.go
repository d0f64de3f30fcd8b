package cli

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolgate-mcp/toolgate/internal/cli/install"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// headerPrefix starts the key of each header's setting.
const headerPrefix = "api.headers."

// installer is what the flags of install say.
type installer struct {
	source *source
	system System
	flags  *pflag.FlagSet

	name    string
	url     string
	scope   string
	file    string
	command string
	without []string
	print   bool
	force   bool
}

func installCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install CLIENT SOURCE",
		Short: "Add a server to a client's settings",
		Long: `Add a server to a client's settings, and leave the rest of the file as it is.

CLIENT is one of ` + strings.Join(install.Names(), ", ") + `.
The entry refers to secrets by name. Only for claude-desktop, which has no references, are they copied.
Installing again keeps the flags that may restrict the server, until --without removes them.
With --url the entry is for a server that runs elsewhere, and --header is sent to that server.`,
		Example: `  toolgate install claude-code toolgate.yaml
  toolgate install vscode toolgate.yaml --scope project --read-only
  toolgate install cursor --spec openapi.yaml --header 'Authorization: Bearer ${API_TOKEN}' --name tracker --print
  toolgate install codex --url https://mcp.example.com/mcp --header 'Authorization: Bearer ${TOOLGATE_KEY}'`,
	}
	in := &installer{system: system, flags: cmd.Flags()}
	in.addFlags(cmd)
	completeClients(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("give a client: one of %s", strings.Join(install.Names(), ", "))
		}
		return in.run(args[0], args[1:])
	}
	return cmd
}

func (in *installer) addFlags(cmd *cobra.Command) {
	flags := in.flags
	flags.BoolVar(&in.print, "print", false, "print the settings and write nothing")
	flags.StringVar(&in.name, "name", "", "the entry's `NAME` (default: the profile's)")
	flags.StringVar(&in.scope, "scope", "user", "user, or project for the working folder")
	flags.StringVar(&in.file, "file", "", "the settings `FILE`, in place of the scope's")
	flags.BoolVar(&in.force, "force", false, "replace another server of the same name")
	flags.StringSliceVar(&in.without, "without", nil,
		"remove a `FLAG` that the entry has, such as read-only, or a key of --set; can be repeated")
	flags.StringVar(&in.url, "url", "", "the `URL` of a server that is already running")
	flags.StringVar(&in.command, "command", "", "the `PATH` by which the client starts toolgate (default: this program)")
	in.source = newSource(cmd, in.system)
	in.source.addCallFlags(cmd)
	in.source.setting(cmd, "rate", "N", "server.rate", "calls a second; 0 for no limit (default 1000)")
	cmd.MarkFlagsMutuallyExclusive("scope", "file")
	cmd.MarkFlagsMutuallyExclusive("url", "command")
	cmd.MarkFlagsMutuallyExclusive("url", "without")
	scopes := cobra.FixedCompletions([]string{"user", "project"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("scope", scopes) // It fails only for a flag that does not exist.
}

// completeClients has the shell offer clients for the first argument, and sources for the others.
func completeClients(cmd *cobra.Command) {
	completeSource := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return install.Names(), cobra.ShellCompDirectiveNoFileComp
		}
		return completeSource(cmd, args, word)
	}
}

func (in *installer) run(clientName string, profiles []string) error {
	client, err := install.Find(clientName)
	if err != nil {
		return err
	}
	if err := errors.Join(in.source.flagFaults...); err != nil {
		return err
	}
	if err := in.source.refuseCredentials(); err != nil {
		return err
	}
	newEntry := in.localEntry
	if in.flags.Changed("url") {
		newEntry = in.remoteEntry
	}
	entry, err := newEntry(client, profiles)
	if err != nil {
		return err
	}
	if in.print {
		err = in.printEntry(entry)
	} else {
		err = in.writeEntry(client, entry)
	}
	if err != nil {
		return err
	}
	for _, note := range entry.Notes() {
		fmt.Fprintln(in.system.Err, plain.Visible(note))
	}
	return nil
}

func (in *installer) printEntry(entry *install.Entry) error {
	text, err := entry.Print()
	if err != nil {
		return err
	}
	fmt.Fprint(in.system.Out, text)
	return nil
}

func (in *installer) writeEntry(client install.Client, entry *install.Entry) error {
	file, err := in.settingsFile(client)
	if err != nil {
		return err
	}
	changed, err := entry.AddTo(file, in.force)
	if err != nil {
		return err
	}
	if changed {
		fmt.Fprintf(in.system.Out, "Wrote %s to %s. Restart %s to use it.\n", in.name, plain.Visible(file), client.Title)
	} else {
		fmt.Fprintf(in.system.Out, "%s is already in %s.\n", in.name, plain.Visible(file))
	}
	return nil
}

func (in *installer) settingsFile(client install.Client) (string, error) {
	if in.file != "" {
		return in.file, nil
	}
	return client.File(in.scope, runtime.GOOS, in.system.Env)
}

// nameAfter gives the entry a name, unless it has one already.
func (in *installer) nameAfter(name string) {
	if in.name == "" {
		in.name = name
	}
}

// remoteEntry describes a server that runs elsewhere. A profile only lends it a name.
func (in *installer) remoteEntry(client install.Client, profiles []string) (*install.Entry, error) {
	s := in.source
	var headers []install.Header
	for _, assignment := range s.settings {
		if header, ok := strings.CutPrefix(assignment, headerPrefix); ok {
			name, value, _ := strings.Cut(header, "=")
			headers = append(headers, install.Header{Name: name, Value: value})
		}
	}
	if len(headers) < len(s.settings) || s.all || s.switches() != nil {
		return nil, errors.New("a server at --url has its own settings, " +
			"so of the SOURCE's flags only --header applies; remove the others")
	}
	if len(profiles) > 0 {
		s.settings = nil
		config, err := s.load(profiles, gateway.ForDescribing)
		if err != nil {
			return nil, err
		}
		in.nameAfter(serverName(config.Profiles))
	}
	in.nameAfter(hostName(in.url))
	in.nameAfter("toolgate")
	return client.Remote(in.name, in.url, headers)
}

func unescapeCommand(system System) *cobra.Command {
	return &cobra.Command{
		Use:                install.UnescapeCommand + " COMMAND",
		Short:              "Run a command whose arguments are percent-encoded",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, escaped []string) error {
			var args []string
			for i, word := range escaped {
				arg, err := install.Unescape(word)
				if err != nil {
					return fmt.Errorf("argument %d: %w; write a percent sign as %%25", i+1, err)
				}
				args = append(args, arg)
			}
			if Run(cmd.Context(), args, system) != 0 {
				return errReported
			}
			return nil
		},
	}
}
