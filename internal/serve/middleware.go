package serve

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

var errCallerGone = errors.New("the caller has gone")

// requestInfo is what the middleware tells the handlers about one MCP request.
type requestInfo struct {
	// gateway is the version of the tools that the request sees from start to end.
	gateway *gateway.Gateway
	caller  *access.Caller
	// tool is the name that a tools/call gave.
	tool string
	// arguments are those that [splitArguments] took from it, or nil.
	arguments *jsontree.Node
}

type requestInfoKey struct{}

// An infoSource gives a handler its request's info.
type infoSource func(context.Context, mcp.Request) requestInfo

// infoFromMiddleware is the [infoSource] of toolgate's own server.
func infoFromMiddleware(ctx context.Context, _ mcp.Request) requestInfo {
	return ctx.Value(requestInfoKey{}).(requestInfo)
}

func rpcError(code int64, message string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: message}
}

// receive is the middleware that every incoming request passes.
func (s *Server) receive(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				s.log.Error("a request panicked", "method", method, "panic", cause, "stack", string(debug.Stack()))
				err = rpcError(jsonrpc.CodeInternalError, "toolgate hit a fault of its own, which is in its log")
			}
		}()
		if method == "initialize" || method == "server/discover" {
			return s.greet(ctx, next, method, req)
		}
		feature, _, _ := strings.Cut(method, "/")
		if s.lacks(feature) {
			return nil, rpcError(jsonrpc.CodeMethodNotFound, "this server has no "+feature)
		}
		if feature == "tools" || feature == "resources" || feature == "prompts" {
			return s.answerFromGateway(ctx, next, method, req)
		}
		return next(ctx, method, req)
	}
}

func (s *Server) lacks(feature string) bool {
	switch feature {
	case "prompts":
		return !hasPrompts(s.config.Load().Profiles)
	case "resources":
		return !hasResources(s.config.Load().Profiles)
	}
	return false
}

// greet answers a client's first request, which does not wait for the document.
func (s *Server) greet(ctx context.Context, next mcp.MethodHandler, method string, req mcp.Request) (mcp.Result, error) {
	result, err := next(ctx, method, req)
	if err != nil {
		return nil, err
	}
	switch result := result.(type) {
	case *mcp.InitializeResult:
		result.Instructions = instructions(s.config.Load().Profiles)
		if open := s.httpRequestOf(req); open != nil {
			s.http.Load().sessions.bind(req.GetSession().(*mcp.ServerSession), open.caller)
		}
	case *mcp.DiscoverResult:
		result.Instructions = instructions(s.config.Load().Profiles)
	}
	return result, nil
}

// answerFromGateway answers a request about tools, resources or prompts, for its caller alone.
func (s *Server) answerFromGateway(
	ctx context.Context, next mcp.MethodHandler, method string, req mcp.Request,
) (mcp.Result, error) {
	from, err := s.senderOf(ctx, req)
	if err != nil {
		return nil, err
	}
	ctx, leave, err := from.calls.enter(ctx, from.waiting)
	if err != nil {
		return nil, err
	}
	defer leave()

	g, err := s.Ready(ctx)
	if err != nil {
		s.announcesChanges.Store(true)
		return nil, rpcError(jsonrpc.CodeInternalError, err.Error())
	}
	info := requestInfo{gateway: g, caller: from.caller}
	if call, ok := req.(*mcp.CallToolRequest); ok && call.Params != nil {
		info.tool = call.Params.Name
		if err := g.RequireListed(ctx, info.caller, info.tool); err != nil {
			return nil, rpcError(jsonrpc.CodeInvalidParams, err.Error())
		}
		call.Params.Name = placeholderTool
		info.arguments = from.argumentsOf(call)
	}
	result, err := next(context.WithValue(ctx, requestInfoKey{}, info), method, req)
	if err != nil {
		return nil, err
	}
	if list, ok := result.(*mcp.ListToolsResult); ok {
		list.Tools = from.toolsToEncode(req, g.List(info.caller))
	}
	info.narrowList(result)
	return flatten(result, req), nil
}

// sender is who sent a request, and on which transport.
type sender struct {
	caller *access.Caller
	calls  *callGroup
	// waiting ends when the caller stops waiting for the answer. It is nil where the SDK notices that itself.
	waiting context.Context
	// stdio is nil on HTTP, and http on stdio.
	stdio *stdioConn
	http  *openRequest
}

// argumentsOf returns the arguments that the transport kept from the SDK, or nil.
func (from sender) argumentsOf(call *mcp.CallToolRequest) *jsontree.Node {
	if from.stdio != nil {
		return from.stdio.argumentsOf(call.ID)
	}
	return from.http.arguments
}

// toolsToEncode returns the tools for the SDK to put in its answer, which are none if the transport adds them.
func (from sender) toolsToEncode(req mcp.Request, tools []gateway.Listing) []*mcp.Tool {
	if from.stdio != nil && from.stdio.holdTools(req.(*mcp.ListToolsRequest).ID, tools) {
		return []*mcp.Tool{}
	}
	return sdkTools(tools)
}

// stdioKey is the context's key for the [sender] of a stdio connection.
type stdioKey struct{}

func (s *Server) senderOf(ctx context.Context, req mcp.Request) (sender, error) {
	if client, ok := ctx.Value(stdioKey{}).(sender); ok {
		client.caller = access.Local()
		return client, nil
	}
	open := s.httpRequestOf(req)
	if open == nil {
		return sender{}, errCallerGone
	}
	from := sender{caller: open.caller, calls: s.http.Load().calls, http: open}
	if !open.isInSession {
		from.waiting = open.ctx
	}
	return from, nil
}

// httpRequestOf returns the HTTP request that an MCP request came in, or nil if there is none or it has ended.
func (s *Server) httpRequestOf(req mcp.Request) *openRequest {
	handler, extra := s.http.Load(), req.GetExtra()
	if handler == nil || extra == nil {
		return nil
	}
	return handler.requests.find(extra.Header.Get(requestIDHeader))
}

// narrowList makes a list of resources the caller's own. It leaves any other result as it is.
func (info requestInfo) narrowList(result mcp.Result) {
	switch list := result.(type) {
	case *mcp.ListResourcesResult:
		list.Resources = slices.DeleteFunc(list.Resources, func(r *mcp.Resource) bool {
			return !info.maySee(r.URI)
		})
	case *mcp.ListResourceTemplatesResult:
		list.ResourceTemplates = slices.DeleteFunc(list.ResourceTemplates, func(r *mcp.ResourceTemplate) bool {
			return !info.maySee(r.URITemplate)
		})
	}
}

// holdFirstChange keeps the first load from being announced as a change, since lists wait for it.
func (s *Server) holdFirstChange(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if strings.HasSuffix(method, "/list_changed") && !s.announcesChanges.Load() {
			return nil, nil
		}
		return next(ctx, method, req)
	}
}
