package main

import (
	"bufio"
	"bytes"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
)

// server is a running program with its callers.
type server struct {
	program program
	pid     int
	began   time.Time
	stop    func()
	logPath string
	callers []*client
	// client is the first of the callers, and on stdio the only one.
	client *client
}

// command leaves the environment out, so that no proxy setting or real credential reaches a server.
func (b *bench) command(args []string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	cmd.Dir = b.dir
	cmd.Env = append([]string{"HOME=" + b.dir, "BENCH_TOKEN=" + credential}, env...)
	return cmd
}

func (b *bench) spawn(p program, cmd *exec.Cmd) *server {
	log := must(os.CreateTemp(b.dir, "log-"))
	cmd.Stderr = log
	s := &server{program: p, logPath: log.Name(), began: time.Now()}
	check(cmd.Start())
	s.pid = cmd.Process.Pid
	s.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // It may have ended by itself.
		_ = cmd.Wait()
		check(log.Close())
	})
	b.Cleanup(s.stop)
	return s
}

func (s *server) endOfLog() string {
	const length = 600
	log := readText(s.logPath)
	return log[max(0, len(log)-length):]
}

func (s *server) connect(t transport) {
	c := &client{transport: t, server: s}
	s.callers = append(s.callers, c)
	s.client = s.callers[0]
	c.greet()
}

// onStdio starts a program with one caller on its standard streams.
func (b *bench) onStdio(p program) *server {
	cmd := b.command(p.args, p.env...)
	pipes := &stdioTransport{
		in:  must(cmd.StdinPipe()),
		out: bufio.NewReaderSize(must(cmd.StdoutPipe()), mb),
	}
	s := b.spawn(p, cmd)
	s.connect(pipes)
	return s
}

// onHTTP starts a program on a loopback port, with so many callers.
func (b *bench) onHTTP(p program, callers int) *server {
	port := loopback.FreePort(b)
	address := net.JoinHostPort("127.0.0.1", port)
	s := b.spawn(p, b.command(slices.Concat(p.args, p.listen(port)), p.env...))
	b.awaitListener(s, address)
	for range callers {
		s.connect(newHTTPTransport(b.Scope, "http://"+address+"/mcp", p))
	}
	return s
}

// awaitListener polls, because the peers give no common sign of being ready.
func (b *bench) awaitListener(s *server, address string) {
	for time.Since(s.began) < time.Minute && b.Context().Err() == nil {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			check(conn.Close())
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	failf("%s does not listen: %s", s.program.name, s.endOfLog())
}

// cost returns what some work took of the server: the time that its callers waited, and its CPU.
func (s *server) cost(work func()) sample {
	for _, c := range s.callers {
		c.waited = 0
	}
	before := cpuOf(s.pid)
	work()
	spent := sample{cpu: cpuOf(s.pid) - before, peak: peakOf(s.pid)}
	for _, c := range s.callers {
		spent.time += c.waited
	}
	return spent
}

// run runs a command of toolgate's to its end on an input, and returns its output.
func (b *bench) run(input []byte, args ...string) string {
	cmd := b.command(append([]string{b.binary}, args...))
	cmd.Stdin = bytes.NewReader(input)
	var log bytes.Buffer
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		failf("toolgate %s: %w: %.300s %.300s", args[0], err, log.String(), output)
	}
	return string(output)
}
