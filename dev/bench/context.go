package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tiktoken-go/tokenizer"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

func newTokenCounter() func(text string) int {
	codec := must(tokenizer.Get(tokenizer.O200kBase))
	return func(text string) int { return must(codec.Count(text)) }
}

// rows returns a file of tab-separated values without its heading.
func rows(path string) [][]string {
	var all [][]string
	for line := range strings.Lines(readText(path)) {
		all = append(all, strings.Split(strings.TrimSpace(line), "\t"))
	}
	return all[1:]
}

func (b *bench) searchData(name string) string {
	return filepath.Join(testkit.Root(b), "dev", "e2e", "search", "testdata", name)
}

// queriesOf returns the model-labelled queries for an API.
func (b *bench) queriesOf(api string) []string {
	var queries []string
	for _, path := range must(filepath.Glob(b.searchData("*/" + api + ".tsv"))) {
		for _, labelled := range rows(path) {
			queries = append(queries, labelled[0])
		}
	}
	if queries == nil {
		failf("there are no queries for %s", api)
	}
	return queries
}

// answerSizes counts the tokens of search answers.
type answerSizes struct {
	queries      int
	total        int
	largest      int
	largestQuery string
}

func (a *answerSizes) add(c *client, count func(string) int, api string, queries []string) {
	for _, query := range queries {
		tokens := count(c.call("search_tools", object{"query": query}))
		a.queries++
		a.total += tokens
		if tokens > a.largest {
			a.largest = tokens
			a.largestQuery = fmt.Sprintf("%s: %q", api, query)
		}
	}
}

func searchSize(b *bench) {
	const (
		mostListTokens   = 1000
		mostAnswerTokens = 1500
	)
	count := newTokenCounter()
	var labelled, everyOperation answerSizes
	for _, entry := range rows(b.searchData("documents.tsv")) {
		api := entry[0]
		s := b.onStdio(b.toolgate(testkit.NPM(b, entry[1]), "--mode", "search"))
		labelled.add(s.client, count, api, b.queriesOf(api))
		s.stop()
	}
	var summaries []string
	for _, op := range operations(readDocument(b.github())) {
		summaries = append(summaries, op.node.Get("summary").Text())
	}
	github := b.onStdio(b.toolgate(b.github())).client
	everyOperation.add(github, count, "github", summaries)
	listTokens := count(string(github.tools(searchModeTools)))

	table("Search mode, in o200k_base tokens.", "Measure", "Tokens")
	row("GitHub's tool list", b.atMost(float64(listTokens), mostListTokens))
	report := func(about string, a answerSizes) {
		row(fmt.Sprintf("Mean answer to %d %s", a.queries, about), a.total/a.queries)
		row("The largest of them ("+a.largestQuery+")", b.atMost(float64(a.largest), mostAnswerTokens))
	}
	report("model-labelled queries", labelled)
	report("queries, the summary of each GitHub operation", everyOperation)
}

func pageLargeReply(b *bench) {
	r := b.api.offerIssues(10 * mb)
	var pages []string
	paging := func() sample {
		s := b.onStdio(b.toolgate(b.ownDocument()))
		defer s.stop()
		s.client.tools(ownOperations)
		return s.cost(func() {
			text, sent := b.fetchThrough(s.client, r)
			pages = s.client.pages(text)
			wantAll(pages, sent)
		})
	}
	spent := b.medians(trial{"paging", paging})[0]
	table("A reply read to its end through read_result, with one request to the API. "+
		"The pages add up to it byte for byte.", "Reply", "Pages", "Time, ms", "CPU, ms", "Peak, MB")
	row("10 MB", len(pages), ms(spent.time), ms(spent.cpu), megabytes(spent.peak))
}
