package search

import (
	"slices"
	"strings"
)

// sentence is the little grammar that ranking needs. A position is -1 if there is none.
type sentence struct {
	// object is the word that names what is wanted: "label" in "add a label to an issue".
	verb, object int
	// many is true when the query is about several things.
	many   bool
	intent intent
}

// readSentence passes over words that cannot name a thing of the API, such as a thing's own name.
func readSentence(said []string, meaningful func(i int) bool) sentence {
	l := english()
	s := sentence{verb: -1, object: -1, intent: l.verbs["(none)"]}
	first := slices.IndexFunc(said, func(word string) bool { return !l.filler[word] })
	if first < 0 {
		return s
	}
	after := 0
	if isQuestion(said) {
		s.intent = l.verbs["(question)"]
	} else if fit, length := verbAt(said, first); length > 0 && (first == 0 || !l.determiner[said[first-1]]) {
		s.verb, s.intent, after = first, fit, first+length
	} else if actsLikeVerb(said[first:]) {
		s.verb, s.intent, after = first, l.verbs["(unknown)"], first+1
	} else if i := slices.IndexFunc(said, func(word string) bool { return l.generic[word] && l.verbs[word] != intent{} }); i >= 0 && !meaningful(i) {
		s.verb, s.intent = i, l.verbs[said[i]]
	}
	if s.object = objectFrom(said, after, meaningful); s.object < 0 {
		return s
	}
	// "Open a new account" creates, whatever else "open" can mean.
	if s.verb >= 0 && s.intent[creates] > 0 && slices.Contains(said[after:s.object], "new") {
		s.intent = l.verbs["create"]
	}
	// "Make the disk bigger" makes no disk.
	if s.verb >= 0 && said[s.verb] == "make" && l.quality[said[len(said)-1]] {
		s.intent = l.verbs["mark"]
	}
	s.many = isPlural(said[s.object]) || asksForContents(said[:s.object]) ||
		slices.ContainsFunc(said[:s.object+1], func(word string) bool { return l.quantity[word] })
	// In "open orders" the first word only says which; in "send orders" it cannot read, and stays a verb.
	if s.verb == 0 && s.object == 1 && len(said) == 2 && s.many && s.intent[lists] > 0 && s.intent.best() == creates {
		s.verb = -1
	}
	if s.many && s.verb < 0 {
		s.intent = l.verbs["(question)"]
	}
	if s.many {
		s.intent[reads] *= otherNumberFit
	} else if s.intent[reads] >= s.intent[lists] {
		s.intent[lists] *= otherNumberFit
	}
	return s
}

// isQuestion tells "how many users" from "how do I add a user".
func isQuestion(said []string) bool {
	opening := " " + strings.Join(said[:min(len(said), 6)], " ") + " "
	for _, request := range []string{" how to ", " how do i ", " how can i ", " how do we ", " how can we ", " how do you ", " how would i ", " way to ", " possible to "} {
		if strings.Contains(opening, request) {
			return false
		}
	}
	return english().question[said[0]]
}

// asksForContents finds "what is in".
func asksForContents(opening []string) bool {
	i := slices.Index(opening, "what")
	return i >= 0 && i+2 < len(opening) && english().preposition[opening[i+2]]
}

// verbAt returns the fit and length of the longest verb that starts at a position.
func verbAt(said []string, start int) (fit intent, length int) {
	l := english()
	if fit, ok := l.verbs[said[start]+" "+particleAfter(said, start)]; ok {
		return fit, 1
	}
	for length := min(longestPhrase, len(said)-start); length > 0; length-- {
		if fit, ok := l.verbs[strings.Join(said[start:start+length], " ")]; ok {
			return fit, length
		}
	}
	// "Updates the user" has a verb, and "updates for the user" has none.
	if fit, ok := l.verbs[singular(said[start])]; ok && start+1 < len(said) && l.determiner[said[start+1]] {
		return fit, 1
	}
	return intent{}, 0
}

// actsLikeVerb finds the "cordon" of "cordon a node".
func actsLikeVerb(said []string) bool {
	return len(said) > 1 && (english().determiner[said[1]] || english().particle[said[1]]) && !isPlural(said[0]) && !strings.HasSuffix(said[0], "ed")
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

// objectFrom returns the last word of the first noun phrase at or after start.
func objectFrom(said []string, start int, meaningful func(i int) bool) int {
	l, object := english(), -1
	for i := start; i < len(said); i++ {
		word := said[i]
		if object >= 0 && (l.filler[word] && word != "s" || l.preposition[word] || l.determiner[word] || isParticiple(word) && isPlural(said[object])) {
			break
		}
		if meaningful(i) && !l.determiner[word] && (!l.filler[word] || l.person[word]) {
			object = i
		}
	}
	return object
}

// exists reports whether the word at a position ends a phrase such as "the invoice" or "to a webinar".
func exists(said []string, at int) bool {
	l := english()
	if next := at + 1; next < len(said) && !l.filler[said[next]] {
		return false
	}
	for i := at - 1; i >= 0 && said[i] != "new"; i-- {
		if l.determiner[said[i]] {
			return l.definite[said[i]] || i > 1 && l.preposition[said[i-1]] && said[i-1] != "as" && said[i-1] != "with" && !l.filler[said[i-2]]
		}
	}
	return false
}

func isParticiple(word string) bool {
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") && len(word) > len("thing")
}
