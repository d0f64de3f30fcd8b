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

	// The indexes and anchors are made when first needed.
	mu      sync.Mutex
	indexes map[*jsontree.Node]func(key string) *jsontree.Node
	anchors map[string]*jsontree.Node
	// byText holds what [file.firstAlike] has seen.
	byText map[string]*jsontree.Node
}

var errManyKeys = errors.New("it has far more keys or tags than OpenAPI has use for")

// loaded is the outcome of reading a file.
type loaded struct {
	file *file
	err  error
}

// Resolve implements [schema.File].
func (f *file) Resolve(ref string) (*jsontree.Node, schema.File, error) { return f.resolve(ref) }

// resolve returns the value that a reference points at, and the file that holds it.
func (f *file) resolve(ref string) (*jsontree.Node, *file, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	target, err := f.open(location)
	if err != nil {
		// What is no file may be the $id of a schema in this one.
		identified := f.anchor(location)
		if identified != nil && fragment == "" {
			return identified, f, nil
		}
		return nil, nil, fmt.Errorf("$ref %q in %s: %w", ref, path.Base(f.url.Path), err)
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

// follow returns what a reference object stands for, and any other value as it is.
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
			target = f.withSiblings(node, target, next)
		}
		node = target
		f = next
	}
	return nil, f, fmt.Errorf("$ref %q leads back to itself", node.Get("$ref").Text())
}

// firstAlike returns the first value with the same text that it was given. Generators repeat one
// parameter in thousands of operations, and this way it is opened and held once.
func (f *file) firstAlike(node *jsontree.Node) *jsontree.Node {
	text, ok := node.Untouched()
	if !ok {
		return node
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if first := f.byText[text]; first != nil {
		return first
	}
	if f.byText == nil {
		f.byText = map[string]*jsontree.Node{}
	}
	f.byText[text] = node
	return node
}

// withSiblings returns a copy of a reference's target with the keys that stand beside the $ref, such
// as a path item's own operations. Of a key that both have, only the description replaces the target's.
func (f *file) withSiblings(reference, target *jsontree.Node, targetFile *file) *jsontree.Node {
	merged := jsontree.NewObject(slices.Clone(target.Fields())...)
	for _, m := range reference.Fields() {
		isTaken := merged.Get(m.Key) != nil && m.Key != "description"
		if m.Key == "$ref" || isTaken {
			continue
		}
		merged.Set(m.Key, m.Value)
		if targetFile != f {
			f.document.homes.LoadOrStore(m.Value, f)
		}
	}
	return merged
}

// homeOf returns the file that a value's references start from, given the file of its parent.
func (f *file) homeOf(node *jsontree.Node) *file {
	home, _ := f.document.homes.Load(node)
	if home, ok := home.(*file); ok {
		return home
	}
	return f
}

// open returns the file at a location relative to f, which is f itself for "". Each file is read once.
func (f *file) open(location string) (*file, error) {
	const mostFiles = 10000
	if location == "" {
		return f, nil
	}
	target, err := f.url.Parse(location)
	if err != nil {
		return nil, errors.New("it is not a URL")
	}
	d := f.document
	d.filesMu.Lock()
	defer d.filesMu.Unlock()
	if known, ok := d.files[target.String()]; ok {
		return known.file, known.err
	}
	if len(d.files) >= mostFiles {
		return nil, fmt.Errorf("the document has over %d files; bundle it", mostFiles)
	}
	opened, err := d.readFile(target)
	d.files[target.String()] = loaded{file: opened, err: err}
	return opened, err
}

func (d *Document) readFile(location *url.URL) (*file, error) {
	data, err := d.source.Read(location)
	if err != nil {
		return nil, err
	}
	root, err := parse(data, d.source.MaxDepth)
	if err != nil {
		return nil, err
	}
	return &file{document: d, url: location, root: root}, nil
}

// at returns the value at a JSON pointer or an anchor.
func (f *file) at(fragment string) *jsontree.Node {
	if fragment == "" || fragment == "/" {
		return f.root
	}
	pointer, isPointer := strings.CutPrefix(fragment, "/")
	if !isPointer {
		return f.anchor(fragment)
	}
	node := f.root
	for token := range strings.SplitSeq(pointer, "/") {
		token = strings.ReplaceAll(token, "~1", "/")
		token = strings.ReplaceAll(token, "~0", "~")
		node = f.child(node, token)
	}
	return node
}

// child follows one token of a pointer. A large object, such as a document's schemas, gets an index.
func (f *file) child(parent *jsontree.Node, token string) *jsontree.Node {
	const worthAnIndex = 32
	members := parent.Members()
	if parent.Kind() == jsontree.Array {
		i, err := strconv.Atoi(token)
		if err != nil || i < 0 || i >= len(members) {
			return nil
		}
		return members[i].Value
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
		isName := m.Key == "$anchor" || m.Key == "$dynamicAnchor" || m.Key == "$id"
		if isName && m.Value.Kind() == jsontree.String {
			f.anchors[m.Value.Text()] = node
		} else if m.Value.IsContainer() {
			f.collectAnchors(m.Value)
		}
	}
}
