package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/toolgate-mcp/toolgate/internal/words"
)

// Search has no dictionary for any language but English. It finds other languages' words by what
// their scripts have in common, and treats documents and queries alike.

// split returns the words of a text in lower case.
func split(text string) []string {
	if isEnglish(text) {
		return words.Split(text)
	}
	var found []string
	for _, run := range runsOf(withoutAccents(text)) {
		found = append(found, wordsOfRun(run)...)
	}
	return found
}

// isBeyondEnglish reports whether r is a part of a word that ASCII lacks.
func isBeyondEnglish(r rune) bool { return r >= utf8.RuneSelf && isInWord(r) }

func isInWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) }

// isEnglish reports whether English rules of spelling can apply to a text.
func isEnglish(text string) bool { return !strings.ContainsFunc(text, isBeyondEnglish) }

// withoutAccents drops the marks that people often leave out when they type, and gives
// full-width and other variant letters their usual form.
func withoutAccents(text string) string {
	var out strings.Builder
	marksAreOptional := false
	for _, r := range norm.NFKD.String(text) {
		if !unicode.Is(unicode.Mn, r) {
			marksAreOptional = unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Arabic, unicode.Hebrew)
		} else if marksAreOptional {
			continue
		}
		out.WriteRune(r)
	}
	return norm.NFC.String(out.String())
}

// joinsWords reports whether r is of a script that has no spaces between words, or that
// writes articles and particles onto them.
func joinsWords(r rune) bool {
	const longVowelMark = 'ー' // Unicode gives it no script, since Hiragana and Katakana share it.
	return r == longVowelMark || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Arabic, unicode.Hebrew)
}

// runsOf cuts a text at spaces and punctuation, and where a script that joins words meets another.
func runsOf(text string) [][]rune {
	var runs [][]rune
	for _, part := range strings.FieldsFunc(text, func(r rune) bool { return !isInWord(r) }) {
		letters := []rune(part)
		start := 0
		for i := 1; i < len(letters); i++ {
			if joinsWords(letters[i]) != joinsWords(letters[start]) {
				runs = append(runs, letters[start:i])
				start = i
			}
		}
		runs = append(runs, letters[start:])
	}
	return runs
}

func wordsOfRun(run []rune) []string {
	if joinsWords(run[0]) {
		return overlappingPairs(run)
	}
	text := string(run)
	if strings.ContainsFunc(text, unicode.IsMark) {
		return []string{strings.ToLower(text)} // In the scripts of India, marks are the vowels of a word.
	}
	return words.Split(text)
}

// overlappingPairs stands in for words whose ends are not marked: two texts that share a word
// share its pairs of characters. A Han character often is a word, so it also counts alone.
func overlappingPairs(run []rune) []string {
	var found []string
	for i, r := range run {
		if len(run) == 1 || unicode.Is(unicode.Han, r) {
			found = append(found, string(r))
		}
		if i+1 < len(run) {
			found = append(found, string(run[i:i+2]))
		}
	}
	return found
}

// foreignStem returns the start of a word, since most languages inflect at the end.
func foreignStem(word string) string {
	const stemLetters = 4
	letters := []rune(word)
	return string(letters[:min(len(letters), stemLetters)])
}
