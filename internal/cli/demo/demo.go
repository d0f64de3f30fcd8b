// Package demo is a small task API with its document and a profile, for trying toolgate with no set-up.
package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed openapi.yaml toolgate.yaml
var files embed.FS

// Demo is the sample API, running on loopback, and a temporary folder with its profile.
type Demo struct {
	// Profile is the profile's file. It needs URL as its base URL, and the variables of [Demo.Env].
	Profile, URL string

	key, dir string
	server   *http.Server
}

// Start starts the sample API.
func Start() (*Demo, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Demo{URL: "http://" + listener.Addr().String(), key: rand.Text()}
	d.server = &http.Server{Handler: newAPI(d.key), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = d.server.Serve(listener) }() // until Close
	if d.dir, err = os.MkdirTemp("", "toolgate-demo-"); err == nil {
		d.Profile = filepath.Join(d.dir, "toolgate.yaml")
		err = errors.Join(os.CopyFS(d.dir, files), os.Mkdir(filepath.Join(d.dir, "intake"), 0o700),
			os.WriteFile(filepath.Join(d.dir, "intake", "plan.txt"), []byte("Two rows, a hand apart.\n"), 0o600))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Env looks up the profile's variables.
func (d *Demo) Env(name string) (string, bool) {
	if name == "DEMO_KEY" {
		return d.key, true
	}
	return "", false
}

// Close stops the API and removes the folder.
func (d *Demo) Close() { _, _ = d.server.Close(), os.RemoveAll(d.dir) }

// Tour makes a few calls to the MCP server at a URL, and prints what the model gets.
func (d *Demo) Tour(ctx context.Context, out io.Writer, url string) error {
	type arguments = map[string]any
	for _, step := range []struct {
		about, tool string
		arguments   arguments
		refused     bool
	}{
		{"A write. The profile fixes its source.", "create_task", arguments{"title": "Sow beans"}, false},
		{"A read.", "list_tasks", arguments{"status": "todo"}, false},
		{"Only people approve: the route is under never.", "act_on_task", arguments{"id": 2, "action": "Approve"}, true},
		{"Nor can the agent skip the review: the field is omitted.", "create_task", arguments{"title": "Buy a tractor", "skip_review": true}, true},
		{"Secrets are removed from replies.", "get_account", arguments{}, false},
		{"A file goes by its path, never through the model.", "attach_file", arguments{"id": 2, "file": filepath.Join(d.dir, "intake", "plan.txt")}, false},
		{"A file outside the allowed folder does not.", "attach_file", arguments{"id": 2, "file": d.Profile}, true},
	} {
		shown, _ := json.Marshal(step.arguments) // plain values
		text, isError, err := call(ctx, url, step.tool, shown)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "# %s\n> %s %s\n  %s\n\n", step.about, step.tool, shown, strings.ReplaceAll(text, "\n", "\n  ")); err != nil {
			return err
		} else if isError != step.refused {
			return fmt.Errorf("the demo's call of %s did not go as it should", step.tool)
		}
	}
	return nil
}

func call(ctx context.Context, url, tool string, arguments []byte) (text string, isError bool, err error) {
	message := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message))
	if err != nil {
		return "", false, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", false, err
	}
	defer func() { _ = reply.Body.Close() }()
	var answer struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
		Error struct{ Message string }
	}
	if err := json.NewDecoder(reply.Body).Decode(&answer); err != nil || len(answer.Result.Content) == 0 {
		return "", false, errors.Join(fmt.Errorf("the demo's call of %s got no result: %s %s", tool, reply.Status, answer.Error.Message), err)
	}
	return answer.Result.Content[0].Text, answer.Result.IsError, nil
}
