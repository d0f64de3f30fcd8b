package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/origin"
)

const (
	longestDocumentFetch = time.Minute
	acceptDocument       = "application/json, application/yaml, */*;q=0.8"
)

// statusError is a reply that is not the file.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

// documentFetch gets one file of the document.
type documentFetch struct {
	reader *documentReader
	// wasAsked says that the document's own host has asked for credentials.
	wasAsked bool
	// credentials are nil until a request needs them. missing is why they have no token, or nil.
	credentials *credential.Credentials
	missing     error
	hasRenewed  bool
	redirects   int
}

// mayBeAsked reports whether a document's host gets the credentials only once it asks for them.
// That is so with no base URL, since the host may then not be the API's.
func (c *Client) mayBeAsked(document *url.URL) bool {
	return origin.IsWeb(document) && c.profile.API.URL == "" && c.credentials.HasCredentials()
}

// fetch gets a file of the document.
func (r *documentReader) fetch(ctx context.Context, u *url.URL) ([]byte, error) {
	limit := min(r.profile.API.Timeout, longestDocumentFetch)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than %s", limit))
	defer cancel()

	f := &documentFetch{reader: r, wasAsked: r.wasAsked}
	data, err := f.get(ctx, u)
	mayAsk := !r.wasAsked && origin.Same(u, r.root) && r.client.mayBeAsked(r.root)
	if mayAsk && f.asksForLogin(data, err) {
		r.bytesLeft.Add(int64(len(data)))
		f = &documentFetch{reader: r, wasAsked: true}
		data, err = f.get(ctx, u)
	}
	if f.missing != nil && f.asksForLogin(data, err) {
		return nil, fmt.Errorf("it needs a login: %w", f.missing)
	}
	return data, err
}

// asksForLogin reports whether the server refused the request, or redirected it to a web page in place of the file.
func (f *documentFetch) asksForLogin(data []byte, err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status == http.StatusUnauthorized || status == http.StatusForbidden
	}
	return f.redirects > 0 && bytes.HasPrefix(bytes.TrimSpace(data), []byte("<"))
}

// get follows redirects, and renews a refused token once.
func (f *documentFetch) get(ctx context.Context, u *url.URL) ([]byte, error) {
	isRoot := u == f.reader.root
	for {
		reply, err := f.roundTrip(ctx, u)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode == http.StatusOK {
			return f.readBody(ctx, reply)
		}
		_ = reply.Body.Close() // Unread, since it may never end.

		renewed, err := f.renew(ctx, u, reply)
		if err != nil {
			return nil, err
		}
		if renewed {
			continue
		}
		next, err := u.Parse(reply.Header.Get("Location"))
		if err != nil || !isRedirect(reply) || f.redirects >= f.reader.profile.Limits.Redirects {
			return nil, statusError(reply.StatusCode)
		}
		// The operator chose the document's URL, but the document chose those that it refers to.
		if !isRoot && !origin.Same(next, u) {
			return nil, statusError(reply.StatusCode)
		}
		u = next
		f.redirects++
	}
}

func (f *documentFetch) getsCredentials(u *url.URL) bool {
	return f.reader.client.trusts(u) || (f.wasAsked && origin.Same(u, f.reader.root))
}

func (f *documentFetch) roundTrip(ctx context.Context, u *url.URL) (*http.Response, error) {
	client := f.reader.client
	root := f.reader.root
	request := client.newRequest(ctx, http.MethodGet, *u, acceptDocument)
	if f.getsCredentials(u) {
		if err := f.addCredentials(ctx, request); err != nil {
			return nil, err
		}
	}
	if root.User != nil && origin.Same(u, root) {
		password, _ := root.User.Password()
		request.SetBasicAuth(root.User.Username(), password)
	}
	transport := client.guarded
	if client.trusts(u) || origin.Same(u, root) {
		transport = client.transport
	}
	reply, err := transport.RoundTrip(request)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return reply, err
}

func (f *documentFetch) addCredentials(ctx context.Context, request *http.Request) error {
	if f.credentials == nil {
		var err error
		f.credentials, f.missing, err = f.reader.client.credentials.ForDocument(ctx)
		if err != nil {
			return err
		}
	}
	f.credentials.AddTo(request)
	return nil
}

func (f *documentFetch) renew(ctx context.Context, u *url.URL, reply *http.Response) (renewed bool, err error) {
	if f.hasRenewed || !f.getsCredentials(u) {
		return false, nil
	}
	f.hasRenewed, err = f.reader.client.credentials.Renew(ctx, f.credentials, reply)
	return f.hasRenewed, err
}

func (f *documentFetch) readBody(ctx context.Context, reply *http.Response) ([]byte, error) {
	response := newResponse(ctx, reply, http.MethodGet, nil, 0)
	defer response.Close()
	return f.reader.readAll(response, response.Length)
}
