package redact

import (
	"bytes"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/media"
)

// A workspace holds the memory for cleaning one text at a time.
type workspace struct {
	rules           *RuleSet
	names           nameCache
	own             credentials
	keepsComplaints bool

	cuts         []cut
	replacements [][]byte
	// budget is how many more bytes may be read a second time. It keeps time linear however encodings are nested.
	budget int

	document outline // of a JSON body
	fragment outline // of other text, which may be a string in that body
	decoded  []byte  // a stack of decoded texts
	unquoted []byte  // the JSON string that is being rewritten
}

// forget lets go of a call's text and credentials, and of the memory that a large text took.
func (w *workspace) forget() {
	const mostKept = 1 << 16
	w.own = credentials{}
	w.keepsComplaints = false
	w.cuts = w.cuts[:0]
	w.replacements = nil
	if max(cap(w.document.nodes), cap(w.fragment.nodes), cap(w.cuts), cap(w.decoded), cap(w.unquoted)) > mostKept {
		*w = workspace{rules: w.rules, names: w.names}
	}
}

// allow sets the budget for a text.
func (w *workspace) allow(text []byte) {
	const timesOver, forShortTexts = 24, 256
	w.budget = timesOver*len(text) + forShortTexts
}

// spend takes bytes from the budget, and reports whether it had them.
func (w *workspace) spend(length int) bool {
	w.budget -= length
	return w.budget >= 0
}

// mostRounds bounds how often a text is cleaned. A cut can change how the text around it
// reads, so text is cleaned until it stays the same. Text that still changes then is dropped.
const mostRounds = 6

// cleanBody returns a cleaned copy of a body in any format.
func (w *workspace) cleanBody(body []byte, mediaType string, hint Hint, keepsLayout bool) ([]byte, Format) {
	for round := range mostRounds {
		if cleaned, format := w.cleanJSON(body, mediaType, hint, keepsLayout); format != Text {
			return cleaned, format
		}
		cleaned, changed := w.cleanText(body, mediaType, hint)
		switch {
		case changed:
			body = cleaned
		case round == 0:
			return bytes.Clone(body), Text
		default:
			return body, Text
		}
	}
	return []byte(Marker), Text
}

// cleanText cleans text of any format once. It returns nothing when nothing changes.
func (w *workspace) cleanText(text []byte, mediaType string, hint Hint) (cleaned []byte, changed bool) {
	w.cuts = w.cuts[:0]
	w.allow(text)
	s := scanner{work: w, text: text, hint: hint}
	switch {
	case mediaType == media.Form:
		s.read(readForm)
	case strings.HasSuffix(mediaType, "csv"), strings.HasSuffix(mediaType, "tab-separated-values"):
		s.read(readDelimited)
	case media.Syntax(mediaType) == "yaml":
		s.isData = true
	}
	if isSecretAsAWhole(text, hint) {
		s.weigh(candidate{end: len(text), name: secret | total, syntax: asSetting})
	}
	s.scan()
	s.scanBase64(0, "\n")
	if len(w.cuts) == 0 {
		return nil, false
	}
	cleaned = w.apply(text)
	return cleaned, !bytes.Equal(cleaned, text)
}

// isSecretAsAWhole reports whether the document says that a text is a secret, or a store of secrets gave one word.
func isSecretAsAWhole(text []byte, hint Hint) bool {
	if hint != nil && hint.Secret() {
		return true
	}
	_, isFromStore := hint.(storeHint)
	return isFromStore && !isIn(byteAt(text, 0), "<{[") && !some(bytes.TrimSpace(text), isSpace)
}

// A scanner finds the secrets in one text, and adds their places in it to the workspace's cuts.
type scanner struct {
	work *workspace
	text []byte
	hint Hint
	// name is the role of the key whose value the text is, if it is a JSON string.
	name role
	// isData says that the text is known to be a document of data, and so has no source code.
	isData bool
	// outer is the longer text that this one is a decoded part of, if any, and outerAt its place there.
	outer   []byte
	outerAt int
	// spared are the values that the profile keeps.
	spared []span
	code   codeAnswer
}

// cut removes a value that was found by its name.
func (s *scanner) cut(at, end int) {
	s.work.cutLines(s.text, at, end, byName)
}

func (s *scanner) scan() {
	s.work.cutOwn(s.text)
	s.follow(signsIn(s.text))
}

// follow runs every lexer that has a sign. A text is not trusted to be in one
// format: a log line holds JSON, and an XML element a URL.
func (s *scanner) follow(found signs) {
	first := len(s.work.cuts)
	hasStem := found.has(signShape|signsOfNames) && nextStem(s.text, 0) < len(s.text)
	if found.has(signShape) && hasStem {
		s.findShapes() // the short ones too
	} else if found.has(signShortShape) {
		s.findShortShapes()
	}
	if found.has(signDashes) {
		s.findPrivateKeys()
	}
	if found.has(signOption) {
		s.findCommandOptions()
	}
	if found.has(signBar | signTag) {
		s.findPipedSecrets()
		s.findPipedLiterals()
		s.findHereDocuments()
	}
	if found.has(signAt) {
		s.findURLPasswords()
		s.findDSNPasswords()
	}
	if found.has(signsOfNames) && (hasStem || s.mayHaveOtherNames(found)) {
		s.followNames(found)
	}
	if found.has(signEscape) {
		for _, e := range escapings() {
			s.scanEscaped(e)
		}
	}
	s.work.spare(first, s.text, s.spared)
}

// mayHaveOtherNames reports whether a name without a stem could mark a secret in the text.
func (s *scanner) mayHaveOtherNames(found signs) bool {
	if s.hint != nil || s.name.has(headersKey) {
		return true
	}
	listsOptionsInYAML := found.has(signOption) && contains(s.text, "- -")
	listsOptionsInJSON := found.has(signBracket) && contains(s.text, `"-`)
	mayHaveProfileNames := s.work.rules.addsSecrets && found.has(signColon|signEquals|signTag|signBracket)
	return listsOptionsInYAML || listsOptionsInJSON || mayHaveProfileNames
}

func (s *scanner) followNames(found signs) {
	s.findNamedValues()
	if found.has(signColon | signEquals) {
		s.read(readYAML)
		if hasCommentLine(s.text) {
			s.read(readCommentedYAML)
		}
	}
	if found.has(signColon) && found.has(signEquals) && contains(s.text, partHeading) {
		s.read(readParts)
	}
	if found.has(signBracket) {
		s.read(readEmbeddedJSON)
	}
	if found.has(signTag) {
		s.read(readXML)
		s.scanCharacterData()
		s.findHTMLTables()
	}
	if found.has(signBar) {
		s.findDrawnTables("|")
		s.findDrawnTables("│")
	}
	s.findPlainTables()
	s.findSQLRows()
	if looksDelimited(s.text) {
		s.read(readDelimited)
	}
}

// read outlines the text with a lexer and judges the outline.
func (s *scanner) read(lexer func(*judge)) {
	first := len(s.work.cuts)
	j := judge{scanner: *s, outline: &s.work.fragment}
	j.outline.reset()
	lexer(&j)
	j.finish()
	if j.outline.misjudged {
		s.work.cuts = s.work.cuts[:first]
		j.outline.rewind()
		lexer(&j)
		j.finish()
	}
	s.spared = j.scanner.spared
}

// scanInner scans text that was decoded from the part at outerAt, or cuts it whole once the budget is spent.
func (s *scanner) scanInner(text []byte, outerAt int) {
	inner := scanner{work: s.work, text: text, name: s.name, outer: s.outer, outerAt: s.outerAt}
	if s.outer == nil && len(text) < len(s.text)/2 {
		inner.outer = s.text
		inner.outerAt = outerAt
	}
	if !s.work.spend(len(text)) {
		s.work.cutLines(text, 0, len(text), byValue)
		return
	}
	inner.scan()
}
