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

// vertex is one schema object.
type vertex struct {
	keywords digest
	edges    []edge
	isAlias  bool // it is nothing but a $ref

	index, low, next int
	// own covers the vertex up to the references into its cycle, and whole all that it reaches.
	own, whole     digest
	hasOwn, isDone bool
}

// edge leads to a subschema, or with ref to a reference's target.
type edge struct {
	node *jsontree.Node
	file schema.File
	ref  string
}

func (d *digester) schema(s *schema.Schema) digest {
	var data []byte
	for node, file := range s.Sources() {
		// Any of the bare references to a target may stand for it, and one inside a cycle has a digest of its own.
		if ref := node.Get("$ref"); ref != nil && len(node.Fields()) == 1 {
			if target, home, err := file.Resolve(ref.Text()); err == nil {
				node, file = target, home
			}
		}
		whole := d.node(node, file)
		data = append(data, whole[:]...)
	}
	if len(data) == len(digest{}) {
		return digest(data)
	} else if data != nil {
		return sum(data)
	}
	shape := s.Shape() // one that toolgate put together
	data = fmt.Appendf(data, "%d %q", shape.Types, shape.Required)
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
	var path []*vertex
	enter := func(e edge) {
		v := read(e.node, e.file)
		v.index, v.low = len(d.vertices), len(d.vertices)
		d.vertices[e.node], d.open, path = v, append(d.open, v), append(path, v)
	}
	if d.vertices[root] == nil {
		enter(edge{node: root, file: file})
	}
	for len(path) > 0 {
		v := path[len(path)-1]
		if v.next == len(v.edges) {
			if path = path[:len(path)-1]; v.low == v.index {
				d.close(v)
			}
		} else if target := d.vertices[v.edges[v.next].node]; target == nil {
			enter(v.edges[v.next])
		} else if v.next++; !target.isDone {
			v.low = min(v.low, target.low)
		}
	}
	return d.vertices[root].whole
}

// close gives digests to first and to the vertices in a cycle with it. Inside
// a cycle a reference counts by its text, and the cycle's sum ties each text to its target.
func (d *digester) close(first *vertex) {
	start := len(d.open) - 1
	for d.open[start] != first {
		start--
	}
	members := d.open[start:]
	d.open = d.open[:start]
	var ties []digest
	for _, v := range members {
		for _, e := range v.edges {
			if target := d.vertices[e.node]; !target.isDone && e.ref != "" {
				ties = append(ties, sum(fmt.Appendf(nil, "%x%q%x", d.own(v), e.ref, d.own(target))))
			}
		}
	}
	slices.SortFunc(ties, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	var cycle digest
	if ties != nil {
		cycle = sum(fmt.Appendf(nil, "%x", ties))
	}
	for _, v := range members {
		if v.whole = d.own(v); ties != nil {
			v.whole = sum(append(v.whole[:], cycle[:]...))
		}
	}
	for _, v := range members {
		v.isDone, v.edges = true, nil
	}
}

func (d *digester) own(v *vertex) digest {
	if v.hasOwn {
		return v.own
	}
	data := slices.Clone(v.keywords[:])
	for _, e := range v.edges {
		switch target := d.vertices[e.node]; {
		case target.isDone && v.isAlias: // moving a schema into a component changes nothing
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
	v.own, v.hasOwn = sum(data), true
	return v.own
}

func sorted(members []jsontree.Member) []jsontree.Member {
	return slices.SortedFunc(slices.Values(members), func(a, b jsontree.Member) int { return strings.Compare(a.Key, b.Key) })
}

// read separates a schema object's own keywords from its subschemas.
func read(node *jsontree.Node, file schema.File) *vertex {
	if node.Kind() != jsontree.Object {
		return &vertex{keywords: sum([]byte(node.Canonical()))}
	}
	v, count := &vertex{}, 0
	text := make([]byte, 0, 256)
	below := func(key string, child *jsontree.Node) {
		text, v.edges = append(jsontree.AppendQuote(text, key), '*'), append(v.edges, edge{node: child, file: file})
	}
	for _, m := range sorted(node.Fields()) {
		if isInert(m.Key) {
			continue
		}
		text, count = jsontree.AppendQuote(append(text, ';'), m.Key), count+1
		switch m.Key {
		case "$ref":
			if target, home, err := file.Resolve(m.Value.Text()); err == nil {
				v.edges, v.isAlias = append(v.edges, edge{target, home, "$ref " + m.Value.Text()}), true
			}
		case "properties", "patternProperties", "dependentSchemas", "dependencies":
			for _, p := range sorted(m.Value.Fields()) {
				if m.Key != "properties" || !p.Value.Get("readOnly").IsTrue() { // no agent is offered those
					below(p.Key, p.Value)
				}
			}
		case "allOf", "anyOf", "oneOf", "prefixItems", "items", "additionalItems", "unevaluatedItems", "contains",
			"additionalProperties", "unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
			if m.Value.Kind() != jsontree.Array {
				below("one", m.Value)
			}
			for _, item := range m.Value.Items() {
				below("", item.Value)
			}
		case "description":
			text = jsontree.AppendQuote(text, oneLine(m.Value.Text()))
		default:
			text = append(text, canonical(m.Key, m.Value)...)
		}
	}
	v.keywords, v.isAlias = sum(text), v.isAlias && count == 1
	return v
}

// isInert reports whether a keyword neither reaches a model nor decides what is sent.
func isInert(keyword string) bool {
	switch keyword {
	case "example", "examples", "title", "externalDocs", "xml", "$comment", "$schema", "$id", "$anchor", "$defs", "definitions":
		return true
	}
	return strings.HasPrefix(keyword, "x-") && keyword != "x-nullable"
}

func canonical(keyword string, value *jsontree.Node) string {
	if isSet := keyword == "enum" || keyword == "required" || keyword == "type"; !isSet || value.Kind() != jsontree.Array {
		return value.Canonical()
	}
	var items []string
	for _, item := range value.Items() {
		items = append(items, item.Value.Canonical())
	}
	slices.Sort(items)
	return "[" + strings.Join(items, ",") + "]"
}
