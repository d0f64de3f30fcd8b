package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

// file is one file of a document.
type file struct {
	document *Document
	url      *url.URL
	root     *jsontree.Node

	mu      sync.Mutex
	indexes map[*jsontree.Node]func(key string) *jsontree.Node
	anchors map[string]*jsontree.Node
}

var errManyKeys = errors.New("it has far more keys or tags than OpenAPI has use for")

type loaded struct {
	file *file
	err  error
}

// Resolve implements [schema.File].
func (f *file) Resolve(ref string) (*jsontree.Node, schema.File, error) { return f.resolve(ref) }

func (f *file) resolve(ref string) (*jsontree.Node, *file, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	target := f
	if location != "" {
		var err error
		if target, err = f.open(location); err != nil {
			if identified := f.anchor(location); identified != nil && fragment == "" {
				return identified, f, nil
			}
			return nil, nil, fmt.Errorf("$ref %q in %s: %w", ref, path.Base(f.url.Path), err)
		}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	node := target.at(fragment)
	if node == nil {
		return nil, nil, fmt.Errorf("$ref %q in %s points at nothing", ref, path.Base(f.url.Path))
	}
	return node, target, nil
}

// follow returns what a reference object stands for. Its other keys, such as a
// description or a path item's own operations, take the place of the target's.
func (f *file) follow(node *jsontree.Node) (*jsontree.Node, *file, error) {
	const longestChain = 64
	for range longestChain {
		f = f.homeOf(node)
		ref := node.Get("$ref")
		if ref.Kind() != jsontree.String {
			return node, f, nil
		}
		target, next, err := f.resolve(ref.Text())
		if err != nil {
			return nil, f, err
		}
		if len(node.Fields()) > 1 {
			if len(node.Fields()) > mostKeys || len(target.Fields()) > mostKeys {
				return nil, f, fmt.Errorf("$ref %q: %w", ref.Text(), errManyKeys)
			}
			target = jsontree.NewObject(slices.Clone(target.Fields())...)
			for _, m := range node.Fields() {
				if m.Key != "$ref" && (m.Key == "description" || target.Get(m.Key) == nil) {
					target.Set(m.Key, m.Value)
					if next != f {
						f.document.homes.LoadOrStore(m.Value, f)
					}
				}
			}
		}
		node, f = target, next
	}
	return nil, f, fmt.Errorf("$ref %q leads back to itself", node.Get("$ref").Text())
}

// homeOf returns the file that a value's references start from, given the file of its parent.
func (f *file) homeOf(node *jsontree.Node) *file {
	home, _ := f.document.homes.Load(node)
	if home, ok := home.(*file); ok {
		return home
	}
	return f
}

func (f *file) open(location string) (*file, error) {
	const mostFiles = 10000
	target, err := f.url.Parse(location)
	if err != nil {
		return nil, errors.New("it is not a URL")
	}
	d := f.document
	d.filesMu.Lock()
	defer d.filesMu.Unlock()
	entry, known := d.files[target.String()]
	if known {
		return entry.file, entry.err
	}
	if len(d.files) >= mostFiles {
		return nil, fmt.Errorf("the document has over %d files; bundle it", mostFiles)
	}
	var data []byte
	if data, entry.err = d.source.Read(target); entry.err == nil {
		entry.file = &file{document: d, url: target}
		entry.file.root, entry.err = parse(data, d.source.MaxDepth)
	}
	d.files[target.String()] = entry
	return entry.file, entry.err
}

// at returns the value at a JSON pointer or an anchor.
func (f *file) at(fragment string) *jsontree.Node {
	if fragment != "" && fragment[0] != '/' {
		return f.anchor(fragment)
	}
	node := f.root
	if fragment == "" || fragment == "/" {
		return node
	}
	for token := range strings.SplitSeq(fragment[1:], "/") {
		node = f.child(node, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
	}
	return node
}

func (f *file) child(parent *jsontree.Node, token string) *jsontree.Node {
	const worthAnIndex = 32
	members := parent.Members()
	if parent.Kind() == jsontree.Array {
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(members) {
			return members[i].Value
		}
		return nil
	}
	if len(members) < worthAnIndex {
		return parent.Get(token)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	index := f.indexes[parent]
	if index == nil {
		index = parent.Finder(len(members))
		if f.indexes == nil {
			f.indexes = map[*jsontree.Node]func(string) *jsontree.Node{}
		}
		f.indexes[parent] = index
	}
	return index(token)
}

// anchor returns the schema with this $anchor or $id.
func (f *file) anchor(name string) *jsontree.Node {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.anchors == nil {
		f.anchors = map[string]*jsontree.Node{}
		f.collectAnchors(f.root)
	}
	return f.anchors[name]
}

func (f *file) collectAnchors(node *jsontree.Node) {
	for _, m := range node.Members() {
		if (m.Key == "$anchor" || m.Key == "$dynamicAnchor" || m.Key == "$id") && m.Value.Kind() == jsontree.String {
			f.anchors[m.Value.Text()] = node
		} else if m.Value.IsContainer() {
			f.collectAnchors(m.Value)
		}
	}
}
