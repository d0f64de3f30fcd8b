package signature

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/paging"
	"github.com/toolgate-mcp/toolgate/internal/words"
)

// A rank says how late a field or note is taken. A nested field's rank is added to its parent's.
const (
	rankVital    = 0
	rankPlain    = 2
	rankDetailed = 3
	rankObscure  = 5
	rankNoise    = 12

	// rankNested is added below an object of many fields. An object of a few, such as
	// {total, items}, is only a wrapper, and what it holds is what the caller came for.
	rankNested      = 3
	rankWrapped     = 1
	fieldsOfWrapper = 6

	// mostBriefRank keeps noise and deep parts out of a brief signature, even where there is room.
	mostBriefRank = 5
	anyRank       = 100
)

// rank returns the field's rank, given that of its parent.
func (f *field) rank(parentRank int) int {
	own := f.ownRank()
	switch {
	case f.parent == nil:
		return own
	case f.isRequired && !f.reader.isReply:
		return parentRank // Its parent cannot be given without it.
	case f.parent.siblings <= fieldsOfWrapper:
		return min(parentRank, rankWrapped*f.parent.depth()) + own
	case f.reader.isReply && isLabel(f.name):
		return parentRank // A reference to another thing is of little use without it.
	}
	return parentRank + rankNested + own
}

// depth counts the objects that the field is in.
func (f *field) depth() int {
	depth := 0
	for ; f != nil; f = f.parent {
		depth++
	}
	return depth
}

// ownRank judges a field by its name. APIs give their main fields the shortest names.
func (f *field) ownRank() int {
	name := words.Split(f.name)
	switch {
	case f.isRequired && !f.reader.isReply, f.reader.isAsked(name):
		return rankVital
	case f.isNoise(name):
		return rankNoise
	case isLabel(f.name), isIdentity(f.name):
		return rankVital
	case len(name) == 1:
		return rankPlain
	case f.reader.isReply && isSetting(name):
		return rankObscure
	case len(name) == 2, !f.reader.isReply:
		return rankDetailed
	}
	return rankObscure
}

// isNoise finds what a script seldom wants: deprecated fields, and a reply's links.
func (f *field) isNoise(name []string) bool {
	shape := f.schema.Shape()
	if shape.Deprecated || strings.HasPrefix(shape.Description.Text(), "Deprecated") {
		return true
	}
	if !f.reader.isReply || len(name) == 0 {
		return false
	}
	switch name[len(name)-1] {
	case "url", "urls", "uri", "href", "link", "links", "self", "etag":
		leadsToNextPage := paging.Part(f.name, jsontree.NewString("")) != nil
		return !leadsToNextPage
	}
	return false
}

// isLabel reports whether a field holds what people call a thing.
func isLabel(name string) bool {
	switch words.Fold(name) {
	case "name", "login", "username", "title":
		return true
	}
	return false
}

// isIdentity reports whether a field says which thing this is, or how it stands.
func isIdentity(name string) bool {
	switch words.Fold(name) {
	case "id", "uid", "uuid", "sha", "number", "key", "state", "status":
		return true
	}
	return false
}

// isSetting reports whether a name is that of a switch, such as has_wiki. A thing may have dozens.
func isSetting(name []string) bool {
	return len(name) > 0 && slices.Contains([]string{"has", "allow", "can", "enable"}, name[0])
}

// isTypeImplied reports whether a reader would guess the field's type, so that it need not be written.
func (f *field) isTypeImplied(written string) bool {
	if f.reader.isFull {
		return false
	}
	name := words.Split(f.name)
	if len(name) == 0 {
		return written == "string"
	}
	last := name[len(name)-1]
	switch written {
	case "string", anyType:
		return true
	case "number":
		// In a reply only a plural misleads: "comments" could be a list.
		return isNumberWord(last) || f.reader.isReply && !strings.HasSuffix(last, "s")
	case "boolean":
		return f.reader.isReply || name[0] == "is" || name[0] == "has"
	}
	return false
}

func isNumberWord(word string) bool {
	switch word {
	case "number", "index", "count", "size", "page", "limit", "offset":
		return true
	}
	return false
}

// wordForm is the same for a word and its regular plural.
func wordForm(word string) string { return strings.TrimSuffix(word, "s") }

// askedWords returns the word forms of a query.
func askedWords(query string) map[string]bool {
	const longestQuery = 400
	asked := map[string]bool{}
	for _, word := range words.Split(query[:min(len(query), longestQuery)]) {
		asked[wordForm(word)] = true
	}
	return asked
}

// isAsked reports whether the query holds every word of a name.
func (r *reader) isAsked(name []string) bool {
	for _, word := range name {
		if !r.asked[wordForm(word)] {
			return false
		}
	}
	return len(name) > 0
}

// repeatsName reports whether a text has no word of substance that a name lacks.
func repeatsName(text, name string) bool {
	inName := askedWords(name)
	for _, word := range words.Split(text) {
		switch word {
		case "a", "an", "the", "s", "of", "for", "in", "on", "to", "from", "all":
			continue
		}
		if !inName[wordForm(word)] {
			return false
		}
	}
	return true
}
