package redact

import "bytes"

const characterData = "<![CDATA["

// readXML outlines the elements in text, which may be XML, HTML or prose with tags.
// Attributes are members, and an element's text is its member "value".
func (c *cleaner) readXML(text []byte) {
	o := &c.fragment
	at := 0
	for at < len(text) && !c.tooDeep(text, at) {
		tag := indexFrom(text, at, "<")
		c.addXMLText(text, at, tag)
		switch next := byteAt(text, tag+1); {
		case startsAt(text, tag, characterData):
			at = indexFrom(text, tag, "]]>")
			c.addXMLText(text, tag+len(characterData), at)
			at += len("]]>")
		case next == '/':
			at = skip(text, tag+2, isXMLNameByte)
			c.closeElement(text[tag+2 : at])
			at = skip(text, at, isSpace)
			if byteAt(text, at) == '>' {
				at++
			}
		case isLetter(next) || next == '_':
			at = c.openElement(text, tag+1)
		default:
			at = tag + 1
		}
	}
	// In a truncated document the open elements count; in prose, "<token>" is a placeholder.
	isDocument := byteAt(text, skip(text, 0, isSpace)) == '<'
	for !isDocument && len(o.open) > 0 {
		o.top().role = 0
		o.pop()
	}
}

func isXMLNameByte(b byte) bool { return isKeyByte(b) || b == ':' || b >= 0x80 }

func (c *cleaner) addXMLText(text []byte, at, end int) {
	at = skip(text[:end], at, isSpace)
	if end = skipBack(text, at, end, isSpace); at < end && len(c.fragment.open) > 0 {
		c.fragment.add(key{role: valued | payload}, bare, at, end)
	}
}

// xmlKey leaves a namespace prefix out.
func (c *cleaner) xmlKey(text []byte, at, end int) key {
	if startsAt(text, at, "xmlns") {
		return key{at, end, descriptive}
	}
	return c.key(text, at+bytes.IndexByte(text[at:end], ':')+1, end)
}

// openElement reads a start tag from its name on, and returns its end.
func (c *cleaner) openElement(text []byte, at int) int {
	o := &c.fragment
	end := skip(text, at, isXMLNameByte)
	name := c.xmlKey(text, at, end)
	if previous := len(o.nodes) - 1; previous >= 0 && string(text[at:end]) == "string" {
		// A property list writes <key>password</key><string>x</string>.
		if n := &o.nodes[previous]; n.isScalar() && string(o.name(n)) == "key" {
			name.role = c.keys.role(o.value(n)).seal()
		}
	}
	o.push(name, object, at, end)
	for at = end; at < len(text) && text[at] != '>' && text[at] != '<'; {
		end = skip(text, at, isXMLNameByte)
		equals := skip(text, end, isSpace)
		if end == at || byteAt(text, equals) != '=' {
			at = max(equals, at+1)
			continue
		}
		attribute := c.xmlKey(text, at, end)
		at = skip(text, equals+1, isSpace)
		if quote := byteAt(text, at); isQuote(quote) {
			end = skip(text, at+1, func(b byte) bool { return b != quote })
			o.add(attribute, quoted, at+1, end)
			at = end + 1
		} else {
			end = skip(text, at, func(b byte) bool { return !endsURL(b) })
			o.add(attribute, bare, at, end)
			at = end
		}
	}
	if byteAt(text, at-1) == '/' || isOneOf(text[name.at:name.end], "input", "meta", "br", "hr", "img") && !startsAt(text, 0, "<?xml") && !o.topIsEmpty() {
		o.pop()
	}
	if byteAt(text, at) == '>' {
		at++
	}
	return at
}

// closeElement closes the nearest open element of this name, and those left open inside it.
func (c *cleaner) closeElement(name []byte) {
	const longestLook = 32
	o := &c.fragment
	for depth := len(o.open) - 1; depth >= max(0, len(o.open)-longestLook); depth-- {
		index := int(o.open[depth])
		n := &o.nodes[index]
		if !bytes.EqualFold(o.value(n), name) {
			continue
		}
		// An element with nothing but text is a scalar.
		if last := o.nodes[len(o.nodes)-1]; len(o.nodes) == index+2 && last.keyEnd == 0 {
			n.kind, n.at, n.end = bare, last.at, last.end
			o.nodes = o.nodes[:index+1]
		}
		o.popTo(depth)
		return
	}
}

// scanCharacterData scans the markup inside CDATA sections, which readXML takes for text.
func (c *cleaner) scanCharacterData(text []byte) {
	for at := indexFrom(text, 0, characterData); at < len(text); {
		at += len(characterData)
		end, first := indexFrom(text, at, "]]>"), len(c.cuts)
		c.scanAgain(text[at:end])
		shift(c.cuts[first:], at)
		at = indexFrom(text, end, characterData)
	}
}
