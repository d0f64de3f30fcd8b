package result

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
)

const (
	maxSearchTerms = 20
	maxSearchBytes = 1000
	// maxLine is the longest line that is shown whole. Of a longer one, excerptMargin is shown around each match.
	maxLine       = 1000
	excerptMargin = 200
)

// terms are the alternatives of a search, in lower case.
type terms []string

func parseSearch(search string) (terms, error) {
	found := strings.FieldsFunc(strings.ToLower(search), func(r rune) bool { return r == '|' })
	if len(found) == 0 {
		found = []string{search}
	}
	if len(found) > maxSearchTerms || len(search) > maxSearchBytes {
		return nil, errors.New("search: it is too long; give a few words, with | between alternatives")
	}
	return found, nil
}

// index returns where a text in lower case first holds one of the terms, or -1.
func (t terms) index(lowered string) int {
	first := -1
	for _, term := range t {
		at := strings.Index(lowered, term)
		if at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

func (t terms) match(text string) bool { return t.index(strings.ToLower(text)) >= 0 }

// matchValue looks at a value's JSON, and at its strings as they read without their escapes.
func (t terms) matchValue(value *jsontree.Node) bool {
	if t.match(value.Source()) {
		return true
	}
	if !strings.Contains(value.Source(), `\`) {
		return false
	}
	matchesMember := func(m jsontree.Member) bool { return t.matchValue(m.Value) }
	return t.match(value.Text()) || slices.ContainsFunc(value.Members(), matchesMember)
}

// search reduces the view to what holds the text: the items of a list, or else lines with their places.
func (v *view) search(r Reading, noise []string) error {
	t, err := parseSearch(r.Search)
	if err != nil {
		return err
	}
	// The lines that match, and a copy in lower case, may each be as large as the data.
	if err := r.Lease.Charge(2 * int64(len(v.content.data))); err != nil {
		return err
	}
	found := matches{terms: t, noise: noise}
	if !v.content.isJSON {
		found.addLines("", string(v.content.data))
		v.showLines(found)
		return nil
	}
	tree, err := v.open(r)
	if err != nil {
		return err
	}
	// An array that is only a small part of the reply is not what the reply is about.
	list, err := paging.FindList(tree)
	if err == nil && 2*len(list.Source()) >= len(v.content.data) {
		count := len(list.Items())
		list.DeleteFunc(func(item jsontree.Member) bool { return !t.matchValue(item.Value) })
		v.become(tree)
		v.noteMatches(len(list.Items()), fmt.Sprintf("of %d items", count))
		return nil
	}
	found.addValue("$", tree)
	v.showLines(found)
	return nil
}

func (v *view) showLines(found matches) {
	v.content = content{data: bytes.TrimSuffix(found.out, []byte("\n"))}
	v.noteMatches(found.count, fmt.Sprintf("of %d lines", found.searched))
	if found.isShortened {
		v.notes = append(v.notes, "Long lines are shortened with ….")
	}
}

func (v *view) noteMatches(count int, among string) {
	note := fmt.Sprintf("The search matches %d %s.", count, among)
	if count == 0 {
		note += " It takes plain text in any letter case, with | between alternatives."
	}
	v.notes = append(v.notes, note)
}

// matches collects the lines that hold a search's text, each after its place, as grep does.
type matches struct {
	terms terms
	noise []string

	out             []byte
	count, searched int
	isShortened     bool
}

func (m *matches) addValue(place string, value *jsontree.Node) {
	if !value.IsContainer() {
		m.addScalar(place, value.Text())
		return
	}
	for i, member := range value.Members() {
		switch {
		case value.Kind() == jsontree.Array:
			m.addValue(place+"["+strconv.Itoa(i)+"]", member.Value)
		case slices.Contains(m.noise, member.Key):
		case m.terms.match(member.Key) && !member.Value.IsContainer():
			m.searched++
			m.add(placeOfField(place, member.Key), member.Value.Source())
		default:
			m.addValue(placeOfField(place, member.Key), decodedField(value, member))
		}
	}
}

// decodedField returns a field's value, or the text in it if its object says that it is a file in base64.
func decodedField(object *jsontree.Node, m jsontree.Member) *jsontree.Node {
	if m.Key != "content" || object.Get("encoding").Text() != "base64" {
		return m.Value
	}
	text, err := base64.StdEncoding.DecodeString(m.Value.Text())
	if err != nil || len(text) == 0 || !utf8.Valid(text) {
		return m.Value
	}
	return jsontree.NewString(string(text))
}

func placeOfField(place, key string) string {
	if len(place) > maxLine {
		return place // long keys, repeated on every line, could outgrow the reply
	}
	if isPlainKey(key) {
		return place + "." + key
	}
	return place + "[" + string(jsontree.AppendQuote(nil, clipKey(key))) + "]"
}

func (m *matches) addScalar(place, text string) {
	if strings.Contains(text, "\n") {
		m.addLines(place+":", text)
		return
	}
	m.searched++
	if m.terms.match(text) {
		m.add(place, text)
	}
}

func (m *matches) addLines(place, text string) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		m.searched++
		if m.terms.match(line) {
			m.add(place+strconv.Itoa(number), strings.TrimRight(line, "\r\n"))
		}
	}
}

func (m *matches) add(place, line string) {
	if len(line) > maxLine {
		line = m.excerpts(line)
		m.isShortened = true
	}
	m.count++
	m.out = fmt.Appendf(m.out, "%s: %s\n", place, line)
}

// excerpts returns the parts of a long line around its matches.
func (m *matches) excerpts(line string) string {
	const window = 2 * excerptMargin
	var out strings.Builder
	shownTo := 0
	// Windows overlap by the longest search, so that no match falls between two.
	for start := 0; start < len(line); start += window {
		at := m.terms.index(strings.ToLower(line[start:min(start+window+maxSearchBytes, len(line))]))
		if at < 0 || at >= window {
			continue
		}
		from := max(start+at-excerptMargin, shownTo)
		if from > shownTo {
			out.WriteString("…")
		}
		shownTo = min(start+window+excerptMargin, len(line))
		out.WriteString(line[min(from, shownTo):shownTo])
	}
	if shownTo == 0 { // it was the key that matched
		shownTo = window
		out.WriteString(line[:shownTo])
	}
	if shownTo < len(line) {
		out.WriteString("…")
	}
	return strings.ToValidUTF8(out.String(), "")
}
