package request

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/openapi"
)

// pair is a name and a value, both escaped for where they go.
type pair struct{ name, value string }

// escaper percent-encodes text for one part of a request.
type escaper func(string) string

// keeping returns an escaper that spares the unreserved characters and these.
func keeping(spared string) escaper {
	isKept := func(c byte) bool {
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0 || strings.IndexByte(spared, c) >= 0
	}
	return func(text string) string {
		const hex = "0123456789ABCDEF"
		out := make([]byte, 0, len(text))
		for i := range len(text) {
			if c := text[i]; isKept(c) {
				out = append(out, c)
			} else {
				out = append(out, '%', hex[c>>4], hex[c&15])
			}
		}
		return string(out)
	}
}

func verbatim(text string) string { return text }

// scalar returns a value as text: a number in plain digits, and a nested container as JSON.
func scalar(value *jsontree.Node) string {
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
	if openapi.IsJSON(mediaType) {
		return value.String()
	}
	return scalar(value)
}

// joined writes a value as one text, with assign between an object's keys and values. Nulls are undefined, and left out.
func joined(value *jsontree.Node, separator, assign string, e openapi.Encoding, escape escaper) string {
	if !value.IsContainer() {
		return escape(scalar(value))
	}
	var items []string
	for _, m := range value.Members() {
		text := escape(scalar(m.Value))
		if m.Value.Kind() == jsontree.Array && e.Inner != "" {
			text = joined(m.Value, separatorIn(e.Inner, escape), assign, openapi.Encoding{}, escape)
		}
		if value.Kind() == jsontree.Object {
			text = escape(m.Key) + assign + text
		}
		if m.Value.Kind() != jsontree.Null {
			items = append(items, text)
		}
	}
	return strings.Join(items, separator)
}

// separatorIn keeps a comma as it is, so that it differs from one in the data. A URL cannot hold the others.
func separatorIn(separator string, escape escaper) string {
	if separator == "," {
		return separator
	}
	return escape(separator)
}

// delimiter is what stands between the items of an exploded value in a path or header.
func delimiter(e openapi.Encoding) string {
	switch e.Style {
	case "label":
		return "."
	case "matrix":
		return ";"
	}
	return ","
}

// inline writes a value in the simple, label or matrix style.
func inline(name string, value *jsontree.Node, e openapi.Encoding, escape escaper) string {
	if e.Style == "" {
		return escape(asMediaType(value, e.MediaType))
	}
	separator, assign, lead := separatorIn(e.Separator, escape), separatorIn(e.Separator, escape), ""
	if e.Explode {
		separator, assign = delimiter(e), "="
	}
	switch {
	case e.Style == "label":
		lead = "."
	case e.Style == "matrix" && e.Explode && value.Kind() == jsontree.Object:
		lead = ";"
	case e.Style == "matrix":
		if lead = ";" + escape(name) + "="; e.Explode {
			separator = lead
		}
	}
	return lead + joined(value, separator, assign, e, escape)
}

// pairs writes a value in the form, cookie or deepObject style.
func pairs(name string, value *jsontree.Node, e openapi.Encoding, escapeName, escape escaper) []pair {
	switch {
	case value.Kind() == jsontree.Null:
		return nil
	case e.Style == "":
		return []pair{{escapeName(name), escape(asMediaType(value, e.MediaType))}}
	case !value.IsContainer() || !e.Explode && e.Style != "deepObject":
		separator := separatorIn(e.Separator, escape)
		return []pair{{escapeName(name), joined(value, separator, separator, e, escape)}}
	}
	var all []pair
	for i, m := range value.Members() {
		switch {
		case e.Style == "deepObject":
			if value.Kind() == jsontree.Array {
				m.Key = strconv.Itoa(i)
			}
			all = append(all, pairs(strings.TrimSuffix(name, "[]")+"["+m.Key+"]", m.Value, e, escapeName, escape)...)
		case value.Kind() == jsontree.Object && m.Value.Kind() == jsontree.Array:
			all = append(all, pairs(m.Key, m.Value, e, escapeName, escape)...)
		case m.Value.Kind() == jsontree.Array && e.Inner != "":
			all = append(all, pair{escapeName(name), joined(m.Value, separatorIn(e.Inner, escape), "", openapi.Encoding{}, escape)})
		case m.Value.Kind() != jsontree.Null:
			all = append(all, pair{escapeName(cmp.Or(m.Key, name)), escape(scalar(m.Value))})
		}
	}
	return all
}

func joinPairs(all []pair, separator string) string {
	var out strings.Builder
	for i, p := range all {
		if i > 0 {
			out.WriteString(separator)
		}
		out.WriteString(p.name)
		out.WriteByte('=')
		out.WriteString(p.value)
	}
	return out.String()
}
