package main

import (
	"fmt"
	"maps"
	"net/http"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

const (
	giteaIssues     = 100
	issuesPerPage   = 50 // Gitea gives no more.
	giteaRepository = "planner"
	listIssuesTool  = "issue_list_issues"
)

type titled struct {
	Number int
	Title  string
}

// titlesJob is the job of getting the number and title of every issue from a real Gitea.
type titlesJob struct {
	bench *bench
	gitea *gitea.Server
	count func(text string) int
	// titles holds what Gitea has, by number.
	titles map[int]string
}

// spending is what a job took of a model.
type spending struct{ calls, tokens int }

func issueTitles(b *bench) {
	const mostShareOfRaw = 0.1
	job := titlesJob{bench: b, gitea: gitea.Start(b), count: newTokenCounter(), titles: map[int]string{}}
	job.createIssues()
	raw := job.rawTokens()

	fields := []string{"number", "title"}
	searching := job.run("search", func(c *client, arguments object) string {
		return c.call("call_read_tool", object{"name": listIssuesTool, "arguments": arguments, "fields": fields})
	})
	listing := job.run("list", func(c *client, arguments object) string {
		handle := nextReading(c.call(listIssuesTool, arguments))["handle"]
		return c.call("read_result", object{"handle": handle, "fields": fields})
	})
	table("The number and title of 100 issues from a real Gitea, in o200k_base tokens. "+
		"Every call's arguments and result are counted; the tool list is not.",
		"Way", "Calls", "Tokens", "Share of the raw replies")
	row("Gitea's raw replies", giteaIssues/issuesPerPage, raw, 1)
	row("Search mode, naming the fields", searching.calls, searching.tokens,
		b.atMost(ratio(searching.tokens, raw), mostShareOfRaw))
	row("List mode, through read_result", listing.calls, listing.tokens, ratio(listing.tokens, raw))
}

func (j titlesJob) issuesPath() string {
	return "/repos/" + j.gitea.User + "/" + giteaRepository + "/issues"
}

func (j titlesJob) createIssues() {
	j.gitea.API(j.bench, http.MethodPost, "/user/repos", object{"name": giteaRepository}, nil)
	for i := range giteaIssues {
		var made titled
		content := object{"title": prose(i, 40), "body": prose(-i, 270)}
		j.gitea.API(j.bench, http.MethodPost, j.issuesPath(), content, &made)
		j.titles[made.Number] = made.Title
	}
}

// rawTokens counts the tokens of Gitea's own replies.
func (j titlesJob) rawTokens() int {
	tokens := 0
	for page := 1; page <= giteaIssues/issuesPerPage; page++ {
		target := fmt.Sprintf("%s?limit=%d&page=%d", j.issuesPath(), issuesPerPage, page)
		_, reply := j.gitea.Try(j.bench, http.MethodGet, target, nil)
		if got := len(decode[[]titled](reply)); got != issuesPerPage {
			failf("Gitea's page %d has %d issues; want %d", page, got, issuesPerPage)
		}
		tokens += j.count(string(reply))
	}
	return tokens
}

// run does the job in a mode, and checks the answer. getPage returns the result that has a page's numbers and titles.
func (j titlesJob) run(mode string, getPage func(c *client, arguments object) string) spending {
	p := j.bench.serving(
		"--spec", j.gitea.Spec(),
		"--base-url", j.gitea.URL+"/api/v1",
		"--header", "Authorization: token ${GITEA_TOKEN}",
		"--all",
		"--mode", mode)
	p.env = []string{"GITEA_TOKEN=" + j.gitea.Token}
	c := j.bench.onStdio(p).client
	var spent spending
	c.overhear = func(call, result string) {
		spent.calls++
		spent.tokens += j.count(call) + j.count(result)
	}
	if mode == "search" {
		if best := c.bestHit("list the issues of a repository"); best != listIssuesTool {
			failf("the search finds %s; want %s", best, listIssuesTool)
		}
	}
	var found []titled
	for page := 1; page <= giteaIssues/issuesPerPage; page++ {
		arguments := object{"owner": j.gitea.User, "repo": giteaRepository, "limit": issuesPerPage, "page": page}
		for _, part := range c.pages(getPage(c, arguments)) {
			found = append(found, decode[[]titled]([]byte(part))...)
		}
	}
	titles := map[int]string{}
	for _, one := range found {
		titles[one.Number] = one.Title
	}
	if len(found) != giteaIssues || !maps.Equal(titles, j.titles) {
		failf("%s mode gives %d issues that are not the %d in Gitea", mode, len(found), giteaIssues)
	}
	return spent
}
