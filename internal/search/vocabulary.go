package search

import "strings"

type termID int32

const noTerm termID = -1

// term is a word of the API, in the singular.
type term struct {
	text     string
	postings []posting
	// rarity is the inverse document frequency, from 0 to 1.
	rarity float32
	// names is false for a word that only descriptions and arguments use.
	names   bool
	generic bool
}

type posting struct {
	entry int32
	// strength is the saturated term frequency, from 0 to 1.
	strength float32
}

type vocabulary struct {
	terms []term
	ids   map[string]termID
	stems map[string][]termID
	// nouns holds the generic words that are resources here, such as "post".
	nouns map[string]bool
	// compounds holds each resource of several words, written as one.
	compounds map[string]bool
	// initials holds the resources that each acronym may stand for.
	initials map[string][][]termID
}

func (v *vocabulary) isGeneric(word string) bool { return english().isGeneric(word) && !v.nouns[word] }

// reading is one way to say some of a query in the API's words. An entry must have all its terms.
type reading struct {
	terms     []termID
	closeness float32
}

// The shortest words that are worth a guess.
const (
	shortestPart     = 3
	shortestMisspelt = 4
	longWord         = 7
)

// readings returns what a word or short phrase may stand for.
func (v *vocabulary) readings(phrase []string) []reading {
	joined := singular(strings.Join(phrase, ""))
	found := v.forms(joined, 1)
	synonyms := english().synonyms[joinedKey(phrase)]
	if len(phrase) == 1 {
		found = append(found, v.guesses(joined)...)
		if synonyms == nil {
			synonyms = inflectedSynonyms(joined)
		}
	}
	_, isTerm := v.named(joined)
	for _, other := range synonyms {
		// A word that the API uses most likely means just that.
		if isTerm && other.closeness < sameCloseness {
			other.closeness *= usedWordFit
		}
		parts := strings.Fields(other.phrase)
		found = append(found, v.forms(strings.Join(parts, ""), other.closeness)...)
		if terms := v.all(parts); len(parts) > 1 && terms != nil {
			found = append(found, reading{terms, other.closeness})
		}
	}
	return found
}

// inflectedSynonyms finds the synonyms of "hiring" under "hire".
func inflectedSynonyms(word string) []synonym {
	if strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") {
		return english().synonyms[stem(word)]
	}
	return nil
}

// forms returns word itself and the terms that share its stem.
func (v *vocabulary) forms(word string, closeness float32) []reading {
	var found []reading
	for _, id := range v.stems[stem(word)] {
		if v.terms[id].text == word {
			found = append(found, reading{[]termID{id}, closeness})
		} else {
			found = append(found, reading{[]termID{id}, closeness * stemCloseness})
		}
	}
	return found
}

// all returns the terms of a phrase, or nil if the API lacks one.
func (v *vocabulary) all(phrase []string) []termID {
	var terms []termID
	for _, word := range phrase {
		if id, ok := v.ids[word]; ok {
			terms = append(terms, id)
		} else if !english().filler[word] {
			return nil
		}
	}
	return terms
}

// guesses reads word as an acronym, as a compound, or as part of a longer term.
func (v *vocabulary) guesses(word string) []reading {
	var found []reading
	if _, isTerm := v.named(word); !isTerm {
		for _, terms := range v.initials[word] {
			found = append(found, reading{terms, compoundCloseness})
		}
	}
	if parts := v.parts(word, 4); len(parts) > 1 {
		found = append(found, reading{parts, compoundCloseness})
	}
	if len(word) < shortestMisspelt || english().isGeneric(word) {
		return found
	}
	for id, t := range v.terms {
		if t.names && len(t.text) >= len(word)+shortestPart && (strings.HasPrefix(t.text, word) || strings.HasSuffix(t.text, word)) {
			found = append(found, reading{[]termID{termID(id)}, partCloseness})
		}
	}
	return found
}

// parts divides word into at most limit terms, or returns nil.
func (v *vocabulary) parts(word string, limit int) []termID {
	for cut := len(word) - 2; cut >= shortestPart && limit > 1; cut-- {
		first, ok := v.named(word[:cut])
		if !ok {
			continue
		}
		if second, ok := v.named(word[cut:]); ok {
			return []termID{first, second}
		}
		if rest := v.parts(word[cut:], limit-1); rest != nil {
			return append(rest, first)
		}
	}
	return nil
}

func (v *vocabulary) named(word string) (termID, bool) {
	id, ok := v.ids[word]
	return id, ok && v.terms[id].names
}

// respell returns the most used term or verb one slip away from a word that
// neither the API nor the lexicon knows, and otherwise the word.
func (v *vocabulary) respell(word string) string {
	base, l := singular(word), english()
	if _, isVerb := l.verbs[base]; isVerb || len(word) < shortestMisspelt || l.filler[word] || l.synonyms[base] != nil || v.initials[base] != nil || v.compounds[base] || v.stems[stem(base)] != nil {
		return word
	}
	best, uses := word, 0
	consider := func(other string, count int) {
		// People seldom get the first letter wrong, and in a short word a changed letter makes another word.
		if other[0] != word[0] || count < uses || count == uses && other > best || len(base) < longWord && changesOneLetter(base, other) {
			return
		}
		if oneSlipApart(base, other) {
			best, uses = other+word[min(len(base), len(word)):], count
			if singular(best) != other {
				best = other
			}
		} else if oneSlipApart(word, other) {
			best, uses = other, count
		}
	}
	for _, t := range v.terms {
		if t.names {
			consider(t.text, len(t.postings))
		}
	}
	for compound := range v.compounds {
		consider(compound, 0)
	}
	for verb := range l.verbs {
		consider(verb, 0)
	}
	// A misspelt synonym is a guess upon a guess, so it takes a long word.
	for phrase := range l.synonyms {
		if len(phrase) >= longWord {
			consider(phrase, 0)
		}
	}
	return best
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
