package vault

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/loopback"
)

// API calls Vault directly with the root token, and fails the test unless the
// call succeeds. The path follows /v1. A body is sent as JSON and the reply is
// decoded into reply; either may be nil.
func (s *Server) API(t testing.TB, method, path string, body, reply any) {
	t.Helper()
	status, data := s.Try(t, method, path, body)
	if status >= http.StatusMultipleChoices {
		t.Fatalf("Vault: %s %s: %d %s", method, path, status, data)
	}
	if reply == nil {
		return
	}
	if err := json.Unmarshal(data, reply); err != nil {
		t.Fatalf("Vault: %s %s: %v in %s", method, path, err, data)
	}
}

// Try is like [Server.API], but returns the status and the reply whatever they are.
func (s *Server) Try(t testing.TB, method, path string, body any) (status int, reply []byte) {
	t.Helper()
	status, reply, err := s.send(t.Context(), method, path, body)
	if err != nil {
		t.Fatalf("Vault: %s %s: %v", method, path, err)
	}
	return status, reply
}

// PutSecret writes a new version of the secret with this name, such as "team/db", under secret/.
func (s *Server) PutSecret(t testing.TB, name string, values map[string]any) {
	t.Helper()
	s.API(t, http.MethodPost, "/secret/data/"+name, map[string]any{"data": values}, nil)
}

// Secret returns the values of the latest version of a secret under secret/.
func (s *Server) Secret(t testing.TB, name string) map[string]any {
	t.Helper()
	var reply struct {
		Data struct{ Data map[string]any }
	}
	s.API(t, http.MethodGet, "/secret/data/"+name, nil, &reply)
	return reply.Data.Data
}

// AppRole is what logs in by POST /auth/approle/login, as role_id and secret_id.
type AppRole struct {
	RoleID   string
	SecretID string
}

// AddAppRole creates a role whose tokens have the rights of a policy, which is written in HCL.
func (s *Server) AddAppRole(t testing.TB, name, policy string) AppRole {
	t.Helper()
	if status, _ := s.Try(t, http.MethodGet, "/sys/auth/approle", nil); status != http.StatusOK {
		s.API(t, http.MethodPost, "/sys/auth/approle", map[string]any{"type": "approle"}, nil)
	}
	s.API(t, http.MethodPut, "/sys/policies/acl/"+name, map[string]any{"policy": policy}, nil)
	role := "/auth/approle/role/" + name
	s.API(t, http.MethodPost, role, map[string]any{"token_policies": []string{name}}, nil)

	var reply struct {
		Data struct {
			RoleID   string `json:"role_id"`
			SecretID string `json:"secret_id"`
		}
	}
	s.API(t, http.MethodGet, role+"/role-id", nil, &reply)
	s.API(t, http.MethodPost, role+"/secret-id", nil, &reply)
	return AppRole(reply.Data)
}

func (s *Server) send(ctx context.Context, method, path string, body any) (status int, reply []byte, err error) {
	header := map[string]string{"X-Vault-Token": s.Token}
	request := loopback.Request{Method: method, URL: s.BaseURL() + path, Header: header, Body: body}
	return request.Send(ctx, http.DefaultClient)
}
