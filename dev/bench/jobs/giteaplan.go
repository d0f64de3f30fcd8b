package jobs

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	configPath = "config/services.conf"
	oldSetting = "ledger_sync.timeout_ms = 3000"
	newSetting = "ledger_sync.timeout_ms = 9000"
	logPath    = "logs/deploy.log"
	errorLine  = "2026-03-01T02:18:23Z ERROR step=migrate table=invoice_lines code=E4417 duplicate key 88213"
)

// organization is the plan of everything that is put into Gitea.
type organization struct {
	users        []string
	onCall       []string
	labels       []string
	milestones   []string
	repositories []repository
}

type repository struct {
	name   string
	issues []issue
	pulls  int
	// releases holds the tags, oldest first.
	releases []string
	files    map[string]string
}

type issue struct {
	number    int
	title     string
	body      string
	isClosed  bool
	labels    []string
	milestone string
	assignee  string
	comments  []string
}

// planOrganization plans 12 repositories with 400 issues. The first one, platform, has 230 of them.
func planOrganization() organization {
	random := newRandom()
	o := organization{
		users:      strings.Fields("alice bob carol dave erin frank grace heidi"),
		onCall:     strings.Fields("alice carol erin heidi"),
		labels:     strings.Fields("bug feature docs performance security needs-triage backlog"),
		milestones: strings.Fields("v1.0 v1.1 v2.0"),
	}
	add := func(name string, issues, pulls int, files map[string]string, releases ...string) {
		r := repository{name: name, pulls: pulls, files: files, releases: releases}
		for number := 1; number <= issues; number++ {
			r.issues = append(r.issues, o.planIssue(random, number))
		}
		o.repositories = append(o.repositories, r)
	}
	add("platform", 230, 5, map[string]string{configPath: planConfig(random, o.users)}, "v1.0.0")
	add("web", 50, 3, nil, "v2.1.0", "v2.1.1")
	add("mobile", 30, 0, nil, "v3.2.0")
	add("billing", 20, 2, nil, "v1.3.0", "v1.3.1")
	add("auth", 15, 1, nil, "v2.4.0")
	add("search", 12, 0, nil, "v3.5.0", "v3.5.1")
	add("docs", 10, 0, nil)
	add("infra", 9, 0, map[string]string{logPath: planLog(random)}, "v2.7.0", "v2.7.1")
	add("cli", 8, 2, nil, "v3.8.0")
	add("sdk", 7, 1, nil, "v1.9.0", "v1.9.1")
	add("analytics", 5, 0, nil, "v2.10.0")
	add("design", 4, 0, nil)

	// Five open issues get more comments than any other, with no tie.
	issues := o.platform().issues
	counts := []int{14, 11, 9, 7, 6}
	for _, i := range random.Perm(len(issues)) {
		if len(counts) > 0 && !issues[i].isClosed {
			issues[i].comments = sentences(random, counts[0])
			counts = counts[1:]
		}
	}
	return o
}

func (o organization) platform() repository { return o.repositories[0] }

func (o organization) planIssue(random *rand.Rand, number int) issue {
	verbs := strings.Fields("Fix Improve Document Investigate Remove Refactor Support Validate")
	places := []string{
		"on Safari", "under load", "for new tenants", "in staging", "after an upgrade", "with SSO", "in EU region",
	}
	planned := issue{
		number:    number,
		title:     pick(random, verbs) + " " + pick(random, features()) + " " + pick(random, places),
		body:      strings.Join(sentences(random, 2+random.IntN(4)), " "),
		isClosed:  random.IntN(4) == 0,
		labels:    []string{pickWeighted(random, o.labels, 8, 6, 3, 2, 1)},
		milestone: pick(random, append([]string{""}, o.milestones...)),
		assignee:  pickWeighted(random, append([]string{""}, o.users...), 9, 9, 8, 7, 5, 4, 3, 2, 1),
		comments:  sentences(random, pickWeighted(random, []int{0, 1, 2}, 3, 2, 1)),
	}
	if random.IntN(5) == 0 {
		planned.labels = append(planned.labels, "needs-triage")
	}
	return planned
}

func features() []string {
	return []string{
		"login flow", "export job", "rate limiter", "webhook retries", "search index", "invoice PDF",
		"session cache", "audit log", "image upload", "email digest", "API paging", "dark theme",
	}
}

func sentences(random *rand.Rand, count int) []string {
	choices := []string{
		"This shows up for about one request in fifty.",
		"Steps: sign in, open the settings page and save twice.",
		"We expected the old value to be kept.",
		"The logs show a retry followed by a timeout.",
		"A customer reported it through support last week.",
		"It does not happen on a fresh install.",
		"The workaround is to clear the cache by hand.",
		"We should add a test before changing this.",
	}
	var picked []string
	for range count {
		picked = append(picked, pick(random, choices))
	}
	return picked
}

// planConfig returns 60 KB of settings, with oldSetting in the middle.
func planConfig(random *rand.Rand, users []string) string {
	const size = 60 * 1024
	const placeOfSetting = 217
	var text strings.Builder
	for n := 1; text.Len() < size; n++ {
		feature := strings.ToLower(pick(random, features()))
		service := fmt.Sprintf("%s_%d", strings.ReplaceAll(feature, " ", "_"), n)
		timeout := fmt.Sprintf("%s.timeout_ms = %d", service, pick(random, []int{1000, 3000, 5000}))
		if n == placeOfSetting {
			service = "ledger_sync"
			timeout = oldSetting
		}
		fmt.Fprintf(&text, "# service %[1]s\n%[2]s\n%[1]s.retries = %[3]d\n%[1]s.owner = %[4]s\n\n",
			service, timeout, random.IntN(6), pick(random, users))
	}
	return text.String()
}

// planLog returns 92 KB of log, with errorLine as its only error.
func planLog(random *rand.Rand) string {
	const lines = 1500
	const secondOfError = 1103
	var text strings.Builder
	for second := range lines {
		if second == secondOfError {
			text.WriteString(errorLine + "\n")
			continue
		}
		level := pickWeighted(random, []string{"INFO", "WARN"}, 9, 1)
		fmt.Fprintf(&text, "2026-03-01T02:%02d:%02dZ %s %s\n", second/60, second%60, level, progress(random))
	}
	return text.String()
}

// progress returns a log message that says nothing of interest.
func progress(random *rand.Rand) string {
	step := pick(random, []string{"fetch", "build", "test", "migrate"})
	return fmt.Sprintf("step=%s worker=%d done in %d ms", step, 1+random.IntN(8), 3+random.IntN(898))
}
