package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const httpCallers = 16

// keepBusy has each of a server's callers repeat an operation for a while, and returns the cost of one.
func (s *server) keepBusy(length time.Duration, operation func(*client)) sample {
	var done atomic.Int64
	end := time.Now().Add(length)
	repeat := func(c *client) {
		for {
			operation(c)
			done.Add(1)
			if time.Now().After(end) {
				return
			}
		}
	}
	failures := make([]error, len(s.callers))
	spent := s.cost(func() {
		var callers sync.WaitGroup
		for i, c := range s.callers {
			callers.Go(func() { failures[i] = catch(func() { repeat(c) }) })
		}
		callers.Wait()
	})
	check(errors.Join(failures...))
	spent.time /= time.Duration(done.Load())
	spent.cpu /= time.Duration(done.Load())
	return spent
}

// repeating warms a server up, and returns a trial of one operation on it.
func (b *bench) repeating(name string, s *server, operation func(*client)) trial {
	s.keepBusy(b.runLength(), operation)
	return trial{name, func() sample { return s.keepBusy(b.runLength(), operation) }}
}

func (b *bench) fetchThrough(c *client, r *reply) (text, sent string) {
	return b.api.fetch(r, func(arguments object) string { return c.call(c.server.program.issueTool, arguments) })
}

// getting is the operation of one call whose reply is checked.
func (b *bench) getting(r *reply) func(*client) {
	return func(c *client) { wantJSON(b.fetchThrough(c, r)) }
}

// comparison is one call, made through several servers. Only ours have targets.
type comparison struct {
	about     string
	replySize int
	// mostTimesFloor is the target for our CPU, as a multiple of the floor's.
	mostTimesFloor float64
	start          func(program) *server

	ours       []program
	peers      []program
	references []program
}

// mostShareOfPeer is the target for our CPU, as a share of the cheapest peer's.
const mostShareOfPeer = 0.2

// smallCallComparison has all the servers, and lacks what depends on the transport.
func (b *bench) smallCallComparison() comparison {
	ours := b.listing(b.github())
	sdk := b.sdkProxy()
	return comparison{
		replySize:  2 * kb,
		ours:       []program{ours, ours.modern()},
		peers:      []program{b.npmPeer(b.github()), b.fastMCP(b.github())},
		references: []program{sdk, sdk.modern()},
	}
}

func callsOnStdio(b *bench) {
	c := b.smallCallComparison()
	c.about = "A call with a 2 KB reply on stdio."
	c.mostTimesFloor = 1.6
	c.start = b.onStdio
	b.compareCalls(c)
}

func callsOnHTTP(b *bench) {
	c := b.smallCallComparison()
	c.about = fmt.Sprintf("A call with a 2 KB reply on HTTP, from %d callers at once.", httpCallers)
	c.mostTimesFloor = 3
	c.start = func(p program) *server { return b.onHTTP(p, httpCallers) }
	b.compareCalls(c)
}

func callsWithLargeReply(b *bench) {
	uncut := b.listing(b.github(), "--set", "limits.result_chars=2000000").
		named("toolgate, with `limits.result_chars` raised to return it whole")
	b.compareCalls(comparison{
		about: "A call with a 1 MB reply on stdio. " +
			"toolgate cleans and keeps all of it, and returns the first part; the others return it whole.",
		replySize:      mb,
		mostTimesFloor: 2,
		start:          b.onStdio,
		ours:           []program{b.listing(b.github())},
		references:     []program{uncut, b.sdkProxy()},
	})
}

func (b *bench) compareCalls(c comparison) {
	const warmUpRuns = 4 // Node compiles as it runs.
	get := b.getting(b.api.offerIssues(c.replySize))
	withLists := len(c.ours) + len(c.peers)
	var trials []trial
	for i, p := range slices.Concat(c.ours, c.peers, c.references, []program{b.floor()}) {
		s := c.start(p)
		if i < withLists {
			s.client.tools(1) // A client asks for the list first.
		}
		s.keepBusy(warmUpRuns*b.runLength(), get)
		trials = append(trials, b.repeating(p.name, s, get))
	}
	samples := b.medians(trials...)
	floor := samples[len(samples)-1]
	peers := samples[len(c.ours):withLists]

	columns := []any{"Server", "Time, ms", "CPU, ms", "Peak, MB", "Times the floor's CPU"}
	if len(peers) > 0 {
		columns = append(columns, "Share of the cheapest peer's CPU")
	}
	table(c.about+" The tool is one of GitHub's document, and the protocol is "+legacyVersion+" unless named. "+
		"The floor and the bare proxy have GOGC=400.", columns...)
	for i, s := range samples {
		isOurs := i < len(c.ours)
		timesFloor := figure(ratio(s.cpu, floor.cpu))
		if isOurs {
			timesFloor = b.atMost(ratio(s.cpu, floor.cpu), c.mostTimesFloor)
		}
		cells := []any{trials[i].name, ms(s.time), ms(s.cpu), megabytes(s.peak), timesFloor}
		switch {
		case len(peers) > 0 && isOurs:
			cheapest := slices.MinFunc(peers, func(a, b sample) int { return cmp.Compare(a.cpu, b.cpu) })
			cells = append(cells, b.atMost(ratio(s.cpu, cheapest.cpu), mostShareOfPeer))
		case len(peers) > 0:
			cells = append(cells, "")
		}
		row(cells...)
	}
}
