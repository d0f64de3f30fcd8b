package e2e

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "github.com/toolgate-mcp/toolgate/internal/cli" // so that a change to the binary ends a cached result
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// patience bounds every wait. It is long, since only a failing test waits it out.
const patience = time.Minute

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// daemon is a process that ends with its test. A failed test shows its output.
type daemon struct {
	cmd   *exec.Cmd
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func startDaemon(t *testing.T, env []string, program string, args ...string) *daemon {
	t.Helper()
	d := &daemon{cmd: exec.Command(program, args...), ended: make(chan struct{})}
	d.cmd.Env, d.cmd.Stdout, d.cmd.Stderr = append(os.Environ(), env...), d, d
	d.cmd.WaitDelay = time.Second
	if err := d.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = d.cmd.Wait() // its state has the status
		close(d.ended)
	}()
	t.Cleanup(func() {
		if d.stop(); t.Failed() {
			t.Logf("%s wrote:\n%s", filepath.Base(program), d.log())
		}
	})
	return d
}

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.String()
}

// awaitLog returns the last group of the pattern's first match in the output.
func (d *daemon) awaitLog(t *testing.T, pattern string) string {
	t.Helper()
	var match []string
	expression := regexp.MustCompile(pattern)
	waitUntil(t, "the log has "+pattern, func() bool {
		hasEnded := d.hasEnded()
		if match = expression.FindStringSubmatch(d.log()); match == nil && hasEnded {
			t.Fatalf("the process ended before its log had %s", pattern)
		}
		return match != nil
	})
	return match[len(match)-1]
}

func (d *daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// stop asks first, so that a process can end its own children.
func (d *daemon) stop() {
	if d.cmd.Process.Signal(syscall.SIGTERM) == nil {
		select {
		case <-d.ended:
		case <-time.After(patience):
		}
	}
	_ = d.cmd.Process.Kill()
	<-d.ended
}

// httpGateway is toolgate, serving HTTP on a free loopback port.
type httpGateway struct {
	*daemon
	url string
}

func startHTTPGateway(t *testing.T, env []string, source ...string) httpGateway {
	t.Helper()
	d := startDaemon(t, env, testkit.Binary(t), append([]string{"serve", "--http", "127.0.0.1:0"}, source...)...)
	g := httpGateway{d, d.awaitLog(t, `listening.*(http://\S+/mcp)`)}
	d.awaitLog(t, `msg\W+ready`)
	return g
}

// saveInTemp writes a file in a folder of its own, and returns its path.
func saveInTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// oneShotClient keeps no connection, which a server might close as the next request leaves.
func oneShotClient() *http.Client {
	return &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
}
