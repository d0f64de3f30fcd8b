// Package prefect runs a real Prefect server on loopback.
//
// It ends with the test that started it. It has no background services, so it stores flows, runs
// and logs, but never schedules anything. dev/bench/install installs it.
package prefect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const startTimeout = 3 * time.Minute

// Server is a running Prefect, which asks for no credential.
type Server struct {
	URL string // such as http://127.0.0.1:4200/api
}

// Start returns a server that is ready and empty.
func Start(t testing.TB) *Server {
	t.Helper()
	program := testkit.Tools(t, "prefect/bin/prefect")
	dir := t.TempDir()
	port := loopback.FreePort(t)
	cmd := exec.Command(program, "server", "start",
		"--host", "127.0.0.1", "--port", port, "--no-services", "--analytics-off")
	cmd.Env = []string{"PREFECT_HOME=" + dir, "DO_NOT_TRACK=1", "PREFECT_UI_ENABLED=false"}
	server := &Server{URL: "http://127.0.0.1:" + port + "/api"}
	loopback.Start(t, dir, cmd).Await(t, startTimeout, server.isReady)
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
	request := loopback.Request{Method: http.MethodPost, URL: s.URL + path, Body: body}
	status, reply, err := request.Send(ctx, http.DefaultClient)
	if status >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%d %s", status, reply)
	}
	return reply, err
}

// isReady reports whether the server can read its database.
func (s *Server) isReady(ctx context.Context) bool {
	_, err := s.post(ctx, "/flows/count", struct{}{})
	return err == nil
}
