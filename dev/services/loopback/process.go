package loopback

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Process is a running program.
type Process struct {
	name    string
	logFile string
	ended   chan struct{}
}

// Start runs a command, and ends it with the test. The folder is its home, and holds its log.
// Beside HOME it gets only the variables in cmd.Env.
func Start(t testing.TB, dir string, cmd *exec.Cmd) Process {
	t.Helper()
	name := filepath.Base(cmd.Path)
	log, err := os.Create(filepath.Join(dir, name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "HOME="+dir)
	cmd.Stdout = log
	cmd.Stderr = log
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", name, err)
	}
	p := Process{name: name, logFile: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.ended
	})
	return p
}

// Await waits until isReady reports true. It fails the test if the time runs out first,
// or if the process ends, or one that it needs.
func (p Process) Await(t testing.TB, timeout time.Duration, isReady func(context.Context) bool, needs ...Process) {
	t.Helper()
	const pollInterval = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	for !isReady(ctx) {
		for _, needed := range needs {
			needed.failIfEnded(t)
		}
		p.failIfEnded(t)
		if ctx.Err() != nil {
			t.Fatalf("%s does not answer:\n%s", p.name, p.output())
		}
		time.Sleep(pollInterval)
	}
}

func (p Process) failIfEnded(t testing.TB) {
	t.Helper()
	select {
	case <-p.ended:
		t.Fatalf("%s ended:\n%s", p.name, p.output())
	default:
	}
}

func (p Process) output() []byte {
	output, _ := os.ReadFile(p.logFile)
	return output
}
