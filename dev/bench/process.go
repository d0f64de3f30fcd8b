package main

import (
	"bufio"
	"bytes"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"
)

// server is a running program with its callers.
type server struct {
	program
	pid     int
	began   time.Time
	stop    func()
	logPath string
	// client is the first of the callers, and on stdio the only one.
	*client
	callers []*client
}

// command leaves the environment out, so that no proxy setting or real credential reaches a server.
func (b *bench) command(args []string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = b.dir, append([]string{"HOME=" + b.dir, "BENCH_TOKEN=" + credential}, env...)
	return cmd
}

func (b *bench) spawn(p program, cmd *exec.Cmd) *server {
	log := must(os.CreateTemp(b.dir, "log-"))
	cmd.Stderr = log
	s := &server{program: p, logPath: log.Name(), began: time.Now()}
	check(cmd.Start())
	s.pid = cmd.Process.Pid
	s.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()
		check(log.Close())
	})
	b.Cleanup(s.stop)
	return s
}

func (s *server) lastWords() string {
	log := must(os.ReadFile(s.logPath))
	return string(log[max(0, len(log)-600):])
}

func (s *server) connect(t transport) {
	c := &client{transport: t, server: s}
	s.callers = append(s.callers, c)
	s.client = s.callers[0]
	c.greet()
}

func (b *bench) onStdio(p program) *server {
	cmd := b.command(p.args, p.env...)
	pipes := &stdioTransport{must(cmd.StdinPipe()), bufio.NewReaderSize(must(cmd.StdoutPipe()), mb)}
	s := b.spawn(p, cmd)
	s.connect(pipes)
	return s
}

func (b *bench) onHTTP(p program, callers int) *server {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	check(free.Close())
	s := b.spawn(p, b.command(slices.Concat(p.args, p.listen(strconv.Itoa(free.Addr().(*net.TCPAddr).Port))), p.env...))
	for ; ; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", free.Addr().String()); err == nil {
			check(conn.Close())
			break
		} else if time.Since(s.began) > time.Minute || b.ctx.Err() != nil {
			failf("%s does not listen: %s", p.name, s.lastWords())
		}
	}
	for range callers {
		s.connect(newHTTPTransport(b.scope, "http://"+free.Addr().String()+"/mcp", p))
	}
	return s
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

// run runs a command of toolgate's to its end.
func (b *bench) run(args ...string) (output string, spent sample) {
	cmd := b.command(append([]string{b.binary}, args...))
	var log bytes.Buffer
	cmd.Stderr = &log
	began := time.Now()
	out, err := cmd.Output()
	if err != nil {
		failf("toolgate %s: %w: %.300s %.300s", args[0], err, log.String(), out)
	}
	return string(out), sample{time: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}
