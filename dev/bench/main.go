// Command bench measures toolgate beside its peers, and prints the figures of docs/performance.md.
//
//	.ci/install && dev/bench/install
//	go -C dev run ./bench [-quick] [-bin FILE] [-release FILE] [PART]...
//	go -C dev run ./bench -record SERVICE
//
// Every server talks to an API on loopback. A timed call that misses that API, or returns
// the wrong data, fails the run; a target that is missed only shows in the list at the end.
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

	"github.com/toolgate-mcp/toolgate"
	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
)

// part is the least that can be run alone.
type part struct {
	name    string
	measure func(*bench)
}

func parts() []part {
	return []part{
		{"gitea", replaySearchJobs},
		{"lists", replayListJobs},
		{"start", compareStarts},
		{"calls", compareCalls},
		{"features", timeFeatures},
		{"people", timePeople},
		{"idle", measureIdleScripts},
	}
}

func main() {
	toolgate.EnableScripts() // for the library's scripts
	var s settings
	flag.BoolVar(&s.quick, "quick", false, "measure once and briefly: proves that it all works, with rough figures")
	flag.StringVar(&s.binary, "bin", "", "the toolgate `binary` to measure (default: built from this checkout)")
	flag.StringVar(&s.release, "release", "", "the `binary` of an earlier release, to compare with")
	flag.StringVar(&s.record, "record", "", "record a model's jobs on a `service`: gitea, kubernetes or prefect")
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
	fmt.Fprintln(os.Stderr, "Usage: go -C dev run ./bench [flags] [PART]...")
	flag.PrintDefaults()
	fmt.Fprintln(os.Stderr, "Parts:")
	for _, p := range parts() {
		fmt.Fprintln(os.Stderr, " ", p.name)
	}
}

// chooseParts returns the parts with these names, or all of them if none is named.
func chooseParts(names []string) ([]part, error) {
	all := parts()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []part
	for _, name := range names {
		place := slices.IndexFunc(all, func(p part) bool { return p.name == name })
		if place < 0 {
			return nil, fmt.Errorf("there is no part %q; flags go first, and -h lists the parts", name)
		}
		chosen = append(chosen, all[place])
	}
	return chosen, nil
}

func measureAll(s settings, chosen []part) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return scope.Run(ctx, func(whole *scope.Scope) {
		shared := newFixtures(whole, s)
		if s.record != "" {
			recordJobs(&bench{whole, shared})
			return
		}
		fmt.Printf("Measured on %d cores of an %s, with %s.\n", runtime.NumCPU(), processorName(), runtime.Version())
		var failed []string
		for _, p := range chosen {
			err := measurePart(ctx, p, shared)
			check(ctx.Err())
			switch {
			case errors.Is(err, scope.ErrMissing):
				fmt.Printf("\nNot measured: %v, and dev/bench/install adds FastMCP and Prefect.\n", err)
			case err != nil:
				failed = append(failed, p.name)
				fmt.Printf("\nFAILED: %v\n", err)
			}
		}
		fmt.Printf("\nTargets:\n%s\n", strings.Join(shared.verdicts, "\n"))
		if failed != nil {
			failf("these parts failed: %s", strings.Join(failed, ", "))
		}
	})
}

// measurePart gives a part a scope of its own, so that its servers are gone before the next one starts.
func measurePart(ctx context.Context, p part, shared *fixtures) error {
	began := time.Now()
	err := scope.Run(ctx, func(own *scope.Scope) { p.measure(&bench{own, shared}) })
	fmt.Fprintf(os.Stderr, "(%s took %.0f s)\n", p.name, time.Since(began).Seconds())
	return err
}
