package serve

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/confirm"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

// callTool answers tools/call through the gateway.
func callTool(ctx context.Context, info requestInfo, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	call := &gateway.Call{
		Caller:    info.caller,
		Name:      info.tool,
		Arguments: req.Params.Arguments,
		Parsed:    info.arguments,
		CanAsk:    func() bool { return showsForms(req.ClientCapabilities()) },
		Answer:    answerIn(req.Params),
	}
	if token := req.Params.GetProgressToken(); token != nil {
		reporter := &progressReporter{ctx: ctx, session: req.Session, token: token}
		call.Progress = reporter.report
		defer reporter.stop()
	}
	// The trace context is in _meta, or else in the HTTP request's header.
	traceField := func(name string) string {
		if text, _ := req.Params.Meta[name].(string); text != "" {
			return text
		}
		return info.caller.Header.Get(name)
	}
	ctx = telemetry.WithParent(ctx, traceField("traceparent"), traceField("tracestate"))

	result := info.gateway.Call(ctx, call)
	switch {
	case errors.Is(result.Cause, confirm.ErrForeignState):
		return nil, rpcError(jsonrpc.CodeInvalidParams, result.Text)
	case errors.Is(result.Cause, confirm.ErrCannotAsk) && isModern(req.ProtocolVersion()):
		return nil, needsForms(result.Text)
	case result.Question != nil:
		return formFor(result.Question), nil
	}
	return sdkResult(result), nil
}

func sdkResult(result gateway.Result) *mcp.CallToolResult {
	converted := &mcp.CallToolResult{
		IsError: result.IsError,
		Content: []mcp.Content{&mcp.TextContent{Text: result.Text}},
	}
	if result.Image != nil {
		converted.Content = append(converted.Content, &mcp.ImageContent{Data: result.Image, MIMEType: result.ImageType})
	}
	if result.Structured != nil {
		converted.StructuredContent = json.RawMessage(result.Structured)
	}
	return converted
}
