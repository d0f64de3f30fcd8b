package redact

import (
	"bytes"
	"sync"
)

// A stemIndex finds the parts of names in vocabulary/stems.txt, and the prefixes of known tokens. Text
// with neither is not worth lexing. The index looks at three letters at a time: the low five
// bits of a letter are the same in both cases, so three letters are a number of 15 bits.
type stemIndex struct {
	// group gives, for each such number, the place in groups of the stems that begin so, or 0.
	group  [1 << 15]uint8
	groups [][][]byte
}

const (
	shortestStem  = 3
	bitsPerLetter = 5
	letterMask    = 1<<bitsPerLetter - 1
	tripleMask    = 1<<(3*bitsPerLetter) - 1
)

func addLetter(triple uint32, b byte) uint32 { return triple<<bitsPerLetter | uint32(b&letterMask) }

var stems = sync.OnceValue(func() *stemIndex {
	index := &stemIndex{groups: make([][][]byte, 1)}
	for _, s := range readSections("stems.txt") {
		for _, stem := range s.entries {
			index.add(stem)
		}
	}
	for _, known := range shapes() {
		if known.isStem() {
			index.add(known.prefix)
		}
	}
	return index
})

func (x *stemIndex) add(stem string) {
	triple := addLetter(addLetter(addLetter(0, stem[0]), stem[1]), stem[2])
	if x.group[triple] == 0 {
		x.group[triple] = uint8(len(x.groups))
		x.groups = append(x.groups, nil)
	}
	group := x.group[triple]
	x.groups[group] = append(x.groups[group], []byte(stem))
}

// nextStem returns the offset of the first stem from an offset on, or the end of the text.
func nextStem(text []byte, from int) int {
	index := stems()
	var triple uint32
	for i, b := range text[from:] {
		triple = addLetter(triple, b)
		group := index.group[triple&tripleMask]
		if group == 0 {
			continue
		}
		if at := from + i - 2; at >= from && beginsWithAny(text[at:], index.groups[group]) {
			return at
		}
	}
	return len(text)
}

func beginsWithAny(text []byte, prefixes [][]byte) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}
