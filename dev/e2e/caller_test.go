package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
)

// toolAnswer is the result of tools/call.
type toolAnswer struct {
	Content      []struct{ Text string }
	IsError      bool
	RequestState string
	// InputRequests holds the questions for the person.
	InputRequests map[string]struct{ Params struct{ Message string } }

	status int
	header http.Header
}

func (a toolAnswer) text() string {
	var text strings.Builder
	for _, block := range a.Content {
		text.WriteString(block.Text)
	}
	return text.String()
}

// fenced returns the API's reply, without toolgate's own words around it.
func (a toolAnswer) fenced() string {
	_, inside, _ := strings.Cut(a.text(), "<untrusted_api_response>")
	inside, _, _ = strings.Cut(inside, "</untrusted_api_response>")
	return strings.TrimSpace(inside)
}

// decode reads a successful call's JSON reply.
func (a toolAnswer) decode(t *testing.T, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.fenced()), into); err != nil || a.IsError {
		t.Fatalf("want a JSON reply, got %q (%v)", a.text(), err)
	}
}

// rawCaller speaks protocol 2026-07-28 by hand, so that a test sees each HTTP exchange and nothing is retried.
type rawCaller struct{ url, bearer string }

// send makes a call. The extra parameters are those of an answer to a question.
func (c rawCaller) send(ctx context.Context, tool string, arguments, extra map[string]any) (toolAnswer, error) {
	const protocol = "2026-07-28"
	params := map[string]any{"name": tool, "arguments": arguments, "_meta": map[string]any{
		"io.modelcontextprotocol/protocolVersion":    protocol,
		"io.modelcontextprotocol/clientCapabilities": map[string]any{"elicitation": map[string]any{"form": struct{}{}}},
	}}
	maps.Copy(params, extra)
	body, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
	if err != nil {
		return toolAnswer{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return toolAnswer{}, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {protocol}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool}}
	if c.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	}
	response, err := oneShotClient().Do(request)
	if err != nil {
		return toolAnswer{}, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	var message struct{ Result *toolAnswer }
	if err != nil || json.Unmarshal(body, &message) != nil || message.Result == nil {
		return toolAnswer{status: response.StatusCode, header: response.Header}, fmt.Errorf("no result: %s %s", response.Status, body)
	}
	message.Result.status, message.Result.header = response.StatusCode, response.Header
	return *message.Result, nil
}

// call returns a tool's result, which may be an error for the model.
func (c rawCaller) call(t *testing.T, tool string, arguments map[string]any) toolAnswer {
	t.Helper()
	answer, err := c.send(t.Context(), tool, arguments, nil)
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return answer
}

// succeed is like call, for a call that must work.
func (c rawCaller) succeed(t *testing.T, tool string, arguments map[string]any) toolAnswer {
	t.Helper()
	answer := c.call(t, tool, arguments)
	if answer.IsError || answer.RequestState != "" {
		t.Fatalf("%s did not succeed: %+v", tool, answer)
	}
	return answer
}
