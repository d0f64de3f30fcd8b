package lock

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/schema"
)

type digest [16]byte

func sum(data []byte) digest {
	whole := sha256.Sum256(data)
	return digest(whole[:])
}

// digester sums up schemas to any depth, reading each schema object of a document once.
// A digest does not depend on key order, on examples, or on which schema was asked for first.
type digester struct {
	vertices map[*jsontree.Node]*vertex
	// open holds the vertices whose cycle is not yet complete.
	open []*vertex
}

// vertex is one schema object, in the graph whose edges are subschemas and references.
type vertex struct {
	keywords digest // of all but its subschemas
	edges    []edge
	isAlias  bool // it is nothing but a $ref

	// These are for Tarjan's algorithm: the order of discovery, the lowest
	// index that the vertex reaches, and the next edge to follow.
	index int
	low   int
	next  int

	// own covers the vertex up to the references into its cycle.
	own    digest
	hasOwn bool
	// whole covers all that the vertex reaches.
	whole  digest
	isDone bool
}

// edge leads to a subschema, or with ref to a reference's target.
type edge struct {
	node *jsontree.Node
	file schema.File
	ref  string
}

func newDigester() digester { return digester{vertices: map[*jsontree.Node]*vertex{}} }

func (d *digester) schema(s *schema.Schema) digest {
	var data []byte
	for node, file := range s.Sources() {
		whole := d.node(skipBareReference(node, file))
		data = append(data, whole[:]...)
	}
	switch len(data) {
	case 0:
		return d.composed(s.Shape())
	case len(digest{}):
		return digest(data)
	}
	return sum(data)
}

// skipBareReference returns the target of a schema that is nothing but a $ref. Any of the
// references to a target may stand for it, and one inside a cycle has a digest of its own.
func skipBareReference(node *jsontree.Node, file schema.File) (*jsontree.Node, schema.File) {
	ref := node.Get("$ref")
	if ref == nil || len(node.Fields()) > 1 {
		return node, file
	}
	target, home, err := file.Resolve(ref.Text())
	if err != nil {
		return node, file
	}
	return target, home
}

// composed sums up a schema that toolgate put together, which is no object of the document.
func (d *digester) composed(shape *schema.Shape) digest {
	data := fmt.Appendf(nil, "%d %q", shape.Types, shape.Required)
	for _, p := range shape.Properties {
		data = fmt.Appendf(data, "%q%x", p.Name, d.schema(p.Schema))
	}
	for _, variant := range slices.Concat(shape.Unions...) {
		data = fmt.Appendf(data, "|%x", d.schema(variant))
	}
	return sum(data)
}

// node finds cycles by Tarjan's algorithm, with a stack of its own, since references chain without bound.
func (d *digester) node(root *jsontree.Node, file schema.File) digest {
	var stack []*vertex
	if d.vertices[root] == nil {
		stack = append(stack, d.discover(root, file))
	}
	for len(stack) > 0 {
		v := stack[len(stack)-1]
		if v.next == len(v.edges) {
			stack = stack[:len(stack)-1]
			if v.low == v.index {
				d.closeCycle(v)
			}
			continue
		}
		e := v.edges[v.next]
		target := d.vertices[e.node]
		if target == nil { // The edge is looked at again once its target has been explored.
			stack = append(stack, d.discover(e.node, e.file))
			continue
		}
		v.next++
		if !target.isDone {
			v.low = min(v.low, target.low)
		}
	}
	return d.vertices[root].whole
}

func (d *digester) discover(node *jsontree.Node, file schema.File) *vertex {
	v := readVertex(node, file)
	v.index = len(d.vertices)
	v.low = v.index
	d.vertices[node] = v
	d.open = append(d.open, v)
	return v
}

// closeCycle gives digests to first and to the vertices in a cycle with it.
func (d *digester) closeCycle(first *vertex) {
	start := len(d.open) - 1
	for d.open[start] != first {
		start--
	}
	members := d.open[start:]
	d.open = d.open[:start]
	cycle, isCycle := d.cycle(members)
	for _, v := range members {
		v.whole = d.own(v)
		if isCycle {
			v.whole = sum(append(v.whole[:], cycle[:]...))
		}
	}
	for _, v := range members {
		v.isDone = true
		v.edges = nil
	}
}

// cycle sums up the references among some vertices, and reports whether there are any. Inside
// a cycle a reference counts by its text, and this sum ties each text to its source and target.
func (d *digester) cycle(members []*vertex) (digest, bool) {
	var references []digest
	for _, v := range members {
		for _, e := range v.edges {
			if target := d.vertices[e.node]; !target.isDone && e.ref != "" {
				references = append(references, sum(fmt.Appendf(nil, "%x%q%x", d.own(v), e.ref, d.own(target))))
			}
		}
	}
	if references == nil {
		return digest{}, false
	}
	slices.SortFunc(references, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	return sum(fmt.Appendf(nil, "%x", references)), true
}

func (d *digester) own(v *vertex) digest {
	if v.hasOwn {
		return v.own
	}
	data := slices.Clone(v.keywords[:])
	for _, e := range v.edges {
		target := d.vertices[e.node]
		switch {
		case target.isDone && v.isAlias: // Moving a schema into a component changes nothing.
			return target.whole
		case target.isDone:
			data = append(data, target.whole[:]...)
		case e.ref != "":
			data = jsontree.AppendQuote(data, e.ref)
		default:
			inner := d.own(target)
			data = append(data, inner[:]...)
		}
	}
	v.own = sum(data)
	v.hasOwn = true
	return v.own
}

func sorted(members []jsontree.Member) []jsontree.Member {
	byKey := func(a, b jsontree.Member) int { return strings.Compare(a.Key, b.Key) }
	return slices.SortedFunc(slices.Values(members), byKey)
}

// readVertex separates a schema object's own keywords from its subschemas.
func readVertex(node *jsontree.Node, file schema.File) *vertex {
	if node.Kind() != jsontree.Object {
		return &vertex{keywords: sum([]byte(node.Canonical()))}
	}
	v := &vertex{}
	text := make([]byte, 0, 256)
	addSubschema := func(key string, subschema *jsontree.Node) {
		text = jsontree.AppendQuote(text, key)
		text = append(text, '*')
		v.edges = append(v.edges, edge{node: subschema, file: file})
	}
	keywords := 0
	hasReference := false
	for _, m := range sorted(node.Fields()) {
		if isInert(m.Key) {
			continue
		}
		keywords++
		text = append(text, ';')
		text = jsontree.AppendQuote(text, m.Key)
		switch m.Key {
		case "$ref":
			if target, home, err := file.Resolve(m.Value.Text()); err == nil {
				v.edges = append(v.edges, edge{node: target, file: home, ref: "$ref " + m.Value.Text()})
				hasReference = true
			}
		case "properties", "patternProperties", "dependentSchemas", "dependencies":
			for _, p := range sorted(m.Value.Fields()) {
				isNeverOffered := m.Key == "properties" && p.Value.Get("readOnly").IsTrue()
				if !isNeverOffered {
					addSubschema(p.Key, p.Value)
				}
			}
		case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "unevaluatedItems", "contains",
			"additionalProperties", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
			if m.Value.Kind() != jsontree.Array {
				addSubschema("one", m.Value)
			}
			for _, item := range m.Value.Items() {
				addSubschema("", item.Value)
			}
		case "description":
			text = jsontree.AppendQuote(text, oneLine(m.Value.Text()))
		default:
			text = append(text, canonical(m.Key, m.Value)...)
		}
	}
	v.keywords = sum(text)
	v.isAlias = hasReference && keywords == 1
	return v
}

// isInert reports whether a keyword neither reaches a model nor decides what is sent.
func isInert(keyword string) bool {
	switch keyword {
	case "example", "examples", "title", "externalDocs", "xml",
		"$comment", "$schema", "$id", "$anchor", "$defs", "definitions":
		return true
	}
	return strings.HasPrefix(keyword, "x-") && keyword != "x-nullable"
}

// canonical writes a keyword's value so that an order which means nothing does not show.
func canonical(keyword string, value *jsontree.Node) string {
	isSet := keyword == "enum" || keyword == "required" || keyword == "type"
	if !isSet || value.Kind() != jsontree.Array {
		return value.Canonical()
	}
	var items []string
	for _, item := range value.Items() {
		items = append(items, item.Value.Canonical())
	}
	slices.Sort(items)
	return "[" + strings.Join(items, ",") + "]"
}
