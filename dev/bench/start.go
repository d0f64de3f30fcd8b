package main

import "fmt"

// searchModeTools is how many tools, at least, stand in for the list in search mode.
const searchModeTools = 5

// starting times a program from its spawn to the last byte of its tool list, which must have so many tools.
// Its memory is read at that moment.
func (b *bench) starting(p program, tools int) trial {
	return trial{p.name, func() sample {
		s := b.onStdio(p)
		defer s.stop()
		var spent sample
		s.client.onMessage = func() {
			spent.resident = residentOf(s.pid)
			spent.private = privateOf(s.pid)
			spent.peak = peakOf(s.pid)
		}
		s.client.tools(tools)
		spent.time = s.client.answered.Sub(s.began)
		return spent
	}}
}

// startingOurs returns the trials of list mode and then search mode.
func (b *bench) startingOurs(document string, operations int) []trial {
	return []trial{
		b.starting(b.listing(document).named("toolgate, listing every tool"), operations),
		b.starting(b.toolgate(document).named("toolgate, in search mode"), searchModeTools),
	}
}

func (b *bench) startingAll(document string, operations int) []trial {
	return append(b.startingOurs(document, operations),
		b.starting(b.npmPeer(document), operations),
		b.starting(b.fastMCP(document), operations))
}

func compareStarts(b *bench) {
	operations := countOperations(b.github())
	trials := b.startingAll(b.github(), operations)
	onJSON := b.medians(trials...)
	onYAML := b.medians(b.startingAll(b.asYAML(b.github()), operations)...)
	largest := b.largestDocument()
	onLargest := b.medians(b.startingOurs(largest, countOperations(largest))...)

	table("Time and memory", "GitHub, 13 MB of JSON", "The same as YAML", "Microsoft Graph, 47 MB")
	cell := func(s sample) string { return fmt.Sprintf("%.0f ms, %.0f MB", ms(s.time), megabytes(s.resident)) }
	for i, t := range trials {
		large := ""
		if i < len(onLargest) {
			large = cell(onLargest[i])
		}
		row(t.name, cell(onJSON[i]), cell(onYAML[i]), large)
	}

	listing := onJSON[0]
	npmPeer := onJSON[2]
	b.target("start on GitHub, share of ivotoby's time", ratio(listing.time, npmPeer.time), 1.0/5)
	b.target("start on GitHub, share of ivotoby's memory", ratio(listing.resident, npmPeer.resident), 1.0/3)
	b.target("the same without the programs' own pages", ratio(listing.private, npmPeer.private), 1.0/3)
	b.target("the same at each one's peak", ratio(listing.peak, npmPeer.peak), 1.0/3)
	b.target("listing a 47 MB document, MB at the peak", megabytes(onLargest[0].peak), 400)
}
