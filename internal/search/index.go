// Package search ranks an API's operations for a query in everyday words.
//
// BM25F finds the operations that mention the query's words, their synonyms or
// their likely spellings. The shape of each route then orders them: whether it
// does what the query's verb asks, and how much of it the query left unsaid.
// It knows general English and software terms, and nothing of any one API.
package search

import (
	"math"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Entry is one operation.
type Entry struct {
	// Name is the operationId in snake_case. Description is plain text.
	Name, Method, Path, Summary, Description string
	// Keywords are the profile's own and weigh most. Arguments are top-level names.
	Tags, Keywords, Arguments []string
	Deprecated                bool
}

// Index is immutable, and safe for concurrent use.
type Index struct {
	vocabulary
	operations []operation
	// exact lists the entries under each exactKey of a name or route.
	exact map[string][]label
}

// label is an entry's name, or its method and path.
type label struct {
	entry int
	text  string
}

// operation is what ranking needs of an entry.
type operation struct {
	action action
	// bulk is true for a change to a whole collection.
	bulk bool
	// resource holds the words of the last literal segment; parents, of the others.
	resource, parents []termID
	name, summary     []termID
	keywords          [][]termID
	// prior is the part of the score that no query changes.
	prior float32
}

// NewIndex indexes entries. [Index.Search] returns positions in this slice.
func NewIndex(entries []Entry) *Index {
	x := &Index{operations: make([]operation, len(entries)), exact: make(map[string][]label, 2*len(entries))}
	b := newBuilder()
	family := map[string]int{}
	for _, entry := range entries {
		for _, prefix := range collections(entry.Path) {
			family[prefix]++
		}
	}
	for i, entry := range entries {
		op := b.add(i, entry)
		// A resource with many routes under it is one that people ask for.
		if prefixes := collections(entry.Path); len(prefixes) > 0 {
			op.prior = familyWeight * float32(math.Log(float64(family[prefixes[len(prefixes)-1]])))
		}
		if entry.Deprecated || strings.Contains(strings.ToLower(clip(entry.Description, longestHeadline)), "deprecated:") {
			op.prior -= deprecatedPenalty
		}
		x.operations[i] = op
		for _, text := range []string{entry.Name, entry.Method + " " + entry.Path} {
			if key := exactKey(text); key != "" {
				x.exact[key] = append(x.exact[key], label{i, text})
			}
		}
	}
	x.vocabulary = b.finish(len(entries))
	return x
}

// builder turns entries into postings, one after another.
type builder struct {
	vocabulary
	// spellings saves folding a word each time that it is seen.
	spellings map[string]termID
}

func newBuilder() *builder {
	return &builder{
		vocabulary: vocabulary{ids: map[string]termID{}, stems: map[string][]termID{}, initials: map[string][][]termID{}},
		spellings:  map[string]termID{},
	}
}

func (b *builder) add(i int, entry Entry) operation {
	name := words.Split(entry.Name)
	summary := words.Split(headline(entry))
	route := readRoute(entry.Path, name, summary)
	op := operation{
		action:   actionOf(entry.Method, route, name, summary),
		resource: b.field(i, route.resource, field{resourceFrequency, 2}),
		parents:  b.field(i, route.parents, field{parentFrequency, 4}),
		name:     b.field(i, name, field{nameFrequency, 5}),
		summary:  b.field(i, summary, field{summaryFrequency, 6}),
	}
	op.bulk = (op.action == updates || op.action == deletes) && route.isCollection()
	b.abbreviate(op.resource)
	for _, keyword := range entry.Keywords {
		op.keywords = append(op.keywords, b.field(i, words.Split(keyword), field{keywordFrequency, 4}))
	}
	b.field(i, words.Split(strings.Join(entry.Tags, " ")), field{tagFrequency, 3})
	b.post(i, append(route.placeholders, words.Split(strings.Join(entry.Arguments, " "))...), field{argumentFrequency, 20})
	b.post(i, words.Split(clip(entry.Description, longestText)), field{descriptionFrequency, 30})
	return op
}

// field posts words that name the entry, and returns those that say what it is about.
func (b *builder) field(entry int, text []string, kind field) []termID {
	b.post(entry, text, kind)
	var topics []termID
	for _, word := range text {
		id := b.intern(word)
		if id == noTerm {
			continue
		}
		t := &b.terms[id]
		t.names = true
		if !t.generic && len(topics) < mostTopics && !slices.Contains(topics, id) {
			topics = append(topics, id)
		}
	}
	return topics
}

// abbreviate lets "lb" find "load balancers".
func (b *builder) abbreviate(terms []termID) {
	if len(terms) < 2 {
		return
	}
	var initials string
	for _, id := range terms {
		initials += b.terms[id].text[:1]
	}
	known := b.initials[initials]
	if len(known) < mostExpansions && !slices.ContainsFunc(known, func(other []termID) bool { return slices.Equal(other, terms) }) {
		b.initials[initials] = append(known, terms)
	}
}

// post adds BM25F's weighted, length-normalised frequencies.
func (b *builder) post(entry int, text []string, kind field) {
	frequency := kind.frequency / (1 - lengthEffect + lengthEffect*max(1, float32(len(text))/kind.usualLength))
	for _, word := range text {
		id := b.intern(word)
		if id == noTerm {
			continue
		}
		t := &b.terms[id]
		if last := len(t.postings) - 1; last >= 0 && t.postings[last].entry == int32(entry) {
			t.postings[last].strength += frequency
		} else {
			t.postings = append(t.postings, posting{int32(entry), frequency})
		}
	}
}

func (b *builder) intern(word string) termID {
	id, seen := b.spellings[word]
	if seen {
		return id
	}
	text := singular(word)
	if id, seen = b.ids[text]; english().filler[word] || len(word) > longestWord {
		id = noTerm
	} else if !seen {
		id = termID(len(b.terms))
		b.ids[text] = id
		b.terms = append(b.terms, term{text: text, generic: english().isGeneric(text)})
	}
	b.spellings[word] = id
	return id
}

func (b *builder) finish(entries int) vocabulary {
	for id := range b.terms {
		t := &b.terms[id]
		// A passing mention makes a word less common than a title does.
		var spread float32
		for i := range t.postings {
			p := &t.postings[i]
			p.strength /= p.strength + saturation
			spread += p.strength
		}
		t.rarity = float32(math.Log(1+float64(entries)/float64(spread+rarityDamping)) / math.Log(1+float64(entries)/rarityDamping))
		root := stem(t.text)
		b.stems[root] = append(b.stems[root], termID(id))
	}
	return b.vocabulary
}
