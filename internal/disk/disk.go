// Package disk replaces a file in one step, so that no reader sees half of it.
package disk

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes beside a file, or beside the one that it links to, and renames.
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
	_, err = draft.Write(data)
	if err = cmp.Or(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil && lastCheck != nil {
		err = lastCheck()
	}
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
