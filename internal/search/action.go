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

func (in intent) best() action { return action(slices.Index(in[:], slices.Max(in[:]))) }

// actionOf trusts an operation's own verb where its method leaves room: many
// APIs read, update and delete with POST.
func actionOf(method string, r route, name, summary []string) action {
	method = strings.ToUpper(method)
	stated, isStated := statedAction(method, name, summary)
	many := !r.item && len(r.resource) > 0 && isPlural(r.resource[len(r.resource)-1])
	switch {
	case method == "HEAD", method == "OPTIONS", method == "TRACE":
		return probes
	case method == "DELETE":
		return deletes
	case method == "GET", method == "QUERY":
		if many || isStated && stated == lists {
			return lists
		}
		return reads
	case isStated:
		return stated
	case method != "POST", r.item:
		return updates
	case many:
		return creates
	}
	return performs
}

// statedAction reads the verb that opens the summary, or else one in the name.
func statedAction(method string, name, summary []string) (stated action, ok bool) {
	for _, word := range slices.Concat(summary[:min(1, len(summary))], name) {
		word = singular(word)
		if english().isGeneric(word) && !strings.EqualFold(word, method) {
			if fit, ok := english().verbs[word]; ok {
				return fit.best(), true
			}
		}
	}
	return 0, false
}
