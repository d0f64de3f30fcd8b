package openapi

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/route"
)

// azurePaths is the section for operations that share a method and a path with
// another, and that a query in their key tells apart.
const azurePaths = "x-ms-paths"

// Operation is one method on one path.
type Operation struct {
	Method     string
	Path       string // as the document writes it
	Route      route.Route
	ID         string
	Tags       []string
	Deprecated bool

	item *pathItem
	node *jsontree.Node
	file *file // where the references in node start
}

// pathItem is an entry of a document's paths, which its operations share.
type pathItem struct {
	path string
	node *jsontree.Node
	file *file
	// isOverload says that the entry is one of [azurePaths].
	isOverload bool
}

// String returns the route as the document writes it.
func (o *Operation) String() string { return o.Method + " " + o.Path }

// IsRead reports whether the method only reads.
func (o *Operation) IsRead() bool {
	return o.Method == "GET" || o.Method == "HEAD" || o.Method == "QUERY"
}

// Summary returns the summary, as markup.
func (o *Operation) Summary() string { return o.text("summary") }

// Description returns the description, as markup.
func (o *Operation) Description() string { return o.text("description") }

// text returns the operation's own words, or those of its path if it has none at all.
func (o *Operation) text(key string) string {
	if o.node.Get("summary") == nil && o.node.Get("description") == nil {
		return o.item.node.Get(key).Text()
	}
	return o.node.Get(key).Text()
}

// listOperations adds the operations of a section of paths.
func (d *Document) listOperations(section string) {
	paths, pathsFile, err := d.root.follow(d.root.root.Get(section))
	if err != nil {
		d.report(fmt.Errorf("%s: %w", section, err))
	}
	for _, entry := range paths.Fields() {
		if len(d.Operations) > mostOperations {
			return
		}
		if strings.HasPrefix(entry.Key, "x-") {
			continue
		}
		item, err := readPathItem(entry, pathsFile)
		if err != nil {
			d.report(fmt.Errorf("path %.200s: %w; its operations are left out", entry.Key, err))
			continue
		}
		item.isOverload = section == azurePaths
		d.addOperations(item)
	}
}

func readPathItem(entry jsontree.Member, from *file) (*pathItem, error) {
	if len(entry.Key) > longestURL {
		return nil, fmt.Errorf("it is over %d characters long", longestURL)
	}
	node, file, err := from.follow(entry.Value)
	if err != nil {
		return nil, err
	}
	if len(node.Fields())+len(node.Get("additionalOperations").Fields()) > mostKeys {
		return nil, errManyKeys
	}
	item := &pathItem{path: entry.Key, node: node, file: file}
	if !strings.HasPrefix(item.path, "/") {
		item.path = "/" + item.path
	}
	return item, nil
}

func (d *Document) addOperations(item *pathItem) {
	for _, m := range item.node.Fields() {
		method := strings.ToUpper(m.Key)
		switch method {
		case "GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY":
			d.addOperation(method, item, m.Value, item.file)
		}
	}
	additional := item.node.Get("additionalOperations")
	for _, m := range additional.Fields() {
		d.addOperation(m.Key, item, m.Value, item.file.homeOf(additional))
	}
}

func (d *Document) addOperation(method string, item *pathItem, node *jsontree.Node, from *file) {
	node, file, err := from.follow(node)
	if err == nil {
		err = checkOperation(node)
	}
	if err != nil {
		d.report(fmt.Errorf("%s %s: %w; the operation is left out", method, item.path, err))
		return
	}
	d.Operations = append(d.Operations, &Operation{
		Method:     method,
		Path:       item.path,
		Route:      route.New(strings.ToUpper(method), item.path),
		ID:         node.Get("operationId").Text(),
		Tags:       node.Get("tags").Texts(),
		Deprecated: node.Get("deprecated").IsTrue(),
		item:       item,
		node:       node,
		file:       file,
	})
}

func checkOperation(node *jsontree.Node) error {
	if node.Kind() != jsontree.Object {
		return errors.New("it is not an object")
	}
	if len(node.Fields())+len(node.Get("tags").Items()) > mostKeys {
		return errManyKeys
	}
	return nil
}

// isToken reports whether a word is what HTTP calls a token, as a method or a scheme's name must be.
func isToken(word string) bool { return httpguts.ValidHeaderFieldName(word) }
