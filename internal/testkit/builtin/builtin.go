// Package builtin serves the built-in profiles for tests, through the library and in front of a loopback API.
package builtin

import (
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
	"github.com/toolgate-mcp/toolgate/internal/testkit/rig"
)

// Env is all the variables that a server gets.
type Env map[string]string

// LookUp is like [os.LookupEnv].
func (e Env) LookUp(name string) (string, bool) {
	value, isSet := e[name]
	return value, isSet
}

// Command returns the binary's command with only these variables.
func (e Env) Command(t *testing.T, arguments ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Binary(t), arguments...)
	cmd.Env = []string{}
	for name, value := range e {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Session is a profile that is served in front of an API.
type Session struct {
	*toolgate.Server
	API      *rig.API
	Warnings *rig.Buffer
}

// Open serves a profile until the test ends. The variables must point it at the API.
func Open(t *testing.T, api *rig.API, options toolgate.Options, variables Env) Session {
	t.Helper()
	warnings := &rig.Buffer{}
	options.Env = variables.LookUp
	options.Log = slog.New(slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := toolgate.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return Session{server, api, warnings}
}

// Send makes a call that must reach the API, once.
func (s Session) Send(t *testing.T, tool string, arguments map[string]any) (toolgate.Result, rig.Request) {
	t.Helper()
	result, err := s.Call(t.Context(), tool, arguments)
	requests := s.API.Take()
	if err != nil || len(requests) != 1 {
		t.Fatalf("%s %s: %d requests, error %v, result %s", tool, Encode(t, arguments), len(requests), err, result.Text)
	}
	return result, requests[0]
}

// Refuses makes a call that must be refused for a reason, with nothing sent.
func (s Session) Refuses(t *testing.T, tool string, arguments map[string]any, reason string) {
	t.Helper()
	result, err := s.Call(t.Context(), tool, arguments)
	requests := s.API.Take()
	if err != nil || !result.IsError || len(requests) > 0 || !strings.Contains(result.Text, reason) {
		t.Errorf("%s %s: %d requests, error %v, result %q; want a refusal with %q",
			tool, Encode(t, arguments), len(requests), err, result.Text, reason)
	}
}

// Encode returns a value as JSON.
func Encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Decode returns the value of a JSON text.
func Decode[T any, Text string | []byte | json.RawMessage](t *testing.T, text Text) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300s", err, text)
	}
	return value
}

// Read returns a file's text.
func Read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Write writes a file in a folder, and returns its path.
func Write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
