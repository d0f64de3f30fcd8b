package files

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const longestPath = 4096

var errNotRegular = errors.New("it is a folder, pipe or device; give the path of a regular file")

// OpenPath opens a regular file inside an allowed folder. The path is absolute,
// starts with ~/, is a file: URL, or is relative to one of the folders.
// Everything outside the folders gets one refusal, whether or not it exists.
func (g *Guard) OpenPath(path string) (*File, error) {
	path, err := localPath(path)
	if err != nil {
		return nil, err
	}
	if len(g.folders) == 0 {
		return nil, fmt.Errorf("no folder is allowed, so no local file is read; give an http(s) URL, "+
			"or the operator can allow a folder with %s", g.policy.DirsSetting)
	}
	found, err := g.find(path)
	if err != nil {
		return nil, err
	}
	content, size, err := found.open()
	switch {
	case errors.Is(err, errNotRegular), errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("cannot read %q: %w", path, withoutPath(err))
	case err != nil:
		return nil, fmt.Errorf("cannot open %q; it may have just changed, so try again: %w", path, withoutPath(err))
	case size > g.policy.MaxBytes:
		return nil, errors.Join(g.tooLarge(), content.Close())
	}
	name := safeName(filepath.Base(path), "file")
	return &File{Name: name, MediaType: mediaTypeOf(name, ""), Size: size, content: content}, nil
}

// localPath reads the ways of writing a path, without touching the disk. Dot
// segments are removed here, or "/x/../allowed/a" would tell whether /x exists.
func localPath(ref string) (string, error) {
	scheme, rest, hasColon := strings.Cut(ref, ":")
	isDataURL := hasColon && strings.EqualFold(scheme, "data")
	isContent := isDataURL || len(ref) > longestPath || strings.ContainsAny(ref, "\x00\n")
	// A scheme of one letter is a Windows drive.
	isOtherURL := len(scheme) > 1 && strings.HasPrefix(rest, "//") && !strings.ContainsAny(scheme, `/\`)
	isBelowHome := ref == "~" || strings.HasPrefix(filepath.ToSlash(ref), "~/")
	switch {
	case ref == "":
		return "", errors.New("the path is empty; give a file's path or an http(s) URL")
	case isContent:
		return "", errors.New("this is not a path; give a file's path or an http(s) URL, not its content")
	case hasColon && strings.EqualFold(scheme, "file"):
		return fileURLPath(rest)
	case isOtherURL:
		return "", fmt.Errorf("a %.20q URL is not a local path; give a file's path, "+
			"or an http(s) URL where the tool takes one", scheme)
	case isBelowHome:
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("the home folder is unknown; give an absolute path")
		}
		return filepath.Join(home, ref[1:]), nil
	}
	return filepath.Clean(ref), nil
}

// fileURLPath takes what follows "file:". A ? or # is part of the name, as people mean it.
func fileURLPath(rest string) (string, error) {
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		host, path, _ := strings.Cut(authority, "/")
		if host != "" && !strings.EqualFold(host, "localhost") {
			return "", errors.New("the file URL names a host; write file:///path, with three slashes")
		}
		rest = "/" + path
	}
	path, err := url.PathUnescape(rest)
	if err != nil {
		return "", errors.New("the file URL has a bad % escape; give the plain path")
	}
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return filepath.Clean(path), nil
}

// find returns the one place that a clean path means.
func (g *Guard) find(path string) (place, error) {
	var found []place
	missing := false
	for _, candidate := range g.candidates(path) {
		at, ok := g.locate(candidate)
		if ok && !slices.Contains(found, at) {
			found = append(found, at)
		}
		if !ok && g.missingInside(candidate) {
			missing = true
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return place{}, fmt.Errorf("%q is in more than one of the allowed folders (%s); give its absolute path",
			path, g.folderList())
	case missing:
		return place{}, fmt.Errorf("found no file %q in the allowed folders (%s); check its name", path, g.folderList())
	}
	return place{}, fmt.Errorf("the path does not lead to a file in the allowed folders (%s); move the file there, "+
		"or the operator can allow its folder with %s", g.folderList(), g.policy.DirsSetting)
}

// candidates returns the absolute paths to look at. None is on a foreign volume,
// because Windows logs in to a network share just to look at it.
func (g *Guard) candidates(path string) []string {
	if filepath.IsAbs(path) {
		if slices.ContainsFunc(g.folders, func(allowed folder) bool { return allowed.sharesVolume(path) }) {
			return []string{path}
		}
		return nil
	}
	if !filepath.IsLocal(path) {
		return nil
	}
	var paths []string
	for _, allowed := range g.folders {
		paths = append(paths, filepath.Join(allowed.resolved, path))
	}
	return paths
}

func (f folder) sharesVolume(path string) bool {
	volume := filepath.VolumeName(path)
	return strings.EqualFold(volume, filepath.VolumeName(f.given)) ||
		strings.EqualFold(volume, filepath.VolumeName(f.resolved))
}

// missingInside reports whether the last part of path that exists is inside a
// folder. A link that leads nowhere is not: its target may be outside.
func (g *Guard) missingInside(path string) bool {
	for path != filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		path = filepath.Dir(path)
	}
	_, inside := g.locate(path)
	return inside
}

func (g *Guard) folderList() string {
	names := make([]string, len(g.folders))
	for i, allowed := range g.folders {
		names[i] = allowed.given
	}
	return strings.Join(names, ", ")
}

// open goes through os.Root, so a link swapped in since locate cannot lead outside.
func (p place) open() (content *os.File, size int64, err error) {
	root, err := p.folder.open()
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = root.Close() }()
	// Opening a device or pipe has effects of its own, so look first.
	if info, err := root.Stat(p.relative); err == nil && !info.Mode().IsRegular() {
		return nil, 0, errNotRegular
	}
	content, err = root.OpenFile(p.relative, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := content.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(errNotRegular, content.Close())
	}
	return content, info.Size(), nil
}
