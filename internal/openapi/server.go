package openapi

import (
	"cmp"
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
	root := d.root.root
	if !d.swagger {
		return cmp.Or(d.firstServer(root.Get("servers")), d.absolute(&url.URL{Path: "/"}))
	}
	server := &url.URL{Host: root.Get("host").Text(), Path: "/" + strings.TrimPrefix(root.Get("basePath").Text(), "/")}
	if server.Host == "" {
		return d.absolute(server)
	}
	// Against the specification, many a host holds a scheme or a path.
	if _, rest, ok := strings.Cut(server.Host, "://"); ok {
		server.Host = rest
	}
	if host, prefix, ok := strings.Cut(server.Host, "/"); ok {
		server.Host, server.Path = host, path.Join("/", prefix, server.Path)
	}
	server.Scheme = "https"
	schemes := root.Get("schemes").Texts()
	cameOverHTTP := d.source.URL.Scheme == "http" && d.source.URL.Host == server.Host
	if slices.Contains(schemes, "http") && !slices.Contains(schemes, "https") || cameOverHTTP {
		server.Scheme = "http"
	}
	return server
}

// Server returns the server that the operation names for itself, or nil.
func (o *Operation) Server() *url.URL {
	d := o.file.document
	return cmp.Or(d.firstServer(o.node.Get("servers")), d.firstServer(o.item.Get("servers")))
}

func (d *Document) firstServer(servers *jsontree.Node) *url.URL {
	for _, item := range servers.Items() {
		var text strings.Builder
		for _, part := range route.Parts(item.Value.Get("url").Text()) {
			if text.Len() > longestURL {
				break
			}
			if !part.Placeholder {
				text.WriteString(part.Text)
			} else if value := item.Value.Get("variables", part.Text, "default"); value != nil {
				text.WriteString(value.Text())
			} else {
				text.WriteString("\x00") // no URL parses with it
			}
		}
		if server, err := url.Parse(cmp.Or(text.String(), "/")); err == nil && text.Len() <= longestURL &&
			(server.Scheme == "" || server.Scheme == "http" || server.Scheme == "https") {
			return d.absolute(server)
		}
	}
	return nil
}

func (d *Document) absolute(server *url.URL) *url.URL {
	switch {
	case d.source.URL.Host != "":
		server = d.source.URL.ResolveReference(server)
		server.User, server.RawQuery = nil, ""
	case server.Host != "" && server.Scheme == "":
		server.Scheme = "https"
	}
	return server
}
