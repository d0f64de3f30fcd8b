package search

import (
	"slices"
	"strings"
)

// nowhere is the position of a word that a sentence lacks.
const nowhere = -1

// sentence is the little grammar that ranking needs.
type sentence struct {
	// verb is the position of the verb, and afterVerb that of the first word after it.
	verb      int
	afterVerb int
	// object is the position of the word for what is wanted: "label" in "add a label to an issue".
	object      int
	isAboutMany bool
	intent      intent
}

// readSentence finds a query's verb and object. namesAThing reports whether the word at a
// position can name a thing of the API, which a thing's own name, for one, cannot.
func readSentence(said []string, namesAThing func(i int) bool) sentence {
	l := english()
	s := readVerb(said)
	s.object = objectFrom(said, s.afterVerb, namesAThing)
	if s.object == nowhere {
		return s
	}
	// "Make the disk bigger" makes no disk.
	if s.verb != nowhere && said[s.verb] == "make" && l.quality[said[len(said)-1]] {
		s.intent = l.verbs["mark"]
	}

	hasQuantity := slices.ContainsFunc(said[:s.object+1], func(word string) bool { return l.quantity[word] })
	s.isAboutMany = hasQuantity || isPlural(said[s.object])
	if s.isAboutMany && s.verb == nowhere {
		s.intent = l.verbs[forQuestion]
	}
	switch {
	case s.isAboutMany:
		s.intent[reads] *= otherNumberFit
	case s.intent[reads] >= s.intent[lists]:
		s.intent[lists] *= otherNumberFit
	}
	return s
}

// readVerb returns a sentence with its verb and intent, and no object yet.
func readVerb(said []string) sentence {
	l := english()
	s := sentence{verb: nowhere, object: nowhere, intent: l.verbs[forNoVerb]}
	first := slices.IndexFunc(said, func(word string) bool { return !l.filler[word] })
	if first == nowhere {
		return s
	}
	if isQuestion(said) {
		s.intent = l.verbs[forQuestion]
		return s
	}
	// The "report" of "the report" is a noun.
	followsDeterminer := first > 0 && l.determiner[said[first-1]]
	verbIntent, length := verbAt(said, first)
	switch {
	case length > 0 && !followsDeterminer:
		return sentence{verb: first, afterVerb: first + length, object: nowhere, intent: verbIntent}
	case actsLikeVerb(said[first:]):
		return sentence{verb: first, afterVerb: first + 1, object: nowhere, intent: l.verbs[forUnknownVerb]}
	}
	return s
}

// isQuestion tells "how many users", which a read answers, from "how do I add a user".
func isQuestion(said []string) bool {
	const openingWords = 6
	opening := " " + strings.Join(said[:min(len(said), openingWords)], " ") + " "
	requests := []string{
		" how to ", " how do i ", " how can i ", " how do we ", " how can we ", " how do you ", " how would i ",
		" way to ", " possible to ",
	}
	for _, request := range requests {
		if strings.Contains(opening, request) {
			return false
		}
	}
	return english().question[said[0]]
}

// verbAt returns the intent of the longest verb that starts at a position, and its number of words.
func verbAt(said []string, start int) (intent, int) {
	l := english()
	if found, ok := l.verbs[said[start]+" "+particleAfter(said, start)]; ok {
		return found, 1 // The particle may come after the object.
	}
	for length := min(longestPhrase, len(said)-start); length > 0; length-- {
		if found, ok := l.verbs[strings.Join(said[start:start+length], " ")]; ok {
			return found, length
		}
	}
	// "Updates the user" has a verb, and "updates for the user" has none.
	beforeDeterminer := start+1 < len(said) && l.determiner[said[start+1]]
	if found, ok := l.verbs[singular(said[start])]; ok && beforeDeterminer {
		return found, 1
	}
	return intent{}, 0
}

// actsLikeVerb finds a verb that the lexicon lacks, such as the "cordon" of "cordon a node".
func actsLikeVerb(said []string) bool {
	if len(said) < 2 || isPlural(said[0]) || strings.HasSuffix(said[0], "ed") {
		return false
	}
	return english().determiner[said[1]] || english().particle[said[1]]
}

// particleAfter returns the "off" of "turn the alarm off", or "".
func particleAfter(said []string, verb int) string {
	for _, word := range said[verb+1:] {
		if english().particle[word] {
			return word
		}
	}
	return ""
}

// objectFrom returns the position of the last word of the first noun phrase at or after start.
func objectFrom(said []string, start int, namesAThing func(i int) bool) int {
	l := english()
	object := nowhere
	for i := start; i < len(said); i++ {
		if object != nowhere && l.endsNounPhrase(said[i]) {
			break
		}
		if namesAThing(i) && l.canBeObject(said[i]) {
			object = i
		}
	}
	return object
}

func (l *lexicon) endsNounPhrase(word string) bool {
	if word == "s" {
		return false // It is what is left of the possessive in "a page's title".
	}
	return l.filler[word] || l.preposition[word] || l.determiner[word]
}

func (l *lexicon) canBeObject(word string) bool {
	if l.determiner[word] {
		return false
	}
	return !l.filler[word] || l.person[word]
}
