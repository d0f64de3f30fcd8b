// Package vault runs a real Vault on loopback for tests.
//
// Each test gets an instance of its own in development mode: unsealed, held in
// memory, over plain HTTP, with a version 2 key-value engine mounted at secret/.
package vault

import (
	"context"
	"crypto/rand"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const startTimeout = 2 * time.Minute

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
	address := "127.0.0.1:" + loopback.FreePort(t)
	s := &Server{URL: "http://" + address, Token: "root-" + rand.Text()}
	cmd := exec.Command(program, "server", "-dev", "-dev-no-store-token",
		"-dev-root-token-id="+s.Token, "-dev-listen-address="+address)
	loopback.Start(t, t.TempDir(), cmd).Await(t, startTimeout, s.isReady)
	return s
}

// isReady asks for the key-value engine, which is the last thing that a development server sets up.
func (s *Server) isReady(ctx context.Context) bool {
	status, _, _ := s.send(ctx, http.MethodGet, "/secret/config", nil)
	return status == http.StatusOK
}
