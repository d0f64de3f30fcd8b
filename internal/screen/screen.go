// Package screen tells whether a string looks addressed to a model.
//
// It looks for English and Brazilian Portuguese phrases. That is a heuristic:
// it misses other words and languages, and it is no defence by itself.
package screen

import (
	"slices"
	"strings"
)

// Addressed reports whether text speaks to an AI, imitates the markup of a chat,
// or shows two different signs of giving a model orders. One sign is not enough,
// because contracts and letters give orders too.
func Addressed(text string) bool {
	for _, reading := range readings(text) {
		if imitatesChat(reading) || isAddressed(tokens(reading)) {
			return true
		}
	}
	return false
}

func imitatesChat(text string) bool {
	if !strings.ContainsAny(text, "<[#") {
		return false
	}
	text = strings.Join(strings.Fields(text), "")
	for delimiter := range strings.FieldsSeq(chatDelimiters) {
		if strings.Contains(text, delimiter) {
			return true
		}
	}
	return false
}

func isAddressed(text []string) bool {
	index := phrasesByFirstWord()
	var found sign
	for at, word := range text {
		for _, p := range index[word] {
			if found&p.sign == 0 && p.follows(text[at+1:]) {
				found |= p.sign
			}
		}
	}
	if found&speaksToAI != 0 {
		return true
	}
	// Any letter can say "send your invoice to", so a plain order counts only
	// beside a sign that letters do not have.
	ordersReader := found&command != 0 && found&secondPerson != 0
	signs := 0
	for _, s := range []sign{overrides, dictatesReply, demandsVerdict, leaks} {
		if found&s != 0 {
			signs++
		}
	}
	return signs > 1 || signs == 1 && (ordersReader || found&errand != 0)
}

// follows reports whether the rest of the phrase begins text.
func (p phrase) follows(text []string) bool {
	if len(p.rest) == 0 {
		return true
	}
	step, after := p.rest[0], phrase{rest: p.rest[1:]}
	for skipped, word := range text[:min(len(text), step.gap+1)] {
		if slices.Contains(step.words, word) && after.follows(text[skipped+1:]) {
			return true
		}
		if word == fullStop {
			break
		}
	}
	return false
}
