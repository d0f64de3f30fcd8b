package serve

import (
	"context"
	"net/http"
	"reflect"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate-mcp/toolgate/internal/gateway"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// catalog is a gateway's resources and prompts as clients see them listed, by URI or by name.
type catalog struct {
	resources map[string]*mcp.Resource
	templates map[string]*mcp.ResourceTemplate
	prompts   map[string]*mcp.Prompt
}

func catalogOf(g *gateway.Gateway) catalog {
	c := catalog{
		resources: map[string]*mcp.Resource{},
		templates: map[string]*mcp.ResourceTemplate{},
		prompts:   map[string]*mcp.Prompt{},
	}
	for _, r := range g.Resources {
		c.addResource(r)
	}
	for name, prompt := range promptsOf(g) {
		listed := &mcp.Prompt{Name: name, Title: prompt.Title, Description: prompt.Description}
		for _, a := range prompt.Arguments {
			argument := &mcp.PromptArgument{Name: a.Name, Description: a.Description, Required: a.Required}
			listed.Arguments = append(listed.Arguments, argument)
		}
		c.prompts[name] = listed
	}
	return c
}

func (c catalog) addResource(r *gateway.Resource) {
	const mediaType = "text/plain"
	if r.IsTemplate() {
		c.templates[r.URI] = &mcp.ResourceTemplate{
			URITemplate: r.URI,
			Name:        r.Name,
			Title:       r.Entry.Title,
			Description: r.Listing().Description,
			MIMEType:    mediaType,
		}
		return
	}
	c.resources[r.URI] = &mcp.Resource{
		URI:         r.URI,
		Name:        r.Name,
		Title:       r.Entry.Title,
		Description: r.Listing().Description,
		MIMEType:    mediaType,
	}
}

// promptsOf returns a gateway's prompts by their names, which have their profile's prefix.
func promptsOf(g *gateway.Gateway) map[string]profile.Prompt {
	prompts := map[string]profile.Prompt{}
	for _, api := range g.APIs {
		for _, prompt := range api.Profile.Prompts {
			prompt.Name = api.Profile.Prefix + prompt.Name
			prompts[prompt.Name] = prompt
		}
	}
	return prompts
}

// replace brings a server from an old catalog to this one. The SDK announces whatever is added or removed, so
// an entry that is listed as before is left alone. Its handler finds it in the gateway of each request.
func (c catalog) replace(old catalog, server *mcp.Server, infoOf infoSource) {
	for _, uri := range changedKeys(old.resources, c.resources) {
		server.AddResource(c.resources[uri], resourceHandler(uri, infoOf))
	}
	for _, uri := range changedKeys(old.templates, c.templates) {
		server.AddResourceTemplate(c.templates[uri], resourceHandler(uri, infoOf))
	}
	for _, name := range changedKeys(old.prompts, c.prompts) {
		server.AddPrompt(c.prompts[name], promptHandler(infoOf))
	}
	server.RemoveResources(removedKeys(old.resources, c.resources)...)
	server.RemoveResourceTemplates(removedKeys(old.templates, c.templates)...)
	server.RemovePrompts(removedKeys(old.prompts, c.prompts)...)
}

// changedKeys returns the keys whose entries are new or different.
func changedKeys[T any](before, after map[string]*T) []string {
	var keys []string
	for key, entry := range after {
		if !reflect.DeepEqual(before[key], entry) {
			keys = append(keys, key)
		}
	}
	return keys
}

func removedKeys[T any](before, after map[string]*T) []string {
	var keys []string
	for key := range before {
		if after[key] == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// findResource returns the resource that is listed under a URI or a template, or nil.
func findResource(g *gateway.Gateway, listedURI string) *gateway.Resource {
	for _, r := range slices.Backward(g.Resources) { // the catalog has the last of a URI too
		if r.URI == listedURI {
			return r
		}
	}
	return nil
}

func (info requestInfo) maySee(listedURI string) bool {
	resource := findResource(info.gateway, listedURI)
	return resource != nil && resource.IsFor(info.caller)
}

func resourceHandler(listedURI string, infoOf infoSource) mcp.ResourceHandler {
	return func(ctx context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return readResource(ctx, infoOf(ctx, req), listedURI, req.Params.URI)
	}
}

func readResource(ctx context.Context, info requestInfo, listedURI, uri string) (*mcp.ReadResourceResult, error) {
	resource := findResource(info.gateway, listedURI)
	if resource == nil {
		return nil, mcp.ResourceNotFoundError(uri)
	}
	// A resource that is not the caller's goes to the gateway too, which refuses it on the record.
	result := info.gateway.Read(ctx, info.caller, resource, uri)
	switch {
	case !resource.IsFor(info.caller) || result.Status == http.StatusNotFound:
		return nil, mcp.ResourceNotFoundError(uri)
	case result.IsError && result.Status == 0:
		return nil, rpcError(jsonrpc.CodeInvalidParams, result.Text)
	case result.IsError:
		return nil, rpcError(jsonrpc.CodeInternalError, result.Text)
	}
	contents := &mcp.ResourceContents{URI: uri, Text: result.Text}
	if result.Image != nil {
		contents = &mcp.ResourceContents{URI: uri, MIMEType: result.ImageType, Blob: result.Image}
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}

func promptHandler(infoOf infoSource) mcp.PromptHandler {
	return func(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		prompt, ok := promptsOf(infoOf(ctx, req).gateway)[req.Params.Name]
		if !ok {
			return nil, rpcError(jsonrpc.CodeInvalidParams, "the prompts have just changed; list them again")
		}
		text, err := prompt.Fill(req.Params.Arguments)
		if err != nil {
			return nil, rpcError(jsonrpc.CodeInvalidParams, err.Error())
		}
		message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: text}}
		return &mcp.GetPromptResult{Description: prompt.Description, Messages: []*mcp.PromptMessage{message}}, nil
	}
}
