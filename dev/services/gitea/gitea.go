// Package gitea runs a real Gitea on loopback for tests.
//
// Starting one takes several seconds. A package whose TestMain calls [Share]
// gets one instance for all its tests, which must then use names of their own.
package gitea

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// Server is a running Gitea. Its embedded account is the administrator's.
type Server struct {
	Account
	dir     string
	program string
	owner   owner
	web     *exec.Cmd
	ended   chan struct{}
}

// shared is the instance that the tests of one package use together.
var shared struct {
	sync.Mutex
	wanted bool
	server *Server
}

// Share runs the tests so that every [Start] returns the same instance, and
// stops it afterwards. It returns the status to exit with.
func Share(m *testing.M) int {
	shared.wanted = true
	status := m.Run()
	if shared.server != nil {
		shared.server.stop()
	}
	return status
}

// Start returns a running Gitea, which ends with the test unless it is shared.
func Start(t testing.TB) *Server {
	t.Helper()
	program := testkit.Program(t, "gitea")
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		return shared.server
	}
	s := &Server{program: program}
	if err := s.start(); err != nil {
		s.stop()
		t.Fatalf("starting Gitea: %v", err)
	}
	if shared.wanted {
		shared.server = s
	} else {
		t.Cleanup(s.stop)
	}
	return s
}

// Spec returns the URL of the instance's own Swagger 2.0 document.
func (s *Server) Spec() string { return s.URL + "/swagger.v1.json" }

// AddUser creates an ordinary user with a token of every scope.
func (s *Server) AddUser(t testing.TB, name string) Account {
	t.Helper()
	account, err := s.addUser(name)
	if err != nil {
		t.Fatal(err)
	}
	return account
}

func (s *Server) start() (err error) {
	s.dir, err = os.MkdirTemp("", "gitea-")
	if err != nil {
		return err
	}
	s.owner, err = chooseOwner()
	if err != nil {
		return err
	}
	s.program, err = s.owner.prepare(s.dir, s.program)
	if err != nil {
		return err
	}
	if err := s.configure(); err != nil {
		return err
	}
	if _, err := s.run("migrate"); err != nil {
		return err
	}
	s.Account, err = s.addUser("owner", "--admin")
	if err != nil {
		return err
	}
	return s.serve()
}

const settings = `RUN_USER = %[1]s
WORK_PATH = %[2]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]d
ROOT_URL = http://127.0.0.1:%[3]d/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[attachment]
ALLOWED_TYPES = */*
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
`

func (s *Server) configure() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.URL = "http://" + listener.Addr().String()
	port := listener.Addr().(*net.TCPAddr).Port
	if err := listener.Close(); err != nil {
		return err
	}
	path := filepath.Join(s.dir, "app.ini")
	if err := os.WriteFile(path, fmt.Appendf(nil, settings, s.owner.name, s.dir, port), 0o600); err != nil {
		return err
	}
	return s.owner.give(path)
}

func (s *Server) addUser(name string, flags ...string) (Account, error) {
	account := Account{URL: s.URL, User: name, Password: "password-of-" + name}
	create := []string{
		"admin", "user", "create", "--username", name, "--password", account.Password,
		"--email", name + "@example.com", "--must-change-password=false",
	}
	if _, err := s.run(append(create, flags...)...); err != nil {
		return account, err
	}
	output, err := s.run("admin", "user", "generate-access-token", "-u", name, "--scopes", "all", "--raw")
	// Warnings may come before the token.
	account.Token = output[strings.LastIndexByte(output, '\n')+1:]
	return account, err
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, append(args, "-c", filepath.Join(s.dir, "app.ini"))...)
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, "USER=" + s.owner.name, "PATH=" + os.Getenv("PATH")}
	s.owner.runAs(cmd)
	return cmd
}

func (s *Server) run(args ...string) (string, error) {
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("gitea %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

func (s *Server) serve() error {
	log, err := os.Create(filepath.Join(s.dir, "web.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	web := s.command("web")
	web.Stdout = log
	web.Stderr = log
	if err := web.Start(); err != nil {
		return err
	}
	s.web = web
	s.ended = make(chan struct{})
	go func() {
		_ = web.Wait()
		close(s.ended)
	}()
	if err := s.await(); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (s *Server) await() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	for {
		status, _, _ := s.send(ctx, http.MethodGet, "/user", nil)
		if status == http.StatusOK {
			return nil
		}
		select {
		case <-s.ended:
			return errors.New("gitea web ended")
		case <-ctx.Done():
			return errors.New("gitea web does not answer")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Server) stop() {
	if s.web != nil {
		_ = s.web.Process.Kill()
		<-s.ended
	}
	_ = os.RemoveAll(s.dir)
}
