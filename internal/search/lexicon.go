package search

import (
	_ "embed"
	"iter"
	"strings"
	"sync"
)

// Each file explains its own format.
var (
	//go:embed lexicon/grammar.txt
	grammarFile string
	//go:embed lexicon/verbs.txt
	verbsFile string
	//go:embed lexicon/synonyms.txt
	synonymsFile string
)

// longestPhrase is the most words that a lexicon entry may have.
const longestPhrase = 3

// lexicon is what the ranking knows of English. Synonyms are keyed by joinedKey.
type lexicon struct {
	filler, generic, preposition, particle, determiner, definite, question, person, quantity, quality, bulk map[string]bool

	verbs    map[string]intent
	synonyms map[string][]synonym
}

type synonym struct {
	phrase    string
	closeness float32
}

var english = sync.OnceValue(func() *lexicon {
	classes := map[string]map[string]bool{}
	for class, members := range rules(grammarFile) {
		if classes[class] == nil {
			classes[class] = map[string]bool{}
		}
		for word := range strings.FieldsSeq(members) {
			classes[class][word] = true
		}
	}
	return &lexicon{
		filler: classes["filler"], generic: classes["generic"], preposition: classes["preposition"],
		particle: classes["particle"], determiner: classes["determiner"], definite: classes["definite"],
		question: classes["question"], person: classes["person"], quantity: classes["quantity"], quality: classes["quality"], bulk: classes["bulk"],
		verbs: readVerbs(), synonyms: readSynonyms(),
	}
})

// isGeneric reports whether word could be in any operation's name, and so is no topic.
func (l *lexicon) isGeneric(word string) bool { return l.generic[word] || isVersion(word) }

// rules yields the two sides of each "left: right" line.
func rules(file string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(file) {
			if left, right, ok := strings.Cut(line, ":"); ok && line[0] != '#' && !yield(left, right) {
				return
			}
		}
	}
}

func phraseKey(phrase []string) string {
	if len(phrase) == 1 {
		return singular(phrase[0])
	}
	return singular(phrase[0]) + " " + phraseKey(phrase[1:])
}

// joinedKey is the same for "data center" and "datacenters".
func joinedKey(phrase []string) string { return strings.ReplaceAll(phraseKey(phrase), " ", "") }

func phrases(list string) []string {
	var keys []string
	for phrase := range strings.SplitSeq(list, ",") {
		keys = append(keys, phraseKey(strings.Fields(phrase)))
	}
	return keys
}

func readVerbs() map[string]intent {
	verbs := map[string]intent{}
	for digits, list := range rules(verbsFile) {
		var fit intent
		for i, digit := range strings.Fields(digits) {
			fit[i] = float32(digit[0]-'0') / 9
		}
		for _, verb := range phrases(list) {
			verbs[verb] = fit
		}
	}
	return verbs
}

func readSynonyms() map[string][]synonym {
	synonyms := map[string][]synonym{}
	for left, right := range rules(synonymsFile) {
		from, to, closeness := right, right, float32(relatedCloseness)
		switch left {
		case "same":
			closeness = sameCloseness
		case "near":
		default:
			from = left
		}
		targets := phrases(to)
		for _, source := range phrases(from) {
			key := joinedKey(strings.Fields(source))
			for _, target := range targets {
				if target != source {
					synonyms[key] = append(synonyms[key], synonym{target, closeness})
				}
			}
		}
	}
	return synonyms
}
