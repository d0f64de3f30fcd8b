package jsontree

import "strings"

// stride is how many members of a long container are opened at a time.
const stride = 1024

// A skim is the length of a container, and the place of each stride of its members after the first.
type skim struct {
	count  int
	places []place
}

func (n *Node) survey() (found skim) {
	var scratch Node
	for at, closing := n.firstPlace(), n.closing(); at.offset < closing; found.count++ {
		if found.count > 0 && found.count%stride == 0 {
			found.places = append(found.places, at)
		}
		_, at = n.step(at, &scratch)
	}
	return found
}

// Skim returns how many members a container has, and a function that reads one, for one
// goroutine and fastest in order. Unlike [Node.Members] it never holds all of a long
// container, which would take 72 bytes a member; so a change to a member may be lost.
func (n *Node) Skim() (count int, member func(i int) Member) {
	known := n.skim()
	if known == nil {
		members := n.Members()
		return len(members), func(i int) Member { return members[i] }
	}
	var members []Member
	opened := -1
	return known.count, func(i int) Member {
		if i/stride != opened {
			opened = i / stride
			start := n.firstPlace()
			if opened > 0 {
				start = known.places[opened-1]
			}
			members = n.membersFrom(start, min(stride, known.count-opened*stride))
		}
		return members[i%stride]
	}
}

// skim returns nil for a container that is better opened.
func (n *Node) skim() *skim {
	if !n.IsContainer() || n.members.Load() != nil || n.source.lastWins || len(n.text) < 2*stride {
		return nil
	}
	if known, ok := n.source.skims.Load(n.span); ok {
		return known.(*skim)
	}
	made := n.survey()
	if made.count <= stride {
		return nil
	}
	n.source.skims.Store(n.span, &made)
	return &made
}

// HasMoreThan reports whether a parsed value's text holds more than this many members, at any depth.
func (n *Node) HasMoreThan(members int) bool {
	if !n.IsContainer() || len(n.text) < 2*members || strings.Count(n.text, ",")+strings.Count(n.text, "[")+strings.Count(n.text, "{") <= members {
		return false
	}
	for i := 0; i < len(n.text) && members >= 0; i++ {
		switch n.text[i] {
		case '"':
			i = stringEnd(n.text, i) - 1
		case ',':
			members--
		case '[', '{':
			if first := n.text[skipSpace(n.text, i+1)]; first != ']' && first != '}' {
				members--
			}
		}
	}
	return members < 0
}
