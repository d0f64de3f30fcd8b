// Package upstream talks to the API: it reads the document, sends requests, follows redirects and bounds replies.
//
// Credentials go only to the configured origins, and a write is sent again only where the API asks for
// that: by a 307 or 308, or by the first challenge of a digest scheme. What a request may say is not judged
// here: the gates do that before, and are asked again for each redirect.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

// Options are what a [Client] needs besides its profile.
type Options struct {
	// Handler, unless it is nil, is the API, and is called in place of the network.
	Handler http.Handler
	// Guarded carries the requests that a redirect sends to another origin.
	Guarded http.RoundTripper
	// Tokens keeps tokens across reloads. With nil they last only as long as the client.
	Tokens *credential.Cache
}

// Client calls one profile's API. After [Client.Bind] it is safe for concurrent use.
type Client struct {
	profile     *profile.Profile
	credentials *credential.Provider
	userAgent   string

	network     *Network
	transport   http.RoundTripper // to the trusted origins: the network, or the handler
	guarded     http.RoundTripper // to any other
	isInProcess bool

	base    *url.URL // nil if neither the profile nor the document gives one
	server  *url.URL // the document's own
	trusted map[origin.Origin]bool
}

// NewClient returns the client for a profile. It connects when it is first used.
func NewClient(p *profile.Profile, options Options) (*Client, error) {
	network, err := NewNetwork(&p.API)
	if err != nil {
		return nil, err
	}
	c := &Client{
		profile:   p,
		userAgent: "toolgate/" + version.String(),
		network:   network,
		transport: network,
		guarded:   options.Guarded,
		trusted:   map[origin.Origin]bool{},
	}
	if options.Handler != nil {
		c.transport = inProcess{options.Handler}
		c.isInProcess = true
	}
	c.credentials, err = credential.NewProvider(p, credential.Options{
		Cache:   options.Tokens,
		API:     c.transport,
		Network: network,
	})
	if err != nil {
		return nil, err
	}
	for _, listed := range p.API.Origins {
		if u, ok := origin.Parse(listed); ok {
			c.trusted[origin.Of(u)] = true
		}
	}
	if base, ok := origin.Parse(p.API.URL); ok {
		base.User = nil // The credentials carry it.
		c.trustBase(base)
	}
	return c, nil
}

// trustBase makes base the base URL, and lets its origin get the credentials.
func (c *Client) trustBase(base *url.URL) {
	c.base = base
	c.trusted[origin.Of(base)] = true
	c.credentials.SetBase(base)
}

func (c *Client) trusts(u *url.URL) bool { return c.trusted[origin.Of(u)] }

// Close drops the idle connections.
func (c *Client) Close() { c.network.CloseIdleConnections() }

// Bind takes the servers and security schemes from the document.
func (c *Client) Bind(document *openapi.Document) error {
	c.server = document.Server()
	switch {
	case c.base != nil:
	case c.isInProcess:
		c.trustBase(inProcessBase(c.server))
	case c.server.Host == "":
	case c.trusts(c.server) || c.documentVouchesFor(c.server):
		c.trustBase(c.server)
	default:
		c.base = c.server
	}
	return c.credentials.Bind(document.Schemes())
}

// documentVouchesFor reports whether the document's word is enough to send credentials to a server.
// A file is the operator's own word. A fetched document can change, so it vouches only for its own origin.
func (c *Client) documentVouchesFor(server *url.URL) bool {
	spec := string(c.profile.API.Spec)
	if !origin.IsURL(spec) {
		return true
	}
	u, ok := origin.Parse(spec)
	return ok && origin.Same(u, server)
}

// Unreachable returns why no call can be made, or nil.
func (c *Client) Unreachable() error {
	if c.base == nil {
		return errors.New("the document does not say where the API is; the operator must give --base-url or api.url")
	}
	if !c.trusts(c.base) && c.credentials.HasCredentials() {
		return fmt.Errorf("credentials are not sent to %s on a fetched document's word alone; "+
			"the operator must give it as --base-url or api.url", c.base.Host)
	}
	return nil
}

// Note returns what the operator should know about the base URL, or "".
func (c *Client) Note() string {
	hasPath := func(u *url.URL) bool { return strings.Trim(u.Path, "/") != "" }
	if c.profile.API.URL == "" || hasPath(c.base) || !hasPath(c.server) {
		return ""
	}
	return fmt.Sprintf("the base URL has no path, while the document's server has %s; add it if calls answer 404",
		c.server.EscapedPath())
}

// Secrets returns every credential that the profile holds.
func (c *Client) Secrets() []string { return c.credentials.Secrets() }

// Authorize returns the credentials for a caller's use of an operation.
func (c *Client) Authorize(
	ctx context.Context, op *openapi.Operation, caller credential.Identity,
) (*credential.Credentials, error) {
	return c.credentials.For(ctx, op, caller)
}
