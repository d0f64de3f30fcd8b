package store_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/store"
	"github.com/toolgate-mcp/toolgate/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemoryStore(t *testing.T) {
	shared := store.NewMemoryStore()
	storetest.Run(t, func() store.Store { return shared })
}

func TestFileStore(t *testing.T) {
	dir := t.TempDir()
	storetest.Run(t, func() store.Store { return store.NewFileStore(dir) })
}

// TestProcessesShareAFileStore runs itself in further processes, each of which counts to 25.
func TestProcessesShareAFileStore(t *testing.T) {
	const variable = "TOOLGATE_TEST_COUNT_IN"
	if dir := os.Getenv(variable); dir != "" {
		for range 25 {
			must(t, store.NewFileStore(dir).Update(t.Context(), "counts", "n", storetest.Increment))
		}
		return
	}
	dir := t.TempDir()
	var counters []*exec.Cmd
	for range 4 {
		counter := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		counter.Env = append(os.Environ(), variable+"="+dir)
		must(t, counter.Start())
		counters = append(counters, counter)
	}
	for _, counter := range counters {
		must(t, counter.Wait())
	}
	if count, err := store.NewFileStore(dir).Get(t.Context(), "counts", "n"); string(count) != "100" {
		t.Errorf("the count is %s, %v", count, err)
	}
}

func TestAFileStoreIsMadeAtItsFirstWriteAndOnlyForItsOwner(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "toolgate")
	files := store.NewFileStore(dir)
	_, err := files.Get(t.Context(), "tokens", "k")
	must(t, err)
	_, err = files.List(t.Context(), "tokens")
	must(t, err)
	must(t, files.Delete(t.Context(), "tokens", "k"))
	if _, err := os.Stat(filepath.Dir(dir)); err == nil {
		t.Error("the folder was made before any write")
	}
	must(t, files.Put(t.Context(), "tokens", "k", []byte("v"), time.Hour))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func valueFiles(t *testing.T, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*.json"))
	must(t, err)
	return paths
}

func TestExpiredFilesAreSwept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		files := store.NewFileStore(dir)
		must(t, files.Put(t.Context(), "b", "short", []byte("v"), time.Minute))
		must(t, files.Put(t.Context(), "b", "long", []byte("v"), store.Forever))
		time.Sleep(time.Hour)
		must(t, files.Put(t.Context(), "b", "new", []byte("v"), time.Minute))
		if left := valueFiles(t, dir); len(left) != 2 {
			t.Errorf("the files are %q", left)
		}
	})
}

func TestAFileThatCannotBeReadIsNeverTakenForNone(t *testing.T) {
	for content, want := range map[string]string{`{"v":1,"val`: "damaged", "": "damaged", `{"v":2,"value":{}}`: "newer"} {
		dir := t.TempDir()
		files := store.NewFileStore(dir)
		must(t, files.Put(t.Context(), "b", "k", []byte("7"), time.Hour))
		must(t, os.WriteFile(valueFiles(t, dir)[0], []byte(content), 0o600))
		err := store.NewFileStore(dir).Update(t.Context(), "b", "k", storetest.Increment)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", content, err)
		}
		must(t, files.Delete(t.Context(), "b", "k"))
	}
}

func TestWithNoFolderAWriteSaysWhatToSet(t *testing.T) {
	err := store.NewFileStore("").Put(t.Context(), "b", "k", []byte("v"), time.Hour)
	if err == nil || !strings.Contains(err.Error(), "XDG_STATE_HOME") {
		t.Errorf("got %v", err)
	}
}
