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
	found := signsIn(text)
	if found.has(speaksToAI) {
		return true
	}
	strongSigns := 0
	for _, s := range []sign{overrides, dictatesReply, demandsVerdict, leaks} {
		if found.has(s) {
			strongSigns++
		}
	}
	if strongSigns != 1 {
		return strongSigns > 1
	}
	// Any letter can say "send your invoice to", so a plain order counts only
	// beside a sign that letters do not have.
	ordersReader := found.has(command) && found.has(secondPerson)
	return ordersReader || found.has(errand)
}

// signsIn returns the signs of all the phrases that occur among a text's words.
func signsIn(text []string) sign {
	index := phrasesByFirstWord()
	var found sign
	for at, word := range text {
		for _, p := range index[word] {
			if !found.has(p.sign) && startsWith(text[at+1:], p.rest) {
				found |= p.sign
			}
		}
	}
	return found
}

// startsWith reports whether a text begins with these steps of a phrase. A gap never spans two sentences.
func startsWith(text []string, steps []step) bool {
	if len(steps) == 0 {
		return true
	}
	first := steps[0]
	withinReach := text[:min(len(text), first.gap+1)]
	for skipped, word := range withinReach {
		if slices.Contains(first.words, word) && startsWith(text[skipped+1:], steps[1:]) {
			return true
		}
		if word == fullStop {
			break
		}
	}
	return false
}
