// Package words splits, folds and compares the names that APIs and people write.
package words

import (
	"iter"
	"slices"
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
		for name != "" {
			start, end := firstWord(name)
			if start == end || !yield(name[start:end]) {
				return
			}
			name = name[end:]
		}
	}
}

func firstWord(text string) (start, end int) {
	afterUpper := false
	for end < len(text) {
		if c := text[end]; 'a' <= c && c <= 'z' {
			end, afterUpper = end+1, false
			continue
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		isWord, isUpper := unicode.IsLetter(r) || unicode.IsDigit(r), unicode.IsUpper(r)
		if end > start && (!isWord || isUpper && (!afterUpper || continuesInLowerCase(text[end+size:]))) {
			break
		}
		if end, afterUpper = end+size, isUpper; !isWord {
			start = end
		}
	}
	return start, end
}

// continuesInLowerCase tells "HTTPRoutes" from the plural "IDs".
func continuesInLowerCase(rest string) bool {
	next, size := utf8.DecodeRuneInString(rest)
	after, _ := utf8.DecodeRuneInString(rest[size:])
	return unicode.IsLower(next) && (next != 's' || unicode.IsLower(after))
}

// Fold returns the form in which two spellings of a name are equal: letters and
// digits only, in lower case. It folds as Unicode does, because Go servers read
// the long s and the Kelvin sign in a key as s and k.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(unicode.ToUpper(r))
		}
		return -1
	}, name)
}

// Nearest returns the candidate that name most likely misspells, or "".
func Nearest(name string, candidates []string) string {
	const longestCompared = 200
	if len(name) > longestCompared {
		return ""
	}
	folded := Fold(name)
	best, bestDistance := "", len(folded)/3+2
	for _, candidate := range candidates {
		other := Fold(candidate)
		if gap := len(other) - len(folded); max(gap, -gap) >= bestDistance {
			continue
		}
		if d := distance(folded, other, bestDistance); d < bestDistance && d < max(len(folded), 1) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Suggest returns `; did you mean "x"?` for the nearest candidate, or "".
func Suggest(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return `; did you mean "` + nearest + `"?`
	}
	return ""
}

// IsSlip reports whether two names differ by one slip of the hand: a letter wrong, added or lost, or two swapped.
func IsSlip(a, b string) bool {
	const shortest = 5
	a, b = Fold(a), Fold(b)
	if min(len(a), len(b)) < shortest || a == b {
		return false
	}
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return true
		}
	}
	return distance(a, b, 2) == 1
}

// distance is Levenshtein's, or any number from limit up once it cannot be less.
func distance(a, b string, limit int) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
		if slices.Min(row) >= limit {
			return limit
		}
	}
	return row[len(b)]
}
