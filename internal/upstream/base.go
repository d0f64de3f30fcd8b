package upstream

import (
	"net/url"
	"path"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// URL returns where a request goes, without credentials.
func (c *Client) URL(r *request.Request) *url.URL {
	base := c.baseFor(r.Tool.Operation)
	escaped := strings.TrimRight(base.EscapedPath(), "/") + r.Path
	unescaped, _ := url.PathUnescape(escaped) // Both parts are validly escaped.
	return &url.URL{
		Scheme:   base.Scheme,
		Host:     base.Host,
		Path:     unescaped,
		RawPath:  escaped,
		RawQuery: strings.Trim(base.RawQuery+"&"+r.Query, "&"),
	}
}

// baseFor returns where an operation is served.
// A server of its own counts, unless that would move a configured API to an origin that is not trusted.
func (c *Client) baseFor(op *openapi.Operation) *url.URL {
	own := op.Server()
	if own == nil || *own == *c.server {
		return c.base
	}
	if own.Host == "" || own.Host == c.server.Host {
		moved := *c.base
		moved.Path = rebase(own.Path, c.server.Path, c.base.Path)
		moved.RawPath = ""
		return &moved
	}
	if c.trusts(own) || c.profile.API.URL == "" {
		return own
	}
	return c.base
}

// rebase returns the path of an operation's own server, changed as the base URL changes the document's server.
// With the server /v1 and the base /proxy/v1, the own path /v1/files becomes /proxy/v1/files, and /v2 becomes /proxy/v2.
func rebase(own, server, base string) string {
	own = path.Join("/", own)
	server = path.Join("/", server)
	base = strings.TrimRight(base, "/")
	rest, isBelowServer := strings.CutPrefix(own+"/", strings.TrimSuffix(server, "/")+"/")
	if isBelowServer && base != "" {
		return base + "/" + rest
	}
	if prefix, ok := strings.CutSuffix(base, server); ok {
		return prefix + own
	}
	return own
}
