package jsontree

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ParseFile reads a file of JSON or YAML in any Unicode encoding. Of a repeated key, only
// the last value is kept. The tree may refer to data, which must not change afterwards.
func ParseFile(data []byte, maxDepth int) (*Node, error) {
	data = toUTF8(data)
	if !opensLikeJSON(data) {
		return parseYAMLFile(data, maxDepth)
	}
	root, jsonErr := parseLastWins(data, maxDepth)
	if jsonErr == nil {
		return root, nil
	}
	if errors.Is(jsonErr, ErrTooDeep) || errors.Is(jsonErr, io.ErrUnexpectedEOF) {
		return nil, jsonErr
	}
	document, err := parseNearlyJSON(data)
	if errors.Is(err, errComment) {
		return nil, err
	}
	if err != nil {
		return nil, jsonErr // It is no YAML either, and the author meant JSON.
	}
	return FromYAML(document, len(data), maxDepth)
}

func parseYAMLFile(data []byte, maxDepth int) (*Node, error) {
	if converted := convertInPieces(data, pieceSize, maxDepth); converted != nil {
		return parseLastWins(converted, maxDepth)
	}
	document, err := parseYAML(data)
	if err != nil {
		return nil, err
	}
	return FromYAML(document, len(data), maxDepth)
}

// toUTF8 tells the encoding as YAML 1.2 does: by the byte order mark, or by the zeros around
// a first character in ASCII. It spares a clean file the copy that decoding makes.
func toUTF8(data []byte) []byte {
	hasAt := func(offset int, text string) bool {
		return offset <= len(data) && bytes.HasPrefix(data[offset:], []byte(text))
	}
	var from encoding.Encoding
	switch {
	case hasAt(0, "\x00\x00"):
		from = utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case hasAt(0, "\xff\xfe\x00\x00"), hasAt(1, "\x00\x00\x00"):
		from = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case hasAt(0, "\xfe\xff"), hasAt(0, "\x00"):
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case hasAt(0, "\xff\xfe"), hasAt(1, "\x00"):
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return bytes.TrimPrefix(data, []byte("\uFEFF"))
	default:
		from = unicode.UTF8BOM
	}
	text, _ := from.NewDecoder().Bytes(data) // It cannot fail, since it replaces what it cannot decode.
	return text
}
