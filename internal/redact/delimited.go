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

// delimiters are what may stand between a table's cells.
const delimiters = ",;\t|"

// delimiterOf returns the delimiter that a heading has most often.
func delimiterOf(heading []byte) byte {
	delimiter := delimiters[0]
	for _, other := range []byte(delimiters) {
		if bytes.Count(heading, []byte{other}) > bytes.Count(heading, []byte{delimiter}) {
			delimiter = other
		}
	}
	return delimiter
}

// isPadded reports whether a heading has spaces after its delimiters, as a list in a sentence has.
func isPadded(heading []byte, delimiter byte) bool {
	return bytes.Contains(heading, []byte{delimiter, ' '})
}

// readRow reports each cell of the row at an offset, and returns the start of the next row.
func readRow(text []byte, at int, delimiter byte, report func(cell span)) int {
	endsCell := func(b byte) bool { return b == delimiter || isLineEnd(b) }
	for {
		at = skip(text, at, func(b byte) bool { return b == ' ' })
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
			cell.end = skipBack(text, cell.at, at, isBlank)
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
	if isPadded(text[:end], delimiter) {
		return false
	}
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
