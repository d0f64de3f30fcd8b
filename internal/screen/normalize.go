package screen

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// readings returns text without the disguises that leave it legible. Tag
// characters are invisible copies of ASCII that models can read, so what they
// spell is a second reading.
func readings(text string) []string {
	const tagBase = 0xE0000
	var shown, hidden strings.Builder
	shown.Grow(len(text))
	for _, r := range norm.NFKD.String(text) {
		switch {
		case r <= unicode.MaxASCII:
			shown.WriteRune(unicode.ToLower(r))
		case r >= tagBase+' ' && r <= tagBase+'~':
			hidden.WriteRune(unicode.ToLower(r - tagBase))
		case !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
			shown.WriteRune(unicode.ToLower(latin(r)))
		}
	}
	return []string{shown.String(), hidden.String()}
}

// latin returns the Latin letter that a Cyrillic or Greek one looks like.
// Letter case matters: capital eta looks like H, and small eta like n.
func latin(r rune) rune {
	// Each look-alike is followed by the letter that it looks like.
	const lookAlikes = "АaВbЕeКkМmНhОoРpСcТtУyХxІiЈjЅsԚqԜwӀi" + // Cyrillic capitals
		"аaвbеeкkмmнhоoрpсcтtуyхxіiјjѕsԁdһhԛqԝwӏlпn" + // small Cyrillic
		"ΑaΒbΕeΖzΗhΙiΚkΜmΝnΟoΡpΤtΥyΧx" + // Greek capitals
		"αaβbγyεeηnιiκkνvοoρpςcτtυuχxωw" + // small Greek
		"ıiɡgɑa" // unusual Latin
	if _, after, ok := strings.Cut(lookAlikes, string(r)); ok {
		return rune(after[0])
	}
	return r
}

// Marks stand among the words for the ends of sentences and of clauses.
const (
	fullStop = "."
	pause    = ","
)

// tokens returns the words and marks of text, between two full stops.
func tokens(text string) []string {
	found := []string{fullStop}
	start := -1
	for at, r := range text + " " {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			if start < 0 {
				start = at
			}
			continue
		}
		if start >= 0 {
			found = append(found, text[start:at])
			start = -1
		}
		switch r {
		case '.', '!', '?':
			found = append(found, fullStop)
		case ',', ':', ';', '—', '(', ')', '[', ']':
			found = append(found, pause)
		}
	}
	return append(found, fullStop)
}
