package search

import (
	"math"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// The usual number of words in each part of an entry. In a longer text, each word counts for less.
const (
	usualResource    = 2
	usualParents     = 4
	usualName        = 5
	usualSummary     = 6
	usualKeyword     = 4
	usualTags        = 3
	usualArguments   = 20
	usualDescription = 30
)

// These bound the work that one entry adds to a search.
const (
	mostTopics             = 24
	mostResourcesOfAcronym = 4
)

// builder makes a vocabulary from entries, one after another.
type builder struct {
	vocabulary *vocabulary
	// spellings saves folding a word each time that it is seen.
	spellings map[string]termID
	// entry is the position of the entry that is being read, and current holds the terms of its latest part.
	entry   int32
	current []termID
}

func newBuilder(entries []Entry) *builder {
	return &builder{
		vocabulary: &vocabulary{
			ids:       map[string]termID{},
			stems:     map[string][]termID{},
			nouns:     genericNouns(entries),
			compounds: map[string]bool{},
			acronyms:  map[string][][]termID{},
		},
		spellings: map[string]termID{},
	}
}

// genericNouns finds the generic words that name a collection, as "post" does in /posts.
func genericNouns(entries []Entry) map[string]bool {
	nouns := map[string]bool{}
	for _, entry := range entries {
		for segment := range strings.SplitSeq(clip(entry.Path, longestText), "/") {
			if isPlural(segment) && english().generic[singular(segment)] {
				nouns[singular(segment)] = true
			}
		}
	}
	return nouns
}

func (b *builder) add(position int, entry Entry) operation {
	b.entry = int32(position)
	name := split(entry.Name)
	summary := split(entry.headline())
	route := readRoute(entry.Path, name, summary)

	op := operation{
		action:       actionOf(entry.Method, route, name, summary),
		isDeprecated: entry.isDeprecated(),
		resource:     b.addNaming(route.resource, namingFrequency, usualResource),
		parents:      b.addNaming(route.parents, namingFrequency, usualParents),
		name:         b.addNaming(b.withoutVerb(name, 0, len(name)-1), namingFrequency, usualName),
		summary:      b.addNaming(b.withoutVerb(summary, 0), namingFrequency, usualSummary),
	}
	op.isBulk = isBulk(op.action, route)
	for _, keyword := range entry.Keywords {
		op.keywords = append(op.keywords, b.addNaming(split(keyword), namingFrequency, usualKeyword))
	}
	b.addNaming(split(strings.Join(entry.Tags, " ")), mentionFrequency, usualTags)
	b.addMention(strings.Join(slices.Concat(route.placeholders, entry.Arguments), " "), usualArguments)
	b.addMention(clip(entry.Description, longestText), usualDescription)

	b.addAcronym(op.resource)
	if len(route.resource) > 1 {
		b.vocabulary.compounds[joinedKey(route.resource)] = true
	}
	return op
}

// withoutVerb drops the "list" of "list_users" in an API that also has lists. It tries each position in turn.
func (b *builder) withoutVerb(text []string, positions ...int) []string {
	if len(text) < 2 {
		return text
	}
	for _, i := range positions {
		if b.vocabulary.nouns[singular(text[i])] {
			return slices.Concat(text[:i], text[i+1:])
		}
	}
	return text
}

// addNaming indexes words that name the entry, and returns those that say what it is about.
func (b *builder) addNaming(text []string, frequency, usualLength float32) []termID {
	b.current = b.current[:0]
	for _, word := range text {
		b.current = append(b.current, b.termFor(word))
	}
	b.postCurrent(frequency, usualLength)

	topics := make([]termID, 0, min(len(text), mostTopics))
	for _, id := range b.current {
		if id == noTerm {
			continue
		}
		t := &b.vocabulary.terms[id]
		t.isNaming = true
		if !t.isGeneric && len(topics) < mostTopics && !slices.Contains(topics, id) {
			topics = append(topics, id)
		}
	}
	return topics
}

// addMention indexes text that only speaks of the entry.
func (b *builder) addMention(text string, usualLength float32) {
	b.current = b.current[:0]
	if isEnglish(text) {
		// Descriptions are most of an index's text, and this way makes no copy of their words.
		for word := range words.AsWritten(text) {
			b.current = append(b.current, b.termFor(word))
		}
	} else {
		for _, word := range split(text) {
			b.current = append(b.current, b.termFor(word))
		}
	}
	b.postCurrent(mentionFrequency, usualLength)
}

// postCurrent adds BM25F's weighted, length-normalised frequency to each current term.
func (b *builder) postCurrent(frequency, usualLength float32) {
	relativeLength := max(1, float32(len(b.current))/usualLength)
	frequency /= 1 - lengthEffect + lengthEffect*relativeLength
	for _, id := range b.current {
		if id == noTerm {
			continue
		}
		t := &b.vocabulary.terms[id]
		last := len(t.postings) - 1
		if last >= 0 && t.postings[last].entry == b.entry {
			t.postings[last].strength += frequency
		} else {
			t.postings = append(t.postings, posting{b.entry, frequency})
		}
	}
}

// addAcronym lets "lb" find "load balancers".
func (b *builder) addAcronym(resource []termID) {
	if len(resource) < 2 {
		return
	}
	var initials string
	for _, id := range resource {
		initials += b.vocabulary.terms[id].text[:1]
	}
	acronym := singular(initials) // A query's words are looked up in the singular.
	known := b.vocabulary.acronyms[acronym]
	isKnown := slices.ContainsFunc(known, func(other []termID) bool { return slices.Equal(other, resource) })
	if !isKnown && len(known) < mostResourcesOfAcronym {
		b.vocabulary.acronyms[acronym] = append(known, resource)
	}
}

// termFor returns the term of a word in any letter case, and makes one for a new word.
func (b *builder) termFor(spelling string) termID {
	id, isKnown := b.spellings[spelling]
	if !isKnown {
		id = b.termForWord(strings.ToLower(spelling))
		b.spellings[spelling] = id
	}
	return id
}

func (b *builder) termForWord(word string) termID {
	if english().filler[word] || len(word) > longestWord {
		return noTerm
	}
	v := b.vocabulary
	text := singular(word)
	id, isKnown := v.ids[text]
	if !isKnown {
		id = termID(len(v.terms))
		v.ids[text] = id
		v.terms = append(v.terms, term{text: text, isGeneric: v.isGeneric(text)})
	}
	return id
}

// finish works out what depends on all the entries.
func (b *builder) finish(entries int) *vocabulary {
	v := b.vocabulary
	inverseFrequency := func(holders float32) float64 {
		return math.Log(1 + float64(entries)/float64(holders+rarityDamping))
	}
	for id := range v.terms {
		t := &v.terms[id]
		// An entry counts by its strength, so a passing mention makes a word less common than a title does.
		var holders float32
		for i := range t.postings {
			p := &t.postings[i]
			p.strength /= p.strength + saturation
			holders += p.strength
		}
		t.rarity = float32(inverseFrequency(holders) / inverseFrequency(0))
		root := stem(t.text)
		v.stems[root] = append(v.stems[root], termID(id))
	}
	return v
}
