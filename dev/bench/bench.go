package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/toolgate-mcp/toolgate/dev/bench/scope"
	"github.com/toolgate-mcp/toolgate/internal/testkit"
)

const (
	kb = 1000
	mb = 1000 * kb
)

// A measurement has no use for an error but to stop, so failf, check and must stop it as a failed test stops.

func failf(format string, args ...any) { scope.Fail(fmt.Errorf(format, args...)) }

func check(err error) {
	if err != nil {
		scope.Fail(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type settings struct {
	quick  bool
	binary string
	// release is an earlier toolgate to compare with, or "".
	release string
	// record names a service on which to record jobs, in place of measuring.
	record string
}

func (s settings) repeats() int {
	if s.quick {
		return 1
	}
	return 5
}

// runLength is how long one run of repeated calls lasts.
func (s settings) runLength() time.Duration {
	if s.quick {
		return 100 * time.Millisecond
	}
	return 300 * time.Millisecond
}

// fixtures are what all the parts share.
type fixtures struct {
	settings
	api *api
	// dir holds the generated inputs, and is the home folder of every server.
	dir string
	// verdicts holds a line for each target.
	verdicts []string
}

// bench is what one part measures with.
type bench struct {
	*scope.Scope
	*fixtures
}

func newFixtures(s *scope.Scope, given settings) *fixtures {
	f := &fixtures{settings: given, api: newAPI(), dir: s.TempDir()}
	s.Cleanup(f.api.Close)
	if f.binary == "" {
		f.binary = (&bench{s, f}).build("cmd/toolgate")
	}
	f.binary = must(filepath.Abs(f.binary))
	if f.release != "" {
		f.release = must(filepath.Abs(f.release))
	}
	return f
}

// build compiles one of the repository's commands into the ignored folder bin.
func (b *bench) build(command string) string {
	path := filepath.Join(testkit.Root(b), "bin", "bench", filepath.Base(command))
	build := exec.CommandContext(b.Context(), "go", "build", "-buildvcs=false", "-o", path, ".")
	build.Dir = filepath.Join(testkit.Root(b), command)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		failf("building %s: %w\n%s", command, err, output)
	}
	return path
}

// file returns the path of an input, which is made on its first use.
func (b *bench) file(name string, content func() []byte) string {
	path := filepath.Join(b.dir, name)
	if _, err := os.Stat(path); err != nil {
		check(os.WriteFile(path, content(), 0o600))
	}
	return path
}

// sample is what one operation cost.
type sample struct {
	time time.Duration
	cpu  time.Duration
	// peak is the most memory that the process has held, in bytes.
	peak int64
	// resident is what it holds now, and private the same without the pages of its program.
	resident, private int64
}

// trial is one row of a table: something that can be measured again and again.
type trial struct {
	name string
	run  func() sample
}

// medians runs the trials in turns, so that a busy moment of the machine falls on all of them alike.
func (b *bench) medians(trials ...trial) []sample {
	runs := make([][]sample, len(trials))
	for range b.repeats() {
		for i, t := range trials {
			err := scope.Catch(func() { runs[i] = append(runs[i], t.run()) })
			if err != nil {
				failf("%s: %w", t.name, err)
			}
		}
	}
	medians := make([]sample, len(trials))
	for i, samples := range runs {
		medians[i] = sample{
			time:     median(samples, func(s sample) time.Duration { return s.time }),
			cpu:      median(samples, func(s sample) time.Duration { return s.cpu }),
			peak:     median(samples, func(s sample) int64 { return s.peak }),
			resident: median(samples, func(s sample) int64 { return s.resident }),
			private:  median(samples, func(s sample) int64 { return s.private }),
		}
	}
	return medians
}

func median[T cmp.Ordered](samples []sample, of func(sample) T) T {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(of(a), of(b)) })
	return of(samples[len(samples)/2])
}
