package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/toolgate-mcp/toolgate"
)

func timeLibrary(b *bench) {
	open := func(document string) *toolgate.Server {
		return must(toolgate.Open(b.ctx, toolgate.Options{Spec: document, All: true, BaseURL: b.api.URL, Mode: "list",
			Set: []string{"server.rate=" + raisedRate}, Log: slog.New(slog.DiscardHandler)}))
	}
	inProcess := func(name string, operation func()) trial {
		operation()
		return trial{name, func() sample {
			began, before, done := time.Now(), cpuOf(os.Getpid()), time.Duration(0)
			for ; done == 0 || time.Since(began) < b.spell(); done++ {
				operation()
			}
			return sample{time: time.Since(began) / done, cpu: (cpuOf(os.Getpid()) - before) / done}
		}}
	}
	opening := func(name, document string) trial {
		count := countOperations(document)
		return inProcess("Open and Tools, "+name, func() {
			s := open(document)
			if got := len(s.Tools()); got < count {
				failf("there are %d tools; want %d", got, count)
			}
			check(s.Close())
		})
	}
	s := open(b.ownDocument())
	b.Cleanup(func() { check(s.Close()) })
	calling := func(size int) trial {
		r := b.api.offerIssues(size)
		return inProcess("Call, "+sizeName(size)+" reply", func() {
			wantJSON(b.api.fetch(r, func(arguments object) string { return must(s.Call(b.ctx, issueTool, arguments)).Text }))
		})
	}
	b.timings("The Go library of this checkout, inside the benchmark's process, so the figures include the API and the checks.",
		opening("small document", b.ownDocument()), opening("GitHub", b.github()), calling(2*kb), calling(mb))
}
