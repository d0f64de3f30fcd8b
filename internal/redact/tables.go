package redact

import "bytes"

// readDelimited outlines CSV and its relatives as a list of objects, keyed by the first row.
func readDelimited(j *judge) {
	text, o := j.scanner.text, j.outline
	delimiter := delimiterOf(text[:lineEnd(text, 0)])
	var columns []key
	o.push(key{}, asArray, 0, 0)
	at := readRow(text, 0, delimiter, func(cell span) {
		if len(columns) < mostColumns {
			columns = append(columns, j.key(cell.at, cell.end))
		}
	})
	for at < len(text) {
		j.makeRoom()
		o.push(key{}, asObject, at, at)
		column := 0
		at = readRow(text, at, delimiter, func(cell span) {
			name := key{role: possible} // A cell with no heading is judged by its look.
			if column < len(columns) {
				name = columns[column]
			}
			j.makeRoom()
			o.add(name, syntaxOfCell(text[cell.at:cell.end]), cell.at, cell.end)
			column++
		})
		o.pop()
	}
}

// mostColumns is more than a spreadsheet has.
const mostColumns = 1 << 15

func syntaxOfCell(cell []byte) syntax {
	if isNumber(cell) {
		return asSetting // A table does not tell a number from a string.
	}
	return asData
}

func delimiterOf(heading []byte) byte {
	delimiter := byte(',')
	for _, other := range []byte(";\t") {
		if bytes.Count(heading, []byte{other}) > bytes.Count(heading, []byte{delimiter}) {
			delimiter = other
		}
	}
	return delimiter
}

// readRow reports each cell of the row at an offset, and returns the start of the next row.
func readRow(text []byte, at int, delimiter byte, report func(cell span)) int {
	endsCell := func(b byte) bool { return b == delimiter || isLineEnd(b) }
	for {
		cell := span{at: at}
		isQuoted := byteAt(text, at) == '"'
		if isQuoted {
			at = indexFrom(text, at+1, `"`)
			for startsAt(text, at, `""`) {
				at = indexFrom(text, at+2, `"`)
			}
			cell = span{cell.at + 1, at}
		}
		at = skip(text, at, func(b byte) bool { return !endsCell(b) })
		if !isQuoted {
			cell.end = at
		}
		report(cell)
		if byteAt(text, at) != delimiter {
			return nextLine(text, at)
		}
		at++
	}
}

// looksDelimited reports whether text that came without a media type begins with a heading and a row as wide.
func looksDelimited(text []byte) bool {
	const longestRow = 2000
	text = text[:min(len(text), 2*longestRow)]
	end := bytes.IndexByte(text, '\n')
	if end < 0 || end+1 == len(text) {
		return false
	}
	delimiter := delimiterOf(text[:end])
	headings, cells := 0, 0
	areNames := true
	second := readRow(text, 0, delimiter, func(cell span) {
		headings++
		name := text[cell.at:cell.end]
		areNames = areNames && isLetter(byteAt(name, 0)) && all(name, func(b byte) bool { return isTokenByte(b) || b == ' ' })
	})
	if !areNames || headings < 2 || second >= len(text) {
		return false
	}
	readRow(text, second, delimiter, func(span) { cells++ })
	return cells == headings
}

// findDrawnTables finds the secrets in tables with bars between their cells, as Markdown and
// database shells draw them: in a column with a secret's name, or beside such a name.
func (s *scanner) findDrawnTables() {
	text := s.text
	var columns []role
	for at := indexFrom(text, 0, "|"); at < len(text); {
		start := skipBack(text, 0, at, func(b byte) bool { return !isLineEnd(b) })
		end := lineEnd(text, at)
		next := min(nextLine(text, end), len(text))
		below := text[next:lineEnd(text, next)]
		switch {
		case isRule(text[start:end]):
		case columns == nil && isRule(below):
			columns = s.readHeading(start, end)
		case columns != nil || text[skip(text, start, isBlank)] == '|':
			s.weighRow(start, end, columns)
		}
		if !contains(below, "|") && !isRule(below) {
			columns = nil
		} else if isRule(below) && !contains(below, "|") {
			next = lineEnd(text, next)
		}
		at = indexFrom(text, next, "|")
	}
}

// isRule reports whether a line only divides a table's rows.
func isRule(line []byte) bool {
	return contains(line, "--") && all(line, func(b byte) bool { return isIn(b, "-+|: ") })
}

func (s *scanner) readHeading(start, end int) []role {
	columns := []role{}
	s.eachCell(start, end, func(cell span) {
		if len(columns) < mostColumns {
			columns = append(columns, s.work.names.role(s.text[cell.at:cell.end]).ifSecret())
		}
	})
	return columns
}

func (s *scanner) weighRow(start, end int, columns []role) {
	column := 0
	var previous role
	s.eachCell(start, end, func(cell span) {
		value := s.text[cell.at:cell.end]
		c := candidate{at: cell.at, end: cell.end, name: previous, syntax: asArgument}
		if column < len(columns) && columns[column] != 0 {
			c.name = columns[column] | label
			c.syntax = asSetting
		}
		if c.name != 0 && !isExpression(value, false) {
			s.weigh(c)
		}
		previous = s.work.names.role(value).ifSecret()
		column++
	})
}

// eachCell reports the cells of a drawn row, without their padding and the marks of emphasis or code.
func (s *scanner) eachCell(at, end int, report func(cell span)) {
	line := s.text[:end]
	for at < end {
		bar := indexFrom(line, at, "|")
		cell := span{at: skip(line[:bar], at, isBlank)}
		cell.end = skipBack(line, cell.at, bar, isBlank)
		for cell.end-cell.at > 2 && isIn(line[cell.at], "`*") && line[cell.end-1] == line[cell.at] {
			cell = span{cell.at + 1, cell.end - 1}
		}
		report(cell)
		at = bar + 1
	}
}
