package redact

import "bytes"

// A yamlReader outlines text by its indentation, as YAML and header dumps are written.
// It needs no valid document. A block scalar is outlined too, since it often holds a file.
type yamlReader struct {
	judge *judge
	text  []byte
	// levels has an entry for each open node of the outline.
	levels []yamlLevel
	// isDiff says that the first byte of a line is a margin.
	isDiff bool
	// readsComments says that the mark of a comment is a margin too, and inComment that this line has one.
	readsComments, inComment bool
	// lastEnd is where the last line with content ended.
	lastEnd int
}

type yamlLevel struct {
	// column is doubled, so that a list can stand between a key and the list's own dashes.
	column int
	// continues says that the node is a scalar which takes in the lines below it.
	continues bool
}

const documentColumn = -1

// columnOf returns the [yamlLevel] column of an offset in a line.
func columnOf(line, at int) int { return 2 * (at - line) }

func readYAML(j *judge) {
	r := yamlReader{judge: j, text: j.scanner.text}
	r.read()
}

// readCommentedYAML reads the text as it was before lines were commented out. This is a reading
// of its own, because such lines can part a name from its value.
func readCommentedYAML(j *judge) {
	r := yamlReader{judge: j, text: j.scanner.text, readsComments: true}
	r.read()
}

func looksLikeDiff(text []byte) bool {
	return byteAt(text, 0) == '+' || contains(text, "\n+") || contains(text, "@@ -")
}

func (r *yamlReader) read() {
	j, text := r.judge, r.text
	r.isDiff = !j.scanner.isData && looksLikeDiff(text)
	r.open(key{}, 0, documentColumn)
	for line := 0; line < len(text) && !j.isTooDeep(line); {
		line = r.readLine(line) + 1
	}
	r.close(documentColumn)
}

// readLine returns the end of the last line that it read.
func (r *yamlReader) readLine(line int) int {
	text := r.text
	content := line
	if r.isDiff && isIn(text[line], "+- ") && !startsAt(text, line, "---\n") {
		content++
	}
	if startsAt(text, content, "> ") { // Markdown and mail quote a file so.
		content += len("> ")
	}
	at := skip(text, content, isBlank)
	if r.readsComments {
		width := commentMarkEnd(text, at) - at
		r.inComment = width > 0
		line += width
		content += width
		at = skip(text, at+width, isBlank)
	}
	end := lineEnd(text, at)
	switch {
	case at == end:
	case at == content && beginsDocument(text[at:end]):
		r.close(documentColumn)
		r.judge.makeRoom()
		r.open(key{}, 0, documentColumn)
	case r.startsRemark(text[at:end]) && !r.isInScalar(columnOf(line, at)):
	default:
		end = lineEnd(text, r.readEntry(line, at, end))
		r.lastEnd = end
	}
	return end
}

// startsRemark reports whether a line's content is a comment that holds no setting.
func (r *yamlReader) startsRemark(content []byte) bool {
	if content[0] == '#' {
		return true
	}
	return r.inComment && isRemark(content)
}

// hasCommentLine reports whether a line may have been commented out.
func hasCommentLine(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimLeft(line, "+-> \t")
		if end := commentMarkEnd(line, 0); end > 0 && end < len(line) && !isRemark(line[end:]) {
			return true
		}
	}
	return false
}

// commentMarkEnd returns the end of the marks that begin a comment, each with one space after it, or at if there are none.
func commentMarkEnd(text []byte, at int) int {
	for isIn(byteAt(text, at), "#;") || startsAt(text, at, "//") || startsAt(text, at, "* ") {
		at = skip(text, at, func(b byte) bool { return isIn(b, "#;/*") })
		if byteAt(text, at) == ' ' {
			at++
		}
	}
	return at
}

// isRemark tells a comment that was written as one from a line that was commented out.
func isRemark(comment []byte) bool {
	first, _ := firstWord(comment)
	looksLikeSetting := comment[0] == '-' || bytes.ContainsAny(comment, ":={}(")
	return !looksLikeSetting || vocabulary().remarks.has(first)
}

// beginsDocument knows YAML's "---", and the heading of a section in TOML.
func beginsDocument(line []byte) bool {
	line = bytes.TrimSpace(line)
	return string(line) == "---" || startsAt(line, 0, "[") && isPlainName(bytes.Trim(line, "[]"))
}

// isInScalar reports whether text at a column belongs to the open scalar.
func (r *yamlReader) isInScalar(column int) bool {
	return r.judge.outline.top().isScalar() && column > r.levels[len(r.levels)-1].column
}

func (r *yamlReader) open(name key, at, column int) {
	r.judge.outline.push(name, asObject, at, at)
	r.levels = append(r.levels, yamlLevel{column: column})
}

// close ends the nodes from a column on.
func (r *yamlReader) close(column int) {
	o := r.judge.outline
	for len(r.levels) > 0 {
		level := r.levels[len(r.levels)-1]
		if level.column < column {
			return
		}
		if n := o.top(); level.continues && lineEnd(r.text, int(n.end)) < r.lastEnd {
			n.end = int32(r.lastEnd)
		}
		o.pop()
		r.levels = r.levels[:len(r.levels)-1]
	}
}

// readEntry reads the dashes, the key and the value of a line. It returns how far it read,
// which a value in brackets can take past the line.
func (r *yamlReader) readEntry(line, at, end int) int {
	text, o := r.text, r.judge.outline
	isItem := false
	for text[at] == '-' && (at+1 == end || isBlank(text[at+1])) {
		isItem = true
		column := columnOf(line, at) + 1
		r.close(column)
		if o.top().syntax == asObject && o.topIsEmpty() {
			o.top().syntax = asArray
		}
		if r.judge.isTooDeep(at) {
			return len(text)
		}
		r.judge.makeRoom()
		r.open(key{}, at, column)
		at = skip(text, at+1, isBlank)
		if at == end {
			return end
		}
	}
	column := columnOf(line, at)
	r.close(column)
	if name, value, ok := r.keyAt(at, end); ok {
		if o.top().syntax == asArray {
			o.top().syntax = asObject
		}
		hasValue := value < end && !isBlockScalar(text[value:end])
		if r.readsComments && (hasValue || name.role.has(label)) {
			name.role &^= secret | possible // A comment may be prose, which findNamedValues judges with more care.
		}
		r.judge.makeRoom()
		r.open(name, at, column)
		return r.readValue(value, end)
	}
	isInBlock := startsAt(text, int(o.top().keyEnd), endOfLabel)
	awaitsValue := o.top().syntax == asObject && o.top().keyEnd > 0 && o.topIsEmpty() && !isInBlock
	mayBeProse := r.inComment && text[at] != '{' && some(text[at:end], isBlank)
	switch {
	case (isItem || awaitsValue) && !mayBeProse:
		return r.readValue(at, end)
	case isIn(text[skipBack(text, at, end, isBlank)-1], "{("):
		r.judge.makeRoom()
		r.open(r.labelOfBlock(at, end), at, column)
	}
	return end
}

const endOfLabel = `" {`

// labelOfBlock returns the name in `variable "db_password" {`. Other blocks have none, but keep their members apart.
func (r *yamlReader) labelOfBlock(at, end int) key {
	line := r.text[:end]
	word := skip(line, at, isLower)
	if !startsAt(line, word, ` "`) {
		return key{}
	}
	closing := closingQuote(line, word+1)
	if !startsAt(line, closing, endOfLabel) {
		return key{}
	}
	return r.judge.key(word+len(` "`), closing)
}

func (r *yamlReader) keyAt(at, lineEnd int) (name key, value int, ok bool) {
	line := r.text[:lineEnd]
	start := at
	end := skip(line, at, isYAMLKeyByte)
	colon := end
	if isQuote(line[at]) {
		start = at + 1
		end = closingQuote(line, at)
		colon = end + 1
	}
	colon = skip(line, colon, isBlank)
	value = skip(line, colon+1, isBlank)
	isEntry := byteAt(line, colon) == ':' && (value > colon+1 || value == len(line))
	isAssignment := byteAt(line, colon) == '=' && isQuote(byteAt(line, value))
	if start == end || !isEntry && !isAssignment {
		return key{}, 0, false
	}
	name = r.judge.key(start, end)
	// Of the assignments in HCL, TOML and code, only the halves of a pair need an outline.
	isHalfOfPair := name.role.has(naming|valued) && !name.role.has(secret|possible)
	return name, value, isEntry || isHalfOfPair
}

func isYAMLKeyByte(b byte) bool { return isNameByte(b) || b == '/' || b == '$' || b >= 0x80 }

// isYAMLMargin reports whether what precedes a name on its line makes it a key for this lexer.
func isYAMLMargin(before []byte) bool {
	if len(before) >= longestLookBack {
		return false
	}
	rest := bytes.TrimLeft(bytes.TrimPrefix(before, []byte("+")), " \t")
	for startsAt(rest, 0, "- ") {
		rest = bytes.TrimLeft(rest[1:], " \t")
	}
	return len(rest) == 0
}

// readValue gives the open node the value at an offset, and returns how far it read.
func (r *yamlReader) readValue(at, end int) int {
	text := r.text
	hasOwnTag := byteAt(text, at) == '!' && isLetter(byteAt(text, at+1))
	start := at
	at = r.skipProperties(at, end)
	first := byteAt(text[:end], at)
	switch open := literalStart(text[:end], at); {
	case at >= end, first == '#' && isBlank(byteAt(text, at+1)):
	case isAnyQuote(byteAt(text[:end], open)):
		closing := closingQuote(text, open)
		r.setScalar(asQuoted, open+1, closing, closing == end)
	case isIn(first, "{[") && !startsAt(text, at, Marker) && !startsAt(text, at, "{{"):
		return r.readBrackets(at, end)
	case isBlockScalar(text[at:end]):
		r.setScalar(asData, end, end, true)
	case hasOwnTag && at > start: // A tag such as !Ref makes the value the name of a secret.
		r.setScalar(asArgument, at, settingEnd(text, at), false)
	default:
		r.setScalar(asSetting, at, settingEnd(text, at), r.judge.scanner.isData && !r.readsComments)
	}
	return end
}

// skipProperties skips the anchor and the tag of a value. A password may begin with "&" or "!" too.
func (r *yamlReader) skipProperties(at, end int) int {
	text := r.text
	for at < end && isIn(text[at], "&!") {
		word := skip(text, at+1, func(b byte) bool { return isTokenByte(b) || b == '!' })
		hasContentBelow := isBlank(byteAt(text, skip(text, end, isLineEnd)))
		isValue := word == end && r.judge.outline.top().role.has(secret) && (!hasContentBelow || isGenerated(text[at:end]))
		if isValue || word < end && !isBlank(text[word]) {
			break
		}
		at = skip(text[:end], word, isBlank)
	}
	return at
}

func (r *yamlReader) setScalar(written syntax, at, end int, continues bool) {
	n := r.judge.outline.top()
	n.syntax = written
	n.at, n.end = int32(at), int32(end)
	r.levels[len(r.levels)-1].continues = continues
}

// readBrackets puts a value in brackets in the place of the open node. Outside a YAML
// document, brackets that do not close on their line are left to be read by their indentation.
func (r *yamlReader) readBrackets(at, end int) int {
	text, o := r.text, r.judge.outline
	if !r.judge.scanner.isData && !bytes.ContainsAny(text[at:end], "]}") {
		if at+1 < end {
			r.setScalar(asSetting, at, settingEnd(text, at), false)
		} else if text[at] == '[' {
			o.top().syntax = asArray
		}
		return end
	}
	old := *o.top()
	o.nodes = o.nodes[:o.topIndex()]
	o.open = o.open[:len(o.open)-1]
	if !r.judge.scanner.isData {
		r.judge.scanner.text = text[:end]
	}
	read := readFlow(r.judge, at, key{int(old.keyAt), int(old.keyEnd), old.role})
	r.judge.scanner.text = text
	o.push(key{}, asObject, at, at) // This stands for the open node until its level closes.
	return read
}

func isBlockScalar(value []byte) bool {
	rest := bytes.TrimSpace(bytes.TrimLeft(value[1:], "+-0123456789"))
	return isIn(value[0], "|>") && (len(rest) == 0 || startsAt(rest, 0, "# "))
}
