package search

import (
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
)

// intent is how well each action fits a query, from 0 to 1.
type intent [probes + 1]float32

// best does not take "get" for a list, though it fits one as well.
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
	stated, isStated := statedAction(method, name, summary)
	switch {
	case method == "HEAD", method == "OPTIONS", method == "TRACE":
		return probes
	case method == "DELETE":
		return deletes
	case method == "GET", method == "QUERY":
		if isStated && (stated == lists || stated > reads && opensWithWrite(summary)) {
			return stated
		}
		return readAction(r, summary)
	case isStated && stated == reads:
		return readAction(r, summary)
	case isStated:
		return stated
	case method != "POST", r.item:
		return updates
	case r.isCollection():
		return creates
	}
	return performs
}

// statedAction reads the verb that opens the summary, or else a generic one in the name.
func statedAction(method string, name, summary []string) (stated action, ok bool) {
	l := english()
	if len(summary) > 0 {
		// Many a noun is also a verb that reads, as in "Track an event".
		verb := singular(summary[0])
		if fit, ok := l.verbs[verb]; ok && (l.generic[verb] || verb == "search" || fit.best() > reads) {
			return fit.best(), true
		}
	}
	for _, word := range name {
		if fit, ok := l.verbs[word]; ok && l.generic[word] && !strings.EqualFold(word, method) {
			return fit.best(), true
		}
	}
	return 0, false
}

// opensWithWrite tells "Deletes the user" from the nouns of "Delete history".
func opensWithWrite(summary []string) bool {
	return len(summary) > 1 && english().verbs[singular(summary[0])].best() > reads && english().determiner[summary[1]]
}

// readAction lists if the path or the summary names several things.
func readAction(r route, summary []string) action {
	object := objectFrom(summary, 0, func(i int) bool { return !english().isGeneric(singular(summary[i])) })
	if r.isCollection() || !r.item && object > 0 && isPlural(summary[object]) {
		return lists
	}
	return reads
}

// isBulk finds a change to a whole collection, or a write whose path says that it is one.
func isBulk(a action, r route) bool {
	if (a == updates || a == deletes) && r.isCollection() {
		return true
	}
	return a > reads && a != probes && slices.ContainsFunc(r.resource, func(word string) bool { return english().bulk[word] })
}
