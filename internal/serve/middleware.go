package serve

import (
	"context"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// visit is one request's caller, and the version of the tools that it sees from start to end.
type visit struct {
	gateway *gateway.Gateway
	caller  *access.Caller
	tool    string // the one called, if any
}

type visitKey struct{}

func visitIn(ctx context.Context, _ mcp.Request) visit {
	return ctx.Value(visitKey{}).(visit)
}

func (s *Server) middleware(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				s.log.Error("a request panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
				result, err = nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "toolgate hit a fault of its own, which is in its log"}
			}
		}()
		growStack(0)
		feature, _, _ := strings.Cut(method, "/")
		profiles := s.config.Load().Profiles
		switch {
		case method == "initialize" || method == "server/discover":
			return s.greet(ctx, next, method, req)
		case feature == "prompts" && !slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return len(p.Prompts) > 0 }),
			feature == "resources" && !slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return len(p.Resources) > 0 }):
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this server has no " + feature}
		case feature != "tools" && feature != "resources" && feature != "prompts":
			return next(ctx, method, req)
		}
		ctx, caller, release, err := s.callerOf(ctx, req)
		if err != nil {
			return nil, err
		}
		defer release()
		g, err := s.Ready(ctx)
		if err != nil {
			s.wasSeen.Store(true)
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
		}
		v := visit{gateway: g, caller: caller}
		if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
			if v.tool, call.Params.Name = call.Params.Name, anyTool; !g.Lists(caller, v.tool) {
				refusal := g.Call(ctx, &gateway.Call{Caller: caller, Name: v.tool, ListedOnly: true}) // so that it is on the record
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Text}
			}
		}
		if result, err = next(context.WithValue(ctx, visitKey{}, v), method, req); err != nil {
			return nil, err
		}
		v.narrow(result)
		return lean(result, req), nil
	}
}

func (s *Server) greet(ctx context.Context, next mcp.MethodHandler, method string, req mcp.Request) (mcp.Result, error) {
	result, err := next(ctx, method, req)
	if err != nil {
		return nil, err
	}
	switch result := result.(type) {
	case *mcp.InitializeResult:
		result.Instructions = instructions(s.config.Load().Profiles)
		if w := s.web.Load(); w != nil && req.GetExtra() != nil {
			w.bindSession(req.GetSession().(*mcp.ServerSession), req.GetExtra().Header)
		}
	case *mcp.DiscoverResult:
		result.Instructions = instructions(s.config.Load().Profiles)
	}
	return result, nil
}

// narrow makes a list the caller's own.
func (v visit) narrow(result mcp.Result) {
	isHidden := func(uri string) bool {
		return !slices.ContainsFunc(v.gateway.Resources, func(r *gateway.Resource) bool { return r.URI == uri && r.IsFor(v.caller) })
	}
	switch list := result.(type) {
	case *mcp.ListToolsResult:
		list.Tools = sdkTools(v.gateway.List(v.caller))
	case *mcp.ListResourcesResult:
		list.Resources = slices.DeleteFunc(list.Resources, func(r *mcp.Resource) bool { return isHidden(r.URI) })
	case *mcp.ListResourceTemplatesResult:
		list.ResourceTemplates = slices.DeleteFunc(list.ResourceTemplates, func(r *mcp.ResourceTemplate) bool { return isHidden(r.URITemplate) })
	}
}

// holdFirstChange keeps the first load from being announced as a change, since lists wait for it.
func (s *Server) holdFirstChange(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if strings.HasSuffix(method, "/list_changed") && !s.wasSeen.Load() {
			return nil, nil
		}
		return next(ctx, method, req)
	}
}
