package redact

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// json cleans a body that is valid JSON or JSON Lines. For any other it reports Text.
func (c *cleaner) json(body []byte, mediaType string, hint Hint) ([]byte, Format) {
	first := byteAt(body, skip(body, 0, isSpace))
	if first != '{' && first != '[' && !strings.Contains(mediaType, "json") {
		return nil, Text
	}
	c.cuts = c.cuts[:0]
	c.source = *bytes.NewBuffer(body) // the decoder reads a Buffer in place
	c.decoder.Reset(&c.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	records, ok := c.readJSON(body)
	c.source = bytes.Buffer{}
	c.decoder.Reset(&c.source)
	if !ok || records == 0 {
		return nil, Text
	}
	format := JSON
	if records > 1 || endsIn(mediaType, "ndjson", "jsonl", "jsonlines", "json-lines") {
		format = JSONLines
		if hint != nil && first != '[' && hint.Item() != nil {
			hint = hint.Item()
		}
	}
	c.judge(&c.document, hint)
	if len(c.cuts) == 0 {
		return c.document.text, format
	}
	return apply(c.document.text, c.cuts), format
}

// readJSON compacts the body, outlines it and scans its strings, in one pass.
func (c *cleaner) readJSON(body []byte) (records int, ok bool) {
	o := &c.document
	o.reset(nil)
	out := make([]byte, 0, len(body))
	mayEcho := c.own.in(body)
	hasEscapes := bytes.IndexByte(body, '\\') >= 0
	var name key
	var separator byte
	inObject := false
	for {
		next := c.decoder.PeekKind()
		if next == '}' || next == ']' {
			if _, err := c.decoder.ReadToken(); err != nil {
				return 0, false
			}
			out, separator = append(out, byte(next)), ','
			o.pop()
			inObject = len(o.open) > 0 && o.top().kind == object
			continue
		}
		isName := inObject && separator != ':'
		if len(o.open) == 0 && next != 0 {
			if records++; records > 1 {
				separator = '\n'
			}
		}
		if separator != 0 && next != 0 {
			out = append(out, separator)
		}
		at := len(out)
		if next == '{' || next == '[' {
			if _, err := c.decoder.ReadToken(); err != nil {
				return 0, false
			}
			out, separator, inObject = append(out, byte(next)), 0, next == '{'
			o.push(name, containerKind(byte(next)), at, at)
			name = key{}
			continue
		}
		raw, err := c.decoder.ReadValue()
		if err != nil {
			o.text = out
			return records, errors.Is(err, io.EOF) && len(o.open) == 0
		}
		separator = ','
		if next != '"' {
			out = append(out, raw...)
			if mayEcho && next == '0' && c.own.in(raw) {
				c.cuts = append(c.cuts, cut{at, len(out), 1})
			}
			if next != 'n' && next != 'f' {
				o.add(name, literal, at, len(out))
			}
			name = key{}
			continue
		}
		escaped := hasEscapes && bytes.IndexByte(raw, '\\') >= 0
		if escaped {
			out = c.appendShortest(out, raw)
		} else {
			out = append(out, raw...)
		}
		content := out[at+1 : len(out)-1]
		if isName {
			name, separator = key{at + 1, len(out) - 1, c.keys.role(content)}, ':'
			if name.role&suspect == 0 && !mayEcho && !escaped {
				continue
			}
		} else {
			o.add(name, quoted, at+1, len(out)-1)
			name = key{}
		}
		if escaped || mayEcho || signsIn(content) != 0 {
			c.scanString(content, at+1)
		}
	}
}

func containerKind(bracket byte) kind {
	if bracket == '{' {
		return object
	}
	return array
}

// appendShortest drops needless escapes, which would hide names and cost a model tokens.
func (c *cleaner) appendShortest(out, raw []byte) []byte {
	if !bytes.Contains(raw, []byte(`\u`)) && !bytes.Contains(raw, []byte(`\/`)) {
		return append(out, raw...)
	}
	// Both calls fail only on a lone surrogate, for which they write U+FFFD.
	c.unquoted, _ = jsontext.AppendUnquote(c.unquoted[:0], raw)
	out, _ = jsontext.AppendQuote(out, c.unquoted)
	return out
}

// scanString finds the secrets in the content of a JSON string that starts at offset.
func (c *cleaner) scanString(content []byte, offset int) {
	first := len(c.cuts)
	c.allow(content)
	if bytes.IndexByte(content, '\\') < 0 || !c.scanDecoded(content, backslashes()) {
		c.scan(content, nil)
	}
	shift(c.cuts[first:], offset)
}
