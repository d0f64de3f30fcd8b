package redact

import (
	"encoding/binary"
	"sync"
)

// signs tell which lexers could find anything in a text. Most strings of a reply have none.
type signs uint16

const (
	signShape signs = 1 << iota
	signShortShape
	signDashes // "--"
	signOption // " -"
	signAt
	signColon
	signEquals
	signBracket
	signTag
	signBar
	signGap // two words, or a word and a bracket
	signEscape

	signsOfNames = signColon | signEquals | signBracket | signTag | signBar | signGap
)

func (s signs) has(wanted signs) bool { return s&wanted != 0 }

// signTable gives the signs of each pair of bytes.
var signTable = sync.OnceValue(func() *[1 << 16]signs {
	table := new([1 << 16]signs)
	mark := func(first, second byte, sign signs) { table[uint16(first)<<8|uint16(second)] |= sign }
	for other := range 256 {
		b := byte(other)
		if !isDigit(b) { // A time of day is no pair.
			mark(b, ':', signColon)
			mark(':', b, signColon)
		}
		if b != '=' {
			mark('=', b, signEquals)
		}
		if isSpace(b) || isQuote(b) || b == '{' || b == '[' {
			mark('{', b, signBracket)
			mark('[', b, signBracket)
		}
		for _, gap := range []byte(" \t\n(") {
			mark(gap, b, signGap)
		}
		mark(b, '@', signAt)
		mark('<', b, signTag)
		mark('|', b, signBar)
		for _, e := range escapings() {
			mark(e.mark, b, signEscape)
		}
	}
	mark("│"[0], "│"[1], signBar)
	mark(wideColon[0], wideColon[1], signColon)
	mark('-', '-', signDashes)
	mark(' ', '-', signOption)
	mark('"', ',', signBracket) // JavaScript's objects begin with a bare key.
	mark('\'', ',', signBracket)
	for _, known := range shapes() {
		first, second := known.rarestPair()
		if known.isStem() {
			mark(first, second, signShape)
		} else {
			mark(first, second, signShortShape)
		}
	}
	return table
})

// signsIn looks every pair of bytes up, seven pairs at a time.
func signsIn(text []byte) signs {
	if startsAt(text, 0, "https://") {
		text = text[len("https://"):]
	}
	table := signTable()
	var found signs
	rest := text
	for ; len(rest) >= 8; rest = rest[7:] {
		w := binary.BigEndian.Uint64(rest)
		found |= table[w>>48] | table[uint16(w>>40)] | table[uint16(w>>32)] | table[uint16(w>>24)] |
			table[uint16(w>>16)] | table[uint16(w>>8)] | table[uint16(w)]
	}
	for ; len(rest) >= 2; rest = rest[1:] {
		found |= table[binary.BigEndian.Uint16(rest)]
	}
	if len(text) < shortestShape {
		found &^= signShape | signShortShape
	}
	return found
}
