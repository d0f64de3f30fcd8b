//go:build e2e && linux

package clients

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// isolatedVariable is set in a test's own process, to the path of toolgate.
const isolatedVariable = "TOOLGATE_TEST_ISOLATED"

// Isolate runs body in a network namespace of its own. The servers that a client is to reach must be started there.
//
// It starts the test binary again for just this test, so the test should do nothing outside body.
func Isolate(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		if output, err := exec.Command(testkit.Program(t, "ip"), "link", "set", "lo", "up").CombinedOutput(); err != nil {
			t.Fatalf("bringing loopback up: %v\n%s", err, output)
		}
		body(t)
		return
	}
	var pattern []string
	for name := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(name)+"$")
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+strings.Join(pattern, "/"))
	command.Env = append(os.Environ(), isolatedVariable+"="+testkit.Binary(t))
	command.SysProcAttr = newNetwork()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("in a network namespace: %v\n%s", err, output)
	}
	if !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Skipf("%s", output)
	}
}

// newNetwork starts a process in a new network namespace. Anyone but root needs a user namespace for that.
func newNetwork() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return attributes
}

// Toolgate returns the path of toolgate. It fails outside [Isolate].
func Toolgate(t *testing.T) string {
	t.Helper()
	path := os.Getenv(isolatedVariable)
	if path == "" {
		t.Fatal("a real client must run inside clients.Isolate")
	}
	return path
}
