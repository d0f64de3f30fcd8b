package pack

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

var errTooLarge = errors.New("the document is too large")

// part is one file of a document, by its absolute path.
type part struct {
	name string
	data []byte
}

// partFinder reads a local document and the files that it refers to, as far as the server would.
type partFinder struct {
	packer    *packer
	profile   *profile.Profile
	document  string
	bytesLeft int64
	queue     []string
	seen      map[string]bool
}

// addDocument adds a local document and its parts in a folder of their own, and returns its new name.
func (c *carrier) addDocument(loaded *profile.Profile, document string) string {
	finder := &partFinder{
		packer:    c.packer,
		profile:   loaded,
		document:  document,
		bytesLeft: loaded.Limits.DocumentBytes,
		queue:     []string{document},
		seen:      map[string]bool{document: true},
	}
	parts, err := finder.readAll()
	if err != nil {
		c.faults = append(c.faults, err)
		return ""
	}
	// The parts keep their places relative to each other, so every reference still holds.
	top := commonFolder(parts)
	folder := c.reserve("api")
	packedName := func(name string) string {
		relative, _ := filepath.Rel(top, name) // Each part is below top.
		return path.Join(folder, filepath.ToSlash(relative))
	}
	for _, p := range parts {
		c.payload.files = append(c.payload.files, File{Name: path.Join(profileFolder, packedName(p.name)), Data: p.data})
	}
	return "./" + strings.ReplaceAll(packedName(document), "${", "$${")
}

// commonFolder returns the deepest folder that holds all the parts.
func commonFolder(parts []part) string {
	folder := filepath.Dir(parts[0].name)
	for _, p := range parts {
		relative, _ := filepath.Rel(folder, p.name) // Both are absolute, and on one volume.
		for step := range strings.SplitSeq(filepath.ToSlash(relative), "/") {
			if step == ".." {
				folder = filepath.Dir(folder)
			}
		}
	}
	return folder
}

// readAll returns the document, and then the files that it and its overlays refer to.
func (f *partFinder) readAll() ([]part, error) {
	for _, overlay := range f.profile.API.Overlays {
		data, _ := overlay.Read() // A fault is reported where the overlay is added.
		root, _ := jsontree.ParseFile(data, f.profile.Limits.Nesting)
		f.queueReferences(f.document, root)
	}
	var parts []part
	for i := 0; i < len(f.queue); i++ { // The queue grows meanwhile.
		name := f.queue[i]
		data, root, err := f.read(name)
		switch {
		case err == nil:
			parts = append(parts, part{name: name, data: data})
			f.queueReferences(name, root)
		case errors.Is(err, errTooLarge):
			return nil, fmt.Errorf("%s is larger than the limit of %d bytes; raise limits.document_bytes if it is sound",
				f.document, f.profile.Limits.DocumentBytes)
		case name == f.document:
			return nil, fmt.Errorf("the document %s cannot be read: %w; check api.spec", name, err)
		default:
			// The server cannot use this file either, so the package serves the same tools.
			relative, _ := filepath.Rel(filepath.Dir(f.document), name)
			f.packer.notef("The document refers to %s, which is left out: %v.", filepath.ToSlash(relative), err)
		}
	}
	return parts, nil
}

func (f *partFinder) read(name string) (data []byte, root *jsontree.Node, err error) {
	file, err := f.open(name)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	data, err = io.ReadAll(io.LimitReader(file, f.bytesLeft+1))
	if err != nil {
		return nil, nil, err
	}
	f.bytesLeft -= int64(len(data))
	if f.bytesLeft < 0 {
		return nil, nil, errTooLarge
	}
	root, err = jsontree.ParseFile(data, f.profile.Limits.Nesting)
	if err != nil {
		return nil, nil, err
	}
	if !root.IsContainer() {
		return nil, nil, fmt.Errorf("it holds a %s, not a part of a document", root.Kind())
	}
	return data, root, nil
}

func (f *partFinder) open(name string) (*os.File, error) {
	if name == f.document {
		return os.Open(name) // The profile names it, so it may be a link to anywhere.
	}
	return upstream.OpenPart(f.profile.Sources, f.document, name)
}

// queueReferences queues the local files that a value in a file refers to.
func (f *partFinder) queueReferences(from string, value *jsontree.Node) {
	for _, member := range value.Members() {
		isReference := member.Key == "$ref" && member.Value.Kind() == jsontree.String
		if isReference {
			f.queueReference(from, member.Value.Text())
		} else if member.Value.IsContainer() {
			f.queueReferences(from, member.Value)
		}
	}
}

func (f *partFinder) queueReference(from, reference string) {
	u, err := url.Parse(reference)
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" {
		return
	}
	if path.IsAbs(u.Path) {
		f.packer.notef("The document refers to %s, which is left out; write that path as a relative one.", u.Path)
		return
	}
	name := filepath.Join(filepath.Dir(from), filepath.FromSlash(u.Path))
	if !f.seen[name] {
		f.seen[name] = true
		f.queue = append(f.queue, name)
	}
}
