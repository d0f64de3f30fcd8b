package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/pack/setting"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// shareCommands are those that hand a server to its users.
func shareCommands(system System) []*cobra.Command {
	return []*cobra.Command{installCommand(system), packCommand(system), unescapeCommand(system)}
}

// switches returns the flags of serve that were given and stand for no key of a profile.
func (s *source) switches() (args []string) {
	if s.config.Mode != "" {
		args = append(args, "--mode", s.config.Mode)
	}
	if s.config.Groups != nil {
		args = append(args, "--groups", strings.Join(s.config.Groups, ","))
	}
	if s.config.ReadOnly {
		args = append(args, "--read-only")
	}
	if s.config.Lenient {
		args = append(args, "--lenient")
	}
	return args
}

// refuseCredentials keeps a credential on the command line from being written to a file.
func (s *source) refuseCredentials() error {
	var faults []error
	judge := setting.NewJudge()
	for _, assignment := range s.settings {
		if key, value, _ := strings.Cut(assignment, "="); judge.IsCredential(key, value) {
			faults = append(faults, fmt.Errorf("%s holds a credential; write ${NAME} in its place, inside single quotes, and set that variable", key))
		}
	}
	return errors.Join(faults...)
}

// serverName names a server after its profiles, or with none after its document or API.
func serverName(profiles []*profile.Profile) string {
	var names []string
	for _, p := range profiles {
		if p.Sources != nil || p.Name != "toolgate" { // --set can name it too
			names = append(names, p.Name)
			continue
		}
		location := filepath.ToSlash(string(p.API.Spec))
		folder := path.Base(path.Dir(location))
		if u, err := url.Parse(location); err == nil && p.API.Spec.IsURL() {
			location, folder = u.Path, hostName(location)
		}
		stem, _, _ := strings.Cut(strings.ToLower(path.Base(location)), ".")
		if slices.Contains(strings.Fields("/ api api-docs docs index openapi schema spec swagger v1 v2 v3"), stem) {
			stem = ""
		}
		names = append(names, cmp.Or(setting.Slug(stem), hostName(p.API.URL), folder))
	}
	if name := strings.Join(names, "-"); profile.IsToolName(name) {
		return name
	}
	return cmp.Or(setting.Slug(strings.Join(names, "-")), "api")
}

// hostName returns the telling part of a URL's host, such as example for api.example.com.
func hostName(address string) string {
	u, err := url.Parse(address)
	if err != nil || setting.IsLoopback(u) {
		return ""
	} else if _, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ""
	}
	labels := strings.Split(u.Hostname(), ".")
	for len(labels) > 1 && slices.Contains([]string{"api", "mcp", "www"}, labels[0]) {
		labels = labels[1:]
	}
	return setting.Slug(labels[0])
}
