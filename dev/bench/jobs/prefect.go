package jobs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate-mcp/toolgate/dev/services/prefect"
)

// flowRun is the plan of one run.
type flowRun struct {
	name     string
	flow     string
	state    string
	customer string
}

func flows() []string {
	return strings.Fields("backup billing-export crm-sync daily-report reindex train-model")
}

func planRuns() []flowRun {
	const count = 450
	random := newRandom()
	var runs []flowRun
	for i := range count {
		runs = append(runs, flowRun{
			name:     fmt.Sprintf("run-%03d", i),
			flow:     pick(random, flows()),
			state:    pickWeighted(random, []string{"COMPLETED", "FAILED", "CANCELLED", "CRASHED"}, 15, 3, 1, 1),
			customer: pick(random, strings.Fields("alder birch cedar elm hazel maple rowan willow")),
		})
	}
	return runs
}

func startPrefect(t testing.TB) Suite {
	server := prefect.Start(t)
	flowIDs := map[string]string{}
	for _, flow := range flows() {
		var made struct{ ID string }
		server.Post(t, "/flows/", object{"name": flow}, &made)
		flowIDs[flow] = made.ID
	}
	runs := planRuns()
	for _, run := range runs {
		server.Post(t, "/flow_runs/", object{
			"name":       run.name,
			"flow_id":    flowIDs[run.flow],
			"parameters": object{"customer": run.customer},
			"state":      object{"type": run.state},
		}, nil)
	}
	return Suite{
		source: []string{ownFile(t, "prefect.yaml")},
		env:    []string{"PREFECT_URL=" + server.URL},
		jobs:   []job{runsByState(runs), failuresByCustomer(runs)},
	}
}

func runsByState(runs []flowRun) job {
	counts := map[string]map[string]int{}
	for _, flow := range flows() {
		counts[flow] = map[string]int{}
	}
	for _, run := range runs {
		counts[run.flow][run.state]++
	}
	return job{
		title: fmt.Sprintf("Runs by flow and state, of %d", len(runs)),
		wording: "For each flow, how many of its runs are in each type of state? " +
			"Answer as {flow's name: {STATE_TYPE: count, …}, …}, without counts of zero.",
		answer: counts,
	}
}

func failuresByCustomer(runs []flowRun) job {
	counts := map[string]int{}
	for _, run := range runs {
		if run.state == "FAILED" {
			counts[run.customer]++
		}
	}
	return job{
		title: "Failed runs for each value of a parameter",
		wording: "Every flow run has a parameter named customer. How many runs are in the state FAILED for each " +
			"customer? Answer as {customer: count, …}.",
		answer: counts,
	}
}
