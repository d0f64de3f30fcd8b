//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

func TestFilesCrossGiteaUnchanged(t *testing.T) {
	g := gitea.Start(t)
	repo := newGiteaRepo(g.User)
	repo.create(t, g.Account)
	// Line ends and a multipart delimiter, then noise.
	content := append([]byte("\x00\r\n--\r\n\n\xff"), make([]byte, 3<<20)...)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content[8:])
	local, downloads := saveInTemp(t, "scan (final) é.bin", string(content)), t.TempDir()

	server := exec.Command(testkit.Binary(t), append([]string{"serve", "--allow-dir", filepath.Dir(local), "--download-dir", downloads}, giteaSource(g)...)...)
	server.Env, server.Stderr = append(os.Environ(), "GITEA_TOKEN="+g.Token), t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "files"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	call := func(t *testing.T, tool string, arguments map[string]any) (text string, isError bool) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: repo.with(arguments)})
		if err != nil {
			t.Fatal(err)
		}
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}

	t.Run("attach", func(t *testing.T) {
		g.API(t, "POST", repo.path()+"/issues", map[string]any{"title": "With a file"}, nil)
		if text, isError := call(t, "issue_create_issue_attachment", map[string]any{"index": 1, "attachment": saveInTemp(t, "outside.txt", "outside")}); !isError {
			t.Errorf("a file outside the allowed folder was taken: %s", text)
		}
		if text, isError := call(t, "issue_create_issue_attachment", map[string]any{"index": 1, "attachment": local}); isError {
			t.Fatal(text)
		}
		var attachments []struct{ Name, UUID string }
		if g.API(t, "GET", repo.path()+"/issues/1/assets", nil, &attachments); len(attachments) != 1 || attachments[0].Name != filepath.Base(local) {
			t.Fatalf("the issue has %+v; want only %q", attachments, filepath.Base(local))
		}
		response, err := oneShotClient().Get(g.URL + "/attachments/" + attachments[0].UUID)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if stored, err := io.ReadAll(response.Body); err != nil || !bytes.Equal(stored, content) {
			t.Errorf("Gitea has %d bytes (%v) that differ from the %d sent", len(stored), err, len(content))
		}
	})

	t.Run("download", func(t *testing.T) {
		repo.commit(t, g.Account, "", "assets/data.bin", content)
		text, isError := call(t, "repo_get_raw_file", map[string]any{"filepath": "assets/data.bin"})
		path := filepath.Join(downloads, "data.bin")
		if isError || !strings.Contains(text, path) {
			t.Fatalf("got %.300q; want it to name %s", text, path)
		}
		if saved, err := os.ReadFile(path); err != nil || !bytes.Equal(saved, content) {
			t.Errorf("saved %d bytes (%v) that differ from the %d committed", len(saved), err, len(content))
		}
	})
}
