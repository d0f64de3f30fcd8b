package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ParseFile reads a file of JSON or YAML in any Unicode encoding. Of a repeated key, only
// the last value is kept. The tree may refer to data, which must not change afterwards.
func ParseFile(data []byte, maxDepth int) (*Node, error) {
	data = toUTF8(data)
	var jsonErr error
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		var root *Node
		if root, jsonErr = parseLastWins(data, maxDepth); jsonErr == nil || errors.Is(jsonErr, ErrTooDeep) || errors.Is(jsonErr, io.ErrUnexpectedEOF) {
			return root, jsonErr
		}
		// YAML would read a comment as part of the next key.
		if strings.Contains(jsonErr.Error(), "character '/'") {
			return nil, fmt.Errorf("%w (JSON has no comments)", jsonErr)
		}
	}
	if converted := convertInPieces(data, pieceSize, maxDepth); converted != nil {
		return parseLastWins(converted, maxDepth)
	}
	document, err := parseYAML(data)
	switch {
	case err != nil && jsonErr != nil:
		return nil, jsonErr
	case err != nil:
		return nil, err
	}
	return FromYAML(document, len(data), maxDepth)
}

// toUTF8 tells the encoding as YAML 1.2 does: by the byte order mark, or by the zeros around
// a first character in ASCII. It spares a clean file the copy that decoding makes.
func toUTF8(data []byte) []byte {
	starts := func(offset int, text string) bool {
		return bytes.HasPrefix(data[min(offset, len(data)):], []byte(text))
	}
	var from encoding.Encoding
	switch {
	case starts(0, "\x00\x00"):
		from = utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts(0, "\xff\xfe\x00\x00"), starts(1, "\x00\x00\x00"):
		from = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts(0, "\xfe\xff"), starts(0, "\x00"):
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case starts(0, "\xff\xfe"), starts(1, "\x00"):
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return bytes.TrimPrefix(data, []byte("\uFEFF"))
	default:
		from = unicode.UTF8BOM
	}
	text, _ := from.NewDecoder().Bytes(data) // replaces what it cannot decode
	return text
}

// ParseYAML reads a file's one YAML document, with line numbers.
func ParseYAML(data []byte) (*yaml.Node, error) { return parseYAML(toUTF8(data)) }

func parseYAML(data []byte) (*yaml.Node, error) {
	data, disguised := disguise(asVersion11(data))
	root, err := decodeYAML(data)
	if err == nil && disguised {
		reveal(root)
	}
	return root, err
}

func decodeYAML(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		var located *yaml.LoadError
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case errors.As(err, &located) && strings.HasPrefix(located.Message, "exceeded max depth"):
			return nil, fmt.Errorf("line %d: %w (no setting allows over %d levels)", located.Mark.Line, ErrTooDeep, MaxDepth)
		case errors.As(err, &located) && located.Mark.Line > 0:
			return nil, fmt.Errorf("line %d: %s%s", located.Mark.Line, located.Message, hintFor(data, located.Mark.Line))
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; keep one to a file", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// hintFor names what an editor or a chat has left at the line of a fault, or just before it.
func hintFor(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		switch number--; {
		case number == 0 && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return " (YAML is indented with spaces, not tabs)"
		case number == 0 && bytes.HasPrefix(line, []byte("```")):
			return " (remove the Markdown fence around the text)"
		case (number == 0 || number == 1) && bytes.Contains(line, []byte("\u00a0")):
			return " (a no-break space stands where YAML needs a plain one)"
		}
	}
	return ""
}
