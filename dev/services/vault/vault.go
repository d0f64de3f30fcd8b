// Package vault runs a real Vault on loopback for tests.
//
// Each test gets an instance of its own in development mode: unsealed, held in
// memory, over plain HTTP, with a version 2 key-value engine mounted at secret/.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Server is a running Vault.
type Server struct {
	// URL is the origin, such as http://127.0.0.1:8200. The API is under /v1.
	URL string
	// Token is the root token, which is sent in the X-Vault-Token header.
	Token string
}

// BaseURL returns the URL that the document's paths follow.
func (s *Server) BaseURL() string { return s.URL + "/v1" }

// Spec returns the URL of the instance's own OpenAPI document. It describes the
// engines that are mounted when it is read, and it is empty without a token.
func (s *Server) Spec() string { return s.BaseURL() + "/sys/internal/specs/openapi" }

// Start returns a running Vault, which ends with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	program := testkit.Program(t, "vault")
	address := freeAddress(t)
	s := &Server{URL: "http://" + address, Token: "root-" + rand.Text()}

	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "vault.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(program, "server", "-dev", "-dev-no-store-token",
		"-dev-root-token-id="+s.Token, "-dev-listen-address="+address)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir}
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting Vault: %v", err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})

	if err := s.awaitReady(t.Context(), ended); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("starting Vault: %v\n%s", err, output)
	}
	return s
}

// freeAddress returns a loopback address on which nothing listens.
func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// awaitReady waits for the key-value engine, which is the last thing that a development server sets up.
func (s *Server) awaitReady(ctx context.Context, ended <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		status, _, _ := s.send(ctx, http.MethodGet, "/secret/config", nil)
		if status == http.StatusOK {
			return nil
		}
		select {
		case <-ended:
			return errors.New("the server ended")
		case <-ctx.Done():
			return errors.New("the server does not answer")
		case <-time.After(pollInterval):
		}
	}
}
