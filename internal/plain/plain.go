// Package plain turns text from documents and APIs into plain text for a model or a terminal.
//
// What it returns from [Text] and [Line] is one line, with no invisible characters and none of
// the markers that chat templates or toolgate's own fence use. It does not judge what the words
// say: an instruction in ordinary prose passes.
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
	// This much markup is read for each character that is wanted, and some more for a long link.
	const (
		bytesPerCharacter = 4
		spareBytes        = 1024
	)
	if limit <= 0 {
		return ""
	}
	if limit < len(markup) {
		markup = markup[:min(len(markup), bytesPerCharacter*limit+spareBytes)]
	}
	if strings.ContainsAny(markup, "<[&*#`>|") {
		markup = html.UnescapeString(stripMarkup(markup))
	}
	return Clip(Line(markup), limit)
}

// Line returns text as one line with no control or invisible characters and no chat-template markers.
func Line(text string) string {
	// Invisible characters go first, since one inside a marker would hide it.
	text = collapseSpace(text)
	stripped := stripMarkers(text)
	if stripped == text {
		return text
	}
	return collapseSpace(stripped)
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
	kept := text[:end]
	lastFifth := end * 4 / 5
	if stop := strings.LastIndex(kept, ". "); stop >= lastFifth {
		return kept[:stop+1]
	}
	if space := strings.LastIndexByte(kept, ' '); space >= lastFifth {
		return kept[:space] + ellipsis
	}
	return kept + ellipsis
}

// collapseSpace drops invisible characters, and leaves single spaces between words only.
func collapseSpace(text string) string {
	if isTidy(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	isSpaceDue := false
	for _, r := range text {
		isPrintableASCII := '!' <= r && r <= '~'
		switch {
		case isPrintableASCII:
			// Nearly all are, and need no look into Unicode's tables.
		case unicode.IsSpace(r):
			isSpaceDue = out.Len() > 0
			continue
		case r == utf8.RuneError || IsInvisible(r):
			continue
		}
		if isSpaceDue {
			out.WriteByte(' ')
			isSpaceDue = false
		}
		out.WriteRune(r)
	}
	return out.String()
}

// isTidy reports whether text is printable ASCII that collapseSpace would not change.
func isTidy(text string) bool {
	previous := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' {
			return false
		}
		if c == ' ' && previous == ' ' {
			return false
		}
		previous = c
	}
	return previous != ' '
}
