package redact

// batchSize is how many nodes a long list gathers before they are judged and dropped,
// which keeps the outline of a large reply small.
const batchSize = 2048

// judgeItems judges the items read so far of the innermost open list, and drops them.
//
// What follows the list may still put it under a secret, as "kind":"SecretList" does.
// The judge then finds that the list was misjudged, and the text is read again whole.
func (c *cleaner) judgeItems(o *outline) {
	list := o.open[len(o.open)-1]
	if last := &o.nodes[len(o.nodes)-1]; last.kind == quoted && byteAt(o.value(last), 0) == '-' {
		return // it may be a flag that announces the next item
	}
	o.nodes[list].next = int32(len(o.nodes))
	judge{o, c}.items(list, setting{hint: o.hintOfTop()})
	o.nodes = o.nodes[:list+1]
	o.add(key{}, judged, 0, 0)
}

func (o *outline) hasBatch() bool {
	return len(o.nodes)-int(o.open[len(o.open)-1]) > batchSize
}

func (o *outline) hintOfTop() Hint {
	hint := o.hint
	for depth := 1; depth < len(o.open) && hint != nil; depth++ {
		if o.nodes[o.open[depth-1]].kind == array {
			hint = hint.Item()
		} else {
			hint = hint.Field(o.name(&o.nodes[o.open[depth]]))
		}
	}
	return hint
}
