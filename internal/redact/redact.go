// Package redact removes secrets from replies, headers and log lines.
//
// Small lexers find the values in a text, each with a clear start and end and the name that it
// stands under. One function, weigh, then judges each by that name, its look and its syntax.
// Our own credentials and tokens of a known shape go wherever they stand. The names and
// words that all this goes by are in the files under vocabulary/.
//
// Only values go: the rest keeps its bytes, its order and its lines.
// A secret with an innocent name and shape is found only through [Rules] or a [Hint].
package redact

import (
	"bytes"
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Marker stands where a secret was.
const Marker = "[toolgate:redacted]"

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
	rules           *RuleSet
	own             credentials
	keepsComplaints bool
}

// New returns a Redactor with the built-in rules and these.
func New(rules Rules) *Redactor {
	r := &Redactor{rules: Compile(rules)}
	return r.With(rules.Values...)
}

// With returns a Redactor that also removes these credentials.
func (r *Redactor) With(values ...string) *Redactor {
	if len(values) == 0 {
		return r
	}
	changed := *r
	changed.own = r.own.with(values)
	return &changed
}

// Under returns a Redactor that removes the same credentials, and follows other rules.
func (r *Redactor) Under(rules *RuleSet) *Redactor {
	changed := *r
	changed.rules = rules
	return &changed
}

// KeepingComplaints returns a Redactor for a reply that rejects a request.
// There, a sentence under a secret's name is the reason, and stays.
func (r *Redactor) KeepingComplaints() *Redactor {
	changed := *r
	changed.keepsComplaints = true
	return &changed
}

// longestText keeps the offsets of outlines and cuts within 32 bits.
const longestText = math.MaxInt32 / 2

// Body returns a cleaned copy of a reply, in valid UTF-8. JSON comes back compact,
// JSON Lines as compact records joined by newlines, and anything else as text.
// mediaType is in lower case, has no parameters, and may be wrong or empty.
func (r *Redactor) Body(body []byte, mediaType string, hint Hint) ([]byte, Format) {
	return r.clean(body, mediaType, hint, false)
}

// Verbatim is like [Redactor.Body], but JSON too keeps its spacing and escapes.
func (r *Redactor) Verbatim(body []byte, mediaType string, hint Hint) []byte {
	cleaned, _ := r.clean(body, mediaType, hint, true)
	return cleaned
}

func (r *Redactor) clean(body []byte, mediaType string, hint Hint, keepsLayout bool) ([]byte, Format) {
	body = legible(body)
	if len(body) > longestText {
		return []byte(Marker), Text
	}
	w := r.rules.acquire(r.own)
	defer r.rules.release(w)
	w.keepsComplaints = r.keepsComplaints
	return w.cleanBody(body, mediaType, hint, keepsLayout)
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

// Text cleans text from elsewhere: an error message, a URL or a header value such as Link.
func (r *Redactor) Text(s string) string {
	if len(s) > longestText {
		return Marker
	}
	w := r.rules.acquire(r.own)
	defer r.rules.release(w)
	text := []byte(s)
	for range mostRounds {
		cleaned, changed := w.cleanText(text, "", nil)
		if !changed {
			return string(text)
		}
		text = cleaned
	}
	return Marker
}

// Message cleans toolgate's own words, by value and shape only:
// in "api.credentials: no such scheme" the name marks no secret.
func (r *Redactor) Message(s string) string {
	text := []byte(s)
	for _, e := range escapings() {
		if r.own.in(e.decode(nil, text)) && !r.own.in(text) {
			return r.Text(s)
		}
	}
	w := r.rules.acquire(r.own)
	defer r.rules.release(w)
	w.allow(text)
	w.cutOwn(text)
	message := scanner{work: w, text: text, isData: true}
	message.findShapes()
	message.findPrivateKeys()
	message.findURLPasswords()
	return string(w.apply(text))
}

// Field cleans a header, query or form value under its name.
func (r *Redactor) Field(name, value string) string {
	nameRole := r.role(name)
	if r.isSecretValue(nameRole&^header, value) {
		return Marker
	}
	if nameRole.has(spared) && isLink([]byte(value)) && !r.Leaks([]byte(value)) && !strings.Contains(value, "@") {
		return value
	}
	return r.Text(value)
}

// SecretParameter reports whether a value in a query is or holds a secret.
func (r *Redactor) SecretParameter(name, value string) bool {
	if r.rules.roleAt([]string{words.Fold(name)}).has(paging) {
		name = "page_token" // A declared cursor is judged like any other.
	}
	isSignedCursor := r.role(name).has(paging) && strings.HasPrefix(value, jwtPrefix) && all([]byte(value), isNameByte)
	if isSignedCursor {
		return r.own.in([]byte(value))
	}
	pair := "?" + name + "=" + value
	return r.isSecretValue(r.role(name), value) || r.Text(pair) != pair
}

func (r *Redactor) isSecretValue(name role, value string) bool {
	if name.ifSecret() == 0 {
		return false
	}
	w := r.rules.acquire(r.own)
	defer r.rules.release(w)
	s := scanner{work: w, text: []byte(value), isData: true}
	return s.weigh(candidate{end: len(value), name: name, syntax: syntaxOfCell(s.text)})
}

// SecretKey reports whether values under this name are secrets.
func (r *Redactor) SecretKey(name string) bool {
	return r.role(name).has(secret)
}

// Holds reports whether a text has one of our own credentials, as it is or in base64 or hex.
func (r *Redactor) Holds(text string) bool {
	return r.own.in([]byte(text))
}

// MayHoldEscaped is [Redactor.Holds] for JSON, whose escapes could hide a credential, and whose strings may be
// JSON again. Where escapes go deeper than it reads, it reports true.
func (r *Redactor) MayHoldEscaped(json string) bool {
	const deepestEscapes = 4
	text := []byte(json)
	for range deepestEscapes {
		plain := backslashes().decode(text[:0], text) // in place, since no escape is shorter than its meaning
		if r.own.in(plain) {
			return true
		}
		if len(plain) == len(text) || bytes.IndexByte(plain, '\\') < 0 {
			return false
		}
		text = plain
	}
	return true
}

// Leaks reports whether binary data holds one of our own credentials.
func (r *Redactor) Leaks(data []byte) bool {
	return r.own.inBinary(data)
}

func (r *Redactor) role(name string) role {
	w := r.rules.acquire(r.own)
	defer r.rules.release(w)
	return w.names.role([]byte(strings.TrimSpace(name)))
}
