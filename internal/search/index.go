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
	collection := make([]string, len(entries))
	for i, entry := range entries {
		for _, prefix := range collections(entry.Path) {
			collection[i] = prefix
			family[prefix]++
			if segment := prefix[strings.LastIndexByte(prefix, '/')+1:]; isPlural(segment) && english().generic[singular(segment)] {
				b.nouns[singular(segment)] = true
			}
		}
	}
	for i, entry := range entries {
		op := b.add(i, entry)
		// A resource with many routes under it is one that people ask for.
		if collection[i] != "" {
			op.prior = familyWeight * float32(math.Log(float64(family[collection[i]])))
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
	// latest holds the words of the field that is being read.
	latest []termID
}

func newBuilder() *builder {
	return &builder{
		vocabulary: vocabulary{ids: map[string]termID{}, stems: map[string][]termID{}, initials: map[string][][]termID{}, compounds: map[string]bool{}, nouns: map[string]bool{}},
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
		name:     b.field(i, b.withoutVerb(name, 0, len(name)-1), field{nameFrequency, 5}),
		summary:  b.field(i, b.withoutVerb(summary, 0), field{summaryFrequency, 6}),
	}
	op.bulk = isBulk(op.action, route)
	b.abbreviate(op.resource)
	if len(route.resource) > 1 {
		b.compounds[joinedKey(route.resource)] = true
	}
	for _, keyword := range entry.Keywords {
		op.keywords = append(op.keywords, b.field(i, words.Split(keyword), field{keywordFrequency, 4}))
	}
	b.field(i, words.Split(strings.Join(entry.Tags, " ")), field{tagFrequency, 3})
	b.mention(i, strings.Join(slices.Concat(route.placeholders, entry.Arguments), " "), field{argumentFrequency, 20})
	b.mention(i, clip(entry.Description, longestText), field{descriptionFrequency, 30})
	return op
}

// mention posts text that only speaks of the entry.
func (b *builder) mention(entry int, text string, kind field) {
	b.latest = b.latest[:0]
	for word := range words.AsWritten(text) {
		b.latest = append(b.latest, b.intern(word))
	}
	b.post(entry, kind)
}

// withoutVerb drops the "list" of "list_users" in an API that also has lists.
func (b *builder) withoutVerb(text []string, positions ...int) []string {
	for _, i := range positions {
		if len(text) > 1 && b.nouns[singular(text[i])] {
			return slices.Concat(text[:i], text[i+1:])
		}
	}
	return text
}

// field posts words that name the entry, and returns those that say what it is about.
func (b *builder) field(entry int, text []string, kind field) []termID {
	b.latest = b.latest[:0]
	for _, word := range text {
		b.latest = append(b.latest, b.intern(word))
	}
	b.post(entry, kind)
	topics := make([]termID, 0, min(len(text), mostTopics))
	for _, id := range b.latest {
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
	initials = singular(initials) // As a query's word will be.
	known := b.initials[initials]
	if len(known) < mostExpansions && !slices.ContainsFunc(known, func(other []termID) bool { return slices.Equal(other, terms) }) {
		b.initials[initials] = append(known, terms)
	}
}

// post adds BM25F's weighted, length-normalised frequencies for the latest field.
func (b *builder) post(entry int, kind field) {
	frequency := kind.frequency / (1 - lengthEffect + lengthEffect*max(1, float32(len(b.latest))/kind.usualLength))
	for _, id := range b.latest {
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

func (b *builder) intern(spelling string) termID {
	id, seen := b.spellings[spelling]
	if seen {
		return id
	}
	word := strings.ToLower(spelling)
	text := singular(word)
	if id, seen = b.ids[text]; english().filler[word] || len(word) > longestWord {
		id = noTerm
	} else if !seen {
		id = termID(len(b.terms))
		b.ids[text] = id
		b.terms = append(b.terms, term{text: text, generic: b.isGeneric(text)})
	}
	b.spellings[spelling] = id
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
