package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Unavailable is a document that could not be fetched now, but may be later.
type Unavailable struct{ error }

func (u Unavailable) Unwrap() error { return u.error }

// documentReader reads a document, and the files that it refers to inside its folder or origin.
type documentReader struct {
	*Client
	ctx  context.Context
	root *url.URL
	left atomic.Int64 // of limits.document_bytes
}

// LoadDocument reads the profile's document with its overlays.
func (c *Client) LoadDocument(ctx context.Context) (*openapi.Document, error) {
	api := &c.profile.API
	spec := api.Spec
	if spec == "" && c.base != nil && api.SpecPath != "" {
		spec = profile.Path(c.base.JoinPath(api.SpecPath).String())
	}
	source := openapi.Source{Name: string(spec), MaxDepth: c.profile.Limits.Nesting}
	var err error
	switch {
	case spec == "":
		return nil, fmt.Errorf("no document is given; set %s", c.profile.Setting("api.spec"))
	case spec.IsURL() || spec.IsBuiltIn():
		if source.URL, err = url.Parse(string(spec)); err != nil {
			return nil, fmt.Errorf("%s is not a valid URL; correct it", c.profile.Setting("api.spec"))
		}
		source.Name = (&url.URL{Scheme: source.URL.Scheme, Host: source.URL.Host, Path: source.URL.Path}).String()
	default:
		source.URL = &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(string(spec)), "/")}
	}
	for _, path := range api.Overlays {
		data, err := path.Read()
		if err != nil {
			return nil, fmt.Errorf("an overlay cannot be read: %w; correct its name", err)
		}
		o, err := overlay.Parse(string(path), data)
		if err != nil {
			return nil, err
		}
		source.Overlays = append(source.Overlays, o)
	}
	r := &documentReader{Client: c, ctx: ctx, root: source.URL}
	r.left.Store(c.profile.Limits.DocumentBytes)
	source.Read = r.read
	document, err := openapi.Load(source)
	if err != nil && spec.IsURL() { // a proxy's error page today may be the document tomorrow
		err = Unavailable{err}
	}
	return document, err
}

func localName(u *url.URL) string {
	name := filepath.FromSlash(u.Path)
	if filepath.VolumeName(name[1:]) != "" {
		return name[1:]
	}
	return name
}

func (r *documentReader) read(u *url.URL) ([]byte, error) {
	isRoot := u == r.root
	var file fs.File
	var err error
	switch {
	case (u.Scheme == "http" || u.Scheme == "https") && (originOf(u) == originOf(r.root) || r.isListed(u)):
		data, err := r.fetch(u, isRoot)
		if err != nil && isRoot {
			err = fmt.Errorf("the document at %s://%s%s could not be fetched: %w; check the URL, or give a file in %s",
				u.Scheme, u.Host, u.EscapedPath(), err, r.profile.Setting("api.spec"))
		}
		return data, err
	case u.Scheme != r.root.Scheme || u.Host != "" || !strings.HasPrefix(u.Path, "/"):
		return nil, errors.New("it is outside the document's folder or origin; copy it there, or list its origin in api.origins")
	case u.Scheme != "file":
		file, err = profile.Path(u.Scheme + ":" + u.Path).Open()
	case isRoot:
		file, err = os.Open(localName(u))
	default:
		folder := filepath.Dir(localName(r.root))
		name, _ := filepath.Rel(folder, localName(u))
		if file, err = os.OpenInRoot(folder, name); !filepath.IsLocal(name) {
			err = errors.New("it is outside the document's folder; copy it there")
		}
	}
	if err != nil && isRoot {
		return nil, fmt.Errorf("the document cannot be read: %w; check %s", err, r.profile.Setting("api.spec"))
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var size int64
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; give the OpenAPI file inside it", localName(u))
	} else if err == nil {
		size = info.Size()
	}
	return r.readAll(file, size)
}

func (r *documentReader) isListed(u *url.URL) bool {
	return r.trusted[originOf(u)] && (r.base == nil || originOf(u) != originOf(r.base) || r.root.Host != "")
}

func (r *documentReader) readAll(source io.Reader, size int64) (data []byte, err error) {
	if left := r.left.Load(); size <= left {
		if data, size, err = jsontree.ReadFile(io.LimitReader(source, left+1), size); err != nil {
			return nil, err
		}
	}
	if r.left.Add(-size) < 0 {
		return nil, fmt.Errorf("the document is larger than the limit of %d bytes; raise limits.document_bytes if it is sound", r.profile.Limits.DocumentBytes)
	}
	return data, nil
}

// fetch gets a file of the document. With no base URL, the document's host may not be the API's,
// so it gets the credentials only if it asks for them.
func (r *documentReader) fetch(u *url.URL, isRoot bool) ([]byte, error) {
	ctx := r.ctx
	if !isRoot { // references are read lazily, long after the load
		ctx = context.WithoutCancel(ctx)
	}
	limit := min(r.profile.API.Timeout, time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than %s", limit))
	defer cancel()
	asked := false
	for redirects := 0; ; {
		target := *u
		request := (&http.Request{Method: "GET", URL: &target, Header: http.Header{
			"Accept": {"application/json, application/yaml, */*;q=0.8"}, "Accept-Encoding": {"gzip"}, "User-Agent": {r.userAgent},
		}}).WithContext(ctx)
		transport, isOwn := r.transport, originOf(u) == originOf(r.root)
		if r.trusted[originOf(u)] || asked && isOwn {
			credentials, err := r.Authorize(ctx, nil, Identity{})
			if err != nil {
				return nil, err
			}
			credentials.addTo(request)
		} else if !isOwn {
			transport = r.guarded
		}
		if password, _ := r.root.User.Password(); r.root.User != nil && isOwn {
			request.SetBasicAuth(r.root.User.Username(), password)
		}
		reply, err := transport.RoundTrip(request) //nolint:bodyclose // Response.Close does
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		response := newResponse(ctx, reply, "GET", nil, 0, nil)
		if reply.StatusCode == http.StatusOK {
			defer response.Close()
			return r.readAll(response, response.Length)
		}
		response.Close()
		next, err := u.Parse(reply.Header.Get("Location"))
		switch status := reply.StatusCode; {
		case (status == 401 || status == 403) && !asked && isOwn && r.profile.API.URL == "" && r.hasCredentials():
			asked = true
		case status/100 == 3 && err == nil && redirects < r.profile.Limits.Redirects && (isRoot || originOf(next) == originOf(u)):
			u, redirects = next, redirects+1
		default:
			return nil, fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
		}
	}
}
