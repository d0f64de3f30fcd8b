package request

import (
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/media"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// escaper makes text safe for one part of a request.
type escaper func(string) string

func verbatim(text string) string { return text }

func escapeAll(text string) string { return percentEncode(text, "") }

func escapeAllBut(spared string) escaper {
	return func(text string) string { return percentEncode(text, spared) }
}

// percentEncode escapes every byte but the spared ones and those that RFC 3986 calls unreserved.
func percentEncode(text, spared string) string {
	const hex = "0123456789ABCDEF"
	var out strings.Builder
	copied := 0
	for i := range len(text) {
		c := text[i]
		if isUnreserved(c) || strings.IndexByte(spared, c) >= 0 {
			continue
		}
		out.WriteString(text[copied:i])
		out.WriteByte('%')
		out.WriteByte(hex[c/16])
		out.WriteByte(hex[c%16])
		copied = i + 1
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

func isUnreserved(c byte) bool {
	switch {
	case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
		return true
	}
	return c == '-' || c == '.' || c == '_' || c == '~'
}

// asText returns a value as text: a number in plain digits, and a container as JSON.
func asText(value *jsontree.Node) string {
	switch {
	case value.IsContainer():
		return value.String()
	case value.Kind() == jsontree.Number && strings.ContainsAny(value.Text(), "eE"):
		return value.Decimal().Plain()
	}
	return value.Text()
}

// asMediaType returns a value as the content of a media type.
func asMediaType(value *jsontree.Node, mediaType string) string {
	if media.IsJSON(mediaType) {
		return value.String()
	}
	return asText(value)
}

// joiner writes a container as one text. Its separators are already escaped.
type joiner struct {
	separator string // between members
	assign    string // between an object's key and its value
	inner     string // between the items of an array in the container; "" to write that as JSON
	escape    escaper
}

// joinerFor returns the joiner of a value that is not exploded.
func joinerFor(e openapi.Encoding, escape escaper) joiner {
	separator := escapeSeparator(e.Separator, escape)
	return joiner{separator: separator, assign: separator, inner: escapeSeparator(e.Inner, escape), escape: escape}
}

// escapeSeparator keeps a comma as it is, so that it differs from one in the data. A URL cannot hold the others.
func escapeSeparator(separator string, escape escaper) string {
	if separator == "," {
		return separator
	}
	return escape(separator)
}

// join leaves out nulls, which RFC 6570 counts as undefined.
func (j joiner) join(value *jsontree.Node) string {
	if !value.IsContainer() {
		return j.escape(asText(value))
	}
	var items []string
	for _, m := range value.Members() {
		if m.Value.Kind() == jsontree.Null {
			continue
		}
		text := j.item(m.Value)
		if value.Kind() == jsontree.Object {
			text = j.escape(m.Key) + j.assign + text
		}
		items = append(items, text)
	}
	return strings.Join(items, j.separator)
}

func (j joiner) item(value *jsontree.Node) string {
	if value.Kind() == jsontree.Array && j.inner != "" {
		return joiner{separator: j.inner, escape: j.escape}.join(value)
	}
	return j.escape(asText(value))
}

// explodedSeparator is what stands between the items of an exploded value in a path or header.
func explodedSeparator(e openapi.Encoding) string {
	switch e.Style {
	case openapi.StyleLabel:
		return "."
	case openapi.StyleMatrix:
		return ";"
	}
	return ","
}

// separators returns the characters at which a server splits a container that is written as one text.
func separators(e openapi.Encoding) string {
	switch {
	case e.Style == "" || e.Style == openapi.StyleDeepObject:
		return ""
	case e.Explode:
		return explodedSeparator(e) + "="
	}
	return e.Separator + e.Inner
}

// inline writes a value for a path or a header, in the simple, label or matrix style.
func inline(name string, value *jsontree.Node, e openapi.Encoding, escape escaper) string {
	if e.Style == "" {
		return escape(asMediaType(value, e.MediaType))
	}
	j := joinerFor(e, escape)
	if e.Explode {
		j.separator = explodedSeparator(e)
		j.assign = "="
	}
	switch {
	case e.Style == openapi.StyleLabel:
		return "." + j.join(value)
	case e.Style != openapi.StyleMatrix:
		return j.join(value)
	case e.Explode && value.Kind() == jsontree.Object:
		return ";" + j.join(value)
	}
	lead := ";" + escape(name) + "="
	if e.Explode {
		j.separator = lead
	}
	return lead + j.join(value)
}

// pair is a name and a value, both escaped for where they go.
type pair struct{ name, value string }

// pairWriter writes values in the form, cookie or deepObject style.
type pairWriter struct {
	encoding                openapi.Encoding
	escapeName, escapeValue escaper
}

// append adds the pairs that stand for a named value. Null has none.
func (w pairWriter) append(pairs []pair, name string, value *jsontree.Node) []pair {
	e := w.encoding
	switch {
	case value.Kind() == jsontree.Null:
		return pairs
	case e.Style == "":
		return append(pairs, pair{w.escapeName(name), w.escapeValue(asMediaType(value, e.MediaType))})
	case value.IsContainer() && e.Style == openapi.StyleDeepObject:
		return w.appendDeep(pairs, name, value)
	case value.IsContainer() && e.Explode:
		return w.appendExploded(pairs, name, value)
	}
	return append(pairs, pair{w.escapeName(name), joinerFor(e, w.escapeValue).join(value)})
}

// appendDeep names each member in brackets, as in filter[ids][0].
func (w pairWriter) appendDeep(pairs []pair, name string, container *jsontree.Node) []pair {
	name = strings.TrimSuffix(name, "[]")
	for i, m := range container.Members() {
		key := m.Key
		if container.Kind() == jsontree.Array {
			key = strconv.Itoa(i)
		}
		pairs = w.append(pairs, name+"["+key+"]", m.Value)
	}
	return pairs
}

// appendExploded gives each member a pair: an item under the array's name, and a field under its own.
func (w pairWriter) appendExploded(pairs []pair, name string, container *jsontree.Node) []pair {
	j := joinerFor(w.encoding, w.escapeValue)
	for _, m := range container.Members() {
		switch {
		case m.Value.Kind() == jsontree.Null:
			continue
		case container.Kind() == jsontree.Object && m.Value.Kind() == jsontree.Array:
			pairs = w.appendExploded(pairs, m.Key, m.Value)
		case m.Key == "":
			pairs = append(pairs, pair{w.escapeName(name), j.item(m.Value)})
		default:
			pairs = append(pairs, pair{w.escapeName(m.Key), j.item(m.Value)})
		}
	}
	return pairs
}

// pairList collects the pairs of a query, a form or a Cookie header. Those that a guard
// needs go first, because servers such as Express and PHP stop reading after 1,000.
type pairList struct{ first, rest []pair }

func (l *pairList) add(pairs []pair, goFirst bool) {
	if goFirst {
		l.first = append(l.first, pairs...)
	} else {
		l.rest = append(l.rest, pairs...)
	}
}

func (l *pairList) join(separator string) string {
	var out strings.Builder
	for i, p := range slices.Concat(l.first, l.rest) {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(p.name)
		out.WriteByte('=')
		out.WriteString(p.value)
	}
	return out.String()
}
