// Command bench measures toolgate beside its peers and prints Markdown tables.
//
//	.ci/install && dev/bench/install
//	go -C dev run ./bench [-quick] [-bin FILE] [SECTION | SECTION/PART]...
//
// Every server talks to an API on loopback. A timed call that misses that API, or returns
// the wrong data, fails the run; a target that is missed only shows in its table.
// Servers are measured from outside, which needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// part is the least that can be run alone.
type part struct {
	name    string
	measure func(*bench)
}

func parts() []part {
	return []part{
		{"start/json", startOnJSON},
		{"start/yaml", startOnYAML},
		{"start/ever-works", startEverWorks},
		{"start/large", startOnLargest},
		{"calls/stdio", callsOnStdio},
		{"calls/http", callsOnHTTP},
		{"calls/large", callsWithLargeReply},
		{"scaling/documents", scaleDocuments},
		{"scaling/calls", scaleCalls},
		{"files", moveFiles},
		{"context/list", listSize},
		{"context/search", searchSize},
		{"context/gitea", issueTitles},
		{"context/paging", pageLargeReply},
		{"features/overlays", timeOverlays},
		{"features/search", timeSearch},
		{"features/arguments", timeArguments},
		{"features/redaction", timeRedaction},
		{"features/read_result", timeReadResult},
		{"features/access", timeAccess},
		{"features/cli", timeCommands},
		{"features/library", timeLibrary},
	}
}

func (p part) isNamedBy(name string) bool { return strings.HasPrefix(p.name+"/", name+"/") }

func main() {
	var s settings
	flag.BoolVar(&s.quick, "quick", false, "measure once and briefly: proves that it all works, with rough figures")
	flag.StringVar(&s.binary, "bin", "", "the toolgate `binary` to measure (default: built from this checkout)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go -C dev run ./bench [flags] [SECTION | SECTION/PART]...")
		flag.PrintDefaults()
		fmt.Fprintln(os.Stderr, "Parts:")
		for _, p := range parts() {
			fmt.Fprintln(os.Stderr, " ", p.name)
		}
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(parts(), func(p part) bool { return p.isNamedBy(name) }) {
			fmt.Fprintf(os.Stderr, "bench: there is no section or part %q; flags go first, and -h lists the parts\n", name)
			os.Exit(2)
		}
	}
	chosen := slices.DeleteFunc(parts(), func(p part) bool { return flag.NArg() > 0 && !slices.ContainsFunc(flag.Args(), p.isNamedBy) })
	if err := measureAll(s, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measureAll(s settings, chosen []part) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return inScope(ctx, func(whole *scope) {
		shared := newFixtures(whole, s)
		fmt.Printf("%s, %d cores, %s. toolgate has its default guards, a credential to send and to look for in replies, and `--rate %s`. "+
			"Times are medians of %d interleaved runs. CPU and peak memory are the server process's; a MB is 10^6 bytes.\n",
			processorName(), runtime.NumCPU(), runtime.Version(), raisedRate, s.repeats())
		var failed, skipped []string
		began := time.Now()
		for _, p := range chosen {
			fmt.Printf("\n### %s\n", p.name)
			partBegan := time.Now()
			err := inScope(ctx, func(own *scope) { p.measure(&bench{own, shared}) })
			check(ctx.Err())
			if errors.Is(err, errMissing) {
				skipped = append(skipped, p.name)
				fmt.Printf("\nNot measured: %v, and dev/bench/install adds FastMCP.\n", err)
			} else if err != nil {
				failed = append(failed, p.name)
				fmt.Printf("\nFAILED: %v\n", err)
			}
			fmt.Fprintf(os.Stderr, "(%s took %.0f s)\n", p.name, time.Since(partBegan).Seconds())
		}
		fmt.Printf("\nTargets: %d met, %d MISSED. Parts not measured: %d. The run took %.0f s.\n", shared.met, shared.missed, len(skipped), time.Since(began).Seconds())
		if failed != nil {
			failf("these parts failed: %s", strings.Join(failed, ", "))
		}
	})
}
