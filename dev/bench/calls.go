package main

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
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
			callers.Go(func() { failures[i] = scope.Catch(func() { repeat(c) }) })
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

// getting is the operation of one call whose reply is checked.
func (b *bench) getting(r *reply) func(*client) {
	return func(c *client) {
		call := func(arguments object) string { return c.call(c.server.program.issueTool, arguments) }
		wantJSON(b.api.fetch(r, call))
	}
}

// sending is the operation of one call whose arguments must arrive byte for byte.
func sending(body []byte) func(*client) {
	want := digest(body)
	return func(c *client) { wantIn(c.call("send_records", json.RawMessage(body)), want) }
}

// cpuByServer returns the CPU of one operation on each server, by the server's name.
func (b *bench) cpuByServer(servers []*server, operation func(*client)) map[string]time.Duration {
	const warmUpRuns = 4 // Node compiles as it runs.
	var trials []trial
	for _, s := range servers {
		s.client.tools(1) // A client asks for the list first.
		s.keepBusy(warmUpRuns*b.runLength(), operation)
		trials = append(trials, b.repeating(s.program.name, s, operation))
	}
	spent := map[string]time.Duration{}
	for i, s := range b.medians(trials...) {
		spent[trials[i].name] = s.cpu
		servers[i].stop()
	}
	return spent
}

func (b *bench) allOnStdio(programs []program) []*server {
	var servers []*server
	for _, p := range programs {
		servers = append(servers, b.onStdio(p))
	}
	return servers
}

func compareCalls(b *bench) {
	document := b.ownDocument()
	ours := []program{b.toolgate(document)}
	if b.release != "" {
		ours = append(ours, b.earlier(ours[0]))
	}
	all := slices.Concat(ours, []program{b.sdkProxy(), b.npmPeer(document), b.fastMCP(document)})

	small := b.getting(b.api.offerIssues(2 * kb))
	onStdio := b.cpuByServer(b.allOnStdio(all), small)
	var webServers []*server
	for _, p := range all {
		webServers = append(webServers, b.onHTTP(p, httpCallers))
	}
	onHTTP := b.cpuByServer(webServers, small)
	largeReply := b.cpuByServer(b.allOnStdio(all), b.getting(b.api.offerIssues(mb)))
	largeArguments := b.cpuByServer(b.allOnStdio(ours), sending(records(mb)))

	table("CPU for one call, ms", "2 KB reply", "The same on HTTP", "1 MB reply", "1 MB of arguments")
	for _, p := range all {
		var arguments any = ""
		if spent, isMeasured := largeArguments[p.name]; isMeasured {
			arguments = ms(spent)
		}
		row(p.name, ms(onStdio[p.name]), ms(onHTTP[p.name]), ms(largeReply[p.name]), arguments)
	}
	if b.release == "" {
		return
	}
	timesEarlier := func(spent map[string]time.Duration) float64 {
		return ratio(spent[ours[0].name], spent[ours[1].name])
	}
	b.target("a 2 KB call on stdio, times the release's CPU", timesEarlier(onStdio), 1.2)
	b.target("a 2 KB call on HTTP, times the release's CPU", timesEarlier(onHTTP), 1.2)
	b.target("1 MB of arguments, times the release's CPU", timesEarlier(largeArguments), 1.0/3)
}
