package install

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/cli/setting"
)

// flag is one flag of serve, with its value.
type flag struct {
	args []argument
	// name is without its dashes.
	name string
	// key is what the flag sets, however it is spelt: both --lock FILE and --set lock=FILE set lock.
	key   string
	value string
}

// parseFlags splits arguments into flags. It fails on a word that belongs to no flag, which is a further profile.
// A flag that install does not know is taken to have a value unless another flag follows it.
func parseFlags(args []argument, keys map[string]string) (flags []flag, ok bool) {
	isFlag := func(arg argument) bool { return strings.HasPrefix(arg.text, "-") }
	for len(args) > 0 {
		if !isFlag(args[0]) {
			return nil, false
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0].text, "-"), "=")
		isSwitch := slices.Contains([]string{"all", "lenient", "read-only"}, name)
		length := 1
		if !hasValue && !isSwitch && len(args) > 1 && !isFlag(args[1]) {
			value = args[1].text
			length = 2
		}
		flags = append(flags, newFlag(args[:length], name, value, keys))
		args = args[length:]
	}
	return flags, true
}

func newFlag(args []argument, name, value string, keys map[string]string) flag {
	f := flag{args: args, name: name, key: name, value: value}
	switch {
	case name == "set":
		f.key, f.value, _ = strings.Cut(value, "=")
	case name == "header":
		header, _, _ := strings.Cut(value, ":")
		f.key = "api.headers." + strings.TrimSpace(header)
	case keys[name] != "":
		f.key = keys[name]
	}
	return f
}

// label names the flag without its value, which may be a secret that the person wrote into the file.
func (f flag) label() string {
	if f.name == "set" || f.name == "header" {
		return f.key
	}
	return f.name
}

// onlyGrants reports whether the server can do no more without the flag than with it.
// Any other may restrict it: a header may choose a tenant, and a base URL a sandbox.
func (f flag) onlyGrants() bool {
	return slices.Contains([]string{"all", "lenient", "files.dirs", "files.download_dir"}, f.key)
}

// isReplacedBy reports whether a flag that is given now takes this one's place.
func (f flag) isReplacedBy(given flag) bool {
	if !strings.EqualFold(f.key, given.key) {
		return false
	}
	if f.key == "api.overlays" || setting.IsGuardList(f.key) {
		return f.value == given.value
	}
	return true
}

// isNamedBy reports whether a value of --without means this flag.
func (f flag) isNamedBy(name string, keys map[string]string) bool {
	name = strings.TrimLeft(name, "-")
	return name == f.name || strings.EqualFold(name, f.key) || keys[name] == f.key
}

// keepFlags adds to the entry the installed flags that may restrict the server, and says what it did.
func (e *Entry) keepFlags(installed []flag) {
	var args []argument
	for _, text := range e.local.Flags {
		args = append(args, argument{text: text})
	}
	given, _ := parseFlags(args, e.local.FlagKeys) // These are our own, and all are flags.

	var kept []argument
	for _, f := range installed {
		isRemoved := slices.ContainsFunc(e.local.Without, func(name string) bool {
			return f.isNamedBy(name, e.local.FlagKeys)
		})
		switch {
		case slices.ContainsFunc(given, f.isReplacedBy):
			continue
		case isRemoved || f.onlyGrants():
			e.notef("The entry no longer has %s.", f.label())
		default:
			kept = append(kept, f.args...)
			e.notef("The entry keeps %s; remove it with --without %s.", f.label(), f.label())
		}
	}
	e.setCommandLine(kept)
}
