package jsontree

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// The parser reads the syntax of YAML 1.1. This file takes past it what only 1.2 allows.

// asVersion11 rewrites a %YAML 1.x line.
func asVersion11(data []byte) []byte {
	offset := 0
	for line := range bytes.Lines(data) {
		if text := bytes.TrimSpace(line); len(text) > 0 && text[0] != '#' && text[0] != '%' {
			break
		}
		if bytes.HasPrefix(line, []byte("%YAML")) {
			older := regexp.MustCompile(`^%YAML\s+1\.\d+`).ReplaceAll(line, []byte("%YAML 1.1"))
			return slices.Concat(data[:offset], older, data[offset+len(line):])
		}
		offset += len(line)
	}
	return data
}

// A character in disguise is moved into the last plane of Unicode, which is for private use.
const (
	privatePlane  = 0x100000
	privateEscape = `\U0010`
)

// needsDisguise finds what the parser refuses, or takes for a line break, and JSON allows.
func needsDisguise(r rune) bool {
	return 0x7f <= r && r <= 0x9f || r == '\u2028' || r == '\u2029'
}

// startsWithSurrogate reports whether text starts with hexadecimal digits from D8 to DF.
func startsWithSurrogate(text string) bool {
	return len(text) >= 2 && text[0]|0x20 == 'd' && strings.IndexByte("89abcdefABCDEF", text[1]) >= 0
}

// disguise hides such characters, and the escaped surrogates that JSON writes for an emoji.
// Only the parser can tell an escape from text that looks like one, so both are hidden.
func disguise(data []byte) (changed []byte, ok bool) {
	copied := 0
	for i, c := range data {
		switch {
		case c == '\\' && len(data) > i+3 && data[i+1] == 'u' && startsWithSurrogate(string(data[i+2:i+4])):
			changed, copied = append(append(changed, data[copied:i]...), privateEscape...), i+len(`\u`)
		case c >= 0x7f:
			if r, size := utf8.DecodeRune(data[i:]); needsDisguise(r) {
				changed, copied = utf8.AppendRune(append(changed, data[copied:i]...), privatePlane+r), i+size
			}
		}
	}
	if changed == nil {
		return data, false
	}
	return append(changed, data[copied:]...), true
}

// reveal undoes disguise in every scalar.
func reveal(n *yaml.Node) {
	for _, child := range n.Content {
		reveal(child)
	}
	if strings.Contains(n.Value, privateEscape) {
		pieces := strings.Split(n.Value, privateEscape)
		for i, piece := range pieces[1:] {
			if pieces[i+1] = privateEscape + piece; startsWithSurrogate(piece) {
				pieces[i+1] = `\u` + piece
			}
		}
		n.Value = strings.Join(pieces, "")
	}
	if strings.ContainsFunc(n.Value, func(r rune) bool { return r >= privatePlane }) {
		var units []uint16
		for _, r := range n.Value {
			if hidden := r - privatePlane; needsDisguise(hidden) || utf16.IsSurrogate(hidden) {
				units = append(units, uint16(hidden))
			} else {
				units = utf16.AppendRune(units, r)
			}
		}
		n.Value = string(utf16.Decode(units)) // a lone surrogate becomes U+FFFD
	}
}
