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
	markup = markup[:min(len(markup), markupPerCharacter*min(max(limit, 0), len(markup))+spare)]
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
	if limit <= 0 {
		return ""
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

// stripMarkers puts a space for each marker. It works from the end, so that it also
// sees a marker that only forms once another has been taken out of it.
func stripMarkers(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	const longest = 48
	out, start := make([]byte, len(text)), len(text)
	for i := len(text) - 1; i >= 0; i-- {
		start--
		out[start] = text[i]
		if text[i] == '<' || text[i] == '[' {
			if n := markerLength(string(out[start:min(start+longest, len(out))])); n > 0 {
				if i > 0 && text[i-1] == '<' && start+n < len(out) && out[start+n] == '>' { // <<SYS>>
					i, n = i-1, n+1
				}
				start += n - 1
				out[start] = ' '
			}
		}
		if out[start] == ' ' && start+1 < len(out) && out[start+1] == ' ' {
			start++
		}
	}
	return string(out[start:])
}

const fenceName = "untrusted_api"

// markerLength returns the length of the chat-template marker that text starts with, or 0.
func markerLength(text string) int {
	closer := byte('>')
	if text[0] == '[' {
		closer = ']'
	}
	end := strings.IndexByte(text, closer)
	if closer == '>' && (strings.HasPrefix(text[1:], "|") || strings.HasPrefix(text[1:], "｜")) {
		return max(end+1, 1)
	}
	if end < 0 {
		if strings.HasPrefix(strings.ToLower(strings.TrimLeft(text[1:], "/ ")), fenceName) {
			return 1
		}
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
		if !strings.HasPrefix(name, fenceName) {
			return 0
		}
	}
	return end + 1
}
