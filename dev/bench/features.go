package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

func timeOverlays(b *bench) {
	const mark = "Changed by the overlay"
	count := countOperations(b.github())
	overlaid := func(name string, targets ...string) trial {
		var actions []object
		for _, target := range targets {
			actions = append(actions, object{"target": target, "update": object{"summary": mark}})
		}
		overlay := b.file(name+".json", func() []byte {
			return encode(object{"overlay": "1.0.0", "info": object{"title": name, "version": "1"}, "actions": actions})
		})
		return b.starting(b.listing(b.github(), "--overlay", overlay).named(name), count, mark)
	}
	var each []string
	for _, op := range operations(readDocument(b.github())) {
		method, path, _ := strings.Cut(op.route, " ")
		each = append(each, fmt.Sprintf("$.paths['%s'].%s", path, strings.ToLower(method)))
	}
	b.timings("From spawn to the whole tool list, on GitHub's document.",
		b.starting(b.listing(b.github()).named("No overlay"), count),
		overlaid("One action", each[0]),
		overlaid("An action for each operation", each...),
		overlaid("A filter over the operations", "$.paths.*[?@.operationId == 'issues/get']"),
		overlaid("A filter over the whole document", "$..[?@.operationId == 'issues/get']"))
}

func timeSearch(b *bench) {
	var trials []trial
	add := func(name, document, query string) {
		p := b.toolgate(document, "--mode", "search")
		search := func(c *client) string {
			text := c.call("search_tools", object{"query": query})
			wantIn(text, " with call_read_tool. Arguments: ")
			return strings.Fields(text)[0]
		}
		s := b.onStdio(p)
		best := search(s.client)
		trials = append(trials,
			trial{name + ": the first search, which builds the index", func() sample {
				fresh := b.onStdio(p)
				defer fresh.stop()
				fresh.tools(searchModeTools)
				return fresh.cost(func() { search(fresh.client) })
			}},
			b.repeating(name+": search_tools", s, func(c *client) { search(c) }),
			b.repeating(name+": describe_tool", s, func(c *client) { wantIn(c.call("describe_tool", object{"name": best}), "Call "+best) }))
	}
	add("GitHub", b.github(), "list the open pull requests")
	add("Microsoft Graph", b.largestDocument(), "list the messages of a user")
	r := b.api.offerIssues(2 * kb)
	b.timings("Search mode on stdio.", append(trials, b.repeating("GitHub: call_read_tool, 2 KB reply", b.onStdio(b.toolgate(b.github())), func(c *client) {
		wantJSON(b.api.fetch(r, func(arguments object) string {
			return c.call("call_read_tool", object{"name": issueTool, "arguments": arguments})
		}))
	}))...)
}

func timeArguments(b *bench) {
	p := b.toolgate(b.ownDocument())
	stdio, web := b.onStdio(p), b.onHTTP(p.modern(), 1)
	lenient := b.onStdio(b.toolgate(b.ownDocument(), "--lenient"))
	var trials []trial
	for _, size := range []int{2 * kb, mb} {
		send := sending(records(size))
		trials = append(trials, b.repeating(sizeName(size)+" on stdio", stdio, send),
			b.repeating(sizeName(size)+" on stdio, with `--lenient`", lenient, send), b.repeating(sizeName(size)+" on HTTP", web, send))
	}
	b.timings("A write whose records are checked for types, patterns, bounds and a union.", trials...)
}

func timeRedaction(b *bench) {
	const marker = "toolgate:redacted"
	s := b.onStdio(b.toolgate(b.ownDocument()))
	var trials []trial
	for _, f := range formats() {
		for _, size := range []int{2 * kb, mb} {
			r, name := b.api.offerSecrets(f, size), f.name+", "+sizeName(size)
			text, sent := b.fetchThrough(s.client, r)
			if whole := strings.Join(s.pages(text), ""); strings.Contains(whole, planted) || strings.Count(whole, marker) != strings.Count(sent, planted) {
				failf("%s: %d of %d secrets are marked as removed, and %d remain", name, strings.Count(whole, marker), strings.Count(sent, planted), strings.Count(whole, planted))
			}
			trials = append(trials, b.repeating(name, s, func(c *client) {
				text, sent := b.fetchThrough(c, r)
				wantIn(text, strings.TrimSuffix(sent, r.tail))
				if wantIn(text, marker); strings.Contains(text, planted) {
					failf("a secret remains in %.300q", text)
				}
			}))
		}
	}
	b.timings("A call on stdio whose reply has a password in each record of about 200 bytes.", trials...)
}

func timeReadResult(b *bench) {
	s := b.onStdio(b.toolgate(b.ownDocument()))
	var trials []trial
	for _, size := range []int{100 * kb, 10 * mb} {
		text, _ := b.fetchThrough(s.client, b.api.offerIssues(size))
		next := onward(text)
		reading := func(name string, arguments object, want string) {
			arguments["handle"] = next["handle"]
			trials = append(trials, b.repeating(sizeName(size)+": "+name, s, func(c *client) { wantIn(c.call("read_result", arguments), want) }))
		}
		reading("the second page", next, issue(strings.Count(text, `"node_id"`)+1))
		reading("two fields of each item", object{"fields": []string{"number", "state"}}, `{"number":77,"state":"open"}`)
		reading("a JSONPath filter", object{"path": "$.items[?@.number == 77]"}, "["+issue(77)+"]")
	}
	b.timings("read_result on stdio, repeated on one kept reply.", trials...)
}

func timeAccess(b *bench) {
	const resource = "http://127.0.0.1/mcp"
	issuer := must(mockoidc.Run())
	b.Cleanup(func() { check(issuer.Shutdown()) })
	issued := 0
	newToken := func() string {
		issued++
		return must(issuer.Keypair.SignJWT(jwt.RegisteredClaims{Issuer: issuer.Issuer(), Subject: "bench", ID: fmt.Sprint(issued),
			Audience: jwt.ClaimStrings{resource}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}))
	}
	guarded := func(p program, bearer string) *server {
		p.bearer = bearer
		s := b.onHTTP(p.modern(), 1)
		stranger, err := http.Post(s.transport.(*httpTransport).url, "application/json", nil)
		check(err)
		if check(stranger.Body.Close()); stranger.StatusCode != http.StatusUnauthorized {
			failf("a caller with no token gets %s", stranger.Status)
		}
		return s
	}
	keyed := b.toolgate(b.ownDocument())
	keyed.env = []string{"TOOLGATE_KEY=caller-" + credential}
	oauth := b.toolgate(b.ownDocument(), "--set", "server.oauth.issuer="+issuer.Issuer(), "--set", "server.oauth.resource="+resource)
	auditPath := filepath.Join(b.TempDir(), "audit.jsonl")
	open, audited := b.onHTTP(b.toolgate(b.ownDocument()).modern(), 1), b.onHTTP(b.toolgate(b.ownDocument(), "--audit", auditPath).modern(), 1)

	read, write, linesDue := b.getting(b.api.offerIssues(2*kb)), sending(records(2*kb)), 0
	b.timings("A 2 KB call on HTTP, from one caller, in protocol "+modernVersion+". The issuer is mockoidc.",
		b.repeating("Read, no key", open, read),
		b.repeating("Read, bearer key", guarded(keyed, "caller-"+credential), read),
		b.repeating("Read, OAuth token seen before", guarded(oauth, newToken()), read),
		b.repeating("Read, new OAuth token", guarded(oauth, newToken()), func(c *client) {
			c.transport.(*httpTransport).bearer = newToken()
			read(c)
		}),
		b.repeating("Read, audited", audited, func(c *client) { read(c); linesDue++ }),
		b.repeating("Write", open, write),
		b.repeating("Write, audited", audited, func(c *client) { write(c); linesDue += 2 }))
	if lines := strings.Count(readText(auditPath), "\n"); lines != linesDue {
		failf("the audit log has %d lines; want %d, one for each read and two for each write", lines, linesDue)
	}
}
