package search

import (
	"slices"
	"strings"
)

// mostQueryWords bounds the work for a query.
const mostQueryWords = 40

// query is what a search text asks for.
type query struct {
	concepts    []concept
	intent      intent
	isAboutMany bool
}

// concept is one word of a query that carries meaning, with the terms that it may stand for.
type concept struct {
	readings []reading
	weight   float32
	// isContext is true for a word after the object, such as "issue" in "add a label to an issue".
	isContext bool
}

func (v *vocabulary) parse(text string) query {
	said := v.queryWords(text)
	readings := v.readingsByWord(said)
	namesAThing := func(i int) bool { return len(readings[i]) > 0 && !v.isGeneric(singular(said[i])) }
	s := readSentence(said, namesAThing)
	if s.verb != nowhere {
		readings[s.verb] = append(readings[s.verb], v.readingsWithParticle(said, s.verb)...)
	}

	q := query{intent: s.intent, isAboutMany: s.isAboutMany}
	for i, word := range said {
		if len(readings[i]) == 0 {
			continue
		}
		// In an API that has lists, the verb of "list users" must not find them.
		if i == s.verb && s.object != nowhere && v.nouns[word] {
			continue
		}
		c := concept{readings: readings[i], weight: 1, isContext: i > s.object && i != s.verb}
		if c.isContext || v.isGeneric(singular(word)) {
			c.weight = sideWordWeight
		}
		q.concepts = append(q.concepts, c)
	}
	return q
}

// queryWords returns the words of a query that count, with their spelling corrected.
func (v *vocabulary) queryWords(text string) []string {
	// "Like" is a verb of its own, except in "I would like to".
	text = strings.ReplaceAll(clip(text, longestText), "d like ", "d ")
	said := slices.DeleteFunc(split(text), func(word string) bool { return len(word) > longestWord })
	said = said[:min(len(said), mostQueryWords)]
	for i, word := range said {
		said[i] = v.respell(word)
	}
	return said
}

// readingsWithParticle reads the verb of "turn the alarm off" as "turn off".
func (v *vocabulary) readingsWithParticle(said []string, verb int) []reading {
	particle := particleAfter(said, verb)
	if particle == "" || said[verb+1] == particle {
		return nil // A particle next to its verb has been read as a phrase already.
	}
	return v.readings([]string{said[verb], particle})
}

// readingsByWord gives each word its own readings, and those of the phrases that it is in.
func (v *vocabulary) readingsByWord(said []string) [][]reading {
	l := english()
	readings := make([][]reading, len(said))
	for start := range said {
		for end := start + 1; end <= min(start+longestPhrase, len(said)); end++ {
			phrase := said[start:end]
			if l.filler[phrase[0]] {
				if l.synonyms[joinedKey(phrase)] == nil {
					continue // "A user" and "an other" spell no compound.
				}
				readings[start] = nil // "Who am I" is one idiom, whatever "who" means alone.
			}
			found := v.readings(phrase)
			for i := start; i < end; i++ {
				if i == start || !l.filler[said[i]] {
					readings[i] = append(readings[i], found...)
				}
			}
		}
	}
	return readings
}
