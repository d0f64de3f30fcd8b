package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

// source is the flags that every command with a SOURCE shares.
type source struct {
	system System
	config gateway.Config
	all    bool
	// settings are the flags that stand for a profile's keys, as key=value in the order given.
	settings []string
}

// settingFlag is a flag that sets a profile's key.
type settingFlag struct {
	source    *source
	key, kind string
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return f.kind }

func (f settingFlag) Set(value string) error {
	setting := f.key + "=" + value
	switch f.key {
	case "":
		setting = value
	case "api.headers":
		name, text, found := strings.Cut(value, ":")
		if !found {
			name = "" // left for profiles, since a flag's own error would quote the value
		}
		setting = "api.headers." + strings.TrimSpace(name) + "=" + strings.TrimSpace(text)
	}
	f.source.settings = append(f.source.settings, setting)
	return nil
}

func (s *source) setting(cmd *cobra.Command, name, kind, key, usage string) {
	cmd.Flags().Var(settingFlag{s, key, kind}, name, usage)
}

func newSource(cmd *cobra.Command, system System) *source {
	s := &source{system: system}
	flags := cmd.Flags()
	flags.SortFlags = false
	s.setting(cmd, "spec", "FILE|URL", "api.spec", "an OpenAPI document, in place of a profile")
	s.setting(cmd, "base-url", "URL", "api.url", "where the API is; it replaces the document's server, path included")
	s.setting(cmd, "header", "'Name: ${VAR}'", "api.headers", "a header for every call; can be repeated")
	s.setting(cmd, "overlay", "FILE", "api.overlays", "an OpenAPI Overlay that repairs the document; can be repeated")
	flags.BoolVar(&s.all, "all", false, "with --spec, make tools of the operations that write too")
	flags.StringVar(&s.config.Mode, "mode", "", "auto, list or search (default: the profile's, else auto)")
	flags.StringSliceVar(&s.config.Groups, "groups", nil, "only the tools of these groups")
	flags.BoolVar(&s.config.ReadOnly, "read-only", false, "only the tools that change nothing")
	s.setting(cmd, "lock", "FILE", "lock", "a lock file of the tools as they were reviewed")
	s.setting(cmd, "set", "KEY=VALUE", "", "set a profile's key, such as limits.result_chars=10000; can be repeated")
	_ = cmd.RegisterFlagCompletionFunc("mode", cobra.FixedCompletions([]string{"auto", "list", "search"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.ValidArgsFunction = cobra.FixedCompletions(profile.BuiltIn(), cobra.ShellCompDirectiveDefault)
	return s
}

// addCallFlags adds the flags of the commands that make calls.
func (s *source) addCallFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.config.Lenient, "lenient", false, "send what the document's schemas would refuse; gates still hold")
	s.setting(cmd, "allow-dir", "DIR", "files.dirs", "a folder whose files tools may upload; can be repeated")
	s.setting(cmd, "download-dir", "DIR", "files.download_dir", "where binary replies are saved")
	s.setting(cmd, "audit", "FILE", "server.audit", "append a JSON line for each call and refusal")
}

func (s *source) has(key string) bool {
	for _, setting := range s.settings {
		if strings.HasPrefix(setting, key) {
			return true
		}
	}
	return false
}

// load reads the profiles, and checks the variables that a use needs.
func (s *source) load(names []string, use gateway.Use) (gateway.Config, error) {
	config := s.config
	switch {
	case s.has("api.headers.="):
		return config, errors.New("--header needs a name and a colon, as in 'Authorization: Bearer ${API_TOKEN}'")
	case len(names) == 0 && !s.has("api.spec="):
		return config, fmt.Errorf("give a profile (a file, or the built-in %s), or --spec with an OpenAPI document", strings.Join(profile.BuiltIn(), " or "))
	case len(names) > 1 && s.has("api."):
		return config, errors.New("--spec, --base-url, --header and --overlay cannot tell several profiles apart; put them in the profile that they are for")
	case len(names) > 0 && s.all:
		return config, errors.New("--all is for --spec alone; a profile lists its own tools")
	}
	err := config.Load(names, profile.Options{Env: s.system.Env, Set: s.settings, All: s.all}, use)
	return config, err
}

func (s *source) services(config *gateway.Config) (*gateway.Services, error) {
	server := config.Server()
	return gateway.NewServices(server, telemetry.NewHandler(s.system.Err, server.LogFormat, server.LogLevel))
}

// open returns a gateway for a command that runs once, and a function that releases it.
func (s *source) open(ctx context.Context, names []string, use gateway.Use) (*gateway.Gateway, func(), error) {
	config, err := s.load(names, use)
	if err != nil {
		return nil, nil, err
	}
	server := config.Server()
	if server.Store, server.LogLevel = "", "warn"; use == gateway.ForListing {
		server.Audit, server.Traces, server.LogLevel = "", "", "info"
	}
	services, err := s.services(&config)
	if err != nil {
		return nil, nil, err
	}
	g, err := gateway.Open(ctx, config, services)
	if err != nil {
		return nil, nil, errors.Join(err, services.Close())
	}
	return g, func() { g.Close(); _ = services.Close() }, nil
}
