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
	"github.com/toolgate-mcp/toolgate/internal/result"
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

func (g *Gateway) addResource(a *API, entry *profile.Resource, t *tool.Tool) error {
	template, err := uritemplate.New(entry.URI)
	if err != nil {
		return fmt.Errorf("%s: the uri is no RFC 6570 template: %w; name placeholders in letters, digits and _, with rename if need be", entry.At, err)
	} else if slices.ContainsFunc(g.Resources, func(r *Resource) bool { return r.URI == entry.URI }) {
		return fmt.Errorf("%s: another resource has the uri %s; change one", entry.At, entry.URI)
	}
	served, err := a.serve(t)
	g.Resources = append(g.Resources, &Resource{Tool: served, URI: entry.URI, template: template})
	return err
}

// Read reads a resource at one of its URIs, through the same gates and cleaning as a call.
func (g *Gateway) Read(ctx context.Context, caller *access.Caller, resource *Resource, uri string) Outcome {
	return g.perform(ctx, &Call{Caller: caller, Name: resource.Name}, func(ctx context.Context, r *run) (result.Result, error) {
		if !resource.IsFor(caller) {
			return result.Result{}, r.unknown(uri)
		}
		arguments, err := resource.arguments(uri)
		if err != nil {
			return result.Result{}, err
		}
		r.isIndirect = true
		return r.callAPI(ctx, resource.Tool, arguments)
	})
}

// arguments reads the placeholders' values out of a URI. A query's may come in any order.
func (r *Resource) arguments(uri string) (*jsontree.Node, error) {
	misfit := fmt.Errorf("the URI does not fit %s; give only its placeholders", r.URI)
	values := r.template.Match(uri)
	if head, _, takesQuery := strings.Cut(r.URI, "{?"); values == nil && takesQuery {
		start, rest, _ := strings.Cut(uri, "?")
		query, err := url.ParseQuery(rest)
		if values = uritemplate.MustNew(head).Match(start); err != nil || values == nil {
			return nil, misfit
		}
		for name, texts := range query {
			if !slices.Contains(r.template.Varnames(), name) || values.Get(name).Valid() {
				return nil, misfit
			}
			values.Set(name, uritemplate.List(texts...))
		}
	} else if values == nil && r.IsTemplate() {
		return nil, misfit
	}
	arguments := jsontree.NewObject()
	for _, name := range r.template.Varnames() {
		texts := values.Get(name).V
		if len(texts) == 0 {
			continue
		}
		value := jsontree.NewString(strings.Join(texts, ","))
		if a := r.Argument(name); a != nil && a.Schema.Simplified().Is(schema.Array) {
			value = jsontree.NewTexts(strings.Split(value.Text(), ","))
		}
		arguments.Set(name, value)
	}
	return arguments, nil
}
