package result

import (
	"bytes"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
)

// The tags around whatever came from the API. All start with tagStem, so that one rule keeps them from being forged.
const (
	tagStem     = "untrusted_api"
	responseTag = tagStem + "_response"
	headersTag  = tagStem + "_headers"
	outlineTag  = tagStem + "_outline"
	consoleTag  = tagStem + "_console"

	// fenceSize covers a pair of tags and their line breaks.
	fenceSize = 2*len(responseTag) + len("<></>\n\n\n")
)

// content is cleaned data: compact JSON, or text.
type content struct {
	data   []byte
	isJSON bool
	// tree is the data parsed, if that has been done already.
	tree *jsontree.Node
}

// value returns JSON as a tree, text as a string, and nil for no data.
func (c content) value() *jsontree.Node {
	if len(c.data) == 0 {
		return nil
	}
	if !c.isJSON {
		return jsontree.NewString(string(c.data))
	}
	return jsontree.ParseValid(c.data, jsontree.MaxDepth)
}

// A layout is a result's text, in its parts and their order. Only lead and notes are toolgate's own words.
type layout struct {
	lead    []string
	console string
	outline string
	data    content
	headers string
	notes   []string
}

// size returns at least the length of the text, once it has data, without that data.
func (l layout) size() int {
	size := fenceSize + len(strings.Join(l.lead, " ")) + len(strings.Join(l.notes, "\n")) + len("\n\n")
	for _, part := range []string{l.console, l.outline, l.headers} {
		if part != "" {
			size += fenceSize + len(part)
		}
	}
	return size
}

func (l layout) String() string {
	var out strings.Builder
	out.Grow(l.size() + len(l.data.data))
	out.Write(escapeTags([]byte(strings.Join(l.lead, " ")), false))
	writeFenced(&out, consoleTag, content{data: []byte(l.console)})
	writeFenced(&out, outlineTag, content{data: []byte(l.outline)})
	writeFenced(&out, responseTag, l.data)
	writeFenced(&out, headersTag, content{data: []byte(l.headers), isJSON: true})
	for _, note := range l.notes {
		startLine(&out)
		out.WriteString(note)
	}
	return out.String()
}

func startLine(out *strings.Builder) {
	if out.Len() > 0 {
		out.WriteByte('\n')
	}
}

func writeFenced(out *strings.Builder, tag string, c content) {
	if len(c.data) == 0 {
		return
	}
	startLine(out)
	out.WriteString("<" + tag + ">\n")
	out.Write(escapeTags(c.data, c.isJSON))
	out.WriteString("\n</" + tag + ">")
}

// escapeTags escapes each < that could start one of our tags, in a way that leaves JSON's meaning as it is.
// It returns the text itself if there is none.
func escapeTags(text []byte, isJSON bool) []byte {
	escape := "&lt;"
	if isJSON {
		escape = `\u003c`
	}
	var out []byte
	copied := 0
	for at := 0; ; at++ {
		distance := bytes.IndexByte(text[at:], '<')
		if distance < 0 {
			break
		}
		at += distance
		if startsTagName(text[at+1:]) {
			out = append(out, text[copied:at]...)
			out = append(out, escape...)
			copied = at + 1
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

// startsTagName reads the text after a < as loosely as a model might.
func startsTagName(text []byte) bool {
	name := bytes.TrimLeft(text, " \t\r\n/\\")
	return len(name) >= len(tagStem) && bytes.EqualFold(name[:len(tagStem)], []byte(tagStem))
}
