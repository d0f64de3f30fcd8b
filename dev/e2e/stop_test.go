//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

func TestSIGTERMOnStdioRecordsAHungWrite(t *testing.T) {
	api := startNotesAPI(t)
	api.hold = func(notesRequest) { <-t.Context().Done() }
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	server := exec.CommandContext(t.Context(), testkit.Binary(t), "serve", api.profile(t, ""), "--audit", audit)
	in, _ := server.StdinPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add_note","arguments":{"text":"a"},`+
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`)
	waitUntil(t, "the write has arrived", func() bool { return len(api.requests("POST /notes")) == 1 })
	_ = server.Process.Signal(syscall.SIGTERM)
	err := server.Wait()
	if lines, _ := os.ReadFile(audit); err != nil || !strings.Contains(string(lines), `"outcome":"unknown"`) {
		t.Errorf("it ended with %v, and the audit log holds %s", err, lines)
	}
}

func TestStdioFailsIfTheDocumentNeverLoaded(t *testing.T) {
	api := startNotesAPI(t)
	api.hold = func(notesRequest) { <-t.Context().Done() }
	for document, want := range map[string]string{
		"http://" + freeLoopbackAddress(t) + "/openapi.yaml": "never loaded",
		api.url + "/hangs":        "still loading",
		api.url + "/openapi.yaml": "",
	} {
		output, err := exec.Command(testkit.Binary(t), "serve", "--spec", document).CombinedOutput()
		if (err == nil) != (want == "") || !strings.Contains(string(output), want) {
			t.Errorf("%s: got %v and %s", document, err, output)
		}
	}
}

// A connection that was refused can safely go to another replica. One that was accepted and then reset cannot.
func TestStoppingResetsNoConnection(t *testing.T) {
	settings := startNotesAPI(t).profile(t, "")
	var answered, reset atomic.Int64
	for range 5 {
		server := startHTTPGateway(t, nil, settings)
		before := answered.Load()
		var clients sync.WaitGroup
		for range 16 {
			clients.Go(func() {
				for {
					conn, err := net.Dial("tcp", server.address())
					if errors.Is(err, syscall.ECONNREFUSED) {
						return
					}
					if err == nil && getsAnAnswer(conn) {
						answered.Add(1)
						continue
					}
					reset.Add(1)
					return
				}
			})
		}
		waitUntil(t, "the load is under way", func() bool { return answered.Load() > before+100 })
		server.stop()
		clients.Wait()
	}
	if reset.Load() > 0 {
		t.Errorf("%d connections were reset, and %d answered", reset.Load(), answered.Load())
	}
}

func getsAnAnswer(conn net.Conn) bool {
	defer func() { _ = conn.Close() }()
	_, _ = io.WriteString(conn, "GET /health HTTP/1.0\r\n\r\n")
	answer, _ := io.ReadAll(conn)
	return len(answer) > 0
}
