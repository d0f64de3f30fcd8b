package plain

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// stripMarkup drops what only a renderer needs. Code spans stay as written, since
// they hold the names and values that a model must copy.
func stripMarkup(text string) string {
	out := make([]byte, 0, len(text))
	lineStart := true
	for i := 0; i < len(text); {
		c, rest := text[i], text[i:]
		keep, skip := rest[:1], 1
		switch {
		case c == '`':
			keep, skip = codeSpan(rest)
		case c == '<':
			keep, skip = tag(rest)
		case c == '[':
			keep, skip = link(rest)
		case c == '!' && strings.HasPrefix(rest, "!["):
			if _, n := link(rest[1:]); n > 1 {
				keep, skip = "", n+1
			}
		case c == '*' && strings.HasPrefix(rest, "**") && isEmphasis(text, i):
			keep, skip = "", 2
		case lineStart && (c == '#' || c == '>' || c == '|' || c == '-'):
			if n := linePrefix(rest); n > 0 {
				keep, skip = "", n
			}
		}
		out = append(out, keep...)
		lineStart = c == '\n' || lineStart && (c == ' ' || keep == "")
		i += skip
	}
	return string(out)
}

// isEmphasis tells the stars of **bold** from those of a glob.
func isEmphasis(text string, i int) bool {
	inGlob := func(at int) bool { return 0 <= at && at < len(text) && (text[at] == '/' || text[at] == '*') }
	return !inGlob(i-1) && !inGlob(i+2)
}

// linePrefix measures a heading or quote mark, or a whole rule or table divider.
func linePrefix(rest string) int {
	line, _, _ := strings.Cut(rest, "\n")
	if strings.Trim(line, "|-: \r") == "" && len(line) > 2 {
		return len(line)
	}
	if after := strings.TrimLeft(line, "#>"); after == "" || after[0] == ' ' {
		return len(line) - len(after)
	}
	return 0
}

func codeSpan(rest string) (keep string, skip int) {
	if strings.HasPrefix(rest, "```") {
		return " ", len("```")
	}
	if end := strings.IndexAny(rest[1:], "`\n"); end >= 0 && rest[1+end] == '`' {
		return rest[:end+2], end + 2
	}
	return "`", 1
}

// tag drops HTML, and leaves placeholders such as <owner> alone.
func tag(rest string) (keep string, skip int) {
	through := func(closer string) (string, int) {
		for end := len(closer); end <= len(rest); end++ {
			if rest[end-1] == '>' && strings.EqualFold(rest[end-len(closer):end], closer) {
				return " ", end
			}
		}
		return "", len(rest)
	}
	if strings.HasPrefix(rest, "<!--") {
		return through("-->")
	}
	end := strings.IndexAny(rest[1:], "<>") + 1
	if rest[end] != '>' {
		return "<", 1
	}
	name := strings.TrimPrefix(rest[1:end], "/")
	if i := strings.IndexAny(name, " /\t\r\n"); i >= 0 {
		name = name[:i]
	}
	switch element := atom.Lookup([]byte(strings.ToLower(name))); element {
	case atom.Script, atom.Style:
		if rest[1] == '/' {
			return "", end + 1
		}
		return through("</" + element.String() + ">")
	case atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Code, atom.Tt, atom.Span, atom.Sup, atom.Sub, atom.Small, atom.Font:
		return "", end + 1
	case atom.P, atom.Br, atom.Hr, atom.Div, atom.Pre, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd, atom.Img, atom.Iframe,
		atom.Table, atom.Thead, atom.Tbody, atom.Tr, atom.Td, atom.Th, atom.Blockquote, atom.Details, atom.Summary,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return " ", end + 1
	}
	return "<", 1
}

// link keeps the text of [text](target).
func link(rest string) (keep string, skip int) {
	closing := strings.IndexAny(rest[1:], "[]") + 1
	if closing == 0 || rest[closing] != ']' {
		return "[", 1
	}
	label := rest[1:closing]
	if kind, isAlert := strings.CutPrefix(label, "!"); isAlert && kind == strings.ToUpper(kind) {
		return kind + ":", closing + 1
	}
	if !strings.HasPrefix(rest[closing+1:], "(") {
		return "[", 1
	}
	end := strings.IndexAny(rest[closing:], ")\n")
	if end < 0 || rest[closing+end] != ')' {
		return "[", 1
	}
	return stripMarkup(label), closing + end + 1
}
