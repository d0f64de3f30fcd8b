package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/profile"
)

// Unavailable is a document that could not be fetched now, but may be later.
type Unavailable struct{ error }

func (u Unavailable) Unwrap() error { return u.error }

// documentReader reads a document, and the files that it refers to, wherever a document may reach.
type documentReader struct {
	client  *Client
	profile *profile.Profile
	ctx     context.Context
	root    *url.URL
	// wasAsked says that the document's own host gets the credentials from the first request on.
	wasAsked bool
	// bytesLeft is what remains of limits.document_bytes.
	bytesLeft atomic.Int64
}

// LoadDocument reads the profile's document with its overlays.
func (c *Client) LoadDocument(ctx context.Context) (*openapi.Document, error) {
	root, name, err := c.locateDocument()
	if err != nil {
		return nil, err
	}
	overlays, err := readOverlays(c.profile.API.Overlays)
	if err != nil {
		return nil, err
	}
	load := func(wasAsked bool) (*openapi.Document, error) {
		reader := &documentReader{client: c, profile: c.profile, ctx: ctx, root: root, wasAsked: wasAsked}
		reader.bytesLeft.Store(c.profile.Limits.DocumentBytes)
		return openapi.Load(openapi.Source{
			Name:     name,
			URL:      root,
			MaxDepth: c.profile.Limits.Nesting,
			Overlays: overlays,
			Read:     reader.read,
		})
	}
	document, err := load(false)
	// Some APIs show a stranger a document with no operations, which is their way to ask for credentials.
	if err == nil && len(document.Operations) == 0 && c.mayBeAsked(root) {
		document, err = load(true)
	}
	if err != nil && origin.IsWeb(root) {
		// A proxy's error page today may be the document tomorrow.
		return nil, Unavailable{err}
	}
	return document, err
}

// locateDocument returns the document's URL, and a name for it that holds no credential.
func (c *Client) locateDocument() (root *url.URL, name string, err error) {
	api := &c.profile.API
	spec := string(api.Spec)
	if spec == "" && c.base != nil && api.SpecPath != "" {
		spec = c.base.JoinPath(api.SpecPath).String()
	}
	if spec == "" {
		return nil, "", fmt.Errorf("no document is given; set %s", c.profile.Setting("api.spec"))
	}
	if !origin.IsURL(spec) && !api.Spec.IsBuiltIn() {
		return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(spec), "/")}, spec, nil
	}
	root, err = url.Parse(spec)
	if err != nil {
		return nil, "", fmt.Errorf("%s is not a valid URL; correct it", c.profile.Setting("api.spec"))
	}
	return root, withoutCredentials(root), nil
}

func withoutCredentials(u *url.URL) string {
	bare := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	return bare.String()
}

func readOverlays(paths []profile.Path) ([]*overlay.Overlay, error) {
	var overlays []*overlay.Overlay
	for _, path := range paths {
		data, err := path.Read()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("an overlay cannot be read: %w; correct its name", err)
		}
		if err != nil {
			return nil, fmt.Errorf("an overlay cannot be read: %w; correct the file, or split a large one", err)
		}
		parsed, err := overlay.Parse(string(path), data)
		if err != nil {
			return nil, err
		}
		overlays = append(overlays, parsed)
	}
	return overlays, nil
}

func (r *documentReader) read(u *url.URL) ([]byte, error) {
	if u == r.root {
		return r.readRoot()
	}
	if origin.IsWeb(u) && r.mayFetch(u) {
		// References are read lazily, long after the load.
		return r.fetch(context.WithoutCancel(r.ctx), u)
	}
	if u.Scheme != r.root.Scheme || u.Host != "" || !strings.HasPrefix(u.Path, "/") {
		return nil, errors.New("it is outside the document's folder or origin; copy it there, " +
			"or list its origin in api.origins")
	}
	file, err := r.open(u)
	if err != nil {
		return nil, err
	}
	return r.readFile(file, u)
}

func (r *documentReader) readRoot() ([]byte, error) {
	setting := r.profile.Setting("api.spec")
	if origin.IsURL(r.root.String()) {
		data, err := r.fetch(r.ctx, r.root)
		if err != nil {
			return nil, fmt.Errorf("the document at %s could not be fetched: %w; check the URL, or give a file in %s",
				withoutCredentials(r.root), err, setting)
		}
		return data, nil
	}
	file, err := r.profile.API.Spec.Open()
	if err != nil {
		return nil, fmt.Errorf("the document cannot be read: %w; check %s", err, setting)
	}
	return r.readFile(file, r.root)
}

// mayFetch reports whether the document may refer to a URL: on its own origin, or on a trusted one.
func (r *documentReader) mayFetch(u *url.URL) bool {
	if origin.Same(u, r.root) {
		return true
	}
	// A file must not make us call the API itself, with the credentials and past the gates.
	isAPI := r.client.base != nil && origin.Same(u, r.client.base)
	if isAPI && !origin.IsWeb(r.root) {
		return false
	}
	return r.client.trusts(u)
}

// open opens a file that the document refers to.
func (r *documentReader) open(u *url.URL) (fs.File, error) {
	if u.Scheme != "file" {
		return profile.Path(u.Scheme + ":" + u.Path).Open()
	}
	file, err := OpenPart(r.profile.Sources, localName(r.root), localName(u))
	if err != nil {
		return nil, err
	}
	return file, nil
}

// OpenPart opens a local file that a document refers to, if a document of these profiles may reach it.
// No link leads out of the folder that allows it.
func OpenPart(profiles []profile.Path, document, target string) (*os.File, error) {
	if name, ok := nameBelow(filepath.Dir(document), target); ok {
		return os.OpenInRoot(filepath.Dir(document), name)
	}
	// Shared schemas often lie beside the document's folder, in a project that has the profile at its top.
	for _, source := range profiles {
		folder := filepath.Dir(string(source))
		_, holdsDocument := nameBelow(folder, document)
		name, holdsTarget := nameBelow(folder, target)
		if holdsDocument && holdsTarget && mayBeSchemaFile(name) {
			return os.OpenInRoot(folder, name)
		}
	}
	return nil, errors.New("it is outside the document's folder; copy it there, " +
		"or for a JSON or YAML file that is not hidden, keep the profile in a folder above both")
}

// nameBelow returns the name of a file relative to a folder, if the folder holds it.
func nameBelow(folder, file string) (name string, ok bool) {
	name, err := filepath.Rel(folder, file)
	return name, err == nil && filepath.IsLocal(name)
}

// mayBeSchemaFile keeps a document from reading the likes of .env or .kube/config beside a profile.
func mayBeSchemaFile(name string) bool {
	if strings.Contains("/"+filepath.ToSlash(name), "/.") {
		return false
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".yaml", ".yml":
		return true
	}
	return false
}

// localName returns the path of a file: URL. On Windows, /C:/a is C:\a.
func localName(u *url.URL) string {
	name := filepath.FromSlash(u.Path)
	if withoutSlash := name[1:]; filepath.VolumeName(withoutSlash) != "" {
		return withoutSlash
	}
	return name
}

// readFile reads and closes a file.
func (r *documentReader) readFile(file fs.File, u *url.URL) ([]byte, error) {
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; give the OpenAPI file inside it", localName(u))
	}
	return r.readAll(file, info.Size())
}

// readAll reads a source of about this size, within what is left of the limit.
func (r *documentReader) readAll(source io.Reader, size int64) ([]byte, error) {
	left := r.bytesLeft.Load()
	if size > left {
		return nil, r.tooLarge()
	}
	data, read, err := jsontree.ReadFile(io.LimitReader(source, left+1), size)
	if err != nil {
		return nil, err
	}
	if r.bytesLeft.Add(-read) < 0 {
		return nil, r.tooLarge()
	}
	return data, nil
}

func (r *documentReader) tooLarge() error {
	return fmt.Errorf("the document is larger than the limit of %d bytes; raise limits.document_bytes if it is sound",
		r.profile.Limits.DocumentBytes)
}
