package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// The binary is built once for all the tests of a package.
var (
	building sync.Mutex
	built    string
)

// Binary returns the path of toolgate, built from this checkout. It is built into the
// ignored folder bin, where the toolchain relinks it only after a change.
func Binary(t testing.TB) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	if built != "" {
		return built
	}
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	// A folder for each package, since packages are tested at the same time.
	path := filepath.Join(Root(t), "bin", "test", filepath.Base(dir), "toolgate")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/toolgate")
	build.Dir = Root(t)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building toolgate: %v\n%s", err, output)
	}
	built = path
	return path
}
