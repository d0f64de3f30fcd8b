package redact

import "bytes"

// readYAML outlines text by its indentation, as YAML and header dumps are written.
// It needs no valid document. A block scalar is outlined too, since it often holds a file.
func (c *cleaner) readYAML(text []byte) {
	o := &c.fragment
	c.columns = c.columns[:0]
	c.openYAML(key{}, 0, -1)
	previousEnd := 0
	for line := 0; line < len(text) && !c.tooDeep(text, line); {
		at := skip(text, line, isBlank)
		end := lineEnd(text, at)
		switch {
		case at == end:
		case at == line && startsAt(text, at, "---") && skip(text, at+3, isBlank) == end:
			c.closeYAML(-1, previousEnd)
			c.openYAML(key{}, 0, -1)
		case text[at] == '#' && !o.top().isScalar():
		default:
			if read := c.readYAMLLine(text, line, at, end, previousEnd); read > end {
				end = lineEnd(text, read)
			}
			previousEnd = end
		}
		line = end + 1
	}
	c.closeYAML(-1, previousEnd)
}

// Columns are doubled, so that a list can stand between a key and the list's own dashes.
func (c *cleaner) openYAML(name key, at, column int) {
	c.fragment.push(name, object, at, at)
	c.columns = append(c.columns, column)
}

// closeYAML closes the nodes from this column on. A scalar takes in the lines below it.
func (c *cleaner) closeYAML(column, end int) {
	o := &c.fragment
	for len(c.columns) > 0 && c.columns[len(c.columns)-1] >= column {
		if n := o.top(); n.kind == bare && lineEnd(o.text, int(n.end)) < end {
			n.at, n.end = int32(skip(o.text, int(n.at), isSpace)), int32(end)
		}
		o.pop()
		c.columns = c.columns[:len(c.columns)-1]
	}
}

// readYAMLLine returns how far it read, which a flow value can take past the line.
func (c *cleaner) readYAMLLine(text []byte, line, at, end, previousEnd int) int {
	o := &c.fragment
	isItem := false
	for ; text[at] == '-' && (at+1 == end || isBlank(text[at+1])); isItem = true {
		c.closeYAML(2*(at-line)+1, previousEnd)
		if o.top().kind == object && o.topIsEmpty() {
			o.top().kind = array
		}
		if c.tooDeep(text, at) {
			return len(text)
		}
		c.openYAML(key{}, at, 2*(at-line)+1)
		if at = skip(text, at+1, isBlank); at == end {
			return end
		}
	}
	column := 2 * (at - line)
	c.closeYAML(column, previousEnd)
	if name, value, ok := c.yamlKey(text[:end], at); ok {
		c.openYAML(name, at, column)
		if o.nodes[o.open[len(o.open)-2]].kind == array {
			o.nodes[o.open[len(o.open)-2]].kind = object
		}
		return c.readYAMLValue(text, value, end)
	}
	if n := o.top(); isItem || n.kind == object && n.keyEnd > 0 && o.topIsEmpty() {
		return c.readYAMLValue(text, at, end)
	}
	return end
}

func (c *cleaner) yamlKey(line []byte, at int) (name key, value int, ok bool) {
	start, end := at, skip(line, at, isYAMLKeyByte)
	colon := end
	if isQuote(line[at]) {
		start, end = at+1, closingQuote(line, at, true)
		colon = end + 1
	}
	colon = skip(line, colon, isBlank)
	if start == end || byteAt(line, colon) != ':' || colon+1 < len(line) && !isBlank(line[colon+1]) {
		return key{}, 0, false
	}
	return c.key(line, start, end), skip(line, colon+1, isBlank), true
}

func isYAMLKeyByte(b byte) bool { return isKeyByte(b) || b == '/' || b == '$' || b >= 0x80 }

func isYAMLKey(name []byte) bool { return skip(name, 0, isYAMLKeyByte) == len(name) }

// readYAMLValue gives the open node the value at at.
func (c *cleaner) readYAMLValue(text []byte, at, end int) int {
	o := &c.fragment
	for at < end && (text[at] == '&' || text[at] == '!') { // an anchor or a tag
		word := skip(text, at+1, func(b byte) bool { return isTokenByte(b) || b == '!' })
		if word < end && !isBlank(text[word]) || word == end && o.top().role&secret != 0 && !isIndented(text, end) {
			break
		}
		at = skip(text[:end], word, isBlank)
	}
	n := o.top()
	switch first := byteAt(text[:end], at); {
	case at >= end, first == '#' && isBlank(byteAt(text, at+1)):
	case isQuote(first):
		closing := closingQuote(text, at, n.role&(secret|valued) == 0)
		n.kind, n.at, n.end = quoted, int32(at+1), int32(closing)
	case (first == '{' || first == '[') && !startsAt(text, at, Marker) && !startsAt(text, at, "{{"):
		// The flow value takes the place of the open node.
		name, index := key{int(n.keyAt), int(n.keyEnd), n.role}, o.open[len(o.open)-1]
		o.nodes, o.open = o.nodes[:index], o.open[:len(o.open)-1]
		read := c.readFlow(text, at, name)
		if len(o.nodes) == int(index) {
			o.add(name, object, at, at)
		}
		o.open = append(o.open, index)
		return read
	case (first == '|' || first == '>') && isBlockHeader(text[at+1:end]):
		n.kind, n.at, n.end = bare, int32(end), int32(end)
	default:
		end := skipBack(text, at, indexFrom(text[:end], at, " #"), isBlank)
		n.kind, n.at, n.end = bare, int32(at), int32(end)
	}
	if n.kind == quoted {
		return int(n.end)
	}
	return end
}

func isIndented(text []byte, endOfLine int) bool {
	return isBlank(byteAt(text, skip(text, endOfLine, isLineEnd)))
}

func isBlockHeader(rest []byte) bool {
	rest = bytes.TrimLeft(rest, "+-0123456789")
	return len(rest) == 0 || isBlank(rest[0])
}
