package cli

import (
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
		// Unknown flags pass, so that a misspelt kind is the fault that is named.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(*cobra.Command, []string) error {
			return errors.New("give the kind of package first: agent-plugin, registry, mcpb or npm")
		},
	}
	cmd.AddCommand(
		packKindCommand(system, pack.AgentPlugin, "An Agent Plugins v1.0.0 package that points at a hosted server",
			"--url https://mcp.example.com/mcp --out plugin"),
		packKindCommand(system, pack.Registry, "The MCP Registry's server.json",
			"--set package.registry_name=com.example/tasks --out registry"),
		packKindCommand(system, pack.MCPB, "A desktop bundle with toolgate and the profile inside",
			"--binary dist --out bundles"),
		packKindCommand(system, pack.NPM, "The npm packages that make npx -y NAME start the server",
			"--binary dist --out packages"),
	)
	return cmd
}

// packing is what the flags of one kind of pack say.
type packing struct {
	system System
	source *source
	kind   pack.Kind
	server pack.Server
	out    string
}

func packKindCommand(system System, kind pack.Kind, short, exampleFlags string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     string(kind) + " SOURCE --out DIR",
		Short:   short,
		Example: "  toolgate pack " + string(kind) + " toolgate.yaml " + exampleFlags,
	}
	p := &packing{system: system, kind: kind}
	p.addFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, profiles []string) error {
		if err := p.describeServer(profiles); err != nil {
			return err
		}
		return p.write()
	}
	return cmd
}

// startsServer reports whether the package holds toolgate. The other kinds only point at a server.
func (p *packing) startsServer() bool { return p.kind == pack.MCPB || p.kind == pack.NPM }

func (p *packing) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&p.out, "out", "o", "", "write to this `DIR`, in place of its files of the same names")
	_ = cmd.MarkFlagDirname("out") // It fails only for a flag that does not exist.
	if p.startsServer() {
		flags.StringArrayVar(&p.server.Binaries, "binary", nil,
			"the `PATH` of a build of toolgate, or of a release's folder; can be repeated (default: this program)")
	} else {
		flags.StringVar(&p.server.URL, "url", "", "the `URL` at which the server is hosted (default: package.url)")
	}
	switch p.kind {
	case pack.Registry:
		flags.BoolVar(&p.server.RemoteOnly, "remote-only", false, "list the hosted server alone, with no npm package")
	case pack.MCPB:
		flags.StringArrayVar(&p.server.PrivacyPolicies, "privacy-policy", nil,
			"the `URL` of the API's privacy policy; can be repeated")
	}
	p.source = newSource(cmd, p.system)
	if p.startsServer() {
		p.source.addCallFlags(cmd)
	}
}

// describeServer checks the command line, and fills in what is to be packed.
func (p *packing) describeServer(profiles []string) error {
	config, err := p.source.load(profiles, gateway.ForDescribing)
	if err != nil {
		return err
	}
	if err := p.source.refuseCredentials(); err != nil {
		return err
	}
	if p.out == "" {
		return errors.New("give the folder to write to with --out")
	}
	switches := p.source.switches()
	if !p.startsServer() && switches != nil {
		return fmt.Errorf("%s has no effect on a package that only points at a server; give it to that server", switches[0])
	}
	if p.startsServer() && p.server.Binaries == nil {
		self, err := os.Executable()
		if err != nil {
			return fmt.Errorf("%w; give toolgate's path with --binary", err)
		}
		p.server.Binaries = []string{self}
	}
	p.server.Name = serverName(config.Profiles)
	p.server.Profiles = config.Profiles
	p.server.Settings = p.source.settings
	p.server.Switches = switches
	return nil
}

func (p *packing) write() error {
	files, notes, err := pack.Pack(p.kind, p.server)
	if err != nil {
		return err
	}
	if err := pack.Write(p.out, files); err != nil {
		return fmt.Errorf("%w; give --out a folder that can be written", err)
	}
	for _, f := range files {
		fmt.Fprintln(p.system.Out, filepath.Join(p.out, f.Name))
	}
	for _, note := range notes {
		fmt.Fprintln(p.system.Err, plain.Visible(note))
	}
	return nil
}
