package jobs

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/services/gitea"
)

// forge is a running Gitea with the plan of its content.
type forge struct {
	t      testing.TB
	server *gitea.Server
	plan   organization
}

// create makes something and returns its id.
func (f forge) create(path string, body object) int {
	var made struct{ ID int }
	f.server.API(f.t, http.MethodPost, path, body, &made)
	return made.ID
}

// seed makes one thing at a time, so that each has the same id in every run.
func (f forge) seed() {
	f.create("/orgs", object{"username": "acme"})
	for _, user := range f.plan.users {
		f.create("/admin/users", object{
			"username":             user,
			"email":                user + "@example.com",
			"password":             "password-of-" + user,
			"must_change_password": false,
		})
	}
	f.seedTeam("developers", f.plan.users)
	f.seedTeam("oncall", f.plan.onCall)
	for _, r := range f.plan.repositories {
		f.create("/orgs/acme/repos", object{
			"name":           r.name,
			"description":    "Acme " + r.name,
			"auto_init":      true,
			"default_branch": "main",
		})
		f.seedIssues(r)
		f.seedCode(r)
	}
}

func (f forge) seedTeam(name string, members []string) {
	id := f.create("/orgs/acme/teams", object{
		"name":                      name,
		"permission":                "write",
		"includes_all_repositories": true,
		"units":                     []string{"repo.code", "repo.issues", "repo.pulls"},
	})
	for _, member := range members {
		f.server.API(f.t, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", id, member), nil, nil)
	}
}

func (f forge) seedIssues(r repository) {
	path := "/repos/acme/" + r.name
	labelIDs := map[string]int{}
	for _, label := range f.plan.labels {
		labelIDs[label] = f.create(path+"/labels", object{"name": label, "color": "#336699"})
	}
	milestoneIDs := map[string]int{}
	for _, milestone := range f.plan.milestones {
		milestoneIDs[milestone] = f.create(path+"/milestones", object{"title": milestone})
	}
	for _, planned := range r.issues {
		var labels []int
		for _, label := range planned.labels {
			labels = append(labels, labelIDs[label])
		}
		f.create(path+"/issues", object{
			"title":     planned.title,
			"body":      planned.body,
			"closed":    planned.isClosed,
			"labels":    labels,
			"milestone": milestoneIDs[planned.milestone],
			"assignee":  planned.assignee,
		})
		for _, comment := range planned.comments {
			f.create(fmt.Sprintf("%s/issues/%d/comments", path, planned.number), object{"body": comment})
		}
	}
}

func (f forge) seedCode(r repository) {
	path := "/repos/acme/" + r.name
	for name, content := range r.files {
		f.create(path+"/contents/"+name, object{"content": []byte(content), "message": "Add " + name})
	}
	for i := range r.pulls {
		branch := fmt.Sprintf("change-%d", i)
		f.create(path+"/contents/"+branch, object{"content": []byte(branch), "new_branch": branch})
		f.create(path+"/pulls", object{"base": "main", "head": branch, "title": "Merge " + branch})
	}
	for i, tag := range r.releases {
		if i > 0 {
			time.Sleep(time.Second) // Gitea tells the latest release by the second.
		}
		f.create(path+"/releases", object{
			"tag_name":         tag,
			"name":             tag,
			"target_commitish": "main",
			"body":             "Fixes and small improvements.",
		})
	}
}
