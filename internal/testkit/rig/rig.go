// Package rig sets up what most tests need: a recording API on loopback, files, and a gateway over them.
package rig

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Request is one that the API got.
type Request struct {
	Method string
	// Path and Query are as they were sent.
	Path, Query string
	Header      http.Header
	Body        string
}

// API is a loopback server that records its requests.
type API struct {
	URL string

	mu       sync.Mutex
	requests []Request
	handler  http.HandlerFunc
}

// NewAPI starts a server that answers {} until [API.Answer] says otherwise.
func NewAPI(t testing.TB) *API {
	a := &API{handler: JSON(http.StatusOK, "{}")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		path, query, _ := strings.Cut(r.RequestURI, "?")
		a.mu.Lock()
		a.requests = append(a.requests, Request{r.Method, path, query, r.Header, string(body)})
		handler := a.handler
		a.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	a.URL = server.URL
	return a
}

// Answer sets how the API answers.
func (a *API) Answer(handler http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handler = handler
}

// Take returns the requests since the last Take.
func (a *API) Take() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	requests := a.requests
	a.requests = nil
	return requests
}

// JSON returns a handler with one reply. Further arguments are headers' names and values.
func JSON(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Buffer is a buffer that goroutines can share.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Rig is a folder with a document and a profile, and their API.
type Rig struct {
	API *API
	Dir string
	// Env holds the profile's variables. API, DIR and XDG_STATE_HOME are set.
	Env map[string]string
	// Config is laid under the profile when it is loaded.
	Config gateway.Config
	Log    Buffer
	// Quiet keeps calls out of the log, for a test that makes very many.
	Quiet bool
	// Gateway and Services are set by Open.
	Gateway  *gateway.Gateway
	Services *gateway.Services

	t testing.TB
}

// New writes openapi.yaml, with these paths and whatever follows them, and toolgate.yaml.
// The profile gets its name, and an api key whose further lines it may start with, indented.
func New(t testing.TB, paths, settings string) *Rig {
	r := &Rig{API: NewAPI(t), Dir: t.TempDir(), t: t}
	r.Env = map[string]string{"API": r.API.URL, "DIR": r.Dir, "XDG_STATE_HOME": t.TempDir()}
	r.SetDocument(paths)
	r.SetProfile(settings)
	return r
}

// SetDocument replaces the document.
func (r *Rig) SetDocument(paths string) {
	r.Write("openapi.yaml", "openapi: 3.1.0\ninfo: {title: Tracker, version: '1'}\npaths:\n"+paths)
}

// SetProfile replaces the profile.
func (r *Rig) SetProfile(settings string) {
	r.Write("toolgate.yaml", "name: tracker\napi:\n  spec: openapi.yaml\n  url: ${API}\n"+settings)
}

// Write writes a file in the folder, and returns its path.
func (r *Rig) Write(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// LookUp looks a variable up in Env.
func (r *Rig) LookUp(name string) (string, bool) {
	value, ok := r.Env[name]
	return value, ok
}

// Profile returns the path of toolgate.yaml.
func (r *Rig) Profile() string { return filepath.Join(r.Dir, "toolgate.yaml") }

// Load reads these profiles of the folder, or toolgate.yaml.
func (r *Rig) Load(names ...string) (gateway.Config, error) {
	paths := []string{r.Profile()}
	if names != nil {
		paths = nil
		for _, name := range names {
			paths = append(paths, filepath.Join(r.Dir, name))
		}
	}
	config := r.Config
	err := config.Load(paths, profile.Options{Env: r.LookUp}, gateway.ForHTTP)
	return config, err
}

// Start loads the profiles and starts their services.
func (r *Rig) Start(names ...string) (gateway.Config, error) {
	config, err := r.Load(names...)
	if err != nil {
		return config, err
	}
	level := slog.LevelDebug
	if r.Quiet {
		level = slog.LevelWarn
	}
	services, err := gateway.NewServices(config.Server(), slog.NewTextHandler(&r.Log, &slog.HandlerOptions{Level: level}))
	r.Services = services
	if err == nil {
		r.t.Cleanup(func() { _ = services.Close() })
	}
	return config, err
}

// TryOpen opens the gateway.
func (r *Rig) TryOpen(names ...string) error {
	config, err := r.Start(names...)
	if err != nil {
		return err
	}
	r.Gateway, err = gateway.Open(context.Background(), config, r.Services)
	if err == nil {
		r.Gateway.Report()
		r.t.Cleanup(r.Gateway.Close)
	}
	return err
}

// Open opens the gateway, or fails the test.
func (r *Rig) Open(names ...string) *Rig {
	r.t.Helper()
	if err := r.TryOpen(names...); err != nil {
		r.t.Fatal(err)
	}
	return r
}

// Call makes a call as the operator.
func (r *Rig) Call(tool, arguments string) gateway.Result {
	return r.CallAs(access.Local(), tool, arguments)
}

// CallAs makes a call as a caller.
func (r *Rig) CallAs(caller *access.Caller, tool, arguments string) gateway.Result {
	return r.Gateway.Call(context.Background(), &gateway.Call{Caller: caller, Name: tool, Arguments: []byte(arguments)})
}

// Sent makes a call that must succeed with one request, and returns that.
func (r *Rig) Sent(tool, arguments string) Request {
	r.t.Helper()
	out := r.Call(tool, arguments)
	requests := r.API.Take()
	if out.IsError || len(requests) != 1 {
		r.t.Fatalf("%s %s: %d requests, and the result %q", tool, arguments, len(requests), out.Text)
	}
	return requests[0]
}

// Refused makes a call that must be refused with nothing sent, in words that hold want.
func (r *Rig) Refused(tool, arguments, want string) {
	r.t.Helper()
	out := r.Call(tool, arguments)
	if requests := r.API.Take(); !out.IsError || len(requests) != 0 || !strings.Contains(out.Text, want) {
		r.t.Errorf("%s %s: sent %v, with the result %q; want a refusal with %q", tool, arguments, requests, out.Text, want)
	}
}

// Names returns the names of the gateway's tools.
func (r *Rig) Names() string {
	var names []string
	for _, t := range r.Gateway.Tools {
		names = append(names, t.Name)
	}
	return strings.Join(names, " ")
}

// Holds fails the test unless text holds each part, or lacks one that starts with "!".
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, isNegated := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == isNegated {
			t.Errorf("want %q in: %.1500s", part, text)
		}
	}
}

// Fenced returns what stands between a result's response tags.
func Fenced(text string) string {
	_, inside, _ := strings.Cut(text, "<untrusted_api_response>\n")
	inside, _, _ = strings.Cut(inside, "\n</untrusted_api_response>")
	return inside
}
