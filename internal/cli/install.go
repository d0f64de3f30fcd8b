package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolgate-mcp/toolgate/internal/cli/install"
	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

type installer struct {
	*source
	flags                           *pflag.FlagSet
	name, url, scope, file, command string
	print, force                    bool
}

func installCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install CLIENT SOURCE",
		Short: "Add a server to a client's settings",
		Long: `Add a server to a client's settings, and leave the rest of the file as it is.

CLIENT is one of ` + strings.Join(install.Names(), ", ") + `.
The entry refers to secrets by name. Only for claude-desktop, which has no references, are they copied.
With --url the entry is for a server that runs elsewhere, and --header is sent to that server.`,
		Example: `  toolgate install claude-code toolgate.yaml
  toolgate install vscode toolgate.yaml --scope project --read-only
  toolgate install cursor --spec openapi.yaml --header 'Authorization: Bearer ${API_TOKEN}' --name tracker --print
  toolgate install codex --url https://mcp.example.com/mcp --header 'Authorization: Bearer ${TOOLGATE_KEY}'`,
	}
	in := &installer{flags: cmd.Flags()}
	in.flags.BoolVar(&in.print, "print", false, "print the settings and write nothing")
	in.flags.StringVar(&in.name, "name", "", "the entry's `NAME` (default: the profile's)")
	in.flags.StringVar(&in.scope, "scope", "user", "user, or project for the working folder")
	in.flags.StringVar(&in.file, "file", "", "the settings `FILE`, in place of the scope's")
	in.flags.BoolVar(&in.force, "force", false, "replace another server of the same name")
	in.flags.StringVar(&in.url, "url", "", "the `URL` of a server that is already running")
	in.flags.StringVar(&in.command, "command", "", "the `PATH` by which the client starts toolgate (default: this program)")
	in.source = newSource(cmd, system)
	in.addCallFlags(cmd)
	in.setting(cmd, "rate", "N", "server.rate", "calls a second; 0 for no limit (default 1000)")
	cmd.MarkFlagsMutuallyExclusive("scope", "file")
	cmd.MarkFlagsMutuallyExclusive("url", "command")
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{"user", "project"}, cobra.ShellCompDirectiveNoFileComp))
	completeSource := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return install.Names(), cobra.ShellCompDirectiveNoFileComp
		}
		return completeSource(cmd, args, word)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("give a client: one of %s", strings.Join(install.Names(), ", "))
		}
		return in.run(args[0], args[1:])
	}
	return cmd
}

func (in *installer) run(clientName string, names []string) error {
	client, err := install.Find(clientName)
	if err = cmp.Or(err, in.refuseCredentials()); err != nil {
		return err
	}
	describe := in.local
	if in.flags.Changed("url") {
		describe = in.remote
	}
	entry, err := describe(client, names)
	if err != nil {
		return err
	}
	if in.print {
		var text string
		text, err = entry.Print()
		fmt.Fprint(in.system.Out, text)
	} else {
		err = in.write(client, entry)
	}
	if err != nil {
		return err
	}
	for _, note := range entry.Notes {
		fmt.Fprintln(in.system.Err, note)
	}
	return nil
}

func (in *installer) write(client install.Client, entry *install.Entry) (err error) {
	if in.file == "" {
		if in.file, err = client.File(in.scope, runtime.GOOS, in.system.Env); err != nil {
			return err
		}
	}
	changed, err := entry.AddTo(in.file, in.force)
	if changed {
		fmt.Fprintf(in.system.Out, "Wrote %s to %s. Restart %s to use it.\n", in.name, plain.Visible(in.file), client.Title)
	} else if err == nil {
		fmt.Fprintf(in.system.Out, "%s is already in %s.\n", in.name, plain.Visible(in.file))
	}
	return err
}

func (in *installer) remote(client install.Client, names []string) (*install.Entry, error) {
	var headers [][2]string
	for _, assignment := range in.settings {
		if header, isHeader := strings.CutPrefix(assignment, "api.headers."); isHeader {
			name, value, _ := strings.Cut(header, "=")
			headers = append(headers, [2]string{name, value})
		}
	}
	if len(headers) < len(in.settings) || in.all || in.switches() != nil {
		return nil, errors.New("a server at --url has its own settings, so of the SOURCE's flags only --header applies; remove the others")
	}
	if len(names) > 0 {
		in.settings = nil
		config, err := in.load(names, gateway.ForDescribing)
		if err != nil {
			return nil, err
		}
		in.name = cmp.Or(in.name, serverName(config.Profiles))
	}
	in.name = cmp.Or(in.name, hostName(in.url), "toolgate")
	return client.Remote(in.name, in.url, headers)
}

func (in *installer) local(client install.Client, names []string) (*install.Entry, error) {
	config, err := in.load(names, gateway.ForDescribing)
	if err != nil {
		return nil, err
	}
	server := install.Local{Needs: setting.Needs(config.Profiles), Env: in.system.Env, HideSecrets: in.print}
	if server.Command, err = in.program(); err != nil {
		return nil, err
	}
	for _, p := range config.Profiles {
		isWhole := p.Unset(func(key string) bool { return setting.KindOf(key) == setting.File }) == nil // else the client supplies a part of a path
		for _, file := range append([]profile.Path{p.API.Spec, p.Lock}, p.API.Overlays...) {
			if _, err := os.Stat(string(file)); err != nil && isWhole && filepath.IsAbs(string(file)) {
				return nil, fmt.Errorf("the server would not start: %w; correct the file's name", err)
			}
		}
		if n := len(p.Sources); n > 0 {
			server.Sources = append(server.Sources, setting.Source(p.Sources[n-1]))
		}
	}
	var flags []string
	for _, assignment := range in.settings {
		if flag := in.flagFor(assignment); flag[0] == "--spec" && len(names) == 0 {
			server.Sources = flag
		} else {
			flags = append(flags, flag...)
		}
	}
	if in.all {
		flags = append(flags, "--all")
	}
	if config.Server().HTTP != "" { // the client speaks on stdio
		flags = append(flags, "--set", "server.http=")
	}
	server.Args = slices.Concat([]string{"serve"}, server.Sources, flags, in.switches())
	in.name = cmp.Or(in.name, serverName(config.Profiles))
	return client.Local(in.name, server)
}

// flagFor writes a setting as a flag again, with its paths absolute.
func (in *installer) flagFor(assignment string) []string {
	key, value, _ := strings.Cut(assignment, "=")
	if setting.KindOf(key).IsPath() {
		value = absolute(value)
	}
	value = regexp.MustCompile(`\$\{file:[^$}]+`).ReplaceAllStringFunc(value, func(reference string) string {
		return "${file:" + absolute(strings.TrimPrefix(reference, "${file:"))
	})
	if name, isHeader := strings.CutPrefix(key, "api.headers."); isHeader {
		return []string{"--header", name + ": " + value}
	}
	flag := []string{"--set", key + "=" + value}
	in.flags.VisitAll(func(f *pflag.Flag) {
		if own, ok := f.Value.(settingFlag); ok && own.key == key {
			flag = []string{"--" + f.Name, value}
		}
	})
	return flag
}

func absolute(name string) string {
	if !setting.IsRelative(name) {
		return name
	}
	name, _ = filepath.Abs(name) // fails only with no working folder
	return name
}

// program returns a lasting path of toolgate, since clients start with a PATH of their own.
func (in *installer) program() (string, error) {
	if in.command != "" && filepath.Base(in.command) == in.command {
		return in.command, nil
	} else if in.command != "" {
		return filepath.Abs(in.command)
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("%w; give toolgate's path with --command", err)
	}
	if regexp.MustCompile(`/(go-build\d*|_npx)/`).MatchString(filepath.ToSlash(self)) {
		if in.print {
			return "toolgate", nil
		}
		return "", errors.New("this toolgate is a temporary copy, as go run and npx make; install it first, or give a lasting path with --command")
	}
	// A package manager's link outlasts the versioned file behind it.
	onPath, _ := exec.LookPath("toolgate")
	if target, _ := filepath.EvalSymlinks(onPath); target == self && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return self, nil
}

func unescapeCommand(system System) *cobra.Command {
	return &cobra.Command{
		Use: install.UnescapeCommand + " COMMAND", Short: "Run a command whose arguments are percent-encoded", Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			for i := range args {
				if args[i], err = install.Unescape(args[i]); err != nil {
					return fmt.Errorf("argument %d: %w; write a percent sign as %%25", i+1, err)
				}
			}
			if Run(cmd.Context(), args, system) != 0 {
				return errReported
			}
			return nil
		},
	}
}
