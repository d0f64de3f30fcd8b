// Package profiles embeds the built-in profiles: a folder each, with a toolgate.yaml and the files that it names.
package profiles

import "embed"

// FS holds the built-in profiles.
//
//go:embed */*.yaml
var FS embed.FS
