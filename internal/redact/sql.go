package redact

import "bytes"

// findSQLRows reads the rows after a list of columns: `(name, password) VALUES ('ada', 'x')`,
// and the lines of a dump after `(name, password) FROM stdin;`.
func (s *scanner) findSQLRows() {
	text := s.text
	for at := indexFrom(text, 0, ")"); at < len(text); at = indexFrom(text, at+1, ")") {
		keyword := skip(text, at+1, isBetweenRows)
		isInsert := bytes.EqualFold(text[keyword:min(len(text), keyword+len("values"))], []byte("values"))
		if !isInsert && !startsAt(text, keyword, "FROM stdin") {
			continue
		}
		h := s.readHeading(columnsBefore(text, at))
		switch {
		case !h.mayHideSecrets():
		case isInsert:
			at = s.weighTuples(h, keyword+len("values")) - 1
		default:
			at = s.weighSeparatedRows(h, lineAt(text, keyword), '\t').end - 1
		}
	}
}

// isBetweenRows matches white space, commas and the margin of a diff.
func isBetweenRows(b byte) bool { return isSpace(b) || isIn(b, ",+-") }

// columnsBefore returns the names in the list whose closing bracket is at an offset.
func columnsBefore(text []byte, closing int) []span {
	var names []span
	at := skipBack(text, 0, closing, func(b byte) bool { return !isIn(b, "()") })
	for at < closing && len(names) < mostColumns {
		end := indexFrom(text[:closing], at, ",")
		start := skip(text[:end], at, func(b byte) bool { return !isAlphanumeric(b) })
		names = append(names, span{start, skipBack(text, start, end, func(b byte) bool { return !isAlphanumeric(b) })})
		at = end + 1
	}
	return names
}

// weighTuples weighs the rows in brackets from an offset on, and returns their end.
func (s *scanner) weighTuples(h heading, at int) int {
	var cells []span
	for {
		open := skip(s.text, at, isBetweenRows)
		if byteAt(s.text, open) != '(' {
			return at
		}
		cells, at = readTuple(s.text, open, cells[:0])
		s.weighRow(h, cells)
	}
}

// readTuple appends the first string literal of each item in the brackets that open
// at an offset, or an empty span for an item with none. It also returns their end.
func readTuple(text []byte, open int, items []span) (literals []span, end int) {
	var literal span
	depth := 0
	for at := open; at < len(text) && text[at] != ';' && len(items) < mostColumns; at++ {
		end = at + 1
		switch b := text[at]; {
		case isQuote(b):
			closing := closingQuote(text, at)
			if literal.end == 0 && byteAt(text, closing) == b {
				literal = span{at + 1, closing}
			}
			at = closing
			end = min(len(text), closing+1)
		case b == '(':
			depth++
		case b == ')' && depth == 1:
			return append(items, literal), end
		case b == ')':
			depth--
		case b == ',' && depth == 1:
			items = append(items, literal)
			literal = span{}
		}
	}
	return append(items, literal), end
}
