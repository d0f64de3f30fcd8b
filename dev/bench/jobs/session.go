package jobs

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// ownFile returns the path of a profile or recording of this package.
func ownFile(t testing.TB, name string) string {
	return filepath.Join(testkit.Root(t), "dev", "bench", "jobs", name)
}

// session is one conversation with a toolgate of its own, over stdio.
type session struct {
	t      testing.TB
	client *mcp.ClientSession
}

func (s Suite) connect(t testing.TB, binary string) session {
	cmd := exec.Command(binary, append([]string{"serve"}, s.source...)...)
	// Leaving the environment out keeps proxy settings and real credentials away from the server.
	cmd.Env = append([]string{"HOME=" + t.TempDir()}, s.env...)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd.Stderr = log
	client := mcp.NewClient(&mcp.Implementation{Name: "jobs", Version: "1"}, nil)
	connected, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("starting toolgate: %v\n%s", err, output)
	}
	opened := session{t: t, client: connected}
	t.Cleanup(opened.close)
	return opened
}

func (s session) close() { _ = s.client.Close() }

// toolList returns the server's instructions, and then each tool as a line of JSON.
func (s session) toolList() string {
	var text bytes.Buffer
	text.WriteString(s.client.InitializeResult().Instructions + "\n")
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for tool, err := range s.client.Tools(s.t.Context(), nil) {
		if err != nil {
			s.t.Fatal(err)
		}
		if err := encoder.Encode(tool); err != nil {
			s.t.Fatal(err)
		}
	}
	return text.String()
}

// call makes a call, and returns it with what the model would read.
func (s session) call(tool string, arguments json.RawMessage) call {
	made := call{Tool: tool, Arguments: arguments}
	result, err := s.client.CallTool(s.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		made.IsError = true
		made.Result = err.Error()
		return made
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	made.IsError = result.IsError
	made.Result = strings.Join(texts, "\n")
	return made
}
