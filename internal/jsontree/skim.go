package jsontree

import "strings"

// stride is how many members of a long container are opened at a time.
const stride = 1024

// survey is what one pass over a parsed container finds out.
type survey struct {
	count int
	// places has the start of each stride of members after the first.
	places []place
}

func (n *Node) survey() survey {
	var found survey
	var scratch Node
	closing := n.closingOffset()
	at := n.firstPlace()
	for at.offset < closing {
		if found.count > 0 && found.count%stride == 0 {
			found.places = append(found.places, at)
		}
		_, at = n.readMember(at, &scratch)
		found.count++
	}
	return found
}

// Skim returns how many members a container has, and a function that reads one. The function
// is for one goroutine, and is fastest in order. Unlike [Node.Members] it never holds all of a
// long container, which would take 72 bytes a member; so a change to a member may be lost.
func (n *Node) Skim() (count int, member func(i int) Member) {
	long := n.surveyIfLong()
	if long == nil {
		members := n.Members()
		return len(members), func(i int) Member { return members[i] }
	}
	var members []Member
	opened := -1 // which stride members holds
	return long.count, func(i int) Member {
		if i/stride != opened {
			opened = i / stride
			start := n.firstPlace()
			if opened > 0 {
				start = long.places[opened-1]
			}
			members = make([]Member, min(stride, long.count-opened*stride))
			n.readMembers(start, members, make([]Node, len(members)))
		}
		return members[i%stride]
	}
}

// surveyIfLong returns nil for a value whose members are better opened all at once.
func (n *Node) surveyIfLong() *survey {
	if !n.isUnopened() || n.source.lastWins || n.parsedCount() <= stride {
		return nil
	}
	if known, ok := n.source.surveys.Load(n.span); ok {
		return known.(*survey)
	}
	made := n.survey()
	n.source.surveys.Store(n.span, &made)
	return &made
}

// shortestMember is the length of one digit and a comma.
const shortestMember = 2

// Len returns how many members a container has. It opens none whose text tells.
func (n *Node) Len() int {
	if n.isUnopened() && !n.source.lastWins {
		return n.parsedCount()
	}
	return len(n.Members())
}

// CountValues counts the values in a JSON text, without checking it. An empty container counts twice.
func CountValues(data []byte) int64 {
	text := asString(data)
	values := int64(1)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case ',', '[', '{':
			values++
		}
	}
	return values
}

// Measure returns what [CountValues] gives for a parsed container's text, and how many levels it has.
// It reads only the extents that parsing found.
func (n *Node) Measure() (values int64, depth int) {
	spans := n.source.spans
	values = 1
	var open []span // the containers around the one at hand, and that one
	for i := n.span; i < spans[n.span].after; i++ {
		for len(open) > 0 && open[len(open)-1].after <= i {
			open = open[:len(open)-1]
		}
		open = append(open, spans[i])
		depth = max(depth, len(open))
		values += 1 + int64(spans[i].commas)
	}
	return values, depth
}

// HasMoreThan reports whether a parsed value's text holds more than limit members, at any depth.
func (n *Node) HasMoreThan(limit int) bool {
	if !n.IsContainer() || len(n.text) < limit*shortestMember {
		return false
	}
	// Each member follows a comma or an opening bracket. Counting those is quick, and
	// only the ones in strings and empty containers make the count too high.
	text := n.text
	if strings.Count(text, ",")+strings.Count(text, "[")+strings.Count(text, "{") <= limit {
		return false
	}
	members := 0
	for i := 0; i < len(text) && members <= limit; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case ',':
			members++
		case '[', '{':
			if first := text[skipSpace(text, i+1)]; first != ']' && first != '}' {
				members++
			}
		}
	}
	return members > limit
}
