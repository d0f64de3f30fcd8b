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

const (
	// numberedNames is how many of name-2, name-3... are tried before a random suffix.
	numberedNames = 100
	randomLength  = 10
)

// Saved describes a file that [Guard.Save] wrote.
type Saved struct {
	Path string
	Size int64
}

// CanSave reports whether the policy has a download folder.
func (g *Guard) CanSave() bool { return filepath.IsAbs(g.policy.DownloadDir) }

// Save streams body to a new file in the download folder, readable by this user only. The name is a wish,
// and may be empty. The file gets its name only once it is whole. A failure leaves nothing behind,
// and a crash at most a hidden file that ends in .part.
func (g *Guard) Save(name, mediaType string, body io.Reader) (Saved, error) {
	if !g.CanSave() {
		return Saved{}, fmt.Errorf("there is no folder to save the file in; the operator can set %s",
			g.policy.DownloadSetting)
	}
	root, err := openOrMake(g.policy.DownloadDir)
	if err != nil {
		return Saved{}, g.cannotSave(err)
	}
	defer func() { _ = root.Close() }()

	partial := ".toolgate-" + rand.Text()[:randomLength] + ".part"
	file, err := createNew(root, partial)
	if err != nil {
		return Saved{}, g.cannotSave(err)
	}
	defer func() { _ = root.Remove(partial) }() // After a rename, it is gone already.
	size, err := g.copyWithinLimit(file, body)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return Saved{}, err
	}

	name, err = publish(root, partial, downloadName(name, mediaType))
	if err != nil {
		return Saved{}, g.cannotSave(err)
	}
	return Saved{Path: filepath.Join(g.policy.DownloadDir, name), Size: size}, nil
}

func downloadName(wish, mediaType string) string {
	name := withExtension(safeName(wish, "download"), mediaType)
	if isDeviceName(name) {
		return "_" + name
	}
	return name
}

func (g *Guard) cannotSave(err error) error {
	return fmt.Errorf("cannot save in %q: %w; the operator can check %s",
		g.policy.DownloadDir, withoutPath(err), g.policy.DownloadSetting)
}

func openOrMake(dir string) (*os.Root, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// createNew relies on O_EXCL, which also fails on a link, even one that leads nowhere.
func createNew(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// publish gives a finished file the first free name among wish, wish-2, wish-3 and so on.
func publish(root *os.Root, finished, wish string) (string, error) {
	stem, extension := splitExtension(wish)
	name := wish
	for next := 2; ; next++ {
		err := renameIfFree(root, finished, name)
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		suffix := strconv.Itoa(next)
		if next > numberedNames {
			suffix = rand.Text()[:randomLength]
		}
		name = stem + "-" + suffix + extension
	}
}

// renameIfFree renames a file without replacing another, as a rename alone would.
// It reserves the name with an empty file for the moment before the rename, which every file system can do.
func renameIfFree(root *os.Root, from, to string) error {
	reserved, err := createNew(root, to)
	if err != nil {
		return err
	}
	_ = reserved.Close() // Nothing was written to it.
	if err := root.Rename(from, to); err != nil {
		return errors.Join(err, root.Remove(to))
	}
	return nil
}
