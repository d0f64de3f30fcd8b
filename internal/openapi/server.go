package openapi

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

// Server returns the document's first usable server. The URL has no host when it is
// relative and the document did not come from one.
func (d *Document) Server() *url.URL {
	if d.edition == swagger2 {
		return d.swaggerServer()
	}
	if server := d.firstServer(d.root.root.Get("servers")); server != nil {
		return server
	}
	return d.absolute(&url.URL{Path: "/"})
}

// Server returns the server that the operation names for itself, or nil.
func (o *Operation) Server() *url.URL {
	d := o.file.document
	if server := d.firstServer(o.node.Get("servers")); server != nil {
		return server
	}
	return d.firstServer(o.item.node.Get("servers"))
}

// swaggerServer joins Swagger 2.0's schemes, host and basePath.
func (d *Document) swaggerServer() *url.URL {
	root := d.root.root
	server := &url.URL{
		Host: root.Get("host").Text(),
		Path: "/" + strings.TrimPrefix(root.Get("basePath").Text(), "/"),
	}
	if server.Host == "" {
		return d.absolute(server)
	}
	// Against the specification, many a host holds a scheme or a path.
	if _, rest, ok := strings.Cut(server.Host, "://"); ok {
		server.Host = rest
	}
	if host, prefix, ok := strings.Cut(server.Host, "/"); ok {
		server.Host = host
		server.Path = path.Join("/", prefix, server.Path)
	}
	schemes := root.Get("schemes").Texts()
	listsOnlyHTTP := slices.Contains(schemes, "http") && !slices.Contains(schemes, "https")
	cameOverHTTP := d.source.URL.Scheme == "http" && d.source.URL.Host == server.Host
	server.Scheme = "https"
	if listsOnlyHTTP || cameOverHTTP {
		server.Scheme = "http"
	}
	return server
}

// firstServer returns the first of a list that is a relative, http or https URL, or nil.
func (d *Document) firstServer(servers *jsontree.Node) *url.URL {
	for _, item := range servers.Items() {
		text, ok := withDefaults(item.Value)
		if !ok {
			continue
		}
		server, err := url.Parse(text)
		if err != nil {
			continue
		}
		if server.Scheme == "" || server.Scheme == "http" || server.Scheme == "https" {
			return d.absolute(server)
		}
	}
	return nil
}

// withDefaults returns a server's URL with each variable at its default. It reports
// false if a variable has none, or if the URL grows too long.
func withDefaults(server *jsontree.Node) (string, bool) {
	var text strings.Builder
	for _, part := range route.Parts(server.Get("url").Text()) {
		piece := part.Text
		if part.Placeholder {
			value := server.Get("variables", part.Text, "default")
			if value == nil {
				return "", false
			}
			piece = value.Text()
		}
		text.WriteString(piece)
		if text.Len() > longestURL {
			return "", false
		}
	}
	if text.Len() == 0 {
		return "/", true
	}
	return text.String(), true
}

// absolute resolves a server against the URL that the document came from, whose credentials and query it does not keep.
func (d *Document) absolute(server *url.URL) *url.URL {
	switch {
	case d.source.URL.Host != "":
		server = d.source.URL.ResolveReference(server)
		server.User = nil
		server.RawQuery = ""
	case server.Host != "" && server.Scheme == "":
		server.Scheme = "https"
	}
	return server
}
