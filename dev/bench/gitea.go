package main

import (
	"fmt"
	"maps"
	"net/http"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

type titled struct {
	Number int
	Title  string
}

func issueTitles(b *bench) {
	const (
		issues, perPage = 100, 50 // Gitea gives no more in a page
		repository      = "planner"
		listTool        = "issue_list_issues"
	)
	g, count := gitea.Start(b), newTokenCounter()
	g.API(b, http.MethodPost, "/user/repos", object{"name": repository}, nil)
	route := "/repos/" + g.User + "/" + repository + "/issues"
	want, raw := map[int]string{}, 0
	for i := range issues {
		var made titled
		g.API(b, http.MethodPost, route, object{"title": prose(i, 40), "body": prose(-i, 270)}, &made)
		want[made.Number] = made.Title
	}
	for page := 1; page <= issues/perPage; page++ {
		_, reply := g.Try(b, http.MethodGet, fmt.Sprintf("%s?limit=%d&page=%d", route, perPage, page), nil)
		if got := len(decode[[]titled](reply)); got != perPage {
			failf("Gitea's page %d has %d issues; want %d", page, got, perPage)
		}
		raw += count(string(reply))
	}

	// task returns the calls and tokens that a mode takes. getPage returns the result that has a page's numbers and titles.
	task := func(mode string, getPage func(c *client, arguments object) string) (calls, tokens int) {
		p := b.serving("--spec", g.Spec(), "--base-url", g.URL+"/api/v1", "--header", "Authorization: token ${GITEA_TOKEN}", "--all", "--mode", mode)
		p.env = []string{"GITEA_TOKEN=" + g.Token}
		s := b.onStdio(p)
		s.overhear = func(call, result string) { calls, tokens = calls+1, tokens+count(call)+count(result) }
		if mode == "search" {
			wantIn(s.call("search_tools", object{"query": "list the issues of a repository"}), "Call "+listTool+" with")
		}
		var found []titled
		for page := 1; page <= issues/perPage; page++ {
			for _, part := range s.pages(getPage(s.client, object{"owner": g.User, "repo": repository, "limit": perPage, "page": page})) {
				found = append(found, decode[[]titled]([]byte(part))...)
			}
		}
		got := map[int]string{}
		for _, one := range found {
			got[one.Number] = one.Title
		}
		if len(found) != issues || !maps.Equal(got, want) {
			failf("%s mode gives %d issues that are not the %d in Gitea", mode, len(found), issues)
		}
		return calls, tokens
	}
	fields := []string{"number", "title"}
	searchCalls, searchTokens := task("search", func(c *client, arguments object) string {
		return c.call("call_read_tool", object{"name": listTool, "arguments": arguments, "fields": fields})
	})
	listCalls, listTokens := task("list", func(c *client, arguments object) string {
		return c.call("read_result", object{"handle": onward(c.call(listTool, arguments))["handle"], "fields": fields})
	})
	table("The number and title of 100 issues from a real Gitea, in o200k_base tokens. Every call's arguments and result are counted; the tool list is not.",
		"Way", "Calls", "Tokens", "Share of the raw replies")
	row("Gitea's raw replies", issues/perPage, raw, 1)
	row("Search mode, naming the fields", searchCalls, searchTokens, b.atMost(ratio(searchTokens, raw), 0.1))
	row("List mode, through read_result", listCalls, listTokens, ratio(listTokens, raw))
}
