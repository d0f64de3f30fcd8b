package profiles_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/toolgate-mcp/toolgate"
)

type (
	object = map[string]any
	env    = map[string]string
)

// received is a request as the API got it.
type received struct {
	*http.Request
	body []byte
}

// api is a loopback server that keeps what it gets.
type api struct {
	url string

	mu       sync.Mutex
	requests []received
	handler  http.HandlerFunc
}

func startAPI(t *testing.T) *api {
	t.Helper()
	a := &api{}
	a.answer(http.StatusOK, "{}")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		a.requests = append(a.requests, received{r.Clone(r.Context()), body})
		handler := a.handler
		a.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

func (a *api) handle(handler http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handler = handler
}

func (a *api) answer(status int, body string) {
	a.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// take returns the requests since it was last called.
func (a *api) take() []received {
	a.mu.Lock()
	defer a.mu.Unlock()
	requests := a.requests
	a.requests = nil
	return requests
}

// session is a profile served in front of an api.
type session struct {
	*toolgate.Server
	*api
	warnings *bytes.Buffer
}

func lookup(variables env) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, isSet := variables[name]
		return value, isSet
	}
}

func open(t *testing.T, a *api, options toolgate.Options, variables env) session {
	t.Helper()
	s := session{api: a, warnings: &bytes.Buffer{}}
	options.Env, options.Log = lookup(variables), slog.New(slog.NewTextHandler(s.warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))
	var err error
	if s.Server, err = toolgate.Open(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// send makes a call that must reach the API, once.
func (s session) send(t *testing.T, tool string, arguments object) (toolgate.Result, received) {
	t.Helper()
	result, err := s.Call(t.Context(), tool, arguments)
	requests := s.take()
	if err != nil || len(requests) != 1 {
		t.Fatalf("%s %s: %d requests, error %v, result %s", tool, encode(t, arguments), len(requests), err, result.Text)
	}
	return result, requests[0]
}

// refuses makes a call that must be refused for a reason, with nothing sent.
func (s session) refuses(t *testing.T, tool string, arguments object, reason string) {
	t.Helper()
	result, err := s.Call(t.Context(), tool, arguments)
	if requests := s.take(); err != nil || !result.IsError || len(requests) > 0 || !strings.Contains(result.Text, reason) {
		t.Errorf("%s %s: %d requests, error %v, result %q; want a refusal with %q", tool, encode(t, arguments), len(requests), err, result.Text, reason)
	}
}

// split returns what stands before a result's fence, and what stands inside it.
func split(result toolgate.Result) (lead, data string) {
	lead, data, _ = strings.Cut(result.Text, "<untrusted_api_response>")
	data, _, _ = strings.Cut(data, "</untrusted_api_response>")
	return strings.TrimSpace(lead), strings.TrimSpace(data)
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

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.2000s", part, text)
		}
	}
}
