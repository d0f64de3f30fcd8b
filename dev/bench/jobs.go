package main

import "github.com/toolgate-mcp/toolgate/dev/bench/jobs"

// ofRelease ends the name of a recording that was made on the earlier release.
const ofRelease = "-release"

// recordJobs records on the earlier release if one is named, and else on this toolgate.
func recordJobs(b *bench) {
	suite := jobs.Start(b, b.record)
	if b.release != "" {
		suite.Record(b, b.release, b.record+ofRelease)
		return
	}
	suite.Record(b, b.binary, b.record)
}

func replaySearchJobs(b *bench) {
	outcome := jobs.Start(b, "gitea").Replay(b, b.binary, "gitea")
	table("On Gitea, in search mode", "Turns", "Tokens")
	var all jobs.Cost
	for _, cost := range outcome.Jobs {
		row(cost.Job, cost.Turns, cost.Tokens)
		all.Turns += cost.Turns
		all.Tokens += cost.Tokens
	}
	row("**All ten**", all.Turns, all.Tokens)
	row("The tool list and instructions, once", "", outcome.ListTokens)

	b.target("ten jobs on Gitea, tokens", float64(all.Tokens), 4000)
	b.target("ten jobs on Gitea, turns", float64(all.Turns), 22)
	b.target("the tool list in search mode, tokens", float64(outcome.ListTokens), 800)
}

func replayListJobs(b *bench) {
	const (
		fewTokens    = 600
		timesAsCheap = 10
	)
	columns := []any{"On Kubernetes and Prefect, in list mode", "Turns", "Tokens"}
	if b.release != "" {
		columns = append(columns, "The earlier release's tokens")
	}
	table(columns...)
	for _, service := range []string{"kubernetes", "prefect"} {
		suite := jobs.Start(b, service)
		var earlier jobs.Outcome
		if b.release != "" {
			earlier = suite.Replay(b, b.release, service+ofRelease)
		}
		for i, cost := range suite.Replay(b, b.binary, service).Jobs {
			cells := []any{cost.Job, cost.Turns, cost.Tokens}
			mostTokens := fewTokens
			if b.release != "" {
				cells = append(cells, earlier.Jobs[i].Tokens)
				mostTokens = max(fewTokens, earlier.Jobs[i].Tokens/timesAsCheap)
			}
			row(cells...)
			b.target(cost.Job+", tokens", float64(cost.Tokens), float64(mostTokens))
		}
	}
}
