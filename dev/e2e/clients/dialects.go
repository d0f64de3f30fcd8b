//go:build e2e && linux

package clients

import (
	"io"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// readMessages reads a request to Anthropic's Messages API.
func readMessages(request *jsontree.Node) (tools []offer, results []string) {
	for _, tool := range request.Get("tools").Items() {
		tools = append(tools, offer{name: tool.Value.Get("name").Text()})
	}
	for _, message := range request.Get("messages").Items() {
		for _, block := range message.Value.Get("content").Items() {
			if block.Value.Get("type").Text() == "tool_result" {
				results = append(results, textOf(block.Value.Get("content")))
			}
		}
	}
	return tools, results
}

func writeMessage(w io.Writer, call *toolCall) {
	event(w, `{"type": "message_start", "message": {"id": "msg_%s", "type": "message", "role": "assistant",
		"model": "mock", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}}`, idOf(call))
	stopReason := "end_turn"
	if call == nil {
		event(w, `{"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}`)
		event(w, `{"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Done."}}`)
	} else {
		stopReason = "tool_use"
		event(w, `{"type": "content_block_start", "index": 0,
			"content_block": {"type": "tool_use", "id": %q, "name": %q, "input": {}}}`, call.id, call.name)
		event(w, `{"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": %s}}`,
			jsontree.NewString(call.arguments))
	}
	event(w, `{"type": "content_block_stop", "index": 0}`)
	event(w, `{"type": "message_delta", "delta": {"stop_reason": %q}, "usage": {"output_tokens": 1}}`, stopReason)
	event(w, `{"type": "message_stop"}`)
}

// idOf tells one answer from another, since a client joins those that have the same id.
func idOf(call *toolCall) string {
	if call == nil {
		return "last"
	}
	return call.id
}

// readResponses reads a request to OpenAI's Responses API.
func readResponses(request *jsontree.Node) (tools []offer, results []string) {
	for _, tool := range request.Get("tools").Items() {
		name := tool.Value.Get("name").Text()
		tools = append(tools, offer{name: name})
		for _, inner := range tool.Value.Get("tools").Items() {
			tools = append(tools, offer{namespace: name, name: inner.Value.Get("name").Text()})
		}
	}
	for _, item := range request.Get("input").Items() {
		if item.Value.Get("type").Text() == "function_call_output" {
			results = append(results, textOf(item.Value.Get("output")))
		}
	}
	return tools, results
}

func writeResponse(w io.Writer, call *toolCall) {
	item := jsontree.MustParse(`{"type": "message", "role": "assistant",
		"content": [{"type": "output_text", "text": "Done."}]}`)
	if call != nil {
		item = jsontree.MustParse(`{"type": "function_call"}`)
		item.Set("call_id", jsontree.NewString(call.id))
		item.Set("name", jsontree.NewString(call.name))
		item.Set("arguments", jsontree.NewString(call.arguments))
		if call.namespace != "" {
			item.Set("namespace", jsontree.NewString(call.namespace))
		}
	}
	event(w, `{"type": "response.created", "response": {"id": %q}}`, idOf(call))
	event(w, `{"type": "response.output_item.done", "item": %s}`, item)
	event(w, `{"type": "response.completed", "response": {"id": %q}}`, idOf(call))
}

// readContents reads a request to Google's Gemini API.
func readContents(request *jsontree.Node) (tools []offer, results []string) {
	for _, group := range request.Get("tools").Items() {
		for _, tool := range group.Value.Get("functionDeclarations").Items() {
			tools = append(tools, offer{name: tool.Value.Get("name").Text()})
		}
	}
	for _, content := range request.Get("contents").Items() {
		for _, part := range content.Value.Get("parts").Items() {
			if response := part.Value.Get("functionResponse", "response"); response != nil {
				results = append(results, response.Get("output").Text()+response.Get("error").Text())
			}
		}
	}
	return tools, results
}

func writeCandidate(w io.Writer, call *toolCall) {
	const answer = `{"candidates": [{"content": {"role": "model", "parts": [%s]}, "finishReason": "STOP"}]}`
	part := `{"text": "Done."}`
	if call != nil {
		part = `{"functionCall": {"name": "` + call.name + `", "args": ` + call.arguments + `}}`
	}
	event(w, answer, part)
}
