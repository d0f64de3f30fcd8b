package jsontree

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"

	"go.yaml.in/yaml/v4"
	"golang.org/x/sync/errgroup"
)

// Parsing is nearly all the cost of a YAML document, and the parser's tree is over ten
// times the text. So a large file is cut between the entries of its outer mappings, and the
// pieces are parsed on every core and dropped one by one. A cut through a quoted text or
// between an alias and its anchor leaves a piece that fails, and the file is then read whole.

const pieceSize = 128 << 10

// piece is a run of a mapping's entries, or else the JSON that goes between two runs.
type piece struct{ yaml, json []byte }

// convertInPieces returns a YAML file as JSON, or nil if it must be read whole.
func convertInPieces(data []byte, size, maxDepth int) []byte {
	if len(data) <= size || bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return nil
	}
	c := cutter{size: size, bareKey: regexp.MustCompile(`^ *([A-Za-z][\w-]{0,99}): *\r?\n`)}
	if !c.mapping(bytes.TrimPrefix(bytes.TrimPrefix(data, []byte("---\n")), []byte("---\r\n")), 0) {
		return nil
	}
	workers, failed := errgroup.WithContext(context.Background())
	workers.SetLimit(runtime.GOMAXPROCS(0))
	texts := make([][]byte, len(c.pieces))
	for i, p := range c.pieces {
		if failed.Err() == nil {
			workers.Go(func() (err error) { texts[i], err = p.convert(maxDepth); return err })
		}
	}
	if workers.Wait() != nil {
		return nil
	}
	return bytes.Join(texts, nil)
}

func (p piece) convert(maxDepth int) ([]byte, error) {
	if p.yaml == nil {
		return p.json, nil
	}
	root, err := parseYAML(p.yaml)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode || slices.ContainsFunc(root.Content, isMerge) {
		return nil, errors.New("the piece does not stand alone")
	}
	w := yamlWriter{out: make([]byte, 0, len(p.yaml)), room: aliasGrowth * len(p.yaml), maxDepth: maxDepth}
	if err := w.write(root, 0); err != nil {
		return nil, err
	}
	return w.out[1 : len(w.out)-1], nil
}

type cutter struct {
	size    int
	bareKey *regexp.Regexp
	pieces  []piece
}

// mapping adds the pieces of a block mapping, or reports that text is not plainly one.
func (c *cutter) mapping(text []byte, depth int) bool {
	const deepest = 3
	ends := entryEnds(text)
	if ends == nil {
		return false
	}
	separator, start, end := "{", 0, 0
	add := func(json string) { c.pieces = append(c.pieces, piece{json: []byte(json)}) }
	flush := func() {
		if start < end {
			add(separator)
			c.pieces, separator, start = append(c.pieces, piece{yaml: text[start:end]}), ",", end
		}
	}
	for _, next := range ends {
		if entry := text[end:next]; len(entry) > c.size && depth < deepest {
			flush()
			inner := cutter{size: c.size, bareKey: c.bareKey}
			if key := c.bareKey.FindSubmatch(entry); key != nil && inner.mapping(entry[len(key[0]):], depth+1) {
				add(separator + `"` + string(key[1]) + `":`)
				c.pieces, separator, start = append(c.pieces, inner.pieces...), ",", next
			}
		}
		if end = next; end-start >= c.size {
			flush()
		}
	}
	flush()
	add("}")
	return true
}

// entryEnds returns the offsets at which a block mapping can be cut, the last being its end.
func entryEnds(text []byte) []int {
	var ends []int
	level, offset := -1, 0
	for line := range bytes.Lines(text) {
		rest := bytes.TrimLeft(line, " ")
		switch indent := len(line) - len(rest); {
		case level >= 0 && indent > level, len(rest) == 0, rest[0] == '#', rest[0] == '\r', rest[0] == '\n':
		case indent < level, level < 0 && !opensKey(rest[0]), bytes.HasPrefix(line, []byte("---")), line[0] == '.', line[0] == '%':
			return nil
		case level < 0:
			level = indent
		case opensKey(rest[0]):
			ends = append(ends, offset)
		}
		offset += len(line)
	}
	if level < 0 {
		return nil
	}
	return append(ends, len(text))
}

func opensKey(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '/' || c == '"' || c == '\''
}
