package upstream

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/request"
)

// longestWait is the longest Retry-After for which a read is held back and repeated.
const longestWait = 3 * time.Second

// Call is a request that has passed the gates.
type Call struct {
	Request *request.Request
	Payload *request.Payload // nil for no body
	// Credentials may be renewed by [Client.Send], which then adds to their Secrets.
	Credentials *credential.Credentials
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

// exchange is the requests and replies of one call.
type exchange struct {
	client *Client
	call   *Call
	hop    hop

	redirects int
	// A read is repeated once after a renewal, and once after a short wait.
	hasRenewed, hasWaited bool
	// hasWritten says that a write has been answered with a redirect, so the API may have acted on it.
	hasWritten bool

	// What the last reply is returned with.
	unfollowed error
	advice     string
}

// Send makes a call and returns its last reply, which the caller closes. Its error is a [*Failure].
func (c *Client) Send(ctx context.Context, call *Call) (*Response, error) {
	e := &exchange{client: c, call: call, hop: c.firstHop(call)}
	for {
		reply, err := e.roundTrip(ctx)
		if err != nil {
			return nil, err
		}
		wait, goesOn := e.next(ctx, reply)
		if !goesOn {
			response := newResponse(ctx, reply, e.hop.method, e.unfollowed, c.profile.Limits.ReplyBytes)
			response.FollowsWrite = e.hasWritten && !e.hop.isWrite
			response.Advice = e.advice
			return response, nil
		}
		_ = reply.Body.Close() // Unread, since it may never end.
		select {
		case <-ctx.Done():
			return nil, &Failure{Cause: context.Cause(ctx), MayHaveArrived: e.hasWritten}
		case <-time.After(wait):
		}
	}
}

// roundTrip sends the current hop.
func (e *exchange) roundTrip(ctx context.Context) (*http.Response, error) {
	transport := e.client.transport
	if e.hop.isForeign {
		transport = e.client.guarded
	}
	var guard *writeGuard
	if e.hop.isWrite {
		ctx, guard = guardWrite(ctx)
	}
	reply, err := transport.RoundTrip(e.client.build(ctx, e.call, e.hop))
	if err == nil {
		return reply, nil
	}

	failure := &Failure{MayHaveArrived: e.hasWritten}
	if e.hop.isWrite && (e.client.isInProcess || guard.connected.Load()) {
		failure.MayHaveArrived = true
	}
	switch {
	case ctx.Err() != nil:
		failure.Cause = context.Cause(ctx)
	case e.hop.isForeign:
		failure.Cause = fmt.Errorf("the API redirected to another origin: %w", err)
	default:
		failure.Cause = fmt.Errorf("the API at %s did not answer: %w; if that lasts, the operator should check its URL",
			e.hop.target.Host, err)
	}
	return nil, failure
}

// next decides whether another request follows a reply, and after how long. If one does, e.hop is that request.
func (e *exchange) next(ctx context.Context, reply *http.Response) (wait time.Duration, goesOn bool) {
	if e.client.carriesCredentials(e.hop) {
		e.call.Credentials.Observe(reply)
		if e.renew(ctx, reply) {
			return 0, true
		}
	}
	tool := e.call.Request.Tool
	if wait, ok := shortWait(reply); ok && !e.hasWaited && tool.Hints.ReadOnly && tool.Operation.IsRead() {
		e.hasWaited = true
		return wait, true
	}
	if !isRedirect(reply) {
		return 0, false
	}
	next, err := e.follow(reply)
	if err != nil {
		e.unfollowed = err
		return 0, false
	}
	e.hasWritten = e.hasWritten || e.hop.isWrite
	e.hop = next
	e.redirects++
	return 0, true
}

// renew renews the credentials if a reply refuses them, and reports whether the request is to be repeated.
func (e *exchange) renew(ctx context.Context, reply *http.Response) (repeat bool) {
	if e.hasRenewed {
		return false
	}
	isHandshake := e.call.Credentials.AwaitsChallenge()
	renewed, err := e.client.credentials.Renew(ctx, e.call.Credentials, reply)
	if err != nil {
		e.advice = "The credential could not be renewed: " + err.Error() + "."
		return false
	}
	e.hasRenewed = renewed
	if renewed && e.hop.isWrite && !isHandshake {
		e.advice = "The write was refused, and was not repeated. The credential has now been renewed, " +
			"so the call can be made again. If it is refused again, the cause is another."
		return false
	}
	return renewed
}

// shortWait returns how long a busy API asks us to wait, if that is short enough.
func shortWait(reply *http.Response) (wait time.Duration, ok bool) {
	if reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 16); err == nil {
		wait = time.Duration(seconds) * time.Second
		return wait, wait <= longestWait
	}
	if at, err := http.ParseTime(value); err == nil {
		wait = time.Until(at)
		return wait, wait <= longestWait
	}
	return 0, false
}
