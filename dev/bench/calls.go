package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const httpCallers = 16

// keepBusy has each of a server's callers repeat an operation for a while, and returns the cost of one.
func (s *server) keepBusy(spell time.Duration, operation func(*client)) sample {
	var done atomic.Int64
	failures := make([]error, len(s.callers))
	spent := s.cost(func() {
		var callers sync.WaitGroup
		end := time.Now().Add(spell)
		for i, c := range s.callers {
			callers.Go(func() {
				failures[i] = catch(func() {
					for more := true; more; more = time.Now().Before(end) {
						operation(c)
						done.Add(1)
					}
				})
			})
		}
		callers.Wait()
	})
	check(cmp.Or(failures...))
	spent.time /= time.Duration(done.Load())
	spent.cpu /= time.Duration(done.Load())
	return spent
}

// repeating warms a server up, and returns a trial of one operation on it.
func (b *bench) repeating(name string, s *server, operation func(*client)) trial {
	s.keepBusy(b.spell(), operation)
	return trial{name, func() sample { return s.keepBusy(b.spell(), operation) }}
}

func (b *bench) fetchThrough(c *client, r *reply) (text, sent string) {
	return b.api.fetch(r, func(arguments object) string { return c.call(c.server.issueTool, arguments) })
}

// getting is the operation of one call whose reply is checked.
func (b *bench) getting(r *reply) func(*client) {
	return func(c *client) { wantJSON(b.fetchThrough(c, r)) }
}

// lineup is the servers of one comparison. Only ours have targets.
type lineup struct {
	ours, peers, references []program
}

func (b *bench) fullLineup() lineup {
	ours, sdk := b.listing(b.github()), b.sdkProxy()
	return lineup{[]program{ours, ours.modern()}, []program{b.npmPeer(b.github()), b.fastMCP(b.github())}, []program{sdk, sdk.modern()}}
}

func callsOnStdio(b *bench) {
	b.compareCalls("A call with a 2 KB reply on stdio", 2*kb, 1.6, b.fullLineup(), b.onStdio)
}

func callsOnHTTP(b *bench) {
	about := fmt.Sprintf("A call with a 2 KB reply on HTTP, from %d callers at once", httpCallers)
	b.compareCalls(about, 2*kb, 3, b.fullLineup(), func(p program) *server { return b.onHTTP(p, httpCallers) })
}

func callsWithLargeReply(b *bench) {
	b.compareCalls("A call with a 1 MB reply on stdio. toolgate cleans and keeps all of it, and returns the first part; the others return it whole", mb, 2,
		lineup{ours: []program{b.listing(b.github())}, references: []program{
			b.listing(b.github(), "--set", "limits.result_chars=2000000").named("toolgate, with `limits.result_chars` raised to return it whole"), b.sdkProxy(),
		}}, b.onStdio)
}

func (b *bench) compareCalls(about string, size int, timesFloor float64, l lineup, start func(program) *server) {
	get := b.getting(b.api.offerIssues(size))
	var trials []trial
	for i, p := range slices.Concat(l.ours, l.peers, l.references, []program{b.floor()}) {
		s := start(p)
		if i < len(l.ours)+len(l.peers) {
			s.tools(1) // as a client does first
		}
		s.keepBusy(4*b.spell(), get) // Node compiles as it runs
		trials = append(trials, b.repeating(p.name, s, get))
	}
	samples := b.medians(trials...)
	floor, peers := samples[len(samples)-1], samples[len(l.ours):][:len(l.peers)]
	columns := []any{"Server", "Time, ms", "CPU, ms", "Peak, MB", "Times the floor's CPU"}
	if len(peers) > 0 {
		columns = append(columns, "Share of the cheapest peer's CPU")
	}
	table(about+". The tool is one of GitHub's document, and the protocol is "+legacyVersion+" unless named. The floor and the bare proxy have GOGC=400.", columns...)
	for i, s := range samples {
		cells := []any{trials[i].name, ms(s.time), ms(s.cpu), megabytes(s.peak), ratio(s.cpu, floor.cpu), ""}
		if i < len(l.ours) {
			if cells[4] = b.atMost(ratio(s.cpu, floor.cpu), timesFloor); len(peers) > 0 {
				cheapest := slices.MinFunc(peers, func(a, b sample) int { return cmp.Compare(a.cpu, b.cpu) })
				cells[5] = b.atMost(ratio(s.cpu, cheapest.cpu), 0.2)
			}
		}
		row(cells[:len(columns)]...)
	}
}
