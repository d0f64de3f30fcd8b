//go:build unix

package sandbox

import (
	"os"
	"syscall"
	"time"
)

// confine has the system refuse the process any further file or socket, and any core dump.
// The engine offers a script none of them; this holds even if it did.
func confine() error {
	if err := os.Chdir("/"); err != nil {
		return err
	}
	time.Sleep(time.Nanosecond) // the runtime opens what its timers need at their first use
	for _, resource := range []int{syscall.RLIMIT_NOFILE, syscall.RLIMIT_CORE} {
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{}); err != nil {
			return err
		}
	}
	return nil
}
