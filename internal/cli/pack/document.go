package pack

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// addDocument adds a local document in a folder of its own, with the files that it and
// its overlays refer to. Like the server, it follows no reference out of the document's folder.
func (c *carrier) addDocument(file string) string {
	home, first := c.reserve("api"), filepath.Base(file)
	limits := c.profile.Limits
	queue, seen := []string{first}, map[string]bool{first: true}
	follow := func(from string, root *jsontree.Node) {
		eachReference(root, func(reference string) {
			u, err := url.Parse(reference)
			if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" {
				return
			} else if name := path.Join(path.Dir(from), u.Path); path.IsAbs(u.Path) || !filepath.IsLocal(name) {
				c.notef("The document refers to %s, which is not below its folder and is left out.", u.Path)
			} else if !seen[name] {
				queue, seen[name] = append(queue, name), true
			}
		})
	}
	for _, overlay := range c.profile.API.Overlays {
		data, _ := overlay.Read() // a fault is reported where the overlay is added
		root, _ := jsontree.ParseFile(data, limits.Nesting)
		follow(first, root)
	}
	for left := limits.DocumentBytes; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		data, err := readPart(file, name, left)
		if left -= int64(len(data)); left < 0 {
			c.failf("%s is larger than the limit of %d bytes; raise limits.document_bytes if it is sound", file, limits.DocumentBytes)
			break
		}
		var root *jsontree.Node
		if err == nil {
			if root, err = jsontree.ParseFile(data, limits.Nesting); err == nil && !root.IsContainer() {
				err = fmt.Errorf("it holds a %s, not a part of a document", root.Kind())
			}
		}
		switch {
		case err == nil:
			c.files = append(c.files, File{Name: path.Join(profileFolder, home, name), Data: data})
			follow(name, root)
		case name == first:
			c.failf("the document %s cannot be read: %w; check api.spec", file, err)
		default:
			c.notef("The document refers to %s, which is left out: %v.", name, err)
		}
	}
	return "./" + home + "/" + strings.ReplaceAll(first, "${", "$${")
}

// readPart reads a document, or a file below its folder, to one byte past a limit.
func readPart(document, name string, limit int64) ([]byte, error) {
	file, err := os.OpenInRoot(filepath.Dir(document), name)
	if err != nil && name == filepath.Base(document) { // it may be a link to anywhere
		file, err = os.Open(document)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func eachReference(node *jsontree.Node, visit func(string)) {
	for _, m := range node.Members() {
		if m.Key == "$ref" && m.Value.Kind() == jsontree.String {
			visit(m.Value.Text())
		} else if m.Value.IsContainer() {
			eachReference(m.Value, visit)
		}
	}
}
