package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/toolgate-mcp/toolgate/internal/disk"
)

// AddTo puts the entry in a settings file, and reports whether that changed the file.
// With force it replaces whatever has the entry's name.
func (e *Entry) AddTo(name string, force bool) (changed bool, err error) {
	target, err := followLinks(name)
	if err != nil {
		return false, err
	}
	before, mode, err := readSettings(target)
	if err != nil {
		return false, fmt.Errorf("%w; name the settings with --file, or use --print", err)
	}
	after, err := e.merge(before, force)
	switch {
	case err != nil:
		return false, fmt.Errorf("%s is unchanged, because %w", name, err)
	case after == before:
		return false, nil
	case mode&0o200 == 0:
		return false, fmt.Errorf("%s is read-only; make it writable, or use --print", name)
	case e.holdsSecrets && mode&0o044 != 0 && runtime.GOOS != "windows":
		e.notef("Other users may be able to read it; run chmod 600 on the file.")
	}
	if err := replace(target, before, after, mode); err != nil {
		return false, fmt.Errorf("%s is unchanged: %w", name, err)
	}
	return true, nil
}

// followLinks returns the file that a name leads to, even if that does not exist yet.
func followLinks(name string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		if folder, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
			name = filepath.Join(folder, filepath.Base(name))
		}
		target, _ := os.Readlink(name)
		if target == "" {
			return name, nil
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(name), target)
		}
		name = target
	}
	return "", fmt.Errorf("%s is a symbolic link that leads back to itself; remove it", name)
}

// readSettings returns a file's text and mode. A missing file is empty and private.
func readSettings(name string) (string, fs.FileMode, error) {
	const largest = 128 << 20
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", 0o600, nil
	case err != nil:
		return "", 0, err
	case !info.Mode().IsRegular() || info.Size() > largest:
		return "", 0, fmt.Errorf("%s is not an ordinary file of at most 128 MB", name)
	}
	data, err := os.ReadFile(name)
	return string(data), info.Mode().Perm(), err
}

// replace writes the file, unless it has changed since it was read.
func replace(name, before, after string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return disk.Replace(name, []byte(after), mode, func() error {
		if now, _, err := readSettings(name); err != nil || now != before {
			return cmp.Or(err, errors.New("another program wrote to it meanwhile; run this again"))
		}
		return nil
	})
}
