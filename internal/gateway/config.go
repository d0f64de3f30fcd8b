package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Config is the profiles of one server, and what narrows them.
type Config struct {
	Profiles []*profile.Profile
	// Mode overrides the profiles' own: auto, list or search.
	Mode string
	// Groups keeps only the tools of these groups; nil keeps all.
	Groups   []string
	ReadOnly bool
	// Lenient sends values that the document's schemas would refuse. The gates still hold.
	Lenient bool
	// IgnoreLock serves what a lock file would hold back, for comparing with it.
	IgnoreLock bool
	// Handler, if set, is the API, in this process.
	Handler http.Handler
	// Waiting, if set, hears of the approvals page's address whenever a call begins to wait for a decision.
	Waiting func(link string)

	// env is where the profiles' variables came from.
	env func(name string) (string, bool)
}

// Server returns the server's settings: those of the one profile that has any.
func (c *Config) Server() *profile.Server {
	for _, p := range c.Profiles {
		if hasServer(p) {
			return &p.Server
		}
	}
	return &c.Profiles[0].Server
}

func hasServer(p *profile.Profile) bool { return p.Server.At.File != "" }

// Name returns the server's name: those of its profiles.
func (c *Config) Name() string {
	var names []string
	for _, p := range c.Profiles {
		names = append(names, p.Name)
	}
	return strings.Join(names, "+")
}

// CallBytes returns the limit on one message.
func (c *Config) CallBytes() int64 {
	var limit int64
	for _, p := range c.Profiles {
		limit = max(limit, p.Limits.CallBytes)
	}
	return limit
}

// Use is what a command needs its profiles' variables for.
type Use int

// The uses, each of which needs more than the one before.
const (
	ForDescribing Use = iota // the profile alone, with no document
	ForListing
	ForCalls
	ForHTTP
)

// needs reports whether a use reads a setting, such as api.headers.x-key.
func (u Use) needs(p *profile.Profile, setting string) bool {
	isUnder := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(setting, prefix) })
	}
	switch {
	case u == ForDescribing || isUnder("package"):
		return false
	case u == ForListing && isUnder("api.url"):
		return p.API.Spec == "" // the document is then fetched from below it
	case u == ForListing:
		return isUnder("api.spec", "api.overlays", "never", "drop", "lock", "switch")
	case u == ForCalls:
		return setting == "server.http" || !profile.IsForHTTP(setting)
	}
	return true
}

// Load reads profiles, or with no names makes one of the options, and checks them for a use.
func (c *Config) Load(names []string, options profile.Options, use Use) error {
	c.env = options.Env
	if c.env == nil {
		c.env = os.LookupEnv
	}
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		p, err := profile.Load(name, options)
		if err != nil {
			return err
		}
		c.Profiles = append(c.Profiles, p)
	}
	return c.Check(use)
}

// Check finds the faults that need no document, such as a variable that the use needs and is not set.
func (c *Config) Check(use Use) error {
	var faults []error
	server := c.Server()
	for _, p := range c.Profiles {
		faults = append(faults, p.Unset(func(setting string) bool { return use.needs(p, setting) }))
		if hasServer(p) && &p.Server != server {
			faults = append(faults, fmt.Errorf("%s: server is also set at %s; keep it in one of the profiles",
				p.Server.At, server.At))
		}
	}
	if !slices.Contains([]string{"", "auto", "list", "search"}, c.Mode) {
		faults = append(faults, fmt.Errorf("the mode %q is unknown; use auto, list or search", c.Mode))
	}
	return errors.Join(faults...)
}
