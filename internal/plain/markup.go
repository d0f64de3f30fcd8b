package plain

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// stripMarkup drops what only a renderer needs. Code spans stay as written, since
// they hold the names and values that a model must copy.
//
// Each function below reads one construct at the start of a text. It returns what to
// write in its place, and how many bytes the construct has.
func stripMarkup(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	isAtLineStart := true
	for i := 0; i < len(text); {
		c := text[i]
		replacement, length := construct(text, i, isAtLineStart)
		out.WriteString(replacement)
		i += length

		if c == '\n' {
			isAtLineStart = true
		} else if c != ' ' && replacement != "" {
			isAtLineStart = false
		}
	}
	return out.String()
}

// construct reads the markup at an offset. Any other text stands for itself.
func construct(text string, offset int, isAtLineStart bool) (replacement string, length int) {
	rest := text[offset:]
	switch rest[0] {
	case '`':
		return codeSpan(rest)
	case '<':
		return tag(rest)
	case '[':
		return link(rest)
	case '!':
		return image(rest)
	case '*':
		if isBoldMark(text, offset) {
			return "", len("**")
		}
	case '#', '>', '|', '-':
		if isAtLineStart {
			return lineMark(rest)
		}
	}
	if isAtLineStart || rest[0] == '\n' {
		return rest[:1], 1
	}
	return prose(rest)
}

// prose keeps a byte in the middle of a line, and all that follow it up to the next that may be markup.
func prose(rest string) (replacement string, length int) {
	next := strings.IndexAny(rest[1:], "`<[!*\n")
	if next < 0 {
		return rest, len(rest)
	}
	return rest[:1+next], 1 + next
}

// isBoldMark tells the stars of **bold** from those of a glob such as src/**/a.
func isBoldMark(text string, offset int) bool {
	after, isDouble := strings.CutPrefix(text[offset:], "**")
	if !isDouble {
		return false
	}
	before := text[:offset]
	followsGlob := strings.HasSuffix(before, "/") || strings.HasSuffix(before, "*")
	precedesGlob := strings.HasPrefix(after, "/") || strings.HasPrefix(after, "*")
	return !followsGlob && !precedesGlob
}

// lineMark drops the mark of a heading or quote, and the whole line of a rule or table divider.
func lineMark(rest string) (replacement string, length int) {
	line, _, _ := strings.Cut(rest, "\n")
	if len(line) >= len("---") && strings.Trim(line, "|-: \r") == "" {
		return "", len(line)
	}
	after := strings.TrimLeft(line, "#>")
	if after == "" || after[0] == ' ' {
		return "", len(line) - len(after)
	}
	return rest[:1], 1
}

// codeSpan keeps `code` whole, and drops the fence of a block.
func codeSpan(rest string) (replacement string, length int) {
	if strings.HasPrefix(rest, "```") {
		return " ", len("```")
	}
	end := 1 + strings.IndexAny(rest[1:], "`\n")
	if end > 0 && rest[end] == '`' {
		return rest[:end+1], end + 1
	}
	return "`", 1
}

// tag drops HTML, and leaves placeholders such as <owner> alone.
func tag(rest string) (replacement string, length int) {
	if strings.HasPrefix(rest, "<!--") {
		return dropThrough(rest, "-->")
	}
	end := 1 + strings.IndexAny(rest[1:], "<>")
	if rest[end] != '>' {
		return "<", 1
	}
	name, isClosing := strings.CutPrefix(rest[1:end], "/")
	if nameEnd := strings.IndexAny(name, " /\t\r\n"); nameEnd >= 0 {
		name = name[:nameEnd]
	}
	element := atom.Lookup([]byte(strings.ToLower(name)))
	switch element {
	case atom.Script, atom.Style:
		if isClosing {
			return "", end + 1
		}
		return dropThrough(rest, "</"+element.String()+">")
	case atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Code, atom.Tt, atom.Span,
		atom.Sup, atom.Sub, atom.Small, atom.Font:
		return "", end + 1 // These may stand inside a word.
	case atom.P, atom.Br, atom.Hr, atom.Div, atom.Pre, atom.Blockquote, atom.Details, atom.Summary,
		atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd, atom.Img, atom.Iframe,
		atom.Table, atom.Thead, atom.Tbody, atom.Tr, atom.Td, atom.Th,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return " ", end + 1
	}
	return "<", 1
}

// dropThrough drops all up to the end of a closing tag in any letter case, or to the end if there is none.
func dropThrough(rest, closer string) (replacement string, length int) {
	for end := len(closer); end <= len(rest); end++ {
		if rest[end-1] == '>' && strings.EqualFold(rest[end-len(closer):end], closer) {
			return " ", end
		}
	}
	return "", len(rest)
}

// link keeps the text of [text](target), and turns an alert such as [!NOTE] into "NOTE:".
func link(rest string) (replacement string, length int) {
	closing := 1 + strings.IndexAny(rest[1:], "[]")
	if rest[closing] != ']' {
		return "[", 1
	}
	label := rest[1:closing]
	if kind, isAlert := strings.CutPrefix(label, "!"); isAlert && kind == strings.ToUpper(kind) {
		return kind + ":", closing + 1
	}
	target := rest[closing+1:]
	if !strings.HasPrefix(target, "(") {
		return "[", 1
	}
	end := strings.IndexAny(target, ")\n")
	if end < 0 || target[end] != ')' {
		return "[", 1
	}
	return stripMarkup(label), closing + 1 + end + 1
}

// image drops ![text](target) whole.
func image(rest string) (replacement string, length int) {
	if !strings.HasPrefix(rest, "![") {
		return "!", 1
	}
	_, linkLength := link(rest[1:])
	if linkLength == 1 {
		return "!", 1
	}
	return "", 1 + linkLength
}
