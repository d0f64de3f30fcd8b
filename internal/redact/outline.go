package redact

import "github.com/toolgate-mcp/toolgate/internal/words"

// A node is a value and its key. Its descendants follow it, up to next.
type node struct {
	role          role
	keyAt, keyEnd int32
	at, end       int32
	next          int32
	// serial is not 0 for a container that has had members judged and dropped.
	serial int32
	syntax syntax
}

func (n *node) isScalar() bool { return n.syntax < asObject }

// A key is a name's span and role. The zero key is that of an item.
type key struct {
	at, end int
	role    role
}

// An outline is the structure of a text in any format, as spans of that text.
//
// It stays small however long the text is: once a container has many members, they are judged
// and dropped. A later member can change their meaning, as "kind": "Secret" does. The outline is
// then misjudged, and the text is read once more with what was learnt.
type outline struct {
	nodes []node
	open  []int32 // the containers that have not ended

	serials   int32           // how many have been given out
	judged    int32           // the containers up to this serial have lost members
	learnt    map[int32]facts // what those members said, by serial
	misjudged bool
}

const (
	// deepestOutline bounds the stack. What lies deeper is cut.
	deepestOutline = 10000
	// batchSize is how many nodes a container gathers before they are judged, and mostNodes how many all of them do.
	batchSize = 2048
	mostNodes = 1 << 17
)

func (o *outline) reset() {
	o.rewind()
	o.learnt = nil
}

// rewind prepares for reading the same text again.
func (o *outline) rewind() {
	*o = outline{nodes: o.nodes[:0], open: o.open[:0], learnt: o.learnt}
}

func (o *outline) add(k key, written syntax, at, end int) {
	// The node is filled in place, because building it on the stack and copying it is much slower.
	o.nodes = append(o.nodes, node{})
	n := &o.nodes[len(o.nodes)-1]
	n.role = k.role
	n.keyAt, n.keyEnd = int32(k.at), int32(k.end)
	n.at, n.end = int32(at), int32(end)
	n.next = int32(len(o.nodes))
	n.syntax = written
}

// push adds a node that the following ones belong to.
func (o *outline) push(k key, written syntax, at, end int) {
	o.open = append(o.open, int32(len(o.nodes)))
	o.add(k, written, at, end)
}

func (o *outline) topIndex() int32 { return o.open[len(o.open)-1] }
func (o *outline) top() *node      { return &o.nodes[o.topIndex()] }
func (o *outline) topIsEmpty() bool {
	return int(o.topIndex()) == len(o.nodes)-1 && o.top().serial == 0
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

// isWhole reports whether a container still has its first members.
func (o *outline) isWhole(n *node) bool { return n.serial == 0 || n.serial > o.judged }

func (o *outline) isFull() bool {
	if len(o.nodes) <= batchSize {
		return false
	}
	return len(o.open) == 0 || len(o.nodes)-int(o.topIndex()) > batchSize || len(o.nodes) > mostNodes
}

// suspend ends the open containers for now, so that they can be judged.
func (o *outline) suspend() {
	for _, i := range o.open {
		n := &o.nodes[i]
		n.next = int32(len(o.nodes))
		if n.serial == 0 {
			o.serials++
			n.serial = o.serials
		}
	}
}

// dropJudged keeps only the open containers, and a last item, which may be an option that announces the next.
func (o *outline) dropJudged() {
	var last *node
	if len(o.open) > 0 && o.top().syntax == asArray {
		for at := o.topIndex() + 1; int(at) < len(o.nodes); at = o.nodes[at].next {
			last = &o.nodes[at]
		}
	}
	for depth, i := range o.open {
		o.nodes[depth] = o.nodes[i]
		o.open[depth] = int32(depth)
	}
	o.nodes = o.nodes[:len(o.open)]
	if last != nil && last.isScalar() {
		o.nodes = append(o.nodes, *last)
		o.nodes[len(o.nodes)-1].next = int32(len(o.nodes))
	}
	o.judged = o.serials
}

// pathTo returns the folded names from the top down to a new member, with "" for each item of a list.
func (o *outline) pathTo(text, name []byte) []string {
	const deepest = 32
	var names []string
	open := o.open
	if len(open) > deepest {
		open = open[len(open)-deepest:]
		names = append(names, "...") // This stands for what was left out, so that no anchored pattern matches.
	}
	for _, i := range open {
		if n := &o.nodes[i]; i > 0 || n.keyEnd > 0 {
			names = append(names, words.Fold(string(withoutEscapes(text[n.keyAt:n.keyEnd]))))
		}
	}
	return append(names, words.Fold(string(withoutEscapes(name))))
}

func containerSyntax(bracket byte) syntax {
	if bracket == '{' {
		return asObject
	}
	return asArray
}
