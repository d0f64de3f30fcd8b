package serve

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// anyTool is the one tool that the SDK holds. Each caller has a list of their own, so the
// middleware fills the list in and routes calls here. Adding it anew announces a change.
const anyTool = "any"

// published is what else the SDK's server holds.
type published struct {
	resources, templates, prompts []string
}

// publish makes a gateway the one that is served. The SDK tells clients of what changes.
func (s *Server) publish(g *gateway.Gateway) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	old := s.gateway.Load()
	if old != nil {
		defer old.Close()
		s.wasSeen.Store(true)
		s.gateway.Store(g) // first, so that a client which lists on a notification gets the new version
	}
	if old == nil || !reflect.DeepEqual(sdkTools(old.List(access.Local())), sdkTools(g.List(access.Local()))) {
		s.sdk.AddTool(&mcp.Tool{Name: anyTool, InputSchema: json.RawMessage(`{"type":"object"}`)}, handleCall)
	}
	var next published
	addOthers(s.sdk, g, &next, visitIn)
	gone := func(before, after []string) []string {
		kept := map[string]bool{}
		for _, name := range after {
			kept[name] = true
		}
		return slices.DeleteFunc(before, func(name string) bool { return kept[name] })
	}
	s.sdk.RemoveResources(gone(s.published.resources, next.resources)...)
	s.sdk.RemoveResourceTemplates(gone(s.published.templates, next.templates)...)
	s.sdk.RemovePrompts(gone(s.published.prompts, next.prompts)...)
	s.published = next
	s.gateway.Store(g)
}

// AddTo adds a gateway's tools, resources and prompts to someone else's server, which decides who may call.
func AddTo(server *mcp.Server, g *gateway.Gateway) {
	visitOf := func(_ context.Context, req mcp.Request) visit {
		caller := access.Local()
		if extra := req.GetExtra(); extra != nil && extra.Header != nil {
			caller.ID, caller.Remote, caller.Header = "session:"+req.GetSession().ID(), true, extra.Header
			if extra.TokenInfo != nil && extra.TokenInfo.UserID != "" {
				caller.ID = "user:" + extra.TokenInfo.UserID
			}
		}
		return visit{gateway: g, caller: caller}
	}
	for _, t := range sdkTools(g.List(access.Local())) {
		server.AddTool(t, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			v := visitOf(ctx, req)
			v.tool = t.Name
			return v.call(ctx, req)
		})
	}
	addOthers(server, g, &published{}, visitOf)
}

func sdkTools(listings []gateway.Listing) []*mcp.Tool {
	tools := make([]*mcp.Tool, len(listings))
	for i, l := range listings {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: l.Hints.ReadOnly, IdempotentHint: l.Hints.Idempotent, OpenWorldHint: l.Hints.OpenWorld}
		if !l.Hints.ReadOnly { // it means nothing for a read
			hints.DestructiveHint = &l.Hints.Destructive
		}
		tools[i] = &mcp.Tool{Name: l.Name, Title: l.Title, Description: l.Description, InputSchema: json.RawMessage(l.InputSchema), Annotations: hints}
		if l.OutputSchema != nil {
			tools[i].OutputSchema = json.RawMessage(l.OutputSchema)
		}
	}
	return tools
}

// addOthers adds the resources and the prompts.
func addOthers(server *mcp.Server, g *gateway.Gateway, added *published, visitOf func(context.Context, mcp.Request) visit) {
	for _, r := range g.Resources {
		read := func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return readResource(ctx, g, visitOf(ctx, req).caller, r, req.Params.URI)
		}
		if description := r.Listing().Description; r.IsTemplate() {
			server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: r.URI, Name: r.Name, Title: r.Entry.Title, Description: description, MIMEType: "text/plain"}, read)
			added.templates = append(added.templates, r.URI)
		} else {
			server.AddResource(&mcp.Resource{URI: r.URI, Name: r.Name, Title: r.Entry.Title, Description: description, MIMEType: "text/plain"}, read)
			added.resources = append(added.resources, r.URI)
		}
	}
	for _, a := range g.APIs {
		for _, prompt := range a.Profile.Prompts {
			prompt.Name = a.Profile.Prefix + prompt.Name
			addPrompt(server, prompt)
			added.prompts = append(added.prompts, prompt.Name)
		}
	}
}

func readResource(ctx context.Context, g *gateway.Gateway, caller *access.Caller, r *gateway.Resource, uri string) (*mcp.ReadResourceResult, error) {
	out := g.Read(ctx, caller, r, uri)
	switch {
	case !r.IsFor(caller) || out.Status == 404:
		return nil, mcp.ResourceNotFoundError(uri)
	case out.IsError && out.Status == 0:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: out.Text}
	case out.IsError:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: out.Text}
	case out.Image != nil:
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: out.ImageType, Blob: out.Image}}}, nil
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, Text: out.Text}}}, nil
}

func addPrompt(server *mcp.Server, prompt profile.Prompt) {
	listed := &mcp.Prompt{Name: prompt.Name, Title: prompt.Title, Description: prompt.Description}
	for _, a := range prompt.Arguments {
		listed.Arguments = append(listed.Arguments, &mcp.PromptArgument{Name: a.Name, Description: a.Description, Required: a.Required})
	}
	server.AddPrompt(listed, func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text, err := prompt.Fill(req.Params.Arguments)
		if err != nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
		}
		return &mcp.GetPromptResult{Description: prompt.Description, Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, nil
	})
}
