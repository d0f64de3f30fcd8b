package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newGuard(t testing.TB, policy Policy) *Guard {
	t.Helper()
	policy.DirsSetting, policy.IPsSetting, policy.MaxBytesSetting = "files.dirs", "files.allow_ips", "files.max_bytes"
	policy.TimeoutSetting, policy.DownloadSetting = "files.timeout", "files.download_dir"
	guard, _, err := New(policy)
	must(t, err)
	return guard
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func link(t testing.TB, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skipf("links cannot be made here: %v", err)
	}
}

// drain reads and closes a file.
func drain(t testing.TB, file *File) string {
	t.Helper()
	content, err := io.ReadAll(file.Reader())
	must(t, err)
	must(t, file.Close())
	return string(content)
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v; want one with %q", err, part)
	}
}

func wantEmpty(t testing.TB, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestBadFoldersAllowNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.txt")
	write(t, path, "private")
	t.Chdir(dir)
	guard, warnings, err := New(Policy{Dirs: []string{"", ".", filepath.Join(dir, "missing"), path}, DownloadDir: "out"})
	must(t, err)
	if len(warnings) != 5 || guard.CanSave() {
		t.Errorf("warnings %q, CanSave %v", warnings, guard.CanSave())
	}
	for _, ref := range []string{path, "a.txt"} {
		_, err = guard.OpenPath(ref)
		wantError(t, err, "no folder is allowed")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, entry := range []string{"", "localhost", "10.0.0.0/33", "10.0.0.*", "::ffff:10.0.0.0/8"} {
		_, _, err := New(Policy{AllowIPs: []string{entry}, IPsSetting: "files.allow_ips"})
		wantError(t, err, "files.allow_ips")
	}
	_, _, err := New(Policy{MaxBytes: -1, MaxBytesSetting: "files.max_bytes"})
	wantError(t, err, "files.max_bytes")
}
