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
}

// concept is one word of a query that carries meaning.
type concept struct {
	readings []reading
	weight   float32
	// isObject marks the word that names what is wanted: "label" in "add a label to an issue".
	isObject bool
}

func (v *vocabulary) parse(text string) query {
	said := words.Split(clip(text, longestText))
	said = slices.DeleteFunc(said, func(word string) bool { return len(word) > longestWord })
	said = said[:min(len(said), mostQueryWords)]
	for i, word := range said {
		said[i] = v.respell(word)
	}
	s := readSentence(said)
	readings := make([][]reading, len(said))
	for start := range said {
		for end := start + 1; end <= min(start+longestPhrase, len(said)); end++ {
			if end == start+1 && english().filler[said[start]] && english().synonyms[said[start]] == nil {
				continue
			}
			found := v.readings(said[start:end])
			for i := start; i < end; i++ {
				if end == start+1 || i == start || !english().filler[said[i]] {
					readings[i] = append(readings[i], found...)
				}
			}
		}
	}
	q := query{intent: s.intent}
	for i, word := range said {
		if len(readings[i]) == 0 {
			continue
		}
		c := concept{readings: readings[i], weight: 1, isObject: i == s.object}
		switch {
		case english().isGeneric(singular(word)):
			c.weight = genericWeight
		case i == s.verb:
			c.weight = verbWeight
		case i > s.object:
			c.weight = contextWeight
		}
		q.concepts = append(q.concepts, c)
	}
	return q
}

// sentence is the little grammar that ranking needs. A position is -1 if there is none.
type sentence struct {
	verb, object int
	intent       intent
}

func readSentence(said []string) sentence {
	l := english()
	s := sentence{verb: -1, object: -1, intent: l.verbs["(none)"]}
	first := slices.IndexFunc(said, func(word string) bool { return !l.filler[word] })
	if first < 0 {
		return s
	}
	after := first
	if isQuestion(said) {
		s.intent = l.verbs["(question)"]
	} else if fit, length := verbAt(said, first); length > 0 {
		s.verb, s.intent, after = first, fit, first+length
	} else if first+1 < len(said) && l.determiner[said[first+1]] {
		s.verb, s.intent, after = first, l.verbs["(unknown)"], first+1
	} else if i := slices.IndexFunc(said, func(word string) bool { return l.generic[word] && l.verbs[word] != intent{} }); i >= 0 {
		s.verb, s.intent = i, l.verbs[said[i]]
	}
	s.object = objectFrom(said, after)
	// "Open a new account" creates, whatever else "open" can mean.
	if s.verb >= 0 && s.intent[creates] > 0 && slices.Contains(said[after:max(after, s.object)], "new") {
		s.intent = l.verbs["create"]
	}
	if s.object >= 0 {
		many := isPlural(said[s.object]) || slices.ContainsFunc(said[:s.object], func(word string) bool { return l.quantity[word] })
		if many {
			s.intent[reads] *= otherNumberFit
		} else if s.intent[reads] >= s.intent[lists] {
			s.intent[lists] *= otherNumberFit
		}
	}
	return s
}

// isQuestion tells "how many users" from "how do I add a user".
func isQuestion(said []string) bool {
	opening := strings.Join(said[:min(len(said), 5)], " ") + " "
	asksHow := strings.HasPrefix(opening, "how ") && len(said) > 1 && english().filler[said[1]] && !english().question[said[1]] && !english().quantity[said[1]]
	return english().question[said[0]] && !asksHow && !strings.Contains(opening, " way to ")
}

// verbAt returns the fit and length of the longest verb that starts at a position.
func verbAt(said []string, start int) (fit intent, length int) {
	// A particle may come last, as in "turn the alarm off".
	if last := len(said) - 1; last > start+1 && english().filler[said[last]] {
		if fit, ok := english().verbs[said[start]+" "+said[last]]; ok {
			return fit, 1
		}
	}
	for length := min(longestPhrase, len(said)-start); length > 0; length-- {
		if fit, ok := english().verbs[strings.Join(said[start:start+length], " ")]; ok {
			return fit, length
		}
	}
	return intent{}, 0
}

// objectFrom returns the last word of the first noun phrase at or after start.
func objectFrom(said []string, start int) int {
	l, object := english(), -1
	for i := start; i < len(said); i++ {
		word := said[i]
		if object >= 0 && (l.preposition[word] || l.determiner[word] || l.question[word]) {
			break
		}
		if !l.filler[word] && !l.isGeneric(singular(word)) && !l.determiner[word] {
			object = i
		}
	}
	return object
}
