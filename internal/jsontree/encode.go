package jsontree

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Append appends the value as compact JSON.
func (n *Node) Append(dst []byte) []byte {
	switch {
	case n == nil:
		return append(dst, "null"...)
	case n.kind == String && !n.isQuoted:
		return AppendQuote(dst, n.text)
	case !n.IsContainer():
		return append(dst, n.text...)
	case n.isUnopened() && n.source.isCompact:
		return append(dst, n.text...) // Nobody can have changed it.
	case n.isUnopened() && !n.source.lastWins:
		return appendWithoutSpace(dst, n.text)
	}
	brackets := n.kind.Brackets()
	dst = append(dst, brackets[0])
	for i, m := range n.Members() {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.kind == Object {
			dst = AppendQuote(dst, m.Key)
			dst = append(dst, ':')
		}
		dst = m.Value.Append(dst)
	}
	return append(dst, brackets[1])
}

// appendWithoutSpace appends valid JSON without the space between its tokens.
func appendWithoutSpace(dst []byte, text string) []byte {
	dst = slices.Grow(dst, len(text))
	copied := 0
	for i := 0; i < len(text); {
		switch {
		case text[i] == '"':
			i = stringEnd(text, i)
		case text[i] <= ' ':
			dst = append(dst, text[copied:i]...)
			i = skipSpace(text, i)
			copied = i
		default:
			i++
		}
	}
	return append(dst, text[copied:]...)
}

// Brackets returns the two characters that enclose a container of this kind.
func (k Kind) Brackets() string {
	if k == Array {
		return "[]"
	}
	return "{}"
}

// AppendQuote appends s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// String returns the value as compact JSON.
func (n *Node) String() string { return asString(n.Append(nil)) }

// WithFewestEscapes returns a copy whose keys and strings have only the escapes that JSON needs.
// [Node.Append] keeps them as they were written, so "\u0061" would not read as "a".
func (n *Node) WithFewestEscapes() *Node {
	if n == nil {
		return nil
	}
	text := jsontext.Value(n.Append(nil))
	_ = text.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // Append writes valid JSON.
	return ParseValid(text, MaxDepth)
}

// MarshalJSON returns the value as compact JSON.
func (n *Node) MarshalJSON() ([]byte, error) { return n.Append(nil), nil }

// Any returns the value as encoding/json would decode it, with json.Number for numbers.
func (n *Node) Any() any {
	switch n.Kind() {
	case Bool:
		return n.IsTrue()
	case Number:
		return json.Number(n.text)
	case String:
		return n.Text()
	case Array:
		items := make([]any, len(n.Members()))
		for i, m := range n.Members() {
			items[i] = m.Value.Any()
		}
		return items
	case Object:
		fields := make(map[string]any, len(n.Members()))
		for _, m := range n.Members() {
			fields[m.Key] = m.Value.Any()
		}
		return fields
	}
	return nil
}

// Canonical returns a text that two values share exactly when JSON Schema calls them equal.
func (n *Node) Canonical() string { return string(n.appendCanonical(nil)) }

func (n *Node) appendCanonical(dst []byte) []byte {
	switch n.Kind() {
	case Number:
		return n.Decimal().appendCanonical(dst)
	case String:
		return AppendQuote(dst, n.Text())
	case Array, Object:
		members := slices.Clone(n.Members())
		slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
		dst = append(dst, n.kind.Brackets()[0])
		for _, m := range members {
			dst = AppendQuote(dst, m.Key)
			dst = m.Value.appendCanonical(dst)
			dst = append(dst, ',')
		}
		return append(dst, n.kind.Brackets()[1])
	}
	return n.Append(dst)
}

// Equal reports whether two values are equal, whatever their key order and number spelling.
func Equal(a, b *Node) bool {
	switch {
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == Number:
		return a.Decimal().Compare(b.Decimal()) == 0
	case a.IsContainer():
		return len(a.Members()) == len(b.Members()) && a.Canonical() == b.Canonical()
	}
	return a.Text() == b.Text()
}
