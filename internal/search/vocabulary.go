package search

import "strings"

// termID is a term's position in its vocabulary.
type termID int32

// noTerm stands for a word that is not indexed, such as "the".
const noTerm termID = -1

// term is a word of the API, in the singular.
type term struct {
	text string
	// postings are in the order of the entries.
	postings []posting
	// rarity is the inverse document frequency, from 0 to 1.
	rarity float32
	// isNaming is false for a word that only descriptions and arguments use.
	isNaming bool
	// isGeneric is true for a word such as "get", which says nothing of what an entry is about.
	isGeneric bool
}

// posting says that an entry has a term.
type posting struct {
	entry int32
	// strength is the saturated term frequency, from 0 to 1.
	strength float32
}

// vocabulary holds the words of an API.
type vocabulary struct {
	terms []term
	ids   map[string]termID
	stems map[string][]termID
	// nouns holds the generic words that are resources in this API, such as "post".
	nouns map[string]bool
	// compounds holds each resource of several words, written as one.
	compounds map[string]bool
	// acronyms holds the resources that each acronym may stand for.
	acronyms map[string][][]termID
}

func (v *vocabulary) isGeneric(word string) bool { return english().isGeneric(word) && !v.nouns[word] }

// reading is one way to say some of a query in the API's words. An entry must have all its terms.
type reading struct {
	terms     []termID
	closeness float32
}

// readings returns what a word or short phrase may stand for.
func (v *vocabulary) readings(phrase []string) []reading {
	joined := singular(strings.Join(phrase, ""))
	if len(phrase) > 1 && !isEnglish(joined) {
		return nil // Its stem would be that of its first word alone.
	}
	found := v.forms(joined, 1)
	if len(phrase) == 1 && isEnglish(joined) {
		found = append(found, v.expansions(joined)...)
	}
	for _, other := range english().synonyms[joinedKey(phrase)] {
		parts := strings.Fields(other.phrase)
		found = append(found, v.forms(strings.Join(parts, ""), other.closeness)...)
		if terms := v.termsOf(parts); len(parts) > 1 && terms != nil {
			found = append(found, reading{terms, other.closeness})
		}
	}
	return found
}

// forms returns the word itself and the terms that share its stem.
func (v *vocabulary) forms(word string, closeness float32) []reading {
	var found []reading
	for _, id := range v.stems[stem(word)] {
		form := reading{terms: []termID{id}, closeness: closeness}
		if v.terms[id].text != word {
			form.closeness *= formCloseness
		}
		found = append(found, form)
	}
	return found
}

// termsOf returns the terms of a phrase, or nil if the API lacks one.
func (v *vocabulary) termsOf(phrase []string) []termID {
	var terms []termID
	for _, word := range phrase {
		id, isKnown := v.ids[word]
		switch {
		case isKnown:
			terms = append(terms, id)
		case !english().filler[word]:
			return nil
		}
	}
	return terms
}

// expansions reads a word as an acronym, and as several words written as one.
func (v *vocabulary) expansions(word string) []reading {
	const mostParts = 4
	var found []reading
	if v.namingTerm(word) == noTerm {
		for _, terms := range v.acronyms[word] {
			found = append(found, reading{terms, formCloseness})
		}
	}
	if parts := v.parts(word, mostParts); parts != nil {
		found = append(found, reading{parts, formCloseness})
	}
	return found
}

// parts divides a word into two or more terms, up to limit, or returns nil.
func (v *vocabulary) parts(word string, limit int) []termID {
	const (
		shortestFirst = 3
		shortestLast  = 2
	)
	if limit < 2 {
		return nil
	}
	for cut := len(word) - shortestLast; cut >= shortestFirst; cut-- {
		first := v.namingTerm(word[:cut])
		if first == noTerm {
			continue
		}
		if second := v.namingTerm(word[cut:]); second != noTerm {
			return []termID{first, second}
		}
		if rest := v.parts(word[cut:], limit-1); rest != nil {
			return append(rest, first)
		}
	}
	return nil
}

// namingTerm returns the term of a word that names some entry, or noTerm.
func (v *vocabulary) namingTerm(word string) termID {
	id, isKnown := v.ids[word]
	if !isKnown || !v.terms[id].isNaming {
		return noTerm
	}
	return id
}
