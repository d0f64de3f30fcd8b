// Package version tells which build of toolgate this is.
package version

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/toolgate-mcp/toolgate"

// String returns the module's version as the Go toolchain stamped it, without its v.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "0.0.0-dev"
}
