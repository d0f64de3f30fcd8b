// Package version tells which build of toolgate this is.
package version

import (
	"runtime/debug"
	"strings"
)

// Module is toolgate's module path.
const Module = "github.com/toolgate-mcp/toolgate"

// release is set by the linker in a release build, and by nothing else.
var release string

// String returns the release's version, or else the module's as the Go toolchain stamped it, without a v.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == Module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "0.0.0-dev"
}
