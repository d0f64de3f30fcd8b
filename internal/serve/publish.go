package serve

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
)

// placeholderTool is the one tool that the SDK holds. Each caller has a list of their own, so the
// middleware fills the list in and routes every call here. Adding it anew announces a change.
const placeholderTool = "any"

// publish makes a gateway the one that is served. The SDK tells clients of the lists that have changed.
func (s *Server) publish(g *gateway.Gateway) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	old := s.gateway.Load()
	if old == nil {
		// Requests wait for the first gateway, so the SDK must hold everything before they see it.
		s.addPlaceholder()
		s.publishCatalog(g)
		s.gateway.Store(g)
		return
	}
	defer old.Close()
	// A later gateway is stored first, so that a client which lists on a notification gets the new version.
	s.announcesChanges.Store(true)
	s.gateway.Store(g)
	if !reflect.DeepEqual(allTools(old), allTools(g)) {
		s.addPlaceholder()
	}
	s.publishCatalog(g)
}

func (s *Server) addPlaceholder() {
	placeholder := &mcp.Tool{Name: placeholderTool, InputSchema: json.RawMessage(`{"type":"object"}`)}
	s.sdk.AddTool(placeholder, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return callTool(ctx, infoFromMiddleware(ctx, req), req)
	})
}

func (s *Server) publishCatalog(g *gateway.Gateway) {
	next := catalogOf(g)
	next.replace(s.published, s.sdk, infoFromMiddleware)
	s.published = next
}

// AddTo adds a gateway's tools, resources and prompts to someone else's server, which decides who may call.
func AddTo(server *mcp.Server, g *gateway.Gateway) {
	infoOf := func(_ context.Context, req mcp.Request) requestInfo {
		return requestInfo{gateway: g, caller: hostsCaller(req)}
	}
	for _, t := range allTools(g) {
		server.AddTool(t, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			info := infoOf(ctx, req)
			info.tool = t.Name
			return callTool(ctx, info, req)
		})
	}
	catalogOf(g).replace(catalog{}, server, infoOf)
}

// hostsCaller returns the caller of a request that someone else's server has let in. It has every right.
func hostsCaller(req mcp.Request) *access.Caller {
	caller := access.Local()
	extra := req.GetExtra()
	if extra == nil || extra.Header == nil {
		return caller
	}
	caller.Remote = true
	caller.Header = extra.Header
	if extra.TokenInfo != nil && extra.TokenInfo.UserID != "" {
		caller.ID = "user:" + extra.TokenInfo.UserID
		return caller
	}
	caller.ID = "session:" + req.GetSession().ID()
	caller.IsSession = true
	return caller
}

func allTools(g *gateway.Gateway) []*mcp.Tool { return sdkTools(g.List(access.Local())) }

func sdkTools(listings []gateway.Listing) []*mcp.Tool {
	tools := make([]*mcp.Tool, len(listings))
	for i := range listings {
		tools[i] = sdkTool(&listings[i])
	}
	return tools
}

func sdkTool(l *gateway.Listing) *mcp.Tool {
	t := &mcp.Tool{
		Name:        l.Name,
		Title:       l.Title,
		Description: l.Description,
		InputSchema: json.RawMessage(l.InputSchema),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:   l.Hints.ReadOnly,
			IdempotentHint: l.Hints.Idempotent,
			OpenWorldHint:  l.Hints.OpenWorld,
		},
	}
	if !l.Hints.ReadOnly { // the hint means nothing for a read
		t.Annotations.DestructiveHint = &l.Hints.Destructive
	}
	if l.OutputSchema != nil {
		t.OutputSchema = json.RawMessage(l.OutputSchema)
	}
	return t
}
