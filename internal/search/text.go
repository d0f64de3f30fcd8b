package search

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	snowball "github.com/blevesearch/snowballstem/english"
)

// These bound the work for any one text.
const (
	longestText     = 2000
	longestHeadline = 120
	longestWord     = 48
	mostExpansions  = 4
	mostTopics      = 24
)

func clip(text string, length int) string { return text[:min(len(text), length)] }

// headline returns the summary, or else the start of the description.
func headline(entry Entry) string {
	if entry.Summary != "" {
		return clip(entry.Summary, longestText)
	}
	sentence, _, _ := strings.Cut(clip(entry.Description, longestHeadline), ". ")
	return sentence
}

// singular folds a plural. The result need not be a word, as long as both forms share it.
func singular(word string) string {
	ends := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	switch {
	case len(word) < 3, !ends("s"), ends("ss"), ends("us"), ends("sis"), word == "alias", word == "news":
		return word
	case ends("ies") && len(word) > 4:
		return word[:len(word)-3] + "y"
	case ends("sses"), ends("xes"), ends("shes"), ends("ches") && !ends("caches"), ends("tuses"), ends("aliases"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}

func isPlural(word string) bool {
	return singular(word) != word || word == "people" || word == "children"
}

// stem joins looser relatives than singular does, such as "protect" and "protection".
func stem(word string) string {
	env := snowballstem.NewEnv(word)
	snowball.Stem(env)
	return env.Current()
}

// oneSlipApart reports whether one letter added, lost, changed or swapped turns a into b.
func oneSlipApart(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > 1 {
		return false
	}
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) < len(b) {
		return a == b[1:]
	}
	return a != "" && (a[1:] == b[1:] || len(a) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:])
}
