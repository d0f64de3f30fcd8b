package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/jsontree"
	"github.com/toolgate-mcp/toolgate/internal/plain"
)

// A listed description must hold this many characters of the document's.
const (
	toolOpening     = 200
	argumentOpening = 100
)

func listSize(b *bench) {
	const mostShareOfPeer = 0.65
	document := readDocument(b.github())
	all := operations(document)
	ours := b.onStdio(b.listing(b.github())).client.tools(len(all))
	theirs := b.onStdio(b.npmPeer(b.github())).client.tools(len(all))

	byRoute := b.toolsByRoute(b.github(), ours)
	review := listReview{document: document}
	for _, op := range all {
		review.compare(op, byRoute[op.route()])
	}

	count := newTokenCounter()
	none := func(faults []string) string { return b.atMost(float64(len(faults)), 0) }
	table(fmt.Sprintf("GitHub's %d operations in list mode. Arguments are the document's parameters and top-level "+
		"body fields; descriptions are compared as plain text.", len(all)), "Measure", "Figure")
	row("toolgate's list, bytes", len(ours))
	row("toolgate's list, tokens", count(string(ours)))
	row("@ivotoby/openapi-mcp-server's list, bytes", len(theirs))
	row("Share of the peer's bytes", b.atMost(ratio(len(ours), len(theirs)), mostShareOfPeer))
	row(fmt.Sprintf("Arguments lost, of %d", review.arguments), none(review.lost))
	row(fmt.Sprintf("Tools without the first %d characters of their description", toolOpening), none(review.shortTools))
	row(fmt.Sprintf("Arguments without the first %d characters of theirs", argumentOpening), none(review.shortArguments))
	review.printExamples()
}

// toolsByRoute returns the tools of a list by their routes, which only the tools command tells.
func (b *bench) toolsByRoute(document string, list []byte) map[string]*jsontree.Node {
	byName := map[string]*jsontree.Node{}
	for _, tool := range jsontree.MustParse(string(list)).Items() {
		byName[tool.Value.Get("name").Text()] = tool.Value
	}
	printed, _ := b.run(slices.Concat([]string{"tools", "--json"}, b.source(document))...)
	byRoute := map[string]*jsontree.Node{}
	for _, tool := range decode[[]struct{ Name, Method, Path string }]([]byte(printed)) {
		byRoute[tool.Method+" "+tool.Path] = byName[tool.Name]
	}
	return byRoute
}

// listReview compares listed tools with their document, which it reads without toolgate's OpenAPI reader.
type listReview struct {
	document *jsontree.Node
	// arguments counts those that the document declares.
	arguments int
	// These have a line for each fault.
	lost           []string
	shortTools     []string
	shortArguments []string
}

// argument is a name with what is said of it.
type argument struct{ name, description string }

func (r *listReview) compare(op operation, tool *jsontree.Node) {
	want := opening(op.node.Get("description").Text(), toolOpening)
	got := tool.Get("description").Text()
	if tool == nil || !strings.Contains(got, want) {
		r.shortTools = append(r.shortTools, fmt.Sprintf("%s: the description is %q; want %q in it", op.route(), got, want))
	}
	input := tool.Get("inputSchema")
	offered := slices.Concat(properties(input, input), properties(input, input.Get("properties", "body")))
	for _, declared := range r.declared(op) {
		r.compareArgument(op, declared, offered)
	}
}

func (r *listReview) compareArgument(op operation, declared argument, offered []argument) {
	r.arguments++
	want := opening(declared.description, argumentOpening)
	var descriptions []string
	for _, a := range offered {
		if !isNameFor(a.name, declared.name) {
			continue
		}
		if strings.Contains(a.description, want) {
			return
		}
		descriptions = append(descriptions, a.description)
	}
	if descriptions == nil {
		r.lost = append(r.lost, fmt.Sprintf("%s: %s is lost", op.route(), declared.name))
		return
	}
	r.shortArguments = append(r.shortArguments,
		fmt.Sprintf("%s: %s says %q; want %q in it", op.route(), declared.name, descriptions[0], want))
}

// isNameFor allows for the suffix that tells two arguments of one name apart.
func isNameFor(offered, declared string) bool {
	suffix, found := strings.CutPrefix(offered, declared)
	return found && slices.Contains([]string{"", "_path", "_query", "_header"}, suffix)
}

func (r *listReview) printExamples() {
	const examples = 10
	for _, faults := range [][]string{r.lost, r.shortTools, r.shortArguments} {
		for _, fault := range faults[:min(len(faults), examples)] {
			fmt.Fprintln(os.Stderr, fault)
		}
	}
}

func (r *listReview) declared(op operation) []argument {
	var declared []argument
	for _, p := range slices.Concat(op.item.Get("parameters").Items(), op.node.Get("parameters").Items()) {
		parameter := resolve(r.document, p.Value)
		declared = append(declared, argument{parameter.Get("name").Text(), parameter.Get("description").Text()})
	}
	body := resolve(r.document, op.node.Get("requestBody"))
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
	for _, keyword := range []string{"allOf", "oneOf", "anyOf"} {
		for _, part := range schema.Get(keyword).Items() {
			all = append(all, properties(root, part.Value)...)
		}
	}
	return all
}

func resolve(root, n *jsontree.Node) *jsontree.Node {
	for n.Get("$ref") != nil {
		pointer := strings.TrimPrefix(n.Get("$ref").Text(), "#/")
		n = root.Get(strings.Split(pointer, "/")...)
	}
	return n
}

// opening returns the first characters of a description as plain text.
func opening(markup string, characters int) string {
	text := []rune(plain.Text(markup, len(markup)))
	return strings.TrimSpace(string(text[:min(len(text), characters)]))
}
