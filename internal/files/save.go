package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// numberedNames is how many of name-2, name-3... are tried before a random suffix.
const numberedNames = 100

// Saved describes a file that [Guard.Save] wrote.
type Saved struct {
	Path string
	Size int64
}

// CanSave reports whether the policy has a download folder.
func (g *Guard) CanSave() bool { return filepath.IsAbs(g.policy.DownloadDir) }

// Save streams body to a new file in the download folder, readable by this user
// only. The name is a wish and may be empty. A failure leaves no file behind.
func (g *Guard) Save(name, mediaType string, body io.Reader) (Saved, error) {
	if !g.CanSave() {
		return Saved{}, fmt.Errorf("there is no folder to save the file in; the operator can set %s", g.policy.DownloadSetting)
	}
	root, err := openOrMake(g.policy.DownloadDir)
	if err != nil {
		return Saved{}, g.cannotSave(err)
	}
	defer func() { _ = root.Close() }()
	name = withExtension(safeName(name, "download"), mediaType)
	if isDeviceName(name) {
		name = "_" + name
	}
	file, name, err := createNew(root, name)
	if err != nil {
		return Saved{}, g.cannotSave(err)
	}
	size, err := g.copyWithinLimit(file, body)
	if err := errors.Join(err, file.Close()); err != nil {
		return Saved{}, errors.Join(err, root.Remove(name))
	}
	return Saved{Path: filepath.Join(g.policy.DownloadDir, name), Size: size}, nil
}

func (g *Guard) cannotSave(err error) error {
	return fmt.Errorf("cannot save in %q: %w; the operator can check %s", g.policy.DownloadDir, withoutPath(err), g.policy.DownloadSetting)
}

func openOrMake(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// createNew relies on O_EXCL, which also fails on a link, even one that leads nowhere.
func createNew(root *os.Root, wish string) (file *os.File, name string, err error) {
	stem, extension := splitExtension(wish)
	name = wish
	for next := 2; ; next++ {
		file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, name, err
		}
		suffix := strconv.Itoa(next)
		if next > numberedNames {
			suffix = rand.Text()[:10]
		}
		name = stem + "-" + suffix + extension
	}
}
