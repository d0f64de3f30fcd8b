package search

import (
	"net/http"
	"slices"
	"strings"
)

// action is the kind of thing that an operation does.
type action int

const (
	lists action = iota
	reads
	creates
	updates
	deletes
	// performs is any other write, such as a merge or a restart.
	performs
	// probes is HEAD and OPTIONS, which a query seldom means.
	probes
	// unstated stands for the action of an operation whose words have no verb.
	unstated
)

func (a action) isWrite() bool { return creates <= a && a <= performs }

// intent is how well each action fits a query, from 0 to 1.
type intent [probes + 1]float32

// best returns the action that fits most. A tie goes to reading, so that "get" is not taken for a list.
func (in intent) best() action {
	most := slices.Max(in[:])
	if in[reads] == most {
		return reads
	}
	return action(slices.Index(in[:], most))
}

// actionOf trusts an operation's own verb where its method leaves room: many
// APIs read, update and delete with POST, and some do it all with GET.
func actionOf(method string, r route, name, summary []string) action {
	method = strings.ToUpper(method)
	stated := statedAction(method, name, summary)
	switch method {
	case http.MethodHead, http.MethodOptions, http.MethodTrace:
		return probes
	case http.MethodDelete:
		return deletes
	case http.MethodGet, "QUERY":
		if stated == lists {
			return lists
		}
		return readAction(r, summary)
	}
	switch {
	case stated == reads:
		return readAction(r, summary)
	case stated != unstated:
		return stated
	case method != http.MethodPost, r.isItem:
		return updates
	case r.isCollection():
		return creates
	}
	return performs
}

// statedAction reads the verb that opens the summary, or else a generic one in the name.
func statedAction(method string, name, summary []string) action {
	l := english()
	if len(summary) > 0 {
		verb := singular(summary[0])
		// Of the verbs that read, only the plainest are believed. The "track" of "Track an event" writes.
		isBelieved := l.generic[verb] || verb == "search" || l.verbs[verb].best().isWrite()
		if l.isVerb(verb) && isBelieved {
			return l.verbs[verb].best()
		}
	}
	for _, word := range name {
		// A generated name such as post_refunds only repeats the method.
		if l.isVerb(word) && l.generic[word] && !strings.EqualFold(word, method) {
			return l.verbs[word].best()
		}
	}
	return unstated
}

// readAction lists if the path or the summary names several things.
func readAction(r route, summary []string) action {
	if r.isItem {
		return reads
	}
	if r.isCollection() {
		return lists
	}
	object := objectFrom(summary, 0, func(i int) bool { return !english().isGeneric(singular(summary[i])) })
	if object > 0 && isPlural(summary[object]) {
		return lists
	}
	return reads
}

// isBulk finds a change to a whole collection, or a write whose path says that it is one.
func isBulk(a action, r route) bool {
	if (a == updates || a == deletes) && r.isCollection() {
		return true
	}
	return a.isWrite() && slices.ContainsFunc(r.resource, func(word string) bool { return english().bulk[word] })
}
