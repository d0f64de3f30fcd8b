package serve

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// textResult is a tool's result of one text. The SDK's own type encodes each level apart
// and scans it again at the next, which for a text costs more than the rest of the call.
type textResult struct {
	mcp.ResultBase
	Content    [1]textBlock `json:"content"`
	IsError    bool         `json:"isError,omitempty"`
	ResultType string       `json:"resultType,omitempty"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// lean returns the same result in a form that is cheaper to encode, where there is one.
func lean(result mcp.Result, req mcp.Request) mcp.Result {
	full, isCall := result.(*mcp.CallToolResult)
	if !isCall || len(full.Content) != 1 || full.StructuredContent != nil {
		return result
	}
	text := &textResult{Content: [1]textBlock{{"text", full.Content[0].(*mcp.TextContent).Text}}, IsError: full.IsError}
	if req.(*mcp.CallToolRequest).ProtocolVersion() >= firstModern {
		text.ResultType = "complete"
	}
	return text
}

// growStack makes a request's goroutine take its stack in one step, while that is cheap
// to copy. Growing it bit by bit, deep in a call, costs a tenth of the call.
//
//go:noinline
func growStack(i int) byte {
	var frame [10 << 10]byte
	return frame[i]
}
