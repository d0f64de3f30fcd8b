//go:build !unix

package disk

import "io/fs"

// copyOwner does nothing: on Windows, a new file takes its rights from its folder.
func copyOwner(fs.FileInfo, func(user, group int) error) error { return nil }
