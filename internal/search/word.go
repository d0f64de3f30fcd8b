package search

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	snowball "github.com/blevesearch/snowballstem/english"
)

// These lengths, in bytes, bound the work for any one text.
const (
	longestText     = 2000
	longestHeadline = 120
	longestWord     = 48
)

func clip(text string, length int) string { return text[:min(len(text), length)] }

func endsWithAny(word string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(word, suffix) {
			return true
		}
	}
	return false
}

// singular folds a plural. The result need not be a word, as long as both forms share it.
func singular(word string) string {
	const shortestPlural = 3
	switch {
	case len(word) < shortestPlural, !strings.HasSuffix(word, "s"):
		return word
	case word == "alias", word == "news", endsWithAny(word, "ss", "us", "sis"):
		return word
	case strings.HasSuffix(word, "ies") && len(word) > len("ties"):
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "caches"):
		return strings.TrimSuffix(word, "s")
	case endsWithAny(word, "sses", "xes", "shes", "ches", "tuses", "aliases"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

func isPlural(word string) bool {
	return singular(word) != word || word == "people" || word == "children"
}

// stem joins looser relatives than singular does, such as "protect" and "protection".
func stem(word string) string {
	if !isEnglish(word) {
		return foreignStem(word)
	}
	env := snowballstem.NewEnv(word)
	snowball.Stem(env)
	return env.Current()
}

// isVersion finds words such as "v2" and "2024".
func isVersion(word string) bool {
	number := strings.TrimPrefix(word, "v")
	if number == "" || number == "2fa" {
		return false
	}
	return '0' <= number[0] && number[0] <= '9'
}
