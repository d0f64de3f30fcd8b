package redact

import (
	"bytes"
	"strings"
)

// A cleaner holds the working memory for one text at a time.
type cleaner struct {
	own  credentials
	keys keyRoles
	cuts []cut
	// misjudged says that a list whose items were judged in batches stands under a secret.
	misjudged bool

	document outline // of a JSON body
	fragment outline // of other text, which may be a string in that body
	columns  []int   // the indentation of each open YAML node
	budget   int     // how many more bytes may be decoded and scanned again
	decoded  []byte  // a stack of decoded texts
	unquoted []byte  // the JSON string that is being rewritten
}

// forget lets go of a call's text and credentials, and of the memory that a large one took.
func (c *cleaner) forget() {
	const mostKept = 1 << 16
	c.own = credentials{}
	c.document.reset(nil, nil)
	c.fragment.reset(nil, nil)
	if max(cap(c.document.nodes), cap(c.fragment.nodes), cap(c.cuts), cap(c.decoded), cap(c.unquoted)) > mostKept {
		*c = cleaner{keys: c.keys}
	}
}

// text cleans text of any format once. It returns nothing when nothing changes.
func (c *cleaner) text(text []byte, mediaType string, hint Hint) (cleaned []byte, changed bool) {
	c.cuts = c.cuts[:0]
	c.allow(text)
	switch {
	case strings.HasSuffix(mediaType, "form-urlencoded"):
		c.read(text, hint, (*cleaner).readForm)
	case endsIn(mediaType, "csv", "tab-separated-values"):
		c.read(text, hint, (*cleaner).readTable)
	}
	if hint != nil && hint.Secret() && isSecret(text, secret|total, bare) {
		c.cut(0, len(text))
	}
	c.scan(text, hint)
	if len(c.cuts) == 0 {
		return nil, false
	}
	cleaned = apply(text, c.cuts)
	return cleaned, !bytes.Equal(cleaned, text)
}

// allow sets the budget that keeps time linear however escapes are nested.
func (c *cleaner) allow(text []byte) {
	c.budget = 24*len(text) + 256
}

func (c *cleaner) cut(at, end int) {
	if at < end {
		c.cuts = append(c.cuts, cut{at: at, end: end})
	}
}

// scan finds the secrets in text.
func (c *cleaner) scan(text []byte, hint Hint) {
	c.cuts = c.own.find(c.cuts, text)
	c.follow(signsIn(text), text, hint)
}

// follow runs every reader that has a sign. A text is not trusted to be in one
// format: a log line holds JSON, and an XML element a URL.
func (c *cleaner) follow(found signs, text []byte, hint Hint) {
	if found&signShape != 0 {
		c.findShapes(text)
	}
	if found&signDashes != 0 {
		c.findPrivateKeys(text)
		c.findFlags(text)
	}
	if found&signAt != 0 {
		c.findURLPasswords(text)
		c.findDSNPasswords(text)
	}
	if found&(signColon|signEquals) != 0 {
		c.findPairs(text)
	}
	if found&signColon != 0 {
		c.read(text, hint, (*cleaner).readYAML)
	}
	if found&signColon != 0 && found&signEquals != 0 && bytes.Contains(text, []byte(partHeading)) {
		c.read(text, hint, (*cleaner).readParts)
	}
	if found&signBracket != 0 {
		c.read(text, hint, (*cleaner).readEmbeddedJSON)
	}
	if found&signTag != 0 {
		c.read(text, hint, (*cleaner).readXML)
		c.scanCharacterData(text)
	}
	if found&signEscape != 0 {
		for _, escaping := range escapings() {
			c.scanEscaped(text, escaping)
		}
	}
}

func (c *cleaner) read(text []byte, hint Hint, reader func(*cleaner, []byte)) {
	c.fragment.reset(text, hint)
	reader(c, text)
	c.judge(&c.fragment)
}

func (c *cleaner) key(text []byte, at, end int) key {
	return key{at, end, c.keys.role(text[at:end])}
}

// tooDeep cuts the rest of a text that is nested beyond reason.
func (c *cleaner) tooDeep(text []byte, at int) bool {
	if len(c.fragment.open) < deepestOutline {
		return false
	}
	c.cut(at, len(text))
	return true
}
