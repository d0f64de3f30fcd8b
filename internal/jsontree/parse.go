package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that any setting can allow.
const MaxDepth = 10000

// ErrTooDeep marks input that is nested past the limit.
var ErrTooDeep = errors.New("nested too deeply")

// Parse reads one JSON value. The tree refers to data, which must not change afterwards.
func Parse(data []byte, maxDepth int) (*Node, error) {
	return parse(data, maxDepth, jsontext.AllowDuplicateNames(true))
}

// ParseUnique is [Parse], but refuses an object with a repeated key.
func ParseUnique(data []byte, maxDepth int) (*Node, error) {
	return parse(data, maxDepth, jsontext.AllowDuplicateNames(false))
}

// MustParse reads JSON that the program itself wrote.
func MustParse(text string) *Node {
	n, err := Parse([]byte(text), MaxDepth)
	if err != nil {
		panic(err)
	}
	return n
}

// ParseValid is [Parse] for text that is known to be JSON, which it does not check again.
// It returns nil for a value that is nested past maxDepth.
func ParseValid(data []byte, maxDepth int) *Node {
	src := newSource(data)
	if !src.findSpans(maxDepth) {
		return nil
	}
	return src.root()
}

// parseLastWins is [Parse] for files, in which every reader must see one value for a key.
func parseLastWins(data []byte, maxDepth int) (*Node, error) {
	root, err := Parse(data, maxDepth)
	if root.IsContainer() {
		root.source.lastWins = true
		root.source.isCompact = false // The text may hold values that the tree drops.
	}
	return root, err
}

func parse(data []byte, maxDepth int, repeatedKeys jsontext.Options) (*Node, error) {
	if len(data) > math.MaxInt32 {
		return nil, errors.New("larger than 2 GB")
	}
	options := []jsontext.Options{repeatedKeys, jsontext.AllowInvalidUTF8(true)}
	src := newSource(data)

	// Checking the syntax and finding the spans are two passes, which a large text makes side by side.
	const worthASecondCore = 256 << 10
	var isValid, isShallow bool
	if len(data) > worthASecondCore {
		verdict := make(chan bool, 1)
		go func() { verdict <- jsontext.Value(data).IsValid(options...) }()
		isShallow = src.findSpans(maxDepth)
		isValid = <-verdict
	} else {
		isShallow = src.findSpans(maxDepth)
		isValid = jsontext.Value(data).IsValid(options...)
	}

	if !isShallow {
		return nil, fmt.Errorf("%w (the limit is %d levels)", ErrTooDeep, maxDepth)
	}
	if !isValid {
		return nil, findSyntaxError(data, options)
	}
	return src.root(), nil
}

// findSyntaxError reads a text that is known to be invalid once more, to find its fault.
func findSyntaxError(data []byte, options []jsontext.Options) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options...)
	err := decoder.SkipValue()
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	}
	var located *jsontext.SyntacticError
	if !errors.As(err, &located) {
		return syntaxErrorAt(data, decoder.InputOffset(), errors.New("more text follows the JSON value"))
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		cause := fmt.Errorf("the key %q is repeated", located.JSONPointer.LastToken())
		return syntaxErrorAt(data, located.ByteOffset, cause)
	}
	return syntaxErrorAt(data, located.ByteOffset, located.Err)
}

func syntaxErrorAt(data []byte, offset int64, cause error) error {
	at := min(int(offset), len(data))
	if startsWithComment(data[at:]) {
		cause = errComment
	}
	line := 1 + bytes.Count(data[:at], []byte("\n"))
	return fmt.Errorf("line %d: %w", line, cause)
}
