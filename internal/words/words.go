// Package words splits, folds and compares the names that APIs and people write.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Split returns the lower-case words of an identifier or phrase: "listHTTPRoutes"
// gives list, http, routes. Digits stay with the word before them.
func Split(name string) []string {
	var found []string
	start := -1
	var previous rune
	flush := func(end int) {
		if start >= 0 {
			found = append(found, strings.ToLower(name[start:end]))
		}
		start = -1
	}
	for i, r := range name {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			flush(i)
		case start < 0:
			start = i
		case unicode.IsUpper(r) && (!unicode.IsUpper(previous) || continuesInLowerCase(name[i+utf8.RuneLen(r):])):
			flush(i)
			start = i
		}
		previous = r
	}
	flush(len(name))
	return found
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
		if d := distance(folded, other); d < bestDistance && d < max(len(folded), 1) {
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

// distance is Levenshtein's.
func distance(a, b string) int {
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
	}
	return row[len(b)]
}
