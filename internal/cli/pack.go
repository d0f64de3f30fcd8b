package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

func packCommand(system System) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack KIND SOURCE --out DIR",
		Short: "Write a package that others can install",
		Long: `Write a package that others can install. Nothing is uploaded, and no package holds a credential.

Names and links come from the profile's package block, and variables from its env.`,
		Example: `  toolgate pack agent-plugin toolgate.yaml --url https://mcp.example.com/mcp --out plugin
  toolgate pack npm toolgate.yaml --out packages`,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // so that a misspelt kind is the fault that is named
		RunE: func(*cobra.Command, []string) error {
			return errors.New("give the kind of package first: agent-plugin, registry, mcpb or npm")
		},
	}
	cmd.AddCommand(
		packKindCommand(system, pack.AgentPlugin, "An Agent Plugins v1.0.0 package that points at a hosted server", "--url https://mcp.example.com/mcp --out plugin"),
		packKindCommand(system, pack.Registry, "The MCP Registry's server.json", "--set package.registry_name=com.example/tasks --out registry"),
		packKindCommand(system, pack.MCPB, "A desktop bundle with toolgate and the profile inside", "--binary dist --out bundles"),
		packKindCommand(system, pack.NPM, "The npm packages that make npx -y NAME start the server", "--binary dist --out packages"),
	)
	return cmd
}

func packKindCommand(system System, kind pack.Kind, short, example string) *cobra.Command {
	cmd := &cobra.Command{Use: string(kind) + " SOURCE --out DIR", Short: short, Example: "  toolgate pack " + string(kind) + " toolgate.yaml " + example}
	var server pack.Server
	flags := cmd.Flags()
	out := flags.StringP("out", "o", "", "write to this `DIR`, in place of its files of the same names")
	_ = cmd.MarkFlagDirname("out")
	isRunnable := kind == pack.MCPB || kind == pack.NPM
	if isRunnable {
		flags.StringArrayVar(&server.Binaries, "binary", nil, "the `PATH` of a build of toolgate, or of a release's folder; can be repeated (default: this program)")
	} else {
		flags.StringVar(&server.URL, "url", "", "the `URL` at which the server is hosted (default: package.url)")
	}
	switch kind {
	case pack.Registry:
		flags.BoolVar(&server.RemoteOnly, "remote-only", false, "list the hosted server alone, with no npm package")
	case pack.MCPB:
		flags.StringArrayVar(&server.PrivacyPolicies, "privacy-policy", nil, "the `URL` of the API's privacy policy; can be repeated")
	}
	s := newSource(cmd, system)
	if isRunnable {
		s.addCallFlags(cmd)
	}
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		config, err := s.load(names, gateway.ForDescribing)
		switch err = cmp.Or(err, s.refuseCredentials()); {
		case err != nil:
			return err
		case *out == "":
			return errors.New("give the folder to write to with --out")
		case !isRunnable && s.switches() != nil:
			return fmt.Errorf("%s has no effect on a package that only points at a server; give it to that server", s.switches()[0])
		case isRunnable && server.Binaries == nil:
			self, err := os.Executable()
			if err != nil {
				return fmt.Errorf("%w; give toolgate's path with --binary", err)
			}
			server.Binaries = []string{self}
		}
		server.Name, server.Profiles, server.Settings, server.Switches = serverName(config.Profiles), config.Profiles, s.settings, s.switches()
		return writePackage(system, kind, server, *out)
	}
	return cmd
}

func writePackage(system System, kind pack.Kind, server pack.Server, folder string) error {
	files, notes, err := pack.Pack(kind, server)
	if err != nil {
		return err
	} else if err := pack.Write(folder, files); err != nil {
		return fmt.Errorf("%w; give --out a folder that can be written", err)
	}
	for _, f := range files {
		fmt.Fprintln(system.Out, filepath.Join(folder, f.Name))
	}
	for _, note := range notes {
		fmt.Fprintln(system.Err, plain.Visible(note))
	}
	return nil
}
