package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
	"github.com/toolgate-mcp/toolgate/internal/origin"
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
		key, value, _ := strings.Cut(assignment, "=")
		if judge.IsCredential(key, value) {
			faults = append(faults, fmt.Errorf("%s holds a credential; write ${NAME} in its place, "+
				"inside single quotes, and set that variable", key))
		}
	}
	return errors.Join(faults...)
}

// serverName names a server after its profiles.
func serverName(profiles []*profile.Profile) string {
	var names []string
	for _, p := range profiles {
		names = append(names, profileName(p))
	}
	name := strings.Join(names, "-")
	if profile.IsToolName(name) {
		return name
	}
	return cmp.Or(setting.Slug(name), "api")
}

// profileName returns a profile's own name. One that flags alone have made has none, unless --set gave it one.
// It is named after its document's file, else its API's host, else where its document is.
func profileName(p *profile.Profile) string {
	if p.Sources != nil || p.Name != "toolgate" {
		return p.Name
	}
	file := filepath.ToSlash(string(p.API.Spec))
	place := path.Base(path.Dir(file))
	if u, ok := origin.Parse(string(p.API.Spec)); ok {
		file = u.Path
		place = hostName(string(p.API.Spec))
	}
	return cmp.Or(fileName(file), hostName(p.API.URL), place)
}

// fileName returns a document's name without its extensions, or "" for one that any API's document could have.
func fileName(file string) string {
	generic := []string{"/", "api", "api-docs", "docs", "index", "openapi", "schema", "spec", "swagger", "v1", "v2", "v3"}
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	if slices.Contains(generic, stem) {
		return ""
	}
	return setting.Slug(stem)
}

// hostName returns the telling part of a URL's host, such as example for api.example.com, or "" if it has none.
func hostName(address string) string {
	u, ok := origin.Parse(address)
	if !ok || origin.IsLoopback(u.Host) || net.ParseIP(u.Hostname()) != nil {
		return ""
	}
	labels := strings.Split(u.Hostname(), ".")
	for len(labels) > 1 && slices.Contains([]string{"api", "mcp", "www"}, labels[0]) {
		labels = labels[1:]
	}
	return setting.Slug(labels[0])
}
