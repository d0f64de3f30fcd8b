package redact

// readForm outlines a form, so that the document's hints reach its fields.
func readForm(j *judge) {
	text := j.scanner.text
	j.outline.push(key{}, asObject, 0, 0)
	for at := 0; at < len(text); {
		end := indexFrom(text, at, "&")
		if equals := indexFrom(text[:end], at, "="); equals < end {
			j.makeRoom()
			j.outline.add(j.key(at, equals), asParameter, equals+1, end)
		}
		at = end + 1
	}
}

const partHeading = "form-data;"

// readParts outlines the named parts of a multipart form.
func readParts(j *judge) {
	text := j.scanner.text
	j.outline.push(key{}, asObject, 0, 0)
	for at := indexFrom(text, 0, partHeading); at < len(text); at = indexFrom(text, at, partHeading) {
		at = skip(text, at+len(partHeading), isBlank)
		if !startsAt(text, at, "name=") {
			continue
		}
		start := skip(text, at+len("name="), isQuote)
		end := skip(text, start, func(b byte) bool { return !isQuote(b) && b != ';' && !isLineEnd(b) })
		at = indexFrom(text, start, "\n")
		for at < len(text) && !isLineEnd(byteAt(text, at+1)) { // These are the part's other headers.
			at = indexFrom(text, at+1, "\n")
		}
		value := skip(text, at, isLineEnd)
		at = indexFrom(text, max(at, value-1), "\n--")
		valueEnd := max(value, at)
		if at == len(text) { // With no boundary after it, this may be no form at all.
			valueEnd = lineEnd(text, value)
		}
		j.makeRoom()
		j.outline.add(j.key(start, end), asData, value, valueEnd)
	}
}
