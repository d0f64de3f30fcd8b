package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// ParseYAML reads a file's one YAML document, with line numbers. It is for settings, so unlike
// [ParseFile] it refuses a key or value with a letter that cannot be decoded.
func ParseYAML(data []byte) (*yaml.Node, error) {
	text := toUTF8(data)
	read := parseYAML
	if opensLikeJSON(text) {
		read = parseNearlyJSON
	}
	root, err := read(text)
	if err != nil || utf8.Valid(data) {
		return root, err
	}
	isUndecoded := func(n *yaml.Node) bool { return strings.ContainsRune(n.Value, utf8.RuneError) }
	if line := firstLineWith(root, isUndecoded); line > 0 {
		return nil, fmt.Errorf("line %d: a letter cannot be read (save the file as UTF-8)", line)
	}
	return root, nil
}

// firstLineWith returns the line of the first node that passes a test, or 0.
func firstLineWith(n *yaml.Node, test func(*yaml.Node) bool) int {
	if test(n) {
		return n.Line
	}
	for _, child := range n.Content {
		if line := firstLineWith(child, test); line > 0 {
			return line
		}
	}
	return 0
}

func parseYAML(data []byte) (*yaml.Node, error) {
	data, isDisguised := disguise(asVersion11(data))
	root, err := loadOneDocument(data)
	if err != nil {
		return nil, err
	}
	if isDisguised {
		reveal(root)
	}
	return root, nil
}

// loadOneDocument passes over empty documents, such as the one that a closing --- opens.
func loadOneDocument(data []byte) (*yaml.Node, error) {
	// The loader keeps only the text of a limit's error, so the check leaves its own record.
	isTooDeep := false
	checkDepth := func(depth int, _ *loaderlimits.DepthContext) error {
		if depth > MaxDepth {
			isTooDeep = true
			return ErrTooDeep
		}
		return nil
	}
	limits := loaderlimits.New(loaderlimits.DepthFunc(checkDepth))
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithV3Defaults(), yaml.WithPlugin(limits))
	if err != nil {
		return nil, err
	}

	var root *yaml.Node
	for {
		var document yaml.Node
		err := loader.Load(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, explainYAMLError(err, data, isTooDeep)
		}
		if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second YAML document starts here; keep one to a file", document.Line)
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, errors.New("it is empty")
	}
	return root, nil
}

func explainYAMLError(err error, data []byte, isTooDeep bool) error {
	var located *yaml.LoadError
	if !errors.As(err, &located) {
		return err
	}
	line := located.Mark.Line
	if isTooDeep {
		return fmt.Errorf("line %d: %w (no setting allows over %d levels)", line, ErrTooDeep, MaxDepth)
	}
	if line == 0 {
		return err
	}
	return fmt.Errorf("line %d: %s%s", line, located.Message, hintFor(data, line))
}

// hintFor names what an editor or a chat has left at the file's start, or at or just before the line of a fault.
func hintFor(data []byte, faultLine int) string {
	const noBreakSpace = "\u00a0"
	if startsWithComment(bytes.TrimSpace(data)) {
		return " (the file starts with a comment; JSON has no comments, and YAML's start with #)"
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		isAtFault := number == faultLine
		isNearFault := isAtFault || number == faultLine-1
		switch {
		case isAtFault && bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return " (YAML is indented with spaces, not tabs)"
		case isAtFault && bytes.HasPrefix(line, []byte("```")):
			return " (remove the Markdown fence around the text)"
		case isNearFault && bytes.Contains(line, []byte(noBreakSpace)):
			return " (a no-break space stands where YAML needs a plain one)"
		}
	}
	return ""
}
