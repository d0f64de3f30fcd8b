package redact

// A kind is how a value is written.
type kind uint8

const (
	quoted  kind = iota // a string; its span leaves the quotes out
	literal             // a number, true, false or null in JSON
	bare                // unquoted text, which may stand for any of these
	judged              // stands for the items of a list that were judged in batches
	object
	array
)

// A node is a value and its key. Its descendants follow it, up to next.
type node struct {
	keyAt, keyEnd int32
	at, end       int32
	next          int32
	role          role
	kind          kind
}

// An outline is the structure of a text in any format: spans, with no copies.
type outline struct {
	text  []byte
	nodes []node
	open  []int32
	hint  Hint // for each value at the top
}

// deepestOutline bounds the stack. What lies deeper is cut.
const deepestOutline = 10000

// A key is a name's span and role. The zero key is that of an item.
type key struct {
	at, end int
	role    role
}

func (o *outline) reset(text []byte, hint Hint) {
	o.text, o.nodes, o.open, o.hint = text, o.nodes[:0], o.open[:0], hint
}

func (o *outline) add(k key, written kind, at, end int) {
	// Filled in place: a literal is built on the stack first, and copying it stalls the processor.
	o.nodes = append(o.nodes, node{})
	n := &o.nodes[len(o.nodes)-1]
	n.keyAt, n.keyEnd, n.role = int32(k.at), int32(k.end), k.role
	n.at, n.end, n.next, n.kind = int32(at), int32(end), int32(len(o.nodes)), written
}

// push adds a node that the following ones belong to.
func (o *outline) push(k key, written kind, at, end int) {
	o.open = append(o.open, int32(len(o.nodes)))
	o.add(k, written, at, end)
}

func (o *outline) top() *node {
	return &o.nodes[o.open[len(o.open)-1]]
}

func (o *outline) topIsEmpty() bool {
	return int(o.open[len(o.open)-1]) == len(o.nodes)-1
}

func (o *outline) pop() {
	o.top().next = int32(len(o.nodes))
	o.open = o.open[:len(o.open)-1]
}

func (o *outline) popTo(depth int) {
	for len(o.open) > depth {
		o.pop()
	}
}

func (o *outline) name(n *node) []byte  { return o.text[n.keyAt:n.keyEnd] }
func (o *outline) value(n *node) []byte { return o.text[n.at:n.end] }

func (n *node) isScalar() bool { return n.kind < object }

func containerKind(bracket byte) kind {
	if bracket == '{' {
		return object
	}
	return array
}
