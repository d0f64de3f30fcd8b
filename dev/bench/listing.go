package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

func listSize(b *bench) {
	document := readDocument(b.github())
	all := operations(document)
	ours, theirs := b.onStdio(b.listing(b.github())).tools(len(all)), b.onStdio(b.npmPeer(b.github())).tools(len(all))

	byName, byRoute := map[string]*jsontree.Node{}, map[string]*jsontree.Node{}
	for _, tool := range jsontree.MustParse(string(ours)).Items() {
		byName[tool.Value.Get("name").Text()] = tool.Value
	}
	printed, _ := b.run(append([]string{"tools", "--json"}, b.source(b.github())...)...)
	for _, tool := range decode[[]struct{ Name, Method, Path string }]([]byte(printed)) {
		byRoute[tool.Method+" "+tool.Path] = byName[tool.Name]
	}
	review := listReview{document: document}
	for _, op := range all {
		review.compare(op, byRoute[op.route])
	}

	count := newTokenCounter()
	table(fmt.Sprintf("GitHub's %d operations in list mode. Arguments are the document's parameters and top-level body fields; descriptions are compared as plain text.", len(all)), "Measure", "Figure")
	row("toolgate's list, bytes", len(ours))
	row("toolgate's list, tokens", count(string(ours)))
	row("@ivotoby/openapi-mcp-server's list, bytes", len(theirs))
	row("Share of the peer's bytes", b.atMost(ratio(len(ours), len(theirs)), 0.65))
	row(fmt.Sprintf("Arguments lost, of %d", review.arguments), b.atMost(float64(len(review.lost)), 0))
	row("Tools without the first 200 characters of their description", b.atMost(float64(len(review.shortTools)), 0))
	row("Arguments without the first 100 characters of theirs", b.atMost(float64(len(review.shortArguments)), 0))
	for _, faults := range [][]string{review.lost, review.shortTools, review.shortArguments} {
		for _, fault := range faults[:min(len(faults), 10)] {
			fmt.Fprintln(os.Stderr, fault)
		}
	}
}

// listReview compares listed tools with their document, which it reads without toolgate's OpenAPI reader.
type listReview struct {
	document                         *jsontree.Node
	arguments                        int
	lost, shortTools, shortArguments []string
}

// argument is a name with what is said of it.
type argument struct{ name, description string }

func (r *listReview) compare(op operation, tool *jsontree.Node) {
	if want, got := opening(op.Get("description").Text(), 200), tool.Get("description").Text(); tool == nil || !strings.Contains(got, want) {
		r.shortTools = append(r.shortTools, fmt.Sprintf("%s: the description is %q; want %q in it", op.route, got, want))
	}
	input := tool.Get("inputSchema")
	offered := append(properties(input, input), properties(input, input.Get("properties", "body"))...)
	for _, declared := range r.declared(op) {
		r.arguments++
		namesakes := slices.DeleteFunc(slices.Clone(offered), func(a argument) bool {
			suffix, found := strings.CutPrefix(a.name, declared.name)
			return !found || !slices.Contains([]string{"", "_path", "_query", "_header"}, suffix)
		})
		want := opening(declared.description, 100)
		if len(namesakes) == 0 {
			r.lost = append(r.lost, fmt.Sprintf("%s: %s is lost", op.route, declared.name))
		} else if !slices.ContainsFunc(namesakes, func(a argument) bool { return strings.Contains(a.description, want) }) {
			r.shortArguments = append(r.shortArguments, fmt.Sprintf("%s: %s says %q; want %q in it", op.route, declared.name, namesakes[0].description, want))
		}
	}
}

func (r *listReview) declared(op operation) []argument {
	var declared []argument
	for _, p := range slices.Concat(op.item.Get("parameters").Items(), op.Get("parameters").Items()) {
		parameter := resolve(r.document, p.Value)
		declared = append(declared, argument{parameter.Get("name").Text(), parameter.Get("description").Text()})
	}
	body := resolve(r.document, op.Get("requestBody"))
	return append(declared, properties(r.document, body.Get("content", "application/json", "schema"))...)
}

// properties returns those that a caller may write, of a schema and of its alternatives.
func properties(root, schema *jsontree.Node) []argument {
	schema = resolve(root, schema)
	var all []argument
	for _, p := range schema.Get("properties").Fields() {
		described := p.Value
		if described.Get("description") == nil {
			described = resolve(root, described)
		}
		if !resolve(root, p.Value).Get("readOnly").IsTrue() {
			all = append(all, argument{p.Key, described.Get("description").Text()})
		}
	}
	for _, part := range slices.Concat(schema.Get("allOf").Items(), schema.Get("oneOf").Items(), schema.Get("anyOf").Items()) {
		all = append(all, properties(root, part.Value)...)
	}
	return all
}

func resolve(root, n *jsontree.Node) *jsontree.Node {
	for n.Get("$ref") != nil {
		n = root.Get(strings.Split(n.Get("$ref").Text(), "/")[1:]...)
	}
	return n
}

// opening returns the first characters of a description as plain text.
func opening(markup string, characters int) string {
	text := []rune(plain.Text(markup, len(markup)))
	return strings.TrimSpace(string(text[:min(len(text), characters)]))
}
