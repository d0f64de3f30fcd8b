// Package demo is a small task API with its document and a profile, for trying toolgate with no set-up.
//
// The API listens on loopback only, under a key that is new at each start unless the user gives one,
// and keeps its tasks in memory.
package demo

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

//go:embed openapi.yaml toolgate.yaml team.yaml
var files embed.FS

// Demo is the sample API, running on loopback, and a temporary folder with its profile.
type Demo struct {
	// Profile is the profile's file. It needs URL as its base URL, and the variables of [Demo.Env].
	Profile string
	// TeamProfile extends Profile with callers' keys and an approval.
	TeamProfile string
	URL         string

	apiKey      string
	agentKey    string
	approverKey string
	dir         string
	server      *http.Server
}

// Start starts the sample API.
func Start() (*Demo, error) {
	dir, err := os.MkdirTemp("", "toolgate-demo-")
	if err != nil {
		return nil, err
	}
	apiKey := rand.Text()
	d := &Demo{
		Profile:     filepath.Join(dir, "toolgate.yaml"),
		TeamProfile: filepath.Join(dir, "team.yaml"),
		apiKey:      apiKey,
		agentKey:    rand.Text(),
		approverKey: rand.Text(),
		dir:         dir,
		server:      newServer(apiKey),
	}
	if err := d.start(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func newServer(apiKey string) *http.Server {
	return &http.Server{Handler: newAPI(apiKey), ReadHeaderTimeout: 10 * time.Second}
}

// ServeAPI serves the sample API alone until ctx ends, for a user who writes the profile. Port 0 is any free one.
func ServeAPI(ctx context.Context, port uint16, apiKey string, out io.Writer) error {
	if apiKey == "" {
		return errors.New("DEMO_KEY is not set; set it to the key that the sample API should ask for")
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return fmt.Errorf("%w; give --api another port", err)
	}
	fmt.Fprintf(out, "The sample API runs at http://%s, and its document is at /openapi.yaml.\n", listener.Addr())
	server := newServer(apiKey)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (d *Demo) start() error {
	if err := os.CopyFS(d.dir, files); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Dir(d.sampleFile()), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(d.sampleFile(), []byte("Two rows, a hand apart.\n"), 0o600); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.URL = "http://" + listener.Addr().String()
	go func() { _ = d.server.Serve(listener) }() // It returns when the demo is closed.
	return nil
}

// sampleFile returns a file in the one folder from which the profile allows uploads.
func (d *Demo) sampleFile() string {
	return filepath.Join(d.dir, "intake", "plan.txt")
}

// Env looks up the profiles' variables. State is kept in the demo's own folder, so none is left in the user's.
func (d *Demo) Env(name string) (string, bool) {
	switch name {
	case "DEMO_KEY":
		return d.apiKey, true
	case "DEMO_AGENT_KEY":
		return d.agentKey, true
	case "DEMO_APPROVER_KEY":
		return d.approverKey, true
	case "XDG_STATE_HOME":
		return filepath.Join(d.dir, "state"), true
	}
	return "", false
}

// Close stops the API and removes the folder.
func (d *Demo) Close() {
	_ = d.server.Close()
	_ = os.RemoveAll(d.dir)
}
