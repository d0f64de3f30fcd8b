package jsontree

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"
	"golang.org/x/sync/errgroup"
)

// Parsing is nearly all the cost of a YAML document, and the parser's tree is over ten times
// the text. So a large file is cut between the entries of its outer mappings, and the pieces are
// parsed on every core and dropped one by one. On two cores that saves a 10 MB document two
// fifths of its start and three fifths of its memory.
//
// A cut through a quoted text, or between an alias and its anchor, leaves a piece that fails
// to parse. The file is then read whole, so a cut never changes what it means.

const (
	pieceSize = 128 << 10
	// deepestCut is how many levels of mappings are searched for places to cut.
	deepestCut = 3
)

// piece is a run of a mapping's entries, or else the JSON that goes between two runs.
type piece struct {
	yaml []byte
	json string
}

// convertInPieces returns a YAML file as JSON, or nil if it must be read whole.
func convertInPieces(data []byte, size, maxDepth int) []byte {
	if len(data) <= size {
		return nil
	}
	hasLoneCarriageReturn := bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n"))
	if hasLoneCarriageReturn {
		return nil // The parser takes it for a line's end, and the cutting would not.
	}
	data = bytes.TrimPrefix(data, []byte("---\n"))
	data = bytes.TrimPrefix(data, []byte("---\r\n"))
	pieces := cutMapping(data, size, 0)
	if pieces == nil {
		return nil
	}

	workers, untilFailure := errgroup.WithContext(context.Background())
	workers.SetLimit(runtime.GOMAXPROCS(0))
	texts := make([][]byte, len(pieces))
	for i, p := range pieces {
		if untilFailure.Err() != nil {
			break
		}
		workers.Go(func() error {
			text, err := p.convert(maxDepth)
			texts[i] = text
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return nil
	}
	return bytes.Join(texts, nil)
}

// convert returns a piece as JSON: the members of an object, without its braces.
func (p piece) convert(maxDepth int) ([]byte, error) {
	if p.yaml == nil {
		return []byte(p.json), nil
	}
	root, err := parseYAML(p.yaml)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode || slices.ContainsFunc(root.Content, isMerge) {
		return nil, errors.New("the piece does not stand alone")
	}
	c := converter{out: make([]byte, 0, len(p.yaml)), room: aliasGrowth * len(p.yaml), maxDepth: maxDepth}
	if err := c.write(root, 0); err != nil {
		return nil, err
	}
	return c.out[1 : len(c.out)-1], nil
}

// cutMapping returns the pieces of a block mapping, or nil if the text is not plainly one.
func cutMapping(text []byte, size, depth int) []piece {
	ends := entryEnds(text)
	if ends == nil {
		return nil
	}
	// Each group is one or more of the object's members. The entries from runStart on are in none yet.
	var groups [][]piece
	runStart := 0
	endRun := func(end int) {
		if runStart < end {
			groups = append(groups, []piece{{yaml: text[runStart:end]}})
			runStart = end
		}
	}
	entryStart := 0
	for _, entryEnd := range ends {
		if inner := cutEntry(text[entryStart:entryEnd], size, depth); inner != nil {
			endRun(entryStart)
			groups = append(groups, inner)
			runStart = entryEnd
		}
		if entryEnd-runStart >= size {
			endRun(entryEnd)
		}
		entryStart = entryEnd
	}
	endRun(len(text))

	pieces := []piece{{json: "{"}}
	for i, group := range groups {
		if i > 0 {
			pieces = append(pieces, piece{json: ","})
		}
		pieces = append(pieces, group...)
	}
	return append(pieces, piece{json: "}"})
}

// bareKey matches a line that holds only a key which JSON can take as it is.
var bareKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *([A-Za-z][\w-]{0,99}): *\r?\n`)
})

// cutEntry returns the pieces of a large entry whose value is a block mapping, and nil for any other.
func cutEntry(entry []byte, size, depth int) []piece {
	if len(entry) <= size || depth >= deepestCut {
		return nil
	}
	match := bareKey().FindSubmatch(entry)
	if match == nil {
		return nil
	}
	value := cutMapping(entry[len(match[0]):], size, depth+1)
	if value == nil {
		return nil
	}
	return slices.Insert(value, 0, piece{json: `"` + string(match[1]) + `":`})
}

// entryEnds returns the offsets at which a block mapping can be cut, the last being its end.
// It returns nil if the text is not plainly a block mapping.
func entryEnds(text []byte) []int {
	const unknown = -1
	var ends []int
	keyIndent := unknown
	offset := 0
	for line := range bytes.Lines(text) {
		lineStart := offset
		offset += len(line)
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		isInsideEntry := keyIndent != unknown && indent > keyIndent
		if isInsideEntry || isBlankOrComment(content) {
			continue
		}
		if indent < keyIndent || mayMarkDocument(line) {
			return nil
		}
		if keyIndent == unknown {
			if !opensKey(content[0]) {
				return nil
			}
			keyIndent = indent
			continue
		}
		if opensKey(content[0]) {
			ends = append(ends, lineStart)
		}
	}
	if keyIndent == unknown {
		return nil
	}
	return append(ends, len(text))
}

func isBlankOrComment(content []byte) bool {
	return len(content) == 0 || content[0] == '#' || content[0] == '\r' || content[0] == '\n'
}

// mayMarkDocument reports whether a line may start or end a document, or be a directive.
func mayMarkDocument(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) || line[0] == '.' || line[0] == '%'
}

// opensKey reports whether a line that starts so can only be an ordinary key's.
func opensKey(first byte) bool {
	switch {
	case 'a' <= first && first <= 'z', 'A' <= first && first <= 'Z', isDigit(first):
		return true
	}
	return first == '/' || first == '"' || first == '\''
}
