package redact

import "bytes"

const characterData = "<![CDATA["

// An xmlReader outlines the elements in text, which may be XML, HTML, source code or prose with tags.
// Attributes are members, and an element's text is its member "value".
type xmlReader struct {
	judge *judge
	text  []byte
	// isDocument says that the text is markup from its start. Its open elements then
	// count if it is truncated, whereas in prose "<token>" is a placeholder.
	isDocument bool
}

func readXML(j *judge) {
	text := j.scanner.text
	r := xmlReader{judge: j, text: text, isDocument: byteAt(text, skip(text, 0, isSpace)) == '<'}
	for at := 0; at < len(text) && !j.isTooDeep(at); {
		tag := indexFrom(text, at, "<")
		r.addText(at, tag)
		at = r.readTag(tag)
	}
}

// readTag returns the end of the tag at an offset.
func (r *xmlReader) readTag(tag int) int {
	text := r.text
	next := byteAt(text, tag+1)
	switch {
	case startsAt(text, tag, characterData):
		end := indexFrom(text, tag, "]]>")
		r.addText(tag+len(characterData), end)
		return end + len("]]>")
	case next == '/':
		end := skip(text, tag+2, isXMLNameByte)
		r.closeElement(text[tag+2 : end])
		return afterTag(text, skip(text, end, isSpace))
	case isLetter(next) || next == '_':
		return r.openElement(tag + 1)
	}
	return tag + 1
}

func afterTag(text []byte, at int) int {
	if byteAt(text, at) == '>' {
		return at + 1
	}
	return at
}

func isXMLNameByte(b byte) bool { return isNameByte(b) || b == ':' || b >= 0x80 }

func (r *xmlReader) addText(at, end int) {
	at = skip(r.text[:end], at, isSpace)
	end = skipBack(r.text, at, end, isSpace)
	if at == end || len(r.judge.outline.open) == 0 {
		return
	}
	content := r.text[at:end]
	if some(content, isLineEnd) && (!r.isDocument || bytes.ContainsAny(content, "(){};")) {
		return // This is the code or prose between two tags.
	}
	if commentMarkEnd(content, 0) == len(content) && isMargin(lineBefore(r.text, at)) {
		return // The next tag is commented out.
	}
	written := asQuoted
	isPlainData := r.isDocument && !isIn(content[0], "{$") && !isSentence(content)
	if isPlainData || isNumber(content) {
		written = syntaxOfCell(content)
	}
	r.judge.makeRoom()
	r.judge.outline.add(key{role: valued | payload}, written, at, end)
}

// keyAt leaves a namespace prefix out.
func (r *xmlReader) keyAt(at, end int) key {
	if startsAt(r.text, at, "xmlns") {
		return key{at, end, descriptive}
	}
	return r.judge.key(at+bytes.IndexByte(r.text[at:end], ':')+1, end)
}

// openElement reads a start tag from its name on, and returns its end.
func (r *xmlReader) openElement(at int) int {
	text, o := r.text, r.judge.outline
	end := skip(text, at, isXMLNameByte)
	tag := text[at:end]
	name := r.keyAt(at, end)
	if previous := len(o.nodes) - 1; previous >= 0 && string(tag) == "string" {
		// A property list writes <key>password</key><string>x</string>.
		if n := &o.nodes[previous]; n.isScalar() && string(r.judge.name(n)) == "key" {
			name.role = r.judge.roleOfValue(n).ifSecret()
		}
	}
	r.judge.makeRoom()
	o.push(name, asObject, at, end)
	at = r.readAttributes(end)
	isEmpty := byteAt(text, at-1) == '/' || isVoidElement(tag) && !startsAt(text, 0, "<?xml") && !o.topIsEmpty()
	switch {
	case isEmpty:
		o.pop()
	case !r.isDocument && !r.closesSoon(tag, at):
		o.top().role = 0
		o.pop()
	}
	return afterTag(text, at)
}

func isVoidElement(tag []byte) bool {
	switch string(bytes.ToLower(tag)) {
	case "input", "meta", "br", "hr", "img":
		return true
	}
	return false
}

// closesSoon tells an element in other text from a placeholder and from the type in List<Token>.
func (r *xmlReader) closesSoon(tag []byte, at int) bool {
	const reach = 1024
	window := r.text[:min(len(r.text), at+reach)]
	for at = indexFrom(window, at, "</"); at < len(window); at = indexFrom(window, at+2, "</") {
		if bytes.HasPrefix(window[at+2:], tag) {
			return true
		}
	}
	return false
}

// readAttributes returns the offset of the bracket that ends the tag.
func (r *xmlReader) readAttributes(at int) int {
	text := r.text
	for at < len(text) && !isIn(text[at], "<>") {
		end := skip(text, at, isXMLNameByte)
		equals := skip(text, end, isSpace)
		if end == at || byteAt(text, equals) != '=' {
			at = max(equals, at+1)
			continue
		}
		r.judge.makeRoom()
		at = r.readAttribute(r.keyAt(at, end), skip(text, equals+1, isSpace))
	}
	return at
}

func (r *xmlReader) readAttribute(name key, at int) int {
	text, o := r.text, r.judge.outline
	quote := byteAt(text, at)
	if !isQuote(quote) {
		end := skip(text, at, func(b byte) bool { return !endsURL(b) })
		o.add(name, asWord, at, end)
		return end
	}
	end := skip(text, at+1, func(b byte) bool { return b != quote && (r.isDocument || !isLineEnd(b)) })
	o.add(name, asQuoted, at+1, end)
	return min(end+1, len(text))
}

// closeElement closes the nearest open element of this name, and those left open inside it.
func (r *xmlReader) closeElement(tag []byte) {
	const longestLook = 32
	o := r.judge.outline
	for depth := len(o.open) - 1; depth >= max(0, len(o.open)-longestLook); depth-- {
		index := int(o.open[depth])
		n := &o.nodes[index]
		if !bytes.EqualFold(r.judge.value(n), tag) {
			continue
		}
		// An element with nothing but text is a scalar.
		last := o.nodes[len(o.nodes)-1]
		if len(o.nodes) == index+2 && last.keyEnd == 0 && n.serial == 0 {
			n.syntax = last.syntax
			n.at, n.end = last.at, last.end
			o.nodes = o.nodes[:index+1]
		}
		o.popTo(depth)
		return
	}
}

// scanCharacterData scans the markup inside CDATA sections, which the XML lexer takes for text.
func (s *scanner) scanCharacterData() {
	text := s.text
	for at := indexFrom(text, 0, characterData); at < len(text); {
		at += len(characterData)
		end := indexFrom(text, at, "]]>")
		first := len(s.work.cuts)
		s.scanInner(text[at:end], at)
		shift(s.work.cuts[first:], at)
		at = indexFrom(text, end, characterData)
	}
}
