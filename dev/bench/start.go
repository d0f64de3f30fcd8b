package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

// searchModeTools is how many tools, at least, stand in for the list in search mode.
const searchModeTools = 5

// starting times a program from its spawn to the last byte of its tool list.
// The list must have so many tools and hold the texts.
func (b *bench) starting(p program, tools int, texts ...string) trial {
	return trial{p.name, func() sample {
		s := b.onStdio(p)
		defer s.stop()
		list := s.client.tools(tools)
		spent := sample{time: s.client.answered.Sub(s.began), cpu: cpuOf(s.pid), peak: peakOf(s.pid)}
		for _, text := range texts {
			wantIn(string(list), text)
		}
		return spent
	}}
}

func (b *bench) startingInBothModes(document string, count int) []trial {
	return []trial{
		b.starting(b.listing(document).named("toolgate, list mode"), count),
		b.starting(b.toolgate(document).named("toolgate, default (search) mode"), searchModeTools),
	}
}

func startOnJSON(b *bench) { b.startBesidePeers(b.github(), "JSON") }
func startOnYAML(b *bench) { b.startBesidePeers(b.asYAML(b.github()), "YAML") }

func (b *bench) startBesidePeers(document, format string) {
	const (
		leastTimesAsFast  = 5
		mostShareOfMemory = 1.0 / 3
	)
	count := countOperations(b.github())
	ours := b.startingInBothModes(document, count)
	peers := []trial{b.starting(b.npmPeer(document), count), b.starting(b.fastMCP(document), count)}
	trials := slices.Concat(ours, peers)
	samples := b.medians(trials...)
	fastestPeer := slices.MinFunc(samples[len(ours):], func(a, b sample) int { return cmp.Compare(a.time, b.time) })

	about := fmt.Sprintf("From spawn to the whole tool list, on GitHub's document as %s (%s, %d operations).",
		format, sizeName(sizeOf(document)), count)
	table(about, "Server", "Time, ms", "CPU, ms", "Peak, MB", "Times as fast as the fastest peer", "Share of its memory")
	for i, s := range samples {
		var speed, memory string
		if i < len(ours) {
			speed = b.atLeast(ratio(fastestPeer.time, s.time), leastTimesAsFast)
			memory = b.atMost(ratio(s.peak, fastestPeer.peak), mostShareOfMemory)
		}
		row(trials[i].name, ms(s.time), ms(s.cpu), megabytes(s.peak), speed, memory)
	}
}

func startEverWorks(b *bench) {
	const toolsOfDocument = 120 // It lacks the routes of the other seven.
	works := b.serving("ever-works").named("ever-works")
	works.env = []string{
		"EVER_WORKS_API_KEY=ew_live_" + credential,
		"EVER_WORKS_API_URL=" + b.api.URL,
		"EVER_WORKS_OPENAPI_SPEC_PATH=" + testkit.Shared(b, "data/ever-works/openapi.json"),
	}
	oneTool := b.serving(b.oneToolProfile()).named("One tool")
	samples := b.medians(b.starting(oneTool, 1, issueTool), b.starting(works, toolsOfDocument))
	one := samples[0]
	all := samples[1]
	table("From spawn to the whole tool list. The target is twice a one-tool profile's time plus 60 ms.",
		"Profile", "Time, ms", "CPU, ms", "Peak, MB")
	row("One tool", ms(one.time), ms(one.cpu), megabytes(one.peak))
	row("ever-works, with its overlay", b.atMost(ms(all.time), 2*ms(one.time)+60), ms(all.cpu), megabytes(all.peak))
}

func startOnLargest(b *bench) {
	document := b.largestDocument()
	count := countOperations(document)
	trials := b.startingInBothModes(document, count)
	samples := b.medians(trials...)
	about := fmt.Sprintf("From spawn to the whole tool list, on Microsoft Graph's beta document (%s, %d operations).",
		sizeName(sizeOf(document)), count)
	table(about, "Server", "Time, ms", "CPU, ms", "Peak, MB")
	for i, s := range samples {
		row(trials[i].name, ms(s.time), ms(s.cpu), megabytes(s.peak))
	}
}
