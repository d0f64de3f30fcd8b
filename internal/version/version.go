// Package version tells which build of toolgate this is.
//
// The version is toolgate's own, also where another program uses it as a library. A build
// that neither the release nor the Go toolchain has stamped is 0.0.0-dev.
package version

import (
	"runtime/debug"
	"strings"
)

// Module is toolgate's module path.
const Module = "github.com/toolgate-mcp/toolgate"

const unstamped = "0.0.0-dev"

// release is set by the linker in a release build, and by nothing else.
var release string

// String returns the release's version, or else the module's as the Go toolchain stamped it, without a v.
func String() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unstamped
	}
	modules := append([]*debug.Module{&info.Main}, info.Deps...)
	for _, module := range modules {
		number, isStamped := strings.CutPrefix(module.Version, "v")
		if module.Path == Module && isStamped {
			return number
		}
	}
	return unstamped
}
