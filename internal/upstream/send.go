package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/request"
)

// Call is a request that has passed the gates.
type Call struct {
	Request     *request.Request
	Payload     *request.Payload // nil for no body
	Credentials *Credentials
	// Redirect judges a redirect to a trusted origin, whose routes start at the path base.
	Redirect func(method string, target *url.URL, base string) error
	// Leaks reports whether text holds a credential.
	Leaks func([]byte) bool
	// Progress, if set, hears how much of an upload has left.
	Progress func(done, total int64)
}

// Failure is a call that got no reply.
type Failure struct {
	Cause error
	// MayHaveArrived says that the API may have acted on the request.
	MayHaveArrived bool
}

func (f *Failure) Error() string { return f.Cause.Error() }
func (f *Failure) Unwrap() error { return f.Cause }

// URL returns where a request goes, without credentials.
func (c *Client) URL(r *request.Request) *url.URL {
	base := c.baseFor(r.Tool.Operation)
	target := &url.URL{Scheme: base.Scheme, Host: base.Host, RawPath: strings.TrimRight(base.EscapedPath(), "/") + r.Path}
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts are validly escaped
	target.RawQuery = strings.Trim(base.RawQuery+"&"+r.Query, "&")
	return target
}

// hop is one request of a call.
type hop struct {
	method  string
	target  *url.URL
	hasBody bool
	// astray says that a redirect has left the trusted origins. It never earns the credentials back.
	astray bool
}

// First returns the request that starts a call.
func (c *Client) First(ctx context.Context, call *Call) *http.Request {
	return c.build(ctx, call, c.firstHop(call))
}

func (c *Client) firstHop(call *Call) hop {
	return hop{method: call.Request.Tool.Operation.Method, target: c.URL(call.Request), hasBody: call.Payload != nil}
}

func (c *Client) build(ctx context.Context, call *Call, h hop) *http.Request {
	t, target := call.Request.Tool, *h.target
	r := (&http.Request{Method: h.method, URL: &target, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{
		"Accept": {t.Replies().Accept}, "Accept-Encoding": {"gzip"}, "User-Agent": {c.userAgent},
	}}).WithContext(ctx)
	if !h.astray {
		maps.Copy(r.Header, call.Request.Header)
	}
	if !h.astray && (!c.hasCredentials() || c.trusted[originOf(&target)]) {
		call.Credentials.addTo(r)
	}
	if h.hasBody {
		r.Header.Set("Content-Type", call.Payload.ContentType)
	}
	if h.hasBody && call.Payload.Length > 0 {
		r.GetBody = func() (io.ReadCloser, error) {
			body := call.Payload.Reader()
			if call.Progress != nil && call.Payload.Files != nil {
				body = Counting(body, call.Payload.Length, call.Progress)
			}
			return io.NopCloser(body), nil
		}
		r.Body, _ = r.GetBody()
		r.ContentLength = call.Payload.Length
	}
	if !t.Hints.ReadOnly {
		forbidReplay(r)
	}
	return r
}

// forbidReplay stops net/http from sending a write again when a reused connection fails,
// which it does for one with an idempotency key, and for the safe methods.
func forbidReplay(r *http.Request) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := r.Header[name]; ok {
			delete(r.Header, name)
			r.Header[strings.ToLower(name)] = values
		}
	}
	if r.Method == "GET" || r.Method == "HEAD" || r.Method == "OPTIONS" || r.Method == "TRACE" {
		r.GetBody, r.Body = nil, cmp.Or(r.Body, io.NopCloser(strings.NewReader("")))
	}
}

// Send makes a call and returns its last reply, which the caller closes. Its error is a [*Failure].
func (c *Client) Send(ctx context.Context, call *Call, held *Budget) (*Response, error) {
	t := call.Request.Tool
	isRead := t.Hints.ReadOnly && t.Operation.IsRead()
	var connected atomic.Bool
	if c.transport == c.network && !t.Hints.ReadOnly {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	} else {
		connected.Store(!t.Hints.ReadOnly)
	}
	h, redirects, retried := c.firstHop(call), 0, false
	for {
		transport := c.transport
		if h.astray {
			transport = c.guarded
		}
		reply, err := transport.RoundTrip(c.build(ctx, call, h))
		if err != nil && h.astray {
			return nil, &Failure{Cause: cmp.Or(context.Cause(ctx), fmt.Errorf("the API redirected to another origin: %w", err))}
		} else if err != nil {
			return nil, &Failure{cmp.Or(context.Cause(ctx), fmt.Errorf("the API at %s did not answer: %w; if that lasts, the operator should check its URL", h.target.Host, err)), connected.Load()}
		}
		if reply.StatusCode == http.StatusUnauthorized && call.Credentials.refused != nil {
			call.Credentials.refused()
		}
		if wait, ok := shortWait(reply); ok && isRead && !retried {
			discard(reply)
			select {
			case <-ctx.Done():
				return nil, &Failure{Cause: context.Cause(ctx)}
			case <-time.After(wait):
			}
			retried = true
			continue
		}
		next, isRedirect, unfollowed := c.follow(call, h, reply, redirects)
		if !isRedirect || unfollowed != nil {
			response := newResponse(ctx, reply, h.method, unfollowed, c.profile.Limits.ReplyBytes, held)
			response.FollowsWrite = !t.Hints.ReadOnly && h.method != t.Operation.Method
			return response, nil
		}
		discard(reply)
		h, redirects = next, redirects+1
	}
}

// discard closes a reply without waiting for a body that may never end.
func discard(reply *http.Response) { _ = reply.Body.Close() }

func shortWait(reply *http.Response) (time.Duration, bool) {
	const longest = 3 * time.Second
	if reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 16); err == nil {
		return time.Duration(seconds) * time.Second, time.Duration(seconds)*time.Second <= longest
	}
	at, err := http.ParseTime(value)
	return time.Until(at), err == nil && time.Until(at) <= longest
}

// follow returns the hop that a redirect asks for, or why it is not taken.
func (c *Client) follow(call *Call, h hop, reply *http.Response, count int) (next hop, isRedirect bool, unfollowed error) {
	status, location := reply.StatusCode, reply.Header.Get("Location")
	if location == "" || status != 301 && status != 302 && status != 303 && status != 307 && status != 308 {
		return h, false, nil
	}
	target, err := h.target.Parse(location)
	if err != nil || target.Host == "" || target.User != nil || target.Scheme != "http" && target.Scheme != "https" {
		return h, true, errors.New("its Location is not a plain http or https URL")
	}
	target.Fragment, target.RawQuery = "", strings.ReplaceAll(call.Credentials.withoutQuery(target.RawQuery), " ", "%20")
	next = hop{method: h.method, target: target, hasBody: h.hasBody}
	if status == http.StatusSeeOther && h.method != "HEAD" {
		next.method, next.hasBody = "GET", false
	}
	base := c.baseFor(call.Request.Tool.Operation)
	isHome := c.trusted[originOf(target)] || originOf(target) == originOf(base)
	next.astray = h.astray || !isHome
	onlyReads := h.method == "GET" || h.method == "HEAD" || h.method == "QUERY"
	switch limit := c.profile.Limits.Redirects; {
	case count >= limit:
		return h, true, fmt.Errorf("there were more than %d redirects (limits.redirects)", limit)
	case status < http.StatusSeeOther && !onlyReads:
		return h, true, errors.New("it does not say whether the write was done, so look before you repeat it; the operator should check the base URL")
	case next.astray && (!call.Request.Tool.Hints.ReadOnly || next.hasBody || next.method != "GET" && next.method != "HEAD"):
		return h, true, errors.New("it leads to another origin, where only a read is followed; the operator can list that origin in api.origins")
	case next.astray && call.Leaks([]byte(target.String())):
		return h, true, errors.New("it would carry a credential to another origin")
	case isHome:
		return next, true, call.Redirect(next.method, target, base.EscapedPath())
	}
	return next, true, nil
}

// Counting returns a reader that reports how much of total has been read.
func Counting(r io.Reader, total int64, progress func(done, total int64)) io.Reader {
	return &counter{Reader: r, total: total, progress: progress}
}

type counter struct {
	io.Reader
	done, total int64
	progress    func(done, total int64)
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.done += int64(n)
	c.progress(c.done, c.total)
	return n, err
}
