package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

// source is what the flags of a command with a SOURCE say.
type source struct {
	system System
	config gateway.Config
	all    bool
	// settings are the flags that stand for a profile's keys, as key=value in the order given.
	settings []string
	// flagFaults are the flags that could not be read. They are reported when the source is loaded, since
	// an error from a flag itself would quote the value, which may be a credential.
	flagFaults []error
}

// newSource adds the flags that every command with a SOURCE has.
func newSource(cmd *cobra.Command, system System) *source {
	s := &source{system: system}
	flags := cmd.Flags()
	flags.SortFlags = false
	s.setting(cmd, "spec", "FILE|URL", "api.spec", "an OpenAPI document, in place of a profile")
	s.addAPIFlags(cmd)
	flags.BoolVar(&s.all, "all", false, "with --spec, make tools of the operations that write too")
	s.flag(cmd, "mode", "MODE", "auto, list or search (default: the profile's, else auto)", s.setMode)
	s.flag(cmd, "groups", "A,B", "only the tools of these groups", s.addGroups)
	flags.BoolVar(&s.config.ReadOnly, "read-only", false, "only the tools that change nothing")
	s.setting(cmd, "lock", "FILE", "lock", "a lock file of the tools as they were reviewed")
	s.flag(cmd, "set", "KEY=VALUE", "set a profile's key, such as limits.result_chars=10000; can be repeated", s.addSetting)

	modes := cobra.FixedCompletions([]string{"auto", "list", "search"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("mode", modes) // fails only for a flag that does not exist
	cmd.ValidArgsFunction = cobra.FixedCompletions(profile.BuiltIn(), cobra.ShellCompDirectiveDefault)
	return s
}

// addAPIFlags adds the flags that say how the API is reached.
func (s *source) addAPIFlags(cmd *cobra.Command) {
	s.setting(cmd, "base-url", "URL", "api.url", "where the API is; it replaces the document's server, path included")
	s.flag(cmd, "header", "'Name: ${VAR}'", "a header for every call; can be repeated", s.addHeader)
	s.setting(cmd, "overlay", "FILE", "api.overlays", "an OpenAPI Overlay that repairs the document; can be repeated")
}

// addCallFlags adds the flags of the commands that make calls.
func (s *source) addCallFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.config.Lenient, "lenient", false,
		"send what the document's schemas would refuse; guards still hold")
	s.setting(cmd, "allow-dir", "DIR", "files.dirs", "a folder whose files tools may upload; can be repeated")
	s.setting(cmd, "download-dir", "DIR", "files.download_dir", "where binary replies are saved")
	s.setting(cmd, "audit", "FILE", "server.audit", "append a JSON line for each call and refusal")
}

// setting adds a flag that sets a profile's key.
func (s *source) setting(cmd *cobra.Command, name, placeholder, key, usage string) {
	set := func(value string) { s.addSetting(key + "=" + value) }
	cmd.Flags().Var(settingFlag{source: s, name: name, placeholder: placeholder, key: key, set: set}, name, usage)
}

// flag adds a flag whose value a function reads.
func (s *source) flag(cmd *cobra.Command, name, placeholder, usage string, set func(value string)) {
	cmd.Flags().Var(settingFlag{source: s, name: name, placeholder: placeholder, set: set}, name, usage)
}

// settingFlag is a flag of a source that takes a value.
type settingFlag struct {
	source *source
	name   string
	// placeholder stands for the value in help.
	placeholder string
	// key is the profile's key that the flag stands for, or "" if it is not just one.
	key string
	set func(value string)
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return f.placeholder }

// Set refuses a blank value. A blank mostly comes from a shell variable that is unset,
// and must not pass for "no lock", "no audit log" or "every group".
func (f settingFlag) Set(value string) error {
	if isBlank(value) {
		err := fmt.Errorf("--%s has a blank value; give it one, or leave the flag out", f.name)
		f.source.flagFaults = append(f.source.flagFaults, err)
		return nil
	}
	f.set(value)
	return nil
}

func isBlank(text string) bool {
	return strings.TrimSpace(text) == ""
}

func (s *source) setMode(mode string) {
	s.config.Mode = mode
}

func (s *source) addSetting(setting string) {
	s.settings = append(s.settings, setting)
}

func (s *source) addHeader(header string) {
	name, value, found := strings.Cut(header, ":")
	if !found || isBlank(name) {
		err := errors.New("--header needs a name and a colon, as in 'Authorization: Bearer ${API_TOKEN}'")
		s.flagFaults = append(s.flagFaults, err)
		return
	}
	s.addSetting("api.headers." + strings.TrimSpace(name) + "=" + strings.TrimSpace(value))
}

// addGroups reads a list between commas. It is CSV, so that a name with a comma in it can be quoted.
func (s *source) addGroups(list string) {
	groups, err := csv.NewReader(strings.NewReader(list)).Read()
	if err != nil {
		s.flagFaults = append(s.flagFaults, fmt.Errorf("--groups: %w; write the names between commas", err))
		return
	}
	if slices.ContainsFunc(groups, isBlank) {
		s.flagFaults = append(s.flagFaults, errors.New("--groups has a blank name; remove the comma beside it"))
		return
	}
	s.config.Groups = append(s.config.Groups, groups...)
}

// has reports whether some setting starts with this text, such as "api." or "api.spec=".
func (s *source) has(prefix string) bool {
	return slices.ContainsFunc(s.settings, func(setting string) bool { return strings.HasPrefix(setting, prefix) })
}

// load reads the profiles, and checks the variables that a use needs.
func (s *source) load(names []string, use gateway.Use) (gateway.Config, error) {
	config := s.config
	if err := s.checkFlags(names); err != nil {
		return config, err
	}
	err := config.Load(names, profile.Options{Env: s.system.Env, Set: s.settings, All: s.all}, use)
	return config, err
}

// checkFlags refuses flags that cannot be read, or do not go with these profiles.
func (s *source) checkFlags(names []string) error {
	switch {
	case len(s.flagFaults) > 0:
		return errors.Join(s.flagFaults...)
	case len(names) == 0 && !s.has("api.spec="):
		builtIn := strings.Join(profile.BuiltIn(), " or ")
		return fmt.Errorf("give a profile (a file, or the built-in %s), or --spec with an OpenAPI document", builtIn)
	case len(names) > 1 && s.has("api."):
		return errors.New("--spec, --base-url, --header and --overlay cannot tell several profiles apart; " +
			"put them in the profile that they are for")
	case len(names) > 0 && s.all:
		return errors.New("--all is for --spec alone; a profile lists its own tools")
	}
	return nil
}

func (s *source) services(config *gateway.Config) (*gateway.Services, error) {
	server := config.Server()
	return gateway.NewServices(server, telemetry.NewHandler(s.system.Err, server.LogFormat, server.LogLevel))
}

// announceWait returns a [gateway.Config.Waiting] for a person at a terminal, who would otherwise see nothing happen.
func (s *source) announceWait(wait time.Duration) func(link string) {
	return func(link string) {
		_, _ = fmt.Fprintf(s.system.Err, "Waiting up to %s for approval at %s\n"+
			"That page ends with this command. The request stays open, so run the command again for a new page.\n",
			plain.Duration(wait), link)
	}
}

// open returns a gateway for a command that runs once, and a function that releases it.
func (s *source) open(ctx context.Context, names []string, use gateway.Use) (*gateway.Gateway, func(), error) {
	config, err := s.load(names, use)
	if err != nil {
		return nil, nil, err
	}
	settleForOneRun(&config, use)
	if isTerminal(s.system.Err) {
		config.Waiting = s.announceWait(config.Server().Approvals.Wait)
	}
	services, err := s.services(&config)
	if err != nil {
		return nil, nil, err
	}
	services.KeepRepliesOnDisk(config.Server())
	g, err := gateway.Open(ctx, config, services)
	if err != nil {
		return nil, nil, errors.Join(err, services.Close())
	}
	release := func() {
		g.Close()
		_ = services.Close()
	}
	return g, release, nil
}

// settleForOneRun switches off the services that a command which runs once has no use for.
func settleForOneRun(config *gateway.Config, use gateway.Use) {
	server := config.Server()
	if use != gateway.ForListing {
		// A call keeps the store, which has what its budgets have left and what people have approved.
		server.LogLevel = "warn"
		return
	}
	// A listing makes no call to count or record, and its log says which tools were left out.
	server.Audit = ""
	server.Traces = ""
	server.LogLevel = "info"
	if !slices.ContainsFunc(config.Profiles, keepsTokenInStore) {
		server.Store = ""
	}
}

// keepsTokenInStore reports whether fetching a profile's document may take the one refresh token that still works.
func keepsTokenInStore(p *profile.Profile) bool {
	return p.API.OAuth.Grant == profile.GrantRefreshToken
}
