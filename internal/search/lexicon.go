package search

import (
	_ "embed"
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

// These stand among the verbs for queries that have no known one.
const (
	forNoVerb      = "(none)"
	forQuestion    = "(question)"
	forUnknownVerb = "(unknown)"
)

type wordSet map[string]bool

// lexicon is what the ranking knows of English.
type lexicon struct {
	// These are the classes of words that grammar.txt describes.
	filler      wordSet
	generic     wordSet
	preposition wordSet
	particle    wordSet
	determiner  wordSet
	question    wordSet
	person      wordSet
	quantity    wordSet
	quality     wordSet
	bulk        wordSet

	verbs map[string]intent
	// synonyms are kept under the joinedKey of a phrase.
	synonyms map[string][]synonym
}

type synonym struct {
	phrase    string
	closeness float32
}

// english returns the lexicon, which is read on first use and never changed.
var english = sync.OnceValue(func() *lexicon {
	classes := readClasses()
	return &lexicon{
		filler:      classes["filler"],
		generic:     classes["generic"],
		preposition: classes["preposition"],
		particle:    classes["particle"],
		determiner:  classes["determiner"],
		question:    classes["question"],
		person:      classes["person"],
		quantity:    classes["quantity"],
		quality:     classes["quality"],
		bulk:        classes["bulk"],
		verbs:       readVerbs(),
		synonyms:    readSynonyms(),
	}
})

// isGeneric reports whether a word could be in any operation's name, and so is no topic.
func (l *lexicon) isGeneric(word string) bool { return l.generic[word] || isVersion(word) }

func (l *lexicon) isVerb(phrase string) bool {
	_, isVerb := l.verbs[phrase]
	return isVerb
}

// rule is a line of a lexicon file, as "left: right".
type rule struct{ left, right string }

func rulesOf(file string) []rule {
	var rules []rule
	for line := range strings.Lines(file) {
		left, right, isRule := strings.Cut(line, ":")
		if isRule && !strings.HasPrefix(line, "#") {
			rules = append(rules, rule{left, right})
		}
	}
	return rules
}

func singulars(phrase []string) []string {
	folded := make([]string, len(phrase))
	for i, word := range phrase {
		folded[i] = singular(word)
	}
	return folded
}

// joinedKey is the same for "data center" and "datacenters".
func joinedKey(phrase []string) string { return strings.Join(singulars(phrase), "") }

// phrases returns the items of a list with commas, each with its words in the singular.
func phrases(list string) []string {
	var found []string
	for phrase := range strings.SplitSeq(list, ",") {
		found = append(found, strings.Join(singulars(strings.Fields(phrase)), " "))
	}
	return found
}

func readClasses() map[string]wordSet {
	classes := map[string]wordSet{}
	for _, r := range rulesOf(grammarFile) {
		if classes[r.left] == nil {
			classes[r.left] = wordSet{}
		}
		for word := range strings.FieldsSeq(r.right) {
			classes[r.left][word] = true
		}
	}
	return classes
}

func readVerbs() map[string]intent {
	const bestDigit = 9
	verbs := map[string]intent{}
	for _, r := range rulesOf(verbsFile) {
		var fit intent
		for i, digit := range strings.Fields(r.left) {
			fit[i] = float32(digit[0]-'0') / bestDigit
		}
		for _, verb := range phrases(r.right) {
			verbs[verb] = fit
		}
	}
	return verbs
}

func readSynonyms() map[string][]synonym {
	synonyms := map[string][]synonym{}
	add := func(sources, targets []string, closeness float32) {
		for _, source := range sources {
			key := joinedKey(strings.Fields(source))
			for _, target := range targets {
				if target != source {
					synonyms[key] = append(synonyms[key], synonym{target, closeness})
				}
			}
		}
	}
	for _, r := range rulesOf(synonymsFile) {
		targets := phrases(r.right)
		switch r.left {
		case "same":
			add(targets, targets, 1)
		case "near":
			add(targets, targets, relatedCloseness)
		default:
			add(phrases(r.left), targets, relatedCloseness)
		}
	}
	return synonyms
}
