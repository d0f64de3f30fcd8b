package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/toolgate-mcp/toolgate/internal/disk"
)

// The permissions that matter to a settings file.
const (
	privateFile   = 0o600
	privateFolder = 0o700
	ownerMayWrite = 0o200
	othersMayRead = 0o044
)

const largestSettings = 128 << 20

// AddTo puts the entry in a settings file, and reports whether that changed the file.
// With force it replaces another server that has the entry's name.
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
	if err != nil {
		return false, fmt.Errorf("%s is unchanged, because %w", name, err)
	}
	if after == before {
		return false, nil
	}
	if mode&ownerMayWrite == 0 {
		return false, fmt.Errorf("%s is read-only; make it writable, or use --print", name)
	}
	if e.holdsSecrets && mode&othersMayRead != 0 && runtime.GOOS != "windows" {
		mode &^= othersMayRead
		e.notef("The file holds a secret, so it is now readable by its owner alone.")
	}
	if err := replace(target, before, after, mode); err != nil {
		return false, fmt.Errorf("%s could not be written: %w", name, err)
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
		target, _ := os.Readlink(name) // It fails for all but a link.
		if target == "" {
			return name, nil
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(name), target)
		}
		name = target
	}
	return "", fmt.Errorf("%s is a symbolic link that leads back to itself; remove it", name)
}

// readSettings returns a file's text and mode. A missing file is empty and private.
func readSettings(name string) (string, fs.FileMode, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", privateFile, nil
	}
	if err != nil {
		return "", 0, err
	}
	if !info.Mode().IsRegular() || info.Size() > largestSettings {
		return "", 0, fmt.Errorf("%s is not an ordinary file of at most 128 MB", name)
	}
	data, err := os.ReadFile(name)
	return string(data), info.Mode().Perm(), err
}

// replace writes the file, unless it has changed since it was read.
func replace(name, before, after string, mode fs.FileMode) error {
	isNew := !exists(name)
	if err := makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	checkUnchanged := func() error {
		now, _, err := readSettings(name)
		if err == nil && now != before {
			return errors.New("another program wrote to it meanwhile; run this again")
		}
		return err
	}
	if err := disk.Replace(name, []byte(after), mode, checkUnchanged); err != nil {
		return err
	}
	if isNew {
		return disk.InheritOwner(name)
	}
	return nil
}

// makeFolder makes a folder, and those above it, for the owner of the first one that exists.
func makeFolder(name string) error {
	parent := filepath.Dir(name)
	if exists(name) || parent == name {
		return nil
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(name, privateFolder); err != nil {
		return err
	}
	return disk.InheritOwner(name)
}
