package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/toolgate-mcp/toolgate/internal/cli/install"
	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// localEntry describes a server that the client starts, with the profiles and flags of this command.
func (in *installer) localEntry(client install.Client, profiles []string) (*install.Entry, error) {
	config, err := in.source.load(profiles, gateway.ForDescribing)
	if err != nil {
		return nil, err
	}
	program, err := in.program()
	if err != nil {
		return nil, err
	}
	server := install.Local{
		Command:     program,
		FlagKeys:    in.flagKeys(),
		Without:     in.without,
		Needs:       setting.Needs(config.Profiles),
		Env:         in.system.Env,
		HideSecrets: in.print,
	}
	if in.flags.Changed("read-only") && !config.ReadOnly {
		// --read-only=false is as explicit as --without.
		server.Without = append(server.Without, "read-only")
	}
	for _, p := range config.Profiles {
		if err := checkFilesExist(p); err != nil {
			return nil, err
		}
		if len(p.Sources) > 0 {
			// The last is the one that was named. The others are those that it extends.
			server.Sources = append(server.Sources, setting.Source(p.Sources[len(p.Sources)-1]))
		}
	}
	for _, assignment := range in.source.settings {
		flag := flagFor(assignment, server.FlagKeys)
		if flag[0] == "--spec" && len(profiles) == 0 {
			server.Sources = flag
		} else {
			server.Flags = append(server.Flags, flag...)
		}
	}
	if in.source.all {
		server.Flags = append(server.Flags, "--all")
	}
	if config.Server().HTTP != "" {
		// The client speaks on stdio.
		server.Flags = append(server.Flags, "--set", "server.http=")
	}
	server.Flags = append(server.Flags, in.source.switches()...)
	in.nameAfter(serverName(config.Profiles))
	return client.Local(in.name, server)
}

// checkFilesExist finds now what would stop the server later, when only the client's log would say so.
func checkFilesExist(p *profile.Profile) error {
	if awaitsPartOfAPath(p) {
		return nil
	}
	for _, file := range slices.Concat([]profile.Path{p.API.Spec, p.Lock}, p.API.Overlays) {
		if !filepath.IsAbs(string(file)) {
			continue // It is a URL, is built in, or is not set.
		}
		if _, err := os.Stat(string(file)); err != nil {
			return fmt.Errorf("the server would not start: %w; correct the file's name", err)
		}
	}
	return nil
}

// awaitsPartOfAPath reports whether a file's name has a variable that is unset here, for the client to supply.
func awaitsPartOfAPath(p *profile.Profile) bool {
	namesFile := func(key string) bool { return setting.KindOf(key) == setting.File }
	return p.Unset(namesFile) != nil
}

// flagKeys returns the profile's key for each flag that stands for one.
func (in *installer) flagKeys() map[string]string {
	keys := map[string]string{}
	in.flags.VisitAll(func(f *pflag.Flag) {
		if own, ok := f.Value.(settingFlag); ok && own.key != "" {
			keys[f.Name] = own.key
		}
	})
	return keys
}

// flagFor writes a setting as a flag again, with its paths absolute.
func flagFor(assignment string, flagKeys map[string]string) []string {
	const fileReference = "${file:"
	key, value, _ := strings.Cut(assignment, "=")
	if setting.KindOf(key).IsPath() {
		value = absolute(value)
	}
	value = regexp.MustCompile(`\$\{file:[^$}]+`).ReplaceAllStringFunc(value, func(reference string) string {
		return fileReference + absolute(strings.TrimPrefix(reference, fileReference))
	})
	if name, ok := strings.CutPrefix(key, headerPrefix); ok {
		return []string{"--header", name + ": " + value}
	}
	for name, flagKey := range flagKeys {
		// Only --set takes a blank value.
		if flagKey == key && !isBlank(value) {
			return []string{"--" + name, value}
		}
	}
	return []string{"--set", key + "=" + value}
}

func absolute(name string) string {
	if !setting.IsRelative(name) {
		return name
	}
	name, _ = filepath.Abs(name) // It fails only with no working folder.
	return name
}

// program returns a lasting path of toolgate, since clients start with a PATH of their own.
func (in *installer) program() (string, error) {
	if in.command != "" {
		if filepath.Base(in.command) == in.command {
			return in.command, nil
		}
		return filepath.Abs(in.command)
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("%w; give toolgate's path with --command", err)
	}
	isTemporary := regexp.MustCompile(`/(go-build\d*|_npx)/`).MatchString(filepath.ToSlash(self))
	if isTemporary && in.print {
		return "toolgate", nil
	}
	if isTemporary {
		return "", errors.New("this toolgate is a temporary copy, as go run and npx make; " +
			"install it first, or give a lasting path with --command")
	}
	// A package manager's link outlasts the versioned file behind it.
	onPath, _ := exec.LookPath("toolgate")
	target, _ := filepath.EvalSymlinks(onPath)
	if target == self && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return self, nil
}
