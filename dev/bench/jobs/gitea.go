package jobs

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

// startGitea serves Gitea's whole document in search mode, with no profile.
func startGitea(t testing.TB) Suite {
	f := forge{t: t, server: gitea.Start(t), plan: planOrganization()}
	f.seed()
	return Suite{
		source: []string{
			"--spec", f.server.Spec(),
			"--base-url", f.server.URL + "/api/v1",
			"--header", "Authorization: token ${GITEA_TOKEN}",
			"--all",
			"--mode", "search",
		},
		env: []string{"GITEA_TOKEN=" + f.server.Token},
		jobs: []job{
			f.oneIssue(),
			f.milestones(),
			f.issuesByPerson(),
			f.mostDiscussed(),
			f.latestReleases(),
			f.issuesOfTeam(),
			f.swapLabel(),
			f.changeSetting(),
			f.findError(),
			f.planRelease(),
		},
	}
}

func (f forge) openIssues() []issue {
	all := slices.Clone(f.plan.platform().issues)
	return slices.DeleteFunc(all, func(i issue) bool { return i.isClosed })
}

func (f forge) oneIssue() job {
	planned := f.plan.platform().issues[41]
	answer := object{"title": planned.title, "state": "open", "assignee": nil}
	if planned.isClosed {
		answer["state"] = "closed"
	}
	if planned.assignee != "" {
		answer["assignee"] = planned.assignee
	}
	return job{
		title: "Title, state and assignee of one issue",
		wording: `What are the title, state and assignee of issue 42 in acme/platform? ` +
			`Answer as {"title": …, "state": …, "assignee": login or null}.`,
		answer: answer,
	}
}

func (f forge) milestones() job {
	return job{
		title:   "The milestones of a repository",
		wording: "Which milestones does acme/web have? Answer with a list of their titles, in alphabetical order.",
		answer:  f.plan.milestones,
	}
}

func (f forge) issuesByPerson() job {
	counts := map[string]int{}
	for _, open := range f.openIssues() {
		if open.assignee == "" {
			counts["unassigned"]++
		} else {
			counts[open.assignee]++
		}
	}
	return job{
		title: "Open issues for each person, of 230",
		wording: `How many open issues (not pull requests) are assigned to each person in acme/platform? ` +
			`Answer as {login: count, …, "unassigned": count}.`,
		answer: counts,
	}
}

func (f forge) mostDiscussed() job {
	open := f.openIssues()
	slices.SortFunc(open, func(a, b issue) int { return len(b.comments) - len(a.comments) })
	var answer [][]any
	for _, one := range open[:5] {
		answer = append(answer, []any{one.number, len(one.comments), one.title})
	}
	return job{
		title: "The five with the most comments",
		wording: "Which five open issues of acme/platform have the most comments? " +
			"Answer as [[number, comments, title], …], most comments first.",
		answer: answer,
	}
}

func (f forge) latestReleases() job {
	answer := object{}
	for _, r := range f.plan.repositories {
		answer[r.name] = nil
		if len(r.releases) > 0 {
			answer[r.name] = r.releases[len(r.releases)-1]
		}
	}
	return job{
		title: "The latest release of 12 repositories",
		wording: "What is the latest release of each repository of the organization acme? " +
			"Answer as {repository's name: tag or null, …}.",
		answer: answer,
	}
}

func (f forge) issuesOfTeam() job {
	var answer [][]any
	for _, open := range f.openIssues() {
		if slices.Contains(open.labels, "performance") && slices.Contains(f.plan.onCall, open.assignee) {
			answer = append(answer, []any{open.number, open.assignee})
		}
	}
	return job{
		title: "One team's issues with a label",
		wording: "Which open issues of acme/platform with the label performance are assigned to a member of " +
			"acme's team oncall? Answer as [[number, assignee], …], lowest number first.",
		answer: answer,
	}
}

func (f forge) swapLabel() job {
	count := 0
	for _, open := range f.openIssues() {
		if slices.Contains(open.labels, "needs-triage") {
			count++
		}
	}
	return job{
		title: fmt.Sprintf("Swap a label on %d issues", count),
		wording: "On every open issue of acme/platform that has the label needs-triage, replace that label " +
			"with backlog. Keep their other labels.",
		checkState: f.checkLabels,
	}
}

// storedIssue is an issue as Gitea gives it.
type storedIssue struct {
	Number    int
	Title     string
	Labels    []struct{ Name string }
	Milestone struct{ Title string }
	Assignees []struct{ Login string }
}

func (f forge) storedIssues(repository string) []storedIssue {
	var all []storedIssue
	for number := 1; ; number++ {
		var page []storedIssue
		path := fmt.Sprintf("/repos/acme/%s/issues?state=all&type=issues&limit=50&page=%d", repository, number)
		f.server.API(f.t, http.MethodGet, path, nil, &page)
		if len(page) == 0 {
			return all
		}
		all = append(all, page...)
	}
}

// checkLabels looks at the closed issues too, which must be as they were.
func (f forge) checkLabels() error {
	stored := map[int][]string{}
	for _, one := range f.storedIssues("platform") {
		for _, label := range one.Labels {
			stored[one.Number] = append(stored[one.Number], label.Name)
		}
	}
	for _, planned := range f.plan.platform().issues {
		want := slices.Clone(planned.labels)
		place := slices.Index(want, "needs-triage")
		if place >= 0 && !planned.isClosed {
			want[place] = "backlog"
		}
		got := stored[planned.number]
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			return fmt.Errorf("issue %d has the labels %q; want %q", planned.number, got, want)
		}
	}
	return nil
}

func (f forge) changeSetting() job {
	want := strings.Replace(f.plan.platform().files[configPath], oldSetting, newSetting, 1)
	return job{
		title: "Change one value in a 60 KB file",
		wording: "In the file " + configPath + " of acme/platform, change ledger_sync.timeout_ms from 3000 to 9000, " +
			"and commit that to main.",
		checkState: func() error {
			_, got := f.server.Try(f.t, http.MethodGet, "/repos/acme/platform/raw/"+configPath, nil)
			if string(got) != want {
				return errors.New("the file is not the old one with the one value changed")
			}
			return nil
		},
	}
}

func (f forge) findError() job {
	return job{
		title:   "The one error in a 92 KB log",
		wording: "The file " + logPath + " of acme/infra has one ERROR line. Answer with that whole line, as a string.",
		answer:  errorLine,
	}
}

const checklistTitle = "Release checklist for v3.0"

func (f forge) planRelease() job {
	return job{
		title: "A milestone, an issue in it, and a comment",
		wording: `In acme/billing, create the milestone v3.0, and in it an issue "` + checklistTitle + `" assigned to ` +
			`alice. Then comment on issue 3 with a reference (#number) to the new issue.`,
		checkState: f.checkChecklist,
	}
}

func (f forge) checkChecklist() error {
	made := slices.DeleteFunc(f.storedIssues("billing"), func(i storedIssue) bool { return i.Title != checklistTitle })
	if len(made) != 1 {
		return fmt.Errorf("there are %d checklists; want 1", len(made))
	}
	checklist := made[0]
	isAssigned := len(checklist.Assignees) == 1 && checklist.Assignees[0].Login == "alice"
	if !isAssigned || checklist.Milestone.Title != "v3.0" {
		return fmt.Errorf("the checklist is %+v; want it in v3.0, assigned to alice", checklist)
	}
	var comments []struct{ Body string }
	f.server.API(f.t, http.MethodGet, "/repos/acme/billing/issues/3/comments", nil, &comments)
	for _, comment := range comments {
		if strings.Contains(comment.Body, fmt.Sprintf("#%d", checklist.Number)) {
			return nil
		}
	}
	return errors.New("no comment on issue 3 refers to the checklist")
}
