package upstream

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/media"
)

// hop is one request of a call: the first, or one that a redirect asks for.
type hop struct {
	method  string
	target  *url.URL
	hasBody bool
	// isWrite says that the request may change something, whatever its method.
	isWrite bool
	// isForeign says that a redirect has left the trusted origins. No later hop gets the credentials.
	isForeign bool
}

// First returns the request that starts a call.
func (c *Client) First(ctx context.Context, call *Call) *http.Request {
	return c.build(ctx, call, c.firstHop(call))
}

func (c *Client) firstHop(call *Call) hop {
	tool := call.Request.Tool
	return hop{
		method:  tool.Operation.Method,
		target:  c.URL(call.Request),
		hasBody: call.Payload != nil,
		isWrite: !tool.Hints.ReadOnly,
	}
}

// carriesCredentials reports whether a hop gets the profile's headers and credentials.
// A profile with no secrets can send its headers wherever the document puts an operation.
func (c *Client) carriesCredentials(h hop) bool {
	return !h.isForeign && (c.trusts(h.target) || !c.credentials.HasCredentials())
}

// newRequest returns a request with the headers that every request has. It does not share the URL.
func (c *Client) newRequest(ctx context.Context, method string, target url.URL, accept string) *http.Request {
	r := &http.Request{
		Method:     method,
		URL:        &target,
		Proto:      "HTTP/1.1",
		ProtoMajor: 1,
		ProtoMinor: 1,
		Header: http.Header{
			"Accept":          {accept},
			"Accept-Encoding": {"gzip"},
			"User-Agent":      {c.userAgent},
		},
	}
	return r.WithContext(ctx)
}

// build makes a hop's request. The credentials go in after the call's own headers, so that those replace none.
func (c *Client) build(ctx context.Context, call *Call, h hop) *http.Request {
	r := c.newRequest(ctx, h.method, *h.target, call.Request.Tool.Replies().Accept)
	if h.hasBody && call.Payload.Length > 0 {
		r.ContentLength = call.Payload.Length
		r.Body = call.openBody()
		r.GetBody = func() (io.ReadCloser, error) { return call.openBody(), nil }
	}
	if !h.isForeign {
		maps.Copy(r.Header, call.Request.Header)
	}
	if c.carriesCredentials(h) {
		call.Credentials.AddTo(r)
	}
	if h.hasBody {
		r.Header.Set("Content-Type", contentType(call.Payload.ContentType, c.profile.API.Headers["content-type"]))
	}
	return r
}

func (call *Call) openBody() io.ReadCloser {
	body := call.Payload.Reader()
	if call.Progress != nil && call.Payload.Files != nil {
		body = files.Counting(body, call.Payload.Length, call.Progress)
	}
	return io.NopCloser(body)
}

// contentType chooses between a body's own type and the one in api.headers. The profile's is sent where it only
// says more about the body: a kind of JSON for plain JSON, or the same type with parameters. It never
// relabels a form or a patch, which the API would then read wrongly.
func contentType(own, configured string) string {
	essence := media.Essence(own)
	isKindOfJSON := essence == media.JSON && media.IsJSON(configured)
	// A multipart body's own type holds its boundary.
	isSameType := essence == media.Essence(configured) && !strings.HasPrefix(essence, "multipart/")
	if configured != "" && (isKindOfJSON || isSameType) {
		return configured
	}
	return own
}
