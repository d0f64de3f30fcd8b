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
	flag.Usage = printUsage
	flag.Parse()
	chosen, err := chooseParts(flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := measureAll(s, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func printUsage() {
	fmt.Fprintln(os.Stderr, "Usage: go -C dev run ./bench [flags] [SECTION | SECTION/PART]...")
	flag.PrintDefaults()
	fmt.Fprintln(os.Stderr, "Parts:")
	for _, p := range parts() {
		fmt.Fprintln(os.Stderr, " ", p.name)
	}
}

// chooseParts returns the parts with these names or in these sections, or all of them if none is named.
func chooseParts(names []string) ([]part, error) {
	for _, name := range names {
		if !slices.ContainsFunc(parts(), func(p part) bool { return p.isNamedBy(name) }) {
			return nil, fmt.Errorf("there is no section or part %q; flags go first, and -h lists the parts", name)
		}
	}
	var chosen []part
	for _, p := range parts() {
		if len(names) == 0 || slices.ContainsFunc(names, p.isNamedBy) {
			chosen = append(chosen, p)
		}
	}
	return chosen, nil
}

func measureAll(s settings, chosen []part) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return inScope(ctx, func(whole *scope) {
		shared := newFixtures(whole, s)
		printConditions(s)
		var failed, skipped []string
		began := time.Now()
		for _, p := range chosen {
			err := measurePart(ctx, p, shared)
			check(ctx.Err())
			switch {
			case errors.Is(err, errMissing):
				skipped = append(skipped, p.name)
				fmt.Printf("\nNot measured: %v, and dev/bench/install adds FastMCP.\n", err)
			case err != nil:
				failed = append(failed, p.name)
				fmt.Printf("\nFAILED: %v\n", err)
			}
		}
		fmt.Printf("\nTargets: %d met, %d MISSED. Parts not measured: %d. The run took %.0f s.\n",
			shared.met, shared.missed, len(skipped), time.Since(began).Seconds())
		if failed != nil {
			failf("these parts failed: %s", strings.Join(failed, ", "))
		}
	})
}

func printConditions(s settings) {
	fmt.Printf("%s, %d cores, %s. ", processorName(), runtime.NumCPU(), runtime.Version())
	fmt.Printf("toolgate has its default guards, a credential to send and to look for in replies, and `--rate %s`. ",
		raisedRate)
	fmt.Printf("Times are medians of %d interleaved runs. ", s.repeats())
	fmt.Println("CPU and peak memory are the server process's; a MB is 10^6 bytes.")
}

// measurePart gives a part a scope of its own, so that its servers are gone before the next one starts.
func measurePart(ctx context.Context, p part, shared *fixtures) error {
	fmt.Printf("\n### %s\n", p.name)
	began := time.Now()
	err := inScope(ctx, func(own *scope) { p.measure(&bench{own, shared}) })
	fmt.Fprintf(os.Stderr, "(%s took %.0f s)\n", p.name, time.Since(began).Seconds())
	return err
}
