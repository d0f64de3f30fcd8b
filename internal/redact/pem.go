package redact

import "bytes"

const (
	pemBegin  = "-----BEGIN "
	pemDashes = "-----"
)

// findPrivateKeys cuts PEM and PGP private keys, whole or truncated.
func (s *scanner) findPrivateKeys() {
	const longestLabel = 40
	text := s.text
	for at := indexFrom(text, 0, pemBegin); at < len(text); {
		next := at + len(pemBegin)
		label, _, isClosed := bytes.Cut(text[next:min(len(text), next+longestLabel)], []byte(pemDashes))
		if isClosed && contains(label, "PRIVATE KEY") {
			next = s.cutPrivateKey(span{at, next + len(label) + len(pemDashes)}, "-----END "+string(label)+pemDashes)
		}
		at = indexFrom(text, next, pemBegin)
	}
}

// cutPrivateKey cuts the lines of the key that follows a first line, and returns where the key ends.
// It leaves the quotes and margins between the lines, so a program or diff that holds a key stays whole.
func (s *scanner) cutPrivateKey(firstLine span, lastLine string) int {
	const shortestFullLine = 40
	text, w := s.text, s.work
	first := len(w.cuts)
	w.addCut(firstLine.at, firstLine.end, byShape)
	sure := first // the cuts up to here are of a key even if it has no last line
	at := firstLine.end
	for shortRuns := 0; shortRuns < mostShortRuns; {
		at = skipKeyMargin(text, at)
		if startsAt(text, at, lastLine) && some(text[firstLine.end:at], isUpper) {
			w.addCut(at, at+len(lastLine), byShape)
			s.joinKeyLines(first)
			return at + len(lastLine)
		}
		end := keyLineEnd(text, at)
		if end == at {
			break
		}
		w.addCut(at, end, byShape)
		shortRuns++
		isTruncated := skip(text, end, isSpace) == len(text) && (sure == len(w.cuts)-1 || len(w.cuts) == first+2)
		if end-at >= shortestFullLine && !some(text[at:end], isBlank) || isTruncated {
			sure = len(w.cuts)
			shortRuns = 0
		}
		at = end
	}
	w.cuts = w.cuts[:sure]
	if sure == first {
		return firstLine.end // A program or a manual only names the first line.
	}
	s.joinKeyLines(first)
	return int(w.cuts[len(w.cuts)-1].end)
}

// mostShortRuns is how many headers and short lines may follow each other in a key.
const mostShortRuns = 200

// skipKeyMargin skips what stands between two lines of a key in a file, a diff, a comment or a program.
func skipKeyMargin(text []byte, at int) int {
	for at < len(text) && !startsAt(text, at, "-----END") {
		b := text[at]
		switch {
		case b == '\\' && isIn(byteAt(text, at+1), "nr"):
			at += 2
		case isSpace(b), isIn(b, "\"'`,#>*\\-."):
			at++
		case b == '+' && (!isBase64(byteAt(text, at+1)) || startsAt(text, at+1, "-----END")):
			at++
		case startsAt(text, at, "// "):
			at += len("// ")
		default:
			return at
		}
	}
	return at
}

// keyLineEnd returns the end of a run of base64, or of a header such as "Proc-Type: 4,ENCRYPTED".
func keyLineEnd(text []byte, at int) int {
	for _, header := range []string{"Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: "} {
		if startsAt(text, at, header) {
			return skip(text, at, func(b byte) bool { return !isLineEnd(b) && !isIn(b, "\\\"") })
		}
	}
	return skip(text, at, func(b byte) bool { return isAlphanumeric(b) || isIn(b, "+/=") })
}

// joinKeyLines makes one cut of a key that is the whole text, or that stands on one line.
func (s *scanner) joinKeyLines(first int) {
	w := s.work
	at, end := int(w.cuts[first].at), int(w.cuts[len(w.cuts)-1].end)
	isWholeText := at == 0 && skip(s.text, end, isSpace) == len(s.text)
	if isWholeText || !bytes.ContainsAny(s.text[at:end], "\r\n\"'") {
		w.cuts = w.cuts[:first]
		w.addCut(at, end, byShape)
		return
	}
	hasMargin := at == 1 || isLineEnd(byteAt(s.text, at-2))
	isInDiff := hasMargin && byteAt(s.text, at-1) == '+'
	if !isInDiff {
		return
	}
	for i := first + 1; i < len(w.cuts); i++ { // In a diff, each line keeps its "+".
		if c := &w.cuts[i]; s.text[c.at] == '+' && isLineEnd(s.text[c.at-1]) && c.end > c.at+1 {
			c.at++
		}
	}
}
