package serve

import "github.com/modelcontextprotocol/go-sdk/mcp"

// textResult is a tool's result of one text. The SDK's own type encodes each level apart, and scans the text
// again at the next.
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

// flatten returns a result of one text as a [textResult], and any other as it is.
func flatten(result mcp.Result, req mcp.Request) mcp.Result {
	full, isCall := result.(*mcp.CallToolResult)
	if !isCall || len(full.Content) != 1 || full.StructuredContent != nil {
		return result
	}
	block := textBlock{Type: "text", Text: full.Content[0].(*mcp.TextContent).Text}
	flat := &textResult{Content: [1]textBlock{block}, IsError: full.IsError}
	if isModern(req.(*mcp.CallToolRequest).ProtocolVersion()) {
		flat.ResultType = "complete"
	}
	return flat
}
