package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tree makes an allowed folder, "in", with links that stay inside and links that leave.
func tree(t testing.TB) (dir string, guard *Guard) {
	dir = t.TempDir()
	for name, content := range map[string]string{
		"in/a.txt": "inside", "in/résumé 1.pdf": "inside", "in/deep/b#1.txt": "inside",
		"private/id.txt": "outside", "in-private/b.txt": "outside",
	} {
		write(t, filepath.Join(dir, name), content)
	}
	for name, target := range map[string]string{
		"in/same": "a.txt", "in/absolute": filepath.Join(dir, "in/a.txt"), "alias": "in", "in/loop": "loop",
		"in/out": "../private/id.txt", "in/dangling": "../private/none", "in/sub": "../private",
	} {
		link(t, target, filepath.Join(dir, name))
	}
	return filepath.ToSlash(dir), newGuard(t, Policy{Dirs: []string{filepath.Join(dir, "alias")}})
}

func TestPathsInsideAreRead(t *testing.T) {
	dir, guard := tree(t)
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	urlPath := "/" + strings.TrimPrefix(dir, "/")
	for _, ref := range []string{
		dir + "/in/a.txt", dir + "/alias/a.txt", dir + "/in/same", dir + "/in/absolute", dir + "/in/deep/../a.txt",
		// Both are read, so the pair tells nothing about what is outside.
		dir + "/private/../in/a.txt", dir + "/none/../in/a.txt",
		"a.txt", "./deep/b#1.txt", "~/in/a.txt",
		"file://" + urlPath + "/in/r%C3%A9sum%C3%A9%201.pdf", "FILE://localhost" + urlPath + "/in/deep/b#1.txt", "file:" + urlPath + "/in/a.txt",
	} {
		if file, err := guard.OpenPath(ref); err != nil || drain(t, file) != "inside" {
			t.Errorf("%s was not read: %v", ref, err)
		}
	}
}

func TestEverythingOutsideGetsOneRefusal(t *testing.T) {
	dir, guard := tree(t)
	_, first := guard.OpenPath(dir + "/private/id.txt")
	wantError(t, first, "files.dirs")
	for _, ref := range []string{
		dir, dir + "/private", dir + "/private/none", dir + "/none/none", dir + "/private/id.txt/below",
		dir + "/in-private/b.txt", dir + "/in/../private/id.txt", "../private/id.txt", "../private/none",
		"out", "dangling", "dangling/below", "loop", "sub", "sub/id.txt", "sub/none", "sub/none/none",
		"file:///" + strings.TrimPrefix(dir, "/") + "/in/%2e%2e/private/id.txt",
	} {
		if _, err := guard.OpenPath(ref); err == nil || err.Error() != first.Error() {
			t.Errorf("%s: got %v; want %v", ref, err, first)
		}
	}
}

func TestOtherRefusalsNameTheirCause(t *testing.T) {
	dir, guard := tree(t)
	for ref, want := range map[string]string{
		"": "empty", "none.txt": "found no file", dir + "/in/none/a.txt": "found no file", "deep": "regular file", dir + "/in": "regular file",
		"ftp://example.test/a": `"ftp" URL`, "data:text/plain,hi": "not its content", "a\x00": "not a path",
		strings.Repeat("QUJD", 2000): "not its content", "file://host/a": "names a host", "file:///%zz": "% escape",
	} {
		_, err := guard.OpenPath(ref)
		wantError(t, err, want)
	}
}

func TestRelativePathMustBeUnambiguous(t *testing.T) {
	one, two := t.TempDir(), t.TempDir()
	for _, path := range []string{one + "/both", two + "/both", two + "/second"} {
		write(t, path, filepath.Base(path))
	}
	guard := newGuard(t, Policy{Dirs: []string{one, two, two}})
	_, err := guard.OpenPath("both")
	wantError(t, err, "more than one")
	if file, err := guard.OpenPath("second"); err != nil || drain(t, file) != "second" {
		t.Errorf("a file in the second folder was not read: %v", err)
	}
}

func TestFileKeepsItsSize(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "Scan.PDF")
	write(t, path, "12345")
	_, err := newGuard(t, Policy{Dirs: []string{dir}, MaxBytes: 4}).OpenPath(path)
	wantError(t, err, "files.max_bytes")
	file, err := newGuard(t, Policy{Dirs: []string{dir}, MaxBytes: 5}).OpenPath(path)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	if file.Name != "Scan.PDF" || file.MediaType != "application/pdf" || file.Size != 5 {
		t.Errorf("got %+v", file)
	}
	write(t, path, "1234567")
	for range 2 {
		if content, err := io.ReadAll(file.Reader()); err != nil || string(content) != "12345" {
			t.Errorf("after growing: got %q, %v", content, err)
		}
	}
	must(t, os.Truncate(path, 2))
	_, err = io.ReadAll(file.Reader())
	wantError(t, err, "shrank")
}
