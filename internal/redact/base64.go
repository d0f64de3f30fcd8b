package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// beginsBase64Text reports whether a value begins like text in base64. Hashes and ids seldom do.
func beginsBase64Text(value []byte) bool {
	const sample = 12
	if len(value) < sample {
		return false
	}
	for _, b := range value[:sample] {
		if !isAlphanumeric(b) && b != '+' && b != '/' {
			return false
		}
	}
	var decoded [sample]byte
	n, err := base64.StdEncoding.Decode(decoded[:], value[:sample])
	if err != nil {
		return false
	}
	whole := decoded[:n]
	for cutOff := 1; cutOff < utf8.UTFMax && !utf8.Valid(whole); cutOff++ { // The sample may end inside a character.
		whole = whole[:len(whole)-1]
	}
	return utf8.Valid(whole) && isText(whole)
}

func isText(data []byte) bool {
	isControl := func(b byte) bool { return b < ' ' && !isSpace(b) && b != escapeByte && b != '\f' }
	return !some(data, isControl)
}

// Base64Text is a text that was written in base64, as APIs send files.
type Base64Text struct {
	Text []byte

	encoding *base64.Encoding
	width    int // of a line, or 0
	endsLine bool
}

// DecodeBase64 reads base64 that stands for text. It may have line breaks, and either alphabet.
func DecodeBase64(written []byte) (Base64Text, bool) {
	decoded := Base64Text{encoding: base64.StdEncoding, endsLine: lastByte(written) == '\n'}
	written = bytes.TrimRight(written, "\r\n")
	if !all(written, func(b byte) bool { return isBase64(b) || isLineEnd(b) }) {
		return decoded, false
	}
	if width := lineEnd(written, 0); width < len(written) {
		decoded.width = width
	}
	if bytes.ContainsAny(written, "-_") {
		decoded.encoding = base64.URLEncoding
	}
	unpadded := decoded.encoding.WithPadding(base64.NoPadding)
	text, err := unpadded.AppendDecode(nil, bytes.TrimRight(written, "=\r\n"))
	if len(text)%3 != 0 && lastByte(written) != '=' {
		decoded.encoding = unpadded
	}
	decoded.Text = text
	return decoded, err == nil && len(text) > 0 && isText(text)
}

// Encode writes another text in the same way.
func (t Base64Text) Encode(text []byte) string {
	encoded := t.encoding.AppendEncode(nil, text)
	if t.width > 0 {
		encoded = bytes.Join(slices.Collect(slices.Chunk(encoded, t.width)), []byte("\n"))
	}
	if t.endsLine {
		encoded = append(encoded, '\n')
	}
	return string(encoded)
}

// scanBase64 cleans a text that is base64 from end to end, and has it replaced by the cleaned
// text in base64. The cuts from first on are those already made in it. newline is how a line break is written.
func (s *scanner) scanBase64(first int, newline string) {
	w := s.work
	if !beginsBase64Text(s.text) {
		return
	}
	written := s.text
	if newline != "\n" && contains(written, `\`) {
		written = backslashes().decode(nil, written)
	}
	file, ok := DecodeBase64(written)
	if !ok {
		return
	}
	// The outer text is still being read, so the file gets a workspace of its own.
	inner := w.rules.acquire(w.own)
	cleaned, _ := inner.cleanBody(file.Text, "", nil, true)
	w.rules.release(inner)
	if bytes.Equal(cleaned, file.Text) || !contains(cleaned, Marker) {
		return
	}
	replacement := strings.ReplaceAll(file.Encode(cleaned), "\n", newline)
	w.replacements = append(w.replacements, []byte(replacement))
	w.cuts = append(w.cuts[:first], cut{end: int32(len(s.text)), replacement: int32(len(w.replacements)), certain: byValue})
}
