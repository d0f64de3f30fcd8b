package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// featuresProfile has each operation of the benchmark's document twice: plain, and with a guard.
// It takes the document and the API's URL.
const featuresProfile = `
name: features
api:
  spec: %q
  url: %q
  headers: {Authorization: "Bearer ${BENCH_TOKEN}"}
server: {rate: 1000000}
tools:
  - {name: issues_get, operation: issues_get}
  - name: get_with_rules
    operation: issues_get
    rules:
      - require: '.path.owner == "bench"'
      - require: '.path.issue_number | type == "number" and . > 0'
  - {name: send_records, operation: send_records}
  - name: send_with_rule
    operation: send_records
    rules:
      - require: '.body.records | all(.count < 1000)'
  - {name: send_with_budget, operation: send_records}
budgets:
  - {tools: [send_with_budget], max: 1000000, per: 1h}
`

// feature is one call whose result is checked.
type feature struct {
	name string
	use  func(call caller)
}

func (b *bench) reading(name, tool string) feature {
	issues := b.api.offerIssues(2 * kb)
	return feature{name, func(call caller) {
		wantJSON(b.api.fetch(issues, func(arguments object) string { return call(tool, arguments) }))
	}}
}

func writing(name, tool string, size int) feature {
	body := records(size)
	want := digest(body)
	return feature{name, func(call caller) { wantIn(call(tool, json.RawMessage(body)), want) }}
}

func emptyScript() feature {
	return feature{"An empty script", func(call caller) {
		wantIn(call("run_read_script", object{"code": "return 6 * 7"}), "42")
	}}
}

// tallyScript counts the issues of one author in a 5 MB reply, along with everyone else's.
func (b *bench) tallyScript() feature {
	const code = `const counts = {};
		for (const issue of (await tools.issues_get(%s)).items) {
			counts[issue.user.login] = (counts[issue.user.login] ?? 0) + 1;
		}
		return counts;`
	issues := b.api.offerIssues(5 * mb)
	want := fmt.Sprintf(`"user7":%d,`, strings.Count(issues.tail, `"login":"user7"`))
	return feature{"A script that tallies a 5 MB reply", func(call caller) {
		text, _ := b.api.fetch(issues, func(arguments object) string {
			return call("run_read_script", object{"code": fmt.Sprintf(code, encode(arguments))})
		})
		wantIn(text, want)
	}}
}

func timeFeatures(b *bench) {
	profile := b.file("features.yaml", func() []byte {
		return fmt.Appendf(nil, featuresProfile, b.ownDocument(), b.api.URL)
	})
	ways := []way{
		b.throughServer(b.onStdio(b.serving(profile))),
		b.throughServer(b.onHTTP(b.serving(profile), 1)),
		b.throughLibrary(profile),
		b.throughCommand(profile),
	}
	table("Time, ms", "stdio", "HTTP", "Go library", "`toolgate call`")
	// measure prints the rows of features that take turns, and returns what each cost on stdio.
	measure := func(features ...feature) []sample {
		var trials []trial
		for _, f := range features {
			for _, through := range ways {
				trials = append(trials, through(f))
			}
		}
		samples := b.medians(trials...)
		var onStdio []sample
		for i, f := range features {
			own := samples[i*len(ways):]
			row(f.name, ms(own[0].time), ms(own[1].time), ms(own[2].time), ms(own[3].time))
			onStdio = append(onStdio, own[0])
		}
		return onStdio
	}
	reads := measure(b.reading("A 2 KB read", issueTool), b.reading("The same with two rules", "get_with_rules"))
	measure(writing("A 2 KB write", "send_records", 2*kb), writing("The same with a budget", "send_with_budget", 2*kb))
	measure(writing("A 1 MB write", "send_records", mb), writing("The same with a rule on each item", "send_with_rule", mb))
	scripts := measure(emptyScript(), b.tallyScript())

	b.target("a call with two rules, times the CPU of one without", ratio(reads[1].cpu, reads[0].cpu), 1.2)
	b.target("an empty script, ms", ms(scripts[0].time), 15)
	b.target("a tally over 5 MB, ms", ms(scripts[1].time), 400)
}

// measureIdleScripts shows what scripts cost a server that offers them and runs none.
func measureIdleScripts(b *bench) {
	const calls = 100
	get := b.getting(b.api.offerIssues(2 * kb))
	afterCalls := func(p program) trial {
		return trial{p.name, func() sample {
			s := b.onStdio(p)
			defer s.stop()
			s.client.tools(ownOperations)
			for range calls {
				get(s.client)
			}
			if hasHadChild(s.pid) {
				failf("a server that ran no script has started a child")
			}
			return sample{peak: peakOf(s.pid), private: privateOf(s.pid)}
		}}
	}
	ours := b.toolgate(b.ownDocument())
	trials := []trial{afterCalls(ours)}
	if b.release != "" {
		trials = append(trials, afterCalls(b.earlier(ours)))
	}
	samples := b.medians(trials...)
	table("Memory after 100 calls and no script, MB", "Peak", "Without the program's own pages")
	for i, s := range samples {
		row(trials[i].name, megabytes(s.peak), megabytes(s.private))
	}
	if b.release != "" {
		b.target("a server that runs no script, MB over the release", megabytes(samples[0].peak-samples[1].peak), 4)
	}
}
