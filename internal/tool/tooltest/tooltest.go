// Package tooltest makes tools from a document and a profile for tests, with no server and no API.
package tooltest

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// API is what a profile makes of a document.
type API struct {
	Profile  *profile.Profile
	Document *openapi.Document
	Set      *tool.Set
}

// Write writes a document with these paths, and a chain of profiles in which each extends the one
// before. The first gets its name and api, whose further lines it may start with. It returns the last one's file.
func Write(t testing.TB, paths string, profiles ...string) string {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) string {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	last := write("openapi.yaml", "openapi: 3.1.0\ninfo: {title: Test, version: '1'}\npaths:\n"+paths)
	head := "name: test\napi:\n  spec: openapi.yaml\n"
	for i, text := range profiles {
		name := fmt.Sprintf("profile%d.yaml", i)
		last = write(name, head+text)
		head = "extends: " + name + "\n"
	}
	return last
}

// Load reads a profile and its document, which is one file. Its error is one that would stop a server.
func Load(file string) (*API, error) {
	p, err := profile.Load(file, profile.Options{})
	if err != nil {
		return nil, err
	}
	document, err := openapi.Load(openapi.Source{
		Name:     "openapi.yaml",
		URL:      &url.URL{Scheme: "file", Path: "/openapi.yaml"},
		Read:     func(*url.URL) ([]byte, error) { return p.API.Spec.Read() },
		MaxDepth: jsontree.MaxDepth,
	})
	if err != nil {
		return nil, err
	}
	set, err := tool.Select(p, document)
	return &API{Profile: p, Document: document, Set: set}, err
}

// New is [Write] and then [Load], and fails the test on an error.
func New(t testing.TB, paths string, profiles ...string) *API {
	t.Helper()
	api, err := Load(Write(t, paths, profiles...))
	if err != nil {
		t.Fatal(err)
	}
	return api
}

// Tool returns the tool of this name, or fails the test.
func (a *API) Tool(t testing.TB, name string) *tool.Tool {
	t.Helper()
	for _, served := range a.Set.Tools {
		if served.Name == name {
			return served
		}
	}
	t.Fatalf("there is no tool %s; the faults are %q", name, a.Set.Faults)
	return nil
}
