package search

import (
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// mostQueryWords bounds the work for a query.
const mostQueryWords = 40

// query is a request, understood.
type query struct {
	concepts []concept
	intent   intent
	many     bool
}

// role is the part that a word plays in a query.
type role int

const (
	modifierRole role = iota
	verbRole
	objectRole
	// contextRole follows the object: "issue" in "add a label to an issue".
	contextRole
	roles
)

// concept is one word of a query that carries meaning.
type concept struct {
	readings []reading
	role     role
	weight   float32
	exists   bool
}

func (v *vocabulary) parse(text string) query {
	// "Like" is a verb of its own, except in "I would like to".
	said := words.Split(strings.ReplaceAll(clip(text, longestText), "d like ", "d "))
	said = slices.DeleteFunc(said, func(word string) bool { return len(word) > longestWord })
	said = said[:min(len(said), mostQueryWords)]
	for i, word := range said {
		said[i] = v.respell(word)
	}
	readings := v.readingsByWord(said)
	s := readSentence(said, func(i int) bool { return len(readings[i]) > 0 && !v.isGeneric(singular(said[i])) })
	if s.verb >= 0 {
		if particle := particleAfter(said, s.verb); particle != "" && said[s.verb+1] != particle {
			readings[s.verb] = append(readings[s.verb], v.readings([]string{said[s.verb], particle})...)
		}
	}
	q := query{intent: s.intent, many: s.many}
	for i, word := range said {
		c := concept{readings: readings[i], weight: modifierWeight, exists: exists(said, i)}
		switch {
		case len(c.readings) == 0, i == s.verb && v.nouns[word] && s.object >= 0:
			continue
		case i == s.verb:
			c.role, c.weight = verbRole, verbWeight
		case i == s.object:
			c.role, c.weight = objectRole, 1
		case i > s.object:
			c.role, c.weight = contextRole, contextWeight
		}
		if v.isGeneric(singular(word)) {
			// That a description says "show" is chance.
			c.readings = slices.DeleteFunc(c.readings, func(r reading) bool { return !v.terms[r.terms[0]].names })
			c.weight = genericWeight
		} else if english().filler[word] || english().determiner[word] {
			c.weight = pronounWeight
		}
		q.concepts = append(q.concepts, c)
	}
	return q
}

// readingsByWord gives each word its own readings, and those of the phrases that it is in.
func (v *vocabulary) readingsByWord(said []string) [][]reading {
	l := english()
	readings := make([][]reading, len(said))
	for start := range said {
		for end := start + 1; end <= min(start+longestPhrase, len(said)); end++ {
			phrase := said[start:end]
			// "A user" and "an other" spell no compound.
			if l.filler[phrase[0]] && l.synonyms[joinedKey(phrase)] == nil {
				continue
			}
			found := v.readings(phrase)
			// "Who am I" is one idiom, whatever "who" means alone.
			if l.filler[phrase[0]] {
				readings[start] = nil
			}
			for i := start; i < end; i++ {
				if i == start || !l.filler[said[i]] {
					readings[i] = append(readings[i], found...)
				}
			}
		}
	}
	return readings
}
