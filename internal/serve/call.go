package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
)

const questionKey = "confirm"

func handleCall(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return visitIn(ctx, req).call(ctx, req)
}

func (v visit) call(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	p := req.Params
	call := &gateway.Call{Caller: v.caller, Name: v.tool, Arguments: p.Arguments, CanAsk: func() bool { return canAsk(req.ClientCapabilities()) }}
	if p.RequestState != "" {
		answer, _ := p.InputResponses[questionKey].(*mcp.ElicitResult)
		call.Answer = &gateway.Answer{State: p.RequestState, Accepted: answer != nil && answer.Action == "accept"}
	}
	if token := p.GetProgressToken(); token != nil {
		reporter := &progress{ctx: ctx, session: req.Session, token: token}
		call.Progress = reporter.report
		defer reporter.stop()
	}
	traced := func(key string) string {
		text, _ := p.Meta[key].(string)
		return cmp.Or(text, v.caller.Header.Get(key))
	}
	out := v.gateway.Call(telemetry.WithParent(ctx, traced("traceparent"), traced("tracestate")), call)
	switch q := out.Question; {
	case errors.Is(out.Cause, gateway.ErrForeignState):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: out.Text}
	case errors.Is(out.Cause, gateway.ErrCannotAsk) && req.ProtocolVersion() >= firstModern:
		return nil, &jsonrpc.Error{Code: mcp.CodeMissingRequiredClientCapabilities, Message: out.Text, Data: json.RawMessage(`{"requiredCapabilities":{"elicitation":{"form":{}}}}`)}
	case q != nil:
		return &mcp.CallToolResult{RequestState: q.State, InputRequests: mcp.InputRequestMap{
			questionKey: &mcp.ElicitParams{Message: q.Message, RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`)},
		}}, nil
	}
	result := &mcp.CallToolResult{IsError: out.IsError, Content: []mcp.Content{&mcp.TextContent{Text: out.Text}}}
	if out.Image != nil {
		result.Content = append(result.Content, &mcp.ImageContent{Data: out.Image, MIMEType: out.ImageType})
	}
	if out.Structured != nil {
		result.StructuredContent = json.RawMessage(out.Structured)
	}
	return result, nil
}

// canAsk reports whether a client shows forms. One that names no mode does.
func canAsk(c *mcp.ClientCapabilities) bool {
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// progress sums a call's transfers, since the protocol wants one number that only grows.
type progress struct {
	ctx     context.Context
	session *mcp.ServerSession
	token   any

	mu            sync.Mutex
	earlier, done int64
	sent          int64
	sentAt        time.Time
	stopped       bool
}

func (p *progress) report(done, total int64) {
	const pause = 200 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	if done < p.done {
		p.earlier += p.done
	}
	if p.done = done; p.stopped || p.earlier+done <= p.sent || time.Since(p.sentAt) < pause && done != total {
		return
	}
	p.sent, p.sentAt = p.earlier+done, time.Now()
	params := &mcp.ProgressNotificationParams{ProgressToken: p.token, Progress: float64(p.sent), Message: "bytes transferred"}
	if total > 0 {
		params.Total = float64(p.earlier + total)
	}
	_ = p.session.NotifyProgress(p.ctx, params) // the call does not depend on it
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}
