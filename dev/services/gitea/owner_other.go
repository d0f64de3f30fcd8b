//go:build !linux

package gitea

import (
	"os/exec"
	"os/user"
)

// owner is the system user that Gitea runs as, which here is always our own.
type owner struct{ name string }

func chooseOwner() (owner, error) {
	self, err := user.Current()
	if err != nil {
		return owner{}, err
	}
	return owner{self.Username}, nil
}

func (owner) prepare(_, program string) (string, error) { return program, nil }

func (owner) give(string) error { return nil }

func (owner) runAs(*exec.Cmd) {}
