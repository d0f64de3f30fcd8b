package result

import (
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

const (
	maxOutline      = 1000
	maxOutlineDepth = 5
	maxOutlineKeys  = 80
	// longString is the length from which an outline gives a string's size.
	longString = 1000
)

// outlineOf sketches a large reply, as in {total,items:[900 × {id,user:{login},labels:[2 × {…}]}]}.
// An array is shown by its first item. It goes as deep as the room allows, and is "" for text.
func outlineOf(tree *jsontree.Node, room int) string {
	if !tree.IsContainer() {
		return ""
	}
	room = min(room, maxOutline)
	var outline string
	for depth := maxOutlineDepth; depth > 0; depth-- {
		o := outliner{room: room}
		o.write(tree, depth)
		outline = o.out.String()
		if len(outline) <= room {
			return outline
		}
	}
	return plain.Clip(outline, room)
}

type outliner struct {
	out  strings.Builder
	room int
}

// write adds a container's outline, with the keys of objects down to a depth.
func (o *outliner) write(n *jsontree.Node, depth int) {
	if o.out.Len() > o.room {
		return
	}
	count, member := n.Skim()
	switch {
	case count == 0:
		o.out.WriteString(n.Kind().Brackets())
	case n.Kind() == jsontree.Array:
		fmt.Fprintf(&o.out, "[%d × ", count)
		if first := member(0).Value; first.IsContainer() {
			o.write(first, depth)
		} else {
			o.out.WriteString(first.Kind().String())
		}
		o.out.WriteString("]")
	case depth == 0:
		o.out.WriteString("{…}")
	default:
		o.out.WriteString("{")
		for i := range min(count, maxOutlineKeys) {
			if i > 0 {
				o.out.WriteString(",")
			}
			o.writeField(member(i), depth)
		}
		if count > maxOutlineKeys {
			fmt.Fprintf(&o.out, ",… %d more", count-maxOutlineKeys)
		}
		o.out.WriteString("}")
	}
}

func (o *outliner) writeField(m jsontree.Member, depth int) {
	if isPlainKey(m.Key) {
		o.out.WriteString(m.Key)
	} else {
		o.out.Write(escapeTags(jsontree.AppendQuote(nil, clipKey(m.Key)), true))
	}
	if m.Value.IsContainer() {
		o.out.WriteString(":")
		o.write(m.Value, depth-1)
	} else if size := len(m.Value.Source()); size >= longString {
		fmt.Fprintf(&o.out, ":%s of %d bytes", m.Value.Kind(), size)
	}
}

// isPlainKey reports whether a key is one short word, which needs no quotes and can carry no sentence.
func isPlainKey(key string) bool {
	const maxLength = 30
	const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return key != "" && len(key) <= maxLength && strings.Trim(key, wordCharacters) == ""
}

func clipKey(key string) string {
	const maxLength = 100
	return plain.Clip(key, maxLength)
}
