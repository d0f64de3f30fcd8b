package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/approval/page"
)

// step is one call of the tour.
type step struct {
	about     string
	tool      string
	arguments map[string]any
	// isRefused says that the call is there to show a refusal.
	isRefused bool
}

func (d *Demo) steps() []step {
	return []step{{
		about:     "A write. The profile fixes its source.",
		tool:      "create_task",
		arguments: map[string]any{"title": "Sow beans"},
	}, {
		about:     "A read.",
		tool:      "list_tasks",
		arguments: map[string]any{"status": "todo"},
	}, {
		about: "A script works on the data, and the model reads only what it returns.",
		tool:  "run_read_script",
		arguments: map[string]any{
			"code": "const tasks = await tools.list_tasks.all(); return tasks.map(t => `${t.title} (${t.source})`)",
		},
	}, {
		about:     "Only people approve: the route is under never.",
		tool:      "act_on_task",
		arguments: map[string]any{"id": 2, "action": "Approve"},
		isRefused: true,
	}, {
		about:     "Nor can the agent skip the review: the field is omitted.",
		tool:      "create_task",
		arguments: map[string]any{"title": "Buy a tractor", "skip_review": true},
		isRefused: true,
	}, {
		about:     "Secrets are removed from replies.",
		tool:      "get_account",
		arguments: map[string]any{},
	}, {
		about:     "A file goes by its path, never through the model.",
		tool:      "attach_file",
		arguments: map[string]any{"id": 2, "file": d.sampleFile()},
	}, {
		about:     "A file outside the allowed folder does not.",
		tool:      "attach_file",
		arguments: map[string]any{"id": 2, "file": d.Profile},
		isRefused: true,
	}}
}

// Tour makes a few calls to the MCP server at a URL, and prints what the model gets.
func (d *Demo) Tour(ctx context.Context, out io.Writer, url string) error {
	for _, s := range d.steps() {
		if err := d.show(ctx, out, url, s); err != nil {
			return err
		}
	}
	return nil
}

// ShowApproval shows a call that waits for a person, at a server that runs [Demo.TeamProfile].
func (d *Demo) ShowApproval(ctx context.Context, out io.Writer, url string) error {
	call := step{
		about:     "A delete waits for a person, outside the agent's client.",
		tool:      "delete_task",
		arguments: map[string]any{"id": 2},
		isRefused: true,
	}
	if err := d.show(ctx, out, url, call); err != nil {
		return err
	}
	summary, err := d.approve(ctx, url)
	if err != nil {
		return fmt.Errorf("the demo's approval: %w", err)
	}
	call.about = fmt.Sprintf("The person approves %q. The same call now goes, once.", summary)
	call.isRefused = false
	return d.show(ctx, out, url, call)
}

// approve plays the person: it approves the one open request, and returns what they were asked.
func (d *Demo) approve(ctx context.Context, url string) (string, error) {
	client, err := page.NewClient(url, d.approverKey)
	if err != nil {
		return "", err
	}
	open, err := client.ListOpen(ctx)
	if err != nil {
		return "", err
	}
	if len(open) != 1 {
		return "", fmt.Errorf("%d requests are open, not one", len(open))
	}
	_, err = client.Decide(ctx, open[0].ID, "approve", "")
	return open[0].Summary, err
}

// show makes a step's call, and prints it with its result.
func (d *Demo) show(ctx context.Context, out io.Writer, url string, s step) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // A script's => is to be shown as it is written.
	if err := encoder.Encode(s.arguments); err != nil {
		return err
	}
	arguments := bytes.TrimSpace(encoded.Bytes())
	result, err := d.callTool(ctx, url, s.tool, arguments)
	if err != nil {
		return fmt.Errorf("the demo's call of %s: %w", s.tool, err)
	}
	indented := strings.ReplaceAll(result.Content[0].Text, "\n", "\n  ")
	if _, err := fmt.Fprintf(out, "# %s\n> %s %s\n  %s\n\n", s.about, s.tool, arguments, indented); err != nil {
		return err
	}
	if result.IsError != s.isRefused {
		return fmt.Errorf("the demo's call of %s did not go as it should", s.tool)
	}
	return nil
}

// toolResult is the part of MCP's result that the tour shows.
type toolResult struct {
	Content []struct{ Text string }
	IsError bool
}

// callTool makes one call as any client could, and returns a result that has some content.
func (d *Demo) callTool(ctx context.Context, url, tool string, arguments []byte) (*toolResult, error) {
	const format = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	message := fmt.Appendf(nil, format, tool, arguments)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+d.agentKey)
	// An idle connection would hold up the server's shutdown.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()

	var answer struct {
		Result toolResult
		Error  struct{ Message string }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("%s: %w", response.Status, err)
	}
	if len(answer.Result.Content) == 0 {
		return nil, fmt.Errorf("it got no result: %s %s", response.Status, answer.Error.Message)
	}
	return &answer.Result, nil
}
