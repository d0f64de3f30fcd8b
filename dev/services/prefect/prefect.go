// Package prefect runs a real Prefect server on loopback.
//
// It ends with the test that started it. It has no background services, so it stores flows, runs
// and logs, but never schedules anything. dev/bench/install installs it.
package prefect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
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
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Server is a running Prefect, which asks for no credential.
type Server struct {
	URL string // such as http://127.0.0.1:4200/api
}

// Start returns a server that is ready and empty.
func Start(t testing.TB) *Server {
	t.Helper()
	program := testkit.Tools(t, "prefect/bin/prefect")
	dir := t.TempDir()
	port := freePort(t)
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(program, "server", "start",
		"--host", "127.0.0.1", "--port", port, "--no-services", "--analytics-off")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PREFECT_HOME=" + dir, "DO_NOT_TRACK=1", "PREFECT_UI_ENABLED=false"}
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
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

	server := &Server{URL: "http://127.0.0.1:" + port + "/api"}
	if err := server.await(t.Context(), ended); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("starting Prefect: %v\n%s", err, output)
	}
	return server
}

// Post calls the API directly, and fails the test unless the call succeeds. The path follows
// /api. The body is sent as JSON, and the reply is decoded into reply unless that is nil.
func (s *Server) Post(t testing.TB, path string, body, reply any) {
	t.Helper()
	data, err := s.post(t.Context(), path, body)
	if err != nil {
		t.Fatalf("Prefect: POST %s: %v", path, err)
	}
	if reply == nil {
		return
	}
	if err := json.Unmarshal(data, reply); err != nil {
		t.Fatalf("Prefect: POST %s: %v in %s", path, err, data)
	}
}

func (s *Server) post(ctx context.Context, path string, body any) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s", response.Status, reply)
	}
	return reply, err
}

// await returns once the server can read its database.
func (s *Server) await(ctx context.Context, ended <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		_, err := s.post(ctx, "/flows/count", struct{}{})
		if err == nil {
			return nil
		}
		select {
		case <-ended:
			return fmt.Errorf("it ended: %w", err)
		case <-ctx.Done():
			return fmt.Errorf("it does not answer: %w", err)
		case <-time.After(pollInterval):
		}
	}
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
