// Package openapi reads Swagger 2.0 and OpenAPI 3.0 to 3.2 into one Operation type.
//
// Loading lists the operations; their inputs and replies are read when asked for.
// A defect costs at most its own operation.
package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/overlay"
	"github.com/toolgate-mcp/toolgate/internal/plain"
	"github.com/toolgate-mcp/toolgate/internal/route"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// Source says where a document is and how to read it.
type Source struct {
	// Name is the document's place, for messages.
	Name string
	// URL is what references and relative servers resolve against.
	URL *url.URL
	// Read returns the file at a URL, or refuses one that the document may not refer to.
	Read     func(*url.URL) ([]byte, error)
	Overlays []*overlay.Overlay
	MaxDepth int
}

// Document is a loaded API description.
type Document struct {
	Title, Version string
	Operations     []*Operation
	// Unmatched lists the overlay actions that matched nothing.
	Unmatched []string

	source  Source
	root    *file
	swagger bool
	// reservedAnywhere says that allowReserved counts outside the query, as from OpenAPI 3.2 on.
	reservedAnywhere bool
	schemas          *schema.Set

	mu      sync.Mutex
	defects []string

	filesMu sync.Mutex
	files   map[string]loaded
	// homes holds the file of each value that stood beside a $ref into another file.
	homes sync.Map
}

// These are far past any real document. They keep references from multiplying the work.
const (
	mostOperations = 200_000
	mostKeys       = 256 // of a path item, an operation or a reference
	longestURL     = 4096
)

// Load reads a document and lists its operations.
func Load(source Source) (*Document, error) {
	data, err := source.Read(source.URL)
	if err != nil {
		return nil, err
	}
	root, err := parse(data, source.MaxDepth)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	d := &Document{source: source}
	for _, o := range source.Overlays {
		unmatched, err := o.Apply(root)
		if err != nil {
			return nil, err
		}
		d.Unmatched = append(d.Unmatched, unmatched...)
	}
	version := root.Get("openapi").Text()
	is := func(version, release string) bool { return strings.HasPrefix(version+".", release+".") }
	d.swagger = version == "" && is(root.Get("swagger").Text(), "2")
	switch {
	case version == "" && !d.swagger:
		return nil, fmt.Errorf(`%s is not an OpenAPI document: it has no "openapi" or "swagger: 2.0" key; give the API's OpenAPI file or URL`, source.Name)
	case !d.swagger && !is(version, "3"):
		return nil, fmt.Errorf("%s is OpenAPI %.20q; convert it to Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2", source.Name, version)
	}
	d.Title, d.Version = root.Get("info", "title").Text(), root.Get("info", "version").Text()
	d.root = &file{document: d, url: source.URL, root: root}
	d.files = map[string]loaded{source.URL.String(): {file: d.root}}
	from31 := !d.swagger && !is(version+".0", "3.0")
	d.schemas, d.reservedAnywhere = &schema.Set{RefSiblings: from31, OnDefect: d.report}, from31 && !is(version, "3.1")
	if d.listOperations(); len(d.Operations) > mostOperations {
		return nil, fmt.Errorf("%s has over %d operations; split it", source.Name, mostOperations)
	}
	return d, nil
}

func parse(data []byte, maxDepth int) (*jsontree.Node, error) {
	if bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("<")) {
		return nil, errors.New("it is an HTML or XML page, perhaps a login or a documentation viewer; give the raw JSON or YAML document, with credentials if it needs them")
	}
	root, err := jsontree.ParseFile(data, maxDepth)
	switch {
	case errors.Is(err, jsontree.ErrTooDeep):
		return nil, fmt.Errorf("%w; raise limits.nesting if the document is sound", err)
	case err != nil:
		return nil, fmt.Errorf("not valid JSON or YAML: %s; correct the file", plain.Clip(plain.Line(err.Error()), 300))
	}
	return root, nil
}

func (d *Document) listOperations() {
	paths, pathsFile, err := d.root.follow(d.root.root.Get("paths"))
	if err != nil {
		d.report(fmt.Errorf("paths: %w", err))
	}
	for _, entry := range paths.Fields() {
		if strings.HasPrefix(entry.Key, "x-") || len(d.Operations) > mostOperations {
			continue
		}
		item, file, err := pathsFile.follow(entry.Value)
		switch {
		case len(entry.Key) > longestURL:
			err = fmt.Errorf("it is over %d characters long", longestURL)
		case len(item.Fields())+len(item.Get("additionalOperations").Fields()) > mostKeys:
			err = errManyKeys
		}
		if err != nil {
			d.report(fmt.Errorf("path %.200s: %w; its operations are left out", entry.Key, err))
			continue
		}
		for _, m := range item.Fields() {
			switch method := strings.ToUpper(m.Key); method {
			case "GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY":
				d.add(method, entry.Key, item, m.Value, file)
			}
		}
		extras := item.Get("additionalOperations")
		for _, extra := range extras.Fields() {
			d.add(extra.Key, entry.Key, item, extra.Value, file.homeOf(extras))
		}
	}
}

func (d *Document) add(method, path string, item, node *jsontree.Node, itemFile *file) {
	node, file, err := itemFile.follow(node)
	if err == nil && node.Kind() != jsontree.Object {
		err = errors.New("it is not an object")
	} else if len(node.Fields())+len(node.Get("tags").Items()) > mostKeys {
		err = errManyKeys
	}
	if err != nil {
		d.report(fmt.Errorf("%s %s: %w; the operation is left out", method, path, err))
		return
	}
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	d.Operations = append(d.Operations, &Operation{
		Method: method, Path: path, Route: route.New(strings.ToUpper(method), path),
		ID: node.Get("operationId").Text(), Tags: node.Get("tags").Texts(), Deprecated: node.Get("deprecated").IsTrue(),
		item: item, itemFile: itemFile, node: node, file: file,
	})
}

func (d *Document) report(defect error) {
	const mostDefects, longestDefect = 1000, 1000
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.defects) >= mostDefects {
		return
	}
	if text := plain.Clip(plain.Line(defect.Error()), longestDefect); !slices.Contains(d.defects, text) {
		d.defects = append(d.defects, text)
	}
}

// Defects returns what has been found wrong in the parts read so far.
func (d *Document) Defects() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.defects)
}
