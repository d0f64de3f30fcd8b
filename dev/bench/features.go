package main

import (
	"fmt"
	"slices"
	"strings"
)

func timeOverlays(b *bench) {
	const mark = "Changed by the overlay"
	all := operations(readDocument(b.github()))
	overlaid := func(name string, targets ...string) trial {
		var actions []object
		for _, target := range targets {
			actions = append(actions, object{"target": target, "update": object{"summary": mark}})
		}
		overlay := b.file(name+".json", func() []byte {
			return encode(object{"overlay": "1.0.0", "info": object{"title": name, "version": "1"}, "actions": actions})
		})
		return b.starting(b.listing(b.github(), "--overlay", overlay).named(name), len(all), mark)
	}
	var each []string
	for _, op := range all {
		each = append(each, fmt.Sprintf("$.paths['%s'].%s", op.path, op.method))
	}
	b.timings("From spawn to the whole tool list, on GitHub's document.",
		b.starting(b.listing(b.github()).named("No overlay"), len(all)),
		overlaid("One action", each[0]),
		overlaid("An action for each operation", each...),
		overlaid("A filter over the operations", "$.paths.*[?@.operationId == 'issues/get']"),
		overlaid("A filter over the whole document", "$..[?@.operationId == 'issues/get']"))
}

func timeSearch(b *bench) {
	issues := b.api.offerIssues(2 * kb)
	callFoundTool := func(c *client) {
		text, sent := b.api.fetch(issues, func(arguments object) string {
			return c.call("call_read_tool", object{"name": issueTool, "arguments": arguments})
		})
		wantJSON(text, sent)
	}
	trials := slices.Concat(
		b.searchTrials("GitHub", b.github(), "list the open pull requests"),
		b.searchTrials("Microsoft Graph", b.largestDocument(), "list the messages of a user"))
	github := b.onStdio(b.toolgate(b.github()))
	trials = append(trials, b.repeating("GitHub: call_read_tool, 2 KB reply", github, callFoundTool))
	b.timings("Search mode on stdio.", trials...)
}

// bestHit returns the name of the tool that a search finds first.
func (c *client) bestHit(query string) string {
	answer := c.call("search_tools", object{"query": query})
	name, _, isSignature := strings.Cut(answer, "(")
	if !isSignature {
		failf("the search for %q gives %.300q", query, answer)
	}
	return name
}

func (b *bench) searchTrials(label, document, query string) []trial {
	p := b.toolgate(document, "--mode", "search")
	firstSearch := func() sample {
		fresh := b.onStdio(p)
		defer fresh.stop()
		fresh.client.tools(searchModeTools)
		return fresh.cost(func() { fresh.client.bestHit(query) })
	}
	s := b.onStdio(p)
	best := s.client.bestHit(query)
	return []trial{
		{label + ": the first search, which builds the index", firstSearch},
		b.repeating(label+": search_tools", s, func(c *client) { c.bestHit(query) }),
		b.repeating(label+": describe_tool", s, func(c *client) {
			wantIn(c.call("describe_tool", object{"name": best}), best+"(")
		}),
	}
}

func timeArguments(b *bench) {
	p := b.toolgate(b.ownDocument())
	stdio := b.onStdio(p)
	web := b.onHTTP(p.modern(), 1)
	lenient := b.onStdio(b.toolgate(b.ownDocument(), "--lenient"))
	var trials []trial
	for _, size := range []int{2 * kb, mb} {
		send := sending(records(size))
		trials = append(trials,
			b.repeating(sizeName(size)+" on stdio", stdio, send),
			b.repeating(sizeName(size)+" on stdio, with `--lenient`", lenient, send),
			b.repeating(sizeName(size)+" on HTTP", web, send))
	}
	b.timings("A write whose records are checked for types, patterns, bounds and a union.", trials...)
}

const redactedMarker = "toolgate:redacted"

func timeRedaction(b *bench) {
	s := b.onStdio(b.toolgate(b.ownDocument()))
	var trials []trial
	for _, f := range formats() {
		for _, size := range []int{2 * kb, mb} {
			name := f.name + ", " + sizeName(size)
			r := b.api.offerSecrets(f, size)
			b.wantEverySecretRemoved(name, s.client, r)
			trials = append(trials, b.repeating(name, s, func(c *client) {
				text, sent := b.fetchThrough(c, r)
				throughSerial := strings.TrimSuffix(sent, r.tail)
				wantIn(text, throughSerial)
				wantIn(text, redactedMarker)
				if strings.Contains(text, planted) {
					failf("a secret remains in %.300q", text)
				}
			}))
		}
	}
	b.timings("A call on stdio whose reply has a password in each record of about 200 bytes.", trials...)
}

// wantEverySecretRemoved reads a reply to its end once, since the timed calls see only its first part.
func (b *bench) wantEverySecretRemoved(name string, c *client, r *reply) {
	text, sent := b.fetchThrough(c, r)
	whole := strings.Join(c.pages(text), "")
	secrets := strings.Count(sent, planted)
	marked := strings.Count(whole, redactedMarker)
	remaining := strings.Count(whole, planted)
	if marked != secrets || remaining > 0 {
		failf("%s: %d of %d secrets are marked as removed, and %d remain", name, marked, secrets, remaining)
	}
}

func timeReadResult(b *bench) {
	s := b.onStdio(b.toolgate(b.ownDocument()))
	var trials []trial
	for _, size := range []int{100 * kb, 10 * mb} {
		text, _ := b.fetchThrough(s.client, b.api.offerIssues(size))
		next := nextReading(text)
		reading := func(name string, arguments object, want string) trial {
			arguments["handle"] = next["handle"]
			return b.repeating(sizeName(size)+": "+name, s, func(c *client) {
				wantIn(c.call("read_result", arguments), want)
			})
		}
		twoFields := object{"fields": []string{"number", "state"}}
		shownIssues := strings.Count(unfenced(text), `"node_id":"`)
		trials = append(trials,
			reading("the second page", next, issue(shownIssues+1)),
			reading("two fields of each item", twoFields, `{"number":77,"state":"open"}`),
			reading("a JSONPath filter", object{"path": "$.items[?@.number == 77]"}, "["+issue(77)+"]"))
	}
	b.timings("read_result on stdio, repeated on one kept reply.", trials...)
}
