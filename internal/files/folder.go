package files

import (
	"errors"
	"os"
	"path/filepath"
)

var (
	errRelative  = errors.New("it is not an absolute path")
	errNotFolder = errors.New("it is not a folder")
)

// folder is an allowed folder, as the operator wrote it and with its links resolved.
type folder struct{ given, resolved string }

func newFolder(dir string) (folder, error) {
	if !filepath.IsAbs(dir) {
		return folder{}, errRelative
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return folder{}, withoutPath(err)
	}
	info, err := os.Stat(resolved)
	if err != nil || !info.IsDir() {
		return folder{}, errNotFolder
	}
	return folder{given: dir, resolved: resolved}, nil
}

// open fails if the folder has been replaced by a link, which os.OpenRoot would follow.
func (f folder) open() (*os.Root, error) {
	named, err := os.Lstat(f.resolved)
	if err != nil {
		return nil, err
	}
	if !named.IsDir() {
		return nil, errNotFolder
	}
	root, err := os.OpenRoot(f.resolved)
	if err != nil {
		return nil, err
	}
	opened, err := root.Stat(".")
	if err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(errNotFolder, root.Close())
	}
	return root, nil
}

// place is a path inside an allowed folder.
type place struct {
	folder   folder
	relative string
}

// locate resolves the links in path, and finds it in the outermost folder that
// holds it: whoever can write there could swap the way to an inner one.
func (g *Guard) locate(path string) (found place, ok bool) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return place{}, false
	}
	for _, allowed := range g.folders {
		relative, err := filepath.Rel(allowed.resolved, resolved)
		if err != nil || !filepath.IsLocal(relative) {
			continue
		}
		if !ok || len(allowed.resolved) < len(found.folder.resolved) {
			found = place{folder: allowed, relative: relative}
			ok = true
		}
	}
	return found, ok
}
