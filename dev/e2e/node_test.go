//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// npmProgram returns a command for a program of an installed npm package, with a home folder of its own.
func npmProgram(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, testkit.NPM(t, filepath.Join(".bin", name)), args...)
	cmd.Dir, cmd.WaitDelay = t.TempDir(), 5*time.Second
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "PATH="+filepath.Dir(testkit.Program(t, "node"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}
