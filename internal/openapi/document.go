// Package openapi reads Swagger 2.0 and OpenAPI 3.0 to 3.2 into one Operation type.
//
// Loading only lists the operations; their inputs and replies are read when asked for.
// A defect costs at most its own operation, and is recorded in [Document.Defects].
// The package opens no file and no connection itself: [Source.Read] decides what may be read.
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
	edition edition
	schemas *schema.Set

	defectsMu sync.Mutex
	defects   []string

	filesMu sync.Mutex
	files   map[string]loaded
	// homes holds the file of each value that stood beside a $ref into another file.
	homes sync.Map
}

// edition is the version of the specification that a document follows.
type edition uint8

const (
	swagger2 edition = iota
	openAPI30
	openAPI31
	openAPI32 // or a later 3.x
)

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
	d.edition, err = editionOf(source.Name, root)
	if err != nil {
		return nil, err
	}
	d.Title = root.Get("info", "title").Text()
	d.Version = root.Get("info", "version").Text()
	d.root = &file{document: d, url: source.URL, root: root}
	d.files = map[string]loaded{source.URL.String(): {file: d.root}}
	d.schemas = &schema.Set{RefSiblings: d.edition >= openAPI31, OnDefect: d.report}
	d.listOperations("paths")
	d.listOperations(azurePaths)
	if len(d.Operations) > mostOperations {
		return nil, fmt.Errorf("%s has over %d operations; split it", source.Name, mostOperations)
	}
	return d, nil
}

func parse(data []byte, maxDepth int) (*jsontree.Node, error) {
	const longestCause = 300
	if bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("<")) {
		return nil, errors.New("it is an HTML or XML page, perhaps a login or a documentation viewer; " +
			"give the raw JSON or YAML document, with credentials if it needs them")
	}
	root, err := jsontree.ParseFile(data, maxDepth)
	if errors.Is(err, jsontree.ErrTooDeep) {
		return nil, fmt.Errorf("%w; raise limits.nesting if the document is sound", err)
	}
	if err != nil {
		cause := plain.Clip(plain.Line(err.Error()), longestCause)
		return nil, fmt.Errorf("not valid JSON or YAML: %s; correct the file", cause)
	}
	return root, nil
}

// editionOf reads a document's version. The name is for messages.
func editionOf(name string, root *jsontree.Node) (edition, error) {
	version := root.Get("openapi").Text()
	switch {
	case version == "" && isRelease(root.Get("swagger").Text(), "2"):
		return swagger2, nil
	case version == "":
		return 0, notADocument(name, root)
	case version == "3" || isRelease(version, "3.0"):
		return openAPI30, nil
	case isRelease(version, "3.1"):
		return openAPI31, nil
	case isRelease(version, "3"):
		return openAPI32, nil
	}
	return 0, fmt.Errorf("%s is OpenAPI %.20q; convert it to Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2", name, version)
}

// isRelease reports whether a version such as 3.1.2 belongs to a release such as 3.1.
func isRelease(version, release string) bool {
	return version == release || strings.HasPrefix(version, release+".")
}

// notADocument explains a file with no version. Some servers answer with an index that has a document for each group.
func notADocument(name string, root *jsontree.Node) error {
	const examples = 3
	var listed []string
	for _, entry := range root.Get("paths").Fields() {
		place, _, _ := strings.Cut(entry.Value.Get("serverRelativeURL").Text(), "?")
		if place != "" {
			listed = append(listed, place)
		}
	}
	if listed == nil {
		return fmt.Errorf(`%s is not an OpenAPI document: it has no "openapi" or "swagger: 2.0" key; `+
			"give the API's OpenAPI file or URL", name)
	}
	// An entry that ends in a version describes operations, and the others only list versions.
	versioned := slices.DeleteFunc(slices.Clone(listed), func(place string) bool { return !strings.HasSuffix(place, "/v1") })
	if len(versioned) > 0 {
		listed = versioned
	}
	return fmt.Errorf("%s is not an OpenAPI document but an index of them; give the URL of one, such as %.300s",
		name, plain.Line(strings.Join(listed[:min(len(listed), examples)], " or ")))
}

func (d *Document) report(defect error) {
	const (
		mostDefects   = 1000
		longestDefect = 1000
	)
	d.defectsMu.Lock()
	defer d.defectsMu.Unlock()
	if len(d.defects) >= mostDefects {
		return
	}
	text := plain.Clip(plain.Line(defect.Error()), longestDefect)
	if !slices.Contains(d.defects, text) {
		d.defects = append(d.defects, text)
	}
}

// Defects returns what has been found wrong in the parts read so far.
func (d *Document) Defects() []string {
	d.defectsMu.Lock()
	defer d.defectsMu.Unlock()
	return slices.Clone(d.defects)
}
