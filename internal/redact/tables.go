package redact

import (
	"bytes"
	"unicode/utf8"
)

// This file finds tables inside other text. Each kind has its own way to split a line into cells.

// A heading is what the names of a table's columns say about the cells below them.
type heading struct {
	columns []role // the role of each name that may be a secret's, and otherwise 0
	// valueColumn is not 0 in a table of names and values. The names are in the column before it.
	valueColumn int
}

func (s *scanner) readHeading(cells []span) heading {
	var h heading
	var previous role
	for i, cell := range cells {
		name := s.work.names.role(s.text[cell.at:cell.end])
		h.columns = append(h.columns, name.ifSecret())
		if previous.has(naming) && name.has(valued) {
			h.valueColumn = i
		}
		previous = name
	}
	return h
}

// mayHideSecrets reports whether the rows below a heading need reading.
func (h heading) mayHideSecrets() bool {
	for _, column := range h.columns {
		if column != 0 {
			return true
		}
	}
	return h.valueColumn != 0
}

// weighRow weighs each cell under the name of its column, or else under the cell before it.
func (s *scanner) weighRow(h heading, cells []span) {
	var previous role
	for i, cell := range cells {
		value := s.text[cell.at:cell.end]
		c := candidate{at: cell.at, end: cell.end, name: previous, syntax: asArgument}
		switch {
		case i < len(h.columns) && h.columns[i] != 0:
			c.name = h.columns[i] | label
			c.syntax = asSetting
		case i == h.valueColumn && previous != 0:
			c.name = previous | label
			c.syntax = asSetting
		}
		if c.syntax == asSetting && isQuote(byteAt(s.text, cell.at-1)) {
			c.syntax = asQuoted
		}
		if c.name != 0 && (c.syntax == asQuoted || !isExpression(value, false)) {
			s.weigh(c)
		}
		previous = s.work.names.role(value).ifSecret()
	}
}

// lineAt returns the line that begins at an offset, without the margin of a diff or a quotation.
func lineAt(text []byte, at int) span {
	at = min(at, len(text))
	line := span{at, lineEnd(text, at)}
	if isIn(byteAt(text, at), "+->") && byteAt(text, at+1) != '-' {
		line.at++
	}
	return line
}

func lineBelow(text []byte, line span) span { return lineAt(text, nextLine(text, line.end)) }

// isRule reports whether a line only divides a table's rows.
func isRule(line []byte) bool {
	const firstBoxPart, lastBoxPart = '─', '╿'
	isContent := func(r rune) bool {
		isBoxPart := firstBoxPart <= r && r <= lastBoxPart
		return !isBoxPart && (r >= utf8.RuneSelf || !isIn(byte(r), "-=+|: \t"))
	}
	return !bytes.ContainsFunc(line, isContent) && bytes.ContainsAny(line, "-=─━═")
}

// withoutEmphasis leaves out the marks of emphasis or code around a word.
func withoutEmphasis(text []byte, word span) span {
	for word.end-word.at > 2 && isIn(text[word.at], "`*") && text[word.end-1] == text[word.at] {
		word = span{word.at + 1, word.end - 1}
	}
	return word
}

// findDrawnTables reads the tables with bars between their cells, as Markdown and database shells draw them.
func (s *scanner) findDrawnTables(bar string) {
	text := s.text
	var h heading
	var cells []span
	for at := indexFrom(text, 0, bar); at < len(text); {
		line := lineAt(text, skipBack(text, 0, at, func(b byte) bool { return !isLineEnd(b) }))
		below := lineBelow(text, line)
		content, contentBelow := bytes.TrimSpace(line.of(text)), below.of(text)
		cells = drawnCells(text, line, bar, cells[:0])
		switch {
		case isRule(content):
		case h.columns == nil && (isRule(contentBelow) || startsAt(content, 0, "||")):
			s.weighRow(heading{}, cells) // The first row of a list of names and values may look like a heading.
			h = s.readHeading(cells)
		case h.columns != nil, startsAt(content, 0, bar), s.isNamedCell(cells):
			s.weighRow(h, cells)
		}
		if !contains(contentBelow, bar) && !isRule(contentBelow) {
			h = heading{}
		}
		at = indexFrom(text, line.end, bar)
		if at > lineBelow(text, below).end {
			h = heading{}
		}
	}
}

// isNamedCell reports whether a line with no frame is a name and its value, as psql prints a wide row.
func (s *scanner) isNamedCell(cells []span) bool {
	return len(cells) == 2 && all(cells[0].of(s.text), isTokenByte) && !s.isInCode(cells[0].at)
}

// drawnCells appends the cells of a line, without their padding. A doubled bar counts as one in a line that begins so.
func drawnCells(text []byte, line span, bar string, cells []span) []span {
	text = text[:line.end]
	if startsAt(text, line.at, "||") {
		bar = "||"
	}
	for at := line.at; at < line.end && len(cells) < mostColumns; {
		end := indexFrom(text, at, bar)
		cell := span{at: skip(text[:end], at, isBlank)}
		cell.end = skipBack(text, cell.at, end, isBlank)
		cells = append(cells, withoutEmphasis(text, cell))
		at = end + len(bar)
	}
	return cells
}

// findHTMLTables reads the rows that follow a row of <th> cells.
func (s *scanner) findHTMLTables() {
	text := s.text
	var h heading
	var cells []span
	for at := indexFrom(text, 0, "<tr"); at < len(text); {
		end := indexFrom(text, at+1, "<tr")
		row := text[:end]
		cells = htmlCells(row, at+1, cells[:0])
		if contains(row[at:], "<td") {
			s.weighRow(h, cells)
		} else {
			h = s.readHeading(cells)
		}
		if contains(row[at:], "</table") {
			h = heading{}
		}
		at = end
	}
}

// htmlCells appends the first text in each cell, from an offset to the end of a row.
func htmlCells(row []byte, at int, cells []span) []span {
	for at = indexFrom(row, at, "<t"); at < len(row) && len(cells) < mostColumns; at = indexFrom(row, at, "<t") {
		isCell := isIn(byteAt(row, at+2), "dh") && isIn(byteAt(row, at+3), "> ")
		if !isCell {
			at++
			continue
		}
		for byteAt(row, at) == '<' && byteAt(row, at+1) != '/' {
			at = skip(row, min(len(row), indexFrom(row, at, ">")+1), isSpace)
		}
		end := indexFrom(row, at, "<")
		if cell := (span{at, skipBack(row, at, end, isSpace)}); bytes.ContainsAny(cell.of(row), "{\n") {
			cells = append(cells, span{at, at}) // This is a template's code.
		} else {
			cells = append(cells, cell)
		}
		at = end
	}
	return cells
}
