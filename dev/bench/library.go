package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/toolgate-mcp/toolgate"
)

func timeLibrary(b *bench) {
	opening := func(name, document string) trial {
		count := countOperations(document)
		return b.inProcess("Open and Tools, "+name, func() {
			s := b.openLibrary(document)
			if got := len(s.Tools()); got < count {
				failf("there are %d tools; want %d", got, count)
			}
			check(s.Close())
		})
	}
	s := b.openLibrary(b.ownDocument())
	b.Cleanup(func() { check(s.Close()) })
	call := func(arguments object) string { return must(s.Call(b.ctx, issueTool, arguments)).Text }
	calling := func(size int) trial {
		r := b.api.offerIssues(size)
		return b.inProcess("Call, "+sizeName(size)+" reply", func() { wantJSON(b.api.fetch(r, call)) })
	}
	b.timings("The Go library of this checkout, inside the benchmark's process, "+
		"so the figures include the API and the checks.",
		opening("small document", b.ownDocument()),
		opening("GitHub", b.github()),
		calling(2*kb),
		calling(mb))
}

func (b *bench) openLibrary(document string) *toolgate.Server {
	return must(toolgate.Open(b.ctx, toolgate.Options{
		Spec:    document,
		All:     true,
		BaseURL: b.api.URL,
		Mode:    "list",
		Set:     []string{"server.rate=" + raisedRate},
		Log:     slog.New(slog.DiscardHandler),
	}))
}

// inProcess does an operation once to warm up, and returns a trial of it in the benchmark's own process.
func (b *bench) inProcess(name string, operation func()) trial {
	operation()
	return trial{name, func() sample {
		began := time.Now()
		cpuBefore := cpuOf(os.Getpid())
		done := 0
		for done == 0 || time.Since(began) < b.runLength() {
			operation()
			done++
		}
		cpu := cpuOf(os.Getpid()) - cpuBefore
		return sample{time: time.Since(began) / time.Duration(done), cpu: cpu / time.Duration(done)}
	}}
}
