//go:build unix

package cli

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

// polled returns the input in a form that the runtime waits on as it does on the network.
// A blocking read parks a thread, and handing its work to another costs a tenth of a call.
func polled(system System) (in io.Reader, restore func()) {
	info, err := os.Stdin.Stat()
	isShared := func(other *os.File) bool { // writes to it would stop blocking too
		otherInfo, err := other.Stat()
		return err != nil || os.SameFile(info, otherInfo)
	}
	if system.In != os.Stdin || err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || isShared(os.Stdout) || isShared(os.Stderr) {
		return system.In, func() {}
	}
	fd, err := syscall.Dup(syscall.Stdin)
	if err != nil || syscall.SetNonblock(fd, true) != nil {
		return system.In, func() {}
	}
	return os.NewFile(uintptr(fd), "stdin"), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}
