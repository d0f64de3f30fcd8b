package gateway

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/toolgate-mcp/toolgate/internal/access"
	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/schema"
	"github.com/toolgate-mcp/toolgate/internal/tool"
)

// Resource is a read operation at a URI, or at each URI of a template.
type Resource struct {
	*Tool
	URI string

	template *uritemplate.Template
}

// IsTemplate reports whether the URI has placeholders.
func (r *Resource) IsTemplate() bool { return len(r.template.Varnames()) > 0 }

// IsFor reports whether a caller may read the resource.
func (r *Resource) IsFor(c *access.Caller) bool { return mayUse(c, r.Tool.Tool) }

func (g *Gateway) addResources(a *API) error {
	for i, t := range a.Set.Resources {
		if t == nil || !g.isSelected(t) {
			continue
		}
		if err := g.addResource(a, &a.Profile.Resources[i], t); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gateway) addResource(a *API, entry *profile.Resource, t *tool.Tool) error {
	template, err := uritemplate.New(entry.URI)
	if err != nil {
		return fmt.Errorf("%s: the uri is no RFC 6570 template: %w; "+
			"name placeholders in letters, digits and _, with rename if need be", entry.At, err)
	}
	if slices.ContainsFunc(g.Resources, func(r *Resource) bool { return r.URI == entry.URI }) {
		return fmt.Errorf("%s: another resource has the uri %s; change one", entry.At, entry.URI)
	}
	served, err := a.newTool(t)
	if err != nil {
		return err
	}
	g.Resources = append(g.Resources, &Resource{Tool: served, URI: entry.URI, template: template})
	return nil
}

// Read reads a resource at one of its URIs, through the same gates and cleaning as a call.
func (g *Gateway) Read(ctx context.Context, caller *access.Caller, resource *Resource, uri string) Result {
	x := g.newExchange(&Call{Caller: caller, Name: resource.Name})
	return x.supervise(ctx, func(ctx context.Context) Result {
		if !resource.IsFor(caller) {
			return x.fail(g.unknownTool(caller, uri))
		}
		arguments, err := resource.arguments(uri)
		if err != nil {
			return x.fail(err)
		}
		invocation := x.Invoke(ctx, resource.Tool, arguments)
		return x.Present(ctx, invocation, view{})
	})
}

// arguments reads the placeholders' values out of a URI.
func (r *Resource) arguments(uri string) (*jsontree.Node, error) {
	values := r.template.Match(uri)
	if values == nil {
		values = r.matchQueryInAnyOrder(uri)
	}
	if values == nil && r.IsTemplate() {
		return nil, fmt.Errorf("the URI does not fit %s; give only its placeholders", r.URI)
	}
	arguments := jsontree.NewObject()
	for _, name := range r.template.Varnames() {
		texts := values.Get(name).V
		if len(texts) > 0 {
			arguments.Set(name, r.argumentValue(name, strings.Join(texts, ",")))
		}
	}
	return arguments, nil
}

func (r *Resource) argumentValue(name, text string) *jsontree.Node {
	argument := r.Argument(name)
	if argument != nil && argument.Schema.Simplified().Is(schema.Array) {
		return jsontree.NewTexts(strings.Split(text, ","))
	}
	return jsontree.NewString(text)
}

// matchQueryInAnyOrder matches a template that ends in {?a,b} against a URI whose query has
// another order. It returns nil if the URI does not fit.
func (r *Resource) matchQueryInAnyOrder(uri string) uritemplate.Values {
	pathTemplate, _, takesQuery := strings.Cut(r.URI, "{?")
	if !takesQuery {
		return nil
	}
	path, rawQuery, _ := strings.Cut(uri, "?")
	values := uritemplate.MustNew(pathTemplate).Match(path)
	query, err := url.ParseQuery(rawQuery)
	if err != nil || values == nil {
		return nil
	}
	for name, texts := range query {
		isPlaceholder := slices.Contains(r.template.Varnames(), name)
		isInPath := values.Get(name).Valid()
		if !isPlaceholder || isInPath {
			return nil
		}
		values.Set(name, uritemplate.List(texts...))
	}
	return values
}
