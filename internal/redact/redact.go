// Package redact removes secrets from replies, headers and log lines.
//
// A reader for each format lays the text out as an outline of names and values,
// one set of rules judges that outline, and scanners look inside the values.
// All of them only name spans to cut, so the rest keeps its order and its digits.
// A secret with an innocent name and shape is found only through [Rules].
package redact

import (
	"bytes"
	"math"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Marker stands where a secret was.
const Marker = "[toolgate:redacted]"

// Rules add to the built-in rules. Keys match in any letter case, with any separators.
type Rules struct {
	Keys   []string // further secret keys
	Keep   []string // keys exempt from the rules for keys and documents, never from those for values
	Values []string // our own credentials

	Cursors, IDs     []string
	UUIDTokensAreIDs bool
}

// Hint is what the API's document says about a value; nil means nothing.
type Hint interface {
	Secret() bool           // format: password, or writeOnly
	Names() []string        // the names of the value's schemas
	Field(name []byte) Hint // nil when unknown; name is valid only during the call
	Item() Hint             // nil when unknown
}

// Format is what a body turned out to be.
type Format int

// The formats that [Redactor.Body] reports.
const (
	Text Format = iota
	JSON
	JSONLines
)

// A Redactor is immutable and safe for concurrent use.
type Redactor struct {
	own        credentials
	configured map[string]role
	// idle cleaners remember keys, which a sync.Pool would lose between rare calls.
	idle chan *cleaner
}

// New returns a Redactor with the built-in rules and these.
func New(rules Rules) *Redactor {
	configured := map[string]role{}
	for _, key := range rules.Keep {
		configured[words.Fold(key)] = kept
	}
	for _, key := range rules.Keys {
		configured[words.Fold(key)] = secret | total
	}
	delete(configured, "")
	r := &Redactor{configured: configured, idle: make(chan *cleaner, runtime.GOMAXPROCS(0))}
	return r.With(rules.Values...)
}

// With returns a Redactor that also removes these credentials.
func (r *Redactor) With(values ...string) *Redactor {
	if len(values) == 0 {
		return r
	}
	return &Redactor{own: r.own.with(values), configured: r.configured, idle: r.idle}
}

// Body returns a cleaned copy of a reply, in valid UTF-8. JSON comes back compact,
// JSON Lines as compact records joined by newlines, and anything else as text.
// mediaType is in lower case, has no parameters, and may be wrong or empty.
func (r *Redactor) Body(body []byte, mediaType string, hint Hint) ([]byte, Format) {
	body = legible(body)
	if len(body) > longestText {
		return []byte(Marker), Text
	}
	c := r.cleaner()
	defer r.release(c)
	for range mostRounds {
		if cleaned, format := c.json(body, mediaType, hint); format != Text {
			return cleaned, format
		}
		cleaned, changed := c.text(body, mediaType, hint)
		if !changed {
			return bytes.Clone(body), Text
		}
		body = cleaned
	}
	return []byte(Marker), Text
}

// legible returns body as UTF-8 with no byte order mark. It drops zero bytes,
// which would hide unmarked UTF-16 from us but not from a model.
func legible(body []byte) []byte {
	if startsAt(body, 0, "\xFF\xFE") || startsAt(body, 0, "\xFE\xFF") {
		// The only error is for a missing mark.
		body, _ = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Bytes(body)
	}
	if bytes.IndexByte(body, 0) >= 0 {
		body = bytes.ReplaceAll(body, []byte{0}, nil)
	}
	if !utf8.Valid(body) {
		body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	}
	return bytes.TrimLeft(body, "\uFEFF")
}

const (
	// longestText keeps an outline's offsets within 32 bits.
	longestText = math.MaxInt32 / 2
	// A cut can change how the text around it reads, so text is cleaned until it
	// stays the same. Text that still changes after mostRounds is dropped.
	mostRounds = 6
)

// Text cleans text from elsewhere: an error message, a URL or a header value such as Link.
func (r *Redactor) Text(s string) string {
	if len(s) > longestText {
		return Marker
	}
	c := r.cleaner()
	defer r.release(c)
	text := []byte(s)
	for range mostRounds {
		cleaned, changed := c.text(text, "", nil)
		if !changed {
			return string(text)
		}
		text = cleaned
	}
	return Marker
}

// Message cleans toolgate's own words, by value only: in "api.credentials: no such scheme" the key marks no secret.
func (r *Redactor) Message(s string) string {
	c := r.cleaner()
	defer r.release(c)
	text := []byte(s)
	c.allow(text)
	c.cuts = c.own.find(c.cuts[:0], text)
	c.findShapes(text)
	c.findPrivateKeys(text)
	c.findURLPasswords(text)
	for _, escaping := range escapings() {
		if c.own.in(escaping.decode(nil, text)) && !c.own.in(text) {
			return r.Text(s)
		}
	}
	return string(apply(text, c.cuts))
}

// Field cleans a header, query or form value under its name.
func (r *Redactor) Field(name, value string) string {
	if key := r.role(name); key&secret != 0 && isSecret([]byte(value), key&^header, bare) {
		return Marker
	}
	return r.Text(value)
}

// SecretKey reports whether values under this name are secrets.
func (r *Redactor) SecretKey(name string) bool {
	return r.role(name)&secret != 0
}

// Leaks reports whether binary data holds one of our own credentials.
func (r *Redactor) Leaks(data []byte) bool {
	return r.own.inBinary(data)
}

func (r *Redactor) role(name string) role {
	c := r.cleaner()
	defer r.release(c)
	return c.keys.role([]byte(strings.TrimSpace(name)))
}

func (r *Redactor) cleaner() *cleaner {
	select {
	case c := <-r.idle:
		c.own = r.own
		return c
	default:
		return &cleaner{own: r.own, keys: newKeyRoles(r.configured)}
	}
}

func (r *Redactor) release(c *cleaner) {
	c.forget()
	select {
	case r.idle <- c:
	default:
	}
}
