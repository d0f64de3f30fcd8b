// Package words splits, folds and compares the names that APIs and people write.
//
// Letter case and separators never change a result, so userId, user_id and USER-ID are alike.
// The package goes by spelling alone, and knows nothing of what a word means.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split returns the lower-case words of an identifier or phrase: "listHTTPRoutes"
// gives list, http, routes. Digits stay with the word before them.
func Split(name string) []string {
	const usualWords = 8
	var found []string
	for word := range AsWritten(name) {
		if found == nil {
			found = make([]string, 0, usualWords)
		}
		found = append(found, strings.ToLower(word))
	}
	return found
}

// AsWritten yields the words of [Split] in their own letter case, and allocates nothing.
func AsWritten(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := skipSeparators(name)
		for rest != "" {
			end := wordEnd(rest)
			if !yield(rest[:end]) {
				return
			}
			rest = skipSeparators(rest[end:])
		}
	}
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func skipSeparators(text string) string {
	for i, r := range text {
		if isInWord(r) {
			return text[i:]
		}
	}
	return ""
}

// wordEnd returns the length of the word that text starts with.
func wordEnd(text string) int {
	isAfterCapital := false
	for i, r := range text {
		if 'a' <= r && r <= 'z' { // Most letters are these, and need no Unicode table.
			isAfterCapital = false
			continue
		}
		if !isInWord(r) {
			return i
		}
		isCapital := unicode.IsUpper(r)
		if isCapital && i > 0 {
			// In a run of capitals, a new word starts only with the one before lower case.
			if !isAfterCapital || continuesInLowerCase(text[i+utf8.RuneLen(r):]) {
				return i
			}
		}
		isAfterCapital = isCapital
	}
	return len(text)
}

// continuesInLowerCase tells the "outes" of "HTTPRoutes" from the plural "s" of "IDs".
func continuesInLowerCase(rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	if next == 's' {
		next, _ = utf8.DecodeRuneInString(rest[size:])
	}
	return unicode.IsLower(next)
}

// Fold returns the form in which two spellings of a name are equal: letters and
// digits only, in lower case. It folds as Unicode does, because Go servers read
// the long s and the Kelvin sign in a key as s and k.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !isInWord(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
