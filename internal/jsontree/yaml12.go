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

// The parser reads the syntax of YAML 1.1, and OpenAPI asks for 1.2. This file gets past the
// parser what only 1.2 allows: its version line, and the characters and escapes of JSON.

// asVersion11 rewrites a %YAML 1.x line.
func asVersion11(data []byte) []byte {
	offset := 0
	for line := range bytes.Lines(data) {
		if !isBeforeContent(line) {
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

// isBeforeContent reports whether a line is empty, a comment or a directive.
func isBeforeContent(line []byte) bool {
	text := bytes.TrimSpace(line)
	return len(text) == 0 || text[0] == '#' || text[0] == '%'
}

// A character in disguise is moved into the last plane of Unicode, which is for private use.
const (
	privatePlane = 0x100000
	// privateEscape in place of unicodeEscape moves an escaped character there.
	privateEscape = `\U0010`
	unicodeEscape = `\u`
)

// The control characters from DEL to the last of C1.
const (
	firstRefusedControl = 0x7f
	lastRefusedControl  = 0x9f
)

// needsDisguise finds what JSON allows, and the parser refuses or takes for a line break.
func needsDisguise(r rune) bool {
	isControl := firstRefusedControl <= r && r <= lastRefusedControl
	return isControl || r == '\u2028' || r == '\u2029'
}

// startsWithSurrogate reports whether text starts with hexadecimal digits from D8 to DF.
func startsWithSurrogate(text string) bool {
	if len(text) < 2 || (text[0] != 'd' && text[0] != 'D') {
		return false
	}
	return strings.IndexByte("89abcdefABCDEF", text[1]) >= 0
}

// disguise hides such characters, and the escaped surrogates that JSON writes for an emoji.
// Only the parser can tell an escape from text that looks like one, so both are hidden.
func disguise(data []byte) (changed []byte, isChanged bool) {
	copied := 0 // how much of data is in changed
	for i, c := range data {
		switch {
		case c == '\\':
			digits, isEscape := strings.CutPrefix(asString(data[i:]), unicodeEscape)
			if isEscape && startsWithSurrogate(digits) {
				changed = append(changed, data[copied:i]...)
				changed = append(changed, privateEscape...)
				copied = i + len(unicodeEscape)
			}
		case c >= firstRefusedControl:
			r, size := utf8.DecodeRune(data[i:])
			if needsDisguise(r) {
				changed = append(changed, data[copied:i]...)
				changed = utf8.AppendRune(changed, privatePlane+r)
				copied = i + size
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
	n.Value = revealCharacters(revealEscapes(n.Value))
}

// revealEscapes restores the text that only looked like an escape, which the parser left as it was.
func revealEscapes(text string) string {
	if !strings.Contains(text, privateEscape) {
		return text
	}
	parts := strings.Split(text, privateEscape)
	var out strings.Builder
	out.WriteString(parts[0])
	for _, part := range parts[1:] {
		if startsWithSurrogate(part) {
			out.WriteString(unicodeEscape)
		} else {
			out.WriteString(privateEscape)
		}
		out.WriteString(part)
	}
	return out.String()
}

// revealCharacters moves characters back from the private plane. It goes through UTF-16, which
// joins a pair of surrogates and turns a lone one into U+FFFD.
func revealCharacters(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= privatePlane }) {
		return text
	}
	var units []uint16
	for _, r := range text {
		hidden := r - privatePlane
		if needsDisguise(hidden) || utf16.IsSurrogate(hidden) {
			units = append(units, uint16(hidden))
		} else {
			units = utf16.AppendRune(units, r)
		}
	}
	return string(utf16.Decode(units))
}
