// Package disk replaces a file in one step, so that no reader sees half of it.
//
// The file keeps its owner and group, as far as the system lets this process choose them.
// Access control lists and further hard links are not carried over.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a draft beside a file, or beside the one that it links to, and renames the draft.
// Unless lastCheck is nil, it runs just before the rename, and its error stops that.
func Replace(name string, data []byte, mode fs.FileMode, lastCheck func() error) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	draft, err := os.CreateTemp(filepath.Dir(name), ".toolgate-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()

	err = fill(draft, name, data, mode)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if lastCheck != nil {
		if err := lastCheck(); err != nil {
			return err
		}
	}
	return os.Rename(draft.Name(), name)
}

// fill gives a draft its content, its mode, and the owner of the file that it will replace.
func fill(draft *os.File, replaced string, data []byte, mode fs.FileMode) error {
	if _, err := draft.Write(data); err != nil {
		return err
	}
	if err := draft.Chmod(mode); err != nil {
		return err
	}
	if original, err := os.Stat(replaced); err == nil {
		if err := copyOwner(original, draft.Chown); err != nil {
			return err
		}
	}
	return draft.Sync()
}

// InheritOwner gives something that root has just made to the owner of the folder that holds it.
// A private file that sudo left in a person's home would otherwise be closed to that person.
func InheritOwner(name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	folder, err := os.Stat(filepath.Dir(name))
	if err != nil {
		return err
	}
	return copyOwner(folder, func(user, group int) error { return os.Lchown(name, user, group) })
}
