//go:build unix

package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

// copyOwner hands a file's owner and group to chown. Only root may give a file away, so anyone else
// keeps just the group, and not even that if they are not in it.
func copyOwner(from fs.FileInfo, chown func(user, group int) error) error {
	const unchanged = -1
	owner := from.Sys().(*syscall.Stat_t)
	err := chown(int(owner.Uid), int(owner.Gid))
	if isNotAllowed(err) {
		err = chown(unchanged, int(owner.Gid))
	}
	if isNotAllowed(err) {
		return nil
	}
	return err
}

// isNotAllowed also covers a file system that has no owners, and an owner that a container does not map.
func isNotAllowed(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}
