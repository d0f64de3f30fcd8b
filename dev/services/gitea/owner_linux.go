package gitea

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// owner is the system user that Gitea runs as: our own, or nobody in place of
// root, which Gitea refuses.
type owner struct {
	name  string
	other *syscall.Credential // nil for our own user
}

func chooseOwner() (owner, error) {
	if os.Geteuid() != 0 {
		self, err := user.Current()
		if err != nil {
			return owner{}, err
		}
		return owner{name: self.Username}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return owner{}, err
	}
	// Both are decimal on Linux.
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	return owner{name: nobody.Username, other: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

// prepare gives the owner the folder, and returns a path at which it can run
// the program: root's checkout may be closed to others.
func (o owner) prepare(dir, program string) (string, error) {
	if o.other == nil {
		return program, nil
	}
	copied := filepath.Join(dir, "gitea")
	if err := exec.Command("cp", program, copied).Run(); err != nil {
		return "", err
	}
	if err := o.give(copied); err != nil {
		return "", err
	}
	return copied, o.give(dir)
}

func (o owner) give(path string) error {
	if o.other == nil {
		return nil
	}
	return os.Chown(path, int(o.other.Uid), int(o.other.Gid))
}

func (o owner) runAs(cmd *exec.Cmd) {
	// A test binary that times out runs no cleanup, so the kernel ends its child.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: o.other, Pdeathsig: syscall.SIGKILL}
}
