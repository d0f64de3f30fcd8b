//go:build e2e

package everworks_test

import (
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

const worksKey = "ew_live_6b2f80d41c97"

type object = map[string]any

// session is the profile, served in front of a loopback API.
type session struct {
	*toolgate.Server
	api      *rig.API
	warnings *rig.Buffer
}

func worksEnv(t *testing.T, api *rig.API, document object) map[string]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "openapi.json")
	if err := os.WriteFile(path, []byte(encode(t, document)), 0o600); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"EVER_WORKS_API_KEY": worksKey, "EVER_WORKS_API_URL": api.URL, "EVER_WORKS_OPENAPI_SPEC_PATH": path}
}

func openWorks(t *testing.T, document object) session {
	t.Helper()
	s := session{api: rig.NewAPI(t), warnings: &rig.Buffer{}}
	variables := worksEnv(t, s.api, document)
	server, err := toolgate.Open(t.Context(), toolgate.Options{
		Profiles: []string{"ever-works"},
		Log:      slog.New(slog.NewTextHandler(s.warnings, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Env: func(name string) (string, bool) {
			value, isSet := variables[name]
			return value, isSet
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	s.Server = server
	return s
}

// send makes a call that must reach the API, once.
func (s session) send(t *testing.T, tool string, arguments object) (toolgate.Result, rig.Request) {
	t.Helper()
	result, err := s.Call(t.Context(), tool, arguments)
	requests := s.api.Take()
	if err != nil || len(requests) != 1 {
		t.Fatalf("%s %s: %d requests, error %v, result %s", tool, encode(t, arguments), len(requests), err, result.Text)
	}
	return result, requests[0]
}

// command returns the binary's command with only these variables.
func command(t *testing.T, variables map[string]string, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), arguments...)
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// closedFields are the fields that would pass a gate, by tool.
func closedFields(t *testing.T) map[string]object {
	t.Helper()
	return decode[map[string]object](t, read(t, filepath.Join(testkit.Root(t), "profiles/testdata/closed-fields.json")))
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decode[T any, Text string | []byte | json.RawMessage](t *testing.T, text Text) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
