package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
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
		if err := s.show(ctx, out, url); err != nil {
			return fmt.Errorf("the demo's call of %s: %w", s.tool, err)
		}
	}
	return nil
}

func (s step) show(ctx context.Context, out io.Writer, url string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // A script's => is to be shown as it is written.
	if err := encoder.Encode(s.arguments); err != nil {
		return err
	}
	arguments := bytes.TrimSpace(encoded.Bytes())
	result, err := callTool(ctx, url, s.tool, arguments)
	if err != nil {
		return err
	}
	indented := strings.ReplaceAll(result.Content[0].Text, "\n", "\n  ")
	if _, err := fmt.Fprintf(out, "# %s\n> %s %s\n  %s\n\n", s.about, s.tool, arguments, indented); err != nil {
		return err
	}
	if result.IsError != s.isRefused {
		return errors.New("it did not go as it should")
	}
	return nil
}

// toolResult is the part of MCP's result that the tour shows.
type toolResult struct {
	Content []struct{ Text string }
	IsError bool
}

// callTool makes one call as any client could, and returns a result that has some content.
func callTool(ctx context.Context, url, tool string, arguments []byte) (*toolResult, error) {
	const format = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	message := fmt.Appendf(nil, format, tool, arguments)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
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
