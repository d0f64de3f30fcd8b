//go:build !linux

package script

import "os"

func ownProgram() (string, error) { return os.Executable() }

// privateBytes is not known here, so only the child's own watch bounds its memory.
func (*process) privateBytes() int64 { return 0 }
