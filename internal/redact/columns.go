package redact

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// findPlainTables reads the tables that nothing frames: columns that spaces align, as
// command-line tools print them, and rows with delimiters in the middle of other text.
func (s *scanner) findPlainTables() {
	const longestHeading = 400
	text := s.text
	for line := lineAt(text, 0); line.end < len(text); line = lineBelow(text, line) {
		content := line.of(text)
		if len(content) > longestHeading || !all(content, isHeadingByte) {
			continue
		}
		content = bytes.TrimSpace(content)
		switch {
		case bytes.ContainsAny(content, delimiters):
			line = s.readSeparatedRows(line, delimiterOf(content))
		case contains(content, "  "):
			line = s.readAlignedRows(line)
		}
	}
}

func isHeadingByte(b byte) bool { return isNameByte(b) || isIn(b, delimiters+` /()#%"`) }

// readSeparatedRows reads the table whose heading may be this line. It returns the last line that it read.
func (s *scanner) readSeparatedRows(line span, delimiter byte) span {
	if isIn(s.text[line.end-1], delimiters) { // Most lines of a program end so.
		return line
	}
	names := separatedCells(s.text, line, delimiter, nil)
	if !areColumnNames(s.text, names, delimiter) {
		return line
	}
	h := s.readHeading(names)
	isDrawn := delimiter == '|' && isRule(lineBelow(s.text, line).of(s.text))
	if !h.mayHideSecrets() || isDrawn || s.mayBeList(line, names, delimiter) {
		return line
	}
	return s.weighSeparatedRows(h, line, delimiter)
}

// areColumnNames reports whether cells could be a heading. The first may be that of the rows' numbers.
func areColumnNames(text []byte, names []span, delimiter byte) bool {
	for i, name := range names {
		isUnnamed := name.at == name.end && delimiter != '|' // A program's flags go on after a bar.
		isOfNumbers := i == 0 && (isUnnamed || string(name.of(text)) == "#")
		if !isOfNumbers && !isLetter(byteAt(name.of(text), 0)) {
			return false
		}
	}
	return len(names) > 1
}

// mayBeList reports whether a heading could as well be a list in a sentence or a program.
// Only bare names with nothing but commas or tabs between them are beyond doubt.
func (s *scanner) mayBeList(line span, names []span, delimiter byte) bool {
	content := line.of(s.text)
	isBare := isLetter(content[0]) && !isPadded(content, delimiter) && !contains(content, `"`)
	if isBare && isIn(delimiter, ",\t") {
		return false
	}
	isPhrase := func(name span) bool { return some(name.of(s.text), isSpace) }
	isLikeSentence := isPadded(content, delimiter) && slices.ContainsFunc(names, isPhrase)
	return isLikeSentence || s.isInCode(line.at)
}

// weighSeparatedRows weighs the lines below one for as long as they are as wide as the heading, and returns the last.
func (s *scanner) weighSeparatedRows(h heading, line span, delimiter byte) span {
	if !h.mayHideSecrets() {
		return line
	}
	var cells []span
	for line.end < len(s.text) {
		below := lineBelow(s.text, line)
		cells = separatedCells(s.text, below, delimiter, cells[:0])
		if len(cells) != len(h.columns) {
			break
		}
		s.weighRow(h, cells)
		line = below
	}
	return line
}

// separatedCells appends the cells of a line, which may be indented or commented out.
func separatedCells(text []byte, line span, delimiter byte, cells []span) []span {
	text = text[:line.end]
	at := skip(text, line.at, func(b byte) bool { return b == ' ' })
	for _, mark := range []string{"# ", "// "} {
		if startsAt(text, at, mark) {
			at += len(mark)
		}
	}
	readRow(text, at, delimiter, func(cell span) {
		if len(cells) < mostColumns {
			cells = append(cells, cell)
		}
	})
	return cells
}

// readAlignedRows reads the table whose heading may be this line. It returns the last line that it read.
// Programs and prose align words too, so a heading must be capitalised or underlined.
func (s *scanner) readAlignedRows(top span) span {
	text := s.text
	names := alignedCells(text, top, nil)
	isUnderlined := isRule(lineBelow(text, top).of(text))
	if !isUnderlined && !areCapitalised(text, names) {
		return top
	}
	h := s.readHeading(names)
	mayBeDeclaration := some(top.of(text), isLower) // A program aligns `Token  Kind` too.
	if !h.mayHideSecrets() || mayBeDeclaration && s.isInCode(top.at) {
		return top
	}
	line := top
	var cells []span
	for line.end < len(text) {
		below := lineBelow(text, line)
		cells = alignedCells(text, below, cells[:0])
		switch {
		case isRule(below.of(text)):
		case len(cells) < 2:
			return line
		case len(cells) == len(names):
			s.weighRow(h, cells)
		default:
			s.weighRow(h, cellsUnder(text, top, names, below))
		}
		line = below
	}
	return line
}

func areCapitalised(text []byte, names []span) bool {
	for _, name := range names {
		if !isUpper(text[name.at]) && !isIn(text[name.at], "#%") {
			return false
		}
	}
	return true
}

// alignedCells appends the parts of a line that two or more spaces divide.
func alignedCells(text []byte, line span, cells []span) []span {
	text = text[:line.end]
	for at := skip(text, line.at, isBlank); at < line.end && len(cells) < mostColumns; {
		end := indexFrom(text, at, "  ")
		cells = append(cells, span{at, skipBack(text, at, end, isBlank)})
		at = skip(text, end, isBlank)
	}
	return cells
}

// cellsUnder returns, for a row with empty or crowded cells, the word that begins right under each name.
func cellsUnder(text []byte, top span, names []span, row span) []span {
	text = text[:row.end]
	cells := make([]span, len(names))
	at, column := row.at, 0
	for i, name := range names {
		for ; column < name.at-top.at && at < row.end; column++ {
			_, size := utf8.DecodeRune(text[at:])
			at += size
		}
		cells[i] = span{at, at}
		if at == row.at || isBlank(text[at-1]) {
			cells[i].end = skip(text, at, isNotSpace)
		}
	}
	return cells
}
