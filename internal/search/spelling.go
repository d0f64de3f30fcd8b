package search

import "github.com/toolgate-mcp/toolgate/internal/words"

const (
	// shortestMisspelt is the length of the shortest word that is worth a guess.
	shortestMisspelt = 4
	// longWord is the length from which a word with one changed letter is seldom another word.
	longWord = 7
)

// respell returns the most used word that is one slip away from a word which neither the
// API nor the lexicon knows. Any other word comes back as it is.
func (v *vocabulary) respell(word string) string {
	if len(word) < shortestMisspelt || !isEnglish(word) || v.knows(word) {
		return word
	}
	guess := spellingGuess{typed: word, best: word}
	for _, t := range v.terms {
		if t.isNaming {
			guess.consider(t.text, len(t.postings))
		}
	}
	for compound := range v.compounds {
		guess.consider(compound, 0)
	}
	for verb := range english().verbs {
		guess.consider(verb, 0)
	}
	// A misspelt synonym is a guess upon a guess, so it takes a long word.
	for phrase := range english().synonyms {
		if len(phrase) >= longWord {
			guess.consider(phrase, 0)
		}
	}
	return guess.best
}

// knows reports whether the lexicon or the API has a word in some form.
func (v *vocabulary) knows(word string) bool {
	l := english()
	base := singular(word)
	if l.isVerb(base) || l.filler[word] || l.synonyms[base] != nil {
		return true
	}
	return v.acronyms[base] != nil || v.compounds[base] || v.stems[stem(base)] != nil
}

// spellingGuess holds the best respelling of a word so far.
type spellingGuess struct {
	typed string
	best  string
	// uses counts the entries that have the best word.
	uses int
}

// consider takes a known word, which is in the singular, if it is a better guess.
func (g *spellingGuess) consider(known string, uses int) {
	if known[0] != g.typed[0] {
		return // People seldom get the first letter wrong.
	}
	if uses < g.uses {
		return
	}
	if uses == g.uses && known > g.best {
		return // A tie goes by the alphabet, so that the order of a map does not decide it.
	}
	base := singular(g.typed)
	if len(base) < longWord && changesOneLetter(base, known) {
		return
	}
	switch {
	case words.AreOneSlipApart(base, known):
		g.best = withEndingOf(g.typed, known)
		g.uses = uses
	case words.AreOneSlipApart(g.typed, known):
		g.best = known
		g.uses = uses
	}
}

// withEndingOf gives known the plural ending of typed, where that makes its plural.
func withEndingOf(typed, known string) string {
	plural := known + typed[len(singular(typed)):]
	if singular(plural) != known {
		return known
	}
	return plural
}

func changesOneLetter(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	changed := 0
	for i := range len(a) {
		if a[i] != b[i] {
			changed++
		}
	}
	return changed == 1
}
