//go:build e2e && unix

package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

func bytesOfFile(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantDemoToRun(t *testing.T, toolgate string) {
	t.Helper()
	empty := t.TempDir()
	rig.Holds(t, printedBy(t, commandIn(t, empty, []string{"HOME=" + empty}, toolgate, "demo")), "<untrusted_api_response>")
}

func TestReleaseArchiveRunsTheDemo(t *testing.T) {
	root, dist, unpacked := testkit.Root(t), t.TempDir(), t.TempDir()
	printedBy(t, commandIn(t, root, nil, "go", "-C", "dev", "run", "./release", "-out", dist, "-platforms", runtime.GOOS+"/"+runtime.GOARCH, "v1.2.3-rc.1"))
	folder := "toolgate_1.2.3-rc.1_" + runtime.GOOS + "_" + runtime.GOARCH
	if got, want := string(bytesOfFile(t, dist, "checksums.txt")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(bytesOfFile(t, dist, folder+".tar.gz")), folder); got != want {
		t.Errorf("the checksums are %q, want %q", got, want)
	}
	printedBy(t, commandIn(t, unpacked, nil, "tar", "-xzf", filepath.Join(dist, folder+".tar.gz")))
	toolgate := filepath.Join(unpacked, folder, "toolgate")
	rig.Holds(t, printedBy(t, commandIn(t, unpacked, nil, toolgate, "--version")), " 1.2.3-rc.1\n")
	wantDemoToRun(t, toolgate)

	info, err := buildinfo.ReadFile(toolgate)
	if err != nil {
		t.Fatal(err)
	}
	notices := string(bytesOfFile(t, unpacked, folder, "NOTICES.txt"))
	for _, module := range append(info.Deps, &info.Main) {
		if !strings.Contains(notices, "==== "+module.Path+": ") {
			t.Errorf("the notices lack %s", module.Path)
		}
	}
	if strings.Contains(string(bytesOfFile(t, toolgate)), root+"/internal/") {
		t.Error("the binary names the folder that it was built in")
	}
	if file, err := elf.Open(toolgate); err == nil {
		defer func() { _ = file.Close() }()
		if file.Section(".interp") != nil || file.Section(".symtab") != nil {
			t.Error("the binary is not static and stripped")
		}
	}

	_, tarballs := packTracker(t, toolgate, "npm", "--binary", dist)
	rig.Holds(t, printedBy(t, commandIn(t, unpacked, nil, "tar", "-tzf", tarballs[0])), "package/toolgate\n", "package/NOTICES.txt\n")

	t.Run("bash completes a client's name", func(t *testing.T) {
		// The script needs this one function of the bash-completion package.
		const script = `_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}"); cword=$COMP_CWORD; cur=${words[cword]}; prev=${words[cword-1]}; }
			source <("$0" completion bash); COMP_WORDS=("$0" install cl); COMP_CWORD=2; __start_toolgate; echo "${COMPREPLY[@]}"`
		got := strings.Fields(printedBy(t, commandIn(t, unpacked, nil, testkit.Program(t, "bash"), "-c", script, toolgate)))
		if !slices.Equal(got, []string{"claude-desktop", "claude-code"}) {
			t.Errorf("got %q", got)
		}
	})
}

// TestCloneInstallsAndServesAsALibrary sees only what is committed, so it also finds a file that was never added.
func TestCloneInstallsAndServesAsALibrary(t *testing.T) {
	clone, bin, module := t.TempDir(), t.TempDir(), t.TempDir()
	printedBy(t, commandIn(t, clone, nil, testkit.Program(t, "git"), "clone", "--depth=1", "file://"+testkit.Root(t), "."))
	printedBy(t, commandIn(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/toolgate"))

	example := string(bytesOfFile(t, clone, "examples", "library", "main.go"))
	requirements := strings.Replace(string(bytesOfFile(t, clone, "go.mod")), version.Module, "example.com/garden", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", version.Module, clone)
	for name, text := range map[string]string{"main.go": example, "go.mod": requirements, "go.sum": string(bytesOfFile(t, clone, "go.sum"))} {
		if err := os.WriteFile(filepath.Join(module, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rig.Holds(t, printedBy(t, commandIn(t, module, nil, "go", "run", ".")), "get_bed", "beans", "[toolgate:redacted]")

	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	wantDemoToRun(t, filepath.Join(bin, "toolgate"))
}
