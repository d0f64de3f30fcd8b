// Package testkit finds what tests need: the checkout, its binary, and things from outside it.
//
// Only the tests under dev may ask for outside things, so that `go test ./...` needs only Go.
// A test whose tool is missing is skipped, or fails if CI is set. One that needs the shared
// folder is always skipped without it, since nothing installs that.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the repository's folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "toolgate")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatal("no checkout of toolgate above the working directory")
		}
		dir = filepath.Dir(dir)
	}
}

// Shared returns the path of a file in the shared folder beside the repository.
func Shared(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(Root(t), "..", "shared")
	if _, err := os.Stat(folder); err != nil {
		recordLeftOut(t)
		t.Skipf("it needs %s, which is not part of the repository", filepath.Join(folder, name))
	}
	return need(t, filepath.Join(folder, name))
}

// recordLeftOut adds the test's name to the list that .ci/run shows at its end.
func recordLeftOut(t testing.TB) {
	t.Helper()
	name := os.Getenv("TOOLGATE_LEFT_OUT")
	if name == "" {
		return
	}
	list, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = list.Close() }()
	fmt.Fprintln(list, t.Name())
}

// Tools returns the path of something that .ci/install put in the tools folder:
// $TOOLGATE_TOOLS, or .tools in the repository.
func Tools(t testing.TB, name string) string {
	t.Helper()
	return need(t, filepath.Join(toolsDir(t), name))
}

// NPM returns the path of a file in an installed npm package.
func NPM(t testing.TB, name string) string {
	t.Helper()
	return Tools(t, filepath.Join("npm", "node_modules", name))
}

// Program returns the path of a program from the tools folder or PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	// Debian keeps servers in /usr/sbin, which only root has on its PATH.
	candidates := []string{filepath.Join(toolsDir(t), "conda", "bin", name), name, "/usr/sbin/" + name}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name)
	return ""
}

func toolsDir(t testing.TB) string {
	if dir := os.Getenv("TOOLGATE_TOOLS"); dir != "" {
		return dir
	}
	return filepath.Join(Root(t), ".tools")
}

func need(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		missing(t, path)
	}
	return path
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing; .ci/install provides the tools", what)
	}
	t.Skipf("%s is missing; .ci/install provides the tools", what)
}
