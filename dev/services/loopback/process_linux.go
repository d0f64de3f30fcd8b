package loopback

import (
	"os/exec"
	"syscall"
)

// endWithParent has the kernel end the program, since a test binary that times out runs no cleanup.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
