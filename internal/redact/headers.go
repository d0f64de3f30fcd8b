package redact

import (
	"bytes"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// isPlainHeader reports whether a header is known to hold generated values that are no secrets, as ETag does.
func isPlainHeader(name []byte) bool {
	plain := vocabulary().plainHeaders
	return plain.has(name) || plain.hasAny(words.Split(string(name)))
}

// visitHeaderList weighs the values in a list of stored headers. People put
// keys into headers of any name, so a value goes if it looks generated.
func (j *judge) visitHeaderList(list int32) {
	nodes := j.outline.nodes
	for at := list + 1; at < nodes[list].next; at = nodes[at].next {
		name, value, ok := j.headerAt(at)
		if ok && !j.scanner.work.names.role(name).has(kept) && !isPlainHeader(name) {
			j.scanner.weigh(candidate{at: int(value.at), end: int(value.end), name: possible, syntax: value.syntax})
		}
	}
}

// headerAt reads an item that is written "Name: value", ["Name", "value"] or {"name": "Name", "value": "value"}.
func (j *judge) headerAt(i int32) (name []byte, value node, ok bool) {
	nodes := j.outline.nodes
	item := &nodes[i]
	switch item.syntax {
	case asArray:
		if item.next != i+3 || !nodes[i+1].isScalar() || !nodes[i+2].isScalar() {
			return nil, node{}, false
		}
		return j.value(&nodes[i+1]), nodes[i+2], true
	case asObject:
		named, held := j.scalarMember(i, naming), j.scalarMember(i, valued)
		if named == nil || held == nil || held.role.has(kept) {
			return nil, node{}, false
		}
		return j.value(named), *held, true
	}
	name, _, ok = bytes.Cut(j.value(item), []byte(":"))
	value = *item
	value.at += int32(len(name) + len(":"))
	return name, value, ok && all(name, isTokenByte)
}
