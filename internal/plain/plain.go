// Package plain turns text from documents and APIs into plain text for a model or a terminal.
package plain

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns Markdown or HTML as one line of plain text of at most limit characters,
// without link targets, tags, comments, control characters or chat-template markers.
// Its work is bounded by the limit, not by the text.
func Text(markup string, limit int) string {
	const markupPerCharacter, spare = 4, 1024
	markup = markup[:min(len(markup), markupPerCharacter*limit+spare)]
	if strings.ContainsAny(markup, "<[&*#`>|") {
		markup = html.UnescapeString(stripMarkup(markup))
	}
	return Clip(Line(markup), limit)
}

// Line returns text as one line with no control or invisible characters and no chat-template markers.
func Line(text string) string {
	return collapseSpace(stripMarkers(collapseSpace(text)))
}

// Clip shortens text to at most limit characters, at a sentence's or word's end where one is near.
func Clip(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	const ellipsis = "…"
	end := 0
	for range limit - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	near := end * 4 / 5
	if i := strings.LastIndex(text[:end], ". "); i >= near {
		return text[:i+1]
	}
	if i := strings.LastIndexByte(text[:end], ' '); i >= near {
		end = i
	}
	return text[:end] + ellipsis
}

// IsInvisible reports whether r is a control or format character that a reader would not see.
func IsInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector)
}

func collapseSpace(text string) string {
	if isTidy(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	pending := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			pending = out.Len() > 0
		case r != utf8.RuneError && !IsInvisible(r):
			if pending {
				out.WriteByte(' ')
			}
			out.WriteRune(r)
			pending = false
		}
	}
	return out.String()
}

func isTidy(text string) bool {
	previous := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= 0x7f || c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return previous != ' '
}

// stripMarkers puts a space for each marker, so that what is left cannot join into another.
func stripMarkers(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if n := markerLength(text[i:]); n > 0 {
			out.WriteByte(' ')
			i += n - 1
		} else {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

// markerLength returns the length of the chat-template marker that text starts with, or 0.
func markerLength(text string) int {
	const longest = 48
	closer := byte('>')
	if text[0] == '[' {
		closer = ']'
	} else if text[0] != '<' {
		return 0
	}
	end := strings.IndexByte(text[:min(len(text), longest)], closer)
	if closer == '>' && (strings.HasPrefix(text[1:], "|") || strings.HasPrefix(text[1:], "｜")) {
		return max(end+1, 1)
	}
	if end < 0 {
		return 0
	}
	name := strings.ToLower(strings.Trim(text[1:end], "/< "))
	switch name {
	case "inst", "sys", "system_prompt", "tool_calls", "tool_results", "available_tools", "start_of_turn", "end_of_turn":
	case "system", "assistant", "human", "s", "bos", "eos", "think", "tool_call", "tool_response", "function_calls":
		if closer == ']' {
			return 0
		}
	default:
		if !strings.HasPrefix(name, "untrusted_api") {
			return 0
		}
	}
	if text[1] == '<' && strings.HasPrefix(text[end+1:], ">") {
		end++
	}
	return end + 1
}
