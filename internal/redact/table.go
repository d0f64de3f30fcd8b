package redact

import "bytes"

// readForm outlines a form, so that the document's hints reach its fields.
func (c *cleaner) readForm(text []byte) {
	c.fragment.push(key{}, object, 0, 0)
	for at := 0; at < len(text); {
		end := indexFrom(text, at, "&")
		if equals := indexFrom(text[:end], at, "="); equals < end {
			c.fragment.add(c.key(text, at, equals), bare, equals+1, skipBack(text, equals+1, end, isSpace))
		}
		at = end + 1
	}
}

const partHeading = "form-data;"

// readParts outlines the named parts of a multipart form.
func (c *cleaner) readParts(text []byte) {
	c.fragment.push(key{}, object, 0, 0)
	for at := indexFrom(text, 0, partHeading); at < len(text); at = indexFrom(text, at, partHeading) {
		at = skip(text, at+len(partHeading), isBlank)
		if !startsAt(text, at, "name=") {
			continue
		}
		start := skip(text, at+len("name="), isQuote)
		name := c.key(text, start, skip(text, start, func(b byte) bool { return !isQuote(b) && b != ';' && !isLineEnd(b) }))
		at = indexFrom(text, start, "\n")
		for at < len(text) && !isLineEnd(byteAt(text, at+1)) { // the part's other headers
			at = indexFrom(text, at+1, "\n")
		}
		value := skip(text, at, isLineEnd)
		at = indexFrom(text, max(at, value-1), "\n--")
		c.fragment.add(name, quoted, value, max(value, skipBack(text, value, at, isLineEnd)))
	}
}

// readTable outlines CSV and its relatives as a list of objects, keyed by the first row.
func (c *cleaner) readTable(text []byte) {
	o := &c.fragment
	heading, delimiter := text[:lineEnd(text, 0)], byte(',')
	for _, other := range []byte(";\t") {
		if bytes.Count(heading, []byte{other}) > bytes.Count(heading, []byte{delimiter}) {
			delimiter = other
		}
	}
	var columns []key
	o.push(key{}, array, 0, 0)
	for at, row, column := 0, 0, 0; at < len(text); at++ {
		start, end, written := at, at, bare
		if text[at] == '"' {
			at = indexFrom(text, at+1, `"`)
			for startsAt(text, at, `""`) {
				at = indexFrom(text, at+2, `"`)
			}
			start, end, written = start+1, at, quoted
		}
		at = skip(text, at, func(b byte) bool { return b != delimiter && !isLineEnd(b) })
		if written == bare {
			end = at
		}
		if row == 0 {
			columns = append(columns, c.key(text, start, end))
		} else if column < len(columns) {
			o.add(columns[column], written, start, end)
		}
		if column++; byteAt(text, at) != delimiter && len(heading) > 0 {
			if o.popTo(1); o.hasBatch() {
				c.judgeItems(o)
			}
			o.push(key{}, object, at, at)
			row, column = row+1, 0
		}
	}
}
